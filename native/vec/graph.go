// Package vec is the kernel language. A kernel is an ordinary Go function that runs once for each instruction set,
// and the primitives that it calls are recorded in a Graph. A back end then turns them into Go, assembly or machine code.
//
// A Value is a vector of typed lanes, and a Word is a single integer. Neither changes once it is made. What a loop
// carries from one turn to the next is kept in a Var or a WordVar.
//
// Every primitive rounds the same way on every target, so an elementwise kernel gives the same bits on all of them,
// the payload and sign of a NaN aside. Where a target lacks a primitive, the method builds it from others.
//
// docs/kernels.md has a worked example.
package vec

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"ndops/native/vec/ir"
)

// These are defined in package ir.
type (
	Kind   = ir.Kind
	Type   = ir.Type
	Target = ir.Target
)

// The kinds of lanes.
const Float, Int, Uint, Half, Complex = ir.Float, ir.Int, ir.Uint, ir.Half, ir.Complex

// The types of lanes.
var (
	F16, F32, F64     = ir.F16, ir.F32, ir.F64
	I8, I16, I32, I64 = ir.I8, ir.I16, ir.I32, ir.I64
	U8, U16, U32, U64 = ir.U8, ir.U16, ir.U32, ir.U64
	C64, C128         = ir.C64, ir.C128
)

// A Graph records a kernel or a formula. The vectors that it makes from nothing, by loads and constants,
// have Lanes lanes. In a formula that is 0, since the loop around it decides.
type Graph struct {
	*recording
	Lanes int
}

// A recording is what all views of a Graph share.
type recording struct {
	ir.Function
	block *[]*ir.Node
	// known finds a node that was recorded before. It has a map for each open block, outermost first.
	known   []map[nodeKey]*ir.Node
	results []Result
	steps   []Step

	attempt            int
	canShrink, decline bool
}

type nodeKey struct {
	op        ir.Op
	typ, from Type
	lanes     int
	args      [3]*ir.Node
	number    uint64
	data      string
	at        ir.Address
}

func newGraph(target *Target) *Graph {
	r := &recording{Function: ir.Function{Target: target}, known: []map[nodeKey]*ir.Node{{}}}
	r.block = &r.Body
	return &Graph{recording: r}
}

// A Kernel records a whole function.
type Kernel func(g *Graph)

// ErrDeclined is the error for a kernel that leaves a target to its fallback.
var ErrDeclined = errors.New("the kernel has no form for this target")

// Compile records a kernel for a target and hands it to backEnd, which is the target's Write or Encode.
// If a Hot block does not fit in the registers, it tries again with less unrolling.
func Compile[Result any](k Kernel, target *Target, backEnd func(*ir.Function) (Result, error)) (Result, error) {
	for attempt := 0; ; attempt++ {
		g := newGraph(target)
		g.attempt = attempt
		if k(g); g.decline {
			return *new(Result), ErrDeclined
		}
		g.Prune()
		if result, err := backEnd(&g.Function); !errors.Is(err, ir.ErrSpills) || !g.canShrink {
			return result, err
		}
	}
}

// Decline says that the kernel has no form for this target.
func (g *Graph) Decline() { g.decline = true }

// Unroll is how many vectors a loop should take in a turn: most, halved each time that a Hot block did not fit.
func (g *Graph) Unroll(most int) int {
	vectors := max(1, most>>g.attempt)
	g.canShrink = g.canShrink || vectors > 1
	return vectors
}

// WithLanes is a view of the same graph that makes vectors of so many lanes.
func (g *Graph) WithLanes(lanes int) *Graph { return &Graph{g.recording, lanes} }

// Full is a view of the same graph whose vectors of type t fill a register.
func (g *Graph) Full(t Type) *Graph { return g.WithLanes(g.Target.Lanes(t)) }

