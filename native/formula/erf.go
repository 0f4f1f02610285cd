package formula

import (
	"math"

	"ndops/native/formula/generated"
	"ndops/native/vec"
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
	a := x.Clamp(-6.5, byType(x, 11.0, 28.0)).Abs()
	z := roughSquare(a)
	far := reduceSum(z.Neg(), a.NegMulAdd(a, z)).ofNegative().times(tail(generated.Erfc, a, byType(x, 2, 3)))
	near := evaluate(generated.SmallErf, z).NegMulAdd(x, x.Const(1).Sub(x))
	return a.Less(0.5).Select(near, x.Less(0).Select(x.Const(2).Sub(far), far))
}

// normalSize is |x|, up to where Φ(−|x|) is 0, or for a positive x is lost beside 1.
func normalSize(x vec.Value) vec.Value { return x.Clamp(byType(x, -15.5, -40.0), 10).Abs() }

// normalTail gives Φ(−a) as e times ratio.
func normalTail(a vec.Value) (e exponential, ratio vec.Value) {
	// The grain keeps both parts of −a²/2 normal, and cancels between them.
	half := a.Mul(-0.5)
	high := a.MulAdd(half, grain(a))
	return reduceSum(high, a.MulSub(half, high)).ofNegative(), tail(generated.Normal, a, 4)
}

// Gelu is x·Φ(x), with Φ the normal distribution function.
func Gelu(x vec.Value) vec.Value {
	a := normalSize(x)
	e, ratio := normalTail(a)
	return x.Max(0).Sub(e.times(ratio.Mul(a))).CopySign(x)
}

// GeluDerivative is Φ(x) + x·Φ′(x).
func GeluDerivative(x vec.Value) vec.Value {
	a := sizeAtLeast(normalSize(x), grain(x))
	e, ratio := normalTail(a)
	left := e.timesSigned(a.NegMulAdd(1/(math.Sqrt2*math.SqrtPi), ratio))
	return x.Less(0).Select(left, x.Const(1).Sub(left))
}
