package vec

import (
	"math"

	"ndops/native/vec/ir"
)

// PowerOfTwo is 2ᵛ, for a whole v at which that is a normal float.
func (v Value) PowerOfTwo() Value {
	if v.has(ir.Scale) {
		return v.Const(1).apply(ir.Scale, v)
	}
	return v.powerOfTwo(0)
}

func (v Value) powerOfTwo(plus int) Value {
	return v.Add(v.Type.Rounder() + float64(v.Type.ExponentBias()+plus)).Bits().Shl(v.Type.MantissaBits()).As(v.Type)
}

// ScaleDown is Scale for a v in [+0, 2^bits], where results often underflow to 0. An instruction that scales takes
// fifteen times as long over such a lane, unless it is masked off.
func (v Value) ScaleDown(n Value, bits int) Value {
	if !v.has(ir.ScaleDown) {
		return v.Scale(n)
	}
	return v.apply(ir.ScaleDown, n, 1-v.Type.ExponentBias()-v.Type.MantissaBits()-bits)
}

// Shrink is ScaleDown for an n from −200 (−1,700 for F64) to 8, which takes fewer steps on a target that cannot scale.
func (v Value) Shrink(n Value, bits int) Value {
	if v.has(ir.Scale) {
		return v.ScaleDown(n, bits)
	}
	lift := v.Type.ExponentBias() * 3 / 4 // keeps the first product normal, and so exact
	return v.Mul(n.powerOfTwo(lift)).Mul(math.Ldexp(1, -lift))
}

// Ldexp is v·2ⁿ, rounded once, for any float v and with n rounded down. An n that is NaN counts as −∞.
func (v Value) Ldexp(n Value) Value {
	span := 2*v.Type.ExponentBias() + 2*v.Type.MantissaBits()
	n = n.Max(-span).Min(span)
	if v.has(ir.Scale) {
		return v.apply(ir.Scale, n)
	}
	mantissa, exponent := v.Abs().Split()
	limit := v.Type.ExponentBias() * 3 / 2
	return exponent.IsFinite().Select(mantissa.Scale(exponent.Add(n.Floor()).Clamp(-limit, limit)).FlipSign(v), v)
}

// Split writes a positive v as mantissa·2^exponent, with a mantissa in [0.75, 1.5) and a whole exponent.
// Otherwise the exponent is what a logarithm gives: −∞ for zeros, ∞ for ∞, and NaN for the rest.
// The mantissa is then unspecified, but in its range unless the exponent is NaN.
func (v Value) Split() (mantissa, exponent Value) {
	if v.has(ir.Mantissa) {
		mantissa = v.apply(ir.Mantissa)
		return mantissa, v.apply(ir.Exponent).Sub(mantissa.apply(ir.Exponent))
	}
	t, fraction := v.Type, v.Type.MantissaBits()
	subnormal := v.Less(math.Ldexp(1, 1-t.ExponentBias()))
	// The sum carries into the exponent from a mantissa of 1.5 on.
	bits := subnormal.Select(v.Mul(0x1p64), v).Bits().Add(uint64(1) << (fraction - 1))
	mantissa = bits.And(uint64(1)<<fraction - 1).Add(floatBits(t, 0.75)).As(t)
	offset := t.Rounder() + float64(t.ExponentBias())
	exponent = bits.Shr(fraction).Or(floatBits(t, t.Rounder())).As(t).Sub(subnormal.Select(v.Const(offset+64), offset))
	exponent = v.Equal(0).Select(math.Inf(-1), v.Equal(math.Inf(1)).Select(v, exponent))
	return mantissa, v.GreaterEqual(0).Select(exponent, math.NaN())
}
