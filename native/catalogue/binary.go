package catalogue

import (
	"ndops/native/formula"
	"ndops/native/op"
	"ndops/native/vec"
)

var (
	integers    = op.Types{Bool: op.Kept, Integer: op.Kept}
	shiftable   = op.Types{Bool: op.ToInt8, Integer: op.Kept}
	truthValues = op.Types{Bool: op.Kept}
)

var _ = define("binary", op.Binary,
	Op{Number: 200, Name: "add", Doc: "x + y", Types: everything, Traits: op.Componentwise,
		Formula: binary(func(x, y vec.Value) vec.Value { return x.Add(y) })},
	Op{Number: 201, Name: "subtract", Doc: "x − y", Types: orComplex(numbers), Traits: op.Componentwise,
		Formula: binary(func(x, y vec.Value) vec.Value { return x.Sub(y) })},
	Op{Number: 202, Name: "multiply", Doc: "x · y", Types: everything,
		Formula: binary(func(x, y vec.Value) vec.Value { return x.Mul(y) })},
	Op{Number: 203, Name: "divide", Aliases: aliases("true_divide"), Doc: "x / y", Types: fractional,
		Formula: binary(func(x, y vec.Value) vec.Value { return x.Div(y) }), OfComplex: binary(formula.ComplexDivide)},
	Op{Number: 204, Name: "maximum", ND4J: "Max", Doc: "the greater of x and y; NaN if either is", Types: everything, Formula: binary(maximum)},
	Op{Number: 205, Name: "minimum", ND4J: "Min", Doc: "the lesser of x and y; NaN if either is", Types: everything, Formula: binary(minimum)},
	Op{Number: 206, Name: "mod", Aliases: aliases("remainder"), ND4J: "Mod, FloorMod", Doc: "the remainder of x / y, with the sign of y", Types: boolAsInt8,
		Formula: binary(func(x, y vec.Value) vec.Value { _, r := floorDivide(x, y); return r })},
	Op{Number: 207, Name: "fmod", ND4J: "FMod", Doc: "the remainder of x / y, with the sign of x", Types: boolAsInt8,
		Formula: binary(func(x, y vec.Value) vec.Value { _, r := truncateDivide(x, y); return r })},
	Op{Number: 208, Name: "floor_divide", ND4J: "FloorDiv", Doc: "⌊x / y⌋", Types: boolAsInt8,
		Formula: binary(func(x, y vec.Value) vec.Value { q, _ := floorDivide(x, y); return q })},
	Op{Number: 209, Name: "copyto", ND4J: "Copy, Set", Doc: "y, broadcast against x", Types: everything, Traits: op.Passes, OwnPython: true},

	Op{Number: 210, Name: "logical_and", ND4J: "And", Doc: "x ≠ 0 and y ≠ 0", Types: truthValues, Traits: op.Logical,
		Formula: binary(func(x, y vec.Value) vec.Value { return x.And(y) })},
	Op{Number: 211, Name: "logical_or", ND4J: "Or", Doc: "x ≠ 0 or y ≠ 0", Types: truthValues, Traits: op.Logical,
		Formula: binary(func(x, y vec.Value) vec.Value { return x.Or(y) })},
	Op{Number: 212, Name: "logical_xor", ND4J: "Xor", Doc: "x ≠ 0 or y ≠ 0, but not both", Types: truthValues, Traits: op.Logical,
		Formula: binary(func(x, y vec.Value) vec.Value { return x.Xor(y) })},
	Op{Number: 213, Name: "bitwise_and", Doc: "x & y", Types: integers,
		Formula: binary(func(x, y vec.Value) vec.Value { return x.And(y) })},
	Op{Number: 214, Name: "bitwise_or", Doc: "x | y", Types: integers,
		Formula: binary(func(x, y vec.Value) vec.Value { return x.Or(y) })},
	Op{Number: 215, Name: "bitwise_xor", Doc: "x ^ y", Types: integers,
		Formula: binary(func(x, y vec.Value) vec.Value { return x.Xor(y) })},
	Op{Number: 216, Name: "left_shift", Aliases: aliases("bitwise_left_shift"), ND4J: "ShiftLeft", Doc: "x << y; 0 if y is negative or past the width", Types: shiftable,
		Formula: binary(func(x, y vec.Value) vec.Value { return x.Shl(y) })},
	Op{Number: 217, Name: "right_shift", Aliases: aliases("bitwise_right_shift"), ND4J: "ShiftRight", Doc: "x >> y; only the sign if y is negative or past the width", Types: shiftable,
		Formula: binary(func(x, y vec.Value) vec.Value { return x.Shr(y) })},

	Op{Number: 220, Name: "squared_difference", ND4J: "SquaredSubtract", Doc: "(x − y)²", Types: numbers, ULP: 2.5,
		Formula: binary(func(x, y vec.Value) vec.Value { return x.Sub(y).Mul(x.Sub(y)) })},
	Op{Number: 221, Name: "safe_divide", Doc: "x / y, or 0 where y = 0", Types: fractional,
		Formula: binary(func(x, y vec.Value) vec.Value { return y.NotEqual(0).Select(x.Div(y), 0) })},
	Op{Number: 222, Name: "axpy", Doc: "alpha·x + y", Types: orComplex(numbers), Params: required("alpha"),
		Formula: ternary(func(x, y, alpha vec.Value) vec.Value {
			if x.Type.Kind == vec.Float {
				return x.MulAdd(alpha, y)
			}
			return x.Mul(alpha).Add(y)
		})},
	Op{Number: 223, Name: "abs_maximum", ND4J: "AMax", Doc: "whichever of x and y has the greater magnitude, x on a tie; NaN if either is", Types: reals,
		Formula: binary(func(x, y vec.Value) vec.Value { return orNaN(magnitude(y).Greater(magnitude(x)), y).Select(y, x) })},
	Op{Number: 224, Name: "abs_minimum", ND4J: "AMin", Doc: "whichever of x and y has the lesser magnitude, x on a tie; NaN if either is", Types: reals,
		Formula: binary(func(x, y vec.Value) vec.Value { return orNaN(magnitude(y).Less(magnitude(x)), y).Select(y, x) })},
	Op{Number: 225, Name: "fmax", Doc: "the greater of x and y, leaving NaN out", Types: everything, Formula: binary(highest.skippingNaN().pick)},
	Op{Number: 226, Name: "fmin", Doc: "the lesser of x and y, leaving NaN out", Types: everything, Formula: binary(lowest.skippingNaN().pick)},
	Op{Number: 227, Name: "truncate_divide", ND4J: "TruncateDiv", Doc: "trunc(x / y)", Types: boolAsInt8, Formula: binary(truncatedQuotient)},
	Op{Number: 228, Name: "ieee_remainder", ND4J: "Remainder", Doc: "x − n·y, with n the whole number nearest to x / y, the even one on a tie", Types: floating,
		Formula: binary(nearestRemainder)},
)

