package main

import (
	"encoding/binary"
	"reflect"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"ndops/native/_gen/emit"
	"ndops/native/kernel/conv/abi"
)

// A writer emits one kernel. It names physical registers, since a full tile leaves none to spare.
type writer struct{ emit.Kernel }

// tile is the register that holds the *abi.Tile.
var tile = reg.RAX

func (w writer) vector(i int) reg.Register { return emit.Vector(i, w.VectorBytes) }

// maskIn is where mask puts its result: K1, or on AVX2 the given vector.
func (w writer) maskIn(vector int) reg.Register {
	if w.AVX512() {
		return reg.K1
	}
	return w.vector(vector)
}

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

func sizeOf[T any]() int { return int(reflect.TypeFor[T]().Size()) }

func field(name string) operand.Mem { return emit.Field[abi.Tile](tile, name) }

// mask selects the first count elements, in a register from maskIn. It overwrites spare.
func (w writer) mask(count operand.Op, mask, spare reg.Register) {
	w.MOVQ(count, spare)
	if w.AVX512() {
		w.MOVQ(operand.I32(-1), reg.R15)
		w.BZHIQ(spare, reg.R15, spare)
		w.KMOVQ(spare, mask)
		return
	}
	var positions []byte
	for i := 0; i < w.VectorBytes; i += 4 {
		positions = binary.LittleEndian.AppendUint32(positions, uint32(i/w.Size))
	}
	low := mask.(reg.Vec).AsX()
	w.VMOVQ(spare, low)
	w.VPBROADCASTD(low, mask)
	w.VPCMPGTD(w.Data(positions), mask, mask)
}

// byEdge writes body for the Last elements of a vector, whose mask AVX-512 must have ready. AVX2 gets
// another copy, with a nil mask, for whole vectors, since a masked store takes AMD's processors a dozen cycles.
func (w writer) byEdge(mask, spare reg.Register, body func(mask reg.Register)) {
	if w.AVX512() {
		body(mask)
		return
	}
	ragged, done := w.NewLabel("ragged"), w.NewLabel("stored")
	w.CMPQ(field("Last"), operand.U8(w.Lanes()))
	w.JNE(ragged)
	body(nil)
	w.JMP(done)
	w.Place(ragged)
	w.mask(field("Last"), mask, spare)
	body(mask)
	w.Place(done)
}

// fetch asks for the next FetchLines lines. It overwrites both registers.
func (w writer) fetch(address, count reg.Register) {
	next, done := w.NewLabel("fetch"), w.NewLabel("fetched")
	w.MOVQ(field("FetchLines"), count)
	w.TESTQ(count, count)
	w.JEQ(done)
	w.MOVQ(field("Fetch"), address)
	w.Place(next)
	w.PREFETCHT1(at(address, 0))
	w.ADDQ(operand.U8(64), address)
	w.DECQ(count)
	w.JNE(next)
	w.MOVQ(address, field("Fetch"))
	w.Place(done)
}
