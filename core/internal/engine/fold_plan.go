package engine

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"ndops/core/internal/ints"
	"ndops/native/kernel"
	"ndops/native/op"
	"ndops/tad"
)

// Each leaf is folded alone, and the leaves of a TAD are merged pairwise in a tree that depends only on
// their number. So no choice about threads changes a bit.
const (
	// longestLeaf is the most elements in any leaf, even of bytes: argmax counts them in 16 bits, and
	// narrow integers are summed in 32.
	longestLeaf = 1 << 15
	// flatRowBytes is the row length below which rows within a TAD share a leaf, if they have to be computed.
	// Below leastFlatBlock elements, folding several TADs side by side is quicker still.
	flatRowBytes, leastFlatBlock = 2048, 2048
	// longestKept is the longest run whose terms stay in cache until they are applied.
	longestKept = 8 << 10
)

// A folder is the job that reduces.
type folder struct {
	*Program
	tiling
	op          *op.Info
	reducer     *op.Reducer
	signature   Signature
	roots       []Value
	rootSpace   [2]Value
	sources     int   // the nodes that lead to the roots; the others use the results
	applied     Value // the outcome of the reducer's Apply
	firstResult int   // the operand of the first result. Positions follow the last.
	scalars     [MaxParams]uint64
	tadLength   int
	sawNone     atomic.Bool
	settled     atomic.Int64 // the last tile that was found to need no more leaves

	phase        phase
	tilesPerTask int
	parts, span  int    // a tile's leaves are shared out in parts of span each, a power of two
	partials     []byte // a state for each part of each tile
	stateBytes   int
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
	if err := p.startLoop(shape, axes); err != nil {
		return err
	}
	if f.op.Is(op.Componentwise) && p.splitComplex() {
		f.reducer = f.op.Reducers[op.Real(f.signature.Compute)]
	}
	p.planLoop(f.reducer.Indexed, input)
	elements := f.chooseForm()
	all := tad.Layout{Shape: shape}.Len()
	workers := p.call.Workers(p.work(all), 0)
	if f.tadLength <= elements {
		workers = p.call.Workers(p.work(all), all/max(f.tadLength, 1))
	}
	rowsPerLeaf := leafRows / len(f.reducer.Passes)
	if op.Real(f.signature.Compute).Size() >= 8 {
		rowsPerLeaf = leafRows / 4 // no wider type absorbs the rounding
	}
	bytes := f.cut(p, elements, min(f.lanesInSlot(), max(kernel.SlotLanes, elements/band)), rowsPerLeaf, workers)
	f.share(all, workers)
	f.stateBytes = max(len(f.reducer.Slots), len(f.reducer.Results)+2) * kernel.SlotBytes
	tasks := ints.CeilDiv(f.tiles.Tiles, f.tilesPerTask) * f.parts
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

// chooseForm decides how blocks lie and how the kernels read them, and returns the elements in a block.
func (f *folder) chooseForm() int {
	p, r := f.Program, f.reducer
	joinBelow, layered := smallPlane, f.readsRowsInPlace()
	if layered || r.Short != nil {
		joinBelow *= 4 // nothing has to be copied, or rows cannot be regrouped
	}
	kept, reduced, along := p.chooseDims(false, joinBelow)
	tads, length := p.loop.Dims[kept].Len, p.loop.Dims[reduced].Len
	if r.Apply != nil {
		for i, t := range r.Results {
			p.loop.Dims[kept].Strides[f.firstResult+i] = t.Size()
		}
	}
	inner := tads == 1 || along && length > 1 && (!f.transposes(length) || length > tads)
	p.blocks.layered, p.blocks.flat = layered && p.loop.Seam.Dim >= 0, f.hasShortRowsWithinTADs()
	if p.blocks.flat {
		inner, kept, reduced = true, 1, 0
	}
	if f.oneBlock = r.Short != nil && length == f.tadLength && (length <= leafRows || inner && length <= longestKept); f.oneBlock {
		f.keepTerms()
	}
	elements := f.orient(p, inner, kept, reduced, f.roots)
	if inner && len(r.Passes) == 1 && r.Apply == nil && p.nodes[f.roots[0]].dtype.Size() < 8 && p.blocks.unbuffered {
		return longestLeaf // nothing is read twice, so fewer leaves only save bookkeeping
	}
	if !inner && !f.oneBlock && p.blocks.packed && length*tads >= 2*fullLanes {
		f.group = 1 << bits.Len(uint(min((fullLanes-1)/tads, length/(4*band))))
	}
	return elements
}

// transposes reports whether runs are so short that transposing them costs less than joining a vector's lanes for each.
func (f *folder) transposes(length int) bool {
	const shortRun, shortBytes = 48, 96
	r := f.reducer
	joins := len(r.Passes)
	if r.Indexed {
		joins++
	}
	return length < shortRun && (r.Apply != nil || length*f.nodes[f.roots[0]].dtype.Size() < joins*shortBytes)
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
	longest := flatRowBytes
	if len(f.nodes) == len(f.roots) {
		longest = foldBudget / 2
	}
	return row.Reduced && next.Reduced && row.Len*f.nodes[f.roots[0]].dtype.Size() < longest && row.Len*next.Len >= leastFlatBlock &&
		f.tadLength > 0 && !f.reducer.Indexed && f.reducer.Apply == nil
}

// share divides the work into tasks: runs of tiles if there are enough, or else parts of one.
func (f *folder) share(elements, workers int) {
	f.parts, f.span, f.tilesPerTask = 1, f.leaves.Tiles, 1
	// The state of each part passes between cores, so a small job has few.
	each := min(f.work(elements)/workers/(4*f.taskElements())+1, tasksPerWorker)
	if wanted := each * workers; workers > 1 && f.tiles.Tiles < wanted {
		f.span = 1 << (bits.Len(uint(f.leaves.Tiles*f.tiles.Tiles/wanted|1)) - 1)
		f.parts = ints.CeilDiv(f.leaves.Tiles, f.span)
		return
	}
	f.tilesPerTask = max(1, f.taskElements()/(f.lanes*max(f.tadLength, 1)))
}

func (f *folder) runPhase(ph phase, tasks, workers int) error {
	f.phase = ph
	if ph == mergeParts || f.op.Is(op.Settles) { // what settles early is best read from its start
		return f.call.Run(f, tasks, workers)
	}
	return f.call.Sweep(f, tasks, workers, f.bytes())
}
