package vec

import (
	"unsafe"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A scanLoop holds what the two forms of a running sum share.
type scanLoop struct {
	rowWalk
	scanGraphs
	state, lane reg.Register
	ahead       [2]reg.Register // of the input and the output
}

func (x *x86) scanLoop(s scanGraphs) *scanLoop {
	l := &scanLoop{rowWalk: x.rowWalk(), scanGraphs: s, state: x.word(x.field(unsafe.Offsetof(layout.State), 0)), lane: x.zero()}
	for i := range l.ahead {
		l.follow(i, s.Element)
		l.ahead[i] = x.word(x.field(unsafe.Offsetof(layout.Ahead), i))
	}
	return l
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
	for i, ahead := range l.ahead {
		l.PREFETCHT0(at(l.cursors[i]).Idx(ahead, 1))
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
	if !l.avx512 { // a general shuffle is slow on AMD's processors
		return func(v reg.Register) {
			lower := l.vector(U64)
			if half == 1 {
				l.Op("VPSLLDQ", immediate(8), v, lower)
			} else {
				l.Op("VPERM2I128", immediate(0x08), v, v, lower) // zeros, and above them the lower half
				l.Op("VPUNPCKHQDQ", lower, lower, lower)
			}
			l.Op(l.addition(), lower, v, v)
		}
	}
	spread := l.shuffle(func(lane int) int { return lane&^(2*half-1) + half - 1 })
	upper := l.constant(func(lane int) uint64 { return -uint64(lane / half % 2) })
	lanes := l.K()
	l.Op("VPMOVQ2M", upper, lanes)
	return func(v reg.Register) { l.Update(l.addition(), spread(v), v, lanes, v) }
}

// spreadLast returns a function that gives each lane of a vector the value of the last.
func (l *scanLoop) spreadLast() func(reg.Register) reg.Register {
	if l.avx512 {
		return l.shuffle(func(int) int { return l.lanes - 1 })
	}
	return func(v reg.Register) reg.Register {
		r := l.vector(U64)
		l.Op("VPERMQ", immediate(0xff), v, r)
		return r
	}
}

func (x *x86) innerScan(s scanGraphs) {
	l := x.scanLoop(s)
	var steps []func(reg.Register)
	for half := 1; half < l.lanes; half *= 2 {
		steps = append(steps, l.addLowerHalves(half))
	}
	last := l.spreadLast()
	l.overRows(func() {
		slot := slotAt(l.state, earlierSlot, s.Total, l.lane)
		earlier, current := l.broadcast(s.Total, slot), l.vector(s.Total)
		l.loadSplat(l.Splat(0), current)
		l.rewind()
		l.overVectors(func(tail *partial) {
			totals := l.terms(tail)
			for _, step := range steps {
				step(totals)
			}
			l.write(tail, earlier, l.sum(current, totals))
			l.Op(l.addition(), last(totals), current, current)
			l.skip(l.cursors, l.lanes)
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
		l.rewind()
		l.overRows(func() {
			l.Op(l.addition(), l.terms(tail), current, current)
			l.write(tail, earlier, current)
			l.nextRow(l.cursors)
		})
		l.store(s.Total, current, slotAt(l.state, currentSlot, s.Total, l.lane))
		l.skip(l.rows, l.lanes)
		l.ADDQ(operand.U8(l.lanes), l.lane)
	})
	l.finish()
}
