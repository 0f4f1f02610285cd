package search

import (
	"unsafe"

	"ndops/core/internal/engine"
	"ndops/core/internal/ints"
	"ndops/core/internal/matrix"
	"ndops/native/kernel"
	"ndops/native/kernel/move"
	"ndops/native/kernel/search"
	"ndops/native/kernel/search/abi"
	"ndops/native/memory"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/tad"
)

// A topJob finds the k largest, or smallest, of each line's n elements. Short lines are ranked side by side, and longer
// ones are filtered into a list each.
type topJob struct {
	// keys is x in the type that kernels compare. Values are copied from x itself, so they keep their very bits.
	x, keys, values, indices engine.Port
	dtype                    op.DType
	k, n                     int
	smallest                 bool
	lanes, chunk, parts      int
	// staged is where a ranker puts its keys, after the kernel's arguments. Their order follows, stagedBytes on.
	staged      engine.Slab
	stagedBytes int
	// copies says that so few lines lie abreast that a ranker does better with wide tiles, which the driver copies.
	copies bool
	// partial holds a list for each part of each line, if there are several parts.
	partial []entry
}

var topJobs pool.Recycler[topJob]

func (j *topJob) release() { topJobs.Put(j) }

const (
	longestRanked = 256
	mostLists     = 64
)

func (j *topJob) run(call *pool.Call, x, values, indices engine.Array, k, axis int) error {
	if x.Shape[axis] == 1 {
		if err := engine.Copy(call, values, x); err != nil {
			return err
		}
		return engine.Zero(call, indices)
	}
	p := engine.New(call)
	defer p.Release()
	j.dtype, j.k, j.n = x.DType, k, x.Shape[axis]
	loaded := p.Load("x", x)
	l := p.Lines(tad.Axes(1)<<axis, engine.Forwards)
	j.x, j.keys = l.Input(loaded), l.Input(p.Cast(loaded, floatFor(j.dtype)))
	j.values, j.indices = l.Output("values", values, j.dtype), l.Output("indices", indices, op.Int64)
	if err := l.Plan(); err != nil || l.Count == 0 {
		return err
	}
	if cycles := j.rankCycles(call.ISA, l.Abreast); j.n <= longestRanked && j.dtype != op.Uint64 && cycles < j.listCycles() {
		return (*ranker)(j).run(l, cycles)
	}
	return j.filter(call, l, x.Strides[axis] == 1)
}

// listCycles is the rough cost of a line with a list, much of it in mispredicted branches.
func (j *topJob) listCycles() float64 { return 300 + float64(j.n)/2 + 70*float64(j.k) }

// rankCycles is the rough cost of a line by ranks.
func (j *topJob) rankCycles(isa kernel.ISA, abreast int) float64 {
	lanes := max(1, min(isa.Target().VectorBytes/floatFor(j.dtype).Size(), abreast))
	n, k := float64(j.n), float64(j.k)
	return n/2 + (6*n+5*k*(n-k/2))/float64(lanes) + 3*k
}

// arrays gives the tile's part of the three arrays, which it can unless the tile is wider than Lines.Abreast.
func (j *topJob) arrays(t *engine.Tile) (x, values, indices engine.Slab) {
	x, _ = t.Memory(j.x)
	values, _ = t.Memory(j.values)
	indices, _ = t.Memory(j.indices)
	return x, values, indices
}

// A ranker is a topJob that has a line in each lane of its kernel.
type ranker topJob

func (j *ranker) run(l *engine.Lines, cycles float64) error {
	// Lines come many at a time, as long as their places stay in the first-level cache.
	d := engine.Division{Form: engine.InLanes, Lanes: min(max(2048/j.n&^63, 64), max(2048/j.k&^15, 16)), Work: work(cycles)}
	const fewLanes = 16
	if j.copies = l.Abreast < min(fewLanes, l.Count); j.copies {
		d.Piece = j.n
	} else {
		d.Lanes = min(d.Lanes, l.Abreast)
	}
	l.Divide(d)
	j.staged, j.stagedBytes = engine.Packed(engine.InLanes, floatFor(j.dtype).Size(), l.Lanes, j.n)
	j.staged.Address = uintptr(memory.Align(int(unsafe.Sizeof(abi.Ranks{}))))
	return l.Run(j, int(j.staged.Address)+2*j.stagedBytes)
}