var _ = define("ternary", op.Ternary,
	Op{Number: 300, Name: "where", Doc: "y where x is true, else w", Types: everything, Traits: op.Selects, OwnPython: true, Formula: ternary(choose)},
	Op{Number: 301, Name: "clip", ND4J: "ClipByValue", Doc: "min(max(x, y), w)", Types: everything, OwnPython: true,
		Formula: ternary(func(x, low, high vec.Value) vec.Value { return minimum(maximum(x, low), high) })},
)

func choose(truth, x, y vec.Value) vec.Value { return truth.NotEqual(0).Select(x, y) }

func maximum(x, y vec.Value) vec.Value {
	if x.IsComplex() {
		return highest.pick(x, y)
	}
	return keepNaN(x, x.Max(y))
}

func minimum(x, y vec.Value) vec.Value {
	if x.IsComplex() {
		return lowest.pick(x, y)
	}
	return keepNaN(x, x.Min(y))
}

// keepNaN is x where that is NaN, and otherwise elsewhere.
func keepNaN(x, otherwise vec.Value) vec.Value {
	if x.Type.Kind != vec.Float {
		return otherwise
	}
	return x.IsNaN().Select(x, otherwise)
}

// orNaN adds the lanes where x is NaN to a mask.
func orNaN(lanes, x vec.Value) vec.Value {
	if x.Type.Kind != vec.Float {
		return lanes
	}
	return lanes.Or(x.IsNaN())
}

// magnitude is |x|, unsigned for an integer so that the smallest one has its own.
func magnitude(x vec.Value) vec.Value {
	if x.Type.Kind == vec.Int {
		return x.Abs().Bits()
	}
	return absolute(x)
}
