package order

import (
	"cmp"
	"math/bits"
	"unsafe"

	"ndops/core/internal/engine"
	"ndops/core/internal/ints"
	"ndops/core/internal/sorting"
	"ndops/native/kernel"
	"ndops/native/kernel/move"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/status"
	"ndops/tad"
)

// A searcher does binary searches, many in step. The first steps go through a table, which has the keys of evenly spaced
// elements of the sorted vector, or of all. The others read the vector itself.
type searcher struct {
	lineJob
	code      sorting.Code
	a, sorter engine.Array
	right     bool
	// Key i of the table is that of the last element of stretch i. A stretch has a power of two of elements.
	table   sorting.Keys
	stretch int
}

var searchers pool.Recycler[searcher]

func (j *searcher) release() {
	*j = searcher{}
	searchers.Put(j)
}

const (
	// searchedPiece is how many searches go in step.
	searchedPiece = 512
	largestTable  = 1 << 20
)

func search(call *pool.Call, a, v, sorter, z engine.Array, right bool) (err error) {
	if err := cmp.Or(checkReal("a", &a), checkReal("v", &v)); err != nil {
		return err
	}
	if len(a.Shape) != 1 {
		return status.Errorf(status.Value, "a must have one dimension, not shape %s", tad.Format(a.Shape))
	}
	if err := checkResult(&z, v.Shape, op.Int64); err != nil {
		return err
	}
	j := searchers.Get()
	defer j.release()
	j.call, j.right, j.code = call, right, sorting.NewCode(op.Promote(a.DType, v.DType), false).WithTies()
	if sorter.DType != 0 {
		if j.sorter, err = checkSorter(call, sorter, z, a.Shape[0]); err != nil {
			return err
		}
	}
	if j.a, err = engine.Detach(call, a, z); err != nil || z.Len() == 0 {
		return err
	}
	err = j.run(v, z)
	describe(call, "search", z, a, v)
	return err
}

func checkSorter(call *pool.Call, sorter, z engine.Array, n int) (engine.Array, error) {
	if sorter.DType != op.Int64 {
		return sorter, status.Errorf(status.Type, "sorter must be int64, not %v", sorter.DType)
	}
	if len(sorter.Shape) != 1 || sorter.Shape[0] != n {
		return sorter, status.Errorf(status.Value, "sorter has shape %s, but a has %d elements", tad.Format(sorter.Shape), n)
	}
	for i := range n {
		if index := indexAt(&sorter, i); index < 0 || index >= n {
			return sorter, status.Errorf(status.Value, "sorter has the index %d, which is out of range for %d elements", index, n)
		}
	}
	return engine.Detach(call, sorter, z)
}

func indexAt(sorter *engine.Array, i int) int {
	return *(*int)(unsafe.Add(sorter.Data, 8*i*sorter.Strides[0]))
}

func (j *searcher) run(v, z engine.Array) (err error) {
	p := engine.New(j.call)
	defer p.Release()
	loaded := p.Load("v", v)
	l := p.Lines(tad.Axes(1<<len(v.Shape)-1), engine.AnyOrder)
	j.lines, j.x, j.z = l, l.Input(p.Cast(loaded, j.code.DType)), l.Output("z", z, op.Int64)
	if err := l.Plan(); err != nil {
		return err
	}
	n := j.a.Shape[0]
	j.stretch = 1 << bits.Len(uint(max(0, n-1)/min(4*l.Length, largestTable)))
	if j.table, err = j.allocKeys(n/j.stretch, j.code.KeySize); err != nil {
		return err
	}
	j.divideInRuns(engine.Division{Lanes: 1, PartLength: 16 * searchedPiece, Work: l.Length * 4 * bits.Len(uint(n))})
	var room sorting.Room
	j.carve(&engine.Tile{}, &room)
	if err := l.Run((*tabler)(j), room.Bytes()); err != nil {
		return err
	}
	return l.Run(j, room.Bytes())
}

