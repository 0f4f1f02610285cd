package order

import (
	"ndops/core/internal/engine"
	"ndops/core/internal/ints"
	"ndops/core/internal/sorting"
	"ndops/native/pool"
)

// A siever finds the quantiles of long lines in bounded scratch space. It takes a batch of tiles at a time,
// with a sieve for each of their lines, and all workers on every pass.
type siever struct {
	*quantiler
	plan sorting.SievePlan
	// The batch has the tiles from first up to end. Each has room for Lines.Lanes sieves, sieveBytes apart in space.
	first, end  int
	space       sorting.Room
	sieveBytes  int
	active      []bool // which sieves are in use
	chunk       int
	workerBytes int
}

func (j *quantiler) bySieves() error {
	l, lanes := j.lines, 1
	if !l.Along {
		lanes = min(fullLine, l.Abreast)
	}
	v := &siever{quantiler: j, plan: sorting.PlanSieve(&j.Quantiles, l.Length, scratchBytes/lanes)}
	// The workers' chunks take a quarter as much as the sieves, at most.
	chunkBytes := min(4*tileBytes, scratchBytes/4/j.workers())
	v.chunk = max(256, min(v.plan.Chunk(), chunkBytes/j.KeySize/lanes))
	j.divideInRuns(engine.Division{Lanes: lanes, PartLength: max(v.chunk, (1<<17)/lanes), Work: selectionWork * l.Length})
	v.sieveBytes = v.plan.Bytes()
	batch := min(l.Tiles(), max(1, scratchBytes/v.sieveBytes/l.Lanes))
	v.active = make([]bool, batch*l.Lanes)
	space, err := j.call.Alloc(len(v.active) * v.sieveBytes)
	v.space = sorting.RoomIn(space)
	var room sorting.Room
	v.carve(&engine.Tile{}, &room)
	v.workerBytes = room.Bytes()
	for ; err == nil && v.end < l.Tiles(); v.first = v.end {
		v.end = min(v.first+batch, l.Tiles())
		err = v.runBatch()
	}
	return err
}

func (v *siever) carve(t *engine.Tile, room *sorting.Room) (r quantileRoom) {
	r.Sorter, r.picks = sorting.NewSorter(t.ISA, t.Worker, room), sorting.NewPicks(room, &v.Quantiles, v.lines.Lanes)
	r.keys = room.Keys(v.lines.Lanes*v.chunk, v.KeySize)
	return r
}

func (v *siever) room(index int) sorting.Room {
	return sorting.Room{Address: v.space.Address + uintptr(index*v.sieveBytes)}
}

func (v *siever) index(t *engine.Tile, lane int) int { return (t.Number-v.first)*v.lines.Lanes + lane }

func (v *siever) sieve(t *engine.Tile, lane int) *sorting.Sieve {
	return sorting.SieveAt(v.room(v.index(t, lane)))
}

// eachPart runs a step on each part of the batch's tiles.
func (v *siever) eachPart(do func(t *engine.Tile, r *quantileRoom)) error {
	return v.lines.RunTiles(step(func(t *engine.Tile) {
		room := sorting.RoomIn(t.Scratch)
		r := v.carve(t, &room)
		do(t, &r)
	}), v.workerBytes, v.first, v.end)
}

// eachSieve runs a step on so many shares of each sieve that is not done.
func (v *siever) eachSieve(shares int, do func(s *sorting.Sorter, sieve *sorting.Sieve, share int)) error {
	return v.call.Run(task(func(w *pool.Worker, task int) {
		if sieve := sorting.SieveAt(v.room(task / shares)); v.active[task/shares] && !sieve.Done {
			room := sorting.RoomIn(w.Scratch)
			s := sorting.NewSorter(v.call.ISA, w, &room)
			do(&s, sieve, task%shares)
		}
	}), len(v.active)*shares, v.lines.Workers)
}

// A task is a pool.Job that is made for one call.
type task func(w *pool.Worker, task int)

func (t task) Do(w *pool.Worker, task int) { t(w, task) }

