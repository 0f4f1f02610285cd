package vec

import (
	"math/bits"
	"unsafe"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A mapLoop writes an elementwise kernel. The last, partial turn jumps into the same body as the others.
type mapLoop struct {
	*x86
	budget
	inputs   []*node
	outputs  []result
	pointers map[int]reg.Register
	loaded   []map[*node]reg.Register // for each vector
	states   map[string]reg.Register
	lane     reg.Register
	advance  []func()
}

func (x *x86) mapLoop(g *Graph, b budget) {
	l := &mapLoop{x86: x, budget: b, inputs: g.ports("data"), pointers: map[int]reg.Register{}, states: map[string]reg.Register{}}
	whole, body, last := x.NewLabel("whole"), x.NewLabel("body"), x.NewLabel("last")
	next, done := x.NewLabel("next"), x.NewLabel("done")
	x.giveUp = x.NewLabel("hard")
	left, turn := x.word(x.field(unsafe.Offsetof(layout.N), 0)), operand.U8(l.vectors*x.lanes)
	l.point(g)
	scalars, position := x.scalars(g, l.spare), x.counter(g, true)
	prefetches := l.prefetches()
	x.JMP(next)

	x.Place(whole)
	for v := range l.vectors {
		l.loadVector(v, v, x.load)
	}
	for _, address := range prefetches {
		x.PREFETCHT0(address)
	}
	if len(l.inputs) > 0 {
		x.Place(body)
	}
	var passes []pass
	for _, loaded := range l.loaded {
		passes = append(passes, pass{source: func(n *node) operand.Op {
			switch n.prim {
			case "data":
				return loaded[n]
			case "scalar":
				return scalars[port{n.prim, int(n.number)}]
			case "position":
				return position.register
			}
			return slotAt(l.states[n.prim], int(n.number), n.typ, l.lane)
		}})
	}
	results := x.interleave(g, passes...)
	for i, r := range g.results {
		if r.prim == "state" { // slots are padded to whole vectors
			x.store(r.Type, results[0][i], slotAt(l.states[r.prim], r.index, r.Type, l.lane))
		}
	}
	storeVector := func(v, place int, store func(Type, reg.Register, operand.Mem)) {
		for i, r := range g.results {
			if r.prim == "data" {
				store(r.Type, results[v][i], l.element(r.index, r.Type, place))
			}
		}
	}
	x.SUBQ(turn, left)
	if len(l.outputs) > 0 {
		x.JL(last)
	}
	for v := range l.vectors {
		storeVector(v, v, x.store)
	}
	for _, step := range l.advance {
		step()
	}
	position.advance()

	x.Place(next)
	if len(l.inputs) > 0 {
		x.CMPQ(left, turn)
		x.JGE(whole)
		x.TESTQ(left, left)
		x.JLE(done)
		l.loadLast(left, body)
		x.JMP(body)
	} else {
		x.TESTQ(left, left)
		x.JG(whole)
		x.JMP(done)
	}
	if len(g.ports("unless")) > 0 {
		x.Place(x.giveUp)
		x.MOVQ(left, x.field(unsafe.Offsetof(layout.Left), 0))
		x.JMP(done)
	}
	if len(l.outputs) > 0 {
		x.Place(last)
		x.ADDQ(turn, left)
		l.beforePartial(left, done, func() {
			storeVector(0, 0, x.store)
			for _, r := range l.outputs {
				x.ADDQ(operand.U8(x.lanes*r.Type.Size()), l.pointers[r.index])
			}
		})
		storeVector(l.vectors-1, 0, x.partial(left).store)
	}
	x.Place(done)
	x.finish()
}

// point loads the address of everything that the graph reads or writes, and notes how each advances.
func (l *mapLoop) point(g *Graph) {
	turn := l.vectors * l.lanes
	for range l.vectors {
		l.loaded = append(l.loaded, map[*node]reg.Register{})
	}
	for _, n := range l.inputs {
		pointer := l.word(l.field(unsafe.Offsetof(layout.Data), int(n.number)))
		step := l.word(l.field(unsafe.Offsetof(layout.Step), int(n.number)))
		l.SHLQ(operand.U8(bits.TrailingZeros(uint(turn))), step)
		l.pointers[int(n.number)] = pointer
		for _, loaded := range l.loaded {
			loaded[n] = l.vector(n.typ)
		}
		l.advance = append(l.advance, func() { l.ADDQ(step, pointer) })
	}
	for _, n := range g.ports("state", "other") {
		l.pointToState(n.prim)
	}
	for _, r := range g.results {
		if r.prim == "state" {
			l.pointToState(r.prim)
			continue
		}
		pointer := l.word(l.field(unsafe.Offsetof(layout.Data), r.index))
		l.outputs, l.pointers[r.index] = append(l.outputs, r), pointer
		l.advance = append(l.advance, func() { l.ADDQ(operand.U8(turn*r.Type.Size()), pointer) })
	}
}

func (l *mapLoop) pointToState(prim string) {
	if l.lane == nil {
		l.lane = l.zero()
		l.advance = append(l.advance, func() { l.ADDQ(operand.U8(l.lanes), l.lane) })
	}
	if l.states[prim] == nil {
		offsets := map[string]uintptr{"state": unsafe.Offsetof(layout.State), "other": unsafe.Offsetof(layout.Other)}
		l.states[prim] = l.word(l.field(offsets[prim], 0))
	}
}

// prefetches covers the first inputs and the output. Later inputs are mostly parameters, and registers run out.
func (l *mapLoop) prefetches() (addresses []operand.Mem) {
	var streams []int
	for _, n := range l.inputs[:max(0, min(len(l.inputs), 2, 5-len(l.inputs)))] {
		streams = append(streams, int(n.number))
	}
	if len(l.outputs) == 1 && len(l.states) == 0 {
		streams = append(streams, l.outputs[0].index)
	}
	for _, i := range streams {
		addresses = append(addresses, at(l.pointers[i]).Idx(l.word(l.field(unsafe.Offsetof(layout.Ahead), i)), 1))
	}
	return addresses
}

// element is the address of a vector, at a place after the pointer. A splat is wide enough for any place.
func (l *mapLoop) element(data int, t Type, place int) operand.Mem {
	return at(l.pointers[data]).Offset(place * l.lanes * t.Size())
}

func (l *mapLoop) loadVector(v, place int, load func(Type, operand.Mem, reg.Register)) {
	for _, n := range l.inputs {
		load(n.typ, l.element(int(n.number), n.typ, place), l.loaded[v][n])
	}
}

// loadLast reads less than a turn. Of two vectors the first is whole and the second partial, or either is zeros.
func (l *mapLoop) loadLast(count reg.Register, body operand.LabelRef) {
	if l.vectors == 2 {
		count = l.word(count)
		for v := range l.vectors {
			l.loadVector(v, 0, func(t Type, _ operand.Mem, r reg.Register) { l.load(t, l.Splat(0), r) })
		}
	}
	l.beforePartial(count, body, func() {
		l.loadVector(0, 0, l.load)
		for _, n := range l.inputs {
			l.ADDQ(operand.U8(l.lanes*n.typ.Size()), l.pointers[int(n.number)])
		}
	})
	l.loadVector(l.vectors-1, 0, l.partial(count).load)
}

// beforePartial writes code for the whole vector that a last turn may have, and takes it off count.
func (l *mapLoop) beforePartial(count reg.Register, ifNoneLeft operand.LabelRef, whole func()) {
	if l.vectors == 1 {
		return
	}
	few := l.NewLabel("few")
	l.CMPQ(count, operand.U8(l.lanes))
	l.JL(few)
	whole()
	l.SUBQ(operand.U8(l.lanes), count)
	l.JE(ifNoneLeft)
	l.Place(few)
}
