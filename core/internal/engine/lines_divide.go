package engine

import (
	"cmp"
	"math"
	"unsafe"

	"ndops/core/internal/ints"
	"ndops/core/internal/walk"
	"ndops/native/kernel"
	"ndops/native/memory"
	"ndops/native/pool"
)

// A Form is the way that a job wants the lines of a tile to lie.
type Form uint8

const (
	// InRuns makes each line a contiguous run, for kernels whose vectors go along a line.
	InRuns Form = iota
	// InLanes lays the lines side by side, for kernels whose vectors hold one element of each.
	InLanes
)

// A Division is how a job wants its lines to be handed out.
type Division struct {
	Form Form
	// Lanes is the most lines in a tile, and 0 means 1. Tiles are often narrower, by the layout and
	// the number of workers, so a line's result must not depend on its neighbours.
	Lanes int
	// Piece is the most elements of each line that the job gets from Read or Target at once. It bounds the
	// copies that the driver makes. A job that uses only ReadInto, Write and Memory leaves it 0.
	Piece int
	// MostParts, if above 1, lets the driver cut each line into up to so many parts, when there are too few
	// tiles for the workers. The job's results must then not depend on the cuts.
	MostParts int
	// PartLength, if not 0, instead cuts each line into parts of that length, however many workers there are.
	PartLength int
	// Work is the cost of one line, in additions.
	Work int
}

// A LineJob is what a family does with lines.
type LineJob interface {
	// Do handles one part of the lines of one tile. Several workers call it at once.
	Do(t *Tile)
}

// A division is the state of Lines from Divide on.
type division struct {
	wanted       Division
	grid         walk.Grid
	tilesPerTask int
	// tileDims are the dimensions of a block, with the lines at index laneAxis.
	tileDims [2]int
	laneAxis int
	// joined says that laneDim was joined to nextDim, and unjoined holds the two as they were.
	joined   bool
	unjoined [2]walk.Dim

	// A worker's scratch space holds an evaluator, a Converter, the ports' stages, and then the job's own part.
	evaluatorBytes, driverBytes int
	job                         LineJob
	firstTile, endTile          int
	tiles                       []Tile // one for each worker
}

// Divide cuts the lines into tiles and parts for the next Run, and sets Lanes, Parts and Workers.
func (l *Lines) Divide(d Division) {
	p, loop := l.p, &l.p.loop
	if l.joined {
		loop.Dims[l.laneDim], loop.Dims[l.nextDim], l.joined = l.unjoined[0], l.unjoined[1], false
		loop.ClearSeam()
	}
	work := int(min(float64(l.Count)*float64(max(d.Work, 1)), math.MaxInt/2))
	l.wanted, l.Workers = d, p.workers(work, l.Count)
	lanes, laneDim := max(1, d.Lanes), l.laneDim
	if unit := 1; d.MostParts < l.Workers && d.PartLength == 0 { // parts alone would leave workers idle
		if d.Form == InLanes {
			unit = kernel.VectorBytes / 4
		}
		lanes = min(lanes, ints.RoundUp(ints.CeilDiv(max(1, l.Count), ints.CeilDiv(l.Workers, max(1, d.MostParts))), unit))
	}
	if l.joined = l.nextDim >= 0 && lanes >= 2*l.Abreast; l.joined {
		l.unjoined[0], l.unjoined[1], laneDim = loop.Dims[l.laneDim], loop.Dims[l.nextDim], l.nextDim
		loop.Join(l.laneDim, l.nextDim)
	}
	l.cutTiles(d.Form, laneDim, min(loop.Chunk(laneDim, lanes), loop.Dims[laneDim].Len))
	if d.PartLength > 0 {
		l.Parts = max(1, ints.CeilDiv(l.Length, d.PartLength))
	} else if l.grid.Tiles < l.Workers {
		l.Parts = max(1, min(ints.CeilDiv(l.Workers, l.grid.Tiles), d.MostParts, l.Length))
	}
	if l.Parts > 1 {
		l.tilesPerTask = 1
	}
	l.Workers = min(l.Workers, l.tasks())
	l.placeStages()
}

// cutTiles makes tiles of so many lines along a dimension, and tasks that are worth handing out.
func (l *Lines) cutTiles(form Form, laneDim, lanes int) {
	loop := &l.p.loop
	l.Lanes, l.Parts, l.laneAxis, l.tileDims = lanes, 1, 0, [2]int{laneDim, l.runDim}
	if form == InLanes {
		l.laneAxis, l.tileDims = 1, [2]int{l.runDim, laneDim}
	}
	l.grid.Reset(loop)
	for dim := range loop.Rank {
		if dim == laneDim {
			l.grid.Cut(dim, lanes)
		} else if !loop.Dims[dim].Reduced {
			l.grid.Cut(dim, 1)
		}
	}
	l.tilesPerTask = max(1, min(l.p.taskElements()/lanes/max(1, l.Length), l.grid.Tiles/(4*l.Workers)))
}

