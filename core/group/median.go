package group

import (
	"ndops/core/internal/engine"
	"ndops/core/internal/gather"
	"ndops/core/internal/sorting"
	"ndops/native/kernel"
	"ndops/native/op"
)

// A medianFinder is the statistic that orders a copy of each group: a small one for all lines at once,
// by sorting them side by side, and a large one by selecting within each line.
type medianFinder struct {
	sorting.Quantiles
	half [1]sorting.Wanted
}

// pieceBytes bounds the copy of a group that is not yet keys.
const pieceBytes = 64 << 10

func (m *medianFinder) prepare(t op.DType, skipNaN bool) {
	m.half[0].Q = 0.5
	m.Quantiles = sorting.Quantiles{Code: sorting.NewCode(t, false), SkipNaN: skipNaN, Blends: true, Wanted: m.half[:]}
}

func (m *medianFinder) suitsStrips(w *walk, lines, n int) bool {
	return w.form == engine.InLanes && n*w.lanes*m.KeySize <= pieceBytes && sorting.SuitsStrips(w.call.ISA, m.KeySize, lines, 2*n)
}

func (m *medianFinder) needs(w *walk) (bytes, cost, lanes int) {
	const mostBytes, fullLine = 16 << 20, 16
	var start sorting.Room
	sorting.NewSorter(w.call.ISA, nil, &start)
	m.carve(w, &start)
	keys := start
	keys.Keys(w.lanes*w.members.largest, m.KeySize)
	bytes = keys.Bytes()
	for n := 1; n < 2*w.members.largest && m.suitsStrips(w, w.lanes, n/2+1); n *= 2 {
		strips := start
		sorting.NewStrips(w.call.ISA, &strips, m.KeySize, w.lanes, n)
		bytes = max(bytes, strips.Bytes())
	}
	lineBytes := max(1, w.members.largest) * m.KeySize
	if lanes = min(256, pieceBytes/lineBytes&^(fullLine-1)); lanes == 0 && w.form == engine.InLanes {
		lanes = min(fullLine, mostBytes/lineBytes) // neighbouring lines share their cache lines
	}
	return bytes + kernel.VectorBytes, 8, max(1, lanes)
}

func (m *medianFinder) carve(w *walk, room *sorting.Room) (picks sorting.Picks, piece uintptr) {
	return sorting.NewPicks(room, &m.Quantiles, w.lanes), room.Take(pieceBytes + kernel.VectorBytes)
}

func (m *medianFinder) reduce(v *visit, members span) {
	n := members.n
	if v.stopped(n); n == 0 {
		v.fillNothing(v.targets[0], op.Float64)
		return
	}
	room := sorting.Room{Address: v.own}
	sorter := sorting.NewSorter(v.isa, v.worker, &room)
	picks, piece := m.carve(v.walk, &room)
	if m.suitsStrips(v.walk, v.lines, n) {
		elements := v.At(0, members.first)
		if members.listed != nil || v.Across != v.Size {
			elements = engine.Slab{Address: piece, Across: v.Size, Along: v.lines * v.Size}
			v.collect(elements, members)
		}
		strips := sorting.NewStrips(v.isa, &room, m.KeySize, v.lines, n)
		sorter.EncodeStrips(&m.Code, &strips, elements, v.lines)
		sorter.SortStrips(&strips, v.lines)
		sorter.PickStrips(&m.Quantiles, &strips, &picks, v.lines)
	} else {
		keys, most := room.Keys(v.lines*n, m.KeySize), pieceBytes/v.lines/v.Size
		for first := 0; first < n; first += most {
			part := members.part(first, most)
			elements := engine.Slab{Address: piece, Across: part.n * v.Size, Along: v.Size}
			if v.collect(elements, part); first > 0 && v.stopped(part.n) {
				return
			}
			sorter.EncodeLines(&m.Code, keys.Slab(n).At(0, first), elements, v.lines, part.n)
		}
		for lane := range v.lines {
			sorter.Pick(&m.Quantiles, keys.Slice(lane*n, (lane+1)*n), &picks, lane, v.lines)
		}
	}
	copy(gather.Run[float64](v.targets[0], v.lines), gather.Run[float64](sorter.Results(&m.Quantiles, &picks, v.lines).Address, v.lines))
}
