package group

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	"ndops/core/internal/bins"
	"ndops/core/internal/engine"
	"ndops/core/internal/gather"
	"ndops/core/internal/ints"
	"ndops/native/kernel"
	generated "ndops/native/kernel/generated/group"
	"ndops/native/kernel/group/abi"
	"ndops/native/memory"
	"ndops/native/op"
	"ndops/tad"
)

// A table is the LineJob that takes the elements of a line in their own order, each into the record of its label.
// A few long lines are cut into parts, by the shapes alone. Each part has its own records, and they merge pairwise.
// If the records are too many for that, each worker reads the whole line, and takes a share of the groups.
type table struct {
	*job
	*abi.Tabulator
	values, binned engine.Port
	// bytes is the room for the records of one part of one line.
	bytes, parts, shares int
	// kept holds the records of all parts of all lines, if there are several parts.
	kept    []byte
	length  int
	refused atomic.Bool
}

// A tableRoom starts a worker's scratch space. The records follow, unless they are kept.
type tableRoom struct {
	gather.Reader
	// The buffers serve for labels and values, and later for results.
	buffer    [gather.Piece + kernel.VectorBytes/8]int
	converted [2*gather.Piece + kernel.VectorBytes/8]uint64
	offsets   [longStep + abi.RecordsAhead]int
	sharing   abi.Share
	locating  abi.Labels
	records   abi.Table
	args      kernel.Args
}

var tableRoomBytes = memory.Align(int(unsafe.Sizeof(tableRoom{})))

func (b *table) run(j *job) error {
	p := engine.New(j.call)
	defer p.Release()
	x := p.Load("x", j.x)
	l := p.Lines(tad.Axes(1)<<j.axis, engine.Forwards)
	b.values = l.Input(p.Cast(x, j.tabulated))
	j.addOutputs(l)
	if err := l.Plan(); err != nil {
		return err
	}
	return b.runLines(j, l)
}

func (b *table) runLines(j *job, l *engine.Lines) (err error) {
	const mostParts, shortestPart, elementCost = 64, 1 << 14, 8
	b.job, b.Tabulator, b.length = j, j.tabulator, l.Length
	// The records of a part should take a small share of its time, and of the input's size.
	b.bytes = b.room(j.groups)
	b.parts = 1 << (bits.Len(uint(min(mostParts/l.Count, l.Length/max(shortestPart, b.bytes/2))|1)) - 1)
	d := engine.Division{Form: engine.InRuns, Piece: gather.Piece, Work: elementCost * (l.Length*len(b.Tries[0].Passes) + j.groups)}
	switch {
	case b.parts > 1:
		d.PartLength = ints.CeilDiv(l.Length, b.parts)
	case j.edges == nil:
		d.MostParts = min(l.Length, b.bytes/stageBytes)
	}
	if !l.Along && b.bytes <= stageBytes/fewLanes {
		d.Lanes = fewLanes // they share cache lines
	}
	if l.Divide(d); b.parts > 1 {
		return b.runParts(l)
	}
	// A worker with a share skips bad labels, and one line's results might be written before another meets them.
	if b.shares = l.Parts; j.edges == nil && (l.Count > 1 || b.shares > 1) {
		if err := j.checkLabels(); err != nil {
			return err
		}
	}
	b.bytes = b.room(ints.CeilDiv(j.groups, b.shares))
	return b.outcome(l.Run(b, tableRoomBytes+l.Lanes*b.bytes))
}

func (b *table) runParts(l *engine.Lines) (err error) {
	b.parts, b.shares = l.Parts, 1
	if b.kept, err = b.call.Alloc(l.Count * b.parts * b.bytes); err != nil {
		return err
	}
	if err := b.outcome(l.Run(b, tableRoomBytes)); err != nil {
		return err
	}
	l.Divide(engine.Division{Form: engine.InRuns, MostParts: b.groups, Work: b.parts * b.bytes})
	b.shares = l.Parts
	return l.Run((*joining)(b), tableRoomBytes)
}

func (b *table) outcome(err error) error {
	if err == nil && b.refused.Load() {
		return b.refuseLabels()
	}
	return err
}

// room is the bytes for the records of so many groups, after one for the negative labels.
func (b *table) room(groups int) int {
	const beyondAnyMemory = 1 << 44
	return memory.Align((min(groups, beyondAnyMemory)+1)*b.RecordBytes) + memory.Alignment
}

// A tabling is a table as one worker sees it, for the length of a tile.
type tabling struct {
	*table
	*tableRoom
	tile *engine.Tile
	// The worker looks after the groups from first up to end.
	first, end int
}

func (b *table) enter(t *engine.Tile) tabling {
	w := tabling{b, (*tableRoom)(unsafe.Pointer(&t.Scratch[0])), t, 0, b.groups}
	if size := ints.CeilDiv(b.groups, b.shares); b.shares > 1 {
		w.first, w.end = min(b.groups, t.Part*size), min(b.groups, (t.Part+1)*size)
	}
	w.records, w.locating, w.args = abi.Table{Params: b.params}, abi.Labels{Groups: w.end - w.first, RecordBytes: b.RecordBytes}, kernel.Args{}
	return w
}

// record is the place of a group's record, in one part of one of the tile's lines.
func (w *tabling) record(lane, part, group int) uintptr {
	if w.parts == 1 {
		return gather.Address(&w.tile.Scratch[tableRoomBytes+lane*w.bytes+(group-w.first+1)*w.RecordBytes])
	}
	return gather.Address(&w.kept[((w.tile.Line+lane)*w.parts+part)*w.bytes+(group+1)*w.RecordBytes])
}

