package catalogue

import (
	"ndops/native/op"
	"ndops/native/vec"
)

// These ops check results: whether they are finite, and whether two are close.

var (
	// checking gives bool, from floats.
	checking   = giving(op.Truth, orComplex(fractional))
	tolerances = []op.Param{{Name: "rtol", Default: 1e-5}, {Name: "atol", Default: 1e-8}, {Name: "equal_nan"}}

	hasNaN    = classify(vec.Value.IsNaN, vec.Value.Or, false)
	hasInf    = classify(vec.Value.IsInf, vec.Value.Or, false)
	notFinite = classify(func(x vec.Value) vec.Value { return x.IsFinite().Not() }, vec.Value.Or, false)
)

var _ = define("checks", op.Transform,
	Op{Number: 170, Name: "not_finite", ND4J: "IsInfOrNan, NotFinite", Doc: "x is infinite or NaN", Types: orComplex(predicate), Traits: op.Condition, Formula: notFinite},
	Op{Number: 171, Name: "is_positive", Doc: "x > 0", Types: predicate, Traits: op.Condition,
		Formula: unary(func(x vec.Value) vec.Value { return x.Greater(0) })},
	Op{Number: 172, Name: "is_negative", Doc: "x < 0", Types: predicate, Traits: op.Condition,
		Formula: unary(func(x vec.Value) vec.Value { return x.Less(0) })},
)

var _ = define("checks", op.Binary,
	Op{Number: 290, Name: "isclose", Doc: "x = y, or y is finite and |x − y| ≤ atol + rtol·|y|, or both are NaN and equal_nan ≠ 0",
		Types: checking, Params: tolerances, OwnPython: true,
		Formula: func(v ...vec.Value) vec.Value {
			return isClose(v[0], v[1], realPart(v[2]), realPart(v[3]), realPart(v[4]))
		}},
	Op{Number: 291, Name: "relative_error", Doc: "|x − y| / (|x| + |y|), or 0 if both are 0", Types: fractional, ULP: 3, Formula: binary(relativeError)},
	Op{Number: 292, Name: "relative_error_above", ND4J: "BinaryRelativeError, BinaryMinimumAbsoluteRelativeError",
		Doc: "relative_error(x, y) > threshold, and |x − y| ≥ least_gap", Types: giving(op.Truth, fractional),
		Params: append(required("threshold"), optional("least_gap", 0)...),
		Formula: func(v ...vec.Value) vec.Value {
			x, y, threshold, leastGap := v[0], v[1], v[2], v[3]
			return relativeError(x, y).Greater(threshold).And(gap(x, y).GreaterEqual(leastGap))
		}},
)

var _ = define("checks", op.Reduce,
	Op{Number: 445, Name: "any_nan", ND4J: "IsNan", Doc: "whether some x is NaN", Types: checking, Traits: op.Settles, Reduction: some(hasNaN)},
	Op{Number: 446, Name: "any_inf", ND4J: "IsInf", Doc: "whether some x is infinite", Types: checking, Traits: op.Settles, Reduction: some(hasInf)},
	Op{Number: 447, Name: "all_finite", ND4J: "IsFinite", Doc: "whether no x is infinite or NaN", Types: checking, Traits: op.Settles,
		Reduction: then(some(notFinite), negated)},
)

var _ = define("checks", op.Reduce3,
	Op{Number: 720, Name: "allclose", Doc: "whether isclose holds for every pair", Types: checking, Traits: op.Settles, Params: tolerances, OwnPython: true,
		Reduction: then(extremes(func(g *vec.Graph, t op.DType) vec.Value {
			tolerance := func(i int) vec.Value { return parameter(g, i).Convert(Lane(op.Real(t))) }
			return isClose(Load(g, 0, t), Load(g, 1, t), tolerance(0), tolerance(1), tolerance(2)).Not().Indicator(vec.U8)
		}, highest), negated)},
)

// some finds whether any element passes a test.
func some(test func(...vec.Value) vec.Value) func(op.DType) Reduction {
	return extremes(of(func(x vec.Value) vec.Value { return test(x).Indicator(vec.U8) }), highest)
}

func negated(_ *vec.Graph, truth values) vec.Value { return truth[0].Xor(1) }

// isClose rounds each step as NumPy's does, so that the two agree on the border too.
func isClose(x, y, rtol, atol, equalNaN vec.Value) vec.Value {
	near := absolute(x.Sub(y)).LessEqual(absolute(y).Mul(rtol).Add(atol)).AndNot(notFinite(y))
	return near.Or(x.Equal(y)).Or(hasNaN(x).And(hasNaN(y)).And(equalNaN.NotEqual(0)))
}

func relativeError(x, y vec.Value) vec.Value {
	// Large operands are halved, since their sum might overflow. Small ones are raised, so that their difference is normal.
	factor := x.Abs().Max(y.Abs()).Greater(1).Select(x.Const(0.5), 0x1p60)
	x, y = x.Mul(factor), y.Mul(factor)
	size := x.Abs().Add(y.Abs())
	return size.Equal(0).Select(0, gap(x, y).Div(size))
}
