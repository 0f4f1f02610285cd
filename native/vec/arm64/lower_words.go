package arm64

import (
	"ndops/native/vec/ir"
	"ndops/native/vec/machine"
)

// largestImmediate is the largest size of a constant in an addition or a comparison.
const largestImmediate = 1<<12 - 1

func isSmall(n *ir.Node) bool {
	return n.Op == ir.Const && -largestImmediate <= int64(n.Number) && int64(n.Number) <= largestImmediate
}

// wordOrNumber gives a word as an immediate if it can be one.
func (l *lowering) wordOrNumber(n *ir.Node) operand {
	if isSmall(n) {
		return number(n.Number)
	}
	return l.Value(n)
}

var onWords = map[ir.Op]string{
	ir.Add: "add", ir.Sub: "sub", ir.Mul: "mul", ir.And: "and", ir.Or: "orr", ir.Xor: "eor", ir.ShlBy: "lsl", ir.ShrBy: "asr",
}

func (l *lowering) word(n *ir.Node) operand {
	switch n.Op {
	case ir.Const:
		return l.Move(number(n.Number), l.newWord())
	case ir.Table:
		return l.scalar("adr", constant(n.Data))
	case ir.Field, ir.Load:
		if n.From.Bits == 64 {
			return l.Move(l.Address(n, 8), l.newWord())
		}
		return l.scalar(either(n.From.Kind == ir.Int, "ldrs", "ldr"), l.Address(n, n.From.Size()))
	case ir.Store:
		return l.emit("str", 0, l.Value(n.Args[0]), l.Address(n, n.From.Size()))
	case ir.Add, ir.Sub, ir.ShlBy, ir.ShrBy:
		return l.scalar(onWords[n.Op], l.Value(n.Args[0]), l.wordOrNumber(n.Args[1]))
	case ir.Mul, ir.And, ir.Or, ir.Xor:
		return l.scalar(onWords[n.Op], l.Values(n.Args)...)
	case ir.OnesCount:
		return l.sumOfLanes(l.vector("cnt.b", l.vector("fmov", l.Value(n.Args[0]))), 1)
	case ir.TrailingZeros:
		return l.scalar("clz", l.scalar("rbit", l.Value(n.Args[0])))
	case ir.Choose:
		x := l.Values(n.Args)
		condition, a, b := l.test(n.Test)
		l.compare(a, b)
		return l.scalar("csel"+condition, x...)
	case ir.FirstWord:
		return l.scalar(on("umov", n.Args[0].Type.Size()), l.Value(n.Args[0]), number(0))
	case ir.LaneBits:
		return l.laneBits(n.Args[0])
	}
	panic(unsupported(n))
}

func (l *lowering) sumOfLanes(v operand, size int) operand {
	return l.scalar(on("umov", size), l.vector(on("addv", size), v), number(0))
}

// laneBits keeps one bit of each lane, and sums them. Sixteen bytes first pair up, so that their bits fit.
func (l *lowering) laneBits(mask *ir.Node) operand {
	weights := make([]uint64, mask.Lanes)
	for lane := range weights {
		weights[lane] = 1 << (lane % 8)
	}
	v := l.vector("and.b", l.Value(mask), l.held(constant(mask.Type.Pack(weights...))))
	if mask.Lanes == vectorBytes {
		return l.sumOfLanes(l.vector("zip1.b", v, l.vector("ext.b", v, v, number(8))), 2)
	}
	return l.sumOfLanes(v, min(mask.Type.Size(), 4))
}

// test gives the condition under which t holds, and what to compare for it.
func (l *lowering) test(t ir.Test) (condition string, a, b operand) {
	if t.B != nil {
		condition, first, second := machine.Comparison(t, isSmall)
		return condition, l.Value(first), l.wordOrNumber(second)
	}
	mask := l.Value(t.A)
	if t.A.Bytes() == vectorBytes {
		mask = l.vector("umaxp.s", mask, mask)
	}
	return either(t.Op == ir.Any, "NE", "EQ"), l.scalar(on("umov", min(t.A.Bytes(), 8)), mask, number(0)), number(0)
}

func (l *lowering) compare(a, b operand) {
	l.Emit(machine.Instruction{Op: "cmp", Operands: []operand{a, b}})
}

// Branch emits a jump to the label if the test holds.
func (l *lowering) Branch(t ir.Test, label int) {
	condition, a, b := l.test(t)
	l.jumpIf(condition, label, a, b)
}

func (l *lowering) jumpIf(condition string, label int, a, b operand) {
	l.compare(a, b)
	l.Emit(machine.Instruction{Op: "b" + condition, Flow: machine.Branch, Label: label})
}
