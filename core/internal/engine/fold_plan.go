package engine

import (
	"cmp"
	"math/bits"
	"slices"
	"sync/atomic"

	"ndops/core/internal/walk"
	"ndops/native/kernel"
	"ndops/native/op"
	"ndops/tad"
)

// A reduction cuts the kept dimensions into tiles of TADs, which lie side by side in the lanes of a
// state, and the reduced ones into leaves. Each leaf is folded alone, and the leaves of a TAD are merged
// pairwise in a tree that depends only on their number. So no choice about threads changes a bit.
const (
	// foldBudget is the bytes of a leaf along a run: a second pass finds it in the first-level cache.
	foldBudget = 32 << 10
	// longestLeaf is the most elements in any leaf, even of bytes: argmax counts them in 16 bits, and
	// narrow integers are summed in 32.
	longestLeaf = 1 << 15
	// leafRows is the rows of a leaf across runs, which is the longest chain of additions there.
	leafRows = 128
	// shortRun is the length below which transposing runs costs less than joining a vector's lanes for each.
	shortRun = 48
	// flatRowBytes is the row length below which, within a TAD, packing rows costs less than a leaf for each.
	// Below leastFlatBlock elements, folding several TADs side by side is quicker still.
	flatRowBytes, leastFlatBlock = 2048, 2048
	// regroupedLanes is the least width to which short rows are laid side by side.
	regroupedLanes = 256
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
	// oneBlock says that a tile must be a single block.
	oneBlock bool
	// wholeTADs says that the reduced dimension lies inside the kept one, so that a block should span it.
	wholeTADs     bool
	lanes         int // TADs in a tile
	leafLength    int
	group         int // rows that are laid side by side, a power of two
	tiles, leaves walk.Grid
}

// A folder is the job that reduces.
type folder struct {
	*Program
	tiling
	reducer      *op.Reducer
	signature    Signature
	roots        []Value
	rootSpace    [2]Value
	sources      int   // the nodes that lead to the roots; the others use the results
	applied      Value // the outcome of the reducer's Apply
	firstResult  int   // the operand of the first result. Positions follow the last.
	scalars      [MaxParams]uint64
	tadLength    int
	needsNumbers bool
	sawNone      atomic.Bool
	settles      bool
	settled      atomic.Int64 // the last tile that was found to need no more leaves

	phase        phase
	tilesPerTask int
	parts, span  int    // a tile's leaves are shared out in parts of span each, a power of two
	partials     []byte // a state for each part of each tile
	stateBytes   int
}

// chooseDims picks the kept and the reduced dimension that blocks span: the innermost of each, unless
// the two make a tiny block. With inOrder the reduced one stays. Short rows of TADs are joined end to
// end if they lie close together, or if each makes a plane below the given size; the loop then has a seam.
func (p *Program) chooseDims(inOrder bool, plane int) (kept, reduced int) {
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
	if next := slices.IndexFunc(l.Dims[1:l.Rank], func(d walk.Dim) bool { return !d.Reduced }) + 1; kept == 0 && next > 0 {
		tads, elements := l.Dims[kept].Len, l.Dims[kept].Len*l.Dims[reduced].Len
		if tads <= longestJoined && elements*l.Dims[next].Len >= tinyBlock && (elements < plane || next < reduced && tads*p.widest() < shortRowBytes) {
			l.Join(kept, next)
			return next, reduced
		}
	}
	for dim := 0; dim < l.Rank && l.Dims[kept].Len*l.Dims[reduced].Len < tinyBlock; dim++ {
		switch d := &l.Dims[dim]; {
		case d.Reduced && !inOrder && d.Len > l.Dims[reduced].Len:
			reduced = dim
		case !d.Reduced && d.Len > l.Dims[kept].Len:
			kept = dim
		}
	}
	return kept, reduced
}

// orient sets the form, places the program's values, and returns the elements in a block.
func (t *tiling) orient(p *Program, inner bool, kept, reduced int, roots []Value) int {
	t.inner, t.kept, t.reduced, t.group = inner, 1, 0, 1
	t.wholeTADs = reduced < kept
	rowDim, colDim := reduced, kept
	if inner {
		t.kept, t.reduced, rowDim, colDim = 0, 1, kept, reduced
	}
	return cmp.Or(p.place(rowDim, colDim, roots, foldBudget), foldBudget/p.nodes[roots[0]].dtype.Size())
}

