package vec

import "ndops/native/vec/ir"

// An operand of type any is a Value or Var of the receiver's type, or an int, uint64 or float64 constant.

func (v Value) apply(op ir.Op, operands ...any) Value {
	others := make([]Value, len(operands))
	for i, o := range operands {
		others[i] = v.Const(o)
	}
	return v.lanewise(ir.Node{Op: op, Type: v.Type}, others...)
}

// Add is v + w. Integers wrap around.
func (v Value) Add(w any) Value {
	if v.Type.Kind == Float && v.node.IsConst(1<<(v.Type.Bits-1)) { // −0 changes nothing, not even the sign of a zero
		return v.Const(w).Now()
	}
	return v.apply(ir.Add, w)
}

// Sub is v − w.
func (v Value) Sub(w any) Value { return v.apply(ir.Sub, w) }

// Mul is v · w, never fused with a later addition.
func (v Value) Mul(w any) Value {
	if v.IsComplex() {
		return v.complexProduct(v.Const(w))
	}
	if v.has(ir.Mul) {
		return v.apply(ir.Mul, w)
	}
	a, b := v.As(U64), v.Const(w).As(U64)
	return a.Shr(32).Mul32(b).Add(a.Mul32(b.Shr(32))).Shl(32).Add(a.Mul32(b)).As(v.Type)
}

// Mul32 is the full product of the low 32 bits of two U64 values.
func (v Value) Mul32(w any) Value { return v.apply(ir.Mul32, w) }

// MulHigh is the upper half of the full product of two U64 values.
func (v Value) MulHigh(w any) Value {
	u := v.Const(w)
	if v.has(ir.Call) {
		return Call(U64, "scalar.MulHigh", v, u)
	}
	middle := v.Shr(32).Mul32(u).Add(v.Mul32(u).Shr(32))
	other := v.Mul32(u.Shr(32)).Add(middle.And(1<<32 - 1))
	return v.Shr(32).Mul32(u.Shr(32)).Add(middle.Shr(32)).Add(other.Shr(32))
}

// Div is v / w, for floats.
func (v Value) Div(w any) Value { return v.apply(ir.Div, w) }

// MulAdd is v·w + c, rounded once.
func (v Value) MulAdd(w, c any) Value { return v.apply(ir.MulAdd, w, c) }

// MulSub is v·w − c, rounded once.
func (v Value) MulSub(w, c any) Value { return v.apply(ir.MulSub, w, c) }

// NegMulAdd is c − v·w, rounded once.
func (v Value) NegMulAdd(w, c any) Value { return v.apply(ir.NegMulAdd, w, c) }

// AddProduct is v + a·b. Unlike MulAdd it rounds twice where that is much quicker, so its bits depend on the target.
func (v Value) AddProduct(a, b any) Value {
	if v.Type.IsInteger() {
		return v.Add(v.Const(a).Mul(b))
	}
	return v.Const(a).apply(ir.AddProduct, b, v)
}

// Sqrt is the correctly rounded square root.
func (v Value) Sqrt() Value { return v.apply(ir.Sqrt) }

// Round rounds to the nearest whole number, ties to even.
func (v Value) Round() Value { return v.apply(ir.Round) }

// Floor rounds down.
func (v Value) Floor() Value { return v.apply(ir.Floor) }

// Ceil rounds up.
func (v Value) Ceil() Value { return v.apply(ir.Ceil) }

// Trunc rounds towards zero.
func (v Value) Trunc() Value { return v.apply(ir.Trunc) }

// Min is v if v < w, else w: so w if either is NaN.
func (v Value) Min(w any) Value {
	if !v.has(ir.Min) {
		return v.Less(w).Select(v, w)
	}
	return v.apply(ir.Min, w)
}

// Max is v if v > w, else w: so w if either is NaN.
func (v Value) Max(w any) Value {
	if !v.has(ir.Max) {
		return v.Greater(w).Select(v, w)
	}
	return v.apply(ir.Max, w)
}

// Clamp limits v to [low, high], and keeps a NaN.
func (v Value) Clamp(low, high any) Value { return v.Const(high).Min(v.Const(low).Max(v)) }

func (v Value) signBit() Value { return v.Graph().Bits(v.Type.Unsigned(), 1<<(v.Type.Bits-1)) }

// Neg is −v.
func (v Value) Neg() Value {
	if v.IsComplex() {
		return v.EachPart(Value.Neg)
	}
	if v.Type.Kind == Float {
		return v.Bits().Xor(v.signBit()).As(v.Type)
	}
	return v.Const(0).Sub(v)
}

// Abs is |v|. The smallest signed integer stays as it is.
func (v Value) Abs() Value {
	switch v.Type.Kind {
	case Float:
		return v.Bits().And(uint64(1)<<(v.Type.Bits-1) - 1).As(v.Type)
	case Int:
		return v.Max(v.Neg())
	}
	return v.Now()
}

// FlipSign is v, negated where the sign bit of the float w is set.
func (v Value) FlipSign(w Value) Value {
	if v.has(ir.Bitwise3) {
		return v.Bits().bitwise3(truthA^truthB&truthC, w.Bits(), w.signBit()).As(v.Type)
	}
	return v.Bits().Xor(w.Bits().And(w.signBit())).As(v.Type)
}

// CopySign is |v| with the sign bit of the float w.
func (v Value) CopySign(w Value) Value {
	if v.has(ir.Bitwise3) {
		return v.Bits().bitwise3(truthA&^truthC|truthB&truthC, w.Bits(), w.signBit()).As(v.Type)
	}
	return v.Abs().FlipSign(w)
}

// NegAbs is −|v|, for a float.
func (v Value) NegAbs() Value { return v.Bits().Or(v.signBit()).As(v.Type) }

// Scale is v·2ⁿ, rounded once, for a float n that is whole. It needs 2⁻²⁰ ≤ |v| ≤ 2²⁰ (or zero, or NaN),
// and |n| ≤ 200 for F32 or 2000 for F64.
func (v Value) Scale(n Value) Value {
	if v.has(ir.Scale) {
		return v.apply(ir.Scale, n)
	}
	// Adding 1.5·2^mantissa leaves n, plus twice the exponent bias, in the low bits.
	fraction := v.Type.MantissaBits()
	twice := n.Add(3<<(fraction-1) + 1<<(v.Type.Bits-fraction-1) - 2).Bits()
	half := twice.Shr(1)
	return v.Mul(half.Shl(fraction).As(v.Type)).Mul(twice.Sub(half).Shl(fraction).As(v.Type))
}

// Polynomial is c[0] + c[1]·v + c[2]·v² + …, by Horner's rule.
func (v Value) Polynomial(c ...float64) Value {
	p := v.Const(c[len(c)-1])
	for i := len(c) - 2; i >= 0; i-- {
		p = p.MulAdd(v, c[i])
	}
	return p
}

// Lookup is table[v mod len(table)], as a float as wide as the integer v. The length is a power of two.
// Up to 8 F32 entries stay in a register on every target; longer tables may cost a gather.
func (v Value) Lookup(table ...float64) Value {
	t := Type{Kind: Float, Bits: v.Type.Bits}
	bits := make([]uint64, len(table))
	for i, c := range table {
		bits[i] = floatBits(t, c)
	}
	return v.And(len(table) - 1).lanewise(ir.Node{Op: ir.Lookup, Type: t, Data: t.Pack(bits...)})
}
