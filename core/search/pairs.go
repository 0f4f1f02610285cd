package search

import (
	"math"
	"sync/atomic"
	"unsafe"

	"ndops/core/internal/engine"
	"ndops/core/internal/ints"
	"ndops/core/internal/matrix"
	"ndops/core/ops"
	"ndops/native/kernel"
	"ndops/native/kernel/search"
	"ndops/native/kernel/search/abi"
	"ndops/native/op"
	"ndops/native/pool"
)

// pairs is the problem of measuring rows of a against rows of b.
type pairs struct {
	*metric
	a, b                matrix.Matrix
	aRows, bRows, width int
	// memory points into the operands. That keeps Go memory alive, and off stacks, which move.
	memory [4]unsafe.Pointer

	isa   kernel.ISA
	table *search.Table
	// staged is the type in which the kernels get rows: float64, or an integer that it would round.
	staged op.DType
	// mayRescale says that squares can overflow or underflow.
	mayRescale bool
	// byRows chooses the kernels whose vectors run along a row, which need no packing, over the grid kernels.
	byRows bool
	// A block is up to aBlock × bBlock pairs, summed over depth columns at a time.
	aBlock, bBlock, depth int

	rounds atomic.Bool
}

func (p *pairs) prepare(call *pool.Call, number ops.Op, a, b *engine.Array) error {
	p.metric, p.isa, p.table = metrics[number], call.ISA, &search.Tables[call.ISA]
	p.a, p.b, p.memory[0], p.memory[1] = matrix.Of(a), matrix.Of(b), a.Data, b.Data
	p.aRows, p.bRows, p.width = a.Shape[0], b.Shape[0], a.Shape[1]
	p.staged, p.mayRescale = op.Float64, a.DType == op.Float64 || b.DType == op.Float64
	common := op.Promote(a.DType, b.DType)
	if common != op.Int64 && common != op.Uint64 || p.terms[0] == abi.Product || p.width == 0 {
		return nil
	}
	p.rounds.Store(false)
	elements := a.Len() + b.Len()
	err := call.Run((*roundingCheck)(p), ints.CeilDiv(p.aRows+p.bRows, p.checkedRows()), call.Workers(work(float64(elements)), 0))
	if p.rounds.Load() {
		p.staged = common
	}
	return err
}

// A roundingCheck looks for a 64-bit integer that float64 may round.
type roundingCheck pairs

func (p *pairs) checkedRows() int { return ints.CeilDiv(1<<16, p.width) }

func (c *roundingCheck) Do(w *pool.Worker, task int) {
	const exact = 1 << 53
	p := (*pairs)(c)
	for row, end := task*p.checkedRows(), min((task+1)*p.checkedRows(), p.aRows+p.bRows); row < end && !p.rounds.Load(); row++ {
		m := p.a.At(row, 0)
		if row >= p.aRows {
			m = p.b.At(row-p.aRows, 0)
		}
		least := int64(0) // a large uint64 reads as negative
		if m.DType == op.Int64 {
			least = -exact
		}
		for col := 0; col < p.width && m.DType.Size() == 8; col++ {
			if x := *at[int64](m.Address + uintptr(col*m.Col)); x < least || x > exact || col&0xfffff == 0xfffff && w.Stopped() {
				p.rounds.Store(true)
				return
			}
		}
	}
}

// plan chooses the kernels and the blocks, from the shapes alone.
func (p *pairs) plan() {
	p.byRows = p.staged != op.Float64 || p.width >= 16 && min(p.aRows, p.bRows) < 2*abi.GridRows
	most := 256
	if p.byRows {
		most = 2048
	}
	p.depth = max(1, ints.CeilDiv(p.width, max(1, ints.CeilDiv(p.width, most))))
	p.aBlock = min(32, ints.RoundUp(p.aRows, abi.GridRows))
	if p.bBlock = clamp((24<<10)/p.depth, 8, 256*32/p.aBlock); p.byRows {
		p.bBlock = min(p.bBlock, p.bRows)
	} else {
		p.bBlock = ints.RoundUp(min(p.bBlock, p.bRows), p.table.NR)
	}
}

