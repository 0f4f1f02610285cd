package pool

import (
	"runtime"
	"sync/atomic"
	"time"

	"ndops/native/env"
	"ndops/native/host"
	"ndops/native/status"
)

const (
	yieldInterval = time.Millisecond
	pollInterval  = 50 * time.Millisecond
	callerAsleep  = 1 << 30
)

// Job is work that splits into independent tasks. Tasks must not wait for each other, since fewer
// workers may turn up than were asked for.
type Job interface {
	Do(w *Worker, task int)
}

// Worker is one thread's seat in a call. Worker 0 is the caller.
type Worker struct {
	// Index is below the number of workers given to Run.
	Index int
	// Scratch is this worker's part of what Reserve set aside. It keeps its content between runs.
	Scratch []byte

	call      *Call
	nextYield time.Duration
	share     share
	emptied   int      // how many of the next workers' shares it has found empty
	_         [32]byte // fills two cache lines
}

var (
	longCalls atomic.Int32 // calls in progress that have run for over yieldInterval
	epoch     = time.Now()
)

func now() time.Duration { return time.Since(epoch) }

// Run calls job.Do for each task below tasks, on at most the given number of workers, and returns
// when all have left the job. Each worker starts on a range of its own, the caller on the first.
// After a cancellation or a fault, it and every later Run return the error.
func (c *Call) Run(job Job, tasks, workers int) error { return c.run(job, tasks, workers, forwards) }

// RunInOrder is like Run, but tasks start in the order of their numbers.
func (c *Call) RunInOrder(job Job, tasks, workers int) error {
	return c.run(job, tasks, workers, queued)
}

func (c *Call) run(job Job, tasks, workers int, o order) error {
	workers = min(workers, tasks, env.ThreadLimit)
	if c.scratch.workers > 0 {
		workers = min(workers, c.scratch.workers)
	}
	if watcher != nil {
		return c.runWatched(job, tasks, workers)
	}
	if workers > 1 {
		c.order = o
		c.runParallel(job, tasks, workers)
		return c.err()
	}
	caller := c.workers[0]
	for task := range tasks {
		// A call of one task never reads the clock.
		if c.tasksStarted && caller.Stopped() {
			break
		}
		c.tasksStarted = true
		job.Do(caller, task)
	}
	return c.err()
}

func (c *Call) runParallel(job Job, tasks, workers int) {
	c.addWorkers(workers)
	c.job, c.seats, c.tasksStarted = job, workers, true
	if c.drained.Store(false); c.order == queued {
		deal(c.workers[:1], tasks)
	} else {
		deal(c.workers[:workers], tasks)
	}
	helpers := c.recruit(workers)
	defer c.join(helpers)
	c.workers[0].work()
}

// work claims tasks until none is left, and returns how many it finished.
func (w *Worker) work() (done int) {
	c := w.call
	defer c.failOnPanic()
	for w.emptied = 0; !w.Stopped(); done++ {
		task, ok := w.claim()
		if !ok {
			break
		}
		c.job.Do(w, task)
	}
	return done
}

// Stopped reports whether the call was cancelled or has failed. Run asks between tasks; a task that
// takes over a millisecond asks as it goes. It also lets other calls run, and polls the host.
// It costs one reading of the clock.
func (w *Worker) Stopped() bool {
	if t := now(); t >= w.nextYield {
		if w.nextYield != 0 {
			w.yield(t)
		}
		w.nextYield = now() + yieldInterval
	}
	return w.call.failure.Load() != nil
}

func (w *Worker) yield(t time.Duration) {
	if w.Index > 0 {
		// Unlocked, the goroutine can yield without putting its thread to sleep.
		w.call.releaseThread(host.DefaultFloats)
		runtime.Gosched()
		w.call.claimThread()
		return
	}
	c := w.call
	if !c.long {
		c.long = true
		longCalls.Add(1)
	}
	// A caller from C is tied to its thread, so its yield costs two context switches. Alone, it
	// leaves yielding to its helpers and to the runtime's preemption.
	if longCalls.Load() > 1 {
		runtime.Gosched()
	}
	c.poll(t)
}

func (c *Call) poll(t time.Duration) {
	if c.options.Poll == nil || c.failure.Load() != nil {
		return
	}
	if c.nextPoll == 0 {
		c.nextPoll = t + pollInterval
	}
	if t < c.nextPoll {
		return
	}
	// A panic in Poll must not let the caller leave while helpers still use its memory.
	defer c.failOnPanic()
	if c.askHost() {
		// The host now holds a pending exception, so this outranks a helper's failure.
		err := status.Errorf(status.Interrupted, "%s was interrupted", c.name)
		c.failure.Store(&err)
	}
	c.nextPoll = now() + pollInterval
}

// join withdraws the offers that nobody took, and waits for the helpers that are at work.
func (c *Call) join(helpers []*helper) {
	c.withdraw(helpers)
	if spinUntil(func() bool { return c.pending.Load() == 0 }) {
		return
	}
	for pending := c.pending.Add(callerAsleep); pending != callerAsleep; pending = c.pending.Load() {
		host.Sleep(&c.pending, pending, pollInterval/2)
		c.poll(now())
	}
	c.pending.Store(0)
}
