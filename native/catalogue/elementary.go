package catalogue

import (
	"math"

	"ndops/native/formula"
	"ndops/native/op"
	"ndops/native/vec"
)

var _ = define("elementary", op.Transform,
	Op{Number: 40, Name: "sqrt", Doc: "√x", Types: floating, Formula: unary(vec.Value.Sqrt), OfComplex: unary(formula.ComplexSqrt)},
	Op{Number: 41, Name: "rsqrt", ND4J: "RSqrt", Doc: "1/√x", Types: floating, ULP: 2,
		Formula: unary(func(x vec.Value) vec.Value { return x.Const(1).Div(x.Sqrt()) })},
	Op{Number: 42, Name: "exp", Doc: "eˣ", Types: floating, ULP: 2, Formula: unary(formula.Exp), OfComplex: unary(formula.ComplexExp)},
	Op{Number: 43, Name: "expm1", Doc: "eˣ − 1", Types: floating, ULP: 4, Formula: unary(formula.Expm1), OfComplex: unary(formula.ComplexExpm1)},
	Op{Number: 44, Name: "log", Doc: "ln x", Types: floating, ULP: 2, Formula: unary(formula.Log), OfComplex: unary(formula.ComplexLog)},
	Op{Number: 45, Name: "log2", Doc: "log₂ x", Types: floating, ULP: 4, Formula: unary(formula.Log2), OfComplex: unary(formula.ComplexLog2)},
	Op{Number: 46, Name: "log10", Doc: "log₁₀ x", Types: floating, ULP: 4, Formula: unary(formula.Log10), OfComplex: unary(formula.ComplexLog10)},
	Op{Number: 47, Name: "log1p", Doc: "ln(1 + x)", Types: floating, ULP: 4, Formula: unary(formula.Log1p), OfComplex: unary(formula.ComplexLog1p)},
	Op{Number: 140, Name: "exp2", Doc: "2ˣ", Types: floating, ULP: 2, Formula: unary(formula.Exp2), OfComplex: unary(formula.ComplexExp2)},
	Op{Number: 141, Name: "cbrt", Doc: "∛x", Types: floating, ULP: 1, Formula: unary(formula.Cbrt)},
	Op{Number: 142, Name: "degrees", Aliases: aliases("rad2deg"), Doc: "x·180/π", Types: floating, ULP: 1.5,
		Formula: unary(func(x vec.Value) vec.Value { return x.Mul(180 / math.Pi) })},
	Op{Number: 143, Name: "radians", Aliases: aliases("deg2rad"), Doc: "x·π/180", Types: floating, ULP: 1.5,
		Formula: unary(func(x vec.Value) vec.Value { return x.Mul(math.Pi / 180) })},

	Op{Number: 50, Name: "sin", Doc: "sin x", Types: floating, ULP: 4, Formula: unary(formula.Sin), OfComplex: unary(formula.ComplexSin)},
	Op{Number: 51, Name: "cos", ND4J: "Cosine", Doc: "cos x", Types: floating, ULP: 4, Formula: unary(formula.Cos), OfComplex: unary(formula.ComplexCos)},
	Op{Number: 52, Name: "tan", Doc: "tan x", Types: floating, ULP: 4, Formula: unary(formula.Tan), OfComplex: unary(formula.ComplexTan)},
	Op{Number: 53, Name: "arcsin", Aliases: aliases("asin"), ND4J: "ASin", Doc: "the inverse of sin, in [−π/2, π/2]", Types: floating, ULP: 4, Formula: unary(formula.Asin),
		OfComplex: unary(formula.ComplexAsin)},
	Op{Number: 54, Name: "arccos", Aliases: aliases("acos"), ND4J: "ACos", Doc: "the inverse of cos, in [0, π]", Types: floating, ULP: 4, Formula: unary(formula.Acos),
		OfComplex: unary(formula.ComplexAcos)},
	Op{Number: 55, Name: "arctan", Aliases: aliases("atan"), ND4J: "ATan", Doc: "the inverse of tan, in [−π/2, π/2]", Types: floating, ULP: 4, Formula: unary(formula.Atan),
		OfComplex: unary(formula.ComplexAtan)},

	Op{Number: 60, Name: "sinh", Doc: "sinh x", Types: floating, ULP: 4, Formula: unary(formula.Sinh), OfComplex: unary(formula.ComplexSinh)},
	Op{Number: 61, Name: "cosh", Aliases: aliases("sinh_derivative"), ND4J: "Cosh, SinhDerivative", Doc: "cosh x", Types: floating, ULP: 4, Formula: unary(formula.Cosh), OfComplex: unary(formula.ComplexCosh)},
	Op{Number: 62, Name: "tanh", Doc: "tanh x", Types: floating, ULP: 4, Formula: unary(formula.Tanh), OfComplex: unary(formula.ComplexTanh)},
	Op{Number: 63, Name: "arcsinh", Aliases: aliases("asinh"), ND4J: "ASinh", Doc: "the inverse of sinh", Types: floating, ULP: 4, Formula: unary(formula.Asinh),
		OfComplex: unary(formula.ComplexAsinh)},
	Op{Number: 64, Name: "arccosh", Aliases: aliases("acosh"), ND4J: "ACosh", Doc: "the inverse of cosh, from 0 up", Types: floating, ULP: 4, Formula: unary(formula.Acosh),
		OfComplex: unary(formula.ComplexAcosh)},
	Op{Number: 65, Name: "arctanh", Aliases: aliases("atanh"), ND4J: "ATanh", Doc: "the inverse of tanh", Types: floating, ULP: 4, Formula: unary(formula.Atanh),
		OfComplex: unary(formula.ComplexAtanh)},

	Op{Number: 144, Name: "tan_derivative", Doc: "1 + tan² x", Types: floating, ULP: 10,
		Formula: unary(func(x vec.Value) vec.Value { t := formula.Tan(x); return t.MulAdd(t, 1) })},
	Op{Number: 145, Name: "arcsinh_derivative", ND4J: "ASinhDerivative", Doc: "1/√(x² + 1)", Types: floating, ULP: 2.5,
		Formula: unary(formula.AsinhDerivative)},
	Op{Number: 146, Name: "arccosh_derivative", ND4J: "ACoshDerivative", Doc: "1/√(x² − 1), for x ≥ 1", Types: floating, ULP: 2.5,
		Formula: unary(formula.AcoshDerivative)},

	Op{Number: 70, Name: "erf", Doc: "the error function", Types: floating, ULP: 4, Formula: unary(formula.Erf)},
	Op{Number: 71, Name: "erfc", Doc: "1 − erf x", Types: floating, ULP: 4, Formula: unary(formula.Erfc)},
)

