package main

import (
	"math"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"ndops/native/kernel/search/abi"
)

// integer completes an opcode for integers as wide as the elements.
func (t target) integer(opcode string) string { return opcode + map[int]string{4: "D", 8: "Q"}[t.size] }

// compare sets all bits in the lanes where a comparison holds, and none in the others.
func (w *writer) compare(opcode string, operands ...Op) reg.VecVirtual {
	lanes := w.vector()
	if !w.avx512() {
		w.Op(opcode, append(operands, lanes)...)
		return lanes
	}
	mask := w.K()
	w.Op(opcode, append(operands, mask)...)
	w.Op(w.integer("VPMOVM2"), mask, lanes)
	return lanes
}

// toKey turns floats into signed integers in the same order, with both zeros equal and NaN the least.
func (w *writer) toKey(x reg.VecVirtual) {
	const unordered = U8(3)
	zero, sign := w.zeros(1)[0], w.constant(math.Copysign(0, -1))
	w.Op(w.packed("VADD"), zero, x, x)
	isNaN := w.compare(w.packed("VCMP"), unordered, x, x)
	w.VORPS(isNaN, x, x) // all ones, which the next step makes the least integer
	flip := w.compare(w.integer("VPCMPGT"), x, zero)
	w.VANDNPS(flip, sign, flip)
	w.VXORPS(flip, x, x)
}

// ranks compares all pairs of rows, with a column in each lane. Each row joins the ones before it at
// the last place, and trades a place with each that it beats.
func (w *writer) ranks() {
	row, cols := U32(abi.RankColumns*w.size), w.get("Cols")
	w.ADDQ(U8(w.lanes()-1), cols)
	w.repeat(cols, w.lanes(), func() {
		x, places, this, last := w.get("X"), w.get("Places"), w.GP64(), w.zeros(1)[0]
		at := func(base, offset reg.Register) Mem { return Mem{Base: base, Index: offset, Scale: 1} }
		minusOne := w.compare(w.integer("VPCMPEQ"), last, last)
		w.XORQ(this, this)
		w.repeat(w.get("N"), 1, func() {
			key, place, earlier := w.vector(), w.vector(), w.copyOf(this)
			w.VMOVUPS(at(x, this), key)
			w.CMPB(w.field("Integers"), U8(0))
			w.unless(w.JNE, func() { w.toKey(key) })
			w.VMOVUPS(key, at(x, this))
			w.VMOVAPS(last, place)
			w.repeat(earlier, int(row), func() {
				beats, other := w.compare(w.integer("VPCMPGT"), at(x, earlier), key), w.vector()
				w.Op(w.integer("VPADD"), beats, place, place)
				w.VMOVUPS(at(places, earlier), other)
				w.Op(w.integer("VPSUB"), beats, other, other)
				w.VMOVUPS(other, at(places, earlier))
			})
			w.VMOVUPS(place, at(places, this))
			w.Op(w.integer("VPSUB"), minusOne, last, last)
			w.ADDQ(row, this)
		})
		w.ADDQ(U8(w.vectorBytes), w.field("X"))
		w.ADDQ(U8(w.vectorBytes), w.field("Places"))
	})
}
