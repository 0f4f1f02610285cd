package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
)

func (g generator) transposeKernels() {
	g.declare("Transpose", "sets element c of row r to element r of the line at from + c·fromStride.\n"+
		"It reads at least 16 bytes of each line, however few the rows.",
		"[4][3]Kernel"+list(sizes, func(size int) string {
			return g.atEachWidth("transpose", fmt.Sprint("transpose", size), parameters, func(a *asm) { a.transpose(size) })
		}))
	g.declare("TransposeNarrow", "is Transpose for rows below 16 bytes and lines of at least 16.\n"+
		"It writes 16 bytes at each row, in order, so that a row repairs what the one before it spilled.",
		"[2]Kernel"+list(sizes[:2], func(size int) string {
			return g.kernel("transpose", fmt.Sprint("transposeNarrow", size), parameters, lane, func(a *asm) { a.transposeNarrow(size) })
		}))
}

var unpackSuffix = map[int]string{1: "BW", 2: "WD", 4: "DQ", 8: "QDQ"}

// transposeLanes transposes the square that 16/size vectors make in each lane, and hands over its rows
// in order. rewind starts the loads, which happen twice for bytes: their square would need 17 registers.
func (a *asm) transposeLanes(size int, rewind func() (next func() vector), store func(vector)) {
	if size > 1 {
		next := rewind()
		lines := make([]vector, lane/size)
		for i := range lines {
			lines[i] = next()
		}
		a.unpack(size, lines, store)
		return
	}
	for _, half := range []string{"L", "H"} {
		next := rewind()
		pairs := make([]vector, lane/2)
		for i := range pairs {
			even := next()
			pairs[i] = a.compute("VPUNPCK"+half+"BW", next(), even)
		}
		a.unpack(2, pairs, store)
	}
}

// unpack pairs neighbouring lines into elements of twice the size, which leaves two problems of half the size.
func (a *asm) unpack(size int, lines []vector, store func(vector)) {
	if len(lines) == 1 {
		store(lines[0])
		return
	}
	var low, high []vector
	for i := 0; i < len(lines); i += 2 {
		low = append(low, a.compute("VPUNPCKL"+unpackSuffix[size], lines[i+1], lines[i]))
		high = append(high, a.compute("VPUNPCKH"+unpackSuffix[size], lines[i+1], lines[i]))
	}
	a.unpack(2*size, low, store)
	a.unpack(2*size, high, store)
}

// transpose takes as many lines as fill a vector and runs along them, so that their cache misses overlap.
func (a *asm) transpose(size int) {
	side := lane / size
	laneStride, tripleStride := a.times(a.fromStride, side), a.times(a.fromStride, 3*side)
	a.tiles(a.bytes, a.width, []cursor{{pointer: a.to, scale: 1}, {pointer: a.from, stride: a.fromStride, per: size}}, func() {
		to, from := a.copyOf(a.to), a.copyOf(a.from)
		a.tiles(a.rows, side, []cursor{{pointer: to, stride: a.toStride, per: 1}, {pointer: from, scale: size}}, func() {
			rewind := func() func() vector {
				line := a.copyOf(from)
				return func() vector {
					defer a.ADDQ(a.fromStride, line)
					return a.loadLanes(func(l int) operand.Mem { return multiples(line, laneStride, tripleStride, l) })
				}
			}
			row, stored, enough := to, 0, a.NewLabel("enough")
			a.transposeLanes(size, rewind, func(v vector) {
				a.VMOVUPS(v, at(row, 0))
				if stored++; stored == side {
					return
				}
				if stored > 1 {
					a.CMPQ(a.rows, number(stored))
					a.JE(enough)
				}
				next := a.GP64()
				a.LEAQ(at(row, 0).Idx(a.toStride, 1), next)
				row = next
			})
			a.Place(enough)
		})
	})
}

func (a *asm) transposeNarrow(size int) {
	zero := a.GP64()
	a.XORQ(zero, zero)
	a.tiles(a.rows, lane/size, []cursor{{pointer: a.to, stride: a.toStride, per: 1}, {pointer: a.from, scale: size}}, func() {
		rewind := func() func() vector {
			line, stride, loaded := a.copyOf(a.from), a.copyOf(a.fromStride), 0
			return func() vector { // past the last line, that one is read again
				v := a.compute("VMOVUPS", at(line, 0))
				loaded += size
				a.CMPQ(a.bytes, number(loaded))
				a.CMOVQEQ(zero, stride)
				a.ADDQ(stride, line)
				return v
			}
		}
		row := a.copyOf(a.to)
		a.transposeLanes(size, rewind, func(v vector) {
			a.VMOVUPS(v, at(row, 0))
			a.ADDQ(a.toStride, row)
		})
	})
}
