package order

import (
	"sort"

	"ndops/core/internal/engine"
	"ndops/core/internal/sorting"
	"ndops/native/kernel"
	"ndops/native/pool"
)

// A counter orders long lines of a narrow dtype by counting how often each value occurs. A value's bin is its place
// among all values of the dtype. A tally has a number for each bin: first a count, and then a place in the sorted line.
type counter arranger

// countedPiece is how many keys a counter handles at once.
const countedPiece = 2048

func (j *arranger) suitsCounts() bool {
	size, l := j.code.DType.Size(), j.lines
	if size > 2 || j.result == ranks || !l.Along && l.Length <= longLine {
		return false
	}
	if j.result == indices {
		return l.Length >= (*counter)(j).bins()/2
	}
	return l.Length >= 16*(*counter)(j).bins()
}

func (j *counter) bins() int { return 1 << (8 * j.code.DType.Size()) }

// shift is the number of bits of a key that lie below its bin.
func (j *counter) shift() int { return 32 - 8*j.code.DType.Size() }

func (j *arranger) byCounts() (err error) {
	l, c := j.lines, (*counter)(j)
	j.divideInRuns(engine.Division{Lanes: 1, MostParts: l.Length / (4 * c.bins()), Work: 4 * l.Length})
	var room sorting.Room
	c.carve(&engine.Tile{}, &room)
	if l.Parts == 1 {
		return l.Run(c, room.Bytes())
	}
	each := l.Parts * c.bins()
	if j.tallies, err = pool.Make[int](j.call, l.Count*each); err != nil {
		return err
	}
	inParts := func(do func(*engine.Tile, *countRoom, []int)) error {
		return l.Run(step(func(t *engine.Tile) {
			room := sorting.RoomIn(t.Scratch)
			r := c.carve(t, &room)
			do(t, &r, j.tallies[t.Line*each:][:each])
		}), room.Bytes())
	}
	if err := inParts(c.count); err != nil {
		return err
	}
	for line := range l.Count {
		c.accumulate(j.tallies[line*each:][:each])
	}
	return inParts(c.write)
}

type countRoom struct {
	sorting.Sorter
	keys         sorting.Keys
	tally, lanes uintptr
}

func (j *counter) carve(t *engine.Tile, room *sorting.Room) countRoom {
	return countRoom{sorting.NewSorter(t.ISA, t.Worker, room), room.Keys(countedPiece+8, 4), room.Take(8 * j.bins()), room.Take(4 * 256 * 8)}
}

func (j *counter) Do(t *engine.Tile) {
	room := sorting.RoomIn(t.Scratch)
	r := j.carve(t, &room)
	tally := run[int](r.tally, j.bins())
	j.count(t, &r, tally)
	j.accumulate(tally)
	j.write(t, &r, tally)
}

// pieces yields the keys of a part, with their sign bits still to be flipped, and the index of the first of them.
func (j *counter) pieces(t *engine.Tile, r *countRoom) func(func(int, []uint32) bool) {
	return func(yield func(int, []uint32) bool) {
		for first := t.First; first < t.End && !stopsAt(t, first); first += countedPiece {
			n := min(countedPiece, t.End-first)
			if j.load(t, &r.Sorter, &j.code, r.keys.Slab(n), first, first+n); !yield(first, run[uint32](r.keys.Address, n)) {
				return
			}
		}
	}
}

func stopsAt(t *engine.Tile, first int) bool {
	return (first-t.First)/countedPiece%64 == 63 && t.Worker.Stopped()
}

const signBit = 1 << 31

// count fills the part's own tally, among those of its line.
func (j *counter) count(t *engine.Tile, r *countRoom, tallies []int) {
	tally := tallies[t.Part*j.bins():][:j.bins()]
	if clear(tally); len(tally) > 256 {
		for _, keys := range j.pieces(t, r) {
			countWide((*[1 << 16]int)(tally), keys)
		}
		return
	}
	// With four tallies, a repeated value need not wait for its last increment.
	lanes := (*[4][256]int)(kernel.Pointer(r.lanes))
	clear(lanes[:])
	for _, keys := range j.pieces(t, r) {
		countNarrow(lanes, keys)
	}
	for bin := range tally {
		raw := bin ^ 128
		tally[bin] = lanes[0][raw] + lanes[1][raw] + lanes[2][raw] + lanes[3][raw]
	}
}

func countWide(tally *[1 << 16]int, keys []uint32) {
	for _, key := range keys {
		tally[(key^signBit)>>16]++
	}
}

func countNarrow(lanes *[4][256]int, keys []uint32) {
	for ; len(keys) >= 4; keys = keys[4:] {
		lanes[0][keys[0]>>24]++
		lanes[1][keys[1]>>24]++
		lanes[2][keys[2]>>24]++
		lanes[3][keys[3]>>24]++
	}
	for _, key := range keys {
		lanes[0][key>>24]++
	}
}

// accumulate turns the counts of a line's parts into the place where each part's first element of each bin goes.
func (j *counter) accumulate(tallies []int) {
	place, bins := 0, j.bins()
	for bin := range bins {
		for i := bin; i < len(tallies); i += bins {
			place, tallies[i] = place+tallies[i], place
		}
	}
}

func (j *counter) write(t *engine.Tile, r *countRoom, tallies []int) {
	if j.result == values {
		j.repeatValues(t, r, tallies[:j.bins()])
		return
	}
	z, _ := t.Memory(j.z)
	for first, keys := range j.pieces(t, r) {
		scatterIndices(z, tallies[t.Part*j.bins():][:j.bins()], keys, j.shift(), first)
	}
}

// scatterIndices is a function of its own, so that its loop keeps all its values in registers.
//
//go:noinline
func scatterIndices(z engine.Slab, places []int, keys []uint32, shift, first int) {
	for i, key := range keys {
		place := &places[(key^signBit)>>(shift&31)]
		at := *place
		*place = at + 1
		*(*int)(kernel.Pointer(z.Address + uintptr(at*z.Along))) = first + i
	}
}

// repeatValues writes the part's share of the sorted line, given where each bin starts.
func (j *counter) repeatValues(t *engine.Tile, r *countRoom, starts []int) {
	bin := sort.SearchInts(starts, t.First+1) - 1
	for first := t.First; first < t.End && !stopsAt(t, first); first += countedPiece {
		end := min(first+countedPiece, t.End)
		for place := first; place < end; {
			next := end
			for bin+1 < len(starts) && starts[bin+1] <= place {
				bin++
			}
			if bin+1 < len(starts) {
				next = min(end, starts[bin+1])
			}
			pair := uint64(uint32(bin<<j.shift())^signBit) * (1 + 1<<32)
			for ; place < next; place += 8 { // what goes too far is overwritten
				*(*[4]uint64)(kernel.Pointer(r.keys.Address + uintptr(4*(place-first)))) = [4]uint64{pair, pair, pair, pair}
			}
			place = next
		}
		j.store(t, &r.Sorter, &j.code, r.keys.Slab(end-first), first, end)
	}
}