var _ = define("elementary", op.Binary,
	Op{Number: 230, Name: "power", Aliases: aliases("pow"), Shortcuts: map[float64]string{-1: "reciprocal", 0.5: "sqrt", 2: "square", 3: "cube"},
		ND4J: "Pow", Doc: "xʸ", Types: boolAsInt8, Traits: op.NaturalExponent, ULP: 4,
		Formula: binary(power), OfComplex: complexPower},
	Op{Number: 231, Name: "arctan2", Aliases: aliases("atan2"), Doc: "the angle whose tangent is x / y, in the quadrant of the point (y, x)", Types: floating, ULP: 4,
		Formula: binary(formula.Atan2)},
	Op{Number: 232, Name: "xlogy", Doc: "x·ln y, or 0 where x = 0 and y is not NaN", Types: floating, ULP: 4,
		Formula: binary(func(x, y vec.Value) vec.Value { return x.Equal(0).AndNot(y.IsNaN()).Select(0, x.Mul(formula.Log(y))) })},
	Op{Number: 233, Name: "float_power", Shortcuts: map[float64]string{-1: "reciprocal", 2: "square"}, Doc: "xʸ, in 64-bit floats", OwnPython: true,
		Types: op.Types{Bool: op.ToFloat64, Integer: op.ToFloat64, Float: op.ToFloat64, Complex: op.ToFloat64}, ULP: 4,
		Formula: binary(power), OfComplex: complexPower},
	Op{Number: 234, Name: "power_derivative", ND4J: "PowDerivative", Doc: "y·xʸ⁻¹; 0 where y = 0, and NaN where y is infinite", Types: floating, ULP: 4,
		Formula: binary(formula.PowDerivative)},
	Op{Number: 235, Name: "log_base", ND4J: "LogX", Doc: "ln x / ln y", Types: floating, ULP: 4,
		Formula: binary(func(x, y vec.Value) vec.Value { return formula.Log(x).Div(formula.Log(y)) })},
	Op{Number: 236, Name: "hypot", Doc: "√(x² + y²), with no overflow or underflow on the way", Types: floating, ULP: 1.5, Formula: binary(formula.Hypot)},
	Op{Number: 237, Name: "logaddexp", Doc: "ln(eˣ + eʸ)", Types: floating, ULP: 4, Formula: binary(formula.LogAddExp)},
	Op{Number: 238, Name: "logaddexp2", Doc: "log₂(2ˣ + 2ʸ)", Types: floating, ULP: 5, Formula: binary(formula.LogAddExp2)},
)

var _ = define("statistical", op.Binary,
	Op{Number: 240, Name: "gammainc", ND4J: "IGamma", Doc: "the regularised lower incomplete gamma function of shape x, from 0 to y", Types: floating, ULP: 12,
		Formula: binary(formula.GammaP)},
	Op{Number: 241, Name: "gammaincc", ND4J: "IGammac", Doc: "1 − gammainc(x, y)", Types: floating, ULP: 48, Formula: binary(formula.GammaQ)},
	Op{Number: 242, Name: "log_poisson_loss", Doc: "eʸ − x·y, for a count x and the logarithm y of its prediction", Types: floating, ULP: 3,
		Formula: binary(formula.LogPoissonLoss)},
	Op{Number: 243, Name: "log_poisson_loss_full", Doc: "eʸ − x·y, plus x·ln x − x + ½·ln 2πx unless x = 0", Types: floating, ULP: 6,
		Formula: binary(func(x, y vec.Value) vec.Value { return formula.LogPoissonLoss(x, y).Add(formula.LogFactorial(x)) })},
)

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
