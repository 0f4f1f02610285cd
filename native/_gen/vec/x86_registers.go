package vec

import (
	"slices"
	"unsafe"

	"github.com/mmcloughlin/avo/operand"

	"ndops/native/kernel"
)

// A budget says what a loop spends its vector registers on.
type budget struct {
	vectors int // in a turn of the loop; in a fold each has its own accumulators
	// interleaved says that a fold alternates their instructions, as a map always does. A long formula gains
	// by that on AVX2, where the processor's window is too short to see the next vector.
	interleaved bool
	spare       int // for constants
}

// usable is the number of vector registers, less those that an instruction takes for its own use.
func (x *x86) usable() int {
	if x.avx512 {
		return 32 - 4
	}
	return 16 - 2
}

// mapBudget gives AVX2 two vectors if registers allow, so that a turn takes a cache line and prefetches it once.
func (x *x86) mapBudget(g *Graph, frugal bool) budget {
	if frugal {
		return budget{vectors: 1}
	}
	free, each := x.usable()-len(g.ports("scalar", "state", "position")), g.mostAlive()
	setsState := slices.ContainsFunc(g.results, func(r result) bool { return r.prim == "state" })
	if x.avx512 || setsState || len(g.ports("state", "other", "position")) > 0 || 2*each > free {
		return budget{vectors: 1, spare: free - each}
	}
	return budget{vectors: 2, spare: free - 2*each}
}

// foldBudget gives a fold enough sets of accumulators to hide the latency of a step.
func (x *x86) foldBudget(f foldGraphs, inner, frugal bool) budget {
	if frugal {
		return budget{vectors: 1}
	}
	g, count := f.step, len(f.start.results)
	size, free := len(g.live()), x.usable()-len(g.ports("scalar", "position"))
	long := size > 20
	if x.avx512 {
		b := budget{vectors: 1, spare: free - g.mostAlive() - len(g.ports("state")) - 3*len(g.ports("acc"))}
		if size <= 8 && count == 1 {
			b.vectors = 4
		} else if !long && count <= 3 {
			b.vectors = 2
		}
		return b
	}
	b := budget{vectors: 4, interleaved: long && len(g.ports("position")) == 0}
	if long {
		b.vectors = 2
	} else if inner && size <= 8 && g.widensFloats() {
		b.vectors = 8 // two multipliers, of four stages each, do the adding
	}
	each := count
	charge := func(registers int, forEach bool) {
		if forEach {
			each += registers
		} else {
			free -= registers
		}
	}
	charge(len(g.ports("state")), !inner)
	charge(g.mostAlive("acc", "state", "position"), b.interleaved)
	if inner && f.shortChains {
		free -= count
	}
	for b.vectors > 1 && b.vectors*each > free {
		b.vectors /= 2
	}
	b.spare = free - b.vectors*each
	return b
}

// holdConstants turns so many of g's constants into scalars, which are loaded once. Read from memory each
// time, they take a polynomial half as long again.
func (g *Graph) holdConstants(count int) {
	for i, n := range g.live() {
		if count > 0 && n.prim == "const" && !isZero(n) { // zeros have shorter forms as constants
			n.prim, n.table, n.number = "scalar", []uint64{n.number}, uint64(len(layout.Scalars)+i)
			count--
		}
	}
}

// scalarAddress is where a scalar is: in the arguments, or if it was a constant, among the constants.
func (x *x86) scalarAddress(n *node) operand.Mem {
	if n.table == nil {
		return x.field(unsafe.Offsetof(layout.Scalars), int(n.number))
	}
	return (&lowering{x86: x}).splat(&node{typ: n.typ, number: n.table[0]})
}

// mostAlive is the greatest number of vector registers that g needs at once, apart from constants, scalars and the given ports.
func (g *Graph) mostAlive(apart ...string) (most int) {
	alive := map[*node]bool{}
	need := func(n *node) {
		if n.prim != "const" && n.prim != "scalar" && !slices.Contains(apart, n.prim) && (n.typ.Kind != mask || g.isa == kernel.AVX2) {
			alive[n] = true
		}
	}
	for _, r := range g.results {
		need(r.node)
	}
	// Inputs stay in the set, since they are loaded before anything else.
	for _, n := range slices.Backward(g.live()) {
		if len(n.args) > 0 {
			delete(alive, n)
		}
		for _, a := range n.args {
			need(a)
		}
		most = max(most, len(alive))
	}
	return most
}
