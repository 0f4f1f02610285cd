package vec

import (
	"slices"

	"ndops/native/vec/ir"
)

// A Role says what a port of a formula is connected to. Package loop makes the connections, to a kernel.Args.
type Role uint8

// The roles. The Graph's methods of the same names describe the first five.
const (
	Data Role = iota
	Scalar
	State
	Other
	Position
	// Carried is a value that a loop hands from one step to the next, and Partner is one that it is merged with.
	Carried
	Partner
)

// A Port is one input or output of a formula.
type Port struct {
	Role  Role
	Index int
	Type  Type
}

// A Result is what a formula writes to a port.
type Result struct {
	Port
	node *ir.Node
}

// Read is the value at an input port.
func (g *Graph) Read(p Port) Value {
	part := func(which int) Value {
		return g.vector(ir.Node{Op: ir.Port, Type: p.Type.Component(), From: p.Type, Number: uint64(p.Index<<9|which<<8) | uint64(p.Role)})
	}
	if p.Type.Kind == Complex {
		return Pair(part(0), part(1))
	}
	return part(0)
}

func portOf(n *ir.Node) Port { return Port{Role(n.Number), int(n.Number >> 9), n.From} }

// partOf tells which part of a complex port a node reads.
func partOf(n *ir.Node) int { return int(n.Number >> 8 & 1) }

// Write makes v a result of the formula.
func (g *Graph) Write(role Role, index int, v Value) {
	g.results = append(g.results, Result{Port{role, index, v.Type}, v.node})
}

// Input is the element of Args.Data[i].
func (g *Graph) Input(i int, t Type) Value { return g.Read(Port{Data, i, t}) }

// Scalar is Args.Scalars[i], the same in every lane.
func (g *Graph) Scalar(i int, t Type) Value { return g.Read(Port{Scalar, i, t}) }

// State is the element of a slot of Args.State.
func (g *Graph) State(slot int, t Type) Value { return g.Read(Port{State, slot, t}) }

// Other is the element of a slot of Args.Other.
func (g *Graph) Other(slot int, t Type) Value { return g.Read(Port{Other, slot, t}) }

// Position is Args.First plus the element's index, in an integer type.
// In a fold or a scan the index runs along the direction that is folded.
func (g *Graph) Position(t Type) Value { return g.Read(Port{Position, 0, t}) }

// Output stores v in the element of Args.Data[i].
func (g *Graph) Output(i int, v Value) { g.Write(Data, i, v) }

// SetState stores v in the element of a slot of Args.State.
func (g *Graph) SetState(slot int, v Value) { g.Write(State, slot, v) }

// A Formula computes results from ports, lane by lane. It has no branches and touches no memory,
// so it can become part of any kernel, with any number of lanes.
type Formula struct {
	Results []Result
	nodes   []*ir.Node // those that the results need, each after its arguments
	steps   []Step
}

// Record runs a formula's function for a target.
func Record(target *Target, formula func(*Graph)) *Formula {
	g := newGraph(target)
	formula(g)
	needed := map[*ir.Node]bool{}
	for _, r := range g.results {
		v := Value{node: r.node}
		needed[v.part(0).node], needed[v.part(1).node] = true, true
	}
	for _, n := range slices.Backward(g.Body) {
		for _, a := range n.Args {
			needed[a] = needed[a] || needed[n]
		}
	}
	return &Formula{g.results, slices.DeleteFunc(g.Body, func(n *ir.Node) bool { return !needed[n] }), g.steps}
}

// Ports lists the inputs that have one of the roles.
func (f *Formula) Ports(roles ...Role) (ports []Port) {
	for _, n := range f.nodes {
		if n.Op == ir.Port && slices.Contains(roles, portOf(n).Role) && !slices.Contains(ports, portOf(n)) {
			ports = append(ports, portOf(n))
		}
	}
	return ports
}

// Length counts the primitives that the formula computes.
func (f *Formula) Length() (length int) {
	for _, n := range f.nodes {
		if n.Op != ir.Port && n.Op != ir.As {
			length++
		}
		if n.Op == ir.Iterate {
			length += iterationLength
		}
	}
	return length
}

// Divisions counts the quotients and roots, each of which takes as long as several other primitives.
func (f *Formula) Divisions() (count int) {
	for _, n := range f.nodes {
		if n.Op == ir.Div || n.Op == ir.Sqrt {
			count++
		}
	}
	return count
}

// Converts reports whether the formula converts one type to another.
func (f *Formula) Converts(from, to Type) bool {
	return slices.ContainsFunc(f.nodes, func(n *ir.Node) bool { return n.Op == ir.Convert && n.Args[0].Type == from && n.Type == to })
}

