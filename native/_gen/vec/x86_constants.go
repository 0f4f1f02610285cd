package vec

import (
	"slices"
	"unsafe"

	"github.com/mmcloughlin/avo/operand"
)

// holdConstants turns as many of g's constants into scalars as AVX-512 has registers to spare, so that
// they are loaded once. Read from memory each time, they take a polynomial half as long again.
func (x *x86) holdConstants(g *Graph) {
	if !x.avx512 {
		return
	}
	// An instruction takes up to four registers for its own use, and a fold keeps several sets of accumulators.
	spare := 32 - 4 - g.mostAlive() - len(g.ports("scalar", "state", "position")) - 3*len(g.ports("acc"))
	for i, n := range g.live() {
		if spare > 0 && n.prim == "const" && !isZero(n) { // zeros have shorter forms as constants
			n.prim, n.table, n.number = "scalar", []uint64{n.number}, uint64(len(layout.Scalars)+i)
			spare--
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

// mostAlive is the greatest number of vectors that g needs at once, apart from masks, constants and scalars.
func (g *Graph) mostAlive() (most int) {
	alive := map[*node]bool{}
	need := func(n *node) {
		if n.prim != "const" && n.prim != "scalar" && n.typ.Kind != mask {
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
