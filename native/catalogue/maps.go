package catalogue

import (
	"slices"

	"ndops/native/op"
	"ndops/native/vec"
)

// These are the whole formulas of the maps, from inputs to output. The generator ships each as a kernel of its own,
// and the run-time compiler joins them into chains.

// Numbered is the op with a number, which must be in use.
func Numbered(number op.Number) *Op {
	return &all[slices.IndexFunc(all, func(o Op) bool { return o.Number == int(number) })]
}

// Operands counts what an elementwise op's kernels read: the inputs, and the parameters or a condition's answer.
func (o *Op) Operands() int {
	if o.Traits&(op.TestsFirst|op.TestsLast) != 0 {
		return o.Family.Inputs() + 1
	}
	return o.Family.Inputs() + len(o.Params)
}

// Map is an elementwise op's formula for operands of type t: one that it computes in, or a half float.
func (o *Op) Map(t op.DType) func(*vec.Graph) {
	compute, _ := o.Types.Resolve(t)
	if t != compute && o.OfHalfBits != nil {
		return func(g *vec.Graph) {
			bits := make([]vec.Value, o.Operands())
			for i := range bits {
				bits[i] = g.Input(i, vec.U16)
			}
			g.Output(len(bits), o.OfHalfBits(t, bits...))
		}
	}
	formula := o.Formula
	if t == op.Bool && o.OfBools != nil {
		formula = o.OfBools
	}
	return func(g *vec.Graph) {
		x := make([]vec.Value, o.Operands())
		for i := range x {
			if i == 0 && o.Traits&op.Selects != 0 {
				x[i] = g.Input(i, vec.U8)
			} else {
				x[i] = Load(g, i, t)
			}
			if t != compute {
				x[i] = Cast(x[i], t, compute)
			}
		}
		z := formula(x...)
		if z.IsMask() {
			z = z.Indicator(vec.U8)
		} else if t == op.Bool {
			z = z.Min(1)
		} else if t != compute {
			z = Cast(z, compute, t)
		}
		g.Output(len(x), g.Const(Lane(o.Types.Outcome.Of(t)), z))
	}
}

// CastMap is the formula that converts one dtype to another.
func CastMap(from, to op.DType) func(*vec.Graph) {
	return func(g *vec.Graph) { g.Output(1, Cast(Load(g, 0, from), from, to)) }
}

// ApplyMap is the formula of Apply, for elements of type t and results of the given types.
func (r *Reduction) ApplyMap(t op.DType, results []vec.Type) func(*vec.Graph) {
	return func(g *vec.Graph) {
		var values []vec.Value
		for i, lane := range results {
			values = append(values, g.Input(1+i, lane))
		}
		if r.Indexed {
			values = append(values, g.Input(1+len(values), vec.I64))
		}
		g.Output(1+len(values), r.Apply(Load(g, 0, t), values))
	}
}
