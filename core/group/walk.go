package group

import (
	"math/bits"
	"sort"

	"ndops/core/internal/engine"
	"ndops/core/internal/gather"
	"ndops/core/internal/ints"
	"ndops/native/kernel"
	"ndops/native/kernel/generated/array"
	"ndops/native/kernel/group/abi"
	"ndops/native/kernel/move"
	"ndops/native/memory"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/tad"
)

// A statistic computes the results of one group for all lines of a tile.
type statistic interface {
	// needs gives the bytes of a worker's own scratch space, the cost of an element, and the most lines in a tile.
	needs(w *walk) (bytes, cost, lanes int)
	// reduce writes result i of each line to a run at v.targets[i].
	reduce(v *visit, members span)
}

// A walk is the LineJob that takes one group after another. The layout alone chooses its form, so that
// the number of workers changes no bit.
type walk struct {
	*job
	input engine.Port
	form  engine.Form
	// staged says that each tile is first copied whole, with its lines side by side.
	staged bool
	// A tile has up to so many lanes, and the results of a batch of groups are written together.
	lanes, batch int
	// resultBytes is the room for a batch of one result, and ownBytes that of the statistic.
	resultBytes, ownBytes int
}

const (
	// fewLanes is the number of lines below which most of a vector would be idle.
	fewLanes = 8
	// stageBytes bounds a staged tile, which must stay in the second-level cache.
	stageBytes = 256 << 10
	// stopEvery is the elements between two looks at the clock.
	stopEvery = 1 << 16
)

func (w *walk) plan(j *job) {
	w.job, w.form = j, engine.InRuns
	length, lines, abreast, gap := j.x.Shape[j.axis], 1, 1, uint(ints.Abs(j.x.Strides[j.axis])-1)
	for dim, n := range j.x.Shape {
		if dim != j.axis {
			lines *= n
			if uint(ints.Abs(j.x.Strides[dim])-1) < gap {
				abreast *= n
			}
		}
	}
	// Long runs are best folded along their length, where they lie.
	longRuns := abreast == 1 && length/256 >= j.groups && j.hasLongRuns()
	w.staged = abreast < 2*fewLanes && lines >= fewLanes && length*j.x.DType.Size() <= stageBytes/16 && !longRuns
	if w.staged || abreast >= fewLanes {
		w.form = engine.InLanes
	}
}

func (w *walk) run() error {
	p := engine.New(w.call)
	defer p.Release()
	x := p.Load("x", w.x)
	l := p.Lines(tad.Axes(1)<<w.axis, engine.Forwards)
	w.input = l.Input(x)
	w.addOutputs(l)
	if err := l.Plan(); err != nil {
		return err
	}
	_, cost, lanes := w.statistic.needs(w)
	d := engine.Division{Form: w.form, Lanes: min(lanes, l.Abreast), MostParts: w.groups, Work: l.Length*cost + w.groups*(2+256/l.Count)}
	if w.staged {
		d.Lanes, d.Piece, d.MostParts = min(lanes, 256, stageBytes/max(1, l.Length)/w.x.DType.Size()&^15), max(1, l.Length), 1
	} else if w.form == engine.InLanes {
		d.Lanes = min(d.Lanes, ints.RoundUp(ints.CeilDiv(l.Abreast, ints.CeilDiv(l.Abreast, d.Lanes)), 64)) // tiles of one width
	}
	l.Divide(d)
	w.lanes, w.batch = l.Lanes, max(1, min(w.groups, 4096/l.Lanes))
	w.resultBytes = memory.Align(16*w.lanes*w.batch) + kernel.VectorBytes
	w.ownBytes, _, _ = w.statistic.needs(w)
	return l.Run(w, (len(w.results)+1)*w.resultBytes+w.ownBytes)
}

// A visit is one worker's state while it walks a tile.
type visit struct {
	*walk
	worker *pool.Worker
	isa    kernel.ISA
	gather.Source
	lines int
	// own is the statistic's scratch space, and targets are the places of the present group's results.
	own     uintptr
	targets [mostResults]uintptr
	unseen  int // elements since the last look at the clock

	args kernel.Args
	rows abi.Rows
}

