package vec

import (
	"slices"
	"strings"

	"ndops/native/_gen/emit"
	"ndops/native/kernel"
)

// targets lists the SIMD back ends. The portable one always comes first.
var targets = []struct {
	isa    kernel.ISA
	suffix string
}{{kernel.AVX2, "AVX2"}, {kernel.AVX512, "AVX512"}}

const parameters = "(a *kernel.Args)"

// vectorisable reports whether the graphs can be written as SIMD code.
func vectorisable(graphs ...*Graph) bool {
	return !slices.ContainsFunc(graphs, func(g *Graph) bool {
		return slices.ContainsFunc(g.live(), func(n *node) bool {
			return n.prim == "call" || n.typ.Kind == Complex
		})
	})
}

// assemble writes a kernel, frugally if its budget proves too hopeful. Writing changes a graph, so each try needs its own.
func assemble(p *emit.Package, file, name string, write func(a *emit.Asm, frugal bool)) string {
	return p.Asm(file, name, parameters, func(a *emit.Asm) { write(a, false) }, func(a *emit.Asm) { write(a, true) })
}

func literal(functions []string) string {
	return "kernel.Kernel{" + strings.Join(functions, ", ") + "}"
}

// Map writes an elementwise kernel for every instruction set, into the package's files of the given
// name, and returns the Go expression of its kernel.Kernel.
func Map(p *emit.Package, file, name string, formula func(*Graph)) string {
	trace := func(isa kernel.ISA) *Graph {
		g := newGraph(isa)
		formula(g)
		return g
	}
	functions := []string{p.Func(file, name, parameters, portableMap(trace(kernel.Portable)))}
	for _, target := range targets {
		function := "nil"
		if vectorisable(trace(target.isa)) {
			function = assemble(p, file, name+target.suffix, func(a *emit.Asm, frugal bool) {
				g := trace(target.isa)
				x := newX86(a, g)
				x.mapLoop(g, x.mapBudget(g, frugal))
			})
		}
		functions = append(functions, function)
	}
	return literal(functions)
}

// A Fold accumulates elements into consecutive slots of the state.
type Fold struct {
	FirstSlot int
	// Start gives the accumulators' neutral constants.
	Start func(g *Graph) []Value
	// Step takes in one element. It reads Inputs, and may read Position, Scalars and other slots of State.
	Step func(g *Graph, acc []Value) []Value
	// Kept, which may be nil, is a value of the step that is also written to the element of Data[1].
	Kept func(g *Graph) Value
	// Merge joins two sets of accumulators, given in either order.
	Merge func(a, b []Value) []Value
	// Rounds says that steps round, so that the accumulators of F64 inputs should start afresh often.
	Rounds bool
}

// foldGraphs holds a Fold's formulas as recorded for one instruction set.
type foldGraphs struct {
	firstSlot                int
	start, step, tail, merge *Graph
	shortChains              bool
}

func (f Fold) trace(isa kernel.ISA) foldGraphs {
	graphs := foldGraphs{f.FirstSlot, newGraph(isa), newGraph(isa), newGraph(isa), newGraph(isa), false}
	start := f.Start(graphs.start)
	read := func(g *Graph, prim string) []Value {
		values := make([]Value, len(start))
		for i, s := range start {
			values[i] = g.read(prim, i, s.Type)
		}
		return values
	}
	finish := func(g *Graph, values []Value) {
		for i, v := range values {
			g.results = append(g.results, result{port{"acc", i}, g.Const(start[i].Type, v)})
		}
	}
	finish(graphs.start, start)
	finish(graphs.step, f.Step(graphs.step, read(graphs.step, "acc")))
	finish(graphs.merge, f.Merge(read(graphs.merge, "acc"), read(graphs.merge, "partner")))

	// In the last vector of a run, the lanes past its end keep their accumulators.
	acc := read(graphs.tail, "acc")
	inside := graphs.tail.read("inside", 0, Type{mask, start[0].Type.Bits})
	stepped := f.Step(graphs.tail, slices.Clone(acc))
	for i := range stepped {
		stepped[i] = inside.Select(stepped[i], acc[i])
	}
	finish(graphs.tail, stepped)
	if f.Kept != nil {
		graphs.step.Output(1, f.Kept(graphs.step))
		graphs.tail.Output(1, f.Kept(graphs.tail))
	}
	graphs.shortChains = f.Rounds && graphs.step.ports("data")[0].typ == F64
	return graphs
}

// kept is the step's result beyond its accumulators, if it has one.
func (f foldGraphs) kept() []result { return f.step.results[len(f.start.results):] }

// Kernels writes the fold's inner and outer forms, and returns the Go expressions of their kernel.Kernels.
func (f Fold) Kernels(p *emit.Package, file, name string) (inner, outer string) {
	portable := f.trace(kernel.Portable)
	inners := []string{p.Func(file, name+"Inner", parameters, portableInner(portable))}
	outers := []string{p.Func(file, name+"Outer", parameters, portableOuter(portable))}
	for _, target := range targets {
		if g := f.trace(target.isa); !vectorisable(g.step, g.merge) {
			inners, outers = append(inners, "nil"), append(outers, "nil")
			continue
		}
		inners = append(inners, assemble(p, file, name+"Inner"+target.suffix, func(a *emit.Asm, frugal bool) {
			g := f.trace(target.isa)
			x := newX86(a, g.step, g.merge)
			x.innerLoop(g, x.foldBudget(g, true, frugal))
		}))
		outers = append(outers, assemble(p, file, name+"Outer"+target.suffix, func(a *emit.Asm, frugal bool) {
			g := f.trace(target.isa)
			x := newX86(a, g.step)
			x.outerLoop(g, x.foldBudget(g, false, frugal))
		}))
	}
	return literal(inners), literal(outers)
}

// Length counts the primitives that a formula computes.
func Length(formula func(*Graph)) int {
	g := newGraph(kernel.Portable)
	formula(g)
	return len(slices.DeleteFunc(g.live(), func(n *node) bool { return len(n.args) == 0 }))
}

// SlotsSet gives the type of each slot of the state that a formula sets.
func SlotsSet(formula func(*Graph)) map[int]Type {
	g, slots := newGraph(kernel.Portable), map[int]Type{}
	formula(g)
	for _, r := range g.results {
		if r.prim == "state" {
			slots[r.index] = r.Type
		}
	}
	return slots
}

// TypeOf is the type of a formula's value.
func TypeOf(formula func(*Graph) Value) Type { return formula(newGraph(kernel.Portable)).Type }
