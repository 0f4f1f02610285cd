package formula

import (
	"math"

	"ndops/native/kernel/generated/digits"
	"ndops/native/kernel/scalar"
	"ndops/native/vec"
)

// The bits of a complex exponential are frozen, so its steps here must round as those of package scalar do on x86-64.

// complexExpLimit is a size past which eˣ is 0 or ∞, even times the least or the greatest float.
const complexExpLimit = 1500

// longAngle writes a ≥ 0 as an angle, whose r has a low part too. It takes Payne and Hanek's method as far as 2⁵⁴.
func longAngle(a vec.Value) (_ angle, low vec.Value) {
	mantissa, shift := a.Bits().And(1<<52-1).Or(1<<52), a.Bits().Shr(52).Sub(1075-62)
	join := func(upper, lower any, shift vec.Value) vec.Value {
		return shift.Const(upper).Shl(shift).Or(shift.Const(lower).Shr(shift.Const(64).Sub(shift)))
	}
	window := func(i int) vec.Value { return join(digits.TwoOverPi[i], digits.TwoOverPi[i+1], shift) }

	// Two words hold a·2/π modulo 4, with two bits before the point.
	fromBelow := mantissa.MulHigh(window(2))
	lower := mantissa.Mul(window(1)).Add(fromBelow)
	upper := mantissa.MulHigh(window(1)).Add(mantissa.Mul(window(0))).Add(lower.Less(fromBelow).Indicator(vec.U64))
	quarters := upper.Add(1 << 61).Shr(62)

	// The fraction's size, with its leading zeros shifted out, is multiplied by π/2.
	negative := upper.Shl(2).As(vec.I64).Shr(63).Bits()
	upper, lower = upper.Shl(2).Or(lower.Shr(62)).Xor(negative), lower.Shl(2).Xor(negative)
	toFloat := func(word vec.Value) vec.Value { return word.As(vec.I64).Convert(vec.F64) }
	zeros := upper.Const(1023 + 63).Sub(toFloat(upper.AndNot(upper.Shr(1))).Bits().Shr(52)) // which cannot round up to a power of two
	size := join(upper, lower, zeros).MulHigh(uint64(scalar.HalfPiBits))
	unit := zeros.Const(1023 - 63).Sub(zeros).Shl(52).Or(negative.Shl(63)).As(vec.F64)

	reduced := a.Greater(math.Pi / 4).And(a.Less(infinity))
	r := reduced.Select(toFloat(size.Shr(11)).Mul(0x1p11).Mul(unit), a)
	low = reduced.Select(toFloat(size.And(1<<11-1)).Mul(unit), 0)
	return angle{r, reduced.Select(quarters, 0), reduced.And(a.GreaterEqual(0x1p54))}, low
}

// longSinCos sums Taylor's series with a few more bits than a float holds.
func longSinCos(x vec.Value) (sin, cos vec.Value) {
	a, low := longAngle(x.Abs())
	z, zLow := product(a.r, a.r)
	sinRest, cosRest := x.Const(1), x.Const(1)
	for _, ratio := range scalar.TermRatios {
		sinRest, cosRest = sinRest.MulAdd(z.Mul(ratio[0]), 1), cosRest.MulAdd(z.Mul(ratio[1]), 1)
	}
	second := z.Mul(-0.5)
	cos = second.Add(1)
	cosLow := low.Add(low).MulAdd(a.r, zLow).MulAdd(-0.5, x.Const(1).Sub(cos).Add(second))
	sin = a.r.Mul(z).Mul(-1.0/6).MulAdd(sinRest, low.Mul(cos)).Add(a.r)
	return a.turned(x, sin, z.Mul(z).Mul(1.0/24).MulAdd(cosRest, cosLow).Add(cos))
}

