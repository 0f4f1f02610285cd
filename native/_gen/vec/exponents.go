package vec

import (
	"math"

	"ndops/native/kernel"
)

func (t Type) exponentBias() int { return 1<<(t.Bits-t.MantissaBits()-2) - 1 }

// Rounder is 1.5·2^mantissa. Adding it to a much smaller float rounds that to a whole number,
// and leaves the number in the low bits of the sum.
func (t Type) Rounder() float64 { return math.Ldexp(1.5, t.MantissaBits()) }

// PowerOfTwo is 2ᵛ, for a whole v at which that is a normal float.
func (v Value) PowerOfTwo() Value {
	if v.graph.isa == kernel.AVX512 {
		return v.Const(1).apply("scale", v)
	}
	return v.powerOfTwo(0)
}

func (v Value) powerOfTwo(plus int) Value {
	return v.Add(v.Type.Rounder() + float64(v.Type.exponentBias()+plus)).Bits().Shl(v.Type.MantissaBits()).As(v.Type)
}

// ScaleDown is Scale for a v in [+0, 2^bits], where results often underflow to 0. AVX-512 takes
// fifteen times as long over such a lane, unless it is masked off.
func (v Value) ScaleDown(n Value, bits int) Value {
	if v.graph.isa != kernel.AVX512 {
		return v.Scale(n)
	}
	return v.apply("scaledown", n, 1-v.Type.exponentBias()-v.Type.MantissaBits()-bits)
}

// Shrink is ScaleDown for an n from −200 (−1,700 for F64) to 8, which takes fewer steps without AVX-512.
func (v Value) Shrink(n Value, bits int) Value {
	if v.graph.isa == kernel.AVX512 {
		return v.ScaleDown(n, bits)
	}
	lift := v.Type.exponentBias() * 3 / 4 // keeps the first product normal, and so exact
	return v.Mul(n.powerOfTwo(lift)).Mul(math.Ldexp(1, -lift))
}

// Split writes a positive v as mantissa·2^exponent, with a mantissa in [0.75, 1.5) and a whole exponent.
// Otherwise the exponent is what a logarithm gives: −∞ for zeros, ∞ for ∞, and NaN for the rest.
// The mantissa is then unspecified, but in its range unless the exponent is NaN.
func (v Value) Split() (mantissa, exponent Value) {
	if v.graph.isa == kernel.AVX512 {
		mantissa = v.apply("getmant")
		return mantissa, v.apply("getexp").Sub(mantissa.apply("getexp"))
	}
	t, fraction := v.Type, v.Type.MantissaBits()
	subnormal := v.Less(math.Ldexp(1, 1-t.exponentBias()))
	// The sum carries into the exponent from a mantissa of 1.5 on.
	bits := subnormal.Select(v.Mul(0x1p64), v).Bits().Add(uint64(1) << (fraction - 1))
	mantissa = bits.And(uint64(1)<<fraction - 1).Add(floatBits(t, 0.75)).As(t)
	offset := t.Rounder() + float64(t.exponentBias())
	exponent = bits.Shr(fraction).Or(floatBits(t, t.Rounder())).As(t).Sub(subnormal.Select(v.Const(offset+64), offset))
	exponent = v.Equal(0).Select(math.Inf(-1), v.Equal(math.Inf(1)).Select(v, exponent))
	return mantissa, v.GreaterEqual(0).Select(exponent, math.NaN())
}
