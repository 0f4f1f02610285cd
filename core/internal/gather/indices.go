package gather

import (
	"math"
	"unsafe"

	"ndops/core/internal/engine"
	"ndops/core/ops"
	"ndops/native/kernel"
	"ndops/native/kernel/move"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/status"
	"ndops/tad"
)

// CheckIntegers refuses an array whose elements cannot be indices.
func CheckIntegers(name string, a *engine.Array) error {
	if err := a.CheckInput(name); err != nil || op.KindOf(a.DType) < op.KindFloat {
		return err
	}
	return status.Errorf(status.Type, "%s must be integers, not %v", name, a.DType)
}

// Axis turns an axis that may count from the end into a dimension.
func Axis(axis, rank int) (int, error) {
	if axis < -rank || axis >= rank {
		return 0, status.Errorf(status.Axis, "axis %d is out of bounds for array of dimension %d", axis, rank)
	}
	return (axis + rank) % rank, nil
}

// Range finds the least and the greatest of some integers, of which there is at least one.
// A uint64 beyond the range of int counts as the greatest int.
func Range(call *pool.Call, a engine.Array) (least, greatest int, err error) {
	words, err := pool.Make[int](call, 4)
	if err != nil {
		return 0, 0, err
	}
	words[2], words[3] = 2, 1
	ends := engine.Array{Data: unsafe.Pointer(&words[0]), DType: op.Int64, Layout: tad.Layout{Shape: words[2:3], Strides: words[3:]}}
	p := engine.New(call)
	defer p.Release()
	minmax, _ := engine.Find(op.Number(ops.Minmax), nil)
	err = p.Reduce(&minmax, []engine.Value{p.Load("indices", a)}, tad.Axes(1<<len(a.Shape)-1), ends)
	if a.DType == op.Uint64 {
		return int(min(uint(words[0]), math.MaxInt)), int(min(uint(words[1]), math.MaxInt)), err
	}
	return words[0], words[1], err
}

// Piece is the most indices that a Reader gives at once.
const Piece = 2048

// A Reader is one worker's room for reading indices. It holds no pointers, and belongs in scratch space.
type Reader struct {
	buffer    [Piece]int
	converter engine.Converter
}

// Read gives n elements of a vector of integers, from first on. They last until the next Read.
func (r *Reader) Read(isa kernel.ISA, vector *engine.Array, first, n int) []int {
	step := vector.Strides[0] * vector.DType.Size()
	from, to := move.Block{Address: uintptr(vector.Data) + uintptr(first*step), Col: step}, move.Block{Address: Address(&r.buffer), Col: 8}
	switch {
	case vector.DType.Size() != 8:
		r.converter.Convert(isa, to, op.Int64, from, vector.DType, 1, n)
	case step != 8:
		move.Copy(isa, 8, to, from, 1, n)
	default:
		return Run[int](from.Address, n)
	}
	return r.buffer[:n]
}
