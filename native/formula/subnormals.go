package formula

import "ndops/native/vec"

// Many processors take a hundred cycles over a subnormal operand or result, even in a lane that is then
// discarded. So a term that is too small to count is kept normal, or made exactly 0.

// grain is far too small to count beside 1. Its root times the least square that exceeds it is still normal.
func grain(x vec.Value) float64 { return byType(x, 0x1p-68, 0x1p-400) }

// roughSquare is x², or about −grain for a tiny x, at the cost of a product. It serves where a constant is added
// next. The grain moves no rounding that counts: a square that lies halfway between two floats rounds down anyway.
func roughSquare(x vec.Value) vec.Value { return x.MulSub(x, grain(x)) }

// square is x², or 0 for a tiny x, so that x times it is normal or 0 too. It may drop a NaN.
func square(x vec.Value) vec.Value { return positivePart(roughSquare(x)) }

// fineSquare is square for a series in which x² follows x, and so counts for a smaller x.
func fineSquare(x vec.Value) vec.Value {
	return positivePart(x.MulSub(x, byType(x, 0x1p-102, grain(x))))
}

// positivePart is x or 0, and either of them for a NaN. Integers have more ports, but AVX2 has no maximum of long ones.
func positivePart(x vec.Value) vec.Value {
	if x.Type == vec.F32 {
		return x.As(vec.I32).Max(0).As(vec.F32)
	}
	return x.Max(0)
}

// sizeAtLeast is the greater of a size, whose sign bit is clear, and a floor. It keeps a NaN.
func sizeAtLeast(a vec.Value, floor float64) vec.Value {
	if a.Type == vec.F32 {
		return a.As(vec.I32).Max(a.Const(floor).As(vec.I32)).As(vec.F32)
	}
	return atLeast(a, floor)
}

// negligible is a size below which eˣ rounds to 1, even for some hundred times x.
func negligible(x vec.Value) float64 { return byType(x, 0x1p-36, 0x1p-70) }

// saturated is an x from which e⁻ˣ, even some thousand times over, is lost beside 1.
func saturated(x vec.Value) float64 { return byType(x, 25.0, 50.0) }

// exponentFloor is the least x for which eˣ or 2ˣ need be computed, if that is to be added to the given term.
// Only beside a tiny term is it so low that the exponential can be subnormal.
func exponentFloor(term vec.Value, lowest float64) vec.Value {
	return term.Abs().Greater(byType(term, 0x1p-50, 0x1p-400)).Select(term.Const(byType(term, -80, -500)), lowest)
}
