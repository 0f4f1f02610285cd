package main

import (
	"math"

	"ndops/native/vec"
)

func pick[T any](t vec.Type, single, double T) T {
	if t.Bits == 32 {
		return single
	}
	return double
}

// polynomial is c[0] + c[1]·x + …. Its even and odd terms run side by side, which halves the latency.
func polynomial(x vec.Value, c []float64) vec.Value {
	var terms [2][]float64
	for i, coefficient := range c {
		terms[i%2] = append(terms[i%2], coefficient)
	}
	square := x.Mul(x)
	return square.Polynomial(terms[1]...).MulAdd(x, square.Polynomial(terms[0]...))
}

// split writes a positive, normal x as 2^exponent·(1 + f), with 1 + f from √½ to √2.
func split(x vec.Value) (exponent, f vec.Value) {
	t, shift := x.Type, x.Type.MantissaBits()
	one, least := pick[uint64](t, 0x3f800000, 0x3ff0000000000000), pick[uint64](t, 0x3f3504f3, 0x3fe6a09e667f3bcd)
	bits := x.Bits().Add(one - least)
	// In the fraction of 2^shift, the biased exponent counts whole units.
	bias := one >> shift
	exponent = bits.Shr(shift).Or(one + uint64(shift)<<shift).As(t).Sub(float64(uint64(1)<<shift + bias))
	return exponent, bits.And(uint64(1)<<shift - 1).Add(least).As(t).Sub(1)
}

// join is log(2^exponent·(1 + f)), by log(1 + f) = 2·atanh(s) = 2s + 2s³/3 + … with s = f/(2 + f).
func join(exponent, f vec.Value) vec.Value {
	series := make([]float64, pick(f.Type, 5, 10))
	for k := range series {
		series[k] = 2 / float64(2*k+1)
	}
	s := f.Div(f.Add(2))
	return s.MulAdd(s.Mul(s).Polynomial(series...), exponent.Mul(math.Ln2))
}

func log(x vec.Value) vec.Value { return join(split(x)) }

// logNear is log x, given also x − 1, which near 1 has digits that x has lost.
func logNear(x, less1 vec.Value) vec.Value {
	exponent, f := split(x)
	return join(exponent, exponent.Equal(0).Select(less1, f))
}

// exp is 2ⁿ·exp(r), with |r| ≤ ½·log 2 and Taylor's series.
func exp(x vec.Value) vec.Value {
	series := make([]float64, pick(x.Type, 8, 14))
	factorial := 1
	for k := range series {
		factorial *= max(k, 1)
		series[k] = 1 / float64(factorial)
	}
	const high = 0x1.62e4p-1 // the leading bits of log 2
	limit := pick(x.Type, 120, 800)
	x = x.Clamp(-limit, limit)
	n := x.Mul(math.Log2E).Round()
	return polynomial(n.NegMulAdd(math.Ln2-high, n.NegMulAdd(high, x)), series).Scale(n)
}

// quantile is the normal quantile of (1 + x)/2, given also tail = 1 − |x|.
func quantile(x, tail vec.Value) vec.Value {
	w := log(tail.MulAdd(x.Abs(), tail)).Neg() // −log(1 − x²)
	numerator := polynomial(w, pick(x.Type, numerator32, numerator64))
	return x.Mul(numerator).Div(polynomial(w, pick(x.Type, denominator32, denominator64)))
}

// midpoint is (n + ½)/2^(width − 1), for an integer n that counts as signed.
func midpoint(n vec.Value) vec.Value {
	t := vec.Type{Kind: vec.Float, Bits: n.Type.Bits}
	return n.As(t.Signed()).Convert(t).MulAdd(pick(t, 0x1p-31, 0x1p-63), pick(t, 0x1p-32, 0x1p-64))
}

// centred spreads random bits over (−1, 1).
func centred(bits vec.Value) vec.Value { return midpoint(bits.Xor(uint64(1) << (bits.Type.Bits - 1))) }

// standardNormal takes the distance to the nearer end from the integer, so that the tails keep every bit.
func standardNormal(bits vec.Value) vec.Value {
	side := bits.As(bits.Type.Signed()).Shr(bits.Type.Bits - 1).Bits()
	return quantile(centred(bits), midpoint(bits.Xor(side)))
}

// open spreads 32 bits, or the top 52 of 64, over (0, 1) in F64. It is exact.
func open(bits vec.Value) vec.Value {
	if bits.Type.Bits == 32 {
		return bits.Convert(vec.F64).MulAdd(0x1p-32, 0x1p-33)
	}
	return bits.Shr(12).Or(math.Float64bits(1)).As(vec.F64).Sub(1 - 0x1p-53)
}

// small is the I64 nearest to an F64 below 2⁵¹ in size. It is quicker than Convert.
func small(x vec.Value) vec.Value {
	return x.Add(0x1.8p52).Bits().Sub(math.Float64bits(0x1.8p52)).As(vec.I64)
}
