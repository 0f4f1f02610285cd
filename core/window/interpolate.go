package window

import (
	"math"
	"unsafe"

	"ndops/core/internal/engine"
	"ndops/core/internal/ints"
	kernels "ndops/native/kernel/generated/window"
	"ndops/native/kernel/move"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/status"
	"ndops/tad"
)

// interpolating is the job that finds the next number for each element on a way back, and the last on the way forth.
// A segment is a line of its own to it, and a second pass fills the gaps that lie across the seams.
type interpolating job

func (p *interpolating) run(coords engine.Array) error {
	j, statistics := (*job)(p), &kernels.Interpolation
	if coords.DType != 0 {
		if err := j.loadCoordinates(coords); err != nil {
			return err
		}
		statistics = &kernels.UnevenInterpolation
	}
	if ok, err := j.plan(); !ok {
		return err
	}
	j.statistic = &statistics[j.precision]
	d := demand{unit: 1, cost: 4}
	j.segment(d)
	j.divide(d, min(j.length, chunk))
	j.takeStages(j.piece)
	longest := j.length
	if j.spacing > 0 {
		longest = j.spacing
	}
	j.takeStates(2+ints.CeilDiv(longest, j.piece), j.piece)
	if err := j.lines.Run(p, j.taken); err != nil || j.spacing == 0 {
		return err
	}
	j.divideForSeams()
	return j.lines.Run((*seamFilling)(j), j.taken)
}

// loadCoordinates makes them the second input, if they rise.
func (j *job) loadCoordinates(coords engine.Array) error {
	if err := checkReal("coords", coords); err != nil {
		return err
	}
	if len(coords.Shape) != 1 || coords.Shape[0] != j.length {
		return status.Errorf(status.Value, "coords has shape %s, but the axis has length %d", tad.Format(coords.Shape), j.length)
	}
	type room struct {
		engine.Converter
		values [1024]float64
	}
	rooms, err := pool.Make[room](j.call, 1)
	if err != nil {
		return err
	}
	r, step, last := &rooms[0], coords.Strides[0]*coords.DType.Size(), math.Inf(-1)
	for first := 0; first < j.length; first += len(r.values) {
		n := min(len(r.values), j.length-first)
		to, from := move.Block{Address: uintptr(unsafe.Pointer(&r.values)), Col: 8}, move.Block{Address: uintptr(coords.Data) + uintptr(first*step), Col: step}
		if coords.DType == op.Float64 {
			move.Copy(j.call.ISA, 8, to, from, 1, n)
		} else {
			r.Convert(j.call.ISA, to, op.Float64, from, coords.DType, 1, n)
		}
		for i, c := range r.values[:n] {
			if !(c > last && c < math.Inf(1)) {
				return status.Errorf(status.Value, "coords must be finite and rise in float64, but coords[%d] is %v", first+i, c)
			}
			last = c
		}
	}
	layout := j.program.NewLayout(len(j.program.Shape()))
	for dim := range layout.Shape {
		layout.Shape[dim], layout.Strides[dim] = 1, 0
	}
	layout.Shape[j.axis], layout.Strides[j.axis] = j.length, coords.Strides[0]
	j.arrays[1].Array = engine.Array{Data: coords.Data, DType: coords.DType, Layout: layout}
	return nil
}

// State 0 is the last number so far. The later ones hold the next number after each piece.
const lastNumber, nextNumbers = 0, 1

// lookBack notes the first number of n rows, or else the one that the state `from` holds.
func (s *strip) lookBack(first, n int, from, to uintptr) {
	a := s.args
	s.readOld(first, n)
	a.Position, a.Back, a.Forth, a.Suffix, a.SuffixEnd, a.Prefix, a.PrefixEnd = first, n, 0, from, to, 0, 0
	s.statistic.Pass[s.tile.ISA](a)
}

// fill writes some rows. Next gives the state that has the first number after a piece.
func (s *strip) fill(first, end int, next func(piece int) uintptr) {
	a := s.args
	a.SuffixEnd, a.Prefix, a.PrefixEnd = 0, 0, s.state(lastNumber)
	for row, piece := first, 0; row < end && !s.stopped(); row, piece = row+s.piece, piece+1 {
		n := min(s.piece, end-row)
		s.readOld(row, n)
		s.newAfterOld(row, 0)
		a.Back, a.Forth, a.Suffix = n, n, next(piece)
		s.produce(&s.statistic.Pass, row, n)
		a.Prefix = a.PrefixEnd
	}
}

func (p *interpolating) Do(t *engine.Tile) {
	s := (*job)(p).open(t, 1)
	last := (s.end - 1) / s.piece
	next := func(piece int) uintptr {
		if piece == last {
			return 0
		}
		return s.state(nextNumbers + piece)
	}
	for piece := last; piece > 0 && !s.stopped(); piece-- {
		s.lookBack(piece*s.piece, min(s.piece, s.end-piece*s.piece), next(piece), next(piece-1))
	}
	s.fill(0, s.end, next)
}

// seamFilling is the second pass of interpolating.
type seamFilling job

func (f *seamFilling) Do(t *engine.Tile) {
	s := (*job)(f).openLines(t)
	for seam := f.spacing; seam < s.length && !s.stopped(); {
		before, after := s.nearestNumber(seam-1, -1), s.nearestNumber(seam, 1)
		if before >= 0 && after < s.length && after-before > 1 {
			s.lookBack(after, 1, 0, s.state(nextNumbers))
			s.fill(before, after, func(int) uintptr { return s.state(nextNumbers) })
		}
		seam = (after/f.spacing + 1) * f.spacing
	}
}

// nearestNumber is the first row in a direction that is no NaN, or else the one just outside the line.
func (s *strip) nearestNumber(row, direction int) int {
	for n := 1; row >= 0 && row < s.length && !s.stopped(); n = min(2*n, s.piece) {
		first := min(row, row+direction*(n-1))
		v := s.read(0, newRows, first, n)
		for range n {
			if x := s.value(v, row-first); x == x || row < 0 || row == s.length {
				return row
			}
			row += direction
		}
	}
	return row
}
