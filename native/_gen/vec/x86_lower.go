package vec

import (
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A lowering writes one pass over a graph as x86 instructions, and tracks where each value is.
type lowering struct {
	*x86
	acc     []reg.Register
	place   map[*node]operand.Op
	uses    map[*node]int          // still to come
	shared  map[*node]bool         // its register outlives this pass
	into    map[*node]reg.Register // the accumulator that a result should end in
	current *node
}

// A pass is one vector's way through a graph. source gives the register or address of a port; registers
// of "data" ports may be overwritten. The first results end in acc, if that is given.
type pass struct {
	acc    []reg.Register
	source func(*node) operand.Op
}

// lower writes one pass, and returns the register of each result.
func (x *x86) lower(g *Graph, acc []reg.Register, source func(*node) operand.Op) []reg.Register {
	return x.interleave(g, pass{acc, source})[0]
}

// interleave writes passes side by side, a primitive of each in turn, and returns the results of each.
func (x *x86) interleave(g *Graph, passes ...pass) (results [][]reg.Register) {
	var all []*lowering
	for _, p := range passes {
		all = append(all, x.startPass(g, p))
	}
	for _, n := range g.live() {
		for _, l := range all {
			l.compute(n)
		}
	}
	for _, l := range all {
		results = append(results, l.collect(g))
	}
	return results
}

func (x *x86) startPass(g *Graph, p pass) *lowering {
	l := &lowering{x, p.acc, map[*node]operand.Op{}, map[*node]int{}, map[*node]bool{}, map[*node]reg.Register{}, nil}
	for _, n := range g.live() {
		for _, a := range n.args {
			l.uses[a]++
		}
		if len(n.args) == 0 && n.prim != "const" {
			l.place[n] = p.source(n)
			l.shared[n] = n.prim != "data"
		}
	}
	for i, r := range g.results {
		l.uses[r.node]++
		if i < len(l.acc) {
			l.into[r.node] = l.acc[i]
		}
	}
	return l
}

func (l *lowering) compute(n *node) {
	if len(n.args) == 0 {
		return
	}
	for _, a := range n.args {
		l.uses[a]--
	}
	l.current = n
	l.place[n] = l.instruction(n)
	l.shared[n] = l.acc != nil && l.place[n] == l.into[n]
}

func (l *lowering) collect(g *Graph) []reg.Register {
	l.current = nil
	results := make([]reg.Register, len(g.results))
	for i, r := range g.results {
		if i < len(l.acc) && l.place[r.node] != l.acc[i] {
			l.fill(l.acc[i], r.node)
		} else {
			results[i] = l.register(r.node)
		}
	}
	return results
}

// fill copies n's value into a register.
func (l *lowering) fill(target reg.Register, n *node) {
	if n.prim == "const" {
		l.loadSplat(l.splat(n), target)
	} else if address, inMemory := l.place[n].(operand.Mem); inMemory {
		l.load(n.typ, address, target)
	} else {
		l.Op("VMOVUPS", l.place[n], target)
	}
}

func (l *lowering) splat(n *node) operand.Mem {
	word := n.number
	for bits := n.typ.Bits; bits < 64; bits *= 2 {
		word |= word << bits
	}
	return l.Splat(word)
}

// register brings n into a register. Constants are loaded anew each time, to leave registers free.
func (l *lowering) register(n *node) reg.Register {
	if r, ok := l.place[n].(reg.Register); ok {
		return r
	}
	r := l.vector(n.typ)
	l.fill(r, n)
	if n.prim != "const" {
		l.place[n], l.shared[n] = r, false
	}
	return r
}

// operand gives n as the one operand that may be in memory, with the suffix that the opcode then needs.
func (l *lowering) operand(n *node) (operand.Op, string) {
	bytes := l.lanes * n.typ.Size()
	address, inMemory := l.place[n].(operand.Mem)
	switch {
	case n.prim == "const" && bytes <= 32:
		return l.splat(n), ""
	case n.prim == "const" && n.typ.Bits >= 32:
		return l.splat(n), ".BCST"
	case inMemory && bytes >= 16 && l.uses[n] == 0 && l.occurrences(n) == 1:
		return address, ""
	}
	return l.register(n), ""
}

func (l *lowering) occurrences(n *node) int {
	return len(slices.DeleteFunc(slices.Clone(l.current.args), func(a *node) bool { return a != n }))
}

// destination is the register for the current node: its accumulator if that is free, else a new one.
func (l *lowering) destination() reg.Register {
	target := l.into[l.current]
	for n, place := range l.place {
		if place == target && l.uses[n] > 0 {
			target = nil
		}
	}
	if target == nil {
		return l.vector(l.current.typ)
	}
	return target
}

// expendable reports whether the current node may overwrite the register of its argument n.
func (l *lowering) expendable(n *node) bool {
	r, inRegister := l.place[n].(reg.Register)
	return inRegister && l.uses[n] == 0 && (!l.shared[n] || r == l.into[l.current])
}

// overwritable gives n in a register that the current node may overwrite.
func (l *lowering) overwritable(n *node) reg.Register {
	if l.expendable(n) {
		return l.register(n)
	}
	r := l.vector(n.typ)
	l.fill(r, n)
	return r
}

// binary emits result = a ∘ b, after any immediate operands.
func (l *lowering) binary(opcode string, a, b *node, immediates ...operand.Op) reg.Register {
	first := l.register(a)
	second, suffix := l.operand(b)
	result := l.destination()
	l.Op(opcode+suffix, append(immediates, second, first, result)...)
	return result
}

// commutative is binary with the freedom to read either operand from memory.
func (l *lowering) commutative(opcode string, a, b *node) reg.Register {
	if _, inRegister := l.place[a].(reg.Register); !inRegister {
		a, b = b, a
	}
	return l.binary(opcode, a, b)
}

func (l *lowering) unary(opcode string, a *node, immediates ...operand.Op) reg.Register {
	source := l.register(a)
	result := l.destination()
	l.Op(opcode, append(immediates, source, result)...)
	return result
}

// fused emits ±a·b ± c in the form that overwrites a value which is no longer needed.
func (l *lowering) fused(opcode, precision string, a, b, c *node) reg.Register {
	if l.expendable(b) || a.prim != "const" && b.prim == "const" && !l.expendable(a) && !l.expendable(c) {
		a, b = b, a
	}
	form, target, middle, last := "213", a, b, c
	switch {
	case l.expendable(c) && (!l.expendable(a) || l.shared[c]):
		form, target, middle, last = "231", c, a, b
		if a.prim == "const" {
			middle, last = b, a
		}
	case b.prim == "const":
		form, middle, last = "132", c, b
	}
	second := l.register(middle)
	third, suffix := l.operand(last)
	result := l.overwritable(target)
	l.Update(opcode+form+precision+suffix, third, second, result)
	return result
}
