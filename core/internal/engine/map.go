package engine

import (
	"math"

	"ndops/core/internal/ints"
	"ndops/core/internal/walk"
	"ndops/native/env"
	"ndops/native/jit"
	"ndops/native/kernel"
	"ndops/native/memory"
	"ndops/native/pool"
	"ndops/tad"
)

const (
	// mapBudget is the bytes of a block's buffers: they share the first-level cache with the arrays.
	mapBudget = 16 << 10
	// A block that transposes has crossRows rows of crossBytes. It spills into the second-level cache,
	// but gives both sides runs that are long enough to prefetch.
	crossRows, crossBytes = 128, 1024
	// tinyBlock is the elements below which a block is not worth its bookkeeping.
	tinyBlock = 256
	// smallPlane is the elements below which it pays to copy several planes of a loop into one block.
	smallPlane = 2048
)

// A Visitor consumes a value run by run. scratch is its own for each worker.
type Visitor interface {
	Visit(scratch []byte, address uintptr, n int)
}

// A mapper is the job that evaluates a program on every block.
type mapper struct {
	*Program
	grid         walk.Grid
	tilesPerTask int

	visitor        Visitor
	visited        Value
	visitorScratch []byte
	visitorBytes   int
}

// Map computes the values that were stored.
func (p *Program) Map() error {
	if p.mapDirectly() {
		return nil
	}
	p.driver = "map"
	workers, tasks, err := p.mapper.plan(p, nil)
	if err != nil || tasks == 0 {
		return err
	}
	return p.call.Run(&p.mapper, tasks, workers)
}

// Visit hands every element of a value to the visitor, in no fixed order. Each worker has bytes of
// scratch, which start as zeros; Visit returns them all, stride bytes apart.
func (p *Program) Visit(v Value, cost int, visitor Visitor, bytes int) (scratch []byte, stride int, err error) {
	p.driver, p.cost = "visit", p.cost+cost
	m := &p.mapper
	workers, tasks, err := m.plan(p, []Value{v})
	if err != nil || tasks == 0 {
		return nil, 0, err
	}
	m.visitor, m.visited, m.visitorBytes = visitor, v, memory.Align(bytes)
	if m.visitorScratch, err = p.call.Alloc(workers * m.visitorBytes); err != nil {
		return nil, 0, err
	}
	clear(m.visitorScratch)
	return m.visitorScratch, m.visitorBytes, p.call.Run(m, tasks, workers)
}

func (m *mapper) plan(p *Program, roots []Value) (workers, tasks int, err error) {
	m.Program = p
	elements := tad.Layout{Shape: p.shape}.Len()
	if p.checkShape() != nil || elements == 0 {
		return 0, 0, p.err
	}
	if err := p.startLoop(p.shape, 0); err != nil {
		return 0, 0, err
	}
	if len(p.nodes) > 1 { // a plain copy is better off with whole numbers
		p.splitComplex()
	}
	p.planLoop(false, output, input)
	for p.loop.Rank < 2 {
		p.loop.Pad(false)
	}
	rowDim, colDim, crossing := m.chooseDims()
	p.request = request{end: len(p.nodes), wholeRows: !crossing}
	size := p.place(rowDim, colDim, p.packing(rowDim, colDim, roots), roots, mapBudget)
	workers = p.workers(p.work(elements), p.mappedTADs)
	// Bookkeeping takes a sixth of a short task of additions, so cheap jobs have longer ones.
	task := max(p.taskElements(), min(ints.CeilDiv(elements, 4*workers), 4*p.taskElements()/max(1, p.cost)))
	if workers > 1 { // a short job, above all of a costly op, still gives each worker as many tasks
		task = ints.RoundUp(ints.CeilDiv(elements, ints.RoundUp(ints.CeilDiv(elements, task), workers)), kernel.VectorBytes)
	}
	rows := 1
	if crossing {
		rows = min(crossRows, p.length(0))
		// A skinny block has long runs anyway.
		size = max(size, min(rows, p.length(1))*crossBytes/p.widest())
	} else if size == 0 {
		size = task
	}
	cols := min(p.length(1), p.loop.Chunk(colDim, size/rows))
	if p.blocks.unbuffered && cols < p.length(1) && p.loop.Seam.Dim < 0 { // equal pieces keep the workers level
		cols = min(p.length(1), ints.RoundUp(ints.CeilDiv(p.length(1), (p.length(1)+cols/2)/cols), kernel.VectorBytes))
	}
	rows = min(p.length(0), p.loop.Chunk(rowDim, max(1, size/cols)))

	m.grid.Reset(&p.loop)
	for dim := range p.loop.Rank {
		m.grid.Cut(dim, p.chunk(dim, rows, cols))
	}
	m.tilesPerTask = max(1, task/(rows*cols))
	tasks = ints.CeilDiv(m.grid.Tiles, m.tilesPerTask)
	workers = min(tasks, workers)
	return workers, tasks, p.call.Reserve(workers, p.size(rows, cols))
}

