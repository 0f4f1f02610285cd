package pool

import (
	"bytes"
	"math"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"ndops/native/env"
	"ndops/native/memory"
	"ndops/native/status"
)

func TestScratchIsPrivateAlignedAndFreed(t *testing.T) {
	require.NoError(t, within(nil, func(c *Call) error {
		require.NoError(t, c.Reserve(3, 10))
		require.NoError(t, c.Reserve(2, 1000))
		shared, err := c.Alloc(100)
		require.NoError(t, err)
		assert.Len(t, shared, 100)
		assert.EqualValues(t, 3*1024+128, memory.Used())

		require.NoError(t, c.Run(together(3, func(w *Worker, _ int) { fill(w.Scratch, byte(w.Index)) }), 50, 9))
		return c.Run(together(3, func(w *Worker, _ int) {
			assert.Zero(t, uintptr(unsafe.Pointer(&w.Scratch[0]))%64)
			assert.Equal(t, 1000, bytes.Count(w.Scratch, []byte{byte(w.Index)}))
		}), 3, 3)
	}))
	assert.Zero(t, memory.Used())
	assert.NoError(t, run(nil, 1, 1, func(w *Worker, _ int) { assert.Nil(t, w.Scratch) }))
}

func TestScratchThatCannotBeHadIsAnError(t *testing.T) {
	set(t, env.MaxPrimaryMemory, 4096)
	for _, size := range []int{-1, 2049, math.MaxInt / 2, math.MaxInt} {
		assert.ErrorIs(t, within(nil, func(c *Call) error { return c.Reserve(2, size) }), status.Memory)
	}
	assert.NoError(t, within(nil, func(c *Call) error { return c.Reserve(2, 2048) }))
}

func TestDebugPoisonsScratchAndCatchesAnOverrun(t *testing.T) {
	set(t, env.Debug, 1)
	for overrun, want := range []status.Code{status.OK, status.Internal, status.Internal, status.Internal} {
		err := within(nil, func(c *Call) error {
			require.NoError(t, c.Reserve(2, 128))
			shared, err := c.Alloc(12)
			require.NoError(t, err)
			for i, region := range [][]byte{c.workers[0].Scratch, c.workers[1].Scratch, shared} {
				floats, _ := memory.Slice[float32](region, len(region)/4)
				assert.True(t, math.IsNaN(float64(floats[len(floats)-1])))
				if clear(region); i+1 == overrun {
					unsafe.Slice(&region[0], len(region)+1)[len(region)] = 0
				}
			}
			return nil
		})
		assert.Equal(t, want, status.Of(err))
	}
}

func TestProfileSumsOnlySuccessfulCallsWhileOn(t *testing.T) {
	ResetProfile()
	call := func(result error) {
		_ = within(nil, func(c *Call) error {
			assert.Equal(t, env.Profiling.On(), c.Traced())
			c.Describe("kernel", "float32[5]", 20)
			return result
		})
	}
	call(nil)
	set(t, env.Profiling, 1)
	call(nil)
	call(status.Value)
	call(nil)
	rows := Profile()
	require.Len(t, rows, 1)
	assert.Equal(t, OpProfile{"test", 2, rows[0].Time, 40}, rows[0])
}
