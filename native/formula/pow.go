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
	f, sum := m.Sub(1), m.Add(1)
	inverse := x.Const(1).Div(sum)
	s := f.Mul(inverse)
	sLow := s.NegMulAdd(m.Sub(sum.Sub(1)), s.NegMulAdd(sum, f)).Mul(inverse)

	// atanh s = s + s³·q, with q = ⅓ + s²·P(s²).
	z, zLow := product(s, s)
	cube, cubeLow := product(z, s)
	cubeLow = zLow.MulAdd(s, cubeLow)
	thirdHigh, thirdLow, _ := third.parts(x, 0)
	p := evaluate(generated.LongAtanh, z)
	q := p.MulAdd(z, thirdHigh)
	qLow := p.MulAdd(z, x.Const(thirdHigh).Sub(q)).Add(thirdLow)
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
