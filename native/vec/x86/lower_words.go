package x86

import (
	"ndops/native/vec/ir"
	"ndops/native/vec/machine"
)

func isSmall(n *ir.Node) bool { return n.Op == ir.Const && int64(n.Number) == int64(int32(n.Number)) }

// wordOrNumber gives a word as an immediate if it can be one.
func (l *lowering) wordOrNumber(n *ir.Node) operand {
	if isSmall(n) {
		return number(n.Number)
	}
	return l.Value(n)
}

// update emits a ∘ b by an instruction that overwrites a.
func (l *lowering) update(op string, a, b operand) operand {
	return l.emit(op, either[uint8](b.Kind == machine.Immediate, 0, 0b1), either[uint8](b.Kind == machine.Immediate, 0b1, 0b10), b, a, l.newWord())
}

// integerWidth is the letter by which an instruction on word registers names a width.
func integerWidth(t ir.Type) string { return either(t.Bits == 32, "L", width(t.Bits)) }

func (l *lowering) word(n *ir.Node) operand {
	switch n.Op {
	case ir.Const:
		return l.Move(number(n.Number), l.newWord())
	case ir.Table:
		return l.inRegisters("LEAQ", constant(n.Data), l.newWord())
	case ir.Field, ir.Load:
		if n.From.Bits == 64 {
			return l.Move(l.Address(n, 8), l.newWord())
		}
		return l.op("MOV"+integerWidth(n.From)+either(n.From.Kind == ir.Int, "QSX", "QZX"), l.Address(n, n.From.Size()), l.newWord())
	case ir.Store:
		return l.inRegisters("MOV"+integerWidth(n.From), l.Value(n.Args[0]).Sized(n.From.Size()), l.Address(n, n.From.Size()))
	case ir.Add, ir.Sub, ir.And, ir.Or, ir.Xor:
		return l.update(stem(n.Op)+"Q", l.Value(n.Args[0]), l.wordOrNumber(n.Args[1]))
	case ir.Mul:
		if isSmall(n.Args[1]) {
			return l.op("IMUL3Q", number(n.Args[1].Number), l.Value(n.Args[0]), l.newWord())
		}
		return l.update("IMULQ", l.Value(n.Args[0]), l.Value(n.Args[1]))
	case ir.ShlBy, ir.ShrBy:
		op := either(n.Op == ir.ShlBy, "SHL", "SAR")
		if isSmall(n.Args[1]) {
			return l.update(op+"Q", l.Value(n.Args[0]), number(n.Args[1].Number))
		}
		return l.emit(op+"XQ", 0b10, 0, l.Value(n.Args[1]), l.Value(n.Args[0]), l.newWord())
	case ir.OnesCount:
		return l.op("POPCNTQ", l.Value(n.Args[0]), l.newWord())
	case ir.TrailingZeros:
		return l.op("TZCNTQ", l.Value(n.Args[0]), l.newWord())
	case ir.Choose:
		x := l.Values(n.Args)
		return l.update("CMOVQ"+l.test(n.Test), x[1], x[0])
	case ir.FirstWord:
		x, t := l.Value(n.Args[0]).Sized(blockBytes), n.Args[0].Type
		if t.Bits < 32 {
			return l.inRegisters("VPEXTR"+width(t.Bits), number(0), x, l.newWord())
		}
		return l.inRegisters("VMOV"+width(t.Bits), x, l.newWord())
	case ir.LaneBits:
		return l.laneBits(n.Args[0])
	}
	panic(unsupported(n))
}

// laneBits has a bit for each lane of a mask, and none for the rest of its register.
// On AVX2, lanes of 16 bits get two each, which serves only to test for any.
func (l *lowering) laneBits(mask *ir.Node) operand {
	x, lanes := l.Value(mask), mask.Lanes
	var bits operand
	switch {
	case l.evex && lanes >= 8:
		return l.inRegisters("KMOV"+width(lanes), x, l.newWord())
	case l.evex:
		bits = l.inRegisters("KMOVB", x, l.newWord())
	case mask.Type.Bits < 32:
		bits, lanes = l.inRegisters("VPMOVMSKB", x, l.newWord()), mask.Bytes()
	default:
		bits = l.inRegisters("VMOVMSK"+precision(mask.Type), x, l.newWord())
	}
	if !l.evex && mask.Bytes() >= blockBytes {
		return bits
	}
	return l.update("ANDQ", bits, number(1<<lanes-1))
}

func (l *lowering) setFlags(op string, folds uint8, a, b operand) {
	l.Emit(machine.Instruction{Op: op, Operands: []operand{a, b}, Folds: folds})
}

// test sets the flags, and returns the condition under which t holds, as Go's assembler names it.
func (l *lowering) test(t ir.Test) string {
	if t.B == nil {
		if x := l.Value(t.A); l.evex && t.A.Lanes >= 8 {
			l.setFlags("KORTEST"+width(t.A.Lanes), 0, x, x)
		} else {
			l.setFlags("CMPQ", 0b1, l.laneBits(t.A), number(0))
		}
		return either(t.Op == ir.Any, "NE", "EQ")
	}
	condition, a, b := machine.Comparison(t, isSmall)
	l.setFlags("CMPQ", 0b11, l.Value(a), l.wordOrNumber(b))
	return condition
}

// Branch emits a jump to the label if the test holds.
func (l *lowering) Branch(t ir.Test, label int) { l.jumpIf(l.test(t), label) }

func (l *lowering) jumpIf(condition string, label int) {
	l.Emit(machine.Instruction{Op: "J" + condition, Flow: machine.Branch, Label: label})
}
