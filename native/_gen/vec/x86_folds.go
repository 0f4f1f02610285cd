package vec

import (
	"maps"
	"unsafe"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"ndops/native/kernel"
)

// A foldLoop holds what the two forms of a fold share.
type foldLoop struct {
	rowWalk
	foldGraphs
	budget
	state, lane, ahead reg.Register
	fixed              map[port]reg.Register // scalars, and the state that the step only reads
	position           counter
}

func (x *x86) foldLoop(f foldGraphs, b budget) *foldLoop {
	l := &foldLoop{rowWalk: x.rowWalk(), foldGraphs: f, budget: b}
	l.state, l.lane = x.word(x.field(unsafe.Offsetof(layout.State), 0)), x.zero()
	l.ahead = x.word(x.field(unsafe.Offsetof(layout.Ahead), 0))
	for _, n := range f.step.ports("data") {
		l.follow(int(n.number), n.typ)
	}
	for _, r := range f.kept() {
		l.follow(r.index, r.Type)
	}
	l.fixed = x.scalars(f.step, l.spare)
	return l
}

// begin sets the cursors and the position to the start of a run.
func (l *foldLoop) begin(alongLanes bool) {
	l.rewind()
	l.position = l.counter(l.step, alongLanes)
}

func (l *foldLoop) accumulators() (acc []reg.Register) {
	for _, r := range l.start.results {
		acc = append(acc, l.vector(r.Type))
	}
	return acc
}

func (l *foldLoop) slot(i int) (Type, operand.Mem) {
	t := l.start.results[i].Type
	return t, slotAt(l.state, l.firstSlot+i, t, l.lane)
}

// A chain is a set of accumulators, and the values that its steps only read.
type chain struct {
	acc   []reg.Register
	fixed map[port]reg.Register
}

func (l *foldLoop) place(data int, t Type, vector int) operand.Mem {
	return at(l.cursors[data]).Offset(vector * l.lanes * t.Size())
}

// advance takes in a vector for each chain, from the given one after the cursors on, or the lanes of tail.
func (l *foldLoop) advance(g *Graph, first int, tail *partial, chains ...chain) {
	var passes []pass
	for i, c := range chains {
		passes = append(passes, pass{c.acc, func(n *node) operand.Op {
			switch n.prim {
			case "acc":
				return c.acc[n.number]
			case "position":
				return l.position.register
			case "inside":
				return tail.mask(n.typ)
			case "data":
				return l.input(n, first+i, tail)
			}
			return c.fixed[port{n.prim, int(n.number)}]
		}})
	}
	for i, results := range l.interleave(g, passes...) {
		for _, r := range l.kept() {
			l.storer(tail)(r.Type, results[len(chains[i].acc)], l.place(r.index, r.Type, first+i))
		}
	}
}

func (l *foldLoop) input(n *node, vector int, tail *partial) operand.Op {
	address := l.place(int(n.number), n.typ, vector)
	if tail != nil {
		r := l.vector(n.typ)
		tail.load(n.typ, address, r)
		return r
	}
	if address.Disp%kernel.VectorBytes == 0 {
		l.PREFETCHT0(address.Idx(l.ahead, 1))
	}
	return address
}

// turn advances every chain, and calls after when each is done.
func (l *foldLoop) turn(chains []chain, tail *partial, after func()) {
	if l.interleaved {
		l.advance(l.step, 0, tail, chains...)
		return
	}
	for i, c := range chains {
		l.advance(l.step, i, tail, c)
		after()
	}
}

func (l *foldLoop) join(acc []reg.Register, partner func(i int, t Type) reg.Register) {
	l.lower(l.merge, acc, func(n *node) operand.Op {
		if n.prim == "acc" {
			return acc[n.number]
		}
		return partner(int(n.number), n.typ)
	})
}

func (l *foldLoop) absorb(acc []reg.Register, c chain) {
	l.join(acc, func(i int, _ Type) reg.Register { return c.acc[i] })
}

// fresh gives new accumulators, at their neutral values.
func (l *foldLoop) fresh() []reg.Register {
	acc := l.accumulators()
	l.lower(l.start, acc, nil)
	return acc
}

// shortChain is the most additions, where they round, between two fresh starts.
const shortChain = 16

// wholeVectors takes in a vector for each chain, and goes on until left, which it counts down, is negative.
func (l *foldLoop) wholeVectors(acc []reg.Register, left reg.Register) {
	segment, whole, joined := l.NewLabel("segment"), l.NewLabel("whole"), l.NewLabel("joined")
	chains, stride := []chain{{acc, l.fixed}}, l.vectors*l.lanes
	var steps reg.Register
	if l.shortChains {
		l.Place(segment)
		chains, steps = nil, l.word(operand.U32(shortChain))
	}
	for len(chains) < l.vectors {
		chains = append(chains, chain{l.fresh(), l.fixed})
	}
	l.Place(whole)
	l.turn(chains, nil, l.position.advance)
	l.skip(l.cursors, stride)
	l.SUBQ(operand.U32(stride), left)
	if l.shortChains {
		l.JL(joined)
		l.DECQ(steps)
		l.JNE(whole)
		l.Place(joined)
	} else {
		l.JGE(whole)
	}
	for half := len(chains) / 2; half > 1 && !l.avx512; half /= 2 { // in pairs, which wait less
		for k, c := range chains[half:] {
			l.absorb(chains[k].acc, c)
		}
		chains = chains[:half]
	}
	for _, c := range chains[1:] {
		l.absorb(chains[0].acc, c)
	}
	if l.shortChains {
		l.absorb(acc, chains[0])
		l.TESTQ(left, left)
		l.JGE(segment)
	}
}

