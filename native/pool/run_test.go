package pool

import (
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"ndops/native/env"
	"ndops/native/host"
	"ndops/native/memory"
	"ndops/native/status"
)

// TestMain gets several workers even on one processor.
func TestMain(m *testing.M) {
	runtime.GOMAXPROCS(max(2, runtime.GOMAXPROCS(0)))
	m.Run()
}

const manyWorkers = 2*fanOut + 4 // so that a second helper has to wake others

type jobFunc func(w *Worker, task int)

func (f jobFunc) Do(w *Worker, task int) { f(w, task) }

func within(o *Options, body func(c *Call) error) (err error) {
	c := Begin("test", o)
	defer c.End(&err)
	return body(c)
}

func run(o *Options, tasks, workers int, job jobFunc) error {
	return within(o, func(c *Call) error { return c.Run(job, tasks, workers) })
}

func set(t *testing.T, s env.Setting, value int64) {
	old := s.Get()
	require.NoError(t, s.Set(value))
	t.Cleanup(func() { require.NoError(t, s.Set(old)) })
}

// together wraps a job so that no task starts until n workers hold one, which idle helpers allow.
func together(n int32, job jobFunc) jobFunc {
	var arrived atomic.Int32
	return func(w *Worker, task int) {
		for arrived.Add(1); arrived.Load() < n; {
			time.Sleep(50 * time.Microsecond)
		}
		job(w, task)
	}
}

func TestEveryTaskRunsOnceUnderManyCallers(t *testing.T) {
	var callers sync.WaitGroup
	for caller := range 16 {
		callers.Go(func() {
			for round := range 100 {
				runs, workers := make([]int, round), 1+(caller+round)%7
				inUse := make([]int, workers) // the race detector sees a seat that is shared
				assert.NoError(t, run(nil, len(runs), workers, func(w *Worker, task int) {
					runs[task]++
					inUse[w.Index]++
				}))
				for _, n := range runs {
					assert.Equal(t, 1, n)
				}
			}
		})
	}
	callers.Wait()
}

func TestAllWorkersTurnUpEvenFromSleep(t *testing.T) {
	for range 2 {
		before := HelpedTasks()
		seen := make([]bool, manyWorkers)
		require.NoError(t, run(nil, manyWorkers, manyWorkers, together(manyWorkers, func(w *Worker, _ int) { seen[w.Index] = true })))
		assert.NotContains(t, seen, false)
		assert.EqualValues(t, manyWorkers-1, HelpedTasks()-before)

		for _, h := range staff.helpers[:manyWorkers-1] {
			require.Eventually(t, func() bool { return h.seat.Load() == asleep }, time.Minute, time.Millisecond)
		}
	}
}

func TestOneProcessorGetsOneWorker(t *testing.T) {
	c := Call{options: Options{Threads: 8}}
	assert.Equal(t, 8, c.Workers(1<<30, 0))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	assert.Equal(t, 1, c.Workers(1<<30, 0))
}

func TestWorkersShareNoCacheLine(t *testing.T) {
	assert.EqualValues(t, 128, unsafe.Sizeof(Worker{}))
	assert.EqualValues(t, 128, unsafe.Sizeof(helper{}))
}

func TestWhereWorkersStart(t *testing.T) {
	starts := make([]int, 3)
	record := func() jobFunc {
		started := make([]bool, 3)
		return together(3, func(w *Worker, task int) {
			if !started[w.Index] {
				started[w.Index], starts[w.Index] = true, task
			}
		})
	}
	require.NoError(t, run(nil, 11, 3, record()))
	assert.Equal(t, []int{0, 4, 8}, starts)

	runs, first := make([]int, 11), record()
	require.NoError(t, within(nil, func(c *Call) error {
		return c.RunInOrder(jobFunc(func(w *Worker, task int) { first(w, task); runs[task]++ }), 11, 3)
	}))
	assert.ElementsMatch(t, []int{0, 1, 2}, starts)
	assert.Equal(t, slices.Repeat([]int{1}, 11), runs)
}

func TestWorkersFollowsTheSettings(t *testing.T) {
	set(t, env.MaxThreads, 8)
	set(t, env.ElementwiseThreshold, 100)
	set(t, env.TADThreshold, 4)
	workers := func(o *Options, elements, tads int) (n int) {
		require.NoError(t, within(o, func(c *Call) error { n = c.Workers(elements, tads); return nil }))
		return n
	}
	assert.Equal(t, 1, workers(nil, 199, 0))
	assert.Equal(t, 2, workers(nil, 200, 0))
	assert.Equal(t, 8, workers(nil, 1e9, 0))
	assert.Equal(t, 1, workers(nil, 1e9, 3))
	assert.Equal(t, 3, workers(nil, 1e9, 13))
	set(t, env.MaxMasterThreads, 5)
	assert.Equal(t, 5, workers(nil, 1e9, 0))
	assert.Equal(t, 11, workers(&Options{Threads: 11}, 1, 1))
}

