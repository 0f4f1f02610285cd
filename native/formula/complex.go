package formula

import (
	"math"

	"ndops/native/vec"
)

// The complex functions take and give C128 values, unless they say otherwise. Their branch cuts, zeros, infinities
// and NaNs are those of Annex G of the C standard. docs/complex.md has their error bounds.

var infinity = math.Inf(1)

// eitherInfinite is the mask of the lanes where x or y is infinite, whatever the other is.
func eitherInfinite(x, y vec.Value) vec.Value { return x.IsInf().Or(y.IsInf()) }

// A reach tells where two numbers are so large or so small that their squares would leave the range of float64.
type reach struct{ huge, tiny vec.Value }

func reachOf(x, y vec.Value) reach {
	sum := x.Abs().Add(y.Abs())
	return reach{sum.Greater(0x1p500), sum.Less(0x1p-500)}
}

func (r reach) choose(huge, tiny, ordinary float64) vec.Value {
	return r.huge.Select(huge, r.tiny.Select(tiny, r.huge.Graph().Const(vec.F64, ordinary)))
}

// scaled brings a number into range, by a factor of 2^∓600.
func (r reach) scaled(x vec.Value) vec.Value { return x.Mul(r.choose(0x1p-600, 0x1p600, 1)) }

func sumOfSquares(x, y vec.Value) vec.Value { return x.MulAdd(x, y.Mul(y)) }

// Modulus is |z| as an F64, for a C64 or a C128.
func Modulus(z vec.Value) vec.Value {
	if z.Type == vec.C64 {
		return SquaredModulus(z).Sqrt()
	}
	x, y := z.Parts()
	r := reachOf(x, y)
	return eitherInfinite(x, y).Select(infinity, sumOfSquares(r.scaled(x), r.scaled(y)).Sqrt().Mul(r.choose(0x1p600, 0x1p-600, 1)))
}

// SquaredModulus is |z|² as an F64, for a C64.
func SquaredModulus(z vec.Value) vec.Value {
	return eitherInfinite(z.Parts()).Select(infinity, sumOfSquares(z.Convert(vec.C128).Parts()))
}

// Angle is the argument of a C64 or C128 z, in [−π, π].
func Angle(z vec.Value) vec.Value {
	x, y := z.Parts()
	return Atan2(y, x)
}

// ComplexSign is z/|z|, or 0 at 0. One infinite part gives its own direction, and two give NaN.
func ComplexSign(z vec.Value) vec.Value {
	x, y := z.Parts()
	r := reachOf(x, y)
	size := sumOfSquares(r.scaled(x), r.scaled(y)).Sqrt()
	part := func(own, other vec.Value) vec.Value {
		finite := size.Equal(0).Select(0, r.scaled(own).Div(size))
		return own.IsInf().Xor(other.IsInf()).Select(own.IsInf().Select(own.Const(1).CopySign(own), 0), finite)
	}
	return vec.Pair(part(x, y), part(y, x))
}

// ComplexQuotient is z/w, by Smith's method. A zero divisor or an infinite operand may give NaN in both parts.
func ComplexQuotient(z, w vec.Value) vec.Value {
	a, b := z.Parts()
	c, d := w.Parts()
	flat := c.Abs().GreaterEqual(d.Abs())
	long, short, p, q := flat.Select(c, d), flat.Select(d, c), flat.Select(a, b), flat.Select(b, a)
	ratio := short.Div(long)
	size, turned := long.Add(ratio.Mul(short)), p.Mul(ratio)
	return vec.Pair(p.Add(q.Mul(ratio)).Div(size), flat.Select(q.Sub(turned), turned.Sub(q)).Div(size))
}

// ComplexDivide is ComplexQuotient, but leaves those lanes to Unless, which gives C's infinities and zeros.
func ComplexDivide(z, w vec.Value) vec.Value {
	a, b := z.Parts()
	c, d := w.Parts()
	re, im := ComplexQuotient(z, w).Parts()
	// 0/0 is rightly NaN, and the unused lanes of a partial vector hold it.
	lost := re.IsNaN().And(im.IsNaN()).AndNot(z.Equal(0).And(w.Equal(0)))
	return vec.Pair(re.Unless(lost, "scalar.QuotientReal", a, b, c, d), im.Unless(lost, "scalar.QuotientImag", a, b, c, d))
}

