package scalar

import (
	"math"
	"math/cmplx"
)

// QuotientReal is the real part of (a + ib)/(c + id), with the infinities and zeros of C's division.
func QuotientReal(a, b, c, d float64) float64 { return real(complex(a, b) / complex(c, d)) }

// QuotientImag is the imaginary part of the same quotient.
func QuotientImag(a, b, c, d float64) float64 { return imag(complex(a, b) / complex(c, d)) }

// The bits of a complex power are frozen, and those of package math's functions are part of them. So it has no formula.

// hypot is √(x² + y²), without needless overflow or underflow.
func hypot(x, y float64) float64 {
	a, b, scale := math.Abs(x), math.Abs(y), 1.0
	switch sum := a + b; {
	case math.IsInf(a, 0) || math.IsInf(b, 0):
		return math.Inf(1)
	case sum > 0x1p500:
		a, b, scale = a*0x1p-600, b*0x1p-600, 0x1p600
	case sum < 0x1p-500:
		a, b, scale = a*0x1p600, b*0x1p600, 0x1p-600
	}
	return math.Sqrt(math.FMA(a, a, b*b)) * scale
}

// complexReciprocal is 1/z, by Smith's method.
func complexReciprocal(z complex128) complex128 {
	x, y := real(z), imag(z)
	if math.Abs(y) <= math.Abs(x) {
		ratio := y / x
		size := math.FMA(y, ratio, x)
		return complex(1/size, -ratio/size)
	}
	ratio := x / y
	size := math.FMA(x, ratio, y)
	return complex(ratio/size, -1/size)
}

// complexExp is eᶻ, with the special values of C's cexp.
func complexExp(z complex128) complex128 {
	x, y := real(z), imag(z)
	if math.IsInf(x, 0) && y-y != 0 {
		return Select(x < 0, complex(0, math.Copysign(0, y)), complex(x, math.NaN()))
	}
	sin, cos := sinCos(y)
	// The power of two comes last, since a part of the result may be finite where eˣ is not.
	const ln2High = 0x1.62e42fefa39efp-1
	x = min(max(x, -1500), 1500)
	n := Select(x == x, math.Round(x*math.Log2E), 0)
	size := math.Exp(math.FMA(-n, math.Ln2-ln2High, math.FMA(-n, ln2High, x)))
	scaled := func(part float64) float64 {
		fraction, exponent := math.Frexp(part)
		return math.Ldexp(size*fraction, int(n)+exponent)
	}
	return complex(scaled(cos.high), Select(y == 0, y, scaled(sin.high)))
}

// ComplexPower is a power on the principal branch. As in NumPy, a small whole exponent multiplies.
func ComplexPower(base, exponent complex128) complex128 {
	switch n := real(exponent); {
	case exponent == 0:
		return 1
	case base == 0:
		return Select(n > 0, 0, cmplx.NaN())
	case imag(exponent) == 0 && math.Abs(n) < 100 && n == math.Trunc(n):
		result := wholePower(base, int(math.Abs(n)))
		if n < 0 {
			result = complexReciprocal(result)
		}
		return result
	}
	return complexExp(exponent * complex(logModulus(real(base), imag(base)), cmplx.Phase(base)))
}

// wholePower is zⁿ for n ≥ 1. It never multiplies by 1, which would turn an infinite part into NaN.
func wholePower(z complex128, n int) complex128 {
	switch {
	case n == 1:
		return z
	case n%2 == 0:
		return wholePower(z*z, n/2)
	}
	return z * wholePower(z*z, n/2)
}

// logModulus is ln √(x² + y²). It scales first: the modulus may overflow, and math.Log is wrong for subnormals on amd64.
func logModulus(x, y float64) float64 {
	a, b := max(math.Abs(x), math.Abs(y)), min(math.Abs(x), math.Abs(y))
	if a > 0.5 && a < 2 {
		return math.Log1p(math.FMA(a-1, a+1, b*b)) / 2
	}
	_, exponent := math.Frexp(a)
	return math.FMA(float64(exponent), math.Ln2, math.Log(hypot(math.Ldexp(x, -exponent), math.Ldexp(y, -exponent))))
}
