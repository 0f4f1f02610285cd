package window

import (
	"slices"
	"unsafe"

	"ndops/core"
	"ndops/core/internal/engine"
	"ndops/core/ops"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/status"
	"ndops/tad"
)

// mostAtOnce is the highest order of differences that one program takes.
const mostAtOnce = 24

// Diff takes the differences of neighbours along an axis, n times over, as NumPy's diff does. x may have any dtype,
// and bools give whether they differ. z is n shorter than x along the axis, or empty, and has a dtype of x's kind or
// a higher one. If that dtype holds all of x's values, the arithmetic is in it. An n above 24 costs temporary arrays.
func Diff(x core.Array, n, axis int, z core.Array, o *core.Options) (err error) {
	call := pool.Begin("diff", (*pool.Options)(o))
	defer call.End(&err)
	in, out := engine.View(x), engine.View(z)
	if err := in.CheckInput("x"); err != nil {
		return err
	}
	if axis, err = normalAxis(axis, len(in.Shape)); err != nil {
		return err
	} else if n < 0 {
		return status.Errorf(status.Value, "n is %d, and must not be negative", n)
	}
	var room [tad.MaxRank]int
	shape := append(room[:0], in.Shape...)
	if shape[axis] = max(0, shape[axis]-n); !slices.Equal(shape, out.Shape) {
		return status.Errorf(status.Value, "z has shape %s, but the result has shape %s", tad.Format(out.Shape), tad.Format(slices.Clone(shape)))
	} else if err := out.CheckInput("z"); err != nil || out.Len() == 0 {
		return err
	}
	compute := in.DType
	if op.Promote(in.DType, out.DType) == out.DType {
		compute = out.DType
	}
	var spares [2]engine.Array
	for turn := 0; n > mostAtOnce; turn, n = turn+1, n-mostAtOnce {
		spare := &spares[turn%2]
		if shape[axis] = in.Shape[axis] - mostAtOnce; turn < 2 {
			if *spare, err = engine.Temporary(call, compute, shape); err != nil {
				return err
			}
		}
		spare.Shape[axis] = shape[axis]
		if err := differences(call, in, compute, mostAtOnce, axis, *spare); err != nil {
			return err
		}
		in = *spare
	}
	if in, err = engine.Detach(call, in, out); err != nil {
		return err
	}
	return differences(call, in, compute, n, axis, out)
}

// differences reads x at n + 1 shifts, and subtracts as n passes would.
func differences(call *pool.Call, x engine.Array, compute op.DType, n, axis int, z engine.Array) error {
	number := ops.Subtract
	if compute == op.Bool {
		number = ops.NotEqual
	}
	subtract, err := engine.Find(op.Number(number), nil)
	if err != nil {
		return err
	}
	p := engine.New(call)
	defer p.Release()
	var room [mostAtOnce + 1]engine.Value
	values := room[:n+1]
	for shift := range values {
		data := unsafe.Add(x.Data, shift*x.Strides[axis]*x.DType.Size())
		values[shift] = p.Cast(p.Load("x", engine.Array{Data: data, DType: x.DType, Layout: tad.Layout{Shape: z.Shape, Strides: x.Strides}}), compute)
	}
	for ; len(values) > 1; values = values[:len(values)-1] {
		for i := range len(values) - 1 {
			values[i] = p.Apply(&subtract, values[i+1], values[i])
		}
	}
	p.Store("z", values[0], z)
	return p.Map()
}
