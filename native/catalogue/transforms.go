package catalogue

import (
	"ndops/native/formula"
	"ndops/native/op"
	"ndops/native/vec"
)

var _ = define("transforms", op.Transform,
	Op{Number: 1, Name: "abs", Aliases: aliases("absolute"), Doc: "|x|", Types: giving(op.Magnitude, everything), Formula: unary(absolute),
		OfHalfBits: halfMagnitude},
	Op{Number: 2, Name: "negative", ND4J: "Neg", Doc: "−x", Types: orComplex(numbers), Formula: unary(vec.Value.Neg),
		OfHalfBits: func(_ op.DType, bits ...vec.Value) vec.Value { return bits[0].Xor(0x8000) }},
	Op{Number: 3, Name: "sign", Doc: "−1, 0 or 1, as x is below, at or above 0; x/|x| for a complex x", Types: numbers,
		Formula: unary(sign), OfComplex: unary(formula.ComplexSign)},
	Op{Number: 4, Name: "ceil", ND4J: "Ceiling", Doc: "⌈x⌉", Types: reals, Formula: rounding(vec.Value.Ceil)},
	Op{Number: 5, Name: "floor", Doc: "⌊x⌋", Types: reals, Formula: rounding(vec.Value.Floor)},
	Op{Number: 6, Name: "trunc", Doc: "x, rounded towards 0", Types: reals, Formula: rounding(vec.Value.Trunc)},
	Op{Number: 7, Name: "rint", Doc: "the nearest whole number, the even one on a tie", Types: orComplex(floating),
		Formula: unary(func(x vec.Value) vec.Value { return x.EachPart(vec.Value.Round) })},
	Op{Number: 8, Name: "round_half_away", ND4J: "Round", Doc: "the nearest whole number, the one farther from 0 on a tie", Types: reals,
		Formula: rounding(formula.RoundHalfAway)},
	Op{Number: 9, Name: "reciprocal", Doc: "1/x; for integers it is truncated, and 0 at 0", Types: boolAsInt8,
		Formula: unary(reciprocal), OfComplex: unary(formula.ComplexReciprocal)},
	Op{Number: 10, Name: "square", Doc: "x²", Types: orComplex(boolAsInt8), Formula: unary(func(x vec.Value) vec.Value { return x.Mul(x) })},
	Op{Number: 11, Name: "cube", Doc: "x³", Types: boolAsInt8, ULP: 1.5, Formula: unary(func(x vec.Value) vec.Value { return x.Mul(x).Mul(x) })},

	Op{Number: 20, Name: "isnan", ND4J: "IsNan", Doc: "x is NaN", Types: orComplex(predicate), Traits: op.Condition,
		Formula: classify(vec.Value.IsNaN, vec.Value.Or, false)},
	Op{Number: 21, Name: "isinf", ND4J: "IsInf", Doc: "x is infinite", Types: orComplex(predicate), Traits: op.Condition,
		Formula: classify(vec.Value.IsInf, vec.Value.Or, false)},
	Op{Number: 22, Name: "isfinite", ND4J: "IsFinite", Doc: "x is neither infinite nor NaN", Types: orComplex(predicate), Traits: op.Condition,
		Formula: classify(vec.Value.IsFinite, vec.Value.And, true)},
	Op{Number: 23, Name: "logical_not", ND4J: "Not", Doc: "x = 0", Types: truthValues, Traits: op.Logical,
		Formula: unary(func(x vec.Value) vec.Value { return x.Xor(1) })},

	Op{Number: 30, Name: "one_minus", Doc: "1 − x", Types: boolAsInt8, Formula: unary(oneMinus)},
	Op{Number: 31, Name: "times_one_minus", ND4J: "TimesOneMinus, SpecialDerivative", Doc: "x·(1 − x)", Types: boolAsInt8, ULP: 1.5,
		Formula: unary(func(x vec.Value) vec.Value { return x.Mul(oneMinus(x)) })},
	Op{Number: 32, Name: "step", Doc: "1 where x > c, else 0", Types: reals, Params: optional("c", 0), Formula: binary(step)},
	Op{Number: 33, Name: "replace_nans", Doc: "value where x is NaN, else x", Types: reals, Params: required("value"),
		Formula: binary(func(x, value vec.Value) vec.Value {
			if x.Type.Kind != vec.Float {
				return x
			}
			return x.IsNaN().Select(value, x)
		})},
	Op{Number: 34, Name: "affine", Doc: "a·x + b", Types: boolAsInt8, Params: required("a", "b"),
		Formula: ternary(func(x, a, b vec.Value) vec.Value {
			if x.Type.Kind != vec.Float {
				return x.Mul(a).Add(b)
			}
			return x.MulAdd(a, b)
		})},
	Op{Number: 35, Name: "stabilize", Doc: "x·k clamped to ±3.79297773665, divided by k", Types: floating, Params: required("k"), ULP: 1.5,
		Formula: binary(func(x, k vec.Value) vec.Value {
			limit := x.Const(3.79297773665).Div(k.Abs())
			return keepNaN(k, x.Clamp(limit.Neg(), limit))
		})},
)

func absolute(x vec.Value) vec.Value {
	if x.IsComplex() {
		return formula.Modulus(x).Convert(x.Type.Component())
	}
	return x.Abs()
}

func halfMagnitude(_ op.DType, bits ...vec.Value) vec.Value { return bits[0].And(0x7fff) }

func sign(x vec.Value) vec.Value {
	switch x.Type.Kind {
	case vec.Uint:
		return x.Min(1)
	case vec.Int:
		return x.Clamp(-1, 1)
	}
	return keepNaN(x, x.NotEqual(0).Select(x.Const(1).CopySign(x), 0))
}

// rounding leaves integers as they are.
func rounding(round func(vec.Value) vec.Value) func(...vec.Value) vec.Value {
	return unary(func(x vec.Value) vec.Value {
		if x.Type.Kind != vec.Float {
			return x
		}
		return round(x)
	})
}

func reciprocal(x vec.Value) vec.Value {
	if x.Type.Kind == vec.Float {
		return x.Const(1).Div(x)
	}
	return x.Abs().Equal(1).Select(x, 0)
}

// classify tests a float, or joins the tests of a complex number's parts. Integers all give one answer.
func classify(test func(vec.Value) vec.Value, join func(vec.Value, any) vec.Value, ofIntegers bool) func(...vec.Value) vec.Value {
	return unary(func(x vec.Value) vec.Value {
		switch {
		case x.Type.Kind == vec.Float:
			return test(x)
		case x.IsComplex():
			return join(test(realPart(x)), test(imagPart(x)))
		case ofIntegers:
			return x.Graph().Const(vec.U8, 1)
		}
		return x.Graph().Const(vec.U8, 0)
	})
}

func oneMinus(x vec.Value) vec.Value { return x.Const(1).Sub(x) }

func step(x, c vec.Value) vec.Value { return x.Greater(c).Indicator(x.Type) }