func (l *Lines) tasks() int { return ints.CeilDiv(l.grid.Tiles, l.tilesPerTask) * l.Parts }

// placeStages lays out the driver's part of a worker's scratch space.
func (l *Lines) placeStages() {
	p := l.p
	var space [maxPorts]Value
	computed, converts := space[:0], false
	for i := range l.ports {
		if s := &l.ports[i]; s.operand < 0 {
			computed = append(computed, s.value)
		} else {
			converts = converts || p.operands[s.operand].DType != s.dtype
		}
	}
	if l.evaluatorBytes = 0; len(computed) > 0 {
		rowDim, colDim := l.tileDims[0], l.tileDims[1]
		elements := cmp.Or(p.place(rowDim, colDim, p.packing(rowDim, colDim, computed), computed, mapBudget), tinyBlock)
		var extents [2]int
		extents[l.laneAxis], extents[1-l.laneAxis] = l.Lanes, min(p.loop.Dims[l.runDim].Len, max(1, elements/l.Lanes))
		l.evaluatorBytes = p.size(extents[0], extents[1])
	}
	if l.driverBytes = l.evaluatorBytes; converts {
		l.driverBytes += memory.Align(int(unsafe.Sizeof(Converter{})))
	}
	for i := range l.ports {
		s := &l.ports[i]
		if s.direct = l.liesAsWanted(s); !s.direct && l.wanted.Piece > 0 {
			stage, bytes := Packed(l.wanted.Form, s.dtype.Size(), l.Lanes, min(l.wanted.Piece, s.length))
			s.stage = Slab{uintptr(l.driverBytes), stage.Across, stage.Along}
			l.driverBytes += bytes
		}
	}
}

// liesAsWanted reports whether a port's array has the type and the form that the job asked for.
func (l *Lines) liesAsWanted(s *port) bool {
	switch {
	case !l.isMatrix(s) || l.p.loop.Seam.Breaks(s.operand):
		return false
	case l.wanted.Form == InRuns:
		return s.dims[0].stride == s.dtype.Size()
	}
	return l.Lanes == 1 || l.across(s) == s.dtype.Size()
}

// across is the bytes between neighbouring lines of a port's array.
func (l *Lines) across(s *port) int { return l.p.loop.Dims[l.tileDims[l.laneAxis]].Strides[s.operand] }

// Run calls the job for each part of each tile. Each worker has so many bytes in its Tile.Scratch, which count
// against the memory limits: if they are refused, the job has not been called.
func (l *Lines) Run(job LineJob, scratchBytes int) error {
	return l.RunTiles(job, scratchBytes, 0, l.Tiles())
}

// Tiles counts the tiles. It comes after Divide.
func (l *Lines) Tiles() int { return l.grid.Tiles }

// RunTiles is Run for the tiles from number first up to end, for a job that has room for only some at a time.
func (l *Lines) RunTiles(job LineJob, scratchBytes, first, end int) error {
	if l.Count == 0 {
		return nil
	}
	if err := l.p.call.Reserve(l.Workers, l.driverBytes+min(scratchBytes, beyondAnyMemory)); err != nil {
		return err
	}
	if len(l.tiles) < l.Workers {
		l.tiles = make([]Tile, l.Workers)
	}
	l.job, l.firstTile, l.endTile = job, first, end
	return l.p.call.Run((*lineTasks)(l), ints.CeilDiv(end-first, l.tilesPerTask)*l.Parts, l.Workers)
}

// lineTasks is Lines as the pool sees it.
type lineTasks Lines

func (l *lineTasks) Do(w *pool.Worker, task int) {
	p, t := l.p, &l.tiles[w.Index]
	t.Worker, t.ISA, t.Scratch, t.lines = w, p.call.ISA, w.Scratch[l.driverBytes:], (*Lines)(l)
	if l.evaluatorBytes > 0 {
		t.e.start(p, w)
	}
	t.Part, t.First, t.End = 0, 0, l.Length
	if l.Parts > 1 {
		t.Part, task = task%l.Parts, task/l.Parts
		t.First, t.End = l.partStart(t.Part), l.partStart(t.Part+1)
	}
	first := l.firstTile + task*l.tilesPerTask
	for tile := first; tile < min(l.endTile, first+l.tilesPerTask); tile++ {
		t.extents = [2]int{p.loop.Dims[l.tileDims[0]].Len, p.loop.Dims[l.tileDims[1]].Len}
		l.grid.Locate(tile, t.origins[:copy(t.origins[:len(p.operands)], p.loop.Origins[:])], l.tileDims, &t.extents)
		t.Number, t.Line, t.Lanes = tile, t.origins[l.counter], t.extents[l.laneAxis]
		l.job.Do(t)
	}
}

func (l *lineTasks) partStart(part int) int {
	if length := l.wanted.PartLength; length > 0 {
		return min(part*length, l.Length)
	}
	return part*(l.Length/l.Parts) + min(part, l.Length%l.Parts)
}