// add records a node, or finds an equal one whose value still holds here.
func (r *recording) add(n ir.Node) *ir.Node {
	if n.Bytes() > r.Target.VectorBytes && n.Lanes > 1 {
		panic(fmt.Sprintf("vec: %d lanes of %v do not fit in a vector of %s", n.Lanes, n.Type, r.Target.Name))
	}
	if n.Op.Acts() || n.Op.Reads() || n.Op == ir.Var || n.Op == ir.Choose || len(n.Args) > 3 ||
		slices.ContainsFunc(n.Args, func(a *ir.Node) bool { return a.Op == ir.Var }) {
		*r.block = append(*r.block, &n)
		return &n
	}
	key := nodeKey{op: n.Op, typ: n.Type, from: n.From, lanes: n.Lanes, number: n.Number, data: n.Data, at: n.At}
	copy(key.args[:], n.Args)
	if n.Pattern != nil {
		key.data = fmt.Sprint(n.Pattern)
	}
	for _, known := range r.known {
		if twin := known[key]; twin != nil {
			return twin
		}
	}
	if n.Op.Floats() {
		r.known[0][key] = &n
		return &n
	}
	r.known[len(r.known)-1][key] = &n
	*r.block = append(*r.block, &n)
	return &n
}

// A Value is a vector of lanes.
type Value struct {
	Type Type
	in   *recording
	node *ir.Node
}

// vector records a node that gives a Value, with the graph's lanes.
func (g *Graph) vector(n ir.Node, args ...Value) Value {
	if n.Type.Kind == Complex && n.Op != ir.Call || slices.ContainsFunc(args, Value.IsComplex) {
		return g.eachPart(n, args)
	}
	n.Lanes = g.Lanes
	for _, a := range args {
		n.Args = append(n.Args, a.node)
	}
	return Value{n.Type, g.recording, g.add(n)}
}

// lanewise records a node whose arguments, which are v and the others, have as many lanes as it has.
func (v Value) lanewise(n ir.Node, others ...Value) Value {
	for _, w := range others {
		if w.Lanes() != v.Lanes() {
			panic(fmt.Sprintf("vec: %s of %d and %d lanes", n.Op, v.Lanes(), w.Lanes()))
		}
	}
	return v.Graph().vector(n, append([]Value{v}, others...)...)
}

// Graph is a view of v's graph that makes vectors with v's lanes.
func (v Value) Graph() *Graph { return &Graph{v.in, v.Lanes()} }

// Lanes counts the lanes of v.
func (v Value) Lanes() int { return v.node.Lanes }

// has reports whether the target has a primitive for v's type.
func (v Value) has(op ir.Op) bool { return v.in.Target.Has(op, v.Type, v.Type) }

// Bits is the constant of type t with the given bit pattern.
func (g *Graph) Bits(t Type, bits uint64) Value {
	return g.vector(ir.Node{Op: ir.Const, Type: t, Number: bits & t.Ones()})
}

// Listed is the constant whose lanes have the bit patterns that a function gives.
func (g *Graph) Listed(t Type, bits func(lane int) uint64) Value {
	lanes := make([]uint64, g.Lanes)
	for i := range lanes {
		lanes[i] = bits(i)
	}
	if slices.Min(lanes) == slices.Max(lanes) {
		return g.Bits(t, lanes[0])
	}
	return g.vector(ir.Node{Op: ir.Listed, Type: t, Data: t.Pack(lanes...)})
}

// Iota has each lane's own index, in an integer type.
func (g *Graph) Iota(t Type) Value { return g.Listed(t, func(lane int) uint64 { return uint64(lane) }) }

// Const is c in type t. It is a Value or Var of that type, or an int, a uint64 or a float64.
func (g *Graph) Const(t Type, c any) Value {
	switch c := c.(type) {
	case Var:
		return g.Const(t, c.Value)
	case Value:
		if c.Type != t {
			panic(fmt.Sprintf("vec: operands of types %v and %v", t, c.Type))
		}
		return c
	}
	if t.Kind == Complex {
		return g.Const(t.Component(), c).Convert(t)
	}
	switch c := c.(type) {
	case float64:
		if t.Kind == Float {
			return g.Bits(t, floatBits(t, c))
		}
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

// Const is the constant c in v's type, with v's lanes.
func (v Value) Const(c any) Value { return v.Graph().Const(v.Type, c) }

func floatBits(t Type, c float64) uint64 {
	if t == F32 {
		return uint64(math.Float32bits(float32(c)))
	}
	return math.Float64bits(c)
}
