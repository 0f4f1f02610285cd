package scalar

import (
	"math"
	"math/bits"

	"ndops/native/kernel/generated/digits"
)

// reduceAngle writes a finite a ≥ 0 as r + quarters·π/2 modulo 2π, with |r| ≤ π/4, by Payne and Hanek's
// method. Package math does so too, but keeps too few bits of an r that is close to 0.
func reduceAngle(a float64) (r float64, quarters uint64) {
	if a <= math.Pi/4 {
		return a, 0
	}
	// a is mantissa·2^exponent. The bits of 2/π before this window add whole turns, and the product
	// with the window has two bits before its point.
	mantissa, exponent := math.Float64bits(a)&(1<<52-1)|1<<52, int(math.Float64bits(a)>>52)-1075
	word, shift := (exponent+62)/64, (exponent+62)%64
	window := func(i int) uint64 { return digits.TwoOverPi[word+i]<<shift | digits.TwoOverPi[word+i+1]>>(64-shift) }
	fromBelow, _ := bits.Mul64(mantissa, window(2))
	high, low := bits.Mul64(mantissa, window(1))
	low, carry := bits.Add64(low, fromBelow, 0)
	high += mantissa*window(0) + carry

	quarters = (high + 1<<61) >> 62
	high, low = high<<2|low>>62, low<<2
	sign := 1.0
	if int64(high) < 0 {
		sign, high, low = -1, ^high, ^low
	}
	// No float64 comes within 2⁻⁶² of a multiple of π/2, so high is not 0.
	zeros := bits.LeadingZeros64(high)
	const halfPi = 0xc90fdaa22168c235 // times 2⁶³
	product, _ := bits.Mul64(high<<zeros|low>>(64-zeros), halfPi)
	return sign * math.Ldexp(float64(product), -63-zeros), quarters
}

func sinCos(x float64) (sin, cos float64) {
	if x-x != 0 {
		return math.NaN(), math.NaN()
	}
	r, quarters := reduceAngle(math.Abs(x))
	sin, cos = math.Sincos(r)
	for range quarters {
		sin, cos = cos, -sin
	}
	return math.Copysign(1, x) * sin, cos
}

// Sin is the sine of any x, however large.
func Sin[T Float](x T) T {
	sin, _ := sinCos(float64(x))
	return T(sin)
}

// Cos is the cosine of any x, however large.
func Cos[T Float](x T) T {
	_, cos := sinCos(float64(x))
	return T(cos)
}

// Tan is the tangent of any x, however large.
func Tan[T Float](x T) T {
	sin, cos := sinCos(float64(x))
	return T(sin / cos)
}
