// Package vec turns formulas into kernels. A formula is an ordinary Go function over Values. It runs
// at generation time, once for each instruction set, and the primitives that it calls are recorded
// and then written out as portable Go or as assembly.
//
// Every primitive rounds the same way on every target, so an elementwise kernel gives the same bits
// on all of them, the payload and sign of a NaN aside.
package vec

import (
	"fmt"
	"math"
	"slices"

	"ndops/native/kernel"
)

// A Kind is a class of lane types.
type Kind int

// The kinds. Half can only be converted and reinterpreted; a formula with a Complex value is portable only.
const (
	Float Kind = iota
	Int
	Uint
	Half
	Complex
	mask
)

// A Type is the type of one lane.
type Type struct {
	Kind Kind
	Bits int
}

// The lane types.
var (
	F16, F32, F64     = Type{Half, 16}, Type{Float, 32}, Type{Float, 64}
	I8, I16, I32, I64 = Type{Int, 8}, Type{Int, 16}, Type{Int, 32}, Type{Int, 64}
	U8, U16, U32, U64 = Type{Uint, 8}, Type{Uint, 16}, Type{Uint, 32}, Type{Uint, 64}
	C64, C128         = Type{Complex, 64}, Type{Complex, 128}
)

// Size is the width in bytes.
func (t Type) Size() int { return t.Bits / 8 }

// Signed is the signed integer type of the same width.
func (t Type) Signed() Type { return Type{Int, t.Bits} }

// Unsigned is the unsigned integer type of the same width.
func (t Type) Unsigned() Type { return Type{Uint, t.Bits} }

// IsInteger reports whether t is a signed or unsigned integer.
func (t Type) IsInteger() bool { return t.Kind == Int || t.Kind == Uint }

// MantissaBits counts the stored fraction bits of F32 or F64.
func (t Type) MantissaBits() int {
	if t == F32 {
		return 23
	}
	return 52
}

// A Value is one vector of lanes within a formula.
type Value struct {
	Type  Type
	graph *Graph
	node  *node
}

type node struct {
	prim   string
	typ    Type // of the result
	in     Type // of the first argument
	args   []*node
	number uint64 // a constant's bits, a port's index, a shift count
	name   string // of a called Go function
	table  []uint64
}

// A port is where a kernel reads or writes: see kernel.Args.
type port struct {
	prim  string
	index int
}

type result struct {
	port
	Value
}

// A Graph records one run of a formula.
type Graph struct {
	isa     kernel.ISA
	nodes   []*node
	known   map[string]*node
	results []result
}

func newGraph(isa kernel.ISA) *Graph { return &Graph{isa: isa, known: map[string]*node{}} }

// record adds a node, or finds its equal.
func (g *Graph) record(n node, args ...Value) Value {
	key := fmt.Sprint(n)
	for _, a := range args {
		n.args = append(n.args, a.node)
		key += fmt.Sprintf(" %p%v", a.node, a.Type)
	}
	if len(args) > 0 {
		n.in = args[0].Type
	}
	if g.known[key] == nil {
		g.known[key] = &n
		g.nodes = append(g.nodes, &n)
	}
	return Value{n.typ, g, g.known[key]}
}

// live lists the nodes that the results depend on, in the order of recording.
func (g *Graph) live() []*node {
	needed := map[*node]bool{}
	for _, r := range g.results {
		needed[r.node] = true
	}
	var live []*node
	for _, n := range slices.Backward(g.nodes) {
		if needed[n] {
			live = append(live, n)
			for _, a := range n.args {
				needed[a] = true
			}
		}
	}
	slices.Reverse(live)
	return live
}

func (g *Graph) ports(prims ...string) []*node {
	return slices.DeleteFunc(g.live(), func(n *node) bool { return !slices.Contains(prims, n.prim) })
}

func (g *Graph) read(prim string, index int, t Type) Value {
	return g.record(node{prim: prim, typ: t, number: uint64(index)})
}

// Input is the element of Args.Data[i].
func (g *Graph) Input(i int, t Type) Value { return g.read("data", i, t) }

// Scalar is Args.Scalars[i], the same in every lane.
func (g *Graph) Scalar(i int, t Type) Value { return g.read("scalar", i, t) }

// State is the element of a slot of Args.State.
func (g *Graph) State(slot int, t Type) Value { return g.read("state", slot, t) }

// Other is the element of a slot of Args.Other.
func (g *Graph) Other(slot int, t Type) Value { return g.read("other", slot, t) }

// Position is Args.First plus the element's index, in a 32 or 64-bit integer type.
// In a fold the index runs along the reduced direction.
func (g *Graph) Position(t Type) Value { return g.read("position", 0, t) }

// Output stores v in the element of Args.Data[i].
func (g *Graph) Output(i int, v Value) { g.results = append(g.results, result{port{"data", i}, v}) }

// SetState stores v in the element of a slot of Args.State.
func (g *Graph) SetState(slot int, v Value) {
	g.results = append(g.results, result{port{"state", slot}, v})
}

// Bits is the constant of type t with the given bit pattern.
func (g *Graph) Bits(t Type, bits uint64) Value {
	if t.Bits < 64 {
		bits &= 1<<t.Bits - 1
	}
	return g.record(node{prim: "const", typ: t, number: bits})
}

// Const is the constant c, an int, a uint64 or a float64, in type t.
func (g *Graph) Const(t Type, c any) Value {
	if _, isValue := c.(Value); t.Kind == Complex && !isValue {
		return g.Const(F64, c).Convert(t)
	}
	switch c := c.(type) {
	case Value:
		if c.Type != t {
			panic(fmt.Sprintf("vec: operands of types %v and %v", t, c.Type))
		}
		return c
	case float64:
		if t.Kind != Float {
			panic(fmt.Sprintf("vec: float constant %v for type %v", c, t))
		}
		return g.Bits(t, floatBits(t, c))
	case int:
		if t.Kind == Float {
			return g.Const(t, float64(c))
		}
		return g.Bits(t, uint64(c))
	case uint64:
		if t.IsInteger() {
			return g.Bits(t, c)
		}
	}
	panic(fmt.Sprintf("vec: %T is no operand for type %v", c, t))
}

func floatBits(t Type, c float64) uint64 {
	if t == F32 {
		return uint64(math.Float32bits(float32(c)))
	}
	return math.Float64bits(c)
}

// Graph is the graph that v belongs to.
func (v Value) Graph() *Graph { return v.graph }

// Const is the constant c in v's type.
func (v Value) Const(c any) Value { return v.graph.Const(v.Type, c) }
