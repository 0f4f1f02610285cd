package formula

import (
	"math"

	"ndops/native/_gen/formula/generated"
	"ndops/native/_gen/vec"
)

// Erf is the error function.
func Erf(x vec.Value) vec.Value {
	a := atMost(x.Abs(), byType(x, 4.0, 6.0))
	return reduce(evaluate(generated.Erf, a).NegMulAdd(a, a.Neg())).minusOne().CopySign(x)
}

// tail is a Gaussian tail without its exponential, for a polynomial that was fitted with this pivot.
// The rounding error of the inverse largely cancels between its two uses.
func tail(p generated.Polynomial, a vec.Value, pivot int) vec.Value {
	inverse := a.Const(1).Div(a.Add(pivot))
	return evaluate(p, a.MulSub(inverse, 0.5)).Mul(inverse)
}

// Erfc is 1 − erf x.
func Erfc(x vec.Value) vec.Value {
	a := atMost(x.Abs(), byType(x, 11.0, 28.0))
	far := reduceSum(product(a, a.Neg())).ofNegative().times(tail(generated.Erfc, a, byType(x, 2, 3)))
	near := evaluate(generated.SmallErf, a.Mul(a)).NegMulAdd(x, x.Const(1).Sub(x))
	return a.Less(0.5).Select(near, x.Less(0).Select(x.Const(2).Sub(far), far))
}

// normalTail gives a, which is |x| short of overflow, and Φ(−a) as bell times ratio.
func normalTail(x vec.Value) (a vec.Value, bell exponential, ratio vec.Value) {
	a = atMost(x.Abs(), byType(x, 15.5, 40.0))
	return a, reduceSum(product(a, a.Mul(-0.5))).ofNegative(), tail(generated.Normal, a, 4)
}

// Gelu is x·Φ(x), with Φ the normal distribution function.
func Gelu(x vec.Value) vec.Value {
	a, bell, ratio := normalTail(x)
	return x.Max(0).Sub(bell.times(ratio.Mul(a))).CopySign(x)
}

// GeluDerivative is Φ(x) + x·Φ′(x).
func GeluDerivative(x vec.Value) vec.Value {
	a, bell, ratio := normalTail(x)
	left := bell.timesSigned(a.NegMulAdd(1/(math.Sqrt2*math.SqrtPi), ratio))
	return x.Less(0).Select(left, x.Const(1).Sub(left))
}