// cut chooses tiles, leaves and blocks, and returns the scratch bytes of an evaluator.
// Only the width of a tile, which no result depends on, heeds the number of workers.
func (t *tiling) cut(p *Program, elements, maxLanes, rowsPerLeaf, workers int) int {
	tads, length := p.length(t.kept), p.length(t.reduced)
	var rows, cols int
	if t.oneBlock && t.inner {
		elements = max(elements/2, length)
	} else if t.oneBlock {
		elements, rowsPerLeaf = max(elements, 2*kernel.VectorBytes*length), length
	}
	if p.blocks.flat {
		t.lanes, t.leafLength = 1, length
		rows, cols = min(p.length(0), max(1, elements/length)), length
	} else if t.inner {
		t.leafLength = min(length, elements)
		t.lanes = min(tads, maxLanes, elements/t.leafLength)
		rows, cols = t.lanes, t.leafLength
	} else {
		t.leafLength = min(length, rowsPerLeaf*t.group)
		t.lanes = min(maxLanes, elements)
		if t.wholeTADs || t.oneBlock {
			t.lanes = min(t.lanes, max(kernel.VectorBytes, elements/t.leafLength))
		}
		if length <= tasksPerWorker*t.leafLength && workers > 1 {
			t.lanes = min(t.lanes, max(regroupedLanes, tads/(2*workers)))
		}
		if tads > t.lanes {
			// Tiles are whole vectors wide, and nearly equal.
			tiles := (tads + t.lanes - 1) / t.lanes
			t.lanes = min(t.lanes, (tads/tiles+kernel.VectorBytes)&^(kernel.VectorBytes-1))
		}
		if t.lanes = p.loop.Chunk(p.blocks.dims[1], t.lanes); t.lanes > tads || p.blocks.packed {
			t.lanes = tads
		}
		rows, cols = min(t.leafLength, max(t.group, elements/t.lanes&^(t.group-1))), t.lanes
		if t.oneBlock {
			rows = length
		}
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

// run plans the reduction and carries it out.
func (f *folder) run(axes tad.Axes) error {
	if done, err := f.foldDirectly(); done {
		return err
	}
	p := f.Program
	p.driver = "fold"
	f.settled.Store(-1)
	var space [tad.MaxRank]int
	shape := append(space[:0], p.shape...)
	for dim := range shape {
		shape[dim] = max(shape[dim], 1) // empty TADs still have results
	}
	if err := p.planLoop(shape, axes, f.reducer.Indexed, input); err != nil {
		return err
	}
	plane, layered := smallPlane, f.readsRowsInPlace()
	if layered || f.reducer.Short != nil {
		plane *= 4 // nothing has to be copied, or rows cannot be regrouped
	}
	kept, reduced := p.chooseDims(false, plane)
	p.blocks.layered = layered && p.loop.Seam.Dim >= 0
	tads, length := p.loop.Dims[kept].Len, p.loop.Dims[reduced].Len
	if f.reducer.Apply != nil {
		for i, t := range f.reducer.Results {
			p.loop.Dims[kept].Strides[f.firstResult+i] = t.Size()
		}
	}
	inner := tads == 1 || length > 1 && reduced < kept && p.loop.Seam.Dim < 0 && (length >= shortRun || length > tads)
	if p.blocks.flat = f.hasShortRowsWithinTADs(); p.blocks.flat {
		inner, kept, reduced = true, 1, 0
	}
	longest := leafRows
	if inner {
		longest = foldBudget / 4
	}
	if f.oneBlock = f.reducer.Short != nil && length == f.tadLength && length <= longest; f.oneBlock {
		f.keepTerms()
	}
	elements := f.orient(p, inner, kept, reduced, f.roots)
	if root := &p.nodes[f.roots[0]]; inner && len(f.reducer.Passes) == 1 && f.reducer.Apply == nil && root.dtype.Size() < 8 && p.blocks.unbuffered {
		elements = longestLeaf // nothing is read twice, so fewer leaves only save bookkeeping
	}
	if !inner && !f.oneBlock && p.blocks.packed && length*tads >= 2*regroupedLanes {
		f.group = 1 << bits.Len(uint(min((regroupedLanes-1)/tads, length/(4*band))))
	}
	maxLanes := min(f.lanesInSlot(), max(kernel.SlotLanes, elements/band))

	all := tad.Layout{Shape: shape}.Len()
	workers := p.call.Workers(p.work(all), 0)
	if f.tadLength <= elements {
		workers = p.call.Workers(p.work(all), all/max(f.tadLength, 1))
	}
	rowsPerLeaf := leafRows / len(f.reducer.Passes)
	if f.signature.Compute.Size() >= 8 {
		rowsPerLeaf = leafRows / 4 // no wider type absorbs the rounding
	}
	bytes := f.cut(p, elements, maxLanes, rowsPerLeaf, workers)
	f.share(all, workers)
	f.stateBytes = max(len(f.reducer.Slots), len(f.reducer.Results)+2) * kernel.SlotBytes
	tasks := (f.tiles.Tiles + f.tilesPerTask - 1) / f.tilesPerTask * f.parts
	workers = min(workers, tasks)
	if err := p.call.Reserve(workers, bytes+(spareStates+bits.Len(uint(f.leaves.Tiles))+1)*f.stateBytes); err != nil {
		return err
	}
	if f.parts == 1 {
		return f.runPhase(wholeTiles, tasks, workers)
	}
	var err error
	if f.partials, err = p.call.Alloc(tasks * f.stateBytes); err != nil {
		return err
	}
	if err := f.runPhase(foldParts, tasks, workers); err != nil {
		return err
	}
	if err := f.runPhase(mergeParts, f.tiles.Tiles, 1); err != nil || f.reducer.Apply == nil {
		return err
	}
	return f.runPhase(applyParts, tasks, workers)
}

// readsRowsInPlace reports whether the kernels need nothing but the inputs, whose innermost runs fill a vector.
func (f *folder) readsRowsInPlace() bool {
	row := &f.loop.Dims[0]
	return f.reducer.Apply == nil && !slices.ContainsFunc(f.nodes, func(n node) bool {
		return n.kind != loadNode || row.Strides[n.operand] != n.dtype.Size() || row.Len*n.dtype.Size() < kernel.VectorBytes/2
	})
}

// lanesInSlot is how many TADs fit side by side in a state, with their results.
func (f *folder) lanesInSlot() int {
	widest := int(slices.Max(f.reducer.Slots))
	for i, t := range f.reducer.Results {
		widest = max(widest, t.Size(), f.operands[f.firstResult+i].DType.Size())
	}
	return kernel.SlotLanes * 8 / widest
}

// hasShortRowsWithinTADs recognises, for example, the sum of a crop. Flat blocks lose the elements' positions.
func (f *folder) hasShortRowsWithinTADs() bool {
	row, next := &f.loop.Dims[0], &f.loop.Dims[1]
	return row.Reduced && next.Reduced && row.Len*f.nodes[f.roots[0]].dtype.Size() < flatRowBytes && row.Len*next.Len >= leastFlatBlock &&
		f.tadLength > 0 && !f.reducer.Indexed && f.reducer.Apply == nil
}

// share divides the work into tasks: runs of tiles if there are enough, or else parts of one.
func (f *folder) share(elements, workers int) {
	f.parts, f.span, f.tilesPerTask = 1, f.leaves.Tiles, 1
	// The state of each part passes between cores, so a small job has few.
	each := min(f.work(elements)/workers/(4*f.taskElements())+1, tasksPerWorker)
	if wanted := each * workers; workers > 1 && f.tiles.Tiles < wanted {
		f.span = 1 << (bits.Len(uint(f.leaves.Tiles*f.tiles.Tiles/wanted|1)) - 1)
		f.parts = (f.leaves.Tiles + f.span - 1) / f.span
		return
	}
	f.tilesPerTask = max(1, f.taskElements()/(f.lanes*max(f.tadLength, 1)))
}

func (f *folder) runPhase(ph phase, tasks, workers int) error {
	f.phase = ph
	return f.call.Run(f, tasks, workers)
}
