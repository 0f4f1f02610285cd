package formula

import (
	"math"

	"ndops/native/vec"
)

// These work from e^−|x|, which cannot overflow, and which keeps the left tail's relative accuracy.

// Sigmoid is σ(x) = 1/(1 + e⁻ˣ).
func Sigmoid(x vec.Value) vec.Value {
	e := leftDecay(x).value()
	return x.Less(0).Select(e, 1).Div(e.Add(1))
}

// onePlusSquared is (1 + e)².
func onePlusSquared(e vec.Value) vec.Value { return e.Add(2).MulAdd(e, 1) }

// SigmoidDerivative is σ(x)·σ(−x).
func SigmoidDerivative(x vec.Value) vec.Value {
	e := decay(x).value()
	return e.Div(onePlusSquared(e))
}

// TanhDerivative is 1 − tanh² x.
func TanhDerivative(x vec.Value) vec.Value {
	e := decay(x.Add(x))
	e.n = e.n.Add(2)
	// The divisor is (1 + v/4)², without v/4, which would be subnormal before the result is.
	v := e.value()
	return v.Div(v.MulAdd(1.0/16, 0.5).MulAdd(v, 1))
}

// Softplus is ln(1 + eˣ).
func Softplus(x vec.Value) vec.Value {
	return logOfOnePlusFraction(leftDecay(x).value()).natural().Add(x.Max(0))
}

// gated is x·σ(v), for a v with the sign of x, given e = e^−|v|. Below floor that is −0.
func gated(x vec.Value, floor float64, e exponential) vec.Value {
	ratio := atLeast(x, floor).Div(e.addend().Add(1))
	return x.Less(0).Select(e.times(ratio.Abs()).Neg(), ratio)
}

// gatedDerivative is the derivative of gated, given also w = x·v′, which is finite.
func gatedDerivative(w vec.Value, e exponential) vec.Value {
	value, left := e.addend(), w.Less(0)
	ratio := left.Select(w.Add(1).Add(value), w.Add(1).MulAdd(value, 1)).Div(onePlusSquared(value))
	return left.Select(e.timesSigned(ratio), ratio)
}

// Swish is x·σ(x).
func Swish(x vec.Value) vec.Value { return gated(x, -expLimit(x), leftDecay(x)) }

// SwishDerivative is the derivative of Swish.
func SwishDerivative(x vec.Value) vec.Value {
	return gatedDerivative(x.Clamp(-expLimit(x), saturated(x)), leftDecay(x))
}

// GeluTanh is x·σ(v), with v = geluLinear·x + geluCubic·x³: that is √(8/π)·(x + 0.044715x³).
const (
	geluLinear constant = "1.5957691216057307117597842397375274739"
	geluCubic  constant = "0.0713548162726002487763387522798635406"
)

// geluFloor is an x below which GeluTanh is −0.
func geluFloor(x vec.Value) float64 { return byType(x, -11.25, -22.0) }

// geluGate gives |x| within the range where the gate changes, and e^−|v|. The tail multiplies v's error by v, so v is a sum.
func geluGate(x vec.Value) (a vec.Value, e exponential) {
	a = sizeAtLeast(x.Clamp(geluFloor(x), byType(x, 7, 9)).Abs(), negligible(x))
	// The high part of the linear term is coarse enough that its difference from p is exact.
	linear, linearLow, _ := geluLinear.parts(x, byType(x, 0x1p-19, 0x1p-46))
	cubic, cubicLow, _ := geluCubic.parts(x, 0)
	z, zLow := product(a, a)
	p := z.MulAdd(-cubic, -linear)
	pLow := zLow.MulAdd(cubic, z.MulAdd(cubic, p.Add(linear))).Add(z.MulAdd(cubicLow, linearLow))
	high, low := product(a, p)
	return a, reduceSum(high, a.NegMulAdd(pLow, low)).ofNegative()
}

// GeluTanh is ½x·(1 + tanh(√(2/π)·(x + 0.044715x³))).
func GeluTanh(x vec.Value) vec.Value {
	_, e := geluGate(x)
	return gated(x, geluFloor(x), e)
}

// GeluTanhDerivative is the derivative of GeluTanh.
func GeluTanhDerivative(x vec.Value) vec.Value {
	const linear = 2 * math.Sqrt2 / math.SqrtPi
	a, e := geluGate(x)
	return gatedDerivative(a.Mul(a).MulAdd(3*0.044715*linear, linear).Mul(a).FlipSign(x), e)
}

