package scalar

import (
	"math"
	"math/bits"
)

// Quotient is x / y, rounded towards zero, or 0 if y is 0.
func Quotient[T Integer](x, y T) T {
	if y == 0 {
		return 0
	}
	return x / y
}

// Remainder is the exact remainder of x / y, with the sign of x.
func Remainder[T Float](x, y T) T { return T(math.Mod(float64(x), float64(y))) }

// NearestRemainder is the remainder of IEEE 754: x less the multiple of y that is nearest to it.
func NearestRemainder[T Float](x, y T) T { return T(math.Remainder(float64(x), float64(y))) }

// CommonDivisor is the greatest common divisor, by Stein's algorithm.
func CommonDivisor(a, b uint64) uint64 {
	if a == 0 || b == 0 {
		return a | b
	}
	twos := bits.TrailingZeros64(a | b)
	for a >>= bits.TrailingZeros64(a); b != 0; {
		b >>= bits.TrailingZeros64(b)
		a, b = min(a, b), max(a, b)-min(a, b)
	}
	return a << twos
}
