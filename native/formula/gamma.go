package formula

import (
	"math"

	"ndops/native/formula/generated"
	"ndops/native/vec"
)

// The regularised incomplete gamma functions are the two tails of a gamma distribution of shape a: P below x, and
// Q = 1 − P above it. One tail is computed, and the other is its complement. Every lane goes through each method, in F64:
//
//   - a continued fraction, which converges quickly unless x is near a large a;
//   - there, Temme's uniform expansion about a normal distribution;
//   - for Q alone, a power series where a and x are both small, since P is then too near 1.
const (
	// Below smallPoint, the continued fraction for Q converges slowly.
	smallPoint = 1.5
	// From stirlingShape on, Γ(1 + a) comes from Stirling's series.
	stirlingShape = 2
	// The uniform expansion serves from uniformShape on, where the density is within e^−uniformDecay of its peak.
	uniformShape, uniformDecay = 40, 4
	// Below tinyShape, Q is proportional to a.
	tinyShape = 0x1p-100
)

// GammaP is the regularised lower incomplete gamma function.
func GammaP(a, x vec.Value) vec.Value { return gammaTail(a, x, false) }

// GammaQ is the regularised upper incomplete gamma function.
func GammaQ(a, x vec.Value) vec.Value { return gammaTail(a, x, true) }

func gammaTail(shape, point vec.Value, upper bool) vec.Value {
	result, steps, terms := shape.Type, byType(shape, 22, 54), byType(shape, 13, 21)
	// Below this n, a factor times 2ⁿ is 0 in the result's type.
	vanishing := byType(shape, -400.0, -1500.0)
	shape, point = shape.Convert(vec.F64), point.Convert(vec.F64)
	inside := shape.Greater(0).And(point.Greater(0))
	exactShape := inside.Select(shape, 1)
	a, x := gammaOperands(exactShape, inside.Select(point, 1))

	// The density xᵃ·e⁻ˣ/Γ(1 + a) is weight·e^−decay.
	decay, decayLow := gammaDecay(a, x)
	inverse, rest := a.Const(1).Div(a.Max(stirlingShape)), evaluate(generated.InverseGamma, a.Min(stirlingShape).Sub(1))
	weight := a.Less(stirlingShape).Select(rest.MulAdd(a, 1), evaluate(generated.Stirling, inverse.Sub(0.25)).Mul(inverse.Sqrt()))

	// The tail that is computed is factor·e^−decay. It is Q in the lanes of above, and P in the others.
	above, floored := x.GreaterEqual(a.Max(smallPoint)), x.Max(tinyShape)
	fraction := gammaFraction(a, floored, above, steps)
	proportion := a
	if upper {
		proportion = above.Select(exactShape.Min(a), a)
	}
	factor := above.Select(proportion.Mul(fraction), floored.MulAdd(fraction, 1)).Mul(weight)
	nearPeak := a.GreaterEqual(uniformShape).And(decay.Less(uniformDecay))
	factor = nearPeak.Select(gammaUniform(decay, inverse, weight, above), factor)

	wanted := above
	if !upper {
		wanted = above.Not()
	}
	// A tail that will be taken from 1 stops falling long before it would be subnormal.
	e := reduceSum(atLeast(decay.Neg(), -expLimit(a)), tamed(decayLow.Neg()))
	e.n = e.n.Max(wanted.Select(a.Const(vanishing), -100))
	tail := e.timesAny(factor)
	value := wanted.Select(tail, a.Const(1).Sub(tail))
	if upper {
		small := a.Max(x).Less(smallPoint)
		value = small.Select(gammaSeries(a.Min(smallPoint), x.Min(smallPoint), rest, terms).Mul(small.Select(exactShape, 1)), value)
	}

	// At the ends of the range all of the mass lies on one side.
	allBelow, allAbove := shape.Equal(0).Or(point.Equal(math.Inf(1))), point.Equal(0).Or(shape.Equal(math.Inf(1)))
	all, none := allBelow, allAbove
	if upper {
		all, none = allAbove, allBelow
	}
	defined := shape.GreaterEqual(0).And(point.GreaterEqual(0)).AndNot(shape.Equal(point).And(all))
	return defined.Select(all.Select(1, none.Select(0, value.Min(1))), math.NaN()).Convert(result)
}

// gammaOperands moves a positive a and x into a range where nothing overflows, and where the tails are the same.
// Past huge, neighbouring floats are many deviations apart, so only the order of a and x counts.
func gammaOperands(shape, point vec.Value) (a, x vec.Value) {
	const huge = 0x1p200
	a = shape.Max(tinyShape).Min(huge)
	limit := point.Greater(shape).Select(a.Const(2*huge), point.Equal(shape).Select(a.Const(huge), huge/2))
	return a, point.Min(limit).Max(a.Less(stirlingShape).Select(a.Const(0), 0x1p-600))
}