func (p *pairs) form() string {
	if p.byRows {
		return "rows"
	}
	return "grid"
}

// cycles is a rough cost of measuring every pair.
func (p *pairs) cycles() float64 {
	return (float64(p.aRows) + 4) * float64(p.bRows) * (float64(p.width)/8 + 3)
}

// A measurer is one worker's means of computing distances in float64.
type measurer struct {
	*pairs
	*tools
	worker             *pool.Worker
	aStaged, bStaged   []float64
	sums               [2][]float64 // for each term, rows of bBlock
	aSquares, bSquares []float64
	spare              []float64
	aTiny, bTiny       tinyRows
	stagedFrom         int // the first row in bStaged, if that holds whole rows
	unwatched          int
}

func newMeasurer(p *pairs, w *pool.Worker, c *carver) measurer {
	return measurer{pairs: p, worker: w, tools: carveTools(c), spare: carve[float64](c, 3*rescaledAtOnce), stagedFrom: -1}
}

// carveBlocks makes room for block.
func (m *measurer) carveBlocks(c *carver) {
	m.aStaged, m.bStaged = carve[float64](c, m.aBlock*m.depth), carve[float64](c, m.bBlock*m.depth)
	for i := range m.terms {
		m.sums[i] = carve[float64](c, m.aBlock*m.bBlock)
	}
	m.aTiny, m.bTiny = carve[int](c, m.aBlock), carve[int](c, m.bBlock)
	clear(m.aTiny)
	clear(m.bTiny)
	if m.needsSquares() {
		m.aSquares, m.bSquares = carve[float64](c, m.aBlock*m.table.NR), carve[float64](c, abi.GridRows*m.bBlock)
	}
}

// stopped adds to the cycles since the last look at the clock, and looks if they are many.
// Once it has said yes, it always does.
func (m *measurer) stopped(cycles int) bool {
	if m.unwatched += cycles; m.unwatched > 1<<17 && !m.worker.Stopped() {
		m.unwatched = 0
	}
	return m.unwatched > 1<<17
}

// block measures rows of a, from i on, against cols rows of b, from j on. The distances come in
// rows of bBlock, or are nil if the call has stopped.
func (m *measurer) block(i, rows, j, cols int) []float64 {
	for done := 0; done == 0 || done < m.width; done += m.depth {
		depth := min(m.depth, m.width-done)
		if m.stopped(rows * cols * (depth + 16) / 8) {
			return nil
		}
		m.Copy(m.isa, matrix.Dense(matrix.Address(m.aStaged), m.staged, depth), m.a.At(i, done), rows, depth)
		fresh := m.stagedFrom != j || depth != m.width
		if m.byRows {
			m.sumRows(m.b.At(j, done), rows, cols, depth, fresh, done > 0)
		} else {
			m.sumGrid(m.b.At(j, done), rows, cols, depth, fresh, done > 0)
		}
	}
	m.stagedFrom = j
	for r := range rows {
		m.finishRow(r, i+r, j, cols)
	}
	return m.sums[0]
}

func (m *measurer) sumGrid(b matrix.Matrix, rows, cols, depth int, fresh, resume bool) {
	nr := m.table.NR
	// Padding is cleared, since arithmetic on stray subnormals is slow.
	clear(m.aStaged[rows*depth : ints.RoundUp(rows, abi.GridRows)*depth])
	sum := func(term abi.Term, row, panels int, into []float64, stride int) {
		m.grid = abi.Grid{
			Count: panels, K: depth, A: matrix.Address(m.aStaged[row*depth:]), ARow: 8 * depth,
			B: matrix.Address(m.bStaged), C: matrix.Address(into[row*stride:]), CRow: 8 * stride, Resume: resume,
		}
		m.table.Grid[term](&m.grid)
	}
	panels := ints.CeilDiv(cols, nr)
	for j := 0; j < cols && fresh; j += nr {
		panel := m.bStaged[j*depth:][:nr*depth]
		if cols-j < nr {
			clear(panel)
		}
		m.Copy(m.isa, matrix.Dense(matrix.Address(panel), op.Float64, nr), b.At(j, 0).T(), depth, min(nr, cols-j))
	}
	if fresh && m.needsSquares() {
		sum(abi.SquareOfB, 0, panels, m.bSquares, m.bBlock)
	}
	for row := 0; row < rows; row += abi.GridRows {
		for i, term := range m.terms {
			sum(term, row, panels, m.sums[i], m.bBlock)
		}
		if m.needsSquares() {
			sum(abi.SquareOfA, row, 1, m.aSquares, nr)
		}
	}
}

