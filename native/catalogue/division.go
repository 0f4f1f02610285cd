package catalogue

import (
	"math"

	"ndops/native/vec"
)

// truncateDivide gives the quotient rounded towards zero, and the exact remainder.
// An integer divided by 0 gives 0 and 0.
func truncateDivide(x, y vec.Value) (quotient, remainder vec.Value) {
	if x.Type.Kind == vec.Float {
		remainder = floatRemainder(x, y)
		return x.Sub(remainder).Div(y), remainder
	}
	// Division in a float that holds the operands cannot round across a whole number.
	float := vec.F64
	if x.Type.Bits < 32 {
		float = vec.F32
	}
	quotient = x.Convert(float).Div(y.Convert(float)).Convert(x.Type)
	if x.Type.Bits == 64 {
		quotient = quotient.Unless(magnitude(x).Or(magnitude(y)).Shr(53).NotEqual(0), "scalar.Quotient", x, y)
	}
	defined := y.NotEqual(0)
	return defined.Select(quotient, 0), defined.Select(x.Sub(quotient.Mul(y)), 0)
}

func floatRemainder(x, y vec.Value) vec.Value {
	a, b := x.Abs(), y.Abs()
	quotient := a.Div(b).Trunc()
	// The rounded quotient is right or one too large, and the fused remainder is exact either way.
	remainder := quotient.NegMulAdd(b, a)
	remainder = remainder.Less(0).Select(remainder.Add(b), remainder).FlipSign(x)
	hard := quotient.GreaterEqual(math.Ldexp(1, x.Type.MantissaBits())).Or(b.IsInf())
	return remainder.Unless(hard, "scalar.Remainder", x, y)
}

// floorDivide gives the quotient rounded down, and the remainder with the sign of y, as NumPy does.
func floorDivide(x, y vec.Value) (quotient, remainder vec.Value) {
	quotient, remainder = truncateDivide(x, y)
	if x.Type.Kind == vec.Uint {
		return quotient, remainder
	}
	under := remainder.Less(0).Xor(y.Less(0)).And(remainder.NotEqual(0))
	quotient = quotient.Sub(under.Indicator(x.Type))
	remainder = under.Select(remainder.Add(y), remainder)
	if x.Type.Kind == vec.Int {
		return quotient, remainder
	}
	// The quotient is whole but for rounding. Zeros take the signs that NumPy gives them.
	whole := quotient.Floor()
	whole = quotient.Sub(whole).Greater(0.5).Select(whole.Add(1), whole)
	ratio := x.Div(y)
	return y.Equal(0).Select(ratio, whole.Abs().FlipSign(ratio)), remainder.Abs().FlipSign(y)
}

// truncatedQuotient is the quotient as division rounds it, with its fraction cut off.
func truncatedQuotient(x, y vec.Value) vec.Value {
	if x.Type.Kind == vec.Float {
		return x.Div(y).Trunc()
	}
	quotient, _ := truncateDivide(x, y)
	return quotient
}

// nearestRemainder is the remainder of IEEE 754, which is exact.
func nearestRemainder(x, y vec.Value) vec.Value {
	a, b := x.Abs(), y.Abs()
	quotient := a.Div(b).Round()
	// A quotient that was rounded onto a tie may then have gone the wrong way.
	remainder := quotient.NegMulAdd(b, a)
	remainder = remainder.Add(remainder).Abs().Greater(b).Select(remainder.Sub(b.FlipSign(remainder)), remainder)
	hard := quotient.GreaterEqual(math.Ldexp(1, x.Type.MantissaBits())).Or(b.IsInf())
	return remainder.FlipSign(x).Unless(hard, "scalar.NearestRemainder", x, y)
}
