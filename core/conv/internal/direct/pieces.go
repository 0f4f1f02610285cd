package direct

import (
	"ndops/core/internal/ints"
	"ndops/native/pool"
)

// inPieces calls do on matching parts of two views of to's shape. Each is small enough to take
// about a millisecond, and none starts once the call has stopped.
func inPieces(w *pool.Worker, to, from View, do func(to, from View)) {
	const piece = 1 << 18
	if to.elements() <= piece {
		do(to, from)
		return
	}
	outer := -1
	for axis, length := range to.Shape {
		if length > 1 && (outer < 0 || ints.Abs(to.Stride[axis]) > ints.Abs(to.Stride[outer])) {
			outer = axis
		}
	}
	length := to.Shape[outer]
	for _, half := range [2]int{length / 2, length - length/2} {
		if w.Stopped() {
			return
		}
		to.Shape[outer], from.Shape[outer] = half, half
		inPieces(w, to, from, do)
		to.Address += uintptr(half * to.Stride[outer])
		from.Address += uintptr(half * from.Stride[outer])
	}
}

// A filling writes the bias alone, which is the result of a convolution that has no terms.
type filling struct {
	machine
	to, bias View
}

var fillings pool.Recycler[filling]

func (m *machine) fill(c *pool.Call, to, bias View) error {
	j := fillings.Get()
	defer fillings.Put(j)
	*j = filling{*m, to, bias}
	return c.Run(j, 1, 1)
}

// Do fills the whole output.
func (j *filling) Do(w *pool.Worker, _ int) { inPieces(w, j.to, j.bias, j.copyView) }