func (j *ranker) Do(t *engine.Tile) {
	x, values, indices := (*topJob)(j).arrays(t)
	if j.copies {
		x, values, indices = t.Read(j.x, 0, j.n), t.Target(j.values, 0), t.Target(j.indices, 0)
	}
	args, keys, order := at[abi.Ranks](matrix.Address(t.Scratch)), j.staged, j.staged
	keys.Address += matrix.Address(t.Scratch)
	order.Address = keys.Address + uintptr(j.stagedBytes)
	if j.dtype == op.Int64 { // the kernel compares these as they are
		t.ReadInto(j.x, keys, 0, j.n)
	} else {
		t.ReadInto(j.keys, keys, 0, j.n)
	}
	*args = abi.Ranks{N: j.n, K: j.k, Cols: t.Lanes, Row: keys.Along, X: keys.Address, Order: order.Address, Integers: j.dtype == op.Int64}
	if j.smallest && args.Integers {
		args.Flip = -1
	} else if j.smallest {
		args.Flip = -1 << (8*keys.Across - 1)
	}
	search.Tables[t.ISA].Ranks[precision(floatFor(j.dtype))](args)
	switch j.dtype.Size() {
	case 1:
		writePlaces[uint8](&x, &values, &indices, &order, j.k, t.Lanes)
	case 2:
		writePlaces[uint16](&x, &values, &indices, &order, j.k, t.Lanes)
	case 4:
		writePlaces[uint32](&x, &values, &indices, &order, j.k, t.Lanes)
	default:
		writePlaces[uint64](&x, &values, &indices, &order, j.k, t.Lanes)
	}
	if j.copies {
		t.Write(j.values, values, 0, j.k)
		t.Write(j.indices, indices, 0, j.k)
	}
}

// writePlaces writes the results of some lines, whose indices are the low words of order.
func writePlaces[T any](x, values, indices, order *engine.Slab, k, lanes int) {
	across := [...]int{x.Across, values.Across, indices.Across, order.Across}
	for place := range k {
		writePlace[T](x.Address, values.At(0, place).Address, indices.At(0, place).Address, order.At(0, place).Address, &across, x.Along, lanes)
	}
}

// writePlace is a function of its own so that its loop keeps all its values in registers.
//
//go:noinline
func writePlace[T any](x, value, index, order uintptr, across *[4]int, along, lanes int) {
	for range lanes {
		i := int(*at[uint32](order))
		*at[T](value), *at[int](index) = *at[T](x + uintptr(i*along)), i
		x, value, index, order = x+uintptr(across[0]), value+uintptr(across[1]), index+uintptr(across[2]), order+uintptr(across[3])
	}
}

// filter takes lines that are not contiguous in groups of neighbours, so that they are still read in whole cache lines.
func (j *topJob) filter(call *pool.Call, l *engine.Lines, contiguous bool) (err error) {
	const staged, mostEntries = 32 << 10, 1 << 20
	lanes := 1
	if !contiguous || j.n <= longestScan {
		lanes = clamp((256<<10)/j.k, 1, min(mostLists, l.Abreast))
		if contiguous && j.n >= 256 || j.k >= 16 { // long chunks give a better first bar, which is then worth more than wide reads
			lanes = min(lanes, max(16, staged/j.n&^15))
		}
	}
	j.chunk = min(j.n, clamp(staged/lanes, 256, longestScan))
	l.Divide(engine.Division{
		Form: engine.InRuns, Lanes: lanes, Piece: j.chunk, Work: work(j.listCycles()),
		MostParts: min(j.n/j.k/16, mostEntries/j.k/l.Count),
	})
	if j.lanes, j.parts = l.Lanes, l.Parts; j.parts > 1 {
		if j.partial, err = pool.Make[entry](call, l.Count*j.parts*j.k); err != nil {
			return err
		}
	}
	var space carver
	j.sift(&engine.Tile{ISA: call.ISA}, &space)
	if err := l.Run(j, space.used); err != nil || j.parts == 1 {
		return err
	}
	l.Divide(engine.Division{Work: 32 * j.parts * j.k})
	return l.Run((*merger)(j), 0)
}

