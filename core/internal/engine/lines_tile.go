package engine

import (
	"math"
	"unsafe"

	"ndops/core/internal/ints"
	"ndops/native/kernel"
	"ndops/native/kernel/move"
	"ndops/native/memory"
	"ndops/native/pool"
)

// A Slab is where some elements of a tile's lines are.
type Slab struct {
	Address uintptr
	// Across is the bytes from a line to the next, and Along those from an element to the next.
	Across, Along int
}

// At is the part of v from an element of a line on.
func (v Slab) At(lane, i int) Slab {
	v.Address += uintptr(lane*v.Across + i*v.Along)
	return v
}

// beyondAnyMemory keeps a size that will be refused from overflowing first.
const beyondAnyMemory = math.MaxInt >> 8

// Packed lays out n elements, of the given size, of each of so many lines. The caller sets the address, to
// that of so many bytes. They have room for a whole vector from any element.
func Packed(form Form, size, lanes, n int) (v Slab, bytes int) {
	if float64(lanes)*float64(n)*float64(size) > beyondAnyMemory {
		return Slab{}, beyondAnyMemory
	}
	// An odd number of cache lines between rows uses every set of the cache.
	if form == InLanes {
		v = Slab{Across: size, Along: memory.Align(lanes*size) | memory.Alignment}
		return v, n*v.Along + kernel.VectorBytes
	}
	if v = (Slab{Across: n * size, Along: size}); v.Across >= shortRowBytes {
		v.Across = memory.Align(v.Across) | memory.Alignment
	}
	return v, memory.Align(lanes*v.Across) + kernel.VectorBytes
}

// A Tile is some neighbouring lines, as one call of a LineJob sees them.
type Tile struct {
	// Worker.Stopped reports Ctrl-C. A job that can take over a millisecond asks as it goes, and returns.
	Worker *pool.Worker
	ISA    kernel.ISA
	// Scratch is this worker's own, 64-byte aligned and uninitialised.
	Scratch []byte
	// The tile holds the lines from number Line on, and Lanes of them. The driver chooses how lines are
	// numbered, from 0 up to Lines.Count, and keeps to that in every Run.
	Line, Lanes int
	// Number counts up to Lines.Tiles.
	Number int
	// Part counts up to Lines.Parts, and has the elements from First up to End. A job may read beyond them.
	Part, First, End int

	lines *Lines
	block
	e evaluator
	_ [64]byte // keeps the tiles of two workers in different cache lines
}

// Memory is the array's own memory, in its own type, for a job that picks single elements. It reports false
// if there is no such Slab. There is one if the port is an array, along one axis, and Lanes is at most Abreast.
func (t *Tile) Memory(p Port) (Slab, bool) { return t.memory(&t.lines.ports[p]) }

func (t *Tile) memory(s *port) (Slab, bool) {
	if s.operand < 0 || s.rank != 1 || t.lines.p.loop.Seam.Breaks(s.operand) {
		return Slab{}, false
	}
	return Slab{uintptr(t.origins[s.operand] + s.start), t.lines.across(s), s.dims[0].stride}, true
}

// Target is where the job should put a piece of each line of an output, from first on, before it calls Write.
// It has the form that the job asked for, and is the array itself if that lies so.
func (t *Tile) Target(p Port, first int) Slab {
	l, s := t.lines, &t.lines.ports[p]
	if !s.direct {
		return Slab{t.scratchAt(int(s.stage.Address)), s.stage.Across, s.stage.Along}
	}
	v, _ := t.Memory(p)
	if l.wanted.Form == InLanes {
		v.Across = s.dtype.Size()
	}
	return v.At(0, first)
}

// Read gives n elements of each line of an input, from first on, in the form that the job asked for.
// They may be the array itself, so the job must not change them. They last until the port's next Read.
func (t *Tile) Read(p Port, first, n int) Slab {
	v := t.Target(p, first)
	if !t.lines.ports[p].direct {
		t.ReadInto(p, v, first, n)
	}
	return v
}

// ReadInto copies n elements of each line of an input, from first on, to memory of the job's own.
func (t *Tile) ReadInto(p Port, to Slab, first, n int) {
	if s := &t.lines.ports[p]; s.operand < 0 {
		t.compute(s, to, first, n)
	} else {
		t.transfer(s, to, first, n, false)
	}
}

// Write makes n elements of each line those of an output, from first on. They lie at Target, or in the job's own memory.
func (t *Tile) Write(p Port, from Slab, first, n int) {
	if s := &t.lines.ports[p]; !s.direct || from != t.Target(p, first) {
		t.transfer(s, from, first, n, true)
	}
}

func (t *Tile) scratchAt(offset int) uintptr {
	return uintptr(unsafe.Pointer(unsafe.SliceData(t.Worker.Scratch))) + uintptr(offset)
}