// gammaDecay is x − a − a·ln(x/a) as a sum, or below stirlingShape x − a·ln x. It must have ten bits to spare,
// since its error is the result's, times up to 745.
func gammaDecay(a, x vec.Value) (high, low vec.Value) {
	// With x = m·2ⁿ and m near the centre c, ln(x/c) = n·ln 2 + 2·atanh s, where s = (m − c)/(m + c).
	small := a.Less(stirlingShape)
	centre := small.Select(1, a)
	ratio, n := x.Div(centre).Split()
	m := small.Select(ratio, x.Mul(small.Select(0, n).Neg().PowerOfTwo()))
	gap := m.Sub(centre)
	total, totalLow := sum(m, centre)
	inverse := a.Const(1).Div(total)
	s := gap.Mul(inverse)
	sLow := s.NegMulAdd(totalLow, s.NegMulAdd(total, gap)).Mul(inverse)

	// The logarithm, less its leading term 2s.
	cube, cubeLow, q, qLow := atanhRest(s)
	rest, restLow := product(cube, q)
	z := s.Mul(s)
	restLow = z.MulAdd(z, z).MulAdd(sLow, cube.MulAdd(qLow, cubeLow.MulAdd(q, restLow)))
	ln2High, ln2Low, _ := ln2.parts(x, 0x1p-42)
	whole := n.Mul(ln2High)
	log := rest.MulAdd(2, whole)
	logLow := n.MulAdd(ln2Low, restLow.MulAdd(2, rest.MulAdd(2, whole.Sub(log))))

	// For a large a, x − a − 2a·s is x − m + gap·s, in which nothing cancels near the peak.
	slope := small.Select(a.Mul(-2), gap)
	first, firstLow := sum(x, small.Select(0, m.Neg()))
	second, secondLow := product(slope, s)
	third, thirdLow := product(a.Neg(), log)
	high, low = sum(first, third)
	high, lower := sum(high, second)
	low = low.Add(lower).Add(firstLow).Add(slope.MulAdd(sLow, secondLow)).Add(a.NegMulAdd(logLow, thirdLow))
	rounded := high.Add(low)
	return rounded, high.Sub(rounded).Add(low)
}

// gammaFraction is 1/(b₀ + a₁/(b₁ + a₂/(b₂ + …))), cut off after some steps. In the lanes of above it is Q/a over the
// density, with bₖ = x − a + 1 + 2k and aₖ = k·(a − k). In the others, 1 + x times it is P over the density,
// with bₖ = a − x + 1 + k and aₖ = k·x.
func gammaFraction(a, x, above vec.Value, steps int) vec.Value {
	// Each bₖ is counted in a unit, and each aₖ in its square, so that the convergents do not overflow.
	first := above.Select(x.Sub(a), a.Sub(x)).Add(1)
	unit := a.Const(1).Div(first.Max(1))
	first = first.Mul(unit)
	rise, fall := above.Select(unit.Add(unit), unit), above.Select(unit.Mul(unit), 0)
	numerator := above.Select(a.Sub(1), x).Mul(unit).Mul(unit)

	// What is cut off is estimated from its growing by about one unit with each step.
	last := float64(steps)
	middle := rise.MulAdd(last, first).Add(unit).Mul(0.5)
	cut := middle.MulAdd(middle, fall.NegMulAdd(last, numerator).Mul(last+1)).Sqrt().Add(middle.Sub(unit))

	// Level k, divided by k, is top/bottom. That takes no division.
	top, bottom := cut, a.Const(last)
	for k := last - 1; k > 0; k-- {
		top, bottom = first.MulAdd(1/k, rise).MulAdd(top, numerator.MulSub(1/k, fall).Mul(bottom)), top
	}
	return unit.Mul(top).Div(first.MulAdd(top, numerator.Mul(bottom)))
}

// gammaUniform is the smaller tail over e^−decay, near the peak of a large shape, given 1/a.
func gammaUniform(decay, inverse, weight, above vec.Value) vec.Value {
	root := decay.Clamp(tinyShape*tinyShape, uniformDecay).Sqrt()
	sign := above.Select(root.Const(1), -1)
	eta := inverse.Add(inverse).Sqrt().Mul(root).Mul(sign)
	series := evaluate(generated.Uniform8, eta)
	for _, p := range []generated.Polynomial{
		generated.Uniform7, generated.Uniform6, generated.Uniform5, generated.Uniform4,
		generated.Uniform3, generated.Uniform2, generated.Uniform1, generated.Uniform0,
	} {
		series = series.MulAdd(inverse, evaluate(p, eta))
	}
	return tail(generated.Erfc, root, 3).MulAdd(0.5, weight.Mul(sign).Mul(series))
}

// gammaSeries is Q/a for a small a and x, given that 1/Γ(1 + a) is 1 + a·rest.
// P is xᵃ·(1 + a·rest)·(1 + a·Σ(−x)ⁿ/(n!·(a + n))), and the leading 1 is taken off each factor exactly.
func gammaSeries(a, x, rest vec.Value, terms int) vec.Value {
	// Horner's rule runs on a fraction, which takes no division.
	minusX := x.Max(tinyShape).Neg()
	top, bottom := a.Const(1/math.Gamma(float64(terms+1))), a.Add(terms)
	for n := terms - 1; n > 0; n-- {
		divisor := a.Add(n)
		top, bottom = minusX.Mul(divisor).MulAdd(top, bottom.Mul(1/math.Gamma(float64(n+1)))), bottom.Mul(divisor)
	}
	series := minusX.Mul(top).Div(bottom)
	power := Expm1(a.Mul(Log(x)))
	others := rest.MulAdd(a, 1).MulAdd(series, rest)
	return power.Add(1).MulAdd(others, power.Div(a)).Neg()
}
