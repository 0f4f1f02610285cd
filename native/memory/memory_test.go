package memory

import (
	"bytes"
	"math"
	"sync"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"ndops/native/env"
	"ndops/native/status"
)

func address[T any](s []T) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(s))) }

func TestBlocksAreAlignedCountedAndReused(t *testing.T) {
	for _, size := range []int{1, 4096, 4097, 1 << largestClass, 1<<largestClass + 1} {
		b, err := Alloc(size)
		require.NoError(t, err)
		require.Len(t, b, size)
		b[0], b[size-1] = 1, 1
		assert.Zero(t, address(b)%Alignment)
		assert.EqualValues(t, size, Used())
		Free(b)
		assert.Zero(t, Used())

		again, err := Alloc(size)
		require.NoError(t, err)
		if size > 8 { // the link to the next free block overwrites the first bytes
			assert.Equal(t, size <= 1<<largestClass, again[size-1] == 1, "only cached sizes come back dirty")
		}
		Free(again)
	}
}

func TestTheCacheIsBounded(t *testing.T) {
	var blocks [][]byte
	for i := range 40 {
		b, err := Alloc(1 << (20 + i%6))
		require.NoError(t, err)
		blocks = append(blocks, b)
	}
	for _, b := range blocks {
		Free(b)
		assert.LessOrEqual(t, cache.bytes, cacheLimit)
	}
	assert.Positive(t, cache.bytes)
}

func TestImpossibleSizesAreErrors(t *testing.T) {
	for _, size := range []int{-1, 1 << 55, math.MaxInt} {
		_, err := Alloc(size)
		assert.ErrorIs(t, err, status.Memory)
		assert.Zero(t, Used())
	}
}

func TestEachLimitNamesItselfTheUseAndTheRequest(t *testing.T) {
	held, err := Alloc(600)
	require.NoError(t, err)
	defer Free(held)
	for _, limit := range []env.Setting{env.MaxPrimaryMemory, env.MaxDeviceMemory, env.HostGroupLimit, env.CPUDeviceLimit} {
		require.NoError(t, limit.Set(1000))
		_, err := Alloc(401)
		assert.ErrorIs(t, err, status.Memory)
		assert.EqualError(t, err, limit.String()+" is 1000 bytes: 600 are in use, and 401 more were requested")
		b, err := Alloc(400)
		assert.NoError(t, err)
		Free(b)
		require.NoError(t, limit.Set(-1))
	}
}

func TestThreadsNeverShareABlock(t *testing.T) {
	var group sync.WaitGroup
	for id := range byte(8) {
		group.Go(func() {
			for i := range 300 {
				b, _ := Alloc(100 + 37*i)
				mine := bytes.Repeat([]byte{id}, len(b))
				copy(b, mine)
				assert.True(t, bytes.Equal(mine, b))
				Free(b)
			}
		})
	}
	group.Wait()
	assert.Zero(t, Used())
}

func TestSliceKeepsAlignmentAndChecksLength(t *testing.T) {
	b, err := Alloc(200)
	require.NoError(t, err)
	defer Free(b)
	first, rest := Slice[float32](b, 17)
	second, rest := Slice[float64](rest, 9)
	assert.Len(t, first, 17)
	assert.Equal(t, address(first)+128, address(second))
	assert.Empty(t, rest)
	assert.Panics(t, func() { Slice[float64](b[:64], 9) })
}
