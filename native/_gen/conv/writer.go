package main

import (
	"encoding/binary"
	"reflect"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"ndops/native/_gen/emit"
	"ndops/native/kernel/conv/abi"
)

// A target is an instruction set, with the bytes of a vector and of an element.
type target struct {
	isa         string
	bytes, size int
}

// A writer emits one kernel. It names physical registers, since a full tile leaves none to spare.
type writer struct {
	*emit.Asm
	target
}

// tile is the register that holds the *abi.Tile.
var tile = reg.RAX

func (w writer) wide() bool { return w.bytes == 64 }

func (w writer) vector(i int) reg.Register {
	kind := reg.S256
	if w.wide() {
		kind = reg.S512
	}
	return reg.Vector.Lookup(reg.Index(i), kind)
}

// typed completes an opcode with the element type: VADDP becomes VADDPS.
func (w writer) typed(opcode string) string {
	if w.size == 4 {
		return opcode + "S"
	}
	return opcode + "D"
}

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

// member addresses a field of the T that base points to.
func member[T any](base reg.Register, name string) operand.Mem {
	f, found := reflect.TypeFor[T]().FieldByName(name)
	if !found {
		panic("no field " + name)
	}
	return at(base, int(f.Offset))
}

func sizeOf[T any]() int { return int(reflect.TypeFor[T]().Size()) }

func field(name string) operand.Mem { return member[abi.Tile](tile, name) }

// mask selects the first count elements: in K1, or on AVX2 in the given vector. It overwrites spare.
func (w writer) mask(count operand.Op, vector, spare reg.Register) {
	w.MOVQ(count, spare)
	if w.wide() {
		w.MOVQ(operand.I32(-1), reg.R15)
		w.BZHIQ(spare, reg.R15, spare)
		w.KMOVQ(spare, reg.K1)
		return
	}
	var positions []byte
	for i := 0; i < w.bytes; i += 4 {
		positions = binary.LittleEndian.AppendUint32(positions, uint32(i/w.size))
	}
	low := vector.(reg.Vec).AsX()
	w.VMOVQ(spare, low)
	w.VPBROADCASTD(low, vector)
	w.VPCMPGTD(w.Data(positions), vector, vector)
}

func (w writer) loadMasked(from operand.Mem, mask, to reg.Register) {
	if w.wide() {
		w.Op(w.typed("VMOVUP")+".Z", from, reg.K1, to)
	} else {
		w.Op("VMASKMOVPS", from, mask, to)
	}
}

func (w writer) storeMasked(from, mask reg.Register, to operand.Mem) {
	if w.wide() {
		w.Op(w.typed("VMOVUP"), from, reg.K1, to)
	} else {
		w.Op("VMASKMOVPS", from, mask, to)
	}
}