func (v *siever) runBatch() error {
	for i := range v.active {
		v.plan.New(v.room(i))
		v.active[i] = false
	}
	if err := v.eachPart(v.sample); err != nil {
		return err
	}
	err := v.eachSieve(1, func(s *sorting.Sorter, sieve *sorting.Sieve, _ int) { s.Start(&v.Quantiles, &v.plan, sieve) })
	for done := false; err == nil && !done; {
		done, err = v.pass()
	}
	if err != nil {
		return err
	}
	return v.eachPart(func(t *engine.Tile, r *quantileRoom) {
		if t.Part > 0 {
			return
		}
		for lane := range t.Lanes {
			v.sieve(t, lane).Pick(&v.Quantiles, &r.picks, lane, t.Lanes)
		}
		t.Write(v.z, r.Results(&v.Quantiles, &r.picks, t.Lanes), 0, len(v.Wanted))
	})
}

// sample takes a part's share of the samples, at the same places in each line.
func (v *siever) sample(t *engine.Tile, r *quantileRoom) {
	size, each := v.DType.Size(), ints.CeilDiv(v.plan.SampleLen(), v.lines.Parts)
	x, isPlain := t.Memory(v.x)
	for first, end := t.Part*each, min((t.Part+1)*each, v.plan.SampleLen()); first < end; first += v.chunk {
		n := min(v.chunk, end-first)
		taken := engine.Slab{Address: r.keys.Address, Across: n * size, Along: size}
		for i := range n {
			if from := v.plan.Sampled(first + i); isPlain {
				copyElements(taken.At(0, i), x.At(0, from), size, t.Lanes)
			} else {
				t.ReadInto(v.x, taken.At(0, i), from, 1)
			}
		}
		for lane := range t.Lanes {
			r.Encode(&v.Code, v.sieve(t, lane).Sample.Slice(first, first+n), taken.At(lane, 0).Address)
		}
	}
	for lane := 0; t.Part == 0 && lane < t.Lanes; lane++ {
		v.active[v.index(t, lane)] = true
	}
}

// pass reads the batch's lines once.
func (v *siever) pass() (done bool, err error) {
	if err := v.eachPart(v.feed); err != nil {
		return false, err
	}
	v.eachOpen(func(sieve *sorting.Sieve) { sieve.Tally(&v.Quantiles) })
	shares := min(len(v.Wanted), ints.CeilDiv(4*v.lines.Workers, len(v.active)))
	err = v.eachSieve(shares, func(s *sorting.Sorter, sieve *sorting.Sieve, share int) {
		s.Harvest(&v.Quantiles, sieve, share, shares)
	})
	done = true
	v.eachOpen(func(sieve *sorting.Sieve) {
		sieve.Replan(&v.Quantiles)
		done = done && sieve.Done
	})
	return done, err
}

// eachOpen is eachSieve for a step that is too short to share out.
func (v *siever) eachOpen(do func(*sorting.Sieve)) {
	for i, active := range v.active {
		if sieve := sorting.SieveAt(v.room(i)); active && !sieve.Done {
			do(sieve)
		}
	}
}

func (v *siever) feed(t *engine.Tile, r *quantileRoom) {
	done := true
	for lane := range t.Lanes {
		done = done && v.sieve(t, lane).Done
	}
	for first := t.First; first < t.End && !done; first += v.chunk {
		n := min(v.chunk, t.End-first)
		v.load(t, &r.Sorter, &v.Code, r.keys.Slab(n), first, first+n)
		for lane := range t.Lanes {
			if sieve := v.sieve(t, lane); !sieve.Done {
				r.Feed(&v.Quantiles, sieve, r.keys.Slice(lane*n, (lane+1)*n))
			}
		}
	}
}

// copyElements copies one element of each of some lines. It is short, so that the cache misses of many calls overlap.
func copyElements(to, from engine.Slab, size, lines int) {
	for ; lines > 0; lines-- {
		switch size {
		case 1:
			run[uint8](to.Address, 1)[0] = run[uint8](from.Address, 1)[0]
		case 2:
			run[uint16](to.Address, 1)[0] = run[uint16](from.Address, 1)[0]
		case 4:
			run[uint32](to.Address, 1)[0] = run[uint32](from.Address, 1)[0]
		default:
			run[uint64](to.Address, 1)[0] = run[uint64](from.Address, 1)[0]
		}
		to.Address, from.Address = to.Address+uintptr(to.Across), from.Address+uintptr(from.Across)
	}
}
