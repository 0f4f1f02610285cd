package pool

import (
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"ndops/native/env"
	"ndops/native/host"
)

// runtimeThreads is what the scheduler may start beside a helper's own thread.
const runtimeThreads = 2

// fanOut is the most sleepers that one thread wakes. Each takes microseconds, so a caller leaves the rest to those.
const fanOut = 8

// helper is a standing worker. Its seat is nil while it spins, asleep, busy, or a call's offer.
//
// It sleeps in the system. A channel would do, but the scheduler leaves a goroutine with its waker for a
// while, expecting that one to block. Ours go on working, and a helper then arrives several times later.
type helper struct {
	seat  atomic.Pointer[Worker]
	alarm atomic.Int32    // 1 once a call has taken it out of its sleep
	wakes [fanOut]*helper // whom it must wake in turn, once it is awake
	tasks atomic.Int64    // that it has run
	_     [40]byte        // two cache lines, which the processor fetches together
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
		if !host.RoomForThreads(starting + 1 + runtimeThreads) {
			return false
		}
		staff.helpers[i] = new(helper)
		go staff.helpers[i].serve()
		staff.started.Add(1)
	}
	return true
}

// recruit offers seats 1 to workers-1 to idle helpers, and returns the helpers that it looked at.
// All calls draw on the same first max_threads-1, which is what bounds the process.
func (c *Call) recruit(workers int) []*helper {
	limit := max(workers, int(env.MaxThreads.Get())) - 1
	seated, asked, hired := 1, 0, 0
	c.sleepers = c.sleepers[:0]
	c.pending.Add(int32(workers - 1)) // at once, since the first helpers may be leaving while the last are asked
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
		if !h.seat.CompareAndSwap(state, c.workers[seated]) {
			continue
		}
		if state == asleep {
			c.sleepers = append(c.sleepers, h)
		}
		seated++
	}
	if seated < workers {
		c.pending.Add(int32(seated - workers))
	}
	rouse(c.sleepers)
	c.trace.threads = max(c.trace.threads, seated)
	return staff.helpers[:asked]
}

// rouse wakes helpers through a tree. The last alarms are set first, so none is woken before its own is.
func rouse(sleepers []*helper) {
	for i, h := range slices.Backward(sleepers) {
		h.wakes = [fanOut]*helper{}
		copy(h.wakes[:], sleepers[min((i+1)*fanOut, len(sleepers)):])
		h.alarm.Store(1)
	}
	wake(sleepers[:min(fanOut, len(sleepers))])
}

func wake(helpers []*helper) {
	for _, h := range helpers {
		if h != nil {
			host.Wake(&h.alarm)
		}
	}
}

// HelpedTasks counts the tasks that workers other than the caller have run in this process.
// Tests use it to see that a call really was parallel.
func HelpedTasks() (tasks int64) {
	for _, h := range staff.helpers[:staff.started.Load()] {
		tasks += h.tasks.Load()
	}
	return tasks
}

func (c *Call) withdraw(helpers []*helper) {
	withdrawn := 0
	for _, h := range helpers {
		if w := h.seat.Load(); w != nil && w.call == c && h.seat.CompareAndSwap(w, nil) {
			withdrawn++
		}
	}
	if withdrawn > 0 {
		c.pending.Add(int32(-withdrawn))
	}
}

func (h *helper) serve() {
	debug.SetPanicOnFault(true)
	for nextYield := now() + yieldInterval; ; {
		if !spinUntil(func() bool { return h.seat.Load() != nil }) {
			if h.seat.CompareAndSwap(nil, asleep) {
				for h.alarm.Swap(0) == 0 {
					host.Sleep(&h.alarm, 0, host.Forever)
				}
				wake(h.wakes[:])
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
	c.claimThread()
	h.tasks.Add(int64(w.work()))
	c.releaseThread(host.DefaultFloats)
	h.seat.Store(nil) // before the caller can see us leave, so that its next Run finds us idle
	if c.pending.Add(-1) == callerAsleep {
		host.Wake(&c.pending)
	}
}
