package formula

import (
	"math"

	"ndops/native/formula/generated"
	"ndops/native/vec"
)

// Cbrt is the cube root, exact for a cube.
func Cbrt(x vec.Value) vec.Value {
	// |x| is t·8ⁿ, with t = m·2ʳ and an r of −1, 0 or 1.
	m, exponent := x.Abs().Split()
	n, _ := nearest(exponent, 1.0/3)
	r := n.NegMulAdd(3, exponent)
	t := m.Mul(r.Polynomial(1, 0.75, 0.25))

	// The first guess has over half of the digits.
	up := math.Cbrt(2)
	y := evaluate(generated.Cbrt, m.Sub(1)).Mul(r.Polynomial(1, (up-1/up)/2, (up+1/up)/2-1))

	// One step of Newton's method gives the rest. Its divisor 3y² is taken as 3t/y, which need not wait for y.
	root := y.Mul(y).MulSub(y, t).NegMulAdd(y.Mul(t.Const(1.0/3).Div(t)), y)
	return exponent.IsFinite().Select(root.Mul(n.PowerOfTwo()).FlipSign(x), x)
}

// Hypot is √(x² + y²), with no overflow or underflow on the way. It is ∞ if either is, even beside a NaN.
func Hypot(x, y vec.Value) vec.Value {
	t, fraction := x.Type, x.Type.MantissaBits()
	a, b := x.Abs(), y.Abs()
	// Max and Min each keep their second operand's NaN.
	long, short := a.Max(b), b.Min(a)
	// A side that is too short to count is raised to one whose square will be normal.
	short = long.Bits().Sub(30 << fraction).As(t.Signed()).Max(short.As(t.Signed())).As(t)

	// The unit is a power of two near the long side, which is normal and has a normal inverse.
	top := math.Ldexp(1, t.ExponentBias()-1)
	unit := long.Min(top).Max(1 / top).Bits().And(x.Const(math.Inf(1)).Bits())
	inverse := unit.Const(2 * t.ExponentBias() << fraction).Sub(unit).As(t)
	long, short = long.Mul(inverse), short.Mul(inverse)
	length := long.MulAdd(long, short.Mul(short)).Sqrt().Mul(unit.As(t))
	return a.Equal(math.Inf(1)).Or(b.Equal(math.Inf(1))).Select(math.Inf(1), length)
}

// Frexp writes x as mantissa·2^exponent, with a mantissa of size [½, 1). For 0, ∞ and NaN they are x and 0.
func Frexp(x vec.Value) (mantissa, exponent vec.Value) {
	m, n := x.Abs().Split()
	upper, ordinary := m.GreaterEqual(1), n.IsFinite()
	return ordinary.Select(upper.Select(m.Mul(0.5), m).FlipSign(x), x), ordinary.Select(upper.Select(n.Add(1), n), 0)
}
