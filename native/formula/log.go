package formula

import (
	"math"

	"ndops/native/formula/generated"
	"ndops/native/vec"
)

// A logarithm is that of (1 + f)·2ⁿ, with f in [−¼, ½]. Special values are all in n, as vec's Split gives it.
type logarithm struct {
	f, n vec.Value
	fine bool // f may be so small that its square underflows
}

func logOf(x vec.Value) logarithm {
	mantissa, exponent := x.Split()
	return logarithm{f: mantissa.Sub(1), n: exponent}
}

// logOfOnePlus takes n from the rounded 1 + x, and f from x itself.
func logOfOnePlus(x vec.Value) logarithm {
	_, n := x.Add(1).Split()
	// Halves keep 2⁻ⁿ normal for the largest x. Min and Max tame the f of a special value.
	twice := x.Const(2).Sub(n).PowerOfTwo()
	f := x.MulAdd(twice, twice.Sub(4)).Mul(0.25)
	return logarithm{n.Equal(0).Select(x, f.Min(1).Max(-0.5)), n, true}
}

// logOfOnePlusFraction is logOfOnePlus for an x in [0, 1].
func logOfOnePlusFraction(x vec.Value) logarithm {
	upper := x.Greater(0.5)
	return logarithm{upper.Select(x.MulSub(0.5, 0.5), x), upper.Indicator(x.Type), true}
}

// rest gives two factors whose product is ln(1 + f) − f.
func (l logarithm) rest() (a, b vec.Value) {
	f := l.f
	switch {
	case f.Type == vec.F32 && l.fine:
		return evaluate(generated.Log, f), fineSquare(f)
	case f.Type == vec.F32:
		return evaluate(generated.Log, f), f.Mul(f)
	case l.fine:
		f = f.Add(grain(f)).Sub(grain(f)) // a tiny f becomes 0
	}
	// ln(1 + f) = 2·atanh s, and 2s = f − s·f.
	s := f.Div(l.f.Add(2))
	z := s.Mul(s)
	return evaluate(generated.Atanh, z).MulSub(z.Add(z), f), s
}

func (l logarithm) natural() vec.Value {
	a, b := l.rest()
	if l.f.Type == vec.F32 {
		// The nearest float32 is within 0.04 ULP of ln 2.
		return l.n.MulAdd(math.Ln2, a.MulAdd(b, l.f))
	}
	high, low, _ := ln2.parts(l.f, 0)
	return l.n.MulAdd(high, l.n.MulAdd(low, a.Mul(b)).Add(l.f))
}

// ofMantissa is ln(1 + f)·factor + tiny.
func (l logarithm) ofMantissa(factor constant, tiny vec.Value) vec.Value {
	high, low, _ := factor.parts(l.f, 0)
	a, b := l.rest()
	return l.f.MulAdd(high, a.MulAdd(b.Mul(high), l.f.MulAdd(low, tiny)))
}

// Log is the natural logarithm.
func Log(x vec.Value) vec.Value { return logOf(x).natural() }

// Log1p is ln(1 + x).
func Log1p(x vec.Value) vec.Value { return logOfOnePlus(x).natural().CopySign(x) }

// Log2 is the logarithm to base 2, exact at its powers.
func Log2(x vec.Value) vec.Value { return logOf(x).binary() }

func (l logarithm) binary() vec.Value { return l.ofMantissa(log2OfE, l.f.Const(0)).Add(l.n) }

// Log10 is the logarithm to base 10, exact at its powers.
func Log10(x vec.Value) vec.Value { return logOf(x).decimal() }

func (l logarithm) decimal() vec.Value {
	// Rounding the high part down keeps the low one positive, and so an infinite n from giving NaN.
	high, low, _ := log10Of2.parts(l.f, byType(l.f, 0x1p-24, 0x1p-53))
	return l.n.MulAdd(high, l.ofMantissa(log10OfE, l.n.Mul(low)))
}

// logOfInverse is ln(1 + u) for the u of arcsinh or arccosh of a. Past the point where 1 + u
// rounds to 2a, it takes that instead, since u overflows.
func logOfInverse(a, u vec.Value, fine bool) vec.Value {
	huge := a.Greater(0x1p60)
	l := logOfOnePlus(huge.Select(a, u))
	l.n, l.fine = l.n.Add(huge.Indicator(a.Type)), fine
	return l.natural()
}

// Asinh is the inverse hyperbolic sine.
func Asinh(x vec.Value) vec.Value {
	a := x.Abs()
	return logOfInverse(a, sizeAtLeast(a, grain(a)).Div(a.MulAdd(a, 1).Sqrt().Add(1)).MulAdd(a, a), true).FlipSign(x)
}

// Acosh is the inverse hyperbolic cosine.
func Acosh(x vec.Value) vec.Value {
	t := x.Sub(1)
	return x.Less(1).Select(math.NaN(), logOfInverse(x, t.MulAdd(t, t.Add(t)).Sqrt().Add(t), false))
}

// Atanh is the inverse hyperbolic tangent.
func Atanh(x vec.Value) vec.Value {
	a := x.Abs()
	return logOfOnePlus(a.Add(a).Div(a.Const(1).Sub(a))).natural().Mul(0.5).FlipSign(x)
}

// AsinhDerivative is 1/√(x² + 1).
func AsinhDerivative(x vec.Value) vec.Value { return inverseRoot(x.Abs(), 1) }

// AcoshDerivative is 1/√(x² − 1), for x ≥ 1.
func AcoshDerivative(x vec.Value) vec.Value { return x.Less(1).Select(math.NaN(), inverseRoot(x, -1)) }

// inverseRoot is 1/√(a² + c), where the square of a huge a would overflow.
func inverseRoot(a vec.Value, c int) vec.Value {
	return a.Const(1).Div(a.Greater(0x1p60).Select(a, a.MulAdd(a, c).Sqrt()))
}
