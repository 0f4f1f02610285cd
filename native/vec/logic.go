package vec

import (
	"math"

	"ndops/native/vec/ir"
)

// And is the bitwise and of two integers, or of two masks.
func (v Value) And(w any) Value { return v.bitwise(ir.And, w) }

// Or is the bitwise or of two integers, or of two masks.
func (v Value) Or(w any) Value { return v.bitwise(ir.Or, w) }

// Xor is the bitwise exclusive or of two integers, or of two masks.
func (v Value) Xor(w any) Value { return v.bitwise(ir.Xor, w) }

// AndNot is v and not w, for integers or masks.
func (v Value) AndNot(w any) Value { return v.bitwise(ir.AndNot, w) }

// Xor3 is v ^ w ^ u, which some processors do at once.
func (v Value) Xor3(w, u any) Value {
	if v.has(ir.Bitwise3) {
		return v.bitwise3(truthA^truthB^truthC, w, u)
	}
	return v.Xor(w).Xor(u)
}

// The truth tables of bitwise3's three operands. A bitwise expression of them is its own truth table.
const truthA, truthB, truthC = 0xf0, 0xcc, 0xaa

func (v Value) bitwise3(truth uint64, w, u any) Value {
	return v.lanewise(ir.Node{Op: ir.Bitwise3, Type: v.Type, Number: truth}, v.Const(w), v.Const(u))
}

func (v Value) bitwise(op ir.Op, w any) Value {
	if v.IsMask() {
		w = valueOf(w).resize(v.Type)
	}
	return v.apply(op, w)
}

// valueOf is x if that is a Value or a Var, and otherwise the zero Value.
func valueOf(x any) Value {
	if variable, ok := x.(Var); ok {
		return variable.Value
	}
	v, _ := x.(Value)
	return v
}

// Not inverts an integer or a mask.
func (v Value) Not() Value {
	if v.IsMask() {
		return v.apply(ir.Not)
	}
	return v.Xor(v.Type.Ones())
}

// maskOf is the type of the masks for lanes of type t.
func (r *recording) maskOf(t Type) Type {
	if r.Target.VectorMasks {
		return Type{Kind: ir.Mask, Bits: t.Component().Bits}
	}
	return Type{Kind: ir.Mask}
}

// resize fits a mask to lanes of type t, which takes work where masks are vectors.
func (v Value) resize(t Type) Value {
	if mask := v.in.maskOf(t); mask != v.Type {
		return v.convert(mask)
	}
	return v
}

// Shl shifts left by n, an int or a Value whose bits count as unsigned. Counts past the width give 0.
func (v Value) Shl(n any) Value { return v.shift(ir.Shl, ir.ShlBy, n) }

// Shr shifts right by n, filling with the sign if v is signed.
func (v Value) Shr(n any) Value { return v.shift(ir.Shr, ir.ShrBy, n) }

func (v Value) shift(byConstant, byLane ir.Op, n any) Value {
	constant, isConstant := n.(int)
	switch {
	case isConstant && v.has(byConstant):
		return v.lanewise(ir.Node{Op: byConstant, Type: v.Type, Number: uint64(constant)})
	case !isConstant && v.has(byLane):
		return v.lanewise(ir.Node{Op: byLane, Type: v.Type}, valueOf(n).Bits())
	case v.Type == I64: // an unsigned shift of the bits that differ from the sign
		sign := v.Less(0).ones(U64)
		if constant == 63 {
			return sign.As(I64)
		}
		return v.Bits().Xor(sign).Shr(n).Xor(sign).As(I64)
	}
	wide := Type{Kind: v.Type.Kind, Bits: 16}
	if !isConstant {
		if !v.in.Target.Has(byLane, wide, wide) {
			wide.Bits = 32
		}
	}
	return v.through(wide, func(part func(Value) Value) Value {
		count := n
		if !isConstant {
			count = part(valueOf(n)).Bits().Convert(wide)
		}
		return part(v).Convert(wide).shift(byConstant, byLane, count).Convert(v.Type)
	})
}

// ones has all bits set in the lanes of the mask v. It is free where masks are vectors.
func (v Value) ones(t Type) Value { return v.Select(v.Graph().Bits(t, t.Ones()), 0) }

func (v Value) compare(op ir.Op, w any) Value {
	y := v.Const(w)
	switch {
	case v.IsComplex():
		return v.complexCompare(op, y)
	case v.has(op):
		return v.lanewise(ir.Node{Op: op, Type: v.in.maskOf(v.Type)}, y)
	case op == ir.NotEqual:
		return v.Equal(y).Not()
	case op == ir.LessEqual:
		return y.Less(v).Not()
	}
	return v.Xor(v.signBit()).As(v.Type.Signed()).Less(y.Xor(v.signBit()).As(v.Type.Signed()))
}

// Equal is the mask of v = w.
func (v Value) Equal(w any) Value { return v.compare(ir.Equal, w) }

// NotEqual is the mask of v ≠ w, the one comparison that a NaN satisfies.
func (v Value) NotEqual(w any) Value { return v.compare(ir.NotEqual, w) }

// Less is the mask of v < w.
func (v Value) Less(w any) Value { return v.compare(ir.Less, w) }

// LessEqual is the mask of v ≤ w.
func (v Value) LessEqual(w any) Value { return v.compare(ir.LessEqual, w) }

// Greater is the mask of v > w.
func (v Value) Greater(w any) Value { return v.Const(w).Less(v) }

// GreaterEqual is the mask of v ≥ w.
func (v Value) GreaterEqual(w any) Value { return v.Const(w).LessEqual(v) }

// IsNaN is the mask of the lanes that are NaN.
func (v Value) IsNaN() Value { return v.NotEqual(v) }

// Select is a in the lanes of the mask v, and b in the others. At least one of them is a Value.
func (v Value) Select(a, b any) Value {
	like := valueOf(a)
	if like.node == nil {
		like = valueOf(b)
	}
	return v.resize(like.Type).lanewise(ir.Node{Op: ir.Select, Type: like.Type}, like.Const(a), like.Const(b))
}

// OrNaNOf is v, but a NaN in the lanes where w is one.
func (v Value) OrNaNOf(w Value) Value {
	if v.in.Target.VectorMasks { // a mask's ones are a NaN, and a blend costs up to three instructions
		return v.Bits().Or(w.IsNaN().ones(v.Type.Unsigned())).As(v.Type)
	}
	return w.Equal(w).Select(v, w)
}

// Indicator is 1 in the lanes of the mask v and 0 in the others, in type t. In U8 that is a stored bool.
func (v Value) Indicator(t Type) Value { return v.Select(v.Graph().Const(t, 1), 0) }

// IsMask reports whether v is the outcome of a comparison.
func (v Value) IsMask() bool { return v.Type.Kind == ir.Mask }

// IsInf is the mask of the lanes that are infinite.
func (v Value) IsInf() Value { return v.Abs().Equal(math.Inf(1)) }

// IsFinite is the mask of the lanes that are neither infinite nor NaN.
func (v Value) IsFinite() Value { return v.Abs().Less(math.Inf(1)) }
