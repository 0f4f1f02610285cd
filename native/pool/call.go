// Package pool runs the tasks of a call on standing workers. It is the only place that starts
// goroutines. A Call also owns what must be undone when it ends: scratch space, the fault guard
// and the floating-point mode.
//
//	c := pool.Begin("sum", options)
//	defer c.End(&err)
//	workers := c.Workers(elements, 0)
//	if err := c.Reserve(workers, blockBytes); err != nil {
//		return err
//	}
//	return c.Run(job, tasks, workers)
package pool

import (
	"runtime"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"ndops/native/env"
	"ndops/native/host"
	"ndops/native/kernel"
	"ndops/native/status"
)

// Options steer one call. A nil *Options means the defaults.
type Options struct {
	// Threads is the number of workers, whatever the limits, thresholds and cores. 0 lets ndops choose.
	Threads int
	// Poll is called on the caller's goroutine about every 50 ms. Returning true cancels the call.
	Poll func() bool
}

// Call is the state of one op, from Begin to End. Only the goroutine that began it may use it.
type Call struct {
	// ISA is the kernel table, read once so that a change of setting cannot split a call.
	ISA kernel.ISA

	name         string
	options      Options
	outerGuard   bool           // the caller's own SetPanicOnFault
	flushing     bool           // flush_subnormals, read once so that all workers agree
	callerMode   host.FloatMode // to put back, if flushing
	workers      []*Worker
	scratch      scratch
	trace        trace
	tasksStarted bool
	long         bool // counted in longCalls
	nextPoll     time.Duration
	sleepers     []*helper // room for recruit

	job     Job
	seats   int
	order   order
	drained atomic.Bool           // a worker has found every share empty, so the others need not look
	failure atomic.Pointer[error] // the first one; once set, no more tasks start

	_       [64]byte     // every helper writes pending
	pending atomic.Int32 // helpers that hold an offer, plus callerAsleep
	_       [64]byte
}

var calls Recycler[Call]

// Begin starts a call. Follow it with `defer c.End(&err)`. Nothing up to End uses the Go heap.
func Begin(name string, o *Options) *Call {
	c := calls.Get()
	c.addWorkers(1)
	c.name, c.ISA = name, kernel.Active()
	if o != nil {
		c.options = *o
	}
	c.outerGuard = debug.SetPanicOnFault(true)
	if c.flushing = env.FlushSubnormals.On(); c.flushing {
		c.callerMode = c.claimThread()
	}
	if env.Watching() {
		c.beginTrace()
	}
	return c
}

// End must be deferred directly. It turns a panic or a memory fault into *err, frees the scratch
// space, and logs and profiles the call.
func (c *Call) End(err *error) {
	if cause := recover(); cause != nil {
		*err = PanicError(c.name, cause)
	}
	if c.flushing {
		c.releaseThread(c.callerMode)
	}
	if c.trace.on {
		c.endTrace(err)
	}
	c.releaseScratch()
	debug.SetPanicOnFault(c.outerGuard)
	if c.long {
		longCalls.Add(-1)
	}
	if c.failure.Load() != nil {
		c.failure.Store(nil)
	}
	c.options, c.job = Options{}, nil
	c.tasksStarted, c.long, c.nextPoll, c.workers[0].nextYield = false, false, 0, 0
	calls.Put(c)
}

// PanicError turns what recover returned into a status, with name at the start of its message.
func PanicError(name string, cause any) error {
	const hint = "a pointer is wrong, or a mapped file was truncated"
	if fault, ok := cause.(interface{ Addr() uintptr }); ok {
		return status.Errorf(status.Fault, "%s: cannot access address %#x: %s", name, fault.Addr(), hint)
	}
	// The runtime reports a fault in the first page as a nil dereference, with no address.
	if fault, ok := cause.(runtime.Error); ok && strings.Contains(fault.Error(), "invalid memory address") {
		return status.Errorf(status.Fault, "%s: cannot access an address near 0: %s", name, hint)
	}
	return status.Errorf(status.Internal, "%s: internal error: %v", name, cause)
}

// Workers returns how many workers a job deserves. elements is its cost, counted in elements of a
// cheap op such as add. tads is the number of TADs if the job is split by TAD, and otherwise 0.
func (c *Call) Workers(elements, tads int) int {
	workers := c.deserved(elements, tads)
	if workers > 1 && watcher == nil && runtime.GOMAXPROCS(0) == 1 {
		return 1 // several would only take turns, and their plan has more tasks and passes
	}
	return workers
}

func (c *Call) deserved(elements, tads int) int {
	if c.options.Threads > 0 {
		return min(c.options.Threads, env.ThreadLimit)
	}
	threshold := env.ElementwiseThreshold.Get()
	if int64(elements)/2 < threshold {
		return 1
	}
	workers := min(int64(elements)/threshold, env.MaxThreads.Get(), env.MaxMasterThreads.Get())
	if tads > 0 {
		workers = min(workers, int64(tads)/env.TADThreshold.Get())
	}
	return int(max(workers, 1))
}

func (c *Call) addWorkers(n int) {
	for len(c.workers) < n {
		c.workers = append(c.workers, &Worker{Index: len(c.workers), call: c})
	}
}

// failOnPanic must be deferred directly.
func (c *Call) failOnPanic() {
	if cause := recover(); cause != nil {
		err := PanicError(c.name, cause)
		c.failure.CompareAndSwap(nil, &err)
	}
}

func (c *Call) err() error {
	if failure := c.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}
