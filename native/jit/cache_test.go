package jit

import (
	"sync"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"ndops/native/host"
	"ndops/native/kernel"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/vec/loop"
)

// picking describes a loop that copies every so many bytes.
func picking(step int) []Step {
	return []Step{{Kind: Read, DType: op.Uint8, Result: op.Uint8, Pace: loop.PerElement, Number: int16(step)}, {Kind: Write, Arity: 1, Number: 1}}
}

func find(steps []Step, work int) (l *Loop) {
	var err error
	call := pool.Begin("find", nil)
	defer call.End(&err)
	return Find(call, steps, work)
}

// second runs a loop from picking on bytes that count up, and gives the second that it picks: the step.
func second(t *testing.T, l *Loop) int {
	memory, err := host.Map(16 << 10)
	assert.NoError(t, err)
	defer host.Unmap(memory)
	for i := range 256 {
		memory[i] = byte(i)
	}
	address := func(i int) uintptr { return uintptr(unsafe.Pointer(&memory[i])) }
	a := (*loop.ChainArgs)(unsafe.Pointer(&memory[8<<10]))
	a.N, a.Rows, a.Data[0], a.Data[1] = 2, 1, address(0), address(512)
	assert.True(t, l.Run(address(1024), a))
	return int(memory[513])
}

func needCompiler(t *testing.T) {
	if !Available(kernel.Active()) {
		t.Skip("this table cannot compile")
	}
}

func TestStepsAreCompiledOnceTheyHaveDoneEnoughWork(t *testing.T) {
	needCompiler(t)
	require.Nil(t, find(picking(100), Worthwhile-1))
	l := find(picking(100), 1)
	require.Equal(t, 100, second(t, l))
	require.Same(t, l, find(picking(100), 0))
	l.Release()
	l.Release()
}

func TestTheCacheIsBoundedAndKeepsWhatIsHeld(t *testing.T) {
	needCompiler(t)
	held, dropped, busy := find(picking(2), Worthwhile), find(picking(3), Worthwhile), find(picking(4), Worthwhile)
	dropped.Release()
	busy.Release()
	for step := range 2 * maxEntries {
		find(picking(1000+step), 1)
		find(picking(4), 0).Release()
	}
	require.Len(t, cache.entries, maxEntries)
	require.Equal(t, busy.bytes(), cache.codeBytes)
	require.False(t, dropped.Hold())
	require.Equal(t, 2, second(t, held))
	held.Release()
	require.False(t, held.Hold())
}

func TestManyCallersShareLoopsWhileTheyAreDropped(t *testing.T) {
	needCompiler(t)
	var callers sync.WaitGroup
	for caller := range 32 {
		callers.Go(func() {
			for round := range 4 {
				step := 1 + (caller+round)%4
				l := find(picking(step), Worthwhile)
				for other := range maxEntries / 16 {
					find(picking(4000+caller*maxEntries/4+round*maxEntries/16+other), 1)
				}
				assert.Equal(t, step, second(t, l))
				l.Release()
			}
		})
	}
	callers.Wait()
}
