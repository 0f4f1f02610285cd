package engine

import (
	"math"
	"slices"
	"unsafe"

	"ndops/core/ops"
	"ndops/native/kernel/generated/array"
	"ndops/native/op"
	"ndops/native/status"
	"ndops/tad"
)

// Reduce runs a reduction of any family along axes of the program's shape. out has the shape of the
// other dimensions, with or without ones in place of the axes. If the op has several results,
// they lie along one more dimension of out, the last.
func (p *Program) Reduce(o *Op, inputs []Value, axes tad.Axes, out Array) error {
	p.Fail(out.CheckOutput("z"))
	kind := op.KindOf(out.DType)
	sumsFloats := o.Is(op.Componentwise) && kind >= op.KindFloat && op.KindOf(p.DType(inputs[0])) == kind
	if (o.Is(op.Picks) || sumsFloats) && p.elementsAlong(axes) == 1 {
		return p.reduceSingles(o, inputs[0], axes, out)
	}
	f := p.startFold(o, inputs, axes, out.DType)
	if p.err != nil {
		return p.err
	}
	results, step := f.reducer.Results, 0
	if last := len(out.Shape) - 1; len(results) > 1 {
		if last < 0 || out.Shape[last] != len(results) {
			return status.Errorf(status.Value, "%s has %d results, so z's last length must be that, but its shape is %s", o.Name, len(results), tad.Format(out.Shape))
		}
		step, out.Shape, out.Strides = out.Strides[last], out.Shape[:last], out.Strides[:last]
	}
	if o.Is(op.RawState) && out.DType != op.Float64 {
		return status.Errorf(status.Type, "%s writes raw state, so z must be float64, not %v", o.Name, out.DType)
	}
	f.firstResult = len(p.operands)
	for i, t := range results {
		part := Array{out.Data, out.DType, p.Spread("z", out.Layout, ^axes)}
		if out.Len() != 0 {
			part.Data = unsafe.Add(out.Data, i*step*out.DType.Size())
		}
		if o.Is(op.RawState) {
			part.DType = t
		}
		p.addOperand(part, virtual, 0)
	}
	if p.err == nil && f.tadLength == 0 && o.Is(op.NeedsElements) {
		return status.Errorf(status.Value, "%s of an empty slice has no value: shape %s has no elements along the axes", o.Name, tad.Format(p.shape))
	}
	if p.err != nil || out.Len() == 0 {
		return p.err
	}
	for dim := range p.shape {
		if f.tadLength == 0 && axes.Has(dim) {
			p.shape[dim] = 0 // there is nothing to walk, however long its other dimensions are
		}
	}
	if f.reducer.Indexed {
		p.addOperand(p.positions(axes), virtual, 0)
	}
	if f.foldDirectly() {
		return nil
	}
	if err := f.plan(axes); err != nil {
		return err
	}
	if err := f.run(); err != nil || !f.sawNone.Load() {
		return err
	}
	return status.Errorf(status.Value, "%s: All-NaN slice encountered", o.Name)
}

// reduceSingles is Reduce for TADs of one element, which is the op's pick, sum or mean.
// A map does that over twice as fast as a fold, which would trail NumPy.
func (p *Program) reduceSingles(o *Op, x Value, axes tad.Axes, out Array) error {
	p.resolve(o, []Value{x})
	if o.Family == op.IndexReduce {
		clear(p.operands)
		p.nodes, p.operands = p.nodes[:0], p.operands[:0] // nothing needs reading
		x = p.constant(op.Scalar{Type: op.Int64}, op.Int64)
	} else if !o.Is(op.Picks) {
		x = p.Apply(&Op{Info: array.Ops[ops.Add]}, x, p.constant(op.Scalar{Type: op.Int64}, p.DType(x))) // a sum starts from +0
	}
	out.Layout = p.Spread("z", out.Layout, ^axes)
	p.Store("z", x, out)
	return p.Map()
}

