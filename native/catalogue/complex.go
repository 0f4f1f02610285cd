package catalogue

import (
	"cmp"
	"math"

	"ndops/native/formula"
	"ndops/native/op"
	"ndops/native/vec"
	"ndops/native/vec/loop"
)

var _ = define("complex", op.Transform,
	Op{Number: 195, Name: "conj", Aliases: aliases("conjugate"), Doc: "x, with its imaginary part negated", Types: orComplex(boolAsInt8), Formula: unary(conjugate)},
	Op{Number: 196, Name: "real", Doc: "the real part of x", Types: giving(op.Magnitude, everything), Formula: unary(realPart)},
	Op{Number: 197, Name: "imag", Doc: "the imaginary part of x", Types: giving(op.Magnitude, everything), Formula: unary(imagPart)},
	Op{Number: 198, Name: "angle", Doc: "the angle of x from the positive real axis, in [−π, π]", OwnPython: true,
		Types:   op.Types{Bool: op.ToFloat64, Integer: op.ToSmallestFloat, Float: op.Kept, Complex: op.Kept, Outcome: op.Magnitude},
		Formula: unary(angle)},
)

// withComplex makes an op's OfComplex a part of its Types and its Formula.
func withComplex(o Op) Op {
	if o.OfComplex == nil {
		return o
	}
	ofReals := o.Formula
	o.Types.Complex = cmp.Or(o.Types.Complex, op.Kept)
	o.Formula = func(x ...vec.Value) vec.Value {
		if !x[0].IsComplex() {
			return ofReals(x...)
		}
		var widened values
		for _, z := range x {
			widened = append(widened, wide(z))
		}
		return o.OfComplex(widened...).Convert(x[0].Type)
	}
	return o
}

func complexPower(x ...vec.Value) vec.Value { return vec.Call(vec.C128, "scalar.ComplexPower", x...) }

func realPart(x vec.Value) vec.Value {
	if x.IsComplex() {
		x, _ = x.Parts()
	}
	return x
}

func imagPart(x vec.Value) vec.Value {
	if !x.IsComplex() {
		return x.Const(0)
	}
	_, im := x.Parts()
	return im
}

func conjugate(x vec.Value) vec.Value {
	if !x.IsComplex() {
		return x
	}
	return vec.Pair(realPart(x), imagPart(x).Neg())
}

func angle(x vec.Value) vec.Value {
	if x.IsComplex() {
		return formula.Angle(x)
	}
	return keepNaN(x, x.As(x.Type.Signed()).Less(0).Select(x.Const(math.Pi), 0))
}

// peakOf is the size of x, or of the greater of its parts, which is as good for choosing a unit.
func peakOf(x vec.Value) vec.Value {
	if x.IsComplex() {
		return realPart(x).Abs().Max(imagPart(x).Abs())
	}
	return x.Abs()
}

// inOrder is the mask of x ≤ y, which a NaN makes false. Complex numbers go by real parts, and then by imaginary ones.
func inOrder(x, y vec.Value) vec.Value {
	if !x.IsComplex() {
		return x.LessEqual(y)
	}
	a, b := x.Parts()
	c, d := y.Parts()
	return a.Less(c).And(isNumber(b)).And(isNumber(d)).Or(a.Equal(c).And(b.LessEqual(d)))
}

// before is the mask of x < y, in the same order.
func before(x, y vec.Value) vec.Value {
	if !x.IsComplex() {
		return x.Less(y)
	}
	return inOrder(x, y).AndNot(x.Equal(y))
}

// complexProduct keeps a fraction near 1 and an exponent apart, as product does for floats.
func complexProduct(factor term, t op.DType) Reduction {
	normalised := func(z, exponent vec.Value) values {
		unit := unitOf(peakOf(z))
		return values{timesPower(z, inverse(unit), 1), exponent.Add(unit.Bits().Shr(52).As(vec.I64).Sub(1023))}
	}
	merge := func(a, b values) values { return normalised(a[0].Mul(b[0]), a[1].Add(b[1])) }
	return Reduction{
		Passes: []Pass{{Fold: loop.Fold{
			Start: func(g *vec.Graph) values { return values{g.Const(vec.C128, 1), g.Const(vec.I64, 0)} },
			Step: func(g *vec.Graph, acc values) values {
				next := values{wide(factor(g, t)), acc[1]}
				if t == op.Complex128 {
					next = normalised(next[0], next[1])
				}
				return normalised(acc[0].Mul(next[0]), next[1])
			},
			Merge: merge,
		}}},
		Slots: []vec.Type{vec.C128, vec.I64},
		Merge: merge,
		Finish: func(_ *vec.Graph, s values) values {
			return values{s[0].EachPart(func(part vec.Value) vec.Value { return part.Ldexp(s[1].Convert(vec.F64)) })}
		},
	}
}
