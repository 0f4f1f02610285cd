package formula

import (
	"math"

	"ndops/native/formula/generated"
	"ndops/native/vec"
)

// longLog is ln x as a sum, with about ten bits more than one float holds: a power multiplies the
// error by the logarithm of its result. Where high is not finite, low is unspecified.
func longLog(x vec.Value) (high, low vec.Value) {
	// ln m = 2·atanh s, with s = (m − 1)/(m + 1).
	m, n := x.Split()
	f, total := m.Sub(1), m.Add(1)
	inverse := x.Const(1).Div(total)
	s := f.Mul(inverse)
	sLow := s.NegMulAdd(m.Sub(total.Sub(1)), s.NegMulAdd(total, f)).Mul(inverse)

	z := s.Mul(s)
	cube, cubeLow, q, qLow := atanhRest(s)
	half := cube.MulAdd(q, s)
	halfLow := cube.MulAdd(qLow, cubeLow.MulAdd(q, cube.MulAdd(q, s.Sub(half))))
	// The derivative of atanh is 1 + s² + s⁴ + …
	halfLow = z.MulAdd(z, z).MulAdd(sLow, sLow).Add(halfLow)

	// The high part of ln 2 is short enough that its product with n is exact.
	ln2High, ln2Low, _ := ln2.parts(x, byType(x, 0x1p-16, 0x1p-42))
	whole := n.Mul(ln2High)
	high = half.MulAdd(2, whole)
	return high, n.MulAdd(ln2Low, halfLow.MulAdd(2, half.MulAdd(2, whole.Sub(high))))
}

// atanhRest gives two sums, of which atanh s = s + cube·q, for |s| ≤ 0.2.
func atanhRest(s vec.Value) (cube, cubeLow, q, qLow vec.Value) {
	z, zLow := product(s, s)
	cube, cubeLow = product(z, s)
	// q is ⅓ + s²·P(s²).
	thirdHigh, thirdLow, _ := third.parts(s, 0)
	p := evaluate(generated.LongAtanh, z)
	q = p.MulAdd(z, thirdHigh)
	return cube, zLow.MulAdd(s, cubeLow), q, p.MulAdd(z, s.Const(thirdHigh).Sub(q)).Add(thirdLow)
}

// Pow is xʸ.
func Pow(x, y vec.Value) vec.Value {
	// The largest float acts as an infinite exponent does, and gives 1 for x = −1. All tiny exponents act alike.
	zero := y.Equal(0)
	y = y.Abs().Clamp(negligible(y), byType(x, math.MaxFloat32, math.MaxFloat64)).FlipSign(y)
	logHigh, logLow := longLog(x.Abs())
	high, low := product(y, logHigh)
	size := ExpSum(high, y.MulAdd(logLow, low))

	whole, half := y.Round().Equal(y), y.Mul(0.5)
	result := size.FlipSign(half.Round().NotEqual(half).And(whole).Select(x, 0))
	result = x.Less(0).And(x.Greater(math.Inf(-1))).AndNot(whole).Select(math.NaN(), result)
	return zero.Or(x.Equal(1)).Select(1, result)
}

// PowDerivative is y·xʸ⁻¹. It is 0 where y is, and NaN for an infinite y.
func PowDerivative(x, y vec.Value) vec.Value {
	// All huge exponents act alike, and so do all tiny ones. The logarithm would multiply the rounding error of y − 1.
	limited := y.Abs().Clamp(negligible(y), 0x1p80).FlipSign(y)
	exponent, exponentLow := sum(limited, y.Const(-1))
	logHigh, logLow := longLog(x.Abs())
	high, low := product(exponent, logHigh)
	low = exponentLow.MulAdd(logHigh, exponent.MulAdd(logLow, low))
	// The factor y can bring back a power that is far out of range.
	limit := 2 * expLimit(x)
	size := reduceSum(high.Clamp(-limit, limit), tamed(low)).timesAny(y.Abs())

	half := limited.Mul(0.5)
	result := size.FlipSign(y).FlipSign(half.Round().Equal(half).Select(x, 0))
	noRoot := x.Less(0).And(x.Greater(math.Inf(-1))).And(y.Round().NotEqual(y))
	return y.Equal(0).Or(y.Equal(1)).Select(y.Abs(), y.IsFinite().AndNot(noRoot).Select(result, math.NaN()))
}
