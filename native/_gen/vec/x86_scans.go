package vec

import (
	"unsafe"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A scanLoop holds what the two forms of a running sum share. Its pairs are of the input and the output.
type scanLoop struct {
	*x86
	scanGraphs
	state, lane          reg.Register
	rows, cursors, ahead [2]reg.Register
}

func (x *x86) scanLoop(s scanGraphs) *scanLoop {
	l := &scanLoop{x86: x, scanGraphs: s, state: x.word(x.field(unsafe.Offsetof(layout.State), 0)), lane: x.zero()}
	for i := range l.rows {
		l.rows[i], l.ahead[i] = x.word(x.field(unsafe.Offsetof(layout.Data), i)), x.word(x.field(unsafe.Offsetof(layout.Ahead), i))
	}
	return l
}

func (l *scanLoop) begin() { l.cursors = [2]reg.Register{l.word(l.rows[0]), l.word(l.rows[1])} }

func (l *scanLoop) nextVector(pointers [2]reg.Register) {
	for _, pointer := range pointers {
		l.ADDQ(operand.U8(l.lanes*l.Element.Size()), pointer)
	}
}

func (l *scanLoop) nextRow(pointers [2]reg.Register) {
	for i, pointer := range pointers {
		l.ADDQ(l.field(unsafe.Offsetof(layout.Step), i), pointer)
	}
}

func (l *scanLoop) addition() string {
	if l.Total.Kind == Float {
		return "VADDPD"
	}
	return "VPADDQ"
}

func (l *scanLoop) sum(a, b reg.Register) reg.Register {
	r := l.vector(l.Total)
	l.Op(l.addition(), a, b, r)
	return r
}

// terms reads the vector at the cursor, or the lanes of tail and then zeros.
func (l *scanLoop) terms(tail *partial) reg.Register {
	for i, cursor := range l.cursors {
		l.PREFETCHT0(at(cursor).Idx(l.ahead[i], 1))
	}
	return l.lower(l.term, nil, func(*node) operand.Op {
		if tail == nil {
			return at(l.cursors[0])
		}
		r := l.vector(l.Element)
		tail.load(l.Element, at(l.cursors[0]), r)
		return r
	})[0]
}

func (l *scanLoop) write(tail *partial, totals ...reg.Register) {
	result := l.lower(l.result, nil, func(n *node) operand.Op { return totals[n.number] })[0]
	l.storer(tail)(l.Element, result, at(l.cursors[1]))
}

// overVectors writes body for each whole vector of Args.N elements, and once more for the rest.
func (l *scanLoop) overVectors(body func(tail *partial)) {
	whole, rest, done := l.NewLabel("whole"), l.NewLabel("rest"), l.NewLabel("done")
	left, lanes := l.word(l.field(unsafe.Offsetof(layout.N), 0)), operand.U8(l.lanes)
	l.SUBQ(lanes, left)
	l.JL(rest)
	l.Place(whole)
	body(nil)
	l.SUBQ(lanes, left)
	l.JGE(whole)
	l.Place(rest)
	l.ADDQ(lanes, left)
	l.JE(done)
	tail := l.partial(left)
	tail.mask(l.Element) // once, not for each row
	body(&tail)
	l.Place(done)
}

// overRows writes body for each of Args.Rows rows, which are at least one.
func (l *scanLoop) overRows(body func()) {
	row, rows := l.NewLabel("row"), l.word(l.field(unsafe.Offsetof(layout.Rows), 0))
	l.Place(row)
	body()
	l.DECQ(rows)
	l.JNE(row)
}

// constant is a register whose 64-bit lanes are given by a function.
func (l *scanLoop) constant(of func(lane int) uint64) reg.Register {
	words, r := make([]uint64, l.lanes), l.vector(U64)
	for lane := range words {
		words[lane] = of(lane)
	}
	l.load(U64, l.Data(tableBytes(U64, words)), r)
	return r
}

// shuffle returns a function that gives each lane of a vector the value of another.
func (l *scanLoop) shuffle(source func(lane int) int) func(reg.Register) reg.Register {
	halves := l.constant(func(lane int) uint64 { return uint64(source(lane))*0x200000002 + 1<<32 })
	return func(v reg.Register) reg.Register {
		r := l.vector(U64)
		l.Op("VPERMD", v, halves, r)
		return r
	}
}

// addLowerHalves returns a step of Sklansky's prefix sum: in each group of twice half lanes, the upper
// ones gain the last of the lower. Unlike shifted sums, it cannot round a total below the one before it.
func (l *scanLoop) addLowerHalves(half int) func(reg.Register) {
	spread := l.shuffle(func(lane int) int { return lane&^(2*half-1) + half - 1 })
	upper := l.constant(func(lane int) uint64 { return -uint64(lane / half % 2) })
	if !l.avx512 {
		return func(v reg.Register) {
			lower := spread(v)
			l.Op("VPAND", upper, lower, lower)
			l.Op(l.addition(), lower, v, v)
		}
	}
	lanes := l.K()
	l.Op("VPMOVQ2M", upper, lanes)
	return func(v reg.Register) { l.Update(l.addition(), spread(v), v, lanes, v) }
}

func (x *x86) innerScan(s scanGraphs) {
	l := x.scanLoop(s)
	var steps []func(reg.Register)
	for half := 1; half < l.lanes; half *= 2 {
		steps = append(steps, l.addLowerHalves(half))
	}
	last := l.shuffle(func(int) int { return l.lanes - 1 })
	l.overRows(func() {
		slot := slotAt(l.state, earlierSlot, s.Total, l.lane)
		earlier, current := l.broadcast(s.Total, slot), l.vector(s.Total)
		l.loadSplat(l.Splat(0), current)
		l.begin()
		l.overVectors(func(tail *partial) {
			totals := l.terms(tail)
			for _, step := range steps {
				step(totals)
			}
			l.write(tail, earlier, l.sum(current, totals))
			l.Op(l.addition(), last(totals), current, current)
			l.nextVector(l.cursors)
		})
		l.storeFirstLane(s.Total, l.sum(earlier, current), slot)
		l.nextRow(l.rows)
		l.INCQ(l.lane)
	})
	l.finish()
}

func (x *x86) outerScan(s scanGraphs) {
	l := x.scanLoop(s)
	l.overVectors(func(tail *partial) {
		earlier, current := l.vector(s.Total), l.vector(s.Total)
		l.load(s.Total, slotAt(l.state, earlierSlot, s.Total, l.lane), earlier)
		l.load(s.Total, slotAt(l.state, currentSlot, s.Total, l.lane), current)
		l.begin()
		l.overRows(func() {
			l.Op(l.addition(), l.terms(tail), current, current)
			l.write(tail, earlier, current)
			l.nextRow(l.cursors)
		})
		l.store(s.Total, current, slotAt(l.state, currentSlot, s.Total, l.lane))
		l.nextVector(l.rows)
		l.ADDQ(operand.U8(l.lanes), l.lane)
	})
	l.finish()
}