func TestMaxThreadsBoundsTheHelpersOfAllCalls(t *testing.T) {
	set(t, env.MaxThreads, 3)
	var helping, most atomic.Int32
	var callers sync.WaitGroup
	for range 6 {
		callers.Go(func() {
			assert.NoError(t, run(nil, 40, 3, func(w *Worker, _ int) {
				if w.Index > 0 {
					defer helping.Add(-1)
					if n := helping.Add(1); n > most.Load() {
						most.Store(n)
					}
				}
				time.Sleep(200 * time.Microsecond)
			}))
		})
	}
	callers.Wait()
	assert.Contains(t, []int32{1, 2}, most.Load())
}

func untilStopped(w *Worker, _ int) {
	for !w.Stopped() {
		runtime.Gosched()
	}
}

func TestPollCancels(t *testing.T) {
	for name, body := range map[string]func(c *Call) error{
		"a long task":  func(c *Call) error { return c.Run(jobFunc(untilStopped), 1, 1) },
		"long tasks":   func(c *Call) error { return c.Run(jobFunc(untilStopped), 9, 3) },
		"tiny tasks":   func(c *Call) error { return c.Run(jobFunc(func(*Worker, int) {}), 1<<60, 2) },
		"serial tasks": func(c *Call) error { return c.Run(jobFunc(func(*Worker, int) {}), 1<<60, 1) },
		"runs of one task": func(c *Call) (err error) {
			for err == nil {
				err = c.Run(jobFunc(func(*Worker, int) {}), 1, 1)
			}
			return err
		},
		"a caller that waits for a helper": func(c *Call) error {
			return c.Run(together(2, func(w *Worker, task int) {
				if w.Index > 0 {
					untilStopped(w, task)
				}
			}), 2, 2)
		},
	} {
		polls := 0
		err := within(&Options{Poll: func() bool { polls++; return polls == 2 }}, body)
		assert.ErrorIs(t, err, status.Interrupted, name)
		assert.Equal(t, 2, polls, name)
		assert.NoError(t, run(nil, 4, 2, func(*Worker, int) {}), name)
	}
	assert.Zero(t, longCalls.Load())
}

func TestAFaultOrPanicOnAnyWorkerIsAnError(t *testing.T) {
	page, err := host.Map(os.Getpagesize())
	require.NoError(t, err)
	defer host.Unmap(page)
	require.NoError(t, host.Protect(page, host.NoAccess))

	for want, mishap := range map[status.Code]func(){
		status.Fault:    func() { page[5] = 1 },
		status.Internal: func() { panic("a bug") },
	} {
		for _, c := range []struct{ workers, culprit int }{{1, 0}, {3, 0}, {3, 2}} {
			var inside atomic.Int32
			err := within(nil, func(call *Call) error {
				require.NoError(t, call.Reserve(c.workers, 100))
				return call.Run(together(int32(c.workers), func(w *Worker, task int) {
					inside.Add(1)
					defer inside.Add(-1)
					if w.Index == c.culprit {
						mishap()
					}
					untilStopped(w, task)
				}), 100, c.workers)
			})
			assert.ErrorIs(t, err, want, "%+v", c)
			assert.Zero(t, inside.Load(), "a worker outlived its call")
			assert.Zero(t, memory.Used())
		}
	}
}

type emptyJob struct{}

func (emptyJob) Do(*Worker, int) {}

func smallCall(workers int) (err error) {
	c := Begin("small", nil)
	defer c.End(&err)
	workers = max(workers, c.Workers(64, 0))
	if err := c.Reserve(workers, 8192); err != nil {
		return err
	}
	return c.Run(emptyJob{}, workers, workers)
}

func TestACallAllocatesNothing(t *testing.T) {
	for _, workers := range []int{1, 3} {
		assert.Zero(t, testing.AllocsPerRun(200, func() { _ = smallCall(workers) }))
	}
}

func BenchmarkSmallCall(b *testing.B) {
	for b.Loop() {
		_ = smallCall(1)
	}
}

// meeting is a job whose tasks wait for each other, so that its time is that of a helper's arrival.
type meeting struct{ arrived atomic.Int32 }

func (m *meeting) Do(*Worker, int) {
	for m.arrived.Add(1); m.arrived.Load() < 2; {
	}
}

func BenchmarkHelperArrival(b *testing.B) {
	for name, pause := range map[string]time.Duration{"spinning": 0, "asleep": 2 * time.Millisecond} {
		b.Run(name, func(b *testing.B) {
			runtime.LockOSThread() // as a caller from C is
			defer runtime.UnlockOSThread()
			var times []time.Duration
			for b.Loop() {
				for start := now(); now()-start < pause; {
				}
				start := now()
				_ = within(nil, func(c *Call) error { return c.Run(new(meeting), 2, 2) })
				times = append(times, now()-start)
			}
			slices.Sort(times)
			b.ReportMetric(float64(times[len(times)/2]), "ns/op")
			b.ReportMetric(float64(times[len(times)*9/10]), "p90-ns")
		})
	}
}
