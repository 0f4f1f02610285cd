package vec

import (
	"math"

	"ndops/native/kernel"
)

// And is the bitwise and of two integers, or of two masks.
func (v Value) And(w any) Value { return v.bitwise("and", w) }

// Or is the bitwise or of two integers, or of two masks.
func (v Value) Or(w any) Value { return v.bitwise("or", w) }

// Xor is the bitwise exclusive or of two integers, or of two masks.
func (v Value) Xor(w any) Value { return v.bitwise("xor", w) }

// AndNot is v and not w, for integers or masks.
func (v Value) AndNot(w any) Value { return v.bitwise("andnot", w) }

// Xor3 is v ^ w ^ u, which some processors do at once.
func (v Value) Xor3(w, u any) Value {
	if v.graph.isa == kernel.AVX512 {
		return v.ternary(truthA^truthB^truthC, w, u)
	}
	return v.Xor(w).Xor(u)
}

// The truth tables of ternary's three operands. A bitwise expression of them is its own truth table.
const truthA, truthB, truthC = 0xf0, 0xcc, 0xaa

// ternary is any bitwise function of three integers, on AVX-512.
func (v Value) ternary(truth uint64, w, u any) Value {
	return v.graph.record(node{prim: "ternary", typ: v.Type, number: truth}, v, v.Const(w), v.Const(u))
}

func (v Value) bitwise(prim string, w any) Value {
	if v.Type.Kind == mask {
		w = w.(Value).resize(v.Type.Bits)
	}
	return v.apply(prim, w)
}

// Not inverts an integer or a mask.
func (v Value) Not() Value {
	if v.Type.Kind == mask && !v.avx2() {
		return v.apply("not")
	}
	return v.apply("xor", v.graph.Bits(v.Type, ^uint64(0)))
}

// resize fits a mask to lanes of another width, which takes work where masks are vectors.
func (v Value) resize(bits int) Value {
	t := Type{mask, bits}
	if v.avx2() && t != v.Type {
		return v.graph.record(node{prim: "convert", typ: t}, v)
	}
	v.Type = t
	return v
}

// Shl shifts left by n, an int or a Value whose bits count as unsigned. Counts past the width give 0.
func (v Value) Shl(n any) Value { return v.shift("shl", n) }

// Shr shifts right by n, filling with the sign if v is signed.
func (v Value) Shr(n any) Value { return v.shift("shr", n) }

func (v Value) shift(prim string, n any) Value {
	count, variable := n.(Value)
	switch {
	case v.simd() && (v.Type.Bits == 8 || v.Type.Bits == 16 && variable && v.avx2()):
		wide := Type{v.Type.Kind, 16}
		if variable {
			if v.avx2() {
				wide.Bits = 32
			}
			n = count.Bits().Convert(wide)
		}
		return v.Convert(wide).shift(prim, n).Convert(v.Type)
	case v.avx2() && v.Type == I64 && prim == "shr":
		sign := v.Less(0).As(U64)
		if n == 63 {
			return sign.As(I64)
		}
		return v.Bits().Xor(sign).Shr(n).Xor(sign).As(I64)
	case variable:
		return v.graph.record(node{prim: prim, typ: v.Type}, v, count.Bits())
	}
	return v.graph.record(node{prim: prim, typ: v.Type, number: uint64(n.(int))}, v)
}

func (v Value) compare(prim string, w any) Value {
	y := v.Const(w)
	if v.avx2() && v.Type.IsInteger() {
		switch {
		case prim == "ne":
			return v.Equal(y).Not()
		case prim == "le":
			return y.Less(v).Not()
		case prim == "lt" && v.Type.Kind == Uint:
			return v.Xor(v.signBit()).As(v.Type.Signed()).Less(y.Xor(v.signBit()).As(v.Type.Signed()))
		}
	}
	return v.graph.record(node{prim: prim, typ: Type{mask, v.Type.Bits}}, v, y)
}

// Equal is the mask of v = w.
func (v Value) Equal(w any) Value { return v.compare("eq", w) }

// NotEqual is the mask of v ≠ w, the one comparison that a NaN satisfies.
func (v Value) NotEqual(w any) Value { return v.compare("ne", w) }

// Less is the mask of v < w.
func (v Value) Less(w any) Value { return v.compare("lt", w) }

// LessEqual is the mask of v ≤ w.
func (v Value) LessEqual(w any) Value { return v.compare("le", w) }

// Greater is the mask of v > w.
func (v Value) Greater(w any) Value { return v.Const(w).Less(v) }

// GreaterEqual is the mask of v ≥ w.
func (v Value) GreaterEqual(w any) Value { return v.Const(w).LessEqual(v) }

// IsNaN is the mask of the lanes that are NaN.
func (v Value) IsNaN() Value { return v.NotEqual(v) }

// Select is a in the lanes of the mask v, and b in the others. At least one of them is a Value.
func (v Value) Select(a, b any) Value {
	like, ok := a.(Value)
	if !ok {
		like = b.(Value)
	}
	return v.graph.record(node{prim: "select", typ: like.Type}, v.resize(like.Type.Bits), like.Const(a), like.Const(b))
}

// OrNaNOf is v, but a NaN in the lanes where w is one.
func (v Value) OrNaNOf(w Value) Value {
	if v.avx2() { // a mask's ones are a NaN, and a blend costs up to three instructions
		return v.Bits().Or(w.IsNaN().As(v.Type.Unsigned())).As(v.Type)
	}
	return w.Equal(w).Select(v, w)
}

// Indicator is 1 in the lanes of the mask v and 0 in the others, in type t. In U8 that is a stored bool.
func (v Value) Indicator(t Type) Value { return v.Select(v.graph.Const(t, 1), 0) }

// IsMask reports whether v is the outcome of a comparison.
func (v Value) IsMask() bool { return v.Type.Kind == mask }

// IsInf is the mask of the lanes that are infinite.
func (v Value) IsInf() Value { return v.Abs().Equal(math.Inf(1)) }

// IsFinite is the mask of the lanes that are neither infinite nor NaN.
func (v Value) IsFinite() Value { return v.Abs().Less(math.Inf(1)) }
