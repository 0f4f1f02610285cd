package window

import (
	"math"
	"unsafe"

	"ndops/core/internal/engine"
	"ndops/core/internal/ints"
	"ndops/native/kernel"
	"ndops/native/kernel/move"
	"ndops/native/kernel/window/abi"
)

// A strip is the lines of a tile, or some segments of one line, as rows for a kernel. Row i has element i of each lane.
type strip struct {
	*job
	tile *engine.Tile
	args *abi.Args
	// Lane k is the segment that starts at origin + k·spacing, unless the spacing is 0.
	lanes, origin, spacing int
	// The rows before low and from high on count as NaN, as do the elements outside a line.
	low, high int
	// The strip's results are the rows from first up to end.
	first, end int
	// memory is where each array has the strip's rows, or has no address if they are not there in the kernel's type.
	memory [ports]engine.Slab
}

// open makes the strip of a tile. A part of whole lines is rounded to multiples of unit.
func (j *job) open(t *engine.Tile, unit int) strip {
	s := j.openLines(t)
	if j.spacing > 0 {
		s.origin, s.spacing, s.lanes = t.First, j.spacing, ints.CeilDiv(t.End-t.First, j.spacing)
		s.low, s.high, s.end = math.MinInt, math.MaxInt, min(j.spacing, t.End-t.First)
		for i, m := range s.memory {
			if m.Address != 0 {
				s.memory[i] = engine.Slab{Address: m.At(0, s.origin).Address, Across: j.spacing * m.Along, Along: m.Along}
			}
		}
		s.args.Lanes = s.lanes
	} else if s.first = t.First / unit * unit; t.End < j.length {
		s.end = t.End / unit * unit
	}
	return s
}

// openLines makes a strip of a tile's whole lines.
func (j *job) openLines(t *engine.Tile) strip {
	s := strip{job: j, tile: t, lanes: t.Lanes, high: j.length, end: j.length}
	for i := range j.arrays {
		if a := &j.arrays[i]; a.native {
			s.memory[i], _ = t.Memory(a.Port)
		}
	}
	s.args = at[abi.Args](s.scratch(0))
	*s.args = abi.Args{Lanes: s.lanes, Blocks: 1, Window: j.window, Pitch: j.pitch, Table: s.scratch(j.table), Scalars: j.scalars}
	for i, scalar := range j.scalars {
		s.args.Singles[i] = float32(scalar)
	}
	nans := unsafe.Slice(at[uint64](s.scratch(j.nans)), j.pitch/8)
	for i := range nans {
		nans[i] = math.MaxUint64 // a NaN of either width
	}
	return s
}

func at[T any](address uintptr) *T { return (*T)(kernel.Pointer(address)) }

func (s *strip) scratch(offset int) uintptr {
	return uintptr(unsafe.Pointer(unsafe.SliceData(s.tile.Scratch))) + uintptr(offset)
}

func (s *strip) state(i int) uintptr { return s.scratch(s.states + i*s.stateBytes) }

func (s *strip) stopped() bool { return s.tile.Worker.Stopped() }

// inPlace reports whether a kernel can use an array's own memory for n rows from first on.
func (s *strip) inPlace(port, first, n int) bool {
	m := s.memory[port]
	return m.Address != 0 && (m.Across == s.arrays[port].size || s.lanes == 1) &&
		s.origin+first >= 0 && s.origin+(s.lanes-1)*s.spacing+first+n <= s.length
}

func (s *strip) stage(port, which int) engine.Slab {
	v := s.arrays[port].stages[which]
	v.Address = s.scratch(int(v.Address))
	return v
}

// read gives n rows of an input, from first on. They last until the next read into the same stage.
func (s *strip) read(port, stage, first, n int) engine.Slab {
	from, to := max(first, s.low), min(first+n, s.high)
	if from >= to {
		return engine.Slab{Address: s.scratch(s.nans)}
	} else if to-from == n && s.inPlace(port, first, n) {
		return s.memory[port].At(0, first)
	}
	v := s.stage(port, stage)
	s.blank(port, v, s.lanes, from-first)
	s.blank(port, v.At(0, to-first), s.lanes, first+n-to)
	s.transfer(port, v.At(0, from-first), from, to-from)
	return v
}

// blank fills rows with NaN.
func (s *strip) blank(port int, v engine.Slab, lanes, n int) {
	if size := s.arrays[port].size; n > 0 {
		move.Copy(s.tile.ISA, size, move.Block{Address: v.Address, Row: v.Along, Col: size}, move.Block{Address: s.scratch(s.nans), Col: size}, n, lanes)
	}
}