func (m *measurer) sumRows(b matrix.Matrix, rows, cols, depth int, fresh, resume bool) {
	dtype := m.staged
	if dtype == op.Float64 {
		dtype = floatFor(b.DType)
	}
	if !b.HasRows(dtype) {
		staged := matrix.Dense(matrix.Address(m.bStaged), dtype, depth)
		if fresh {
			m.Copy(m.isa, staged, b, cols, depth)
		}
		b = staged
	}
	for row := range rows {
		a := m.aStaged[row*depth:][:depth]
		for i, term := range m.terms {
			m.sumAlong(term, a, b, m.sums[i][row*m.bBlock:][:cols], resume)
		}
		if m.needsSquares() {
			m.sumAlong(abi.SquareOfA, a, b, m.aSquares[row*m.table.NR:][:1], resume)
		}
	}
	if fresh && m.needsSquares() {
		m.sumAlong(abi.SquareOfB, m.aStaged[:depth], b, m.bSquares[:cols], resume)
	}
}

// sumAlong sums a term over the row a and each row of b.
func (m *measurer) sumAlong(term abi.Term, a []float64, b matrix.Matrix, sums []float64, resume bool) {
	r := &m.rows
	r.Count, r.K, r.A, r.B, r.BRow, r.C, r.Resume = len(sums), len(a), matrix.Address(a), b.Address, b.Row, matrix.Address(sums), resume
	switch b.DType {
	case op.Int64:
		integerRows[int64](term, r)
	case op.Uint64:
		integerRows[uint64](term, r)
	default:
		m.table.Rows[precision(b.DType)][term](r)
	}
}

// finishRow turns a row of the block's sums, for row i of a and the rows of b from j on, into distances.
func (m *measurer) finishRow(row, i, j, cols int) {
	sums := m.sums[0][row*m.bBlock:][:cols]
	switch m.finish {
	case root:
		m.roots = abi.Roots{N: cols, X: matrix.Address(sums)}
		m.table.Roots(&m.roots)
		if m.mayRescale {
			m.mendRoots(sums, row, i, j)
		}
	case fraction:
		for c := range sums {
			sums[c] /= float64(m.width)
		}
	case ratio:
		for c, whole := range m.sums[1][row*m.bBlock:][:cols] {
			if sums[c] != 0 {
				sums[c] /= whole
			}
		}
	case similarity, dissimilarity:
		aSquares := m.aSquares[row*m.table.NR]
		m.toCosines(sums, aSquares, m.bSquares)
		if m.mayRescale {
			m.mendCosines(sums, aSquares, row, i, j)
		}
	}
}

// pair measures row i of a, which is given as float64, against row j of b, which is given as floats.
// It serves the metrics that have a shortlist.
func (m *measurer) pair(i int, a []float64, j int, b matrix.Matrix) float64 {
	sums := m.tools.sums[:]
	m.sumAlong(m.terms[0], a, b, sums[:1], false)
	switch m.finish {
	case asSummed:
		return sums[0]
	case root:
		if !m.mayRescale || inRange(sums[0]) {
			return math.Sqrt(sums[0])
		}
		if m.sumAlong(abi.LargestDifference, a, b, sums[:1], false); sums[0] == 0 {
			return 0
		}
	default:
		m.sumAlong(abi.SquareOfA, a, b, sums[1:2], false)
		m.sumAlong(abi.SquareOfB, a, b, sums[2:], false)
		if !m.mayRescale || inRange(sums[1]) && inRange(sums[2]) {
			m.toCosines(sums[:1], sums[1], sums[2:])
			return sums[0]
		}
	}
	return m.rescaled(i, j)
}
