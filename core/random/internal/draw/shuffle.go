package draw

import (
	"slices"

	"ndops/core/internal/engine"
	"ndops/core/internal/ints"
	"ndops/native/kernel"
	"ndops/native/pool"
	"ndops/native/status"
	"ndops/tad"
)

// unwatchedElements is about how many are swapped between two looks at the clock.
const unwatchedElements = 1 << 24

// A dimension has a length, and a stride in bytes.
type dimension struct{ length, stride int }

// A shuffle swaps the slices of an array along an axis. A stopped one leaves every slice whole.
type shuffle struct {
	swaps
	x      engine.Array
	stride int // of the axis, in bytes
	// A slice has a contiguous piece of so many bytes at each index of the outer dimensions.
	outer []dimension
	piece int
	room  [tad.MaxRank]dimension
}

var shuffles pool.Recycler[shuffle]

// Shuffle reorders x in place along an axis, and takes a position for each index along it.
func Shuffle(s Stream, x engine.Array, axis int, o *pool.Options) (err error) {
	c := pool.Begin("shuffle", o)
	defer c.End(&err)
	if err := x.CheckOutput("x"); err != nil {
		return err
	}
	rank := len(x.Shape)
	if axis < -rank || axis >= rank {
		return status.Errorf(status.Axis, "axis %d is out of bounds for array of dimension %d", axis, rank)
	}
	axis = (axis + rank) % rank
	if c.Traced() {
		engine.Describe(c, "shuffle", x, x)
	}
	first := s.take(uint64(x.Shape[axis]))
	if x.Len() == 0 {
		return nil
	}
	j := shuffles.Get()
	defer j.release()
	j.isa, j.key, j.first, j.n, j.x = c.ISA, s.Key, first, x.Shape[axis], x
	j.plan(axis)
	return c.Run(j, 1, 1)
}

func (j *shuffle) release() {
	j.x = engine.Array{}
	shuffles.Put(j)
}

func (j *shuffle) plan(axis int) {
	size, dims := j.x.DType.Size(), j.room[:0]
	for d, length := range j.x.Shape {
		if d != axis && length > 1 {
			dims = append(dims, dimension{length, j.x.Strides[d] * size})
		}
	}
	slices.SortFunc(dims, func(a, b dimension) int { return ints.Abs(a.stride) - ints.Abs(b.stride) })
	j.stride, j.piece = j.x.Strides[axis]*size, size
	for len(dims) > 0 && dims[0].stride == j.piece {
		j.piece, dims = j.piece*dims[0].length, dims[1:]
	}
	j.outer = dims
}

func (j *shuffle) Do(w *pool.Worker, _ int) {
	batch := min(batchSwaps, ints.CeilDiv(unwatchedElements, j.x.Len()/j.n))
	j.each(w, j.n, batch, func(from int, partners []int) { j.swapAll(uintptr(j.x.Data), j.outer, from, partners) })
}

// swapAll makes a batch of swaps at each index of the outer dimensions.
func (j *shuffle) swapAll(base uintptr, outer []dimension, from int, partners []int) {
	if last := len(outer) - 1; last >= 0 {
		for i := range outer[last].length {
			j.swapAll(base+uintptr(i*outer[last].stride), outer[:last], from, partners)
		}
		return
	}
	j.exchange(base, j.stride, j.piece, from, partners)
}

func swapListed(base uintptr, stride, bytes, from int, partners []int) {
	switch bytes {
	case 1:
		swapElements[uint8](base, stride, from, partners)
	case 2:
		swapElements[uint16](base, stride, from, partners)
	case 4:
		swapElements[uint32](base, stride, from, partners)
	case 8:
		swapElements[uint64](base, stride, from, partners)
	default:
		swapPieces(base, stride, bytes, from, partners)
	}
}

func swap[T any](a, b uintptr) {
	x, y := (*T)(kernel.Pointer(a)), (*T)(kernel.Pointer(b))
	*x, *y = *y, *x
}

func swapElements[T any](base uintptr, stride, from int, partners []int) {
	own := base + uintptr(from*stride)
	for _, partner := range partners {
		swap[T](own, base+uintptr(partner*stride))
		own += uintptr(stride)
	}
}

func swapPieces(base uintptr, stride, size, from int, partners []int) {
	for k, partner := range partners {
		a, b := base+uintptr((from+k)*stride), base+uintptr(partner*stride)
		end := a + uintptr(size)
		for ; a+16 <= end; a, b = a+16, b+16 {
			swap[[16]byte](a, b)
		}
		for ; a+4 <= end; a, b = a+4, b+4 {
			swap[uint32](a, b)
		}
		for ; a < end; a, b = a+1, b+1 {
			swap[uint8](a, b)
		}
	}
}
