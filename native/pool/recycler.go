package pool

import (
	"sync"
	"sync/atomic"
)

// Recycler keeps values for reuse, so that a Job, which escapes, costs no allocation. Unlike
// sync.Pool it never drops one: it holds as many as were ever in use at once. The zero value is ready.
type Recycler[T any] struct {
	last  atomic.Pointer[T] // spares a lone caller the lock
	mutex sync.Mutex
	rest  []*T
}

// Get returns a value as Put left it, or a new zero one.
func (r *Recycler[T]) Get() *T {
	if value := r.last.Swap(nil); value != nil {
		return value
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.rest) == 0 {
		return new(T)
	}
	value := r.rest[len(r.rest)-1]
	r.rest = r.rest[:len(r.rest)-1]
	return value
}

// Put hands value back. Clear its pointers to the caller's data first.
func (r *Recycler[T]) Put(value *T) {
	if r.last.CompareAndSwap(nil, value) {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.rest = append(r.rest, value)
}

// ByWorker is a Recycler for what each task needs. Workers that took from the same one would queue for its lock.
type ByWorker[T any] [64]struct {
	Recycler[T]
	_ [88]byte // fills two cache lines
}

// Of is the part that a worker uses.
func (b *ByWorker[T]) Of(w *Worker) *Recycler[T] { return &b[w.Index%len(b)].Recycler }
