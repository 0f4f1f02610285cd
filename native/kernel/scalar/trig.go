package scalar

import (
	"math"
	"math/bits"

	"ndops/native/kernel/generated/digits"
)

// A sum is a number with more precision than a float64: high, plus a much smaller low.
type sum struct{ high, low float64 }

func (s sum) negated() sum { return sum{-s.high, -s.low} }

// plus is a + b without rounding, for |a| ≥ |b|.
func plus(a, b float64) sum { return sum{a + b, a - (a + b) + b} }

// HalfPiBits is π/2, times 2⁶³.
const HalfPiBits = 0xc90fdaa22168c235

// reduceAngle writes a finite a ≥ 0 as r + quarters·π/2 modulo 2π, with |r| ≤ π/4, by Payne and Hanek's method.
func reduceAngle(a float64) (r sum, quarters uint64) {
	if a <= math.Pi/4 {
		return sum{a, 0}, 0
	}
	// a is mantissa·2^exponent. The bits of 2/π before this window add whole turns, and the product
	// with the window has two bits before its point.
	mantissa, exponent := math.Float64bits(a)&(1<<52-1)|1<<52, uint(math.Float64bits(a)>>52)-1075
	word, shift := (exponent+62)/64, (exponent+62)%64
	window := func(i uint) uint64 { return digits.TwoOverPi[word+i]<<shift | digits.TwoOverPi[word+i+1]>>(64-shift) }
	fromBelow, _ := bits.Mul64(mantissa, window(2))
	high, low := bits.Mul64(mantissa, window(1))
	low, carry := bits.Add64(low, fromBelow, 0)
	high += mantissa*window(0) + carry

	quarters = (high + 1<<61) >> 62
	high, low = high<<2|low>>62, low<<2
	negative := uint64(int64(high) >> 63)
	high, low = high^negative, low^negative
	// No float64 comes within 2⁻⁶² of a multiple of π/2, so high is not 0.
	zeros := bits.LeadingZeros64(high)
	product, _ := bits.Mul64(high<<zeros|low>>(64-zeros), HalfPiBits)
	unit := math.Float64frombits(negative<<63 | uint64(1023-63-zeros)<<52)
	return sum{float64(int64(product>>11)) * 0x1p11 * unit, float64(int64(product&(1<<11-1))) * unit}, quarters
}

// sinCos sums Taylor's series. Package math loses the relative accuracy of a result that is close to 0.
func sinCos(x float64) (sin, cos sum) {
	if x-x != 0 {
		return sum{math.NaN(), 0}, sum{math.NaN(), 0}
	}
	r, quarters := reduceAngle(math.Abs(x))
	z := float64(r.high * r.high)
	// After the loop these are the series from their second and third terms on, divided by those terms.
	sinRest, cosRest := 1.0, 1.0
	for _, ratio := range TermRatios {
		sinRest, cosRest = math.FMA(sinRest, z*ratio[0], 1), math.FMA(cosRest, z*ratio[1], 1)
	}
	cos = plus(1, float64(-z/2))
	sin = plus(r.high, math.FMA(r.high*z*(-1.0/6), sinRest, r.low*cos.high))
	zLow := math.FMA(2*r.low, r.high, math.FMA(r.high, r.high, -z))
	cos = plus(cos.high, math.FMA(z*z*(1.0/24), cosRest, math.FMA(zLow, -0.5, cos.low)))
	for range quarters {
		sin, cos = cos, sin.negated()
	}
	return Select(math.Signbit(x), sin.negated(), sin), cos
}

// TermRatios holds, from the last term back, what takes each series from one term to the next, apart from r².
var TermRatios = [...][2]float64{
	{-1.0 / (16 * 17), -1.0 / (17 * 18)}, {-1.0 / (14 * 15), -1.0 / (15 * 16)}, {-1.0 / (12 * 13), -1.0 / (13 * 14)},
	{-1.0 / (10 * 11), -1.0 / (11 * 12)}, {-1.0 / (8 * 9), -1.0 / (9 * 10)}, {-1.0 / (6 * 7), -1.0 / (7 * 8)}, {-1.0 / (4 * 5), -1.0 / (5 * 6)},
}

// Sin is the sine of any x, however large.
func Sin[T Float](x T) T {
	sin, _ := sinCos(float64(x))
	return T(sin.high)
}

// Cos is the cosine of any x, however large.
func Cos[T Float](x T) T {
	_, cos := sinCos(float64(x))
	return T(cos.high)
}

// Tan is the tangent of a nonzero x, however large.
func Tan[T Float](x T) T {
	sin, cos := sinCos(float64(x))
	quotient := sin.high / cos.high
	return T(quotient + math.FMA(-quotient, cos.low, math.FMA(-quotient, cos.high, sin.high)+sin.low)/cos.high)
}
