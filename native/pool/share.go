package pool

import "sync/atomic"

// An order is how each worker goes through its tasks.
type order uint8

const (
	forwards order = iota
	backwards
	queued // all take from one share
)

// stretches is how many pieces of a share come in reverse order when going backwards. Each runs
// forwards, as prefetchers and the read-ahead of mapped files expect.
const stretches = 16

// nth is the task that comes at a place among so many.
func (o order) nth(place, tasks int) int {
	if o != backwards {
		return place
	}
	length, mirrored := (tasks+stretches-1)/stretches, tasks-1-place
	first := mirrored - mirrored%length
	return first + min(first+length, tasks) - 1 - mirrored
}

// share is one worker's run of consecutive tasks, so repeated calls find their data in the same core's
// cache, and no two workers fault in the same page of a fresh output. Workers that have finished their
// own take from the far end.
type share struct {
	start, size int
	done        int // by the owner, who alone changes it
	left        atomic.Int64
	stolen      atomic.Int64
}

// deal gives each worker an equal share, and the first ones what is left over.
func deal(workers []*Worker, tasks int) {
	each, extra, start := tasks/len(workers), tasks%len(workers), 0
	for i, w := range workers {
		size := each
		if i < extra {
			size++
		}
		w.share = share{start: start, size: size}
		w.share.left.Store(int64(size))
		start += size
	}
}

// claim returns a task that nobody else will run, or false if there is none.
func (w *Worker) claim() (task int, ok bool) {
	c := w.call
	if c.order == queued {
		queue := &c.workers[0].share
		left := int(queue.left.Add(-1))
		return queue.size - 1 - left, left >= 0
	}
	if own := &w.share; own.left.Load() > 0 && own.left.Add(-1) >= 0 {
		own.done++
		return own.start + c.order.nth(own.done-1, own.size), true
	}
	for ; w.emptied < c.seats-1; w.emptied++ {
		other := &c.workers[(w.Index+1+w.emptied)%c.seats].share
		if other.left.Load() > 0 && other.left.Add(-1) >= 0 {
			return other.start + c.order.nth(other.size-int(other.stolen.Add(1)), other.size), true
		}
	}
	return 0, false
}
