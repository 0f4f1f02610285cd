package vec

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"ndops/native/kernel"
)

// layout stands in for a kernel.Args where the offset of a field is wanted.
var layout kernel.Args

func at(base reg.Register) operand.Mem { return operand.Mem{Base: base} }

func slotAt(base reg.Register, slot int, t Type, lane reg.Register) operand.Mem {
	return operand.Mem{Base: base, Disp: slot * kernel.SlotBytes, Index: lane, Scale: uint8(t.Size())}
}

func (x *x86) zero() reg.Register { return x.word(operand.U32(0)) }

// scalars loads the graph's Scalars once, outside any loop.
func (x *x86) scalars(g *Graph) map[port]reg.Register {
	x.holdConstants(g)
	loaded := map[port]reg.Register{}
	for _, n := range g.ports("scalar") {
		loaded[port{n.prim, int(n.number)}] = x.broadcast(n.typ, x.scalarAddress(n))
	}
	return loaded
}

// A counter keeps the Position of a graph. It has no register if the graph does not ask.
type counter struct {
	*x86
	typ      Type
	register reg.Register
	stride   int
}

// counter starts at Args.First, plus the lane's index if the lanes lie along the counted direction.
func (x *x86) counter(g *Graph, alongLanes bool) counter {
	ports := g.ports("position")
	if len(ports) == 0 {
		return counter{}
	}
	t := ports[0].typ
	c := counter{x, t, x.broadcast(t, x.field(unsafe.Offsetof(layout.First), 0)), 1}
	if alongLanes {
		indices := make([]uint64, x.lanes)
		for i := range indices {
			indices[i] = uint64(i)
		}
		x.Op("VPADD"+width(t.Bits), x.Data(tableBytes(t, indices)), c.register, c.register)
		c.stride = x.lanes
	}
	return c
}

func (c counter) advance() {
	if c.register == nil {
		return
	}
	word := uint64(c.stride)
	for filled := c.typ.Bits; filled < 64; filled *= 2 {
		word |= word << filled
	}
	if c.avx512 && c.typ.Bits == 16 { // 16-bit operands have no broadcast form
		c.Op("VPADDW", c.Data(bytes.Repeat(binary.LittleEndian.AppendUint64(nil, word), 8)), c.register, c.register)
		return
	}
	c.Op("VPADD"+width(c.typ.Bits)+c.either("", ".BCST"), c.Splat(word), c.register, c.register)
}

func (x *x86) finish() {
	x.VZEROUPPER()
	x.RET()
}

// mapLoop writes an elementwise kernel. The last, partial vector jumps into the same body as the others.
func (x *x86) mapLoop(g *Graph) {
	whole, body, last := x.NewLabel("whole"), x.NewLabel("body"), x.NewLabel("last")
	next, done := x.NewLabel("next"), x.NewLabel("done")
	x.giveUp = x.NewLabel("hard")
	inputs := g.ports("data")
	left, lanes := x.word(x.field(unsafe.Offsetof(layout.N), 0)), operand.U8(x.lanes)

	var advance []func()
	pointers, loaded := map[int]reg.Register{}, map[*node]reg.Register{}
	for _, n := range inputs {
		pointer := x.word(x.field(unsafe.Offsetof(layout.Data), int(n.number)))
		step := x.word(x.field(unsafe.Offsetof(layout.Step), int(n.number)))
		x.SHLQ(operand.U8(bits.TrailingZeros(uint(x.lanes))), step)
		pointers[int(n.number)], loaded[n] = pointer, x.vector(n.typ)
		advance = append(advance, func() { x.ADDQ(step, pointer) })
	}
	states := map[string]reg.Register{}
	var lane reg.Register
	slot := func(prim string, index int, t Type) operand.Mem { return slotAt(states[prim], index, t, lane) }
	needState := func(prim string) {
		if lane == nil {
			lane = x.zero()
			advance = append(advance, func() { x.ADDQ(lanes, lane) })
		}
		if states[prim] == nil {
			states[prim] = x.word(x.field(map[string]uintptr{"state": unsafe.Offsetof(layout.State), "other": unsafe.Offsetof(layout.Other)}[prim], 0))
		}
	}
	for _, n := range g.ports("state", "other") {
		needState(n.prim)
	}
	outputs := 0
	for _, r := range g.results {
		if r.prim == "state" {
			needState(r.prim)
			continue
		}
		outputs++
		pointer := x.word(x.field(unsafe.Offsetof(layout.Data), r.index))
		pointers[r.index] = pointer
		advance = append(advance, func() { x.ADDQ(operand.U8(x.lanes*r.Type.Size()), pointer) })
	}
	scalars, position := x.scalars(g), x.counter(g, true)
	// The first inputs and the output are prefetched. Later inputs are mostly parameters, and registers run out.
	var streams []int
	for _, n := range inputs[:max(0, min(len(inputs), 2, 5-len(inputs)))] {
		streams = append(streams, int(n.number))
	}
	if outputs == 1 && len(states) == 0 {
		streams = append(streams, g.results[0].index)
	}
	var prefetches []operand.Mem
	for _, i := range streams {
		prefetches = append(prefetches, at(pointers[i]).Idx(x.word(x.field(unsafe.Offsetof(layout.Ahead), i)), 1))
	}
	x.JMP(next)

	x.Place(whole)
	for _, n := range inputs {
		x.load(n.typ, at(pointers[int(n.number)]), loaded[n])
	}
	for _, address := range prefetches {
		x.PREFETCHT0(address)
	}
	if len(inputs) > 0 {
		x.Place(body)
	}
	results := x.lower(g, nil, func(n *node) operand.Op {
		switch n.prim {
		case "data":
			return loaded[n]
		case "scalar":
			return scalars[port{n.prim, int(n.number)}]
		case "position":
			return position.register
		}
		return slot(n.prim, int(n.number), n.typ)
	})
	store := func(prim string, how func(Type, reg.Register, operand.Mem)) {
		for i, r := range g.results {
			if r.prim == prim && prim == "state" {
				how(r.Type, results[i], slot(prim, r.index, r.Type))
			} else if r.prim == prim {
				how(r.Type, results[i], at(pointers[r.index]))
			}
		}
	}
	store("state", x.store) // slots are padded to whole vectors
	x.SUBQ(lanes, left)
	if outputs > 0 {
		x.JL(last)
	}
	store("data", x.store)
	for _, step := range advance {
		step()
	}
	position.advance()

	x.Place(next)
	if len(inputs) > 0 {
		x.CMPQ(left, lanes)
		x.JGE(whole)
		x.TESTQ(left, left)
		x.JLE(done)
		tail := x.partial(left)
		for _, n := range inputs {
			tail.load(n.typ, at(pointers[int(n.number)]), loaded[n])
		}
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
	if outputs > 0 {
		x.Place(last)
		x.ADDQ(lanes, left)
		store("data", x.partial(left).store)
	}
	x.Place(done)
	x.finish()
}