type searchRoom struct {
	sorting.Sorter
	keys, counts, probes, places sorting.Keys
	elements, converter          uintptr
}

func (j *searcher) carve(t *engine.Tile, room *sorting.Room) (r searchRoom) {
	r.Sorter, r.places = sorting.NewSorter(t.ISA, t.Worker, room), room.Keys(searchedPiece, 8)
	for _, keys := range [...]*sorting.Keys{&r.keys, &r.counts, &r.probes} {
		*keys = room.Keys(searchedPiece, j.code.KeySize)
	}
	r.elements, r.converter = room.Take(8*searchedPiece), room.Take(int(unsafe.Sizeof(engine.Converter{})))
	return r
}

// probe fills some keys with those of the sorted vector, at an offset from each of the places, or at its end.
func (j *searcher) probe(isa kernel.ISA, r *searchRoom, keys sorting.Keys, offset int) {
	size, last := j.a.DType.Size(), j.a.Shape[0]-1
	from := engine.Slab{Address: uintptr(j.a.Data), Along: j.a.Strides[0] * size}
	to := engine.Slab{Address: r.elements, Along: size}
	for i, place := range r.places.Words()[:keys.Len] {
		index := min(int(place)+offset, last)
		if j.sorter.DType != 0 {
			index = indexAt(&j.sorter, index)
		}
		copyElements(to.At(0, i), from.At(0, index), size, 1)
	}
	if common := j.code.DType; common != j.a.DType {
		converter, converted := (*engine.Converter)(kernel.Pointer(r.converter)), move.Block{Address: r.counts.Address, Col: common.Size()}
		converter.Convert(isa, converted, common, move.Block{Address: to.Address, Col: size}, j.a.DType, 1, keys.Len)
		to.Address = converted.Address
	}
	r.Encode(&j.code, keys, to.Address)
}

// A tabler is a searcher that fills a share of the table for each part.
type tabler searcher

func (b *tabler) Do(t *engine.Tile) {
	j, room := (*searcher)(b), sorting.RoomIn(t.Scratch)
	r, each := j.carve(t, &room), ints.CeilDiv(j.table.Len, j.lines.Parts)
	for first, end := t.Part*each, min((t.Part+1)*each, j.table.Len); first < end; first += searchedPiece {
		keys := j.table.Slice(first, min(end, first+searchedPiece))
		for i := range keys.Len {
			r.places.Set(i, int64((first+i)*j.stretch))
		}
		j.probe(t.ISA, &r, keys, j.stretch-1)
	}
}

func (j *searcher) Do(t *engine.Tile) {
	room := sorting.RoomIn(t.Scratch)
	r := j.carve(t, &room)
	for first := t.First; first < t.End; first += searchedPiece {
		n := min(searchedPiece, t.End-first)
		keys, places := r.keys.Slice(0, n), r.places.Words()[:n]
		j.load(t, &r.Sorter, &j.code, keys.Slab(n), first, first+n)
		if clear(places); j.table.Len > 0 {
			r.Search(r.counts, keys, j.table, j.right)
			for i := range places {
				places[i] = r.counts.At(i) * int64(j.stretch)
			}
		}
		for step := j.stretch / 2; step > 0; step /= 2 {
			j.probe(t.ISA, &r, r.probes.Slice(0, n), step-1)
			j.advance(places, keys, r.probes, int64(step))
		}
		t.Write(j.z, r.places.Slab(n), first, n)
	}
}

// advance moves each place on by a step, up to the end, if its probe comes before its key.
func (j *searcher) advance(places []int64, keys, probes sorting.Keys, step int64) {
	end, ifEqual := int64(j.a.Shape[0]), int64(0)
	if j.right {
		ifEqual = step
	}
	for i, place := range places {
		key, probe, move := keys.At(i), probes.At(i), int64(0)
		if probe == key {
			move = ifEqual
		}
		if probe < key {
			move = step
		}
		places[i] = min(place+move, end)
	}
}
