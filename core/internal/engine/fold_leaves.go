package engine

import (
	"bytes"
	"math/bits"
	"unsafe"

	"ndops/core/internal/ints"
	"ndops/native/kernel"
	"ndops/native/op"
	"ndops/native/pool"
)

type phase uint8

const (
	wholeTiles phase = iota
	foldParts
	mergeGroups
	mergeParts
	applyParts
)

// spareStates precede the stack of a worker's states: one for results, and one for the partner of a merge.
const spareStates = 2

// A folding is one worker's view of a folder, for the length of a task.
type folding struct {
	*folder
	e          evaluator
	tile, leaf block
	// evaluated is the leaf, the first row and the height of the block that the evaluator holds.
	evaluated [3]int
	tileIndex int64
	leafIndex int
	states    uintptr
	depth     int // of the stack of states that await a merge
	pushed    int
}

func (f *folder) Do(w *pool.Worker, task int) {
	g := folding{folder: f}
	g.e.start(f.Program, w)
	g.states = uintptr(unsafe.Pointer(unsafe.SliceData(g.e.spare)))
	copy(g.e.args.Scalars[:], f.scalars[:])
	if f.chainFolds() && f.strategy == cropRows {
		g.e.chainArgs.LaneStep = 0
	}
	tile, first := task/f.parts, task%f.parts*f.span
	end := min(f.leaves.Tiles, first+f.span)
	switch f.phase {
	case wholeTiles:
		for tile := task * f.tilesPerTask; tile < min(f.tiles.Tiles, (task+1)*f.tilesPerTask); tile++ {
			g.enter(tile)
			if !g.fold(0, end) {
				return
			}
			g.finish(g.collapse(), g.state(0))
			g.apply(g.state(0), 0, end)
		}
	case foldParts:
		if g.enter(tile); g.fold(first, end) {
			g.copyState(g.partial(task), g.collapse(), 0, g.width())
		}
	case mergeGroups:
		groups := ints.CeilDiv(f.parts, mergedAtOnce)
		tile, part := task/groups, task%groups*mergedAtOnce
		merged := g.mergeParts(tile, part, min(f.parts, part+mergedAtOnce))
		g.copyState(g.partial(tile*f.parts+part), merged, 0, g.width())
	case mergeParts:
		g.finish(g.mergeParts(task, 0, f.parts), g.partial(task*f.parts))
	case applyParts:
		g.enter(tile)
		g.apply(g.partial(tile*f.parts), first, end)
	}
}

// mergeParts returns the state of some parts of a tile.
func (g *folding) mergeParts(tile, first, end int) kernel.State {
	g.enter(tile)
	for part := first; part < end; part += g.merged {
		g.copyState(g.top(), g.partial(tile*g.parts+part), 0, g.width())
		g.push()
	}
	return g.collapse()
}

func (g *folding) state(i int) kernel.State { return kernel.State(g.states + uintptr(i*g.stateBytes)) }
func (g *folding) top() kernel.State        { return g.state(spareStates + g.depth) }

// width is the number of TADs in the tile.
func (g *folding) width() int {
	if g.strategy == cropRows {
		return 1
	}
	return g.tile.extents[g.kept]
}

func (g *folding) partial(i int) kernel.State {
	return kernel.State(unsafe.Pointer(&g.partials[i*g.stateBytes]))
}

func (g *folding) enter(tile int) {
	g.e.locate(&g.tiles, tile, g.loop.Origins[:], [2]int{g.length(0), g.length(1)})
	copy(g.tile.origins[:len(g.operands)], g.e.origins[:])
	g.tile.extents, g.evaluated = g.e.extents, [3]int{}
	g.tileIndex, g.depth, g.pushed = int64(tile), 0, 0
}

func (g *folding) enterLeaf(leaf int) {
	g.e.locate(&g.leaves, leaf, g.tile.origins[:], g.tile.extents)
	copy(g.leaf.origins[:len(g.operands)], g.e.origins[:])
	g.leaf.extents, g.leafIndex = g.e.extents, leaf
}

// load evaluates the sources on the leaf's block that starts at a row, unless it just did.
func (g *folding) load(row, end int) {
	e := &g.e
	for operand := range g.operands {
		e.origins[operand] = g.leaf.origins[operand] + row*g.stride(0, operand)
	}
	e.extents[0] = min(g.blocks.rows, end-row)
	if key := [3]int{g.leafIndex, row, e.extents[0]}; key != g.evaluated {
		g.evaluated = key
		e.evaluate(0, g.sources)
	}
}