// compute evaluates a value block by block.
func (t *Tile) compute(s *port, to Slab, first, n int) {
	l, e := t.lines, &t.e
	run, longest := e.loop.Dims[l.runDim].Len, [2]int{e.blocks.rows, e.blocks.cols}[1-l.laneAxis]
	for done, count := 0, 0; done < n; done += count {
		copy(e.origins[:len(e.operands)], t.origins[:])
		for dim, rest := l.runDim, first+done; rest > 0; dim++ {
			if d := &e.loop.Dims[dim]; d.Reduced {
				for operand := range e.operands {
					e.origins[operand] += rest % d.Len * d.Strides[operand]
				}
				rest /= d.Len
			}
		}
		count = min(n-done, longest, run-(first+done)%run)
		e.extents[l.laneAxis], e.extents[1-l.laneAxis] = t.Lanes, count
		e.evaluate(0, int(s.value)+1)
		from := e.views[s.value].Block
		if l.laneAxis == 1 {
			from.Row, from.Col = from.Col, from.Row
		}
		move.Copy(t.ISA, s.dtype.Size(), move.Block{Address: to.At(0, done).Address, Row: to.Across, Col: to.Along}, from, t.Lanes, count)
	}
}

// An edge is one dimension of a copy between an array and a buffer, with the stride in each.
type edge struct{ length, array, buffer int }

// transfer copies between a port's array and a buffer, as many whole runs of the lines at a time as it can.
func (t *Tile) transfer(s *port, buffer Slab, first, n int, storing bool) {
	l, seam := t.lines, &t.lines.p.loop.Seam
	if a, ok := t.memory(s); ok {
		t.copy(s, move.Block{Address: a.At(0, first).Address, Row: a.Across, Col: a.Along}, move.Block{Address: buffer.Address, Row: buffer.Across, Col: buffer.Along}, t.Lanes, n, storing)
		return
	}
	box := [4]edge{{t.Lanes, l.across(s), buffer.Across}, {length: 1}, {length: 1}, {length: 1}}
	if seam.Breaks(s.operand) {
		box[0].length, box[2] = seam.Period, edge{t.Lanes / seam.Period, seam.Jumps[s.operand], seam.Period * buffer.Across}
	}
	run := s.dims[0].length
	for n > 0 {
		address, rest := t.origins[s.operand]+s.start, first
		for dim := 0; rest > 0; dim++ {
			address, rest = address+rest%s.dims[dim].length*s.dims[dim].stride, rest/s.dims[dim].length
		}
		box[1], box[3] = edge{min(n, run-first%run), s.dims[0].stride, buffer.Along}, edge{length: 1}
		if next := s.dims[1]; n >= 2*run && box[1].length == run {
			box[3] = edge{min(n/run, next.length-first/run%next.length), next.stride, run * buffer.Along}
		}
		t.copyBox(s, box, uintptr(address), buffer.Address, storing)
		count := box[1].length * box[3].length
		buffer, first, n = buffer.At(0, count), first+count, n-count
	}
}

// copyBox makes a matrix of the two edges that copy fastest, and loops over the other two.
func (t *Tile) copyBox(s *port, box [4]edge, array, buffer uintptr, storing bool) {
	stored := t.lines.p.operands[s.operand].DType
	merit := func(e edge) int {
		if e.length > 1 && (ints.Abs(e.array) == stored.Size() || e.buffer == s.dtype.Size()) {
			return 8 * e.length
		}
		return e.length
	}
	for i := 2; i < len(box); i++ {
		worse := 0
		if merit(box[1]) < merit(box[0]) {
			worse = 1
		}
		if merit(box[i]) > merit(box[worse]) {
			box[i], box[worse] = box[worse], box[i]
		}
	}
	for i := range box[3].length {
		for j := range box[2].length {
			a := move.Block{Address: array + uintptr(i*box[3].array+j*box[2].array), Row: box[0].array, Col: box[1].array}
			b := move.Block{Address: buffer + uintptr(i*box[3].buffer+j*box[2].buffer), Row: box[0].buffer, Col: box[1].buffer}
			t.copy(s, a, b, box[0].length, box[1].length, storing)
		}
	}
}

func (t *Tile) copy(s *port, array, buffer move.Block, rows, cols int, storing bool) {
	to, toType, from, fromType := buffer, s.dtype, array, t.lines.p.operands[s.operand].DType
	if storing {
		to, toType, from, fromType = from, fromType, to, toType
	}
	if toType == fromType {
		move.Copy(t.ISA, toType.Size(), to, from, rows, cols)
		return
	}
	converter := (*Converter)(kernel.Pointer(t.scratchAt(t.lines.evaluatorBytes)))
	converter.Convert(t.ISA, to, toType, from, fromType, rows, cols)
}
