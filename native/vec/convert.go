package vec

import "ndops/native/vec/ir"

// As reinterprets the bits of v as another type of the same width.
func (v Value) As(t Type) Value {
	switch {
	case t.Bits != v.Type.Bits:
		panic("vec: As between types of different widths")
	case t == v.Type:
		return v.Now()
	case v.node.Op == ir.Const:
		return v.Graph().Bits(t, v.node.Number)
	case v.node.Op == ir.As && v.node.Args[0].Type == t && v.node.Args[0].Op != ir.Var:
		return Value{t, v.in, v.node.Args[0]}
	}
	return v.lanewise(ir.Node{Op: ir.As, Type: t})
}

// Bits reinterprets v as an unsigned integer.
func (v Value) Bits() Value { return v.As(v.Type.Unsigned()) }

// Convert gives the value of v in type t. Floats round to nearest and integers wrap around.
// A float becomes an integer by truncation to I32, or to I64 for U32 and wider, where NaN and
// values out of range give the smallest integer. F16 converts to and from F32 only.
func (v Value) Convert(t Type) Value {
	from := v.Type
	switch {
	case from == t:
		return v.Now()
	case t.Kind == Complex:
		return v.toComplex(t)
	case from.IsInteger() && t.IsInteger() && from.Bits == t.Bits:
		return v.As(t)
	case from.IsInteger() && t.Kind == Float && !v.in.Target.Has(ir.Convert, from, t):
		return v.integerToFloat(t)
	case from.Kind == Float && t.IsInteger():
		return v.floatToInteger(t)
	}
	return v.convert(t)
}

func (v Value) convert(t Type) Value { return v.lanewise(ir.Node{Op: ir.Convert, Type: t}) }

func (v Value) integerToFloat(t Type) Value {
	switch {
	case v.Type.Bits < 32:
		return v.Convert(I32).convert(t)
	case v.Type == U32:
		return v.through(F64, func(part func(Value) Value) Value {
			return part(v).Convert(U64).Or(floatBits(F64, 0x1p52)).As(F64).Sub(0x1p52).Convert(t)
		})
	case t == F32:
		return v.Sticky64().Convert(F32)
	}
	// Each half sits exactly in the fraction of a float, so only their sum rounds.
	offset, exponent := 0x1p84+0x1p52, floatBits(F64, 0x1p84)
	if v.Type == I64 {
		offset, exponent = offset+0x1p63, exponent|1<<31
	}
	high := v.Bits().Shr(32).Xor(exponent).As(F64).Sub(offset)
	return high.Add(v.Bits().And(1<<32 - 1).Or(floatBits(F64, 0x1p52)).As(F64))
}

// FoldLowBits rounds an integer to odd: it clears the low bits, and if any was set, sets the one above them.
func (v Value) FoldLowBits(count int) Value {
	low := 1<<count - 1
	return v.Or(v.And(low).Add(low)).AndNot(low)
}

// Sticky64 converts a 64-bit integer to an F64 that rounds to a narrower float as the integer does.
func (v Value) Sticky64() Value {
	bits := v.Bits()
	if v.Type == I64 {
		bits = bits.Add(uint64(1) << 52)
	}
	return bits.Shr(53).Equal(0).Select(v, v.FoldLowBits(64-53)).Convert(F64)
}

// truncateToI64 converts an F64. Without an instruction for it, each half is read from the fraction of a float.
func (v Value) truncateToI64() Value {
	if v.in.Target.Has(ir.Convert, F64, I64) {
		return v.convert(I64)
	}
	whole := v.Trunc()
	high := whole.Mul(0x1p-32).Floor()
	low := high.NegMulAdd(0x1p32, whole).Add(0x1p52).Bits().And(1<<32 - 1)
	return v.Abs().Less(0x1p63).Select(high.Add(F64.Rounder()).Bits().Shl(32).Or(low), uint64(1)<<63).As(I64)
}

func (v Value) floatToInteger(t Type) Value {
	if t.Bits < 32 || t == I32 {
		return v.convert(I32).Convert(t)
	}
	if t == U64 {
		x := v.Convert(F64)
		return x.GreaterEqual(0x1p63).Select(x.Sub(0x1p63).truncateToI64().Bits().Xor(uint64(1)<<63), x.truncateToI64().Bits())
	}
	return v.through(F64, func(part func(Value) Value) Value { return part(v).Convert(F64).truncateToI64().Convert(t) })
}

// through computes something of v by way of a wider type. If that would overfill a vector, it takes a part at a time.
func (v Value) through(wide Type, compute func(part func(Value) Value) Value) Value {
	most := v.in.Target.Lanes(wide)
	if v.Lanes() <= most {
		return compute(func(whole Value) Value { return whole })
	}
	var from func(first, lanes int) Value
	from = func(first, lanes int) Value {
		if lanes > most {
			return from(first, lanes/2).Join(from(first+lanes/2, lanes/2))
		}
		return compute(func(whole Value) Value { return whole.Slice(first, lanes) })
	}
	return from(0, v.Lanes())
}
