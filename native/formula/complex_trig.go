package formula

import (
	"math"

	"ndops/native/formula/generated"
	"ndops/native/vec"
)

// turned gives the sine and the cosine of x, from those of r in the angle of |x|.
func (a angle) turned(x, sin, cos vec.Value) (_, _ vec.Value) {
	next := angle{r: a.r, quarters: a.quarters.Add(1)}
	return a.isOdd().Select(cos, sin).FlipSign(a.sign(1)).FlipSign(x).Unless(a.hard, "scalar.Sin", x),
		a.isOdd().Select(sin, cos).FlipSign(next.sign(1)).Unless(a.hard, "scalar.Cos", x)
}

func sinCos(x vec.Value) (sin, cos vec.Value) {
	a := angleOf(x, 0)
	z := atLeast(roughSquare(a.r), 0)
	return a.turned(x, odd(generated.Sin, a.r, z), evaluate(generated.Cos, z).MulAdd(z, 1))
}

// swapped exchanges the parts. Between two swaps, an odd hyperbolic function becomes its circular twin, and back.
func swapped(z vec.Value) vec.Value {
	x, y := z.Parts()
	return vec.Pair(y, x)
}

// A hyperbola holds sinh x and cosh x, both divided by 2ⁿ.
type hyperbola struct{ sinh, cosh, n vec.Value }

func hyperbolaOf(x vec.Value, limit float64) hyperbola {
	e := reduce(atMost(x.Abs(), limit))
	return hyperbola{e.hyperbolic(-1).FlipSign(x), e.hyperbolic(1), e.n.Sub(1)}
}

// times is own·2ⁿ·factor, for the hyperbola's sinh or cosh. Whatever of 2ⁿ would overflow comes after the factor.
func (h hyperbola) times(own, factor vec.Value) vec.Value {
	half := h.n.Sub(1000).Max(0).Mul(0.5).Ceil()
	return own.Mul(half.NegMulAdd(2, h.n).PowerOfTwo()).Mul(factor).Mul(half.PowerOfTwo()).Mul(half.PowerOfTwo())
}

// ComplexSinh is sinh x·cos y + i·cosh x·sin y.
func ComplexSinh(z vec.Value) vec.Value {
	x, y := z.Parts()
	h := hyperbolaOf(x, complexExpLimit)
	sin, cos := sinCos(y)
	keepsX := x.Equal(0).Or(x.IsInf()).AndNot(y.IsFinite())
	return vec.Pair(keepsX.Select(x, h.times(h.sinh, cos)), y.Equal(0).Select(y, h.times(h.cosh, sin)))
}

// ComplexCosh is cosh x·cos y + i·sinh x·sin y.
func ComplexCosh(z vec.Value) vec.Value {
	x, y := z.Parts()
	h := hyperbolaOf(x, complexExpLimit)
	sin, cos := sinCos(y)
	im := h.times(h.sinh, sin)
	return vec.Pair(x.IsInf().AndNot(y.IsFinite()).Select(infinity, h.times(h.cosh, cos)), x.Equal(0).Or(y.Equal(0)).And(im.IsNaN()).Select(0, im))
}

// ComplexTanh is (sinh x·cosh x + i·sin y·cos y)/(sinh² x + cos² y), in which no sum cancels.
func ComplexTanh(z vec.Value) vec.Value {
	x, y := z.Parts()
	h := hyperbolaOf(x, 400) // from where the imaginary part is 0
	sin, cos := sinCos(x.IsInf().AndNot(y.IsFinite()).Select(y.Const(0).FlipSign(y), y))
	shrink := h.n.Neg().PowerOfTwo()
	size := sumOfSquares(cos.Mul(shrink), h.sinh)
	re, im := h.sinh.Mul(h.cosh).Div(size), sin.Mul(cos.Mul(shrink).Div(size).Mul(shrink))
	return vec.Pair(x.Equal(0).Select(x, re), y.Equal(0).Select(y, im))
}

// ComplexSin is the sine.
func ComplexSin(z vec.Value) vec.Value { return swapped(ComplexSinh(swapped(z))) }

