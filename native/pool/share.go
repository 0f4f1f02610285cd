package pool

import "sync/atomic"

// An order is how each worker goes through its tasks.
type order uint8

const (
	forwards order = iota
	queued         // all take from one share
)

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
		return own.start + own.done - 1, true
	}
	for ; w.emptied < c.seats-1 && !c.drained.Load(); w.emptied++ {
		other := &c.workers[(w.Index+1+w.emptied)%c.seats].share
		if other.left.Load() > 0 && other.left.Add(-1) >= 0 {
			return other.start + other.size - int(other.stolen.Add(1)), true
		}
	}
	if !c.drained.Load() {
		c.drained.Store(true)
	}
	return 0, false
}
