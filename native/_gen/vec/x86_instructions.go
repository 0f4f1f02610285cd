package vec

import (
	"bytes"
	"strings"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// width is the letter by which x86 names an integer width.
func width(bits int) string { return map[int]string{8: "B", 16: "W", 32: "D", 64: "Q"}[bits] }

func precision(t Type) string { return map[int]string{32: "PS", 64: "PD"}[t.Bits] }

func signedness(t Type, signed, unsigned string) string {
	if t.Kind == Uint {
		return unsigned
	}
	return signed
}

func immediate[T int | uint64](n T) operand.Op { return operand.U8(n) }

// instruction writes the instructions of one primitive and returns its register.
func (l *lowering) instruction(n *node) reg.Register {
	switch n.prim {
	case "and", "or", "xor", "andnot", "not", "ternary":
		return l.bitwise(n)
	case "eq", "ne", "lt", "le":
		return l.compare(n)
	case "select":
		return l.blend(n)
	case "convert":
		return l.convert(n)
	case "lookup":
		return l.lookup(n)
	case "unless":
		l.jumpIfAny(l.register(n.args[0]), l.giveUp)
		return l.overwritable(n.args[1])
	}
	if n.typ.Kind == Float {
		return l.float(n)
	}
	return l.integer(n)
}

func (l *lowering) float(n *node) reg.Register {
	opcode := "V" + strings.ToUpper(n.prim) + precision(n.typ)
	switch n.prim {
	case "add", "mul":
		return l.commutative(opcode, n.args[0], n.args[1])
	case "sub", "div", "min", "max":
		return l.binary(opcode, n.args[0], n.args[1])
	case "scale":
		return l.binary("VSCALEF"+precision(n.typ), n.args[0], n.args[1])
	case "scaledown":
		const notLess = 5
		value, exponent, kept := l.register(n.args[0]), l.register(n.args[1]), l.K()
		least, suffix := l.operand(n.args[2])
		result := l.destination()
		l.Op("VCMP"+precision(n.typ)+suffix, immediate(notLess), least, exponent, kept)
		l.Op("VSCALEF"+precision(n.typ)+".Z", exponent, value, kept, result)
		return result
	case "getmant":
		// Into [0.75, 1.5), and NaN for a negative number.
		return l.unary(opcode, n.args[0], immediate(0b1111))
	case "sqrt", "rsqrt14", "getexp":
		return l.unary(opcode, n.args[0])
	case "muladd", "mulsub", "negmuladd":
		opcode = map[string]string{"muladd": "VFMADD", "mulsub": "VFMSUB", "negmuladd": "VFNMADD"}[n.prim]
		return l.fused(opcode, precision(n.typ), n.args[0], n.args[1], n.args[2])
	case "round", "floor", "ceil", "trunc":
		mode := map[string]int{"round": 8, "floor": 9, "ceil": 10, "trunc": 11}[n.prim]
		return l.unary(l.either("VROUND", "VRNDSCALE")+precision(n.typ), n.args[0], immediate(mode))
	}
	panic("vec: floats have no " + n.prim)
}

func (l *lowering) integer(n *node) reg.Register {
	w := width(n.typ.Bits)
	switch n.prim {
	case "add":
		return l.commutative("VPADD"+w, n.args[0], n.args[1])
	case "sub":
		return l.binary("VPSUB"+w, n.args[0], n.args[1])
	case "mul":
		if n.typ.Bits == 8 {
			return l.multiplyBytes(n)
		}
		return l.commutative("VPMULL"+w, n.args[0], n.args[1])
	case "mul32":
		return l.commutative("VPMULUDQ", n.args[0], n.args[1])
	case "min", "max":
		return l.commutative("VP"+strings.ToUpper(n.prim)+signedness(n.typ, "S", "U")+w, n.args[0], n.args[1])
	case "shl", "shr":
		opcode := "VPSLL"
		if n.prim == "shr" {
			opcode = signedness(n.typ, "VPSRA", "VPSRL")
		}
		if len(n.args) == 2 {
			return l.binary(opcode+"V"+w, n.args[0], n.args[1])
		}
		return l.unary(opcode+w, n.args[0], immediate(n.number))
	}
	panic("vec: integers have no " + n.prim)
}

// multiplyBytes takes the even bytes and the odd ones as words.
func (l *lowering) multiplyBytes(n *node) reg.Register {
	a, b, even, odd := l.register(n.args[0]), l.register(n.args[1]), l.vector(n.typ), l.vector(n.typ)
	l.Op("VPAND", l.Splat(0xff00ff00ff00ff00), b, odd)
	l.Op("VPSRLW", immediate(8), a, even)
	l.Op("VPMULLW", even, odd, odd)
	l.Op("VPMULLW", a, b, even)
	l.Op("VPAND", l.Splat(0x00ff00ff00ff00ff), even, even)
	l.Op("VPOR", odd, even, even)
	return even
}

func (l *lowering) bitwise(n *node) reg.Register {
	opcode := "VP" + map[string]string{"and": "AND", "or": "OR", "xor": "XOR", "andnot": "ANDN", "not": "NOT"}[n.prim]
	w := width(max(32, n.typ.Bits))
	switch {
	case l.avx512 && n.typ.Kind == mask:
		opcode = "K" + opcode[2:] + width(l.lanes)
	case l.avx512:
		opcode += w
	}
	switch n.prim {
	case "not":
		return l.unary(opcode, n.args[0])
	case "andnot":
		return l.binary(opcode, n.args[1], n.args[0])
	case "ternary":
		second := l.register(n.args[1])
		third, suffix := l.operand(n.args[2])
		result := l.overwritable(n.args[0])
		l.Update("VPTERNLOG"+w+suffix, immediate(n.number), third, second, result)
		return result
	}
	return l.commutative(opcode, n.args[0], n.args[1])
}

func (l *lowering) compare(n *node) reg.Register {
	a, b := n.args[0], n.args[1]
	predicate := map[string]int{"eq": 0, "lt": 1, "le": 2, "ne": 4}[n.prim]
	switch {
	case n.in.Kind == Float:
		if a.prim == "const" && (n.prim == "lt" || n.prim == "le") {
			a, b, predicate = b, a, 15-predicate // greater, or greater or equal
		}
		return l.binary("VCMP"+precision(n.in), a, b, immediate(predicate))
	case l.avx512:
		return l.binary("VPCMP"+signedness(n.in, "", "U")+width(n.in.Bits), a, b, immediate(predicate))
	case n.prim == "eq":
		return l.commutative("VPCMPEQ"+width(n.in.Bits), a, b)
	}
	return l.binary("VPCMPGT"+width(n.in.Bits), b, a)
}

func isZero(n *node) bool { return n.prim == "const" && n.number == 0 }

func (l *lowering) blend(n *node) reg.Register {
	condition, chosen, otherwise := n.args[0], n.args[1], n.args[2]
	if !l.avx512 {
		switch {
		case isZero(otherwise):
			return l.commutative("VPAND", condition, chosen)
		case isZero(chosen):
			return l.binary("VPANDN", condition, otherwise)
		case n.typ.Bits < 32:
			return l.binary("VPBLENDVB", otherwise, chosen, l.register(condition))
		}
		return l.binary("VBLENDV"+precision(n.typ), otherwise, chosen, l.register(condition))
	}
	if isZero(otherwise) {
		source, result := l.register(chosen), l.destination()
		l.Op(maskedMove(n.typ)+".Z", source, l.register(condition), result)
		return result
	}
	first := l.register(otherwise)
	second, suffix := l.operand(chosen)
	result := l.destination()
	l.Op("VPBLENDM"+width(n.typ.Bits)+suffix, second, first, l.register(condition), result)
	return result
}

func (l *lowering) convert(n *node) reg.Register {
	from, to := n.in, n.typ
	name := func(t Type) string {
		return map[Type]string{F16: "PH", F32: "PS", F64: "PD", I32: "DQ", U32: "UDQ", I64: "QQ", U64: "UQQ"}[t]
	}
	var opcode string
	switch {
	case to == F16:
		return l.unary("VCVTPS2PH", n.args[0], immediate(0))
	case from.Kind == Float && to.IsInteger():
		opcode = "VCVTT" + name(from) + "2" + name(to)
	case from.Kind == Float || to.Kind == Float:
		opcode = "VCVT" + name(from) + "2" + name(to)
	case from.Bits < to.Bits:
		opcode = "VPMOV" + signedness(from, "SX", "ZX") + width(from.Bits) + width(to.Bits)
	case l.avx512:
		return l.unary("VPMOV"+width(from.Bits)+width(to.Bits), n.args[0])
	default:
		return l.narrow(n)
	}
	if from.Bits > to.Bits && !l.avx512 {
		opcode += "Y"
	}
	if n.args[0].prim == "const" {
		return l.unary(opcode, n.args[0])
	}
	source, _ := l.operand(n.args[0])
	result := l.destination()
	l.Op(opcode, source, result)
	return result
}

// narrow keeps the low bytes of each lane: AVX2 packs them within each half, and then joins the halves.
func (l *lowering) narrow(n *node) reg.Register {
	var half []byte
	for i := range 16 {
		if i%n.in.Size() < n.typ.Size() {
			half = append(half, byte(i))
		}
	}
	kept := len(half)
	half = append(half, bytes.Repeat([]byte{0x80}, 16-kept)...)
	packed := l.vector(n.in)
	l.Op("VPSHUFB", l.Data(bytes.Repeat(half, 2)), l.register(n.args[0]), packed)
	if packed.Size() == 16 {
		return packed
	}
	result := l.XMM()
	l.Op("VEXTRACTI128", immediate(1), packed, result)
	l.Op(map[int]string{2: "VPUNPCKLWD", 4: "VPUNPCKLDQ", 8: "VPUNPCKLQDQ"}[kept], result, packed.(reg.Vec).AsX(), result)
	return result
}

func (l *lowering) lookup(n *node) reg.Register {
	index, result := l.register(n.args[0]), l.vector(n.typ)
	data, size, w := tableBytes(n.typ, n.table), int(result.Size()), width(n.typ.Bits)
	switch {
	case len(data) <= size && size >= 32 && (l.avx512 || n.typ == F32):
		l.Op("VPERM"+w, l.Data(bytes.Repeat(data, size/len(data))), index, result)
	case len(data) == 2*size && l.avx512:
		l.Op("VMOVUPS", l.Data(data), result)
		l.Update("VPERMT2"+w, l.Data(data).Offset(size), index, result)
	default:
		base, all := l.GP64(), l.vector(Type{mask, n.typ.Bits})
		l.LEAQ(l.Data(data), base)
		address := operand.Mem{Base: base, Index: index, Scale: uint8(n.typ.Size())}
		l.loadSplat(l.Splat(0), result)
		operands := []operand.Op{all, address, result}
		if l.avx512 {
			l.Op("KMOVW", l.Splat(^uint64(0)), all)
			operands = []operand.Op{address, all, result}
		} else {
			l.loadSplat(l.Splat(^uint64(0)), all)
		}
		// A gather also clears its mask.
		l.Instruction(&ir.Instruction{Opcode: "VPGATHER" + w + w, Operands: operands,
			Inputs: []operand.Op{all, address, result}, Outputs: []operand.Op{all, result}})
	}
	return result
}
