package engine

import (
	"sync/atomic"
	"unsafe"

	"ndops/core/internal/ints"
	"ndops/native/jit"
	"ndops/native/memory"
	"ndops/native/pool"
	"ndops/native/vec/loop"
)

// A Stroke is a map that was one chain on arrays where they lie. It can be repeated, with no planning, on other arrays
// of the same layouts that overlap in the same way. It knows them by the numbers that Origin gave.
type Stroke struct {
	loop    *jit.Loop // which the cache may drop
	streams []strokeStream
	numbers [][widestElement / 8]uint64 // the constants that come from no array
	// Inspected lists the arrays, each of one element, whose values have shaped the plan.
	Inspected []int

	extents, tile     [2]int // rows and columns
	across            int    // tiles
	tiles, each, work int    // each is the tiles of a task
}

type strokeStream struct {
	origin   int // the array's number, or −1
	offset   uintptr
	row, col int
}

// A recorder notes what a Stroke needs while a program is built.
type recorder struct {
	recording bool // so far, nothing has stood in the way
	inspected []int
}

// Record prepares for Stroke. It comes before the first step.
func (p *Program) Record() { p.recording = true }

// Origin numbers the array that a value has been loaded from.
func (p *Program) Origin(v Value, number int) {
	if p.err == nil {
		p.nodes[v].origin = int16(number + 1)
	}
}

// OriginOfOutput numbers the array that was last stored to.
func (p *Program) OriginOfOutput(number int) {
	if p.err == nil {
		p.operands[len(p.operands)-1].origin = int16(number + 1)
	}
}

func (p *Program) noteInspected(n *node) {
	if p.recording && n.origin != 0 {
		p.inspected = append(p.inspected, int(n.origin)-1)
	}
}

// Stroke gives the Map that has just run, or nil if it was not of that kind.
func (p *Program) Stroke() *Stroke {
	if !p.recording || len(p.chains) != 1 || p.loop.Rank != 2 || p.loop.Seam.Dim >= 0 || !p.blocks.unbuffered {
		return nil
	}
	for i := range p.operands {
		if o := &p.operands[i]; o.role == output && int(p.nodes[o.value].target) != i+1 {
			return nil
		}
	}
	c, m := &p.chains[0], &p.mapper
	s := &Stroke{
		loop: c.loop, Inspected: p.inspected, numbers: make([][widestElement / 8]uint64, 0, len(c.streams)),
		extents: [2]int{p.length(0), p.length(1)}, tile: [2]int{p.blocks.rows, p.blocks.cols}, across: ints.CeilDiv(p.length(1), p.blocks.cols),
		tiles: m.grid.Tiles, each: m.tilesPerTask, work: p.work(p.length(0) * p.length(1)),
	}
	for _, from := range c.streams {
		n := &p.nodes[from.value]
		stream, operand := strokeStream{origin: int(n.origin) - 1}, int(n.operand)
		switch {
		case from.kind == jit.Write:
			operand = int(n.target) - 1
			stream.origin = int(p.operands[operand].origin) - 1
		case n.kind == constantNode && stream.origin < 0:
			s.numbers = append(s.numbers, [widestElement / 8]uint64(p.constants[from.value][:]))
			stream.offset = uintptr(unsafe.Pointer(&s.numbers[len(s.numbers)-1]))
		case from.kind == jit.Prefetch || n.kind == loadNode && !n.steady && !n.inArray:
			return nil
		}
		if n.kind != constantNode {
			stream.offset = uintptr(p.loop.Origins[operand]) - uintptr(p.operands[operand].Data)
			stream.row, stream.col = p.stride(0, operand), p.stride(1, operand)
		}
		s.streams = append(s.streams, stream)
	}
	return s
}

// MayStop reports whether a repetition may leave its work half done.
func (s *Stroke) MayStop() bool { return s.loop.MayStop }

// Hold keeps the stroke's code until Release, and reports whether it is still there.
func (s *Stroke) Hold() bool { return s.loop.Hold() }

// Release ends a hold.
func (s *Stroke) Release() { s.loop.Release() }

// A Repeater is the job that repeats strokes.
type Repeater struct {
	stroke *Stroke
	arrays []unsafe.Pointer
	// Stopped says that a stroke has met a hard argument.
	Stopped atomic.Bool
}

// Repeat runs a stroke that is held, on the arrays at some addresses.
func (r *Repeater) Repeat(call *pool.Call, s *Stroke, arrays []unsafe.Pointer) error {
	r.stroke, r.arrays = s, arrays
	tasks := ints.CeilDiv(s.tiles, s.each)
	workers := min(tasks, call.Workers(s.work, 0))
	if err := call.Reserve(workers, chainArgsBytes+s.loop.ScratchBytes()); err != nil {
		return err
	}
	return call.Run(r, tasks, workers)
}

func (r *Repeater) Do(w *pool.Worker, task int) {
	s := r.stroke
	args, spills := memory.Slice[loop.ChainArgs](w.Scratch, 1)
	a := &args[0]
	for tile := task * s.each; tile < min(s.tiles, (task+1)*s.each); tile++ {
		row, col := tile/s.across*s.tile[0], tile%s.across*s.tile[1]
		a.Rows, a.N = min(s.tile[0], s.extents[0]-row), min(s.tile[1], s.extents[1]-col)
		for i := range s.streams {
			from := &s.streams[i]
			a.Data[i], a.Step[i] = from.offset+uintptr(row*from.row+col*from.col), uintptr(from.row)
			if from.origin >= 0 {
				a.Data[i] += uintptr(r.arrays[from.origin])
			}
		}
		if !s.loop.Run(uintptr(unsafe.Pointer(&spills[0])), a) {
			r.Stopped.Store(true)
		}
	}
}
