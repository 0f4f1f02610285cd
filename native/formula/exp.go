package formula

import (
	"math"

	"ndops/native/formula/generated"
	"ndops/native/vec"
)

// expLimit is a size past which eˣ is 0 or ∞, even times a polynomial in x.
func expLimit(x vec.Value) float64 { return byType(x, 120.0, 800.0) }

// An exponential is eʳ·2ⁿ, with |r| ≤ ½ ln 2 and a whole n.
type exponential struct {
	r, n  vec.Value
	small bool // n is at most 8
}

// ofNegative notes that the exponent is not positive, which makes scaling quicker.
func (e exponential) ofNegative() exponential { return exponential{e.r, e.n, true} }

func (e exponential) scale(v vec.Value, bits int) vec.Value {
	if e.small {
		return v.Shrink(e.n, bits)
	}
	return v.ScaleDown(e.n, bits)
}

// reduce writes eˣ as an exponential, for |x| up to expLimit.
func reduce(x vec.Value) exponential {
	high, low, _ := ln2.parts(x, 0)
	n, _ := nearest(x, math.Log2E)
	return exponential{r: n.NegMulAdd(low, n.NegMulAdd(high, x)), n: n}
}

// reduceSum is reduce of x + tiny.
func reduceSum(x, tiny vec.Value) exponential {
	high, low, _ := ln2.parts(x, 0)
	n, _ := nearest(x, math.Log2E)
	return exponential{r: n.NegMulAdd(high, x).Add(n.NegMulAdd(low, tiny)), n: n}
}

// decay is e^−|x|.
func decay(x vec.Value) exponential { return reduce(atLeast(x.NegAbs(), -expLimit(x))).ofNegative() }

// leftDecay is decay for a function that has reached its asymptote once e^−|x| is lost beside 1, if x is positive.
func leftDecay(x vec.Value) exponential {
	return reduce(x.Clamp(-expLimit(x), saturated(x)).NegAbs()).ofNegative()
}

// slope is (eʳ − 1)/r.
func (e exponential) slope() vec.Value { return evaluate(generated.Exp, e.r).MulAdd(e.r, 1) }

func (e exponential) value() vec.Value { return e.scale(e.slope().MulAdd(e.r, 1), 1) }

// addend is the value, for a sum with something near 1: it stops falling long before it would be subnormal.
func (e exponential) addend() vec.Value {
	return e.slope().MulAdd(e.r, 1).Mul(e.n.Max(byType(e.n, -60, -200)).PowerOfTwo())
}

// times multiplies by a factor in [+0, 4096] before scaling, so that nothing underflows early.
func (e exponential) times(factor vec.Value) vec.Value {
	return e.scale(e.slope().Mul(e.r).MulAdd(factor, factor), 13)
}

// timesSigned is times for a factor of either sign.
func (e exponential) timesSigned(factor vec.Value) vec.Value {
	return e.times(factor.Abs()).FlipSign(factor)
}

// timesAny is times for any positive, finite factor, and any n.
func (e exponential) timesAny(factor vec.Value) vec.Value {
	mantissa, exponent := factor.Split()
	return exponential{r: e.r, n: e.n.Add(exponent).Clamp(-scaleLimit(factor), scaleLimit(factor))}.times(mantissa)
}

// minusOne is the value less 1, for an n of −100 or more.
func (e exponential) minusOne() vec.Value {
	rest := evaluate(generated.Expm1, e.r).MulAdd(fineSquare(e.r), e.r)
	return rest.Add(e.n.Const(1).Sub(fromExponent(e.n.Const(oneExponent(e.n)).Sub(e.n.Min(100))))).Scale(e.n)
}

// Exp is eˣ.
func Exp(x vec.Value) vec.Value { return reduce(x.Clamp(-expLimit(x), expLimit(x))).value() }

// Exp2 is 2ˣ, exact for a whole x.
func Exp2(x vec.Value) vec.Value {
	x = x.Clamp(-scaleLimit(x), scaleLimit(x))
	n, _ := nearest(x, 1)
	return smallExp2(x.Sub(n)).ScaleDown(n, 1)
}

// smallExp2 is 2ʳ for |r| ≤ ½.
func smallExp2(r vec.Value) vec.Value { return evaluate(generated.Exp2, r).MulAdd(r, 1) }

// Decay is eˣ for x ≤ 0.
func Decay(x vec.Value) vec.Value { return reduce(atLeast(x, -expLimit(x))).ofNegative().value() }

// ExpSum is e^(high + low), for |low| < 2⁻⁸. Where high alone gives 0, ∞ or NaN, low may be anything.
func ExpSum(high, low vec.Value) vec.Value {
	return reduceSum(high.Clamp(-expLimit(high), expLimit(high)), tamed(low)).value()
}

// DecaySum is ExpSum for high ≤ 0.
func DecaySum(high, low vec.Value) vec.Value {
	return reduceSum(atLeast(high, -expLimit(high)), tamed(low)).ofNegative().value()
}

func tamed(low vec.Value) vec.Value { return low.Min(0x1p-8).Max(-0x1p-8) }

// Expm1 is eˣ − 1.
func Expm1(x vec.Value) vec.Value { return reduce(x.Clamp(-45, expLimit(x))).minusOne().CopySign(x) }

// hyperbolic is sinh |x| for a sign of −1, and cosh x for 1.
func hyperbolic(x vec.Value, sign float64) vec.Value {
	e := reduce(atMost(x.Abs(), expLimit(x)))
	return e.hyperbolic(sign).Scale(e.n.Sub(1))
}

// hyperbolic is that function of r + n·ln 2, divided by 2ⁿ⁻¹. With u = sign·4⁻ⁿ it is
// (1 + u)·cosh r + (1 − u)·sinh r, which needs no division.
func (e exponential) hyperbolic(sign float64) vec.Value {
	u, z := fromExponent(e.n.Min(50).MulAdd(-2, oneExponent(e.n))), square(e.r)
	ofCosh, ofSinh := u.MulAdd(sign, 1), u.MulAdd(-sign, 1)
	rest := odd(generated.Sinh, e.r, z).MulAdd(ofSinh, evaluate(generated.Cosh, z).Mul(z.Mul(ofCosh)))
	return rest.Add(ofCosh)
}

// Sinh is the hyperbolic sine.
func Sinh(x vec.Value) vec.Value { return hyperbolic(x, -1).FlipSign(x) }

// Cosh is the hyperbolic cosine.
func Cosh(x vec.Value) vec.Value { return hyperbolic(x, 1) }

// Tanh is the hyperbolic tangent, by the addition formula at |x| = r + ½n·ln 2, where tanh(½n·ln 2)
// is (2ⁿ − 1)/(2ⁿ + 1).
func Tanh(x vec.Value) vec.Value {
	a := atMost(x.Abs(), byType(x, 10.0, 20.0))
	exponent := a.MulAdd(2*math.Log2E, oneExponent(x))
	n := exponent.Sub(oneExponent(x))
	// One float serves for ln 2, since the function flattens faster than that error grows.
	r := n.NegMulAdd(math.Ln2/2, a)
	t, power := odd(generated.Tanh, r, square(r)), fromExponent(exponent)
	below, above := power.Sub(1), power.Add(1)
	return t.MulAdd(above, below).Div(t.MulAdd(below, above)).FlipSign(x)
}
