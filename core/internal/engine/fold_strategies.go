package engine

import (
	"math/bits"
	"slices"

	"ndops/native/kernel"
	"ndops/native/op"
)

// A strategy is a way to feed TADs to a reducer's kernels. The layouts and the reducer alone choose it,
// and it alone decides the leaves, so no choice about threads changes a bit.
type strategy uint8

const (
	// alongRuns folds each TAD along its own memory, as for the sum of each row of a matrix.
	alongRuns strategy = iota
	// acrossRows gives each TAD a lane and adds row to row, as for the sum of each column. Very short
	// runs are transposed, and folded in this way too.
	acrossRows
	// groupedRows is acrossRows for rows too short to fill a vector, as in the sum of each channel of
	// an RGB image. Several rows lie side by side, and their lanes are merged at the end of the leaf.
	groupedRows
	// layeredRows is acrossRows for a stack of small matrices, each read where it lies into the next few lanes.
	layeredRows
	// cropRows folds several short rows of one TAD into one lane, as for the sum of a part of an image.
	cropRows
)

func (s strategy) String() string {
	return [...]string{"along runs", "across rows", "grouped rows", "layered rows", "crop rows"}[s]
}

const (
	// longestLeaf bounds the elements in a leaf, even of bytes: argmax counts those in 16 bits, and
	// narrow integers are summed in 32.
	longestLeaf = 1 << 15
	// cropRowBytes is the row length below which rows within a TAD share a leaf, if they have to be computed.
	// Below leastCrop elements, folding several TADs side by side is quicker still.
	cropRowBytes, leastCrop = 2048, 2048
	// Each row of a crop takes a call and a join of lanes, which a copy beats below shortCropRowBytes.
	shortCropRowBytes = 512
	// A few rows at a time are streams that the processor can follow, and short chains that it can overlap.
	band = 8
)

// choose sets the plane and the strategy.
func (f *folder) choose() {
	joinBelow, inPlace := smallPlane, f.readsRowsInPlace()
	if inPlace || f.reducer.Short != nil {
		joinBelow *= 4 // nothing has to be copied, or rows cannot be regrouped
	}
	f.plane, f.group = f.choosePlane(false, joinBelow), 1
	switch {
	case f.isCrop():
		f.strategy, f.plane = cropRows, plane{keptDim: -1, tads: 1, extent: f.loop.Dims[0].Len, along: true}
	case f.tads == 1 || f.along && f.extent > 1 && (!f.transposes() || f.extent > f.tads):
		f.strategy = alongRuns
	case inPlace && f.loop.Seam.Dim >= 0:
		f.strategy = layeredRows
	case f.rowsInGroup() > 1:
		f.strategy, f.group = groupedRows, f.rowsInGroup()
	default:
		f.strategy = acrossRows
	}
}

// readsRowsInPlace reports whether the kernels need nothing but the inputs, whose innermost runs fill a vector.
func (f *folder) readsRowsInPlace() bool {
	row := &f.loop.Dims[0]
	return f.reducer.Apply == nil && !slices.ContainsFunc(f.nodes, func(n node) bool {
		return n.kind != loadNode || row.Strides[n.operand] != n.dtype.Size() || row.Len*n.dtype.Size() < kernel.VectorBytes/2
	})
}

// isCrop reports whether a TAD is many short rows. Positions are kept only if rows that follow each other are packed.
func (f *folder) isCrop() bool {
	row, next := &f.loop.Dims[0], &f.loop.Dims[1]
	longest := cropRowBytes
	if positions := f.firstResult + len(f.reducer.Results); f.reducer.Indexed && next.Strides[positions] != row.Len*row.Strides[positions] {
		return false
	} else if !f.reducer.Indexed && len(f.nodes) == len(f.roots) {
		longest = foldBudget / 2
	}
	return row.Reduced && next.Reduced && row.Len*f.elementSize() < longest && row.Len*next.Len >= leastCrop &&
		f.tadLength > 0 && f.reducer.Apply == nil
}

// transposes reports whether runs are so short that transposing them costs less than joining a vector's lanes for each.
func (f *folder) transposes() bool {
	const shortRun, shortApplied, shortBytes = 48, 80, 96
	if f.reducer.Apply != nil {
		return f.extent < shortApplied // each run would also take a call of its own
	}
	joins := len(f.reducer.Passes)
	if f.reducer.Indexed {
		joins++
	}
	return f.extent < shortRun && f.extent*f.elementSize() < joins*shortBytes
}

// rowsInGroup is how many short rows fill the lanes, a power of two.
func (f *folder) rowsInGroup() int {
	if f.packing(f.reducedDim, f.keptDim, f.roots) != packedRows || f.extent*f.tads < 2*fullLanes {
		return 1
	}
	return 1 << bits.Len(uint(min((fullLanes-1)/f.tads, f.extent/(4*band))))
}

// elementSize is that of the widest root.
func (f *folder) elementSize() (size int) {
	for _, root := range f.roots {
		size = max(size, f.nodes[root].dtype.Size())
	}
	return size
}