// expBySquaring is eʳ for |r| up to about ½ ln 2: Taylor's series at r/16, squared four times.
func expBySquaring(r vec.Value) vec.Value {
	const ln2High = 0x1.62e42fefa3p-1
	n := r.Mul(math.Log2E).Round() // 0, unless r is a hair too large
	r = n.NegMulAdd(math.Ln2-ln2High, n.NegMulAdd(ln2High, r)).Mul(1.0 / 16)
	excess := r.Polynomial(1, 1.0/2, 1.0/6, 1.0/24, 1.0/120, 1.0/720, 1.0/5040, 1.0/40320).Mul(r)
	for range 3 {
		excess = excess.Add(2).Mul(excess)
	}
	return excess.Add(2).MulAdd(excess, 1).Mul(n.PowerOfTwo())
}

// expOfParts is size·2ⁿ·(cos + i·sin), the exponential of z, for a size near 1.
func expOfParts(z, size, n, sin, cos vec.Value) vec.Value {
	x, y := z.Parts()
	// The power of two comes last, since a part of the result may be finite where eˣ is not.
	scaled := func(part vec.Value) vec.Value {
		mantissa, exponent := part.Abs().Split()
		return size.Mul(mantissa).Scale(exponent.Add(n).Clamp(-1200, 1200)).FlipSign(part).OrNaNOf(part)
	}
	// An infinite x decides the size, even where y gives no direction.
	aimless := x.IsInf().AndNot(y.IsFinite())
	// Scaling a sine of 0 would underflow, which is slow.
	vanishes := y.Equal(0).Or(aimless.And(x.Less(0)))
	return vec.Pair(aimless.Select(x.Max(0), scaled(cos)), vanishes.Select(y.Const(0).FlipSign(y), scaled(vanishes.Select(1, sin))))
}

// ComplexExp is eᶻ. It leaves a huge imaginary part to Unless, as do all the functions that take its sine.
func ComplexExp(z vec.Value) vec.Value {
	x, y := z.Parts()
	x = x.Clamp(-complexExpLimit, complexExpLimit)
	n := RoundHalfAway(x.Mul(math.Log2E))
	high, low, _ := ln2.parts(x, 0)
	sin, cos := longSinCos(y)
	return expOfParts(z, expBySquaring(n.NegMulAdd(low, n.NegMulAdd(high, x))), n, sin, cos)
}

// ComplexExp2 is 2ᶻ. Its angle y·ln 2 is kept in two parts, since rounding it would cost digits as y grows.
func ComplexExp2(z vec.Value) vec.Value {
	x, y := z.Parts()
	x = x.Clamp(-2*complexExpLimit, 2*complexExpLimit)
	n := x.Round()
	high, low, _ := ln2.parts(y, 0)
	turn, rest := product(y, y.Const(high))
	sin, cos := sinCos(turn)
	restSin, restCos := sinCos(y.MulAdd(low, rest))
	return expOfParts(z, smallExp2(x.Sub(n)), n, sin.MulAdd(restCos, cos.Mul(restSin)), cos.MulSub(restCos, sin.Mul(restSin)))
}

// ComplexExpm1 is eᶻ − 1.
func ComplexExpm1(z vec.Value) vec.Value {
	x, y := z.Parts()
	e := reduce(x.Clamp(-complexExpLimit, complexExpLimit))
	sin, cos := sinCos(y)
	re, im := expOfParts(z, e.slope().MulAdd(e.r, 1), e.n, sin, cos).Parts()
	// Near 1 the real part is (eˣ − 1)·cos y − (1 − cos y).
	near := Expm1(x).MulSub(cos, sin.Mul(sin).Div(cos.Add(1)))
	return vec.Pair(x.Abs().Less(1).And(cos.Greater(0.5)).Select(near, re.Sub(1)), im)
}

// RoundHalfAway rounds a tie away from 0. It adds the float just below ½, since ½ itself would carry that float up to 1.
func RoundHalfAway(x vec.Value) vec.Value {
	return x.Const(0.5 - math.Ldexp(0.25, -x.Type.MantissaBits())).FlipSign(x).Add(x).Trunc()
}