// ComplexCos is the cosine, cosh iz.
func ComplexCos(z vec.Value) vec.Value {
	x, y := z.Parts()
	return ComplexCosh(vec.Pair(y.Neg(), x))
}

// ComplexTan is the tangent.
func ComplexTan(z vec.Value) vec.Value { return swapped(ComplexTanh(swapped(z))) }

// arcSine describes arcsin z by Kahan's method, from the roots of 1 + z and 1 − z. Its real part is the angle of
// the point (run, rise), and im is its imaginary part.
func arcSine(z vec.Value) (run, rise, im vec.Value) {
	x, y := z.Parts()
	// Far out only the direction and the logarithm of z count, so there it is scaled down.
	huge := x.Abs().Add(y.Abs()).Greater(0x1p1000)
	scale := huge.Select(x.Const(0x1p-8), 1)
	a, b := x.Abs().Mul(scale), y.Abs().Mul(scale)

	// √(1 + a + ib) is p + iq, and √(1 − a − ib) is r − is.
	p, q := rootParts(a.Add(1), b)
	greater, lesser := rootParts(a.Sub(1), b)
	r, s := a.Greater(1).Select(lesser, greater), a.Greater(1).Select(greater, lesser)
	size := Asinh(r.MulAdd(q, s.Mul(p))).Add(huge.Select(x.Const(8*math.Ln2), 0))

	infinite := eitherInfinite(x, y)
	run = x.Equal(0).Select(1, infinite.Select(b, p.MulAdd(r, q.Mul(s))))
	return run, a.FlipSign(x), infinite.Select(infinity, size).CopySign(y)
}

// ComplexAsin is the inverse sine, with its real part in [−π/2, π/2].
func ComplexAsin(z vec.Value) vec.Value {
	run, rise, im := arcSine(z)
	return vec.Pair(Atan2(rise, run), im)
}

// ComplexAcos is the inverse cosine, with its real part in [0, π].
func ComplexAcos(z vec.Value) vec.Value {
	run, rise, im := arcSine(z)
	return vec.Pair(Atan2(run, rise), im.Neg())
}

// ComplexAsinh is the inverse hyperbolic sine.
func ComplexAsinh(z vec.Value) vec.Value { return swapped(ComplexAsin(swapped(z))) }

// ComplexAcosh is the inverse hyperbolic cosine, in the right half-plane.
func ComplexAcosh(z vec.Value) vec.Value {
	run, rise, im := arcSine(z)
	return vec.Pair(im.Abs(), Atan2(run, rise).CopySign(im).OrNaNOf(im))
}

// ComplexAtanh is the inverse hyperbolic tangent. For x ≥ 0 its real part is ¼ ln(1 + 4x/|1 − z|²),
// and its imaginary part is half the angle of the point (1 − |z|², 2y).
func ComplexAtanh(z vec.Value) vec.Value {
	x, y := z.Parts()
	a, b := x.Abs(), y.Abs()
	r := reachOf(a.Sub(1), b)
	// Right beside 1 the square of the distance underflows, and the real part is ½ ln(2/b).
	squared := r.tiny.Select(b.Mul(0x1p400), sumOfSquares(r.scaled(a.Sub(1)), r.scaled(b)))
	scale := r.huge.Select(a.Const(0x1p-600), 1)
	l := logOfOnePlus(a.Mul(scale).Mul(4).Div(squared).Mul(scale))
	l.n = l.n.Add(r.tiny.Select(a.Const(399), 0))
	re := l.natural().Mul(r.tiny.Select(a.Const(0.5), 0.25))
	re = eitherInfinite(x, y).Or(x.Equal(0)).Select(0, re)

	a, b = atMost(a, 0x1p500), atMost(b, 0x1p500)
	im := y.IsInf().Select(math.Pi/2, Atan2(b.Add(b), b.NegMulAdd(b, a.NegMulAdd(a, 1))).Mul(0.5))
	return vec.Pair(re.CopySign(x), im.CopySign(y))
}

// ComplexAtan is the inverse tangent, with its real part in [−π/2, π/2].
func ComplexAtan(z vec.Value) vec.Value { return swapped(ComplexAtanh(swapped(z))) }
