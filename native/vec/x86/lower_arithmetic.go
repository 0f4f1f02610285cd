package x86

import (
	"math"
	"slices"
	"strings"

	"ndops/native/vec/ir"
)

func stem(op ir.Op) string { return strings.ToUpper(string(op)) }

// widened finds the additions to a float64 variable in loops that also convert from float32. On AMD's processors the
// adders are busy with those conversions, so AVX2 does such an addition on a multiplier, as x·1 + sum.
func widened(f *ir.Function) map[*ir.Node]bool {
	found := map[*ir.Node]bool{}
	ir.Walk(f.Body, func(holder *ir.Node) {
		widens := false
		for _, n := range holder.Body {
			widens = widens || n.Op == ir.Convert && n.Type == ir.F64 && n.Args[0].Type == ir.F32
			if widens && n.Op == ir.Add && n.Type == ir.F64 && n.Args[0].Op == ir.Var {
				found[n] = true
			}
		}
	})
	return found
}

// fused emits ±a·b ± c. Which of the instruction's three forms it takes is settled after allocation.
func (l *lowering) fused(op string, n *ir.Node, a, b, c operand) operand {
	return l.emit(op+anyForm+precision(n.Type), 0b111, 0b111, a, b, c, l.like(n))
}

func (l *lowering) float(n *ir.Node) operand {
	x, p := l.Values(n.Args), precision(n.Type)
	op := "V" + stem(n.Op) + p
	switch n.Op {
	case ir.Add, ir.Mul:
		if l.widened[n] && !l.evex {
			return l.fused("VFMADD", n, x[1], l.held(splat(ir.F64, math.Float64bits(1)), size(n)), x[0])
		}
		return l.commutative(op, x[1], x[0], l.like(n))
	case ir.Sub, ir.Div, ir.Min, ir.Max:
		return l.op(op, x[1], x[0], l.like(n))
	case ir.Sqrt:
		return l.op(op, x[0], l.like(n))
	case ir.MulAdd, ir.AddProduct:
		return l.fused("VFMADD", n, x[0], x[1], x[2])
	case ir.MulSub:
		return l.fused("VFMSUB", n, x[0], x[1], x[2])
	case ir.NegMulAdd:
		return l.fused("VFNMADD", n, x[0], x[1], x[2])
	case ir.Round, ir.Floor, ir.Ceil, ir.Trunc:
		const quietly = 8
		mode := slices.Index([]ir.Op{ir.Round, ir.Floor, ir.Ceil, ir.Trunc}, n.Op)
		return l.op(either(l.evex, "VRNDSCALE", "VROUND")+p, number(quietly+mode), x[0], l.like(n))
	case ir.Scale:
		return l.op("VSCALEF"+p, x[1], x[0], l.like(n))
	case ir.ScaleDown:
		const notLess = 5
		kept := l.op("VCMP"+p, number(notLess), x[2], x[1], l.newMask())
		return l.op("VSCALEF"+p+".Z", x[1], x[0], kept, l.like(n))
	case ir.Mantissa:
		const fromThreeQuartersAndNaNIfNegative = 0b1111
		return l.op("VGETMANT"+p, number(fromThreeQuartersAndNaNIfNegative), x[0], l.like(n))
	case ir.Exponent:
		return l.op("VGETEXP"+p, x[0], l.like(n))
	}
	panic(unsupported(n))
}

func (l *lowering) integer(n *ir.Node) operand {
	x, w, signed := l.Values(n.Args), width(n.Type.Bits), n.Type.Kind == ir.Int
	switch n.Op {
	case ir.Add:
		return l.commutative("VPADD"+w, x[1], x[0], l.like(n))
	case ir.Sub:
		return l.op("VPSUB"+w, x[1], x[0], l.like(n))
	case ir.Mul:
		if n.Type.Bits == 8 {
			return l.multiplyBytes(n, x[0], x[1])
		}
		return l.commutative("VPMULL"+w, x[1], x[0], l.like(n))
	case ir.Mul32:
		return l.commutative("VPMULUDQ", x[1], x[0], l.like(n))
	case ir.Min, ir.Max:
		return l.commutative("VP"+stem(n.Op)+either(signed, "S", "U")+w, x[1], x[0], l.like(n))
	case ir.Shl:
		return l.inRegisters("VPSLL"+w, number(min(n.Number, 64)), x[0], l.like(n))
	case ir.Shr:
		return l.inRegisters(either(signed, "VPSRA", "VPSRL")+w, number(min(n.Number, 64)), x[0], l.like(n))
	case ir.ShlBy:
		return l.op("VPSLLV"+w, x[1], x[0], l.like(n))
	case ir.ShrBy:
		return l.op(either(signed, "VPSRAV", "VPSRLV")+w, x[1], x[0], l.like(n))
	}
	panic(unsupported(n))
}

// multiplyBytes takes the even bytes and the odd ones as words.
func (l *lowering) multiplyBytes(n *ir.Node, a, b operand) operand {
	keep := func(bits uint64, v operand) operand {
		return l.commutative(l.logic("AND"), l.held(splat(ir.U16, bits), size(n)), v, l.like(n))
	}
	odd := l.commutative("VPMULLW", keep(0xff00, b), l.inRegisters("VPSRLW", number(8), a, l.like(n)), l.like(n))
	even := keep(0x00ff, l.commutative("VPMULLW", a, b, l.like(n)))
	return l.commutative(l.logic("OR"), odd, even, l.like(n))
}

