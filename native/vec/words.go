package vec

import (
	"fmt"
	"math/bits"

	"ndops/native/vec/ir"
)

// A Word is a single signed integer of 64 bits: a count, a stride or an address.
// An operand of type any is a Word, a WordVar or an int.
type Word struct {
	in   *recording
	node *ir.Node
}

func (r *recording) word(n ir.Node, args ...*ir.Node) Word {
	n.Type, n.Args = ir.W64, args
	return Word{r, r.add(n)}
}

// Word is x as a Word.
func (r *recording) Word(x any) Word {
	switch x := x.(type) {
	case Word:
		return x
	case WordVar:
		return x.Word
	case int:
		return r.word(ir.Node{Op: ir.Const, Number: uint64(x)})
	}
	panic(fmt.Sprintf("vec: %T is no word", x))
}

// Param adds a parameter to the kernel. Its type, spelled in Go, is an int, a uint64, a uintptr or a pointer.
func (g *Graph) Param(name, goType string) Word {
	g.Params = append(g.Params, ir.Param{Name: name, Type: goType})
	return g.word(ir.Node{Op: ir.Parameter, Number: uint64(len(g.Params) - 1)})
}

// Table is the address of constant bytes. Type.Pack makes them.
func (g *Graph) Table(data string) Word { return g.word(ir.Node{Op: ir.Table, Data: data}) }

// apply records w ∘ x, unless x is the neutral constant or both are constants.
func (w Word) apply(op ir.Op, x any, neutral int, fold func(a, b int) int) Word {
	a, b := w.node, w.in.Word(x).node
	switch {
	case a.Op == ir.Const && b.Op == ir.Const:
		return w.in.Word(fold(int(a.Number), int(b.Number)))
	case b.IsConst(uint64(neutral)):
		return w.Now()
	}
	return w.in.word(ir.Node{Op: op}, a, b)
}

// Add is w + x.
func (w Word) Add(x any) Word { return w.apply(ir.Add, x, 0, func(a, b int) int { return a + b }) }

// Sub is w − x.
func (w Word) Sub(x any) Word { return w.apply(ir.Sub, x, 0, func(a, b int) int { return a - b }) }

// Neg is −w.
func (w Word) Neg() Word { return w.in.Word(0).Sub(w) }

// Mul is w · x.
func (w Word) Mul(x any) Word {
	if factor, constant := x.(int); constant && bits.OnesCount(uint(factor)) == 1 {
		return w.Shl(bits.TrailingZeros(uint(factor)))
	}
	return w.apply(ir.Mul, x, 1, func(a, b int) int { return a * b })
}

// And is the bitwise and.
func (w Word) And(x any) Word { return w.apply(ir.And, x, -1, func(a, b int) int { return a & b }) }

// Or is the bitwise or.
func (w Word) Or(x any) Word { return w.apply(ir.Or, x, 0, func(a, b int) int { return a | b }) }

// Xor is the bitwise exclusive or.
func (w Word) Xor(x any) Word { return w.apply(ir.Xor, x, 0, func(a, b int) int { return a ^ b }) }

// Shl shifts left by a count below 64.
func (w Word) Shl(x any) Word { return w.apply(ir.ShlBy, x, 0, func(a, b int) int { return a << b }) }

// Shr shifts right by a count below 64, filling with the sign.
func (w Word) Shr(x any) Word { return w.apply(ir.ShrBy, x, 0, func(a, b int) int { return a >> b }) }

// Min is the lesser of w and x.
func (w Word) Min(x any) Word { return w.Less(x).Select(w, x) }

// Max is the greater of w and x.
func (w Word) Max(x any) Word { return w.Greater(x).Select(w, x) }

// OnesCount counts the bits that are set.
func (w Word) OnesCount() Word { return w.in.word(ir.Node{Op: ir.OnesCount}, w.node) }

// TrailingZeros is the place of the lowest bit that is set, or 64.
func (w Word) TrailingZeros() Word { return w.in.word(ir.Node{Op: ir.TrailingZeros}, w.node) }

// A Condition decides a branch. If it names a variable, it sees the value that the variable has at the branch.
type Condition struct {
	in   *recording
	test ir.Test
}

func (w Word) test(op ir.Op, x any) Condition {
	return Condition{w.in, ir.Test{Op: op, A: w.node, B: w.in.Word(x).node}}
}

// Equal is the condition w = x.
func (w Word) Equal(x any) Condition { return w.test(ir.Equal, x) }

// NotEqual is the condition w ≠ x.
func (w Word) NotEqual(x any) Condition { return w.test(ir.NotEqual, x) }

// Less is the condition w < x.
func (w Word) Less(x any) Condition { return w.test(ir.Less, x) }

// LessEqual is the condition w ≤ x.
func (w Word) LessEqual(x any) Condition { return w.test(ir.LessEqual, x) }

// Greater is the condition w > x.
func (w Word) Greater(x any) Condition { return w.LessEqual(x).Not() }

// GreaterEqual is the condition w ≥ x.
func (w Word) GreaterEqual(x any) Condition { return w.Less(x).Not() }

// Any is the condition that the mask v holds in some lane.
func (v Value) Any() Condition { return Condition{v.in, ir.Test{Op: ir.Any, A: v.node}} }

// Not is the opposite condition.
func (c Condition) Not() Condition { return Condition{c.in, c.test.Not()} }

// Select is the word a if c holds, and otherwise b. It does not branch.
func (c Condition) Select(a, b any) Word {
	return c.in.word(ir.Node{Op: ir.Choose, Test: c.test}, c.in.Word(a).node, c.in.Word(b).node)
}