// taskElements is what a task usually has, and the size of a block that needs no buffer: 64 KiB, or 16,384 if that is more.
func (p *Program) taskElements() int { return 64 << 10 / min(p.widest(), 4) }

// work is the cost of the whole program, in additions of float32. Wider types have fewer lanes, and more bytes to move.
func (p *Program) work(elements int) int {
	size := p.widest()
	if p.cost > 1 {
		size = max(size, 4) // narrow types are often widened within a kernel
	}
	return min(elements, 1<<40) * max(1, p.cost) * size / 4
}

// workers is how many a job deserves whose driver can split a TAD. Neither a lone TAD nor the default
// tad_threshold, which is 1, holds it back.
func (p *Program) workers(work, tads int) int {
	if tads == 1 || env.TADThreshold.Get() == 1 {
		tads = 0
	}
	return p.call.Workers(work, tads)
}

// MapsTADs tells Map that the op is defined on the TADs along some axes, so that it heeds tad_threshold.
func (p *Program) MapsTADs(axes tad.Axes) { p.mappedTADs = p.elementsAlong(^axes) }

// chunk is how much of a dimension a tile of rows × cols spans.
func (p *Program) chunk(dim, rows, cols int) int {
	switch dim {
	case p.blocks.dims[0]:
		return rows
	case p.blocks.dims[1]:
		return cols
	}
	return 1
}

// chooseDims picks the dimensions of a block. Its columns lie along the innermost. Its rows lie along the innermost
// of an operand that runs across the others, or else along the next one or two that make a block worth while.
func (m *mapper) chooseDims() (rowDim, colDim int, crossing bool) {
	dims := m.loop.Dims[:m.loop.Rank]
	for operand := range m.operands {
		// What a block repeats along its rows is cheap to gather.
		repeats := dims[0].Strides[operand] == 0 || dims[1].Strides[operand] == 0 && dims[1].Len >= 8
		if across := m.tightest(operand, -1); across > 0 && !repeats && dims[0].Len*dims[across].Len >= tinyBlock {
			rowDim, colDim = m.lengthenRuns(operand, across)
			return rowDim, colDim, true
		}
	}
	small := smallPlane
	if m.eager && jit.Available(m.call.ISA) && dims[0].Len*m.widest() >= shortKnownRowBytes {
		small = tinyBlock // a chain reads each plane where it lies
	} else if dims[0].Len*m.widest() >= shortRowBytes {
		small = 2 * tinyBlock // and so do kernels, row by row
	}
	if plane := dims[0].Len * dims[1].Len; len(dims) > 2 && plane < small && plane*dims[2].Len >= tinyBlock {
		m.loop.Join(1, 2)
		return 2, 0, false
	}
	rowDim = 1
	for d := 2; d < len(dims) && dims[0].Len*dims[rowDim].Len < tinyBlock; d++ {
		if dims[d].Len > dims[rowDim].Len {
			rowDim = d
		}
	}
	return rowDim, 0, false
}

// tightest is the dimension, other than the excepted one, along which an operand moves least, or −1.
func (m *mapper) tightest(operand, except int) int {
	tightest, least := -1, math.MaxInt
	for d := range m.loop.Rank {
		if stride := ints.Abs(m.loop.Dims[d].Strides[operand]); d != except && stride != 0 && stride < least {
			tightest, least = d, stride
		}
	}
	return tightest
}

// lengthenRuns joins a short side of a transposing block to the dimension that follows it in memory.
// Otherwise each run would use a part of a cache line, and the rest would be fetched again.
func (m *mapper) lengthenRuns(operand, across int) (rowDim, colDim int) {
	const shortBytes = 4 * kernel.VectorBytes
	cols, rows := m.loop.Dims[0].Len, m.loop.Dims[across].Len
	switch next := m.tightest(operand, across); {
	case across > 1 && cols*m.widest() < shortBytes && cols <= rows:
		m.loop.Join(0, 1)
		return across, 1
	case next > 0 && rows*m.widest() < shortBytes:
		m.loop.Join(across, next)
		return next, 0
	}
	return across, 0
}

func (m *mapper) Do(w *pool.Worker, task int) {
	var e evaluator
	e.start(m.Program, w)
	whole := [2]int{m.length(0), m.length(1)}
	for tile := task * m.tilesPerTask; tile < min(m.grid.Tiles, (task+1)*m.tilesPerTask); tile++ {
		e.locate(&m.grid, tile, m.loop.Origins[:], whole)
		e.evaluate(0, len(m.nodes))
		e.store()
		if m.visitor != nil {
			m.visit(&e)
		}
	}
}

func (m *mapper) visit(e *evaluator) {
	v, rows, cols := e.views[m.visited], e.extents[0], e.extents[1]
	if v.Row == cols*v.Col {
		rows, cols = 1, rows*cols
	}
	for r := range rows {
		m.visitor.Visit(m.visitorScratch[e.worker.Index*m.visitorBytes:][:m.visitorBytes], v.Address+uintptr(r*v.Row), cols)
	}
}