var visits pool.ByWorker[visit]

func (v *visit) release() {
	home := visits.Of(v.worker)
	v.walk, v.worker = nil, nil
	home.Put(v)
}

// stopped counts some work, and now and then asks whether the call was cancelled.
func (v *visit) stopped(members int) bool {
	if v.unseen += (members + 4) * v.lines; v.unseen < stopEvery {
		return false
	}
	if !v.worker.Stopped() {
		v.unseen = 0
	}
	return v.unseen != 0
}

// groupAt is the first group of a part. Parts have like sums of members and groups.
func (w *walk) groupAt(position, length int) int {
	if position == 0 || position == length {
		return min(position, 1) * w.groups
	}
	high, low := bits.Mul(uint(position), uint(w.members.starts[w.groups]+w.groups))
	share, _ := bits.Div(high, low, uint(length))
	return sort.Search(w.groups, func(group int) bool { return w.members.starts[group]+group >= int(share) })
}

func (w *walk) Do(t *engine.Tile) {
	v, space, length := visits.Of(t.Worker).Get(), gather.Address(&t.Scratch[0]), w.labels.Shape[0]
	defer v.release()
	*v = visit{walk: w, worker: t.Worker, isa: t.ISA, lines: t.Lanes, own: space + uintptr((len(w.results)+1)*w.resultBytes)}
	if v.Size = w.x.DType.Size(); w.staged && length > 0 {
		v.Slab = t.Read(w.input, 0, length)
	} else {
		v.Slab, _ = t.Memory(w.input)
	}
	first, end := 0, w.groups
	if length > 0 {
		first, end = w.groupAt(t.First, length), w.groupAt(t.End, length)
	}
	for ; first < end; first += w.batch {
		n := min(w.batch, end-first)
		for k := range n {
			for i, result := range w.results {
				v.targets[i] = space + uintptr((i+1)*w.resultBytes+k*t.Lanes*result.Size())
			}
			members := w.members.of(first + k)
			if w.statistic.reduce(v, members); v.stopped(0) {
				return
			}
		}
		for i, result := range w.results {
			from, size := space+uintptr((i+1)*w.resultBytes), w.stored[i].Size()
			if result != w.stored[i] {
				convert(t.ISA, &v.args, w.stored[i], space, result, from, n*t.Lanes)
				from = space
			}
			t.Write(w.outputs[i], engine.Slab{Address: from, Across: size, Along: t.Lanes * size}, first, n)
		}
	}
}

// collect copies some members of each line.
func (v *visit) collect(to engine.Slab, members span) {
	if members.listed != nil {
		v.Copy(v.isa, &v.rows, to, v.lines, members.listed)
	} else if members.n > 0 {
		move.Copy(v.isa, v.Size, block(to), block(v.At(0, members.first)), v.lines, members.n)
	}
}

func block(s engine.Slab) move.Block {
	return move.Block{Address: s.Address, Row: s.Across, Col: s.Along}
}

// convert casts n contiguous elements.
func convert(isa kernel.ISA, a *kernel.Args, to op.DType, target uintptr, from op.DType, source uintptr, n int) {
	a.N, a.Data[0], a.Step[0], a.Data[1], a.Step[1], a.Ahead[0] = n, source, from.Size(), target, to.Size(), 0
	array.Casts[from][to].Run(isa, a)
}

// fillNothing gives each line the result of a group that has no element to pick.
func (v *visit) fillNothing(result uintptr, t op.DType) {
	if op.KindOf(t) < op.KindFloat {
		clear(gather.Run[byte](result, v.lines*t.Size()))
		return
	}
	part := op.Real(t)
	move.Copy(v.isa, part.Size(), move.Block{Address: result, Col: part.Size()}, move.Block{Address: gather.Address(&quietNaNs[part])}, 1, v.lines*t.Size()/part.Size())
}

var quietNaNs = [op.DTypeCount]uint64{op.Float16: 0x7e00, op.BFloat16: 0x7fc0, op.Float32: 0x7fc << 20, op.Float64: 0x7ff8 << 48}
