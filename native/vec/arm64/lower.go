package arm64

import (
	"fmt"
	"math/bits"
	"strings"

	"ndops/native/vec/ir"
	"ndops/native/vec/machine"
)

type operand = machine.Operand

// A lowering picks the instructions of one function.
type lowering struct {
	machine.Builder
	multipliers map[*ir.Node]bool
}

// Lower emits a node, and returns the register of its value.
func (l *lowering) Lower(n *ir.Node) operand {
	if n.Type.Kind == ir.Word {
		return l.word(n)
	}
	switch n.Op {
	case ir.Const:
		return l.Move(splat(n.Type, n.Number), l.newVector())
	case ir.Listed:
		return l.Move(constant(n.Data), l.newVector())
	case ir.Var:
		return l.newVector()
	case ir.As:
		return l.Alias(n.Args[0])
	case ir.Field, ir.Load, ir.LoadInto, ir.LoadWhere, ir.Gather, ir.Lookup, ir.Store, ir.StoreWhere, ir.Prefetch, ir.FirstLanes:
		return l.memory(n)
	case ir.Shuffle, ir.Permute, ir.ShuffleBytes, ir.Splat:
		return l.rearrange(n)
	case ir.Convert:
		return l.convert(n)
	}
	return l.arithmetic(n)
}

func unsupported(n *ir.Node) string {
	return fmt.Sprintf("arm64: no instruction for %s on %d lanes of %v", n.Op, n.Lanes, n.Type)
}

const sizeLetters = "bhsd"

// on names an instruction on lanes of so many bytes.
func on(mnemonic string, size int) string {
	return mnemonic + "." + string(sizeLetters[bits.TrailingZeros(uint(size))])
}

func either[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func number[T int | uint64](n T) operand { return machine.Number(n) }

func (l *lowering) newVector() operand { return l.New(machine.Vectors, vectorBytes) }
func (l *lowering) newWord() operand   { return l.New(machine.Words, 8) }

func constant(data string) operand {
	return operand{Kind: machine.Constant, Data: data, Bytes: vectorBytes}
}

func splat(t ir.Type, bits uint64) operand {
	return constant(strings.Repeat(t.Pack(bits), vectorBytes/t.Size()))
}

// held is a vector register with a constant in it.
func (l *lowering) held(c operand) operand {
	return l.Fixed(c, func() operand { return l.Move(c, l.newVector()) })
}

// emit adds an instruction that writes its last operand, and returns that. Bit i of ties allows the result to
// overwrite source i, as it must one of them.
func (l *lowering) emit(op string, ties uint8, operands ...operand) operand {
	l.Emit(machine.Instruction{Op: op, Operands: operands, Writes: true, Ties: ties})
	return operands[len(operands)-1]
}

// vector emits an instruction whose result is a new vector.
func (l *lowering) vector(op string, sources ...operand) operand {
	return l.emit(op, 0, append(sources, l.newVector())...)
}

// update emits an instruction that changes the vector which is its last source.
func (l *lowering) update(op string, sources ...operand) operand {
	return l.emit(op, 1<<(len(sources)-1), append(sources, l.newVector())...)
}

// scalar emits an instruction whose result is a new word.
func (l *lowering) scalar(op string, sources ...operand) operand {
	return l.emit(op, 0, append(sources, l.newWord())...)
}
