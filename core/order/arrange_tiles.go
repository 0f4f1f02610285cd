package order

import (
	"ndops/core/internal/engine"
	"ndops/core/internal/sorting"
)

// A stripSorter sorts the values of short lines side by side.
type stripSorter arranger

func (j *arranger) inStrips() error {
	l, size := j.lines, j.code.KeySize
	l.Divide(engine.Division{Form: engine.InLanes, Lanes: j.stripLanes(size, l.Length*size), Piece: l.Length, Work: work(l.Length)})
	var room sorting.Room
	(*stripSorter)(j).carve(&engine.Tile{ISA: j.call.ISA}, &room)
	return l.Run((*stripSorter)(j), room.Bytes())
}

func (j *stripSorter) carve(t *engine.Tile, room *sorting.Room) (sorting.Sorter, sorting.Strips) {
	return sorting.NewSorter(t.ISA, t.Worker, room), sorting.NewStrips(t.ISA, room, j.code.KeySize, j.lines.Lanes, j.lines.Length)
}

func (j *stripSorter) Do(t *engine.Tile) {
	room, n := sorting.RoomIn(t.Scratch), j.lines.Length
	s, strips := j.carve(t, &room)
	s.EncodeStrips(&j.code, &strips, t.Read(j.x, 0, n), t.Lanes)
	s.SortStrips(&strips, t.Lanes)
	target := t.Target(j.z, 0)
	s.DecodeStrips(&j.code, &strips, target, t.Lanes)
	t.Write(j.z, target, 0, n)
}

// A runSorter copies whole lines to its scratch space, as runs of keys, and orders them there.
type runSorter arranger

// A runRoom is a runSorter's scratch space.
type runRoom struct {
	sorting.Sorter
	keys, words, ranks sorting.Keys
	strips             sorting.Strips
}

func (j *arranger) inRuns() error {
	l := j.lines
	lanes := j.runLanes(l.Length * (j.code.KeySize + 8*int(j.result)))
	if j.useStrips = j.result != values && j.suitsStrips(8); j.useStrips {
		lanes = max(lanes, sorting.Lanes(j.call.ISA, 8))
	}
	j.divideInRuns(engine.Division{Lanes: lanes, Work: work(l.Length)})
	var room sorting.Room
	(*runSorter)(j).carve(&engine.Tile{ISA: j.call.ISA, Lanes: l.Lanes}, &room, new(runRoom))
	return l.Run((*runSorter)(j), room.Bytes())
}

func (j *runSorter) carve(t *engine.Tile, room *sorting.Room, r *runRoom) {
	all := t.Lanes * j.lines.Length
	r.Sorter, r.keys = sorting.NewSorter(t.ISA, t.Worker, room), room.Keys(all, j.code.KeySize)
	if j.result != values {
		r.words = room.Keys(all, 8)
	}
	if r.ranks = r.keys; j.result == ranks && r.keys.Size < 8 {
		r.ranks = room.Keys(all, 8)
	}
	if j.useStrips {
		r.strips = sorting.NewStripsForLines(t.ISA, room, 8, j.lines.Lanes, j.lines.Length)
	}
}

func (j *runSorter) Do(t *engine.Tile) {
	var r runRoom
	room, n := sorting.RoomIn(t.Scratch), j.lines.Length
	j.carve(t, &room, &r)
	j.load(t, &r.Sorter, &j.code, r.keys.Slab(n), 0, n)
	if j.result == values {
		for first := 0; first < r.keys.Len; first += n {
			r.Select(r.keys.Slice(first, first+n), j.places)
		}
		j.store(t, &r.Sorter, &j.code, r.keys.Slab(n), 0, n)
		return
	}
	packing := j.orderWords(&r, n)
	if j.result == indices {
		r.Unpack(packing, r.words)
		t.Write(j.z, r.words.Slab(n), 0, n)
		return
	}
	ranking := sorting.Ranking{Rule: &j.rule, Packing: packing}
	for first := 0; first < r.keys.Len; first += n {
		ranking.Words, ranking.Keys = r.words.Slice(first, first+n), r.keys.Slice(first, first+n)
		ranking.Ranks = r.ranks.Slice(first, first+n).Slab(n)
		r.Rank(&ranking)
	}
	t.Write(j.z, r.ranks.Slab(n), 0, n)
}

// orderWords packs the keys with their indices, and orders each line's words.
func (j *runSorter) orderWords(r *runRoom, n int) (packing sorting.Packing) {
	if j.useStrips {
		packing = r.PackingOf(r.keys, n)
		r.Pack(packing, r.words, r.keys, n, 0)
		r.SortLines(r.words, &r.strips)
		r.BreakTies(packing, r.words, r.keys, n)
		return packing
	}
	if j.places == nil {
		packing = r.PackingOf(r.keys, n)
	}
	for first := 0; first < r.keys.Len; first += n {
		words, keys := r.words.Slice(first, first+n), r.keys.Slice(first, first+n)
		if j.places != nil { // the outcome depends on the packing, which then must not depend on the tile
			packing = r.PackingOf(keys, n)
		}
		r.Pack(packing, words, keys, n, 0)
		r.SelectWords(packing, words, keys, j.places)
	}
	return packing
}