// geluSlope is the factor of x in the gate of GeluSigmoid.
const geluSlope constant = "1.702"

// sigmoidGate gives x within the range where the gate changes, and e^−|1.702x|.
func sigmoidGate(x vec.Value) (clamped vec.Value, e exponential) {
	clamped = x.Clamp(sigmoidFloor(x), saturated(x)/1.702)
	a := sizeAtLeast(clamped.Abs(), negligible(x))
	slope, slopeLow, _ := geluSlope.parts(x, 0)
	high, low := product(a, x.Const(-slope))
	return clamped, reduceSum(high, a.NegMulAdd(slopeLow, low)).ofNegative()
}

// sigmoidFloor is an x below which GeluSigmoid is −0.
func sigmoidFloor(x vec.Value) float64 { return -expLimit(x) / 1.702 }

// GeluSigmoid is x·σ(1.702x).
func GeluSigmoid(x vec.Value) vec.Value {
	_, e := sigmoidGate(x)
	return gated(x, sigmoidFloor(x), e)
}

// GeluSigmoidDerivative is the derivative of GeluSigmoid.
func GeluSigmoidDerivative(x vec.Value) vec.Value {
	clamped, e := sigmoidGate(x)
	return gatedDerivative(clamped.Mul(1.702), e)
}

// mishParts gives x within the range where anything changes, its exponential w, and g = w·(w + 2).
// Then tanh(softplus x) is g/(g + 2).
func mishParts(x vec.Value) (clamped vec.Value, w exponential, g vec.Value) {
	clamped = x.Clamp(-expLimit(x), byType(x, 20, 25))
	w = reduce(clamped).ofNegative() // only the left side keeps what it scales
	return clamped, w, w.addend().MulAdd(w.addend(), w.addend().Add(w.addend()))
}

// Mish is x·tanh(softplus x).
func Mish(x vec.Value) vec.Value {
	clamped, w, g := mishParts(x)
	// Each side is its asymptote, x·w or x, less a correction.
	left := x.Less(0)
	base := left.Select(clamped, x)
	result := left.Select(w.addend().MulAdd(w.addend(), w.addend()), 2).Div(g.Add(2)).NegMulAdd(clamped, base)
	return left.Select(w.times(result.Abs()), result).CopySign(x)
}

// MishDerivative is the derivative of Mish.
func MishDerivative(x vec.Value) vec.Value {
	clamped, w, g := mishParts(x)
	left, value := x.Less(0), w.addend()
	bend := clamped.MulAdd(value, clamped).Mul(4).Div(g.Add(2))
	ratio := left.Select(bend.Add(2).Add(value), bend.MulAdd(value, g)).Div(g.Add(2))
	return left.Select(w.timesSigned(ratio), ratio)
}

// The rational tanh is rationalScale·p/(1 + p), with p a polynomial in |x| that has these coefficients.
const (
	rationalScale                   = 1.7159
	rational1, rational2, rational4 = 2.0 / 3, 4.0 / 9, 1.41645 * 16 / 81
)

// rationalSlope is p/a.
func rationalSlope(a vec.Value) vec.Value {
	return roughSquare(a).MulAdd(rational4, rational2).MulAdd(a, rational1)
}

// RationalTanh is 1.7159·sign(d)·(1 − 1/(1 + |d| + d² + 1.41645d⁴)), with d = 2x/3.
func RationalTanh(x vec.Value) vec.Value {
	a := atMost(x.Abs(), 0x1p20)
	p := rationalSlope(a).Mul(a)
	return p.Div(p.Add(1)).Mul(rationalScale).FlipSign(x)
}

// RationalTanhDerivative is the derivative of RationalTanh.
func RationalTanhDerivative(x vec.Value) vec.Value {
	// At the limit the result has underflowed, and p has not overflowed.
	a := atMost(x.Abs(), byType(x, 0x1p32, 0x1p230))
	denominator := rationalSlope(a).MulAdd(a, 1)
	slope := roughSquare(a).MulAdd(4*rational4*rationalScale, 2*rational2*rationalScale).MulAdd(a, rational1*rationalScale)
	return slope.Div(denominator).Div(denominator)
}
