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
	"ndops/native/kernel/group/abi"
	"ndops/native/memory"
	"ndops/native/op"
	"ndops/tad"
)

// A table is the LineJob that takes the elements of a line in their own order, each into the record of its label.
// A few long lines are cut into parts, by the shapes alone. Each part has its own records, and they merge pairwise.
type table struct {
	*job
	*abi.Tabulator
	values, binned engine.Port
	// bytes is the room for the records of one part of one line, after one for the negative labels.
	bytes int
	parts int
	// kept holds the records of all parts of all lines, if there are several parts.
	kept    []byte
	length  int
	refused atomic.Bool
}

// A tableRoom starts a worker's scratch space. The records follow, unless they are kept.
type tableRoom struct {
	gather.Reader
	// One buffer serves for bins, and later for results.
	buffer    [gather.Piece]int
	converted [2*gather.Piece + kernel.VectorBytes/8]uint64
	table     abi.Table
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
	if l.Count > 1 { // one line's results might be written before another meets a bad label
		if err := j.checkLabels(); err != nil {
			return err
		}
	}
	return b.runLines(j, l)
}

func (b *table) runLines(j *job, l *engine.Lines) (err error) {
	const mostParts, shortestPart, elementCost = 64, 1 << 14, 8
	b.job, b.Tabulator, b.length = j, j.tabulator, l.Length
	const beyondAnyMemory = 1 << 44
	b.bytes = memory.Align((min(j.groups, beyondAnyMemory)+1)*b.RecordBytes) + memory.Alignment
	// The records of a part should take a small share of its time, and of the input's size.
	parts := min(mostParts/l.Count, l.Length/max(shortestPart, b.bytes/2))
	parts = 1 << (bits.Len(uint(parts|1)) - 1)
	d := engine.Division{Form: engine.InRuns, Piece: gather.Piece, PartLength: max(1, ints.CeilDiv(l.Length, parts)),
		Work: elementCost * (l.Length*len(b.Tries[0].Passes) + j.groups)}
	if !l.Along && b.bytes <= stageBytes/fewLanes {
		d.Lanes = fewLanes // they share cache lines
	}
	l.Divide(d)
	if b.parts = l.Parts; b.parts == 1 {
		err = l.Run(b, tableRoomBytes+l.Lanes*b.bytes)
	} else if b.kept, err = j.call.Alloc(l.Count * b.parts * b.bytes); err == nil {
		err = l.Run(b, tableRoomBytes)
	}
	if err == nil && b.refused.Load() {
		return j.refuseLabels()
	}
	if err != nil || b.parts == 1 {
		return err
	}
	l.Divide(engine.Division{Form: engine.InRuns, MostParts: j.groups, Work: elementCost * b.parts * j.groups})
	return l.Run((*joining)(b), tableRoomBytes)
}

// records is the place of the record of a group, in one part of one of the tile's lines.
func (b *table) records(t *engine.Tile, lane, part, group int) uintptr {
	offset := uintptr((group + 1) * b.RecordBytes)
	if b.parts == 1 {
		return gather.Address(&t.Scratch[tableRoomBytes+lane*b.bytes]) + offset
	}
	return gather.Address(&b.kept[((t.Line+lane)*b.parts+part)*b.bytes]) + offset
}

func (b *table) room(t *engine.Tile) *tableRoom {
	room := (*tableRoom)(unsafe.Pointer(&t.Scratch[0]))
	room.table, room.args = abi.Table{Groups: b.groups, Params: b.params}, kernel.Args{}
	return room
}

func (b *table) Do(t *engine.Tile) {
	room := b.room(t)
	a := &room.table
	// eachRecord runs a kernel on the records from a label on.
	eachRecord := func(k func(*abi.Table), from int) {
		for lane := range t.Lanes {
			for first := from; first < b.groups && (first == from || !t.Worker.Stopped()); first += stopEvery {
				a.Table, a.N = b.records(t, lane, t.Part, first), min(stopEvery, b.groups-first)
				k(a)
			}
		}
	}
	for i := range b.Tries {
		try := &b.Tries[i]
		for k := range try.Passes {
			if eachRecord(try.Passes[k].Start, -1); !b.add(t, room, try.Passes[k].Add[t.ISA]) {
				return
			}
		}
		if try.Seal != nil {
			eachRecord(try.Seal, 0)
		}
		if a.Flag == 0 {
			break
		}
		a.Flag = 0
	}
	if b.parts == 1 {
		b.finish(t, room, 0, b.groups)
	}
}

// add takes the tile's part of its lines through a pass, and reports whether the call goes on.
func (b *table) add(t *engine.Tile, room *tableRoom, add func(*abi.Table)) bool {
	a := &room.table
	for first := t.First; first < t.End; first += gather.Piece {
		if (first-t.First)%stopEvery == 0 && first != t.First && t.Worker.Stopped() {
			return false
		}
		a.N = min(gather.Piece, t.End-first)
		if b.edges != nil {
			bins.Find(b.edges, gather.Run[float64](t.Read(b.binned, first, a.N).Address, a.N), room.buffer[:])
			a.Labels = gather.Address(&room.buffer)
		} else {
			a.Labels = gather.Address(&room.Read(t.ISA, &b.labels, first, a.N)[0])
		}
		values := t.Read(b.values, first, a.N)
		for lane := range t.Lanes {
			a.Table, a.Values = b.records(t, lane, t.Part, 0), values.At(lane, 0).Address
			if add(a); a.Flag != 0 {
				b.refused.Store(true)
				return false
			}
		}
	}
	return true
}

// finish merges the parts of the tile's lines for some groups, and writes their results.
func (b *table) finish(t *engine.Tile, room *tableRoom, first, end int) {
	a, stored, computed := &room.table, b.stored[0], b.Result
	if computed == op.Int64 && b.result == op.Uint64 {
		computed = op.Uint64
	}
	for batch := 0; first < end && (batch%32 != 31 || !t.Worker.Stopped()); batch, first = batch+1, first+a.N {
		a.N = min(gather.Piece/t.Lanes, end-first)
		for lane := range t.Lanes {
			for gap := 1; gap < b.parts; gap *= 2 {
				for part := 0; part+gap < b.parts; part += 2 * gap {
					a.Table, a.Other = b.records(t, lane, part, first), b.records(t, lane, part+gap, first)
					b.Merge(a)
				}
			}
			a.Table, a.Values = b.records(t, lane, 0, first), gather.Address(&room.buffer[lane*a.N])
			b.Finish(a)
		}
		results := engine.Slab{Address: gather.Address(&room.buffer), Across: a.N * stored.Size(), Along: stored.Size()}
		if stored != computed {
			results.Address = gather.Address(&room.converted)
			convert(t.ISA, &room.args, stored, results.Address, computed, gather.Address(&room.buffer), t.Lanes*a.N)
		}
		t.Write(b.outputs[0], results, first, a.N)
	}
}

// joining is the second run of a table that has several parts. Each of its own parts takes a share of the groups.
type joining table

func (b *joining) Do(t *engine.Tile) {
	share := func(position int) int {
		high, low := bits.Mul(uint(position), uint(b.groups))
		groups, _ := bits.Div(high, low, uint(b.length))
		return int(groups)
	}
	(*table)(b).finish(t, (*table)(b).room(t), share(t.First), share(t.End))
}