// transfer copies n rows from an input to a stage, or from a stage to the output.
func (s *strip) transfer(port int, v engine.Slab, first, n int) {
	a := &s.arrays[port]
	throughDriver := func(v engine.Slab, first, n int) {
		if port == output {
			s.tile.Write(a.Port, v, first, n)
		} else {
			s.tile.ReadInto(a.Port, v, first, n)
		}
	}
	if s.spacing == 0 {
		throughDriver(v, first, n)
		return
	}
	for lane, count := 0, 0; lane < s.lanes; lane += count {
		start := s.origin + lane*s.spacing + first
		from, to := min(max(start, 0), start+n), min(start+n, max(s.length, start))
		if count = 1; to-from == n && s.memory[port].Address != 0 {
			count = min(s.lanes-lane, (s.length-to)/s.spacing+1)
			target, source := block(v.At(lane, 0)), block(s.memory[port].At(lane, first))
			if port == output {
				target, source = source, target
			}
			move.Copy(s.tile.ISA, a.size, target, source, count, n)
			continue
		}
		if port != output {
			s.blank(port, v.At(lane, 0), 1, from-start)
			s.blank(port, v.At(lane, to-start), 1, start+n-to)
		}
		if from < to {
			throughDriver(v.At(lane, from-start), from, to-from)
		}
	}
}

func block(v engine.Slab) move.Block {
	return move.Block{Address: v.Address, Row: v.Across, Col: v.Along}
}

// readOld points the kernel at n old rows of each input.
func (s *strip) readOld(first, n int) {
	for i := range s.inputs {
		v := s.read(i, oldRows, first, n)
		s.args.Old[i], s.args.OldStep[i] = v.Address, v.Along
	}
}

// readNew points the kernel at n new rows of each input.
func (s *strip) readNew(first, n int) {
	for i := range s.inputs {
		v := s.read(i, newRows, first, n)
		s.args.New[i], s.args.NewStep[i] = v.Address, v.Along
	}
	s.args.Position = first
}

// newAfterOld points the kernel at new rows that were read with the old ones, and start so many rows after them.
func (s *strip) newAfterOld(first, rows int) {
	for i := range s.inputs {
		s.args.New[i], s.args.NewStep[i] = s.args.Old[i]+uintptr(rows*s.args.OldStep[i]), s.args.OldStep[i]
	}
	s.args.Position = first
}

// produce runs a kernel that writes n rows of results, from first on. They are dropped if they come before the strip's.
func (s *strip) produce(k *abi.Kernel, first, n int) {
	s.aimAhead(first, n)
	v := s.target(first, n)
	s.args.Out, s.args.OutStep = v.Address, v.Along
	k[s.tile.ISA](s.args)
	s.write(v, first, n)
}

func (s *strip) target(first, n int) engine.Slab {
	switch {
	case first < s.first:
		return engine.Slab{Address: s.scratch(s.unwanted)}
	case s.inPlace(output, first, n):
		return s.memory[output].At(0, first)
	}
	return s.stage(output, newRows)
}

func (s *strip) write(v engine.Slab, first, n int) {
	if v == s.stage(output, newRows) {
		s.transfer(output, v, first, n)
	}
}

// aimAhead has the kernel prefetch while it writes a piece. What is likely to be the next strip lies beside this one.
// If both fit in cache, it fetches the same rows of that. Otherwise it fetches the next piece.
func (s *strip) aimAhead(first, n int) {
	a, size := s.args, s.arrays[output].size
	lane, next := 0, first+n
	if (s.end-s.first)*s.lanes*size <= cacheBytes/3 {
		lane, next = s.lanes, first
	} else if next >= s.end {
		lane, next = s.lanes, 0
	}
	a.FetchRun = 0
	for i, m := range [...]engine.Slab{s.memory[0].At(0, s.args.Position-first), s.memory[output]} {
		run, step := s.lanes*size, m.Along
		if m.Along == size {
			run, step = n*size, m.Across
		} else if m.Across != size {
			run = 0
		}
		if a.Fetch[i], a.FetchStep[i] = s.scratch(0), 0; run > 0 && (a.FetchRun == 0 || a.FetchRun == run) {
			a.Fetch[i], a.FetchStep[i], a.FetchRun = m.At(lane, next).Address, step, run
		}
	}
}

// upTo is the end of the piece that starts at a row: at most so many rows on, and not past any of some borders.
func upTo(row, most int, borders ...int) int {
	end := row + most
	for _, border := range borders {
		if border > row {
			end = min(end, border)
		}
	}
	return end
}

// value reads an element of a row, in the kernel's type.
func (s *strip) value(v engine.Slab, i int) float64 {
	if s.precision == 0 {
		return float64(*at[float32](v.At(0, i).Address))
	}
	return *at[float64](v.At(0, i).Address)
}

func (s *strip) setValue(v engine.Slab, i int, x float64) {
	if s.precision == 0 {
		*at[float32](v.At(0, i).Address) = float32(x)
	} else {
		*at[float64](v.At(0, i).Address) = x
	}
}
