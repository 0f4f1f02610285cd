package engine

import (
	"slices"

	"ndops/native/kernel"
	"ndops/native/kernel/move"
	"ndops/native/op"
)

// finish computes the tile's results into the slots of results and, unless they are to be applied, stores them.
func (g *folding) finish(state, results kernel.State) {
	a, lanes := g.e.args, g.width()
	a.Ahead[0], a.Ahead[1] = 0, lanes*g.stride(g.kept, g.firstResult) // the next tile's results
	a.State, a.N = state, lanes
	op.SetCount(a, g.tadLength)
	for i, t := range g.reducer.Results {
		a.Data[i], a.Step[i] = uintptr(results.At(i, 0)), t.Size()
		if operand := g.firstResult + i; g.reducer.Apply == nil && g.operands[operand].DType == t && g.resultsAdjoin(operand) {
			a.Data[i] = uintptr(g.tile.origins[operand])
		}
	}
	g.reducer.Finish.Run(g.e.isa, a)
	if g.reducer.Apply != nil {
		return
	}
	sources := a.Data
	if g.op.Is(op.NeedsNumbers) && slices.Contains(slice[int](sources[0], lanes), -1) {
		g.sawNone.Store(true)
	}
	for i, t := range g.reducer.Results {
		operand, source := g.firstResult+i, sources[i]
		to, dtype := move.Block{Address: uintptr(g.tile.origins[operand]), Col: g.stride(g.kept, operand)}, g.operands[operand].DType
		if dtype != t {
			converted := to.Address
			if !g.resultsAdjoin(operand) {
				converted = uintptr(results.At(len(g.reducer.Results), 0))
			}
			convert(g.e.isa, a, dtype, converted, t, source, lanes)
			source = converted
		}
		if source != to.Address {
			g.e.copy(operand, to, move.Block{Address: source, Col: dtype.Size()}, 1, lanes, true)
		}
	}
}

// resultsAdjoin reports whether the tile's part of a result is one run.
func (g *folding) resultsAdjoin(operand int) bool {
	return g.width() == 1 || g.stride(g.kept, operand) == g.operands[operand].DType.Size() && !g.loop.Seam.Breaks(operand)
}

// apply maps some leaves of the tile, given the results of its TADs.
func (g *folding) apply(results kernel.State, first, end int) {
	if g.reducer.Apply == nil {
		return
	}
	for i := range g.reducer.Results {
		g.tile.origins[g.firstResult+i] = int(uintptr(results.At(i, 0)))
	}
	clear(g.e.views[g.sources:]) // the last tile's results were at the same addresses
	for leaf := first; leaf < end && !g.e.stopped(); leaf++ {
		g.enterLeaf(leaf)
		for row := 0; row < g.leaf.extents[0]; row += g.blocks.rows {
			g.load(row, g.leaf.extents[0])
			g.e.evaluate(g.sources, len(g.nodes))
			g.e.store()
		}
	}
}
