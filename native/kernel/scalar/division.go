package scalar

import "math"

// Quotient is x / y, rounded towards zero, or 0 if y is 0.
func Quotient[T Integer](x, y T) T {
	if y == 0 {
		return 0
	}
	return x / y
}

// Remainder is the exact remainder of x / y, with the sign of x.
func Remainder[T Float](x, y T) T { return T(math.Mod(float64(x), float64(y))) }
