//go:build amd64 || arm64

package pool

import (
	"math"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"ndops/native/env"
	"ndops/native/host"
	"ndops/native/status"
)

// Variables, so that the compiler cannot do the arithmetic.
var smallestNormal, subnormal = 0x1p-1022, 0x1p-1030

// flushed counts how many of a subnormal result and a subnormal argument this thread takes for zero.
func flushed() (n int) {
	for _, x := range []float64{smallestNormal / 3, subnormal * 0x1p100} {
		if math.Float64bits(x) == 0 {
			n++
		}
	}
	return n
}

func TestEveryWorkerFollowsFlushSubnormalsAsItWasAtTheStart(t *testing.T) {
	for _, on := range []int64{0, 1, 0} {
		for _, workers := range []int{1, 5} {
			set(t, env.FlushSubnormals, on)
			assert.NoError(t, run(nil, workers, workers, together(int32(workers), func(w *Worker, _ int) {
				assert.NoError(t, env.FlushSubnormals.Set(1-on))
				// Long enough to yield, after which a helper may be on another thread.
				for start := now(); now() < start+4*yieldInterval && !w.Stopped(); {
					runtime.Gosched()
				}
				assert.EqualValues(t, 2*on, flushed())
			})))
			assert.Zero(t, flushed())
		}
	}
}

func TestOtherGoroutinesNeverFlush(t *testing.T) {
	set(t, env.FlushSubnormals, 1)
	var stop atomic.Bool
	seen := make(chan int)
	go func() {
		n := 0
		for ; !stop.Load(); runtime.Gosched() {
			n += flushed()
		}
		seen <- n
	}()
	for range 20 {
		assert.NoError(t, run(nil, 4, 4, together(4, func(*Worker, int) {})))
	}
	stop.Store(true)
	assert.Zero(t, <-seen)
}

func TestTheCallerHasItsOwnModeInPollAndAfterAPanic(t *testing.T) {
	set(t, env.FlushSubnormals, 1)
	polled := false
	options := &Options{Poll: func() bool {
		polled = true
		assert.Zero(t, flushed())
		return false
	}}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	assert.ErrorIs(t, run(options, 1, 1, func(w *Worker, _ int) {
		for !polled && !w.Stopped() {
		}
		assert.Equal(t, 2, flushed())
		panic("a bug")
	}), status.Internal)
	assert.Zero(t, flushed())

	defer host.SwapFloatMode(host.SwapFloatMode(host.FlushingFloats))
	assert.NoError(t, run(nil, 1, 1, func(*Worker, int) {}))
	assert.Equal(t, 2, flushed(), "a caller that flushes by itself goes on doing so")
}
