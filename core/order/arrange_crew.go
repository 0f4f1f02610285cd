package order

import (
	"math"
	"sync"
	"unsafe"

	"ndops/core/internal/engine"
	"ndops/core/internal/sorting"
	"ndops/native/kernel"
	"ndops/tad"
)

// A longLiner takes the lines one after another, each on all workers. It works in the output where it can.
type longLiner struct {
	*arranger
	crew *sorting.Crew
	// These are scratch space, or empty if the output serves.
	keys, words sorting.Keys
}

func (j *arranger) byCrew(x, z engine.Array, axis int) (err error) {
	n, count := j.lines.Length, j.lines.Count
	long := longLiner{arranger: j}
	if long.crew, err = sorting.NewCrew(j.call, j.call.Workers(work(n), 0), n); err != nil {
		return err
	}
	isRun := z.Strides[axis] == 1
	if j.result == indices || !isRun || z.DType.Size() != j.code.KeySize {
		if long.keys, err = j.allocKeys(n, j.code.KeySize); err != nil {
			return err
		}
	}
	if j.result == ranks || j.result == indices && !isRun {
		if long.words, err = j.allocKeys(n, 8); err != nil {
			return err
		}
	}
	for line := 0; line < count && err == nil; line++ {
		err = long.arrangeLine(lineOf(x, axis, line), lineOf(z, axis, line))
	}
	return err
}

func (j *lineJob) allocKeys(n, size int) (sorting.Keys, error) {
	var measure sorting.Room
	measure.Keys(n, size)
	space, err := j.call.Alloc(measure.Bytes())
	room := sorting.RoomIn(space)
	return room.Keys(n, size), err
}

// lineOf is a line of an array, as a vector.
func lineOf(a engine.Array, axis, line int) engine.Array {
	each, across := a.Along(tad.Axes(1) << axis)
	return engine.Array{Data: unsafe.Add(a.Data, across.Offset(line)*a.DType.Size()), DType: a.DType, Layout: each}
}

// orOutput is the scratch space if there is any, and otherwise the output.
func orOutput(scratch sorting.Keys, z engine.Array) sorting.Keys {
	if scratch.Len > 0 {
		return scratch
	}
	return sorting.Keys{Address: uintptr(z.Data), Len: z.Len(), Size: z.DType.Size()}
}

// inParts runs a step on each part of the line.
func (j *longLiner) inParts(do func(t *engine.Tile, s *sorting.Sorter)) error {
	return j.lines.Run(step(func(t *engine.Tile) {
		room := sorting.RoomIn(t.Scratch)
		s := sorting.NewSorter(t.ISA, t.Worker, &room)
		do(t, &s)
	}), sorting.SorterBytes)
}

func (j *longLiner) arrangeLine(x, z engine.Array) error {
	p := engine.New(j.call)
	defer p.Release()
	if err := j.plan(p, x, z, 0); err != nil {
		return err
	}
	const partLength = 1 << 16
	n, keys := x.Len(), orOutput(j.keys, z)
	j.divideInRuns(engine.Division{Lanes: 1, PartLength: partLength, Work: work(n)})

	var lock sync.Mutex
	least, greatest := int64(math.MaxInt64), int64(math.MinInt64)
	err := j.inParts(func(t *engine.Tile, s *sorting.Sorter) {
		part := keys.Slice(t.First, t.End)
		if j.load(t, s, &j.code, part.Slab(part.Len), t.First, t.End); j.result != values {
			low, high := s.Bounds(part)
			lock.Lock()
			least, greatest = min(least, low), max(greatest, high)
			lock.Unlock()
		}
	})
	if err != nil {
		return err
	}
	if j.result != values {
		return j.orderWords(sorting.NewPacking(least, greatest, n), keys, z)
	}
	if err := j.crew.Select(keys, j.places); err != nil {
		return err
	}
	return j.inParts(func(t *engine.Tile, s *sorting.Sorter) {
		part := keys.Slice(t.First, t.End)
		j.store(t, s, &j.code, part.Slab(part.Len), t.First, t.End)
	})
}

func (j *longLiner) orderWords(packing sorting.Packing, keys sorting.Keys, z engine.Array) error {
	words := orOutput(j.words, z)
	err := j.crew.Pieces(keys.Len, func(s *sorting.Sorter, first, end int) {
		s.Pack(packing, words.Slice(first, end), keys.Slice(first, end), end-first, first)
	})
	if err != nil {
		return err
	}
	if err := j.crew.SelectWords(packing, words, keys, j.places); err != nil {
		return err
	}
	if j.result == ranks {
		target := engine.Slab{Address: uintptr(z.Data), Along: 8 * z.Strides[0]}
		return j.crew.Rank(&sorting.Ranking{Rule: &j.rule, Packing: packing, Words: words, Keys: keys, Ranks: target})
	}
	return j.inParts(func(t *engine.Tile, s *sorting.Sorter) {
		part := words.Slice(t.First, t.End)
		if s.Unpack(packing, part); j.words.Len > 0 {
			t.Write(j.z, part.Slab(part.Len), t.First, part.Len)
		}
	})
}

func run[T any](address uintptr, n int) []T { return unsafe.Slice((*T)(kernel.Pointer(address)), n) }
