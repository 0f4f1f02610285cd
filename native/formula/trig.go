package formula

import (
	"math"

	"ndops/native/formula/generated"
	"ndops/native/vec"
)

// An angle is |x| = r + quarters·π/2, with |r| about π/4 at most. Only the low bits of quarters count.
// In the lanes of hard, x is too large for three floats of π/2, and neither holds.
type angle struct{ r, quarters, hard vec.Value }

// angleOf adds some quarter turns to |x|.
func angleOf(x vec.Value, turns float64) angle {
	a := x.Abs()
	high, low, lowest := halfPi.parts(x, 0)
	quarters := a.MulAdd(2/math.Pi, x.Type.Rounder()+turns)
	n := quarters.Sub(x.Type.Rounder() + turns)
	r := n.NegMulAdd(lowest, n.NegMulAdd(low, n.NegMulAdd(high, a)))
	return angle{r, quarters.Bits(), a.Greater(byType(x, 0x1p19, 0x1p40))}
}

// sign is a float whose sign is the given bit of quarters.
func (a angle) sign(bit int) vec.Value { return a.quarters.Shl(a.r.Type.Bits - 1 - bit).As(a.r.Type) }

func (a angle) isOdd() vec.Value { return a.sign(0).As(a.r.Type.Signed()).Less(0) }

// sine is the sine, but for the sign that is bit 1 of quarters.
func (a angle) sine() vec.Value {
	z := atLeast(roughSquare(a.r), 0) // the cosine has no other way to keep a NaN
	return a.isOdd().Select(evaluate(generated.Cos, z).MulAdd(z, 1), odd(generated.Sin, a.r, z))
}

// Sin is the sine. Like Cos and Tan it leaves huge arguments to Unless, and so serves in maps alone.
func Sin(x vec.Value) vec.Value {
	a := angleOf(x, 0)
	return a.sine().FlipSign(a.sign(1).Bits().Xor(x.Bits()).As(x.Type)).Unless(a.hard, "scalar.Sin", x)
}

// Cos is the cosine.
func Cos(x vec.Value) vec.Value {
	a := angleOf(x, 1)
	return a.sine().FlipSign(a.sign(1)).Unless(a.hard, "scalar.Cos", x)
}

// Tan is the tangent.
func Tan(x vec.Value) vec.Value {
	a := angleOf(x, 0)
	t := odd(generated.Tan, a.r, square(a.r))
	return a.isOdd().Select(x.Const(-1).Div(t), t).FlipSign(x).Unless(a.hard, "scalar.Tan", x)
}

// smallAsin is arcsin |x|, except in the lanes of far, where |x| > ½ and it is half of arccos |x|.
func smallAsin(x vec.Value) (small, far vec.Value) {
	a := x.Abs()
	far = a.Greater(0.5)
	half := a.NegMulAdd(0.5, 0.5)
	return odd(generated.Asin, far.Select(half.Sqrt(), a), square(a).Min(half)), far
}

// Asin is the inverse sine.
func Asin(x vec.Value) vec.Value {
	high, low, _ := halfPi.parts(x, 0)
	small, far := smallAsin(x)
	return far.Select(small.NegMulAdd(2, high).Add(low), small).FlipSign(x)
}

// Acos is the inverse cosine.
func Acos(x vec.Value) vec.Value {
	high, low, _ := halfPi.parts(x, 0)
	small, far := smallAsin(x)
	signed := small.FlipSign(x)
	return far.Select(signed.MulAdd(2, x.Less(0).Select(x.Const(math.Pi), 0)), x.Const(high).Sub(signed.Sub(low)))
}

// firstQuadrant is arctan of a ratio in [0, 1], or in the lanes of steep, of its reciprocal.
func firstQuadrant(ratio, steep vec.Value) vec.Value {
	high, low, _ := halfPi.parts(ratio, 0)
	t := odd(generated.Atan, ratio, square(ratio))
	return steep.Select(t.Const(high).Sub(t.Sub(low)), t)
}

// Atan is the inverse tangent.
func Atan(x vec.Value) vec.Value {
	a := x.Abs()
	return firstQuadrant(x.Const(1).Div(a.Min(0x1p100)).Min(a), a.Greater(1)).FlipSign(x)
}

// Atan2 is the angle of the point (x, y), in [−π, π].
func Atan2(y, x vec.Value) vec.Value {
	run, rise := x.Abs(), y.Abs()
	// Min and Max each keep their second operand's NaN. Two zeros or two infinities have no quotient.
	ratio := run.Equal(rise).Select(run.Greater(0).Indicator(x.Type), run.Min(rise).Div(rise.Max(run)))
	t := firstQuadrant(ratio, rise.Greater(run))
	return x.As(x.Type.Signed()).Less(0).Select(x.Const(math.Pi).Sub(t), t).FlipSign(y)
}
