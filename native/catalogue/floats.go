package catalogue

import (
	"math"

	"ndops/native/formula"
	"ndops/native/op"
	"ndops/native/vec"
)

// These ops work on the parts of a float: its sign, its exponent and its digits.

var _ = define("floats", op.Transform,
	Op{Number: 150, Name: "positive", Doc: "+x", Types: orComplex(numbers), Traits: op.Passes},
	Op{Number: 151, Name: "fabs", Doc: "|x|, as a float", Types: floating, Formula: unary(vec.Value.Abs), OfHalfBits: halfMagnitude},
	Op{Number: 152, Name: "signbit", Doc: "the sign bit of x is set", Types: giving(op.Truth, floating),
		Formula: unary(func(x vec.Value) vec.Value { return x.As(x.Type.Signed()).Less(0) })},
	Op{Number: 153, Name: "spacing", Doc: "the step from x to the next float away from 0, or for float16 upwards", Types: floating,
		Formula: unary(func(x vec.Value) vec.Value { return neighbour(x).Sub(x) }), OfHalfBits: halfSpacing},
	Op{Number: 154, Name: "fractional_part", Doc: "x − trunc(x), with the sign of x; the first result of modf", Types: floating, OwnPython: true,
		Formula: unary(func(x vec.Value) vec.Value { return x.IsInf().Select(0, x.Sub(x.Trunc())).CopySign(x) })},
	Op{Number: 160, Name: "whole_part", Doc: "trunc(x), as a float; the second result of modf", Types: floating, OwnPython: true, Formula: unary(vec.Value.Trunc)},
	Op{Number: 155, Name: "mantissa", Doc: "the m of x = m·2ⁿ with ½ ≤ |m| < 1; the first result of frexp", Types: floating, OwnPython: true,
		Formula: unary(func(x vec.Value) vec.Value { m, _ := formula.Frexp(x); return m })},
	Op{Number: 156, Name: "exponent", Doc: "the n of x = m·2ⁿ with ½ ≤ |m| < 1; the second result of frexp", Types: giving(op.Exponent, floating), OwnPython: true,
		Formula: unary(func(x vec.Value) vec.Value { _, n := formula.Frexp(x); return n.Convert(vec.I32) })},
	Op{Number: 157, Name: "round_scaled", Doc: "rint(x·scale) / scale, each step rounded, or x if that overflows; round with decimals ≥ 0",
		Types: fractional, Params: required("scale"), OwnPython: true,
		Formula: binary(func(x, scale vec.Value) vec.Value {
			scaled := x.Mul(scale)
			return scaled.IsFinite().Select(scaled.Round().Div(scale), x)
		})},
	Op{Number: 158, Name: "round_to_multiple", Doc: "rint(x / unit)·unit, each step rounded; round with decimals < 0",
		Types: fractional, Traits: op.CastsFreely, Params: required("unit"), OwnPython: true,
		Formula: binary(func(x, unit vec.Value) vec.Value {
			count := x.Div(unit).Round()
			return x.IsFinite().Select(count.Equal(0).Select(count, count.Mul(unit)), x)
		})},
	Op{Number: 159, Name: "nan_to_num", Doc: "x, with the given numbers in place of NaN, ∞ and −∞", Types: fractional,
		Params: required("nan", "posinf", "neginf"), OwnPython: true,
		Formula: func(v ...vec.Value) vec.Value {
			x, nan, above, below := v[0], v[1], v[2], v[3]
			return x.IsNaN().Select(nan, x.Equal(math.Inf(1)).Select(above, x.Equal(math.Inf(-1)).Select(below, x)))
		}},
)

var _ = define("floats", op.Binary,
	Op{Number: 280, Name: "copysign", Doc: "|x|, with the sign bit of y", Types: floating, Formula: binary(vec.Value.CopySign)},
	Op{Number: 281, Name: "heaviside", Doc: "0, y or 1, as x is below, at or above 0", Types: floating,
		Formula: binary(func(x, y vec.Value) vec.Value { return x.Equal(0).Select(y, keepNaN(x, step(x, x.Const(0)))) })},
	Op{Number: 282, Name: "ldexp", Doc: "x·2ʸ, for an integer y", Types: floating, Traits: op.TakesExponent, OwnPython: true,
		Formula: binary(vec.Value.Ldexp)},
	Op{Number: 283, Name: "nextafter", Doc: "the next float from x towards y", Types: floating,
		Formula: binary(func(x, y vec.Value) vec.Value { return nextBits(x, y, x.Bits(), y.Bits()).As(x.Type) }),
		OfHalfBits: func(t op.DType, bits ...vec.Value) vec.Value {
			return nextBits(fromHalfBits(t, bits[0]), fromHalfBits(t, bits[1]), bits[0], bits[1])
		}},
)

// nextBits gives the bits of the next float from x towards y, given their own. Those may be of a narrower type.
func nextBits(x, y, xBits, yBits vec.Value) vec.Value {
	sign := uint64(1) << (xBits.Type.Bits - 1)
	next := x.Less(y).Xor(x.Less(0)).Select(xBits.Add(1), xBits.Sub(1))
	next = x.Equal(0).Select(yBits.And(sign).Or(1), next)
	return x.IsNaN().Select(xBits, x.Equal(y).Or(y.IsNaN()).Select(yBits, next))
}

// neighbour is the next float away from 0, which is upwards from either zero. From an infinity it is a NaN.
func neighbour(x vec.Value) vec.Value {
	next := x.Abs().Bits().Add(1).As(x.Type)
	return x.Less(0).Select(next.Neg(), next)
}

// halfSpacing follows NumPy, whose spacing of a negative float16 is the step towards 0.
func halfSpacing(t op.DType, bits ...vec.Value) vec.Value {
	x, size := fromHalfBits(t, bits[0]), halfMagnitude(t, bits...)
	next := bits[0].Add(1)
	if t == op.Float16 {
		next = bits[0].Sub(1)
	}
	next = x.Less(0).Select(next, size.Add(1))
	return Cast(x.IsFinite().Select(fromHalfBits(t, next).Sub(x), math.NaN()), op.Float32, t).As(vec.U16)
}

func fromHalfBits(t op.DType, bits vec.Value) vec.Value {
	return Cast(bits.As(Lane(t)), t, op.Float32)
}
