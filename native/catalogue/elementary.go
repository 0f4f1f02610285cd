package catalogue

import (
	"ndops/native/formula"
	"ndops/native/op"
	"ndops/native/vec"
)

var _ = define("elementary", op.Transform,
	Op{Number: 40, Name: "sqrt", Doc: "√x", Types: floating, Formula: unary(vec.Value.Sqrt)},
	Op{Number: 41, Name: "rsqrt", ND4J: "RSqrt", Doc: "1/√x", Types: floating, ULP: 2,
		Formula: unary(func(x vec.Value) vec.Value { return x.Const(1).Div(x.Sqrt()) })},
	Op{Number: 42, Name: "exp", Doc: "eˣ", Types: orComplex(floating), ULP: 2, Formula: orCall("scalar.ComplexExp", unary(formula.Exp))},
	Op{Number: 43, Name: "expm1", Doc: "eˣ − 1", Types: floating, ULP: 4, Formula: unary(formula.Expm1)},
	Op{Number: 44, Name: "log", Doc: "ln x", Types: floating, ULP: 2, Formula: unary(formula.Log)},
	Op{Number: 45, Name: "log2", Doc: "log₂ x", Types: floating, ULP: 4, Formula: unary(formula.Log2)},
	Op{Number: 46, Name: "log10", Doc: "log₁₀ x", Types: floating, ULP: 4, Formula: unary(formula.Log10)},
	Op{Number: 47, Name: "log1p", Doc: "ln(1 + x)", Types: floating, ULP: 4, Formula: unary(formula.Log1p)},

	Op{Number: 50, Name: "sin", Doc: "sin x", Types: floating, ULP: 4, Formula: unary(formula.Sin)},
	Op{Number: 51, Name: "cos", ND4J: "Cosine", Doc: "cos x", Types: floating, ULP: 4, Formula: unary(formula.Cos)},
	Op{Number: 52, Name: "tan", Doc: "tan x", Types: floating, ULP: 4, Formula: unary(formula.Tan)},
	Op{Number: 53, Name: "arcsin", ND4J: "ASin", Doc: "the inverse of sin, in [−π/2, π/2]", Types: floating, ULP: 4, Formula: unary(formula.Asin)},
	Op{Number: 54, Name: "arccos", ND4J: "ACos", Doc: "the inverse of cos, in [0, π]", Types: floating, ULP: 4, Formula: unary(formula.Acos)},
	Op{Number: 55, Name: "arctan", ND4J: "ATan", Doc: "the inverse of tan, in [−π/2, π/2]", Types: floating, ULP: 4, Formula: unary(formula.Atan)},

	Op{Number: 60, Name: "sinh", Doc: "sinh x", Types: floating, ULP: 4, Formula: unary(formula.Sinh)},
	Op{Number: 61, Name: "cosh", Doc: "cosh x", Types: floating, ULP: 4, Formula: unary(formula.Cosh)},
	Op{Number: 62, Name: "tanh", Doc: "tanh x", Types: floating, ULP: 4, Formula: unary(formula.Tanh)},
	Op{Number: 63, Name: "arcsinh", ND4J: "ASinh", Doc: "the inverse of sinh", Types: floating, ULP: 4, Formula: unary(formula.Asinh)},
	Op{Number: 64, Name: "arccosh", ND4J: "ACosh", Doc: "the inverse of cosh, from 0 up", Types: floating, ULP: 4, Formula: unary(formula.Acosh)},
	Op{Number: 65, Name: "arctanh", ND4J: "ATanh", Doc: "the inverse of tanh", Types: floating, ULP: 4, Formula: unary(formula.Atanh)},

	Op{Number: 70, Name: "erf", Doc: "the error function", Types: floating, ULP: 4, Formula: unary(formula.Erf)},
	Op{Number: 71, Name: "erfc", Doc: "1 − erf x", Types: floating, ULP: 4, Formula: unary(formula.Erfc)},
)

var _ = define("elementary", op.Binary,
	Op{Number: 230, Name: "power", Shortcuts: map[float64]string{-1: "reciprocal", 0.5: "sqrt", 2: "square", 3: "cube"},
		ND4J: "Pow", Doc: "xʸ", Types: orComplex(boolAsInt8), Traits: op.NaturalExponent, ULP: 4,
		Formula: orCall("scalar.ComplexPower", binary(power))},
	Op{Number: 231, Name: "arctan2", ND4J: "Atan2", Doc: "the angle whose tangent is x / y, in the quadrant of the point (y, x)", Types: floating, ULP: 4,
		Formula: binary(formula.Atan2)},
	Op{Number: 232, Name: "xlogy", Doc: "x·ln y, or 0 where x = 0 and y is not NaN", Types: floating, ULP: 4,
		Formula: binary(func(x, y vec.Value) vec.Value { return x.Equal(0).AndNot(y.IsNaN()).Select(0, x.Mul(formula.Log(y))) })},
)

// orCall is the formula for real types, and the named Go function for complex ones.
func orCall(name string, forReals func(...vec.Value) vec.Value) func(...vec.Value) vec.Value {
	return func(x ...vec.Value) vec.Value {
		if x[0].Type.Kind == vec.Complex {
			return vec.Call(x[0].Type, name, x...)
		}
		return forReals(x...)
	}
}

func power(x, y vec.Value) vec.Value {
	if x.Type.Kind == vec.Float {
		return formula.Pow(x, y)
	}
	// Square and multiply. Exponents with more bits overflow for all but three bases, and x86 has no product of bytes.
	bits := map[int]int{8: 8, 16: 4, 32: 5, 64: 6}[x.Type.Bits]
	wide := vec.Type{Kind: vec.Uint, Bits: max(16, x.Type.Bits)}
	square, exponent := x.Bits().Convert(wide), y.Bits().Convert(wide)
	result := exponent.And(1).Equal(0).Select(1, square)
	for bit := 1; bit < bits; bit++ {
		square = square.Mul(square)
		result = exponent.And(1<<bit).Equal(0).Select(result, result.Mul(square))
	}
	if x.Type.Bits == 8 {
		return result.Convert(x.Type)
	}
	return result.Convert(x.Type).Unless(exponent.Shr(bits).NotEqual(0), "scalar.Power", x, y)
}