// accumulated applies NumPy's dtype= to the input of an op whose output is of another kind than its result.
// It reports whether it did: the result then goes to the output whatever its type.
func (p *Program) accumulated(o *Op, x Value, out op.DType) (Value, bool) {
	s, ok := p.resolve(o, []Value{x})
	if !ok || !o.Is(op.Accumulates) || out == 0 || op.KindOf(out) == op.KindOf(s.Result) {
		return x, false
	}
	if o.Is(op.SkipsNaN) && !p.isInteger(x) && op.KindOf(out) < op.KindOf(p.DType(x)) {
		x = p.replaceNaN(o, x, out)
	}
	return p.Cast(x, out), true
}

// replaceNaN keeps the NaNs of x out of a sum, a product or a mean in type out, where converting them would make numbers of them.
func (p *Program) replaceNaN(o *Op, x Value, out op.DType) Value {
	stand := op.Scalar{Type: op.Float64}
	if op.KindOf(out) == op.KindFloat {
		stand.Bits = math.Float64bits(math.NaN()) // only the imaginary part may have been NaN
	} else if ops.Op(o.Number) == ops.Nanprod || ops.Op(o.Number) == ops.Nancumprod {
		stand.Bits = math.Float64bits(1)
	} else if ops.Op(o.Number) == ops.Nanmean {
		p.failf(status.Type, "%s of %v needs a floating or complex dtype, not %v", o.Name, p.DType(x), out)
	}
	isNaN := p.Apply(&Op{Info: array.Ops[ops.Isnan]}, x)
	return p.Apply(&Op{Info: array.Ops[ops.Where]}, isNaN, p.constant(stand, p.DType(x)), x)
}

// startFold chooses the reducer and converts its inputs. out, unless 0, is the type that gets its results.
func (p *Program) startFold(o *Op, inputs []Value, axes tad.Axes, out op.DType) *folder {
	f := &p.folder
	if f.Program, p.driver = p, "fold"; f.prepare(p, o, inputs, out) {
		f.sinks, f.sources, f.tadLength = append(f.sinks[:0], f.sink()), len(p.nodes), p.elementsAlong(axes)
		f.sawNone.Store(false)
	}
	return f
}

// elementsAlong is the length of a TAD.
func (p *Program) elementsAlong(axes tad.Axes) int {
	elements := 1
	for dim, length := range p.shape {
		if axes.Has(dim) {
			elements *= length
		}
	}
	return elements
}

// Spread places a layout's dimensions at the given axes of the program's shape, with length 1 at the
// others, so that it broadcasts along those. The layout may have that form already.
func (p *Program) Spread(name string, l tad.Layout, axes tad.Axes) tad.Layout {
	spread := p.NewLayout(len(p.shape))
	var space [tad.MaxRank]int
	wanted := space[:0]
	for dim, length := range p.shape {
		spread.Shape[dim], spread.Strides[dim] = 1, 0
		if axes.Has(dim) {
			spread.Shape[dim] = length
			if len(wanted) < len(l.Strides) {
				spread.Strides[dim] = l.Strides[len(wanted)]
			}
			wanted = append(wanted, length)
		}
	}
	switch {
	case slices.Equal(l.Shape, wanted):
	case slices.Equal(l.Shape, spread.Shape):
		return l
	default:
		p.failf(status.Value, "%s has shape %s, but must have shape %s", name, tad.Format(l.Shape), tad.Format(wanted))
	}
	return spread
}

// positions is a stand-in array whose offsets are the C-order positions within each TAD.
func (p *Program) positions(axes tad.Axes) Array {
	l := p.NewLayout(len(p.shape))
	for dim, stride := len(p.shape)-1, 1; dim >= 0; dim-- {
		l.Shape[dim], l.Strides[dim] = 1, 0
		if axes.Has(dim) {
			l.Shape[dim], l.Strides[dim] = p.shape[dim], stride
			stride *= p.shape[dim]
		}
	}
	return Array{DType: op.Int64, Layout: l}
}
