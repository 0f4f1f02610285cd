package formula

import (
	"math"

	"ndops/native/vec"
)

// shortfall gives the greater of x and y, and the lesser minus the greater as a sum, which is 0 for equal infinities.
// The low part is exact where it counts: where the greater is the smaller in size.
func shortfall(x, y vec.Value) (greater, high, low vec.Value) {
	// Max and Min each keep their second operand's NaN.
	greater, lesser := x.Max(y), y.Min(x)
	high = lesser.Sub(greater)
	differ := x.NotEqual(y)
	return greater, differ.Select(high, 0), differ.Select(tamed(lesser.Sub(high).Sub(greater)), 0)
}

// LogAddExp is ln(eˣ + eʸ).
func LogAddExp(x, y vec.Value) vec.Value {
	greater, high, low := shortfall(x, y)
	ratio := reduceSum(exponentFloor(greater, -expLimit(x)).Max(high), low).ofNegative().value()
	return logOfOnePlusFraction(ratio).natural().Add(greater)
}

// LogAddExp2 is log₂(2ˣ + 2ʸ).
func LogAddExp2(x, y vec.Value) vec.Value {
	greater, high, low := shortfall(x, y)
	high = exponentFloor(greater, -scaleLimit(x)).Max(high)
	n, _ := nearest(high, 1)
	l := logOfOnePlusFraction(smallExp2(high.Sub(n).Add(low)).Shrink(n, 1))
	a, b := l.rest()
	return a.MulAdd(b, l.f).MulAdd(math.Log2E, l.n).Add(greater)
}

// LogPoissonLoss is eʸ − x·y, for a count x and the logarithm y of its expected value.
func LogPoissonLoss(x, y vec.Value) vec.Value {
	return x.NegMulAdd(y, Exp(exponentFloor(x, -expLimit(x)).Max(y)))
}

// LogFactorial is Stirling's approximation of ln x!, which is (x + ½)·ln x − x + ½·ln 2π. At 0 it is 0.
func LogFactorial(x vec.Value) vec.Value {
	return x.Equal(0).Select(0, x.Add(0.5).MulAdd(Log(x), x.Const(math.Log(2*math.Pi)/2).Sub(x)))
}
