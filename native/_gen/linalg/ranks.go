package main

import (
	"math"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// integer completes an opcode for integers as wide as the elements.
func (w *writer) integer(opcode string) string {
	return opcode + map[int]string{4: "D", 8: "Q"}[w.Size]
}

// compare sets all bits in the lanes where a comparison holds, and none in the others.
func (w *writer) compare(opcode string, operands ...Op) reg.VecVirtual {
	lanes := w.vector()
	if !w.AVX512() {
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
	w.Op(w.Packed("VADD"), zero, x, x)
	isNaN := w.compare(w.Packed("VCMP"), unordered, x, x)
	w.VORPS(isNaN, x, x) // all ones, which the next step makes the least integer
	flip := w.compare(w.integer("VPCMPGT"), x, zero)
	w.VANDNPS(flip, sign, flip)
	w.VXORPS(flip, x, x)
}

// ranks is an insertion sort with a column in each lane, of which only K places are kept. The keys
// take the place of the rows that have been read.
func (w *writer) ranks() {
	row, this, filled, most := w.get("Row"), w.GP64(), w.GP64(), w.get("K")
	w.XORQ(this, this)
	w.IMULQ(row, most)
	w.ADDQ(U8(w.Lanes()-1), w.field("Cols"))
	number := w.zeros(1)[0]
	minusOne := w.compare(w.integer("VPCMPEQ"), number, number)
	w.repeat(w.get("N"), 1, func() {
		w.MOVQ(this, filled)
		w.CMPQ(filled, most)
		w.CMOVQGT(most, filled)
		x, order := w.get("X"), w.get("Order")
		w.repeat(w.get("Cols"), w.Lanes(), func() {
			key, carried, place := w.vector(), w.vectors(2), w.GP64()
			lists := []Mem{{Base: x, Index: place, Scale: 1}, {Base: order, Index: place, Scale: 1}}
			w.VMOVUPS(Mem{Base: x, Index: this, Scale: 1}, key)
			w.CMPB(w.field("Integers"), U8(0))
			w.unless(w.JNE, func() { w.toKey(key) })
			w.VMOVAPS(key, carried[0])
			w.VMOVAPS(number, carried[1])
			w.XORQ(place, place)
			w.TESTQ(filled, filled)
			w.unless(w.JEQ, func() {
				next := w.NewLabel("place")
				w.Place(next)
				w.displace(key, carried, lists)
				w.ADDQ(row, place)
				w.CMPQ(place, filled)
				w.JLT(next)
			})
			for i, list := range lists {
				w.VMOVUPS(carried[i], list)
			}
			w.ADDQ(U8(w.VectorBytes), x)
			w.ADDQ(U8(w.VectorBytes), order)
		})
		w.Op(w.integer("VPSUB"), minusOne, number, number)
		w.ADDQ(row, this)
	})
}

// displace exchanges the carried vectors with those in the lists, in the lanes where key beats the first list.
func (w *writer) displace(key reg.VecVirtual, carried []reg.VecVirtual, lists []Mem) {
	old := w.vectors(len(lists))
	for i, list := range lists {
		w.VMOVUPS(list, old[i])
	}
	var beats reg.Register = w.vector()
	blend := func(taken, kept, to reg.Register) { w.VBLENDVPS(beats, taken, kept, to) }
	if w.AVX512() {
		beats = w.K()
		blend = func(taken, kept, to reg.Register) { w.Op(w.Packed("VBLENDM"), taken, kept, beats, to) }
	}
	w.Op(w.integer("VPCMPGT"), old[0], key, beats)
	for i, list := range lists {
		stays := w.vector()
		blend(carried[i], old[i], stays)
		blend(old[i], carried[i], carried[i])
		w.VMOVUPS(stays, list)
	}
}
