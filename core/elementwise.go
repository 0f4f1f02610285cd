package core

import (
	"slices"

	"ndops/core/internal/engine"
	"ndops/core/ops"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/status"
	"ndops/native/tape"
	"ndops/tad"
)

// execute looks an op up, and runs body on a fresh program within a call.
func execute(number ops.Op, family op.Family, options *Options, params []Number, body func(*engine.Program, engine.Op) error) (err error) {
	o, err := find(number, family, params)
	if err != nil {
		return err
	}
	call := pool.Begin(o.Name, (*pool.Options)(options))
	defer call.End(&err)
	p := engine.New(call)
	defer p.Release()
	if family != op.AlongAxes { // which may take several passes
		p.Tape(tape.For((*pool.Options)(options)))
	}
	return body(p, o)
}

// store finishes an elementwise op.
func store(p *engine.Program, o *engine.Op, z Array, inputs ...engine.Value) error {
	p.Fail(z.view.CheckInput("z"))
	var result engine.Value
	if o.Is(op.Passes) && len(o.Params) > 0 {
		result = p.Fill(o, z.DType())
	} else {
		result = p.Apply(o, inputs...)
	}
	if o.Is(op.CastsFreely) {
		result = p.Cast(result, z.DType())
	}
	p.Store("z", result, z.view)
	return p.Map()
}

// Transform computes z = op(x) for each element. x broadcasts to the shape of z.
func Transform(number ops.Op, x, z Array, options *Options, params ...Number) error {
	return execute(number, op.Transform, options, params, func(p *engine.Program, o engine.Op) error {
		return store(p, &o, z, p.Load("x", x.view))
	})
}

// Pairwise computes z = op(x, y) for each element. x and y broadcast to the shape of z, as in NumPy.
func Pairwise(number ops.Op, x, y, z Array, options *Options, params ...Number) error {
	return execute(number, op.Binary, options, params, func(p *engine.Program, o engine.Op) error {
		return store(p, &o, z, p.Load("x", x.view), p.Load("y", y.view))
	})
}

// Ternary computes z = op(x, y, w) for each element. The inputs broadcast to the shape of z.
func Ternary(number ops.Op, x, y, w, z Array, options *Options, params ...Number) error {
	return execute(number, op.Ternary, options, params, func(p *engine.Program, o engine.Op) error {
		return store(p, &o, z, p.Load("x", x.view), p.Load("y", y.view), p.Load("w", w.view))
	})
}

// Scalar computes z = op(x, scalar) for each element. To put the scalar first, give Pairwise an array of rank 0.
func Scalar(number ops.Op, x Array, scalar Number, z Array, options *Options, params ...Number) error {
	return execute(number, op.Binary, options, params, func(p *engine.Program, o engine.Op) error {
		return store(p, &o, z, p.Load("x", x.view), p.Weak(&o, scalar.scalar(), x.DType()))
	})
}

// ScalarAlong combines each TAD of x along dims with its own scalar. scalars has the shape of the
// other dimensions, or is a vector with an element for each TAD.
func ScalarAlong(number ops.Op, x, scalars Array, dims []int, z Array, options *Options, params ...Number) error {
	return execute(number, op.Binary, options, params, func(p *engine.Program, o engine.Op) error {
		first := p.Load("x", x.view)
		others := ^axesOf(p, dims)
		p.MapsTADs(^others)
		each := scalars.view
		if len(each.Shape) == 1 {
			each.Layout = unflatten(p, each.Layout, others)
		} else {
			each.Layout = p.Spread("scalars", each.Layout, others)
		}
		return store(p, &o, z, first, p.Load("scalars", each))
	})
}

// unflatten views a vector as the given dimensions of the program's shape, if it has as many elements as they.
func unflatten(p *engine.Program, vector tad.Layout, axes tad.Axes) tad.Layout {
	l, elements := p.NewLayout(len(p.Shape())), 1
	for dim, length := range slices.Backward(p.Shape()) {
		l.Shape[dim], l.Strides[dim] = 1, 0
		if axes.Has(dim) {
			l.Shape[dim], l.Strides[dim] = length, elements*vector.Strides[0]
			elements *= length
		}
	}
	if elements != vector.Shape[0] {
		p.Fail(status.Errorf(status.Value, "scalars has %d elements, but x has %d TADs", vector.Shape[0], elements))
	}
	return l
}

// Broadcast combines each TAD of x along dims with y, which has the shape of one TAD: the lengths
// of those dimensions, in rising order of dimension.
func Broadcast(number ops.Op, x, y Array, dims []int, z Array, options *Options, params ...Number) error {
	return execute(number, op.Binary, options, params, func(p *engine.Program, o engine.Op) error {
		first := p.Load("x", x.view)
		spread, axes := y.view, axesOf(p, dims)
		spread.Layout = p.Spread("y", spread.Layout, axes)
		p.MapsTADs(axes)
		return store(p, &o, z, first, p.Load("y", spread))
	})
}