// placeBlocks gives the program's values their buffers, and returns the elements in a block.
func (f *folder) placeBlocks() (elements int) {
	switch f.strategy {
	case acrossRows, groupedRows:
		return f.placeIn(f.Program, InLanes, f.roots)
	case layeredRows:
		rowDim, colDim := f.orient(InLanes)
		return f.placeLeaf(rowDim, colDim, layersInPlace, f.roots)
	case alongRuns:
		elements = f.placeIn(f.Program, InRuns, f.roots)
	case cropRows:
		f.orient(InRuns)
		rows := separateRows
		if f.extent*f.widest() < shortCropRowBytes || f.reducer.Indexed {
			rows = packedRows
		}
		elements = f.placeLeaf(1, 0, rows, f.roots)
	}
	if f.blocks.unbuffered {
		return f.longestInPlace()
	}
	return elements
}

// longestInPlace is the length of a leaf along a run that the kernels read where it lies.
// If nothing is read twice and no rounding piles up, fewer leaves only save bookkeeping.
func (f *folder) longestInPlace() int {
	switch size := f.elementSize(); {
	case len(f.reducer.Passes) > 1 || f.reducer.Apply != nil:
	case f.op.Is(op.Picks) && f.tadLength <= 2*longestLeaf && (size >= 4 || !f.reducer.Indexed):
		return 2 * longestLeaf // too short for a second worker
	case size < 8 || f.op.Is(op.Picks):
		return longestLeaf
	}
	return foldBudget / f.nodes[f.roots[0]].dtype.Size()
}

// cut chooses tiles and leaves for blocks of so many elements, and returns the scratch bytes of an evaluator.
func (f *folder) cut(elements, workers int) int {
	rowsPerLeaf := f.rowsPerLeaf()
	switch f.strategy {
	case alongRuns:
		return f.cutRuns(f.Program, elements, f.mostLanes(elements))
	case cropRows:
		f.lanes, f.leafLength = 1, f.extent
		rows := min(f.loop.Dims[1].Len, max(1, elements/f.leafLength))
		if !f.blocks.packed() {
			rows = min(rows, rowsPerLeaf)
		}
		f.cutGrids(f.Program, rows)
		return f.size(rows, f.leafLength)
	}
	return f.cutRows(f.Program, elements, f.mostLanes(elements), rowsPerLeaf, f.group, workers)
}

// mostLanes is how many TADs fit side by side in a state, with their results, and in a band of a block.
func (f *folder) mostLanes(elements int) int {
	widest := int(slices.Max(f.reducer.Slots))
	for i, t := range f.reducer.Results {
		widest = max(widest, t.Size(), f.operands[f.firstResult+i].DType.Size())
	}
	return min(kernel.SlotLanes*8/widest, max(kernel.SlotLanes, elements/band))
}

// foldBlock runs a pass on the evaluator's block, whose first row is at a position in the leaf.
func (g *folding) foldBlock(pass *op.Pass, index, position, group int) {
	e, a := &g.e, g.e.args
	g.aim(e, group)
	a.First = position
	if g.strategy == cropRows && g.blocks.packed() {
		a.N, a.Rows = a.N*a.Rows, 1
	}
	// After a tile's only leaf comes the tile beside it.
	beside := g.form == InLanes && g.leaves.Tiles == 1 && g.lanes < g.tads
	a.Ahead[0] = g.aheadOfPass(e, index, beside, g.leaf.extents[0])
	switch rows := a.Rows; g.strategy {
	case alongRuns:
		pass.Inner.Run(e.isa, a)
	case cropRows:
		var steps [kernel.MaxData]int
		copy(steps[:], a.Step[:len(g.roots)])
		a.Rows = 1
		pass.Inner.RunRows(e.isa, a, rows, &steps)
	case acrossRows, groupedRows:
		inBands(a, len(g.roots), func() { pass.Outer.Run(e.isa, a) })
	case layeredRows:
		if g.tadsAdjoin() {
			a.Ahead[0] = longRun
			g.foldLayers(&pass.Outer)
		} else {
			inBands(a, len(g.roots), func() { g.foldLayers(&pass.Outer) })
		}
	}
}

// aim points a fold's arguments at the evaluator's block, with group rows side by side.
func (f *folder) aim(e *evaluator, group int) {
	a := e.args
	for i, root := range f.roots {
		a.Data[i], a.Step[i] = e.views[root].Address, e.views[root].Row*group
	}
	a.N, a.Rows, a.First, a.Lane = e.extents[1]*group, e.extents[0]/group, 0, 0
}

// inBands calls an outer fold on a few of its rows at a time. The first streams of its Data move along.
func inBands(a *kernel.Args, streams int, fold func()) {
	for rows := a.Rows; rows > 0; rows -= a.Rows {
		if a.Rows = band; rows < 2*band {
			a.Rows = rows
		}
		fold()
		a.First += a.Rows
		for i := range streams {
			a.Data[i] += uintptr(a.Rows * a.Step[i])
		}
	}
}

// foldLayers runs an outer fold on the columns between each two seams.
func (g *folding) foldLayers(outer *kernel.Kernel) {
	a, seam := g.e.args, &g.loop.Seam
	data, columns := a.Data, a.N
	for a.N = seam.Period; a.Lane < columns; a.Lane += a.N {
		outer.Run(g.e.isa, a)
		for i, root := range g.roots {
			a.Data[i] += uintptr(seam.Jumps[g.nodes[root].operand])
		}
	}
	a.Data, a.N, a.Lane = data, columns, 0
}
