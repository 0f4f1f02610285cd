package ir

import (
	"iter"
	"slices"
)

// A Node is one step of a kernel, and the value that the step gives. Its Op says which fields count.
type Node struct {
	Op    Op
	Type  Type
	Lanes int
	Args  []*Node

	Number  uint64
	Count   int
	Data    string
	From    Type
	Pattern []int
	At      Address
	Test    Test

	Body, Else []*Node
	Exit       *Node
}

// An Address is Base + Index·Scale + Offset, in bytes. Index may be nil, and Scale is 1, 2, 4 or 8.
type Address struct {
	Base, Index   *Node
	Scale, Offset int
}

// A Test decides a branch. It compares two words, or looks at the mask A.
type Test struct {
	Op   Op
	A, B *Node
}

// Not is the opposite test.
func (t Test) Not() Test {
	switch t.Op {
	case Less:
		return Test{LessEqual, t.B, t.A}
	case LessEqual:
		return Test{Less, t.B, t.A}
	}
	return Test{map[Op]Op{Equal: NotEqual, NotEqual: Equal, Any: None, None: Any}[t.Op], t.A, t.B}
}

// Bytes is the size of the node's vector.
func (n *Node) Bytes() int { return n.Lanes * n.Type.Size() }

// IsConst reports whether the node is the constant with these bits.
func (n *Node) IsConst(bits uint64) bool { return n.Op == Const && n.Number == bits }

// Operands yields every node that n uses, in its address and its test too.
func (n *Node) Operands() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for _, list := range [][]*Node{n.Args, {n.At.Base, n.At.Index, n.Test.A, n.Test.B}} {
			for _, operand := range list {
				if operand != nil && !yield(operand) {
					return
				}
			}
		}
	}
}

// A Param is a parameter of a kernel. Each is one word, and Type spells it in Go: "int", "uintptr", "*abi.Tile".
type Param struct{ Name, Type string }

// A Function is a whole kernel for one target.
type Function struct {
	Target  *Target
	Params  []Param
	Returns bool // an int
	Body    []*Node
}

// Walk visits the nodes of a block in order, each before those that it contains.
func Walk(block []*Node, visit func(*Node)) {
	for _, n := range block {
		visit(n)
		Walk(n.Body, visit)
		Walk(n.Else, visit)
	}
}

// Prune drops the values and variables that no action depends on.
func (f *Function) Prune() {
	sets, needed := map[*Node][]*Node{}, map[*Node]bool{}
	Walk(f.Body, func(n *Node) {
		if n.Op == Set {
			sets[n.Args[0]] = append(sets[n.Args[0]], n)
		}
	})
	var need func(*Node)
	need = func(n *Node) {
		if needed[n] {
			return
		}
		needed[n] = true
		for operand := range n.Operands() {
			need(operand)
		}
		for _, set := range sets[n] {
			need(set)
		}
	}
	Walk(f.Body, func(n *Node) {
		if n.Op.Acts() && n.Op != Set {
			need(n)
		}
	})
	keep := func(block []*Node) []*Node { return slices.DeleteFunc(block, func(n *Node) bool { return !needed[n] }) }
	f.Body = keep(f.Body)
	Walk(f.Body, func(n *Node) { n.Body, n.Else = keep(n.Body), keep(n.Else) })
}
