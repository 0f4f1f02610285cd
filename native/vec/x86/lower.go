package x86

import (
	"fmt"
	"strings"

	"ndops/native/vec/ir"
	"ndops/native/vec/machine"
)

type operand = machine.Operand

// A lowering picks the instructions of one function.
type lowering struct {
	machine.Builder
	evex    bool // the target is AVX-512
	widened map[*ir.Node]bool
}

// Lower emits a node, and returns the register of its value.
func (l *lowering) Lower(n *ir.Node) operand {
	if n.Type.Kind == ir.Word {
		return l.word(n)
	}
	switch n.Op {
	case ir.Const:
		return l.Move(splat(n.Type, n.Number).Sized(size(n)), l.like(n))
	case ir.Listed:
		return l.Move(constant(n.Data).Sized(size(n)), l.like(n))
	case ir.Var:
		return l.like(n)
	case ir.As:
		return l.Alias(n.Args[0])
	case ir.Field, ir.Load, ir.LoadInto, ir.LoadWhere, ir.Gather, ir.Lookup, ir.Store, ir.StoreWhere, ir.Prefetch, ir.FirstLanes:
		return l.memory(n)
	case ir.Shuffle, ir.Permute, ir.ShuffleBytes, ir.Compress, ir.Splat:
		return l.rearrange(n)
	case ir.And, ir.Or, ir.Xor, ir.AndNot, ir.Not, ir.Bitwise3:
		return l.bitwise(n)
	case ir.Equal, ir.NotEqual, ir.Less, ir.LessEqual:
		return l.compare(n)
	case ir.Select:
		return l.blend(n)
	case ir.Convert:
		return l.convert(n)
	}
	if n.Type.Kind == ir.Float {
		return l.float(n)
	}
	return l.integer(n)
}

func unsupported(n *ir.Node) string {
	return fmt.Sprintf("x86: no instruction for %s on %d lanes of %v", n.Op, n.Lanes, n.Type)
}

// blockBytes is the size of the smallest vector register, and of the blocks within which shuffles are quick.
const blockBytes = 16

// size is the bytes of the register that holds a vector. Those past its lanes hold anything.
func size(n *ir.Node) int { return max(blockBytes, n.Bytes()) }

// width is the letter by which an instruction names an integer's width.
func width(bits int) string {
	switch bits {
	case 8:
		return "B"
	case 16:
		return "W"
	case 32:
		return "D"
	}
	return "Q"
}

func precision(t ir.Type) string { return either(t.Bits == 32, "PS", "PD") }

func either[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func number[T int | uint64](n T) operand { return machine.Number(n) }

func (l *lowering) newVector(bytes int) operand { return l.New(machine.Vectors, bytes) }
func (l *lowering) newWord() operand            { return l.New(machine.Words, 8) }
func (l *lowering) newMask() operand            { return l.New(machine.Masks, 8) }

// like is a new register for a node's value.
func (l *lowering) like(n *ir.Node) operand {
	if l.evex && n.Type.Kind == ir.Mask {
		return l.newMask()
	}
	return l.newVector(size(n))
}

const widestVector = 64

func constant(data string) operand {
	return operand{Kind: machine.Constant, Data: data, Bytes: widestVector}
}

// splat is the constant with the same bits in every lane of the widest vector.
func splat(t ir.Type, bits uint64) operand {
	return constant(strings.Repeat(t.Pack(bits), widestVector/t.Size()))
}

// held is a vector register with a constant in it.
func (l *lowering) held(c operand, bytes int) operand {
	c = c.Sized(bytes)
	return l.Fixed(c, func() operand { return l.Move(c, l.newVector(bytes)) })
}

// heldMask is a mask register with constant bits.
func (l *lowering) heldMask(bits uint64) operand {
	c := splat(ir.U64, bits).Sized(8)
	return l.Fixed(c, func() operand { return l.Move(c, l.newMask()) })
}

// emit adds an instruction that writes its last operand, and returns that. Bit i of folds allows the i-th source,
// not counting an immediate, to be in memory. Bit i of ties allows the result to overwrite it, as it must one of them.
func (l *lowering) emit(op string, folds, ties uint8, operands ...operand) operand {
	if operands[0].Kind == machine.Immediate {
		folds, ties = folds<<1, ties<<1
	}
	l.Emit(machine.Instruction{Op: op, Operands: operands, Writes: true, Folds: folds, Ties: ties})
	return operands[len(operands)-1]
}

// op emits an instruction whose first source may be in memory, as most have it.
func (l *lowering) op(op string, operands ...operand) operand { return l.emit(op, 0b1, 0, operands...) }

// commutative emits an instruction whose first two sources may change places.
func (l *lowering) commutative(op string, operands ...operand) operand {
	return l.emit(op, 0b11, 0, operands...)
}

// inRegisters emits an instruction none of whose sources may be moved to memory.
func (l *lowering) inRegisters(op string, operands ...operand) operand {
	return l.emit(op, 0, 0, operands...)
}

// logic names a bitwise instruction on vectors: AND, OR, XOR or ANDN.
func (l *lowering) logic(stem string) string { return "VP" + stem + either(l.evex, "D", "") }
