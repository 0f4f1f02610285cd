package pool

import (
	"math"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"

	"ndops/native/env"
)

const (
	runtimeThreads = 2        // what the scheduler may start beside a helper's own thread
	mallocArena    = 64 << 20 // what glibc reserves for a thread, beside its stack
	unlimitedStack = 32 << 20 // the most that glibc gives a thread when `ulimit -s` is unlimited
)

// helper is a standing worker. Its seat is nil while it spins, asleep, busy, or a call's offer.
type helper struct {
	seat  atomic.Pointer[Worker]
	alarm atomic.Int32 // 1 once a call has taken it out of its sleep
	_     [116]byte    // two cache lines, which the processor fetches together
}

var asleep, busy = new(Worker), new(Worker)

var staff struct {
	hiring  sync.Mutex
	started atomic.Int32
	helpers [env.ThreadLimit - 1]*helper
}

// hire starts helper i, unless it exists. The runtime aborts if it cannot map a thread's stack, so
// without room for that, and for the threads that are still starting, the call does with fewer.
func hire(i, starting int) bool {
	staff.hiring.Lock()
	defer staff.hiring.Unlock()
	if int(staff.started.Load()) == i {
		if !roomForThreads(starting + 1 + runtimeThreads) {
			return false
		}
		staff.helpers[i] = new(helper)
		go staff.helpers[i].serve()
		staff.started.Add(1)
	}
	return true
}

// roomForThreads reports whether `ulimit -v` leaves address space for n more threads.
func roomForThreads(n int) bool {
	var space, stack syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &space) != nil || space.Cur > math.MaxInt64 {
		return true
	}
	if syscall.Getrlimit(syscall.RLIMIT_STACK, &stack) != nil || stack.Cur > space.Cur {
		stack.Cur = unlimitedStack
	}
	probe, err := syscall.Mmap(-1, 0, n*(int(stack.Cur)+mallocArena), syscall.PROT_NONE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	return err == nil && syscall.Munmap(probe) == nil
}

// recruit offers seats 1 to workers-1 to idle helpers, and returns the helpers that it looked at.
// All calls draw on the same first max_threads-1, which is what bounds the process.
func (c *Call) recruit(workers int) []*helper {
	limit := max(workers, int(env.MaxThreads.Get())) - 1
	seated, asked, hired := 1, 0, 0
	for ; seated < workers && asked < limit; asked++ {
		if asked >= int(staff.started.Load()) {
			if !hire(asked, hired) {
				break
			}
			hired++
		}
		h := staff.helpers[asked]
		state := h.seat.Load()
		if state != nil && state != asleep {
			continue
		}
		c.workers[seated].nextYield = 0
		c.pending.Add(1)
		if !h.seat.CompareAndSwap(state, c.workers[seated]) {
			c.pending.Add(-1)
			continue
		}
		if state == asleep {
			h.alarm.Store(1)
			wake(&h.alarm)
		}
		seated++
	}
	c.trace.threads = max(c.trace.threads, seated)
	return staff.helpers[:asked]
}

func (c *Call) withdraw(helpers []*helper) {
	for _, h := range helpers {
		if w := h.seat.Load(); w != nil && w.call == c && h.seat.CompareAndSwap(w, nil) {
			c.pending.Add(-1)
		}
	}
}

func (h *helper) serve() {
	debug.SetPanicOnFault(true)
	for nextYield := now() + yieldInterval; ; {
		if !spinUntil(func() bool { return h.seat.Load() != nil }) {
			if h.seat.CompareAndSwap(nil, asleep) {
				for h.alarm.Swap(0) == 0 {
					sleep(&h.alarm, 0, nil)
				}
				nextYield = now() + yieldInterval
			}
			continue
		}
		if w := h.seat.Load(); w != nil && h.seat.CompareAndSwap(w, busy) {
			h.help(w)
		}
		// A stream of short jobs must let others run too.
		if now() >= nextYield {
			runtime.Gosched()
			nextYield = now() + yieldInterval
		}
	}
}

func (h *helper) help(w *Worker) {
	c := w.call
	claimThread()
	helpedTasks.Add(int64(w.work()))
	runtime.UnlockOSThread()
	h.seat.Store(nil) // before the caller can see us leave, so that its next Run finds us idle
	if c.pending.Add(-1) == callerAsleep {
		wake(&c.pending)
	}
}

// claimThread ties the goroutine to its thread, and gives that the default floating-point mode.
// A thread starts with the mode of its creator, which may be a host that flushes subnormals.
func claimThread() {
	runtime.LockOSThread()
	setDefaultFloatMode()
}
