package draw

import (
	"ndops/core/internal/engine"
	"ndops/core/internal/ints"
	"ndops/core/internal/walk"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/tad"
)

// The operands of a sweep's loop. Positions are walked like addresses.
const (
	positionOperand = iota
	outputOperand
	firstArgument
	operandCount = firstArgument + maxArguments
)

const (
	// tileElements keeps a tile's words and draws in the first-level cache.
	tileElements = 2048
	// crossingColumns is the width of a tile whose positions run one way and whose memory the other.
	crossingColumns = 128
	// A task is long, so that two workers seldom fault in the same huge page.
	maxTaskTiles = 256
)

// A sweep is one pass over a shape, in tiles whose columns follow the positions.
type sweep struct {
	job   *job
	visit func(*block)
	loop  walk.Loop
	grid  walk.Grid
	dims  [2]int // of the columns and of the rows

	types    [maxArguments]op.DType // in which each argument is wanted, or 0
	constant [maxArguments]bool
	elements int
	capacity int // the most elements in a tile

	workers, taskTiles int
	blocks             []block // one for each worker
}

func (s *sweep) begin(j *job, shape []int, positions tad.Layout, z *engine.Array, types [maxArguments]op.DType) {
	s.job, s.types, s.elements = j, types, tad.Layout{Shape: shape}.Len()
	s.loop.Reset(shape, 0)
	s.loop.Add(positions, 0, 1)
	s.add(z)
	for i, t := range types {
		if t == 0 {
			s.loop.Add(tad.Layout{}, 0, 0)
		} else {
			s.add(&j.arguments[i])
		}
	}
}

func (s *sweep) add(a *engine.Array) { s.loop.Add(a.Layout, int(uintptr(a.Data)), a.DType.Size()) }

// plan cuts the tiles and reserves the scratch space. cost is the work for one element.
func (s *sweep) plan(visit func(*block), cost int) error {
	loop := &s.loop
	loop.Plan([]int{positionOperand, outputOperand, firstArgument, firstArgument + 1, firstArgument + 2}, false)
	for loop.Rank < 2 {
		loop.Pad(false)
	}
	for i := range s.constant {
		s.constant[i] = true
		for d := range loop.Rank {
			s.constant[i] = s.constant[i] && loop.Dims[d].Strides[firstArgument+i] == 0
		}
	}
	s.cut()

	c := s.job.call
	s.visit, s.workers = visit, min(c.Workers(min(s.elements, 1<<40)*cost, 0), s.grid.Tiles)
	s.taskTiles = min(max(s.grid.Tiles/(8*s.workers), 1), maxTaskTiles)
	if len(s.blocks) < s.workers {
		s.blocks = make([]block, s.workers)
	}
	for i := range s.workers {
		s.blocks[i].refusal = nil
	}
	return c.Reserve(s.workers, bufferCount*s.bufferBytes())
}

// cut takes the rows along the output's memory, if the columns do not follow it.
func (s *sweep) cut() {
	dims := s.loop.Dims[:s.loop.Rank]
	step := func(d int) int { return max(dims[d].Strides[outputOperand], -dims[d].Strides[outputOperand]) }
	densest := 0
	for d := range dims {
		if dims[d].Len > 1 && step(d) < step(densest) {
			densest = d
		}
	}
	s.dims = [2]int{0, max(densest, 1)}
	columns := min(dims[0].Len, tileElements)
	if densest != 0 {
		columns = min(columns, max(crossingColumns, tileElements/dims[densest].Len))
	}
	rows := min(dims[s.dims[1]].Len, tileElements/columns)
	s.capacity = columns * rows
	s.grid.Reset(&s.loop)
	s.grid.Cut(0, columns)
	s.grid.Cut(s.dims[1], rows)
	for d := 1; d < len(dims); d++ {
		if d != s.dims[1] {
			s.grid.Cut(d, 1)
		}
	}
}

func (s *sweep) run() error {
	return s.job.call.Run(s, ints.CeilDiv(s.grid.Tiles, s.taskTiles), s.workers)
}

// Do visits the tiles of a task.
func (s *sweep) Do(w *pool.Worker, task int) {
	b := &s.blocks[w.Index]
	b.begin(s, w.Scratch)
	first := task * s.taskTiles
	for tile := first; tile < min(first+s.taskTiles, s.grid.Tiles); tile++ {
		if b.refusal != nil || tile%8 == 7 && w.Stopped() {
			return
		}
		b.locate(tile)
		s.visit(b)
		b.warm = true
	}
}