// ComplexReciprocal is 1/z, by Smith's method.
func ComplexReciprocal(z vec.Value) vec.Value {
	x, y := z.Parts()
	flat := y.Abs().LessEqual(x.Abs())
	long, short := flat.Select(x, y), flat.Select(y, x)
	ratio := short.Div(long)
	size := short.MulAdd(ratio, long)
	return vec.Pair(flat.Select(1, ratio).Div(size), flat.Select(ratio, 1).Neg().Div(size))
}

// rootParts gives the sizes of the greater and the lesser part of √(x + iy), for a finite y ≥ 0.
func rootParts(x, y vec.Value) (greater, lesser vec.Value) {
	r := reachOf(x, y)
	a := r.scaled(x.Abs())
	greater = sumOfSquares(a, r.scaled(y)).Sqrt().Add(a).Mul(0.5).Sqrt().Mul(r.choose(0x1p300, 0x1p-300, 1))
	return greater, y.Div(atLeast(greater.Add(greater), 0x1p-1000)) // the floor is for √0
}

// ComplexSqrt is the square root in the right half-plane.
func ComplexSqrt(z vec.Value) vec.Value {
	x, y := z.Parts()
	greater, lesser := rootParts(x, y.Abs())
	greater, lesser = eitherInfinite(x, y).Select(infinity, greater), y.IsInf().Select(infinity, lesser)
	return vec.Pair(x.Less(0).Select(lesser, greater), x.Less(0).Select(greater, lesser).CopySign(y))
}

// squaresPlus is x² + y² + c, which keeps its digits when c cancels the rest.
func squaresPlus(x, y, c vec.Value) vec.Value {
	long, short := x.Abs().Max(y.Abs()), x.Abs().Min(y.Abs())
	p, pLow := product(long, long)
	q, qLow := product(short, short)
	high, low := p.Add(q), pLow.Add(qLow)
	share := low.Sub(pLow)
	lowest := pLow.Sub(low.Sub(share)).Add(qLow.Sub(share))
	return high.Add(c).Add(p.Sub(high).Add(q)).Add(low).Add(lowest)
}

// logOfSquares is the logarithm of x² + y². Near 1 it goes by excess, which is that sum less 1.
func logOfSquares(x, y, excess vec.Value) logarithm {
	r := reachOf(x, y)
	sum := sumOfSquares(r.scaled(x), r.scaled(y))
	l := logOf(sum)
	n := l.n.Add(r.choose(1200, -1200, 0))
	near, inverse := n.Abs().LessEqual(1).And(sum.Greater(0.5)), n.Polynomial(1, -0.75, 0.25) // 2⁻ⁿ there
	return logarithm{near.Select(excess.MulAdd(inverse, inverse.Sub(1)), l.f), n, true}
}

// complexLog is the logarithm to a base, given as a method of logarithm and as the logarithm of e.
func complexLog(z, excess vec.Value, base func(logarithm) vec.Value, ofE float64) vec.Value {
	x, y := z.Parts()
	return vec.Pair(eitherInfinite(x, y).Select(infinity, base(logOfSquares(x, y, excess)).Mul(0.5)), Angle(z).Mul(ofE))
}

func squaresLessOne(z vec.Value) vec.Value {
	x, y := z.Parts()
	return squaresPlus(x, y, x.Const(-1))
}

// ComplexLog is the natural logarithm, with its imaginary part in [−π, π].
func ComplexLog(z vec.Value) vec.Value { return complexLog(z, squaresLessOne(z), logarithm.natural, 1) }

// ComplexLog2 is the logarithm to base 2.
func ComplexLog2(z vec.Value) vec.Value {
	return complexLog(z, squaresLessOne(z), logarithm.binary, math.Log2E)
}

// ComplexLog10 is the logarithm to base 10.
func ComplexLog10(z vec.Value) vec.Value {
	return complexLog(z, squaresLessOne(z), logarithm.decimal, math.Log10E)
}

// ComplexLog1p is ln(1 + z).
func ComplexLog1p(z vec.Value) vec.Value {
	x, y := z.Parts()
	return complexLog(vec.Pair(x.Add(1), y), squaresPlus(x, y, x.Add(x)), logarithm.natural, 1)
}
