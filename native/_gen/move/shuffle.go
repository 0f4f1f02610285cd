package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// shuffleKernels serve 2 to 4 planes. Their masks carry the element size, so one kernel serves all sizes.
func (g generator) shuffleKernels() {
	family := func(name, doc string, body func(a *asm, n int)) {
		g.declare(name, doc, "[3][3]Shuffle"+list(counts, func(n int) string {
			return g.atEachWidth("shuffle", fmt.Sprint(strings.ToLower(name), n), shuffleParameters, func(a *asm) { body(a, n) })
		}))
	}
	family("Split", "deals packed groups of n elements to n planes of so many bytes, toStride apart.",
		func(a *asm, n int) { a.deal(a.masks(n*n), n, n) })
	family("Pick", "fills each row with the first of each group of n elements. It reads the last group whole.",
		func(a *asm, n int) { masks := a.masks(n); a.eachRow(func() { a.deal(masks, n, 1) }) })
	family("Merge", "packs n planes of so many bytes, fromStride apart, into groups of n elements.",
		func(a *asm, n int) { a.merge(n, n) })
	family("Spread", "writes each element of so many bytes n times.",
		func(a *asm, n int) { a.merge(n, 1) })
	g.declare("Reverse", "fills each row from the 16 bytes at from, then from the 16 below them, and so on.",
		"[3]Shuffle"+g.atEachWidth("shuffle", "reverse", shuffleParameters, func(a *asm) {
			masks := a.masks(1)
			a.eachRow(func() { a.deal(masks, -1, 1) })
		}))
	g.declare("Window", "reads 16 bytes, shuffles them by the mask in low and high, and writes 16, once for each row.",
		g.kernel("shuffle", "window", "(to, from uintptr, toStride, fromStride, rows, bytes int, low, high uint64)", lane, (*asm).window))
}

// masks keeps the masks in registers if there are enough of those.
func (a *asm) masks(count int) []operand.Op {
	table := a.argument("masks")
	masks := make([]operand.Op, count)
	for i := range masks {
		if masks[i] = at(table, 64*i); count <= 9 || a.width == 64 {
			masks[i] = a.compute("VMOVUPS", masks[i])
		}
	}
	return masks
}

// combine takes from each input the bytes that its mask names.
func (a *asm) combine(inputs []vector, masks []operand.Op) vector {
	result := a.compute("VPSHUFB", masks[0], inputs[0])
	for i := 1; i < len(inputs); i++ {
		a.VORPS(a.compute("VPSHUFB", masks[i], inputs[i]), result, result)
	}
	return result
}

// deal makes one lane of each plane from n lanes of the source. With n = -1 it reads backwards.
func (a *asm) deal(masks []operand.Op, n, planes int) {
	to, from := a.copyOf(a.to), a.copyOf(a.from)
	var triple reg.Register
	if planes > 3 {
		triple = a.times(a.toStride, 3)
	}
	a.tiles(a.bytes, a.width, []cursor{{pointer: to, scale: 1}, {pointer: from, scale: n}}, func() {
		a.prefetch(from, n*a.width)
		inputs := make([]vector, max(n, 1))
		for i := range inputs {
			inputs[i] = a.loadLanes(func(l int) operand.Mem { return at(from, lane*(l*n+i)) })
		}
		for p := range planes {
			a.VMOVUPS(a.combine(inputs, masks[p*len(inputs):]), multiples(to, a.toStride, triple, p))
		}
	})
}

// merge makes n lanes of the result from one lane of each plane.
func (a *asm) merge(n, planes int) {
	masks := a.masks(n * planes)
	var triple reg.Register
	if planes > 3 {
		triple = a.times(a.fromStride, 3)
	}
	a.tiles(a.bytes, a.width, []cursor{{pointer: a.to, scale: n}, {pointer: a.from, scale: 1}}, func() {
		a.prefetch(a.to, n*a.width)
		inputs, outputs := make([]vector, planes), make([]vector, n)
		for p := range inputs {
			inputs[p] = a.compute("VMOVUPS", multiples(a.from, a.fromStride, triple, p))
		}
		for i := range outputs {
			outputs[i] = a.combine(inputs, masks[i*planes:])
		}
		for i := range n * a.width / lane { // in order of address, since stores to one cache line pair up
			a.storeLane(outputs[i%n], i/n, at(a.to, lane*i))
		}
	})
}

func (a *asm) window() {
	mask := a.compute("VMOVQ", a.argument("low"))
	a.VPINSRQ(number(1), a.argument("high"), mask, mask)
	later := a.times(a.fromStride, ahead/lane)
	a.eachRow(func() {
		a.PREFETCHT0(at(a.from, 0).Idx(later, 1))
		a.VMOVUPS(a.compute("VPSHUFB", mask, a.compute("VMOVUPS", at(a.from, 0))), at(a.to, 0))
	})
}
