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

// A folder is the job that reduces. It folds each leaf alone, and merges the leaves of a TAD pairwise,
// in a tree that depends only on their number.
type folder struct {
	*Program
	reduction
	sinks       []sink // the reducer, as the end of a chain
	sources     int    // the nodes that lead to the roots; the others use the results
	applied     Value  // the outcome of the reducer's Apply
	firstResult int    // the operand of the first result. Positions follow the last.
	tadLength   int
	sawNone     atomic.Bool
	settled     atomic.Int64 // the last tile that was found to need no more leaves

	tiling
	strategy strategy
	group    int // rows that lie side by side

	phase        phase
	tilesPerTask int
	parts, span  int    // a tile's leaves are shared out in parts of span each, a power of two
	partials     []byte // a state for each part of each tile
	merged       int    // so many parts have been merged into the first of them
	stateBytes   int
}

const (
	// mergeCost is, in additions, that of one slot of one TAD, which mostly comes from another core's cache.
	mergeCost = 4
	// joinCost is that of turning a vector's lanes into one value.
	joinCost = 32
	// mergedAtOnce is a power of two, so that merging groups of so many parts first keeps the tree.
	mergedAtOnce = 8
)

// plan makes the loop, and chooses a strategy for it.
func (f *folder) plan(axes tad.Axes) error {
	var space [tad.MaxRank]int
	shape := append(space[:0], f.shape...)
	for dim := range shape {
		shape[dim] = max(shape[dim], 1) // empty TADs still have results
	}
	if err := f.startLoop(shape, axes); err != nil {
		return err
	}
	if f.op.Is(op.Componentwise) && !f.reducesRuns(axes) && f.splitComplex() {
		f.reducer = f.op.Reducers[op.Real(f.signature.Compute)]
		f.sinks[0].compute = op.Real(f.signature.Compute)
	}
	f.planLoop(f.reducer.Indexed, input)
	f.choose()
	return nil
}

// reducesRuns reports whether the first input's TADs lie in runs. The complex kernels fold those quicker than real
// ones would as rows of two parts.
func (f *folder) reducesRuns(axes tad.Axes) bool {
	x := &f.operands[0]
	for dim, length := range x.Shape {
		if length > 1 && ints.Abs(x.Strides[dim]) == 1 {
			return axes.Has(len(f.shape) - len(x.Shape) + dim)
		}
	}
	return false
}

// elements is the size of the loop.
func (f *folder) elements() int {
	all := 1
	for _, length := range f.shape {
		all *= max(length, 1)
	}
	return all
}

// work adds what each TAD costs by itself: its results and, along runs, the joining of a vector's lanes.
func (f *folder) work(elements int) int {
	each := either(f.strategy == alongRuns, joinCost, 1) * len(f.reducer.Passes)
	return f.Program.work(elements) + min(elements/max(f.tadLength, 1), 1<<40)*each
}

// run carries out the plan.
func (f *folder) run() error {
	f.requestChains()
	p, elements, all := f.Program, f.placeBlocks(), f.elements()
	workers := p.call.Workers(f.work(all), 0)
	if f.tadLength <= elements {
		workers = p.call.Workers(f.work(all), all/max(f.tadLength, 1))
	}
	bytes := f.cut(elements, workers)
	f.share(all, workers)
	f.settled.Store(-1)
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
	mergers := min(workers, p.call.Workers(tasks*f.lanes*len(f.reducer.Slots)*mergeCost, 0))
	if f.merged = 1; mergers > 1 && f.parts > 2*mergedAtOnce {
		if err := f.runPhase(mergeGroups, f.tiles.Tiles*ints.CeilDiv(f.parts, mergedAtOnce), mergers); err != nil {
			return err
		}
		f.merged = mergedAtOnce
	}
	if err := f.runPhase(mergeParts, f.tiles.Tiles, mergers); err != nil || f.reducer.Apply == nil {
		return err
	}
	return f.runPhase(applyParts, tasks, workers)
}

// requestChains asks for the sources to be compiled. If the reducer reads runs, and only once, their chain ends in it.
func (f *folder) requestChains() {
	if !f.eager {
		return
	}
	f.request = request{end: int(slices.Max(f.roots)) + 1, keepRows: f.strategy != alongRuns && f.strategy != cropRows}
	if !f.request.keepRows && f.readsOnce() {
		f.request.sinks = f.sinks
	}
}

// chainFolds reports whether evaluating the sources also folds them.
func (f *folder) chainFolds() bool { return len(f.chains) > 0 && f.chains[len(f.chains)-1].folds }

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
	return f.call.Run(f, tasks, workers)
}