// Fit is a view of g with as many lanes as the widest type of the formulas allows.
// If they need what only Go has, such as a Call, it declines the target and returns nil.
func (g *Graph) Fit(formulas ...*Formula) *Graph {
	widest := U8
	for _, f := range formulas {
		nodes := slices.Clone(f.nodes)
		for _, n := range f.nodes {
			nodes = append(nodes, n.Args...) // for the constants
		}
		for _, r := range f.Results {
			nodes = append(nodes, r.node)
		}
		for _, n := range nodes {
			if n.Op == ir.Call && !g.Target.Has(ir.Call, n.Type, n.Type) {
				g.Decline()
				return nil
			}
			if lane := n.Type.Component(); lane.Bits > widest.Bits {
				widest = lane
			}
		}
	}
	return g.Full(widest)
}

// An Instance is one vector's way through a formula.
type Instance struct {
	// Source gives the value at a port.
	Source func(Port) Value
	// GiveUp leaves the kernel. It runs when Unless meets a hard lane on a target that cannot call Go.
	GiveUp func()
}

// Inline records a formula once for each instance, and returns the results of each. It takes a primitive of each in
// turn, since a processor's window is too short to see past a long formula to the next vector.
func (g *Graph) Inline(f *Formula, instances ...Instance) [][]Value {
	copies := make([]map[*ir.Node]*ir.Node, len(instances))
	sources := make([]map[Port]Value, len(instances))
	for i := range copies {
		copies[i], sources[i] = make(map[*ir.Node]*ir.Node, len(f.nodes)), map[Port]Value{}
	}
	shortened := map[*ir.Node]bool{} // the steps that have found a mask behind a port
	copyOf := func(i int, n *ir.Node) Value {
		if n.Op == ir.Const {
			return g.Bits(n.Type, n.Number)
		}
		if copies[i][n] == nil { // a port, which is read when it is first needed
			p := portOf(n)
			if sources[i][p].node == nil {
				sources[i][p] = g.Const(p.Type, instances[i].Source(p))
			}
			copies[i][n] = sources[i][p].part(partOf(n)).node
		}
		return Value{n.Type, g.recording, copies[i][n]}
	}
	argsOf := func(i int, n *ir.Node) (args []Value) {
		for _, a := range n.Args {
			args = append(args, copyOf(i, a))
		}
		return args
	}
	for _, n := range f.nodes {
		if n.Op == ir.Iterate {
			states := make([]Vars, len(instances))
			for i := range states {
				states[i] = NewVars(argsOf(i, n)...)
			}
			g.iterate(f.steps[n.Number], states)
			for i, state := range states {
				copies[i][n] = state[0].Now().node
			}
			continue
		}
		for i, instance := range instances {
			if n.Op == ir.Port {
				break
			}
			step, args := *n, argsOf(i, n)
			if n.Op == ir.Unless && !args[1].has(ir.Call) {
				g.Rarely(args[0].Any(), instance.GiveUp, nil)
				copies[i][n] = args[1].node
				continue
			}
			if first := n.Args[0]; first.Op == ir.Port || shortened[first] {
				if shorter, found := overMasks(&step, args); found {
					copies[i][n], shortened[n] = shorter.node, true
					continue
				}
			}
			step.Args = nil
			copies[i][n] = g.vector(step, args...).node
		}
	}
	results := make([][]Value, len(instances))
	for i := range results {
		for _, r := range f.Results {
			results[i] = append(results[i], Value{r.Type, g.recording, r.node}.EachPart(func(v Value) Value { return copyOf(i, v.node) }))
		}
	}
	return results
}

// Call is the result, of type t, of the Go function with the given name: "scalar.FloorDivide".
// It makes the formula portable only.
func Call(t Type, name string, args ...Value) Value {
	args = slices.Clone(args)
	call := func(t Type, name string, args ...Value) Value {
		return args[0].lanewise(ir.Node{Op: ir.Call, Type: t, Data: name}, args[1:]...)
	}
	for i, a := range args {
		if a.IsComplex() {
			args[i] = call(a.Type, "complex", a.part(0), a.part(1))
		}
	}
	result := call(t, name, args...)
	if t.Kind == Complex {
		return Pair(call(t.Component(), "real", result), call(t.Component(), "imag", result))
	}
	return result
}

// Unless is v, except in the lanes of the mask hard, which take the result of the named Go function.
// A SIMD kernel hands the neighbourhood of such a lane to the portable one, so they should be rare.
// It serves in maps that have no state.
func (v Value) Unless(hard Value, name string, args ...Value) Value {
	return hard.lanewise(ir.Node{Op: ir.Unless, Type: v.Type, Data: name}, append([]Value{v}, args...)...)
}