func (l *lowering) bitwise(n *ir.Node) operand {
	x, name := l.Values(n.Args), either(n.Op == ir.AndNot, "ANDN", stem(n.Op))
	switch {
	case l.evex && n.Type.Kind == ir.Mask:
		return l.inRegisters("K"+name+"Q", append(x, l.newMask())...)
	case n.Op == ir.Not:
		return l.commutative(l.logic("XOR"), l.held(splat(ir.U8, 0xff), size(n)), x[0], l.like(n))
	case n.Op == ir.AndNot:
		return l.op(l.logic(name), x[0], x[1], l.like(n))
	case n.Op == ir.Bitwise3:
		return l.emit("VPTERNLOGD", 0b1, 0b100, number(n.Number), x[2], x[1], x[0], l.like(n))
	}
	return l.commutative(l.logic(name), x[1], x[0], l.like(n))
}

// The predicates of VCMPPS and VPCMP.
const equal, less, lessOrEqual, notEqual, greaterOrEqual, greater = 0, 1, 2, 4, 13, 14

func (l *lowering) compare(n *ir.Node) operand {
	x, t := l.Values(n.Args), n.Args[0].Type
	predicate := number(map[ir.Op]int{ir.Equal: equal, ir.Less: less, ir.LessEqual: lessOrEqual, ir.NotEqual: notEqual}[n.Op])
	switch {
	case t.Kind == ir.Float:
		return l.commutative("VCMP"+precision(t), predicate, x[1], x[0], l.like(n)) // with the predicate mirrored
	case l.evex:
		return l.op("VPCMP"+either(t.Kind == ir.Uint, "U", "")+width(t.Bits), predicate, x[1], x[0], l.like(n))
	case n.Op == ir.Equal:
		return l.commutative("VPCMPEQ"+width(t.Bits), x[1], x[0], l.like(n))
	}
	return l.op("VPCMPGT"+width(t.Bits), x[0], x[1], l.like(n))
}

func (l *lowering) blend(n *ir.Node) operand {
	x, chosen, otherwise := l.Values(n.Args), n.Args[1], n.Args[2]
	switch {
	case l.evex && otherwise.IsConst(0):
		return l.op(maskedMove(n.Type)+".Z", x[1], x[0], l.like(n))
	case l.evex:
		return l.op("VPBLENDM"+width(n.Type.Bits), x[1], x[2], x[0], l.like(n))
	case otherwise.IsConst(0) && chosen.IsConst(n.Type.Ones()):
		return l.Alias(n.Args[0])
	case otherwise.IsConst(0):
		return l.commutative("VPAND", x[1], x[0], l.like(n))
	case chosen.IsConst(0):
		return l.op("VPANDN", x[2], x[0], l.like(n))
	}
	return l.emit(either(n.Type.Bits < 32, "VPBLENDVB", "VBLENDV"+precision(n.Type)), 0b10, 0, x[0], x[1], x[2], l.like(n))
}

func (l *lowering) convert(n *ir.Node) operand {
	from, to, x := n.Args[0].Type, n.Type, l.Value(n.Args[0])
	name := func(t ir.Type) string {
		return map[ir.Type]string{ir.F16: "PH", ir.F32: "PS", ir.F64: "PD", ir.I32: "DQ", ir.U32: "UDQ", ir.I64: "QQ", ir.U64: "UQQ"}[t]
	}
	floats := from.Kind == ir.Float || to.Kind == ir.Float
	op := either(to.IsInteger(), "VCVTT", "VCVT") + name(from) + "2" + name(to)
	switch {
	case from.Bits < to.Bits:
		if !floats {
			op = either(from.Kind == ir.Uint, "VPMOVZX", "VPMOVSX") + width(from.Bits) + width(to.Bits)
		}
		return l.op(op, x.Sized(size(n)*from.Bits/to.Bits), l.like(n))
	case to == ir.F16:
		return l.inRegisters(op, number(0), x, l.like(n))
	case floats && from.Bits > to.Bits && x.Bytes < 64: // Go names the source's size where the destination does not show it
		return l.op(op+either(x.Bytes == 32, "Y", "X"), x, l.like(n))
	case floats:
		return l.op(op, x, l.like(n))
	case l.evex:
		return l.inRegisters("VPMOV"+width(from.Bits)+width(to.Bits), x, l.like(n))
	}
	return l.narrow(n, x)
}

// narrow keeps the low bytes of each lane. AVX2 packs them within each block, and then joins the blocks.
func (l *lowering) narrow(n *ir.Node, x operand) operand {
	var block []byte
	for i := range blockBytes {
		if i%n.Args[0].Type.Size() < n.Type.Size() {
			block = append(block, byte(i))
		}
	}
	kept := len(block)
	order := strings.Repeat(string(block)+strings.Repeat("\x80", blockBytes-kept), 2)
	packed := l.op("VPSHUFB", l.held(constant(order), x.Bytes), x, l.newVector(x.Bytes))
	if x.Bytes == blockBytes {
		return packed
	}
	upper := l.inRegisters("VEXTRACTI128", number(1), packed, l.like(n))
	return l.op("VPUNPCKL"+unpackSuffix(kept), upper, packed.Sized(blockBytes), l.like(n))
}
