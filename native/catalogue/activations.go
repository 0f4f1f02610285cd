package catalogue

import (
	"slices"

	"ndops/native/formula"
	"ndops/native/op"
	"ndops/native/vec"
)

const (
	seluScale = 1.0507009873554804934193349852946
	seluAlpha = 1.6732632423543772848170429916717
)

// At a corner, a derivative is that of the flatter piece, or at 0 that of the left one, as in PyTorch.
var _ = define("activations", op.Transform, slices.Concat(
	[]Op{
		{Number: 100, Name: "tanh_derivative", Doc: "1 − tanh² x", Types: floating, ULP: 4, Formula: unary(formula.TanhDerivative)},
		{Number: 101, Name: "cube_derivative", Doc: "3x²", Types: boolAsInt8, ULP: 1.5,
			Formula: unary(func(x vec.Value) vec.Value { return x.Mul(3).Mul(x) })},
	},
	withDerivative(
		Op{Number: 102, Name: "sigmoid", Doc: "σ(x) = 1/(1 + e⁻ˣ)", Types: floating, ULP: 3, Formula: unary(formula.Sigmoid)},
		Op{Doc: "σ(x)·(1 − σ(x))", ULP: 4, Formula: unary(formula.SigmoidDerivative)}),
	withDerivative(
		Op{Number: 104, Name: "log_sigmoid", Doc: "ln σ(x)", Types: floating, ULP: 3,
			Formula: unary(func(x vec.Value) vec.Value { return formula.Softplus(x.Neg()).Neg() })},
		Op{Doc: "σ(−x)", ULP: 3, Formula: unary(func(x vec.Value) vec.Value { return formula.Sigmoid(x.Neg()) })}),
	withDerivative(
		Op{Number: 106, Name: "softplus", ND4J: "SoftPlus", Doc: "ln(1 + eˣ)", Types: floating, ULP: 3, Formula: unary(formula.Softplus)},
		Op{Doc: "σ(x)", ULP: 3, Formula: unary(formula.Sigmoid)}),
	withDerivative(
		Op{Number: 108, Name: "softsign", ND4J: "SoftSign", Doc: "x/(1 + |x|)", Types: floating, ULP: 2, Formula: unary(softsign)},
		Op{Doc: "1/(1 + |x|)²", ULP: 4, Formula: unary(softsignDerivative)}),
	withDerivative(
		Op{Number: 110, Name: "hard_tanh", Doc: "x, clamped to [−1, 1]", Types: reals,
			Formula: unary(func(x vec.Value) vec.Value {
				if x.Type.Kind == vec.Uint {
					return x.Min(1)
				}
				return x.Clamp(-1, 1)
			})},
		Op{Doc: "1 where |x| < 1, else 0",
			Formula: unary(func(x vec.Value) vec.Value { return keepNaN(x, magnitude(x).Less(1).Indicator(x.Type)) })}),
	withDerivative(
		Op{Number: 112, Name: "hard_sigmoid", Doc: "0.2x + 0.5, clamped to [0, 1]", Types: floating, ULP: 2,
			Formula: unary(func(x vec.Value) vec.Value { return x.Add(2.5).Mul(0.2).Clamp(0, 1) })},
		Op{Doc: "0.2 where |x| < 2.5, else 0",
			Formula: unary(func(x vec.Value) vec.Value { return keepNaN(x, x.Abs().Less(2.5).Select(x.Const(0.2), 0)) })}),
	withDerivative(
		Op{Number: 114, Name: "relu", ND4J: "RELU", Doc: "max(x, c)", Types: reals, Params: optional("c", 0), Formula: binary(maximum)},
		Op{Doc: "1 where x > c, else 0", Formula: binary(func(x, c vec.Value) vec.Value { return keepNaN(x, step(x, c)) })}),
	withDerivative(
		Op{Number: 116, Name: "relu6", ND4J: "RELU6", Doc: "x, clamped to [0, 6]", Types: reals,
			Formula: unary(func(x vec.Value) vec.Value { return x.Clamp(0, 6) })},
		Op{Doc: "1 where 0 < x < 6, else 0",
			Formula: unary(func(x vec.Value) vec.Value { return keepNaN(x, x.Greater(0).And(x.Less(6)).Indicator(x.Type)) })}),
	withDerivative(
		Op{Number: 118, Name: "leaky_relu", ND4J: "LeakyRELU", Doc: "x where x > 0, else alpha·x", Types: floating, Params: optional("alpha", 0.01),
			Formula: binary(func(x, alpha vec.Value) vec.Value { return x.Greater(0).Select(x, x.Mul(alpha)) })},
		Op{Doc: "1 where x > 0, else alpha",
			Formula: binary(func(x, alpha vec.Value) vec.Value { return keepNaN(x, x.Greater(0).Select(1, alpha)) })}),
	withDerivative(
		Op{Number: 120, Name: "elu", ND4J: "ELU", Doc: "x where x > 0, else alpha·(eˣ − 1)", Types: floating, Params: optional("alpha", 1), ULP: 3,
			Formula: binary(func(x, alpha vec.Value) vec.Value { return x.Greater(0).Select(x, formula.Expm1(x).Mul(alpha)) })},
		Op{Doc: "1 where x > 0, else alpha·eˣ", ULP: 3,
			Formula: binary(func(x, alpha vec.Value) vec.Value { return x.Greater(0).Select(1, formula.Exp(x).Mul(alpha)) })}),
	withDerivative(
		Op{Number: 122, Name: "selu", ND4J: "SELU", Doc: "λx where x > 0, else λα·(eˣ − 1), with λ ≈ 1.0507 and α ≈ 1.6733", Types: floating, ULP: 3,
			Formula: unary(func(x vec.Value) vec.Value {
				return x.Greater(0).Select(x.Mul(seluScale), formula.Expm1(x).Mul(seluScale*seluAlpha))
			})},
		Op{Doc: "λ where x > 0, else λα·eˣ", ULP: 3,
			Formula: unary(func(x vec.Value) vec.Value {
				return x.Greater(0).Select(seluScale, formula.Exp(x).Mul(seluScale*seluAlpha))
			})}),
	withDerivative(
		Op{Number: 124, Name: "swish", Doc: "x·σ(x)", Types: floating, ULP: 4, Formula: unary(formula.Swish)},
		Op{ULP: 6, Formula: unary(formula.SwishDerivative)}),
	withDerivative(
		Op{Number: 126, Name: "mish", Doc: "x·tanh(softplus x)", Types: floating, ULP: 4, Formula: unary(formula.Mish)},
		Op{ULP: 8, Formula: unary(formula.MishDerivative)}),
	withDerivative(
		Op{Number: 128, Name: "gelu", Doc: "½x·(1 + erf(x/√2))", Types: floating, ULP: 6, Formula: unary(formula.Gelu)},
		Op{ULP: 6, Formula: unary(formula.GeluDerivative)}),
	withDerivative(
		Op{Number: 130, Name: "gelu_tanh", Doc: "½x·(1 + tanh(√(2/π)·(x + 0.044715x³)))", Types: floating, ULP: 4, Formula: unary(formula.GeluTanh)},
		Op{ULP: 6, Formula: unary(formula.GeluTanhDerivative)}),
	withDerivative(
		Op{Number: 132, Name: "rectified_tanh", Doc: "max(0, tanh x)", Types: floating, ULP: 4,
			Formula: unary(func(x vec.Value) vec.Value { return formula.Tanh(x.Const(0).Max(x)) })},
		Op{Doc: "1 − tanh² x where x > 0, else 0", ULP: 4,
			Formula: unary(func(x vec.Value) vec.Value {
				return x.LessEqual(0).Select(0, formula.TanhDerivative(x.Const(0).Max(x)))
			})}),
	withDerivative(
		Op{Number: 134, Name: "rational_tanh", Doc: "1.7159·sign(d)·(1 − 1/(1 + |d| + d² + 1.41645d⁴)), with d = 2x/3", Types: floating, ULP: 5,
			Formula: unary(formula.RationalTanh)},
		Op{ULP: 10, Formula: unary(formula.RationalTanhDerivative)}),
	withDerivative(
		Op{Number: 136, Name: "gelu_sigmoid", ND4J: "GELU", Doc: "x·σ(1.702x)", Types: floating, ULP: 4, Formula: unary(formula.GeluSigmoid)},
		Op{ULP: 6, Formula: unary(formula.GeluSigmoidDerivative)}),
	[]Op{
		{Number: 138, Name: "scaled_tanh", Doc: "a·tanh(b·x)", Types: floating, Params: append(optional("a", 1.7159), optional("b", 2.0/3)...), ULP: 6,
			Formula: ternary(func(x, a, b vec.Value) vec.Value { return formula.Tanh(x.Mul(b)).Mul(a) })},
	},
)...)

// withDerivative gives the derivative the next number, and the activation's names, types and parameters.
func withDerivative(activation, derivative Op) []Op {
	derivative.Number, derivative.Name = activation.Number+1, activation.Name+"_derivative"
	derivative.Types, derivative.Params = activation.Types, activation.Params
	if activation.ND4J != "" {
		derivative.ND4J = activation.ND4J + "Derivative"
	}
	if derivative.Doc == "" {
		derivative.Doc = "the derivative of " + activation.Name
	}
	return []Op{activation, derivative}
}

func softsign(x vec.Value) vec.Value {
	x = x.Clamp(-0x1p60, 0x1p60)
	return x.Div(x.Abs().Add(1))
}

func softsignDerivative(x vec.Value) vec.Value {
	// At the limit the result is 0, and the first quotient is not yet subnormal.
	limit := 0x1p100
	if x.Type == vec.F64 {
		limit = 0x1p1000
	}
	sum := x.Const(limit).Min(x.Abs()).Add(1)
	return x.Const(1).Div(sum).Div(sum)
}