func (b *table) Do(t *engine.Tile) {
	w := b.enter(t)
	for i := range b.Tries {
		try := &b.Tries[i]
		for k := range try.Passes {
			if w.eachRecord(try.Passes[k].Start, w.first-1); !w.add(try.Passes[k].Add[t.ISA]) {
				return
			}
		}
		if try.Seal != nil {
			w.eachRecord(try.Seal, w.first)
		}
		if w.records.Flag == 0 {
			break
		}
		w.records.Flag = 0
	}
	if b.parts == 1 {
		w.finish()
	}
}

// eachRecord runs a kernel on the records from a group on.
func (w *tabling) eachRecord(k func(*abi.Table), from int) {
	for lane := range w.tile.Lanes {
		for first := from; first < w.end && (first == from || !w.tile.Worker.Stopped()); first += stopEvery {
			w.records.Table, w.records.N = w.record(lane, w.tile.Part, first), min(stopEvery, w.end-first)
			k(&w.records)
		}
	}
}

// add takes the tile's elements through a pass, and reports whether the call goes on.
func (w *tabling) add(add func(*abi.Table)) bool {
	t, start, end := w.tile, w.tile.First, w.tile.End
	if w.shares > 1 {
		start, end = 0, w.length
	}
	for first := start; first < end; first += gather.Piece {
		if (first-start)%stopEvery == 0 && first != start && t.Worker.Stopped() {
			return false
		}
		n := min(gather.Piece, end-first)
		labels, values := w.buffer[:n], t.Read(w.values, first, n)
		if w.edges != nil {
			bins.Find(w.edges, gather.Run[float64](t.Read(w.binned, first, n).Address, n), labels)
		} else {
			labels = w.Read(t.ISA, &w.labels, first, n)
		}
		if w.shares > 1 {
			w.sharing = abi.Share{
				N: n, First: w.first, Groups: w.end - w.first, Labels: gather.Address(&labels[0]), Values: values.Address,
				KeptLabels: gather.Address(&w.buffer), KeptValues: gather.Address(&w.converted),
			}
			labels, values.Address = w.buffer[:generated.KeepShare[t.ISA](&w.sharing)], w.sharing.KeptValues
		}
		if !w.addPiece(add, labels, values) {
			w.refused.Store(true)
			return false
		}
	}
	return true
}

// addPiece reports whether all the labels were good.
func (w *tabling) addPiece(add func(*abi.Table), labels []int, values engine.Slab) bool {
	// The next labels and values are asked for while labels are located, in steps so short that memory keeps up.
	// Records that overflow the first-level cache need memory's time too, so then all is asked for as values are added.
	a, l, step, isLarge := &w.records, &w.locating, 128, w.bytes > 64<<10
	if isLarge {
		step = longStep
	}
	l.Offsets, a.Offsets = gather.Address(&w.offsets), gather.Address(&w.offsets)
	locate, table := generated.Locate[w.tile.ISA], w.record(0, w.tile.Part, w.first)
	for first := 0; first < len(labels); first += step {
		at, from := gather.Address(&labels[first]), values.Address+uintptr(8*first)
		if l.N, l.Labels = min(step, len(labels)-first), at; isLarge {
			l.Later[0], l.Later[1], a.Later = at, at, at+uintptr(8*step)
		} else {
			l.Later[0], l.Later[1] = at+uintptr(16*step), from+uintptr(16*step)
		}
		if locate(l); l.Flag != 0 {
			return false
		}
		a.N = l.N
		for lane := range w.tile.Lanes {
			a.Table, a.Values = table+uintptr(lane*w.parts*w.bytes), from+uintptr(lane*values.Across)
			add(a)
		}
	}
	return true
}

const longStep = 1024

// finish merges the parts of the tile's lines, and writes their results.
func (w *tabling) finish() {
	t, a, stored, computed := w.tile, &w.records, w.stored[0], w.Result
	if computed == op.Int64 && w.result == op.Uint64 {
		computed = op.Uint64
	}
	for batch, first := 1, w.first; first < w.end && (batch%32 != 0 || !t.Worker.Stopped()); batch, first = batch+1, first+a.N {
		a.N = min(gather.Piece/t.Lanes, w.end-first)
		for lane := range t.Lanes {
			for gap := 1; gap < w.parts; gap *= 2 {
				for part := 0; part+gap < w.parts; part += 2 * gap {
					a.Table, a.Other = w.record(lane, part, first), w.record(lane, part+gap, first)
					w.Merge(a)
				}
			}
			a.Table, a.Values = w.record(lane, 0, first), gather.Address(&w.buffer[lane*a.N])
			w.Finish(a)
		}
		results := engine.Slab{Address: gather.Address(&w.buffer), Across: a.N * stored.Size(), Along: stored.Size()}
		if stored != computed {
			results.Address = gather.Address(&w.converted)
			convert(t.ISA, &w.args, stored, results.Address, computed, gather.Address(&w.buffer), t.Lanes*a.N)
		}
		t.Write(w.outputs[0], results, first, a.N)
	}
}

// joining is the second run of a table that has several parts.
type joining table

func (b *joining) Do(t *engine.Tile) {
	w := (*table)(b).enter(t)
	w.finish()
}