// innerLoop reduces each row to one lane of the state.
func (x *x86) innerLoop(f foldGraphs, b budget) {
	l := x.foldLoop(f, b)
	row, rest := x.NewLabel("row"), x.NewLabel("rest")
	last, merge, next := x.NewLabel("last"), x.NewLabel("merge"), x.NewLabel("next")
	x.JMP(next)

	x.Place(row)
	for _, n := range f.step.ports("state") {
		l.fixed[port{"state", int(n.number)}] = x.broadcast(n.typ, slotAt(l.state, int(n.number), n.typ, l.lane))
	}
	acc, stride := l.fresh(), l.vectors*x.lanes
	l.begin(true)
	left := x.word(x.field(unsafe.Offsetof(layout.N), 0))
	x.SUBQ(operand.U32(stride), left)
	x.JL(rest)
	l.wholeVectors(acc, left)

	x.Place(rest)
	x.ADDQ(operand.U32(stride), left)
	x.JE(merge)
	if !x.avx512 && l.vectors > 2 { // many vectors may be left, and masks are slow
		single := x.NewLabel("single")
		x.Place(single)
		x.CMPQ(left, operand.U8(x.lanes))
		x.JL(last)
		l.advance(f.step, 0, nil, chain{acc, l.fixed})
		l.position.advance()
		l.skip(l.cursors, x.lanes)
		x.SUBQ(operand.U8(x.lanes), left)
		x.JG(single)
		x.JMP(merge)
	}
	x.Place(last)
	count := x.upToVector(left)
	tail := x.partial(count)
	l.advance(f.tail, 0, &tail, chain{acc, l.fixed})
	l.position.advance()
	l.skip(l.cursors, x.lanes)
	x.SUBQ(count, left)
	x.JG(last)

	x.Place(merge)
	for distance := x.lanes / 2; distance > 0; distance /= 2 {
		l.join(acc, func(i int, t Type) reg.Register { return x.shiftDown(t, acc[i], distance) })
	}
	l.join(acc, func(i int, _ Type) reg.Register { return x.broadcast(l.slot(i)) })
	for i, r := range acc {
		t, address := l.slot(i)
		x.storeFirstLane(t, r, address)
	}
	l.nextRow(l.rows)
	x.INCQ(l.lane)

	x.Place(next)
	x.CMPQ(l.lane, x.field(unsafe.Offsetof(layout.Rows), 0))
	x.JL(row)
	x.finish()
}

// outerLoop reduces each column to one lane of the state, going down a strip of columns at a time.
func (x *x86) outerLoop(f foldGraphs, b budget) {
	l := x.foldLoop(f, b)
	whole, rest, last, done := x.NewLabel("whole"), x.NewLabel("rest"), x.NewLabel("last"), x.NewLabel("done")
	x.CMPQ(x.field(unsafe.Offsetof(layout.Rows), 0), operand.U8(0))
	x.JLE(done)
	x.MOVQ(x.field(unsafe.Offsetof(layout.Lane), 0), l.lane)
	left, width := x.word(x.field(unsafe.Offsetof(layout.N), 0)), operand.U32(l.vectors*x.lanes)
	x.SUBQ(width, left)
	x.JL(rest)

	x.Place(whole)
	l.strip(l.vectors, nil)
	x.SUBQ(width, left)
	x.JGE(whole)

	x.Place(rest)
	x.ADDQ(width, left)
	x.JE(done)
	x.Place(last)
	tail := x.partial(x.upToVector(left))
	for _, n := range f.step.ports("data") {
		tail.mask(n.typ) // once, not for each row
	}
	l.strip(1, &tail)
	x.SUBQ(operand.U8(x.lanes), left)
	x.JG(last)

	x.Place(done)
	x.finish()
}

// strip takes in all rows of the next columns: some whole vectors of them, or the lanes of tail.
func (l *foldLoop) strip(vectors int, tail *partial) {
	chains := make([]chain, vectors)
	slot := func(index int, t Type, vector int) operand.Mem {
		return slotAt(l.state, index, t, l.lane).Offset(vector * l.lanes * t.Size())
	}
	for v := range chains {
		chains[v] = chain{l.accumulators(), maps.Clone(l.fixed)}
		for i, r := range l.start.results {
			l.load(r.Type, slot(l.firstSlot+i, r.Type, v), chains[v].acc[i])
		}
		for _, n := range l.step.ports("state") {
			r := l.vector(n.typ)
			l.load(n.typ, slot(int(n.number), n.typ, v), r)
			chains[v].fixed[port{"state", int(n.number)}] = r
		}
	}
	l.begin(false)
	row, rows := l.NewLabel("row"), l.word(l.field(unsafe.Offsetof(layout.Rows), 0))
	l.Place(row)
	l.turn(chains, tail, func() {})
	l.position.advance()
	l.nextRow(l.cursors)
	l.DECQ(rows)
	l.JNE(row)
	store := l.storer(tail) // the next lanes may be in use
	for v, c := range chains {
		for i, r := range l.start.results {
			store(r.Type, c.acc[i], slot(l.firstSlot+i, r.Type, v))
		}
	}
	l.skip(l.rows, vectors*l.lanes)
	l.ADDQ(operand.U32(vectors*l.lanes), l.lane)
}

// upToVector is the lesser of a count and the lanes of a vector.
func (x *x86) upToVector(count reg.Register) reg.Register {
	lesser := x.word(operand.U32(x.lanes))
	x.CMPQ(count, lesser)
	x.CMOVQLT(count, lesser)
	return lesser
}