func (j *topJob) Do(t *engine.Tile) { j.sift(t, &carver{space: t.Scratch}) }

// sift makes the lists of a tile or, if that has no worker, only measures their scratch space.
func (j *topJob) sift(t *engine.Tile, c *carver) {
	if floatFor(j.dtype) == op.Float32 {
		sift[float32](j, t, c)
	} else {
		sift[float64](j, t, c)
	}
}

func sift[T float32 | float64](j *topJob, t *engine.Tile, c *carver) {
	each := capacity(j.k, j.n)
	s := newScanner[T](t.Worker, c, &search.Tables[t.ISA], carveTools(c), -1)
	if j.smallest {
		s.sign = 1
	}
	entries := carve[entry](c, j.lanes*each)
	if t.Worker == nil {
		return
	}
	// Lists hold pointers, so they stay on the stack. A lone line should not pay for clearing many.
	var one [1]best
	lists := one[:]
	if t.Lanes > 1 {
		lists = make([]best, mostLists)
	}
	for lane := range t.Lanes {
		lists[lane] = newBest(entries[lane*each:][:each], j.k)
	}
	x, values, indices := j.arrays(t)
	seen, visits := 0, 0
	for chunk := range coarseToFine(ints.CeilDiv(t.End-t.First, j.chunk)) {
		if visits++; visits%16 == 0 && t.Worker.Stopped() {
			return
		}
		start := t.First + chunk*j.chunk
		n := min(j.chunk, t.End-start)
		keys := t.Read(j.keys, start, n)
		for lane := range t.Lanes {
			if j.dtype == op.Int64 || j.dtype == op.Uint64 {
				s.integers = matrix.Matrix{Block: move.Block{Address: x.At(lane, 0).Address, Col: x.Along}, DType: j.dtype}
			}
			s.scan(&lists[lane], run[T](keys.At(lane, 0).Address, n), start, seen)
		}
		seen += n
	}
	for lane := range t.Lanes {
		if list := lists[lane].sorted(t.Worker); j.parts == 1 {
			j.write(x.At(lane, 0), values.At(lane, 0), indices.At(lane, 0), list)
		} else {
			copy(j.partial[((t.Line+lane)*j.parts+t.Part)*j.k:], list)
		}
	}
}

// A merger is a topJob that joins the lists of each line's parts.
type merger topJob

func (m *merger) Do(t *engine.Tile) {
	j := (*topJob)(m)
	list := j.partial[t.Line*j.parts*j.k:][:j.parts*j.k]
	arrange(list, 0, j.k, t.Worker)
	x, values, indices := j.arrays(t)
	j.write(x, values, indices, list[:j.k])
}

func (j *topJob) write(x, values, indices engine.Slab, list []entry) {
	switch j.dtype.Size() {
	case 1:
		gather[uint8](x, values, indices, list)
	case 2:
		gather[uint16](x, values, indices, list)
	case 4:
		gather[uint32](x, values, indices, list)
	default:
		gather[uint64](x, values, indices, list)
	}
}

func gather[T any](x, values, indices engine.Slab, list []entry) {
	for i, e := range list {
		*at[T](values.At(0, i).Address) = *at[T](x.At(0, int(e.index)).Address)
		*at[uint64](indices.At(0, i).Address) = e.index
	}
}
