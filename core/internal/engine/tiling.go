package engine

import (
	"cmp"
	"slices"

	"ndops/core/internal/ints"
	"ndops/core/internal/walk"
	"ndops/native/kernel"
)

// A fold or a scan cuts the kept dimensions into tiles of TADs, which lie side by side in the lanes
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

// A plane is the two dimensions of the loop that blocks span: one between TADs, and one within them.
type plane struct {
	keptDim, reducedDim int
	tads, extent        int // their lengths
	// along says that the reduced dimension is the inner one, so that TADs lie one after another.
	along bool
}

// choosePlane picks the innermost kept and reduced dimensions, unless the two make a tiny block.
// With inOrder the reduced one stays.
func (p *Program) choosePlane(inOrder bool, joinBelow int) plane {
	l := &p.loop
	kept, reduced := l.Innermost(false), l.Innermost(true)
	if kept == 0 && p.joinRows(reduced, joinBelow) {
		return plane{l.Seam.Dim, reduced, l.Dims[l.Seam.Dim].Len, l.Dims[reduced].Len, false}
	}
	for dim := 0; dim < l.Rank && l.Dims[kept].Len*l.Dims[reduced].Len < tinyBlock; dim++ {
		switch d := &l.Dims[dim]; {
		case d.Reduced && !inOrder && d.Len > l.Dims[reduced].Len:
			reduced = dim
		case !d.Reduced && d.Len > l.Dims[kept].Len:
			kept = dim
		}
	}
	return plane{kept, reduced, l.Dims[kept].Len, l.Dims[reduced].Len, reduced < kept}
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

// A tiling is the geometry of a fold or a scan.
type tiling struct {
	plane
	// form is InRuns if a block's rows are TADs, for the inner kernels, and InLanes if its columns are, for the outer ones.
	form Form
	// kept and reduced are the axes of a block, 0 or 1, along which TADs and their elements lie.
	kept, reduced int

	lanes         int // TADs in a tile
	leafLength    int
	tiles, leaves walk.Grid
}

// orient sets the form, and returns the dimensions of a block's rows and columns.
func (t *tiling) orient(form Form) (rowDim, colDim int) {
	if t.form = form; form == InRuns {
		t.kept, t.reduced = 0, 1
		return t.keptDim, t.reducedDim
	}
	t.kept, t.reduced = 1, 0
	return t.reducedDim, t.keptDim
}

// placeIn orients blocks, places the program's values, and returns the elements in a block.
func (t *tiling) placeIn(p *Program, form Form, roots []Value) int {
	rowDim, colDim := t.orient(form)
	return p.placeLeaf(rowDim, colDim, p.packing(rowDim, colDim, roots), roots)
}

// placeLeaf is place for a block that is read more than once, and so is bounded even if it needs no buffer.
func (p *Program) placeLeaf(rowDim, colDim int, rows rowLayout, roots []Value) int {
	return cmp.Or(p.place(rowDim, colDim, rows, roots, foldBudget), foldBudget/p.nodes[roots[0]].dtype.Size())
}

// cutRuns chooses tiles and leaves for the inner kernels, and returns the scratch bytes of an evaluator.
func (t *tiling) cutRuns(p *Program, elements, maxLanes int) int {
	t.leafLength = min(t.extent, elements)
	t.lanes = min(t.tads, maxLanes, elements/t.leafLength)
	t.cutGrids(p, 1)
	return p.size(t.lanes, t.leafLength)
}

// cutRows is cutRuns for the outer kernels, which take group rows side by side.
func (t *tiling) cutRows(p *Program, elements, maxLanes, rowsPerLeaf, group, workers int) int {
	t.leafLength = min(t.extent, rowsPerLeaf*group)
	if t.tadsAdjoin() {
		maxLanes = min(maxLanes, max(kernel.VectorBytes, elements/t.leafLength))
	}
	t.lanes = t.width(p, min(maxLanes, elements), workers)
	t.cutGrids(p, 1)
	return p.size(min(t.leafLength, max(group, elements/t.lanes&^(group-1))), t.lanes)
}

// tadsAdjoin reports whether TADs, or layers of them, lie one after another, so that a block should hold whole ones.
func (t *tiling) tadsAdjoin() bool { return t.reducedDim < t.keptDim }

// cutGrids numbers the tiles and the leaves. If the dimension of a block's rows is reduced but not the
// plane's reduced one, a leaf has so many of those rows.
func (t *tiling) cutGrids(p *Program, rows int) {
	t.tiles.Reset(&p.loop)
	t.leaves.Reset(&p.loop)
	for dim := range p.loop.Rank {
		switch reduced := p.loop.Dims[dim].Reduced; {
		case dim == t.reducedDim:
			t.leaves.Cut(dim, t.leafLength)
		case reduced && dim == p.blocks.dims[0]:
			t.leaves.Cut(dim, rows)
		case reduced:
			t.leaves.Cut(dim, 1)
		case dim == t.keptDim:
			t.tiles.Cut(dim, t.lanes)
		default:
			t.tiles.Cut(dim, 1)
		}
	}
}

// width is the columns of a tile in the outer form, near the given most. It alone heeds the number of workers.
func (t *tiling) width(p *Program, lanes, workers int) int {
	if t.extent <= tasksPerWorker*t.leafLength && workers > 1 {
		lanes = min(lanes, max(fullLanes, t.tads/(2*workers)))
	} else if leaves := ints.CeilDiv(t.extent, t.leafLength); leaves < 2*workers && workers > 1 {
		lanes = min(lanes, max(fullLanes, t.tads*leaves/(2*workers)))
	}
	if t.tads <= lanes || p.blocks.packed() {
		return t.tads
	}
	// Tiles are whole vectors wide, and nearly equal.
	tiles := ints.CeilDiv(t.tads, lanes)
	return p.loop.Chunk(t.keptDim, min(lanes, (t.tads/tiles+kernel.VectorBytes)&^(kernel.VectorBytes-1)))
}