// fold pushes the states of some leaves of the tile, and reports whether the call goes on.
func (g *folding) fold(first, end int) bool {
	for leaf := first; leaf < end; leaf++ {
		if g.e.stopped() {
			return false
		}
		g.enterLeaf(leaf)
		rows := g.leaf.extents[0]
		switch grouped := rows &^ (g.group - 1); {
		case grouped == 0:
			g.foldRows(g.top(), 0, rows, 1)
		case grouped == rows:
			g.foldRows(g.top(), 0, rows, g.group)
		default:
			g.foldRows(g.top(), 0, grouped, g.group)
			g.foldRows(g.state(1), grouped, rows, 1)
			g.merge(g.top(), g.state(1), g.width())
		}
		if g.push(); g.op.Is(op.Settles) && leaf+1 < end && g.isSettled() {
			break
		}
	}
	return true
}

// isSettled reports whether this worker or another has changed the state of every TAD in the tile.
func (g *folding) isSettled() bool {
	if g.settled.Load() == g.tileIndex {
		return true
	}
	a := g.e.args
	a.State, a.N = g.state(1), 1
	g.reducer.Passes[0].Start.Run(g.e.isa, a)
	if bytes.IndexByte(slice[byte](uintptr(g.state(spareStates)), g.width()), *(*byte)(a.State.At(0, 0))) >= 0 {
		return false
	}
	g.settled.Store(g.tileIndex)
	return true
}

// foldRows runs the passes over some rows of the leaf, with group rows side by side, and leaves a state fit to merge.
func (g *folding) foldRows(state kernel.State, first, end, group int) {
	lanes, count := g.width()*group, (end-first)/group
	if g.strategy == cropRows {
		count *= g.leaf.extents[1]
	} else if g.strategy == alongRuns {
		count = g.leaf.extents[1]
	}
	g.runPasses(g.e.isa, g.e.args, state, lanes, min(count, g.tadLength), 0, func(pass *op.Pass, index int) {
		for row := first; row < end && g.tadLength > 0; row += g.blocks.rows {
			if g.load(row, end); !g.chainFolds() {
				g.foldBlock(pass, index, (row-first)/group, group)
			}
		}
	})
	if g.reducer.Indexed {
		g.renumber(state, first, group)
	}
	for lanes > g.width() {
		lanes /= 2
		g.copyState(g.state(0), state, lanes, lanes)
		g.merge(state, g.state(0), lanes)
	}
}

// renumber turns positions among the folded rows into positions within the TAD.
func (g *folding) renumber(state kernel.State, first, group int) {
	operand := g.firstResult + len(g.reducer.Results)
	step := g.stride(g.reduced, operand)
	base := g.leaf.origins[operand] + first*step
	if base == 0 && step*group == 1 || g.tadLength == 1 {
		return
	}
	for member := range group {
		positions := slice[int](uintptr(state), g.width()*group)[member*g.width():][:g.width()]
		for lane, position := range positions {
			if position >= 0 {
				positions[lane] = base + (position*group+member)*step
			}
		}
	}
}

func (g *folding) copyState(to, from kernel.State, firstLane, lanes int) {
	for slot, size := range g.reducer.Slots {
		n := lanes * int(size)
		copy(unsafe.Slice((*byte)(to.At(slot, 0)), n), unsafe.Slice((*byte)(from.At(slot, firstLane*int(size))), n))
	}
}

func (g *folding) merge(into, other kernel.State, lanes int) {
	a := g.e.args
	a.State, a.Other, a.N = into, other, lanes
	g.reducer.Join(g.e.isa, a)
}

// push adds the top state to the stack, which merges like the carries of a binary counter.
func (g *folding) push() {
	g.depth++
	for g.pushed++; g.depth > bits.OnesCount(uint(g.pushed)); {
		g.pop()
	}
}

func (g *folding) pop() {
	g.depth--
	g.merge(g.state(spareStates+g.depth-1), g.top(), g.width())
}

// collapse merges the whole stack, and returns the one state that is left.
func (g *folding) collapse() kernel.State {
	for g.depth > 1 {
		g.pop()
	}
	return g.state(spareStates)
}
