package scalar

import (
	"math"
	"math/cmplx"
)

// Complex is complex64 or complex128. The functions here compute in complex128.
type Complex interface{ complex64 | complex128 }

// Hypot is √(x² + y²), without needless overflow or underflow.
func Hypot[T Float](x, y T) T {
	a, b, scale := math.Abs(float64(x)), math.Abs(float64(y)), 1.0
	switch sum := a + b; {
	case math.IsInf(a, 0) || math.IsInf(b, 0):
		return T(math.Inf(1))
	case sum > 0x1p500:
		a, b, scale = a*0x1p-600, b*0x1p-600, 0x1p600
	case sum < 0x1p-500:
		a, b, scale = a*0x1p600, b*0x1p600, 0x1p-600
	}
	return T(math.Sqrt(math.FMA(a, a, b*b)) * scale)
}

// ComplexNegative is −z, with the sign of each zero changed too.
func ComplexNegative[T Complex](z T) T { return -z }

// ComplexReciprocal is 1/z, by Smith's method.
func ComplexReciprocal[T Complex](z T) T {
	x, y := real(complex128(z)), imag(complex128(z))
	if math.Abs(y) <= math.Abs(x) {
		ratio := y / x
		size := math.FMA(y, ratio, x)
		return T(complex(1/size, -ratio/size))
	}
	ratio := x / y
	size := math.FMA(x, ratio, y)
	return T(complex(ratio/size, -1/size))
}

// ComplexExp is eᶻ, with the special values of C's cexp.
func ComplexExp[T Complex](z T) T {
	x, y := real(complex128(z)), imag(complex128(z))
	if math.IsInf(x, 0) && y-y != 0 {
		return T(Select(x < 0, complex(0, math.Copysign(0, y)), complex(x, math.NaN())))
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
	return T(complex(scaled(cos.high), Select(y == 0, y, scaled(sin.high))))
}

// ComplexPower is xʸ on the principal branch. As in NumPy, a small whole exponent multiplies.
func ComplexPower[T Complex](x, y T) T {
	base, exponent := complex128(x), complex128(y)
	switch n := real(exponent); {
	case exponent == 0:
		return 1
	case base == 0:
		return T(Select(n > 0, 0, cmplx.NaN()))
	case imag(exponent) == 0 && math.Abs(n) < 100 && n == math.Trunc(n):
		result := wholePower(base, int(math.Abs(n)))
		if n < 0 {
			result = ComplexReciprocal(result)
		}
		return T(result)
	}
	return T(ComplexExp(exponent * complex(logModulus(real(base), imag(base)), cmplx.Phase(base))))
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
	return math.FMA(float64(exponent), math.Ln2, math.Log(Hypot(math.Ldexp(x, -exponent), math.Ldexp(y, -exponent))))
}
