package vec

import (
	"bytes"
	"encoding/binary"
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

// scalars loads the graph's Scalars, and some of its constants, once, outside any loop.
func (x *x86) scalars(g *Graph, constants int) map[port]reg.Register {
	g.holdConstants(constants)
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
