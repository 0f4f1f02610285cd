package direct

import (
	"unsafe"

	"ndops/native/kernel"
	"ndops/native/memory"
	"ndops/native/pool"
)

func addressOf[T any](s []T) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(s))) }

func addressOfValue[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }

func element[T any](address uintptr) *T { return (*T)(kernel.Pointer(address)) }

// A layout adds up the parts of a worker's scratch space.
type layout struct{ bytes int }

// A place is where n values lie in a worker's scratch space.
type place[T any] struct{ offset, n int }

func reserve[T any](l *layout, n int) place[T] {
	var value T
	p := place[T]{l.bytes, n}
	l.bytes += memory.Align(n * int(unsafe.Sizeof(value)))
	return p
}

func (p place[T]) in(w *pool.Worker) []T {
	s, _ := memory.Slice[T](w.Scratch[p.offset:], p.n)
	return s
}

// shared allocates n zero values that all workers see.
func shared[T any](c *pool.Call, n int) ([]T, error) {
	values, err := pool.Make[T](c, n)
	clear(values)
	return values, err
}
