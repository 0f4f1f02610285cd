package engine

import (
	"cmp"
	"slices"

	"ndops/core/internal/ints"
	"ndops/core/internal/walk"
	"ndops/native/kernel"
)

// A reduction or a scan cuts the kept dimensions into tiles of TADs, which lie side by side in the lanes
// of a state, and the reduced ones into leaves. Results depend on the leaves, and never on the tiles.
const (
	// foldBudget is the bytes of a leaf along a run: a second pass finds it in the first-level cache.
	foldBudget = 32 << 10
	// leafRows is the rows of a leaf across runs, which is the longest chain of additions there.
	leafRows = 128
	// fullLanes is a width of tile whose bookkeeping costs little.
	fullLanes = 256
	// longestJoined is the most TADs in a row that is joined to others: any state has room for so many.
	longestJoined = kernel.SlotLanes / 2
	// tasksPerWorker evens out workers that come late.
	tasksPerWorker = 8
)

// A tiling is the geometry of a reduction or a scan.
type tiling struct {
	// inner says that a block's rows are TADs. Otherwise its columns are.
	inner bool
	// kept and reduced are the axes of a block, 0 or 1, along which TADs and their elements lie.
	kept, reduced int
	// wholeTADs says that TADs lie one after another, so that a block should hold whole ones.
	wholeTADs bool
	// oneBlock says that a tile must be a single block.
	oneBlock bool

	lanes         int // TADs in a tile
	leafLength    int
	group         int // rows that are laid side by side, a power of two
	tiles, leaves walk.Grid
}

// chooseDims picks the kept and the reduced dimension that blocks span: the innermost of each, unless
// the two make a tiny block. With inOrder the reduced one stays. along reports whether TADs are runs.
func (p *Program) chooseDims(inOrder bool, joinBelow int) (kept, reduced int, along bool) {
	l := &p.loop
	first := func(isReduced bool) int {
		for dim := range l.Rank {
			if l.Dims[dim].Reduced == isReduced {
				return dim
			}
		}
		return l.Pad(isReduced)
	}
	kept, reduced = first(false), first(true)
	if kept == 0 && p.joinRows(reduced, joinBelow) {
		return l.Seam.Dim, reduced, false
	}
	for dim := 0; dim < l.Rank && l.Dims[kept].Len*l.Dims[reduced].Len < tinyBlock; dim++ {
		switch d := &l.Dims[dim]; {
		case d.Reduced && !inOrder && d.Len > l.Dims[reduced].Len:
			reduced = dim
		case !d.Reduced && d.Len > l.Dims[kept].Len:
			kept = dim
		}
	}
	return kept, reduced, reduced < kept
}

// joinRows lays short innermost rows of TADs end to end, if they lie close together or if the TADs of
// each have fewer elements than given. It reports whether it did.
func (p *Program) joinRows(reduced, below int) bool {
	dims := p.loop.Dims[:p.loop.Rank]
	next := slices.IndexFunc(dims[1:], func(d walk.Dim) bool { return !d.Reduced }) + 1
	tads := dims[0].Len
	plane, near := tads*dims[reduced].Len, next < reduced && tads*p.widest() < shortRowBytes
	if next == 0 || tads > longestJoined || plane*dims[next].Len < tinyBlock || plane >= below && !near {
		return false
	}
	p.loop.Join(0, next)
	return true
}

// orient sets the form, places the program's values, and returns the elements in a block.
func (t *tiling) orient(p *Program, inner bool, kept, reduced int, roots []Value) int {
	t.inner, t.kept, t.reduced, t.group, t.wholeTADs = inner, 1, 0, 1, reduced < kept
	rowDim, colDim := reduced, kept
	if inner {
		t.kept, t.reduced, rowDim, colDim = 0, 1, kept, reduced
	}
	return cmp.Or(p.place(rowDim, colDim, roots, foldBudget), foldBudget/p.nodes[roots[0]].dtype.Size())
}

// cut chooses tiles, leaves and blocks, and returns the scratch bytes of an evaluator.
func (t *tiling) cut(p *Program, elements, maxLanes, rowsPerLeaf, workers int) int {
	tads, length := p.length(t.kept), p.length(t.reduced)
	var rows, cols int
	switch {
	case p.blocks.flat:
		t.lanes, t.leafLength = 1, length
		rows, cols = min(p.length(0), max(1, elements/length)), length
		if !p.blocks.packed {
			rows = min(rows, rowsPerLeaf)
		}
	case t.inner:
		if t.oneBlock {
			elements = max(elements/2, length)
		}
		t.leafLength = min(length, elements)
		t.lanes = min(tads, maxLanes, elements/t.leafLength)
		rows, cols = t.lanes, t.leafLength
	case t.oneBlock:
		t.leafLength = length
		t.lanes = t.width(p, min(maxLanes, max(fullLanes/2, elements/length)), workers)
		rows, cols = length, t.lanes
	default:
		t.leafLength = min(length, rowsPerLeaf*t.group)
		if t.wholeTADs {
			maxLanes = min(maxLanes, max(kernel.VectorBytes, elements/t.leafLength))
		}
		t.lanes = t.width(p, min(maxLanes, elements), workers)
		rows, cols = min(t.leafLength, max(t.group, elements/t.lanes&^(t.group-1))), t.lanes
	}
	t.tiles.Reset(&p.loop)
	t.leaves.Reset(&p.loop)
	for dim := range p.loop.Rank {
		grid, axis, chunk := &t.tiles, t.kept, t.lanes
		if p.loop.Dims[dim].Reduced {
			grid, axis, chunk = &t.leaves, t.reduced, t.leafLength
		}
		if p.blocks.flat && dim == p.blocks.dims[0] {
			chunk = rows
		} else if dim != p.blocks.dims[axis] {
			chunk = 1
		}
		grid.Cut(dim, chunk)
	}
	return p.size(rows, cols)
}

// width is the columns of a tile in the outer form, near the given most. It alone heeds the number of workers.
func (t *tiling) width(p *Program, lanes, workers int) int {
	tads := p.length(t.kept)
	if p.length(t.reduced) <= tasksPerWorker*t.leafLength && workers > 1 {
		lanes = min(lanes, max(fullLanes, tads/(2*workers)))
	}
	if tads <= lanes || p.blocks.packed {
		return tads
	}
	// Tiles are whole vectors wide, and nearly equal.
	tiles := ints.CeilDiv(tads, lanes)
	return p.loop.Chunk(p.blocks.dims[t.kept], min(lanes, (tads/tiles+kernel.VectorBytes)&^(kernel.VectorBytes-1)))
}
