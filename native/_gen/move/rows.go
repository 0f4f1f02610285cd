package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (g generator) rowKernels() {
	wide := widths[1:]
	g.declare("CopyRows", "copies rows of any length, on AVX2 and on AVX-512.",
		"[2]Kernel"+list(wide, func(width int) string {
			return g.kernel("rows", "copyRows", parameters, width, func(a *asm) { a.writeRows(1, a.copier) })
		}))
	g.declare("FillRows", "repeats the element at from + r·fromStride along row r, on AVX2 and on AVX-512.",
		"[4][2]Kernel"+list(sizes, func(size int) string {
			return list(wide, func(width int) string {
				return g.kernel("rows", fmt.Sprint("fillRows", size), parameters, width, func(a *asm) {
					a.writeRows(size, func() source { return a.filler(size) })
				})
			})
		}))
	g.declare("Gather", "fills rows of at least 16 bytes with elements that lie step bytes apart.",
		"[4]func"+gatherParameters+list(sizes, func(size int) string {
			return g.kernel("rows", fmt.Sprint("gather", size), gatherParameters, lane, func(a *asm) { a.gather(size) })
		}))
}

const gatherParameters = "(to, from uintptr, toStride, fromStride, rows, bytes, step int)"

// A source gives the n bytes that belong at a place in the current row; the place has no base yet.
type source func(n int, place operand.Mem) operand.Op

func (a *asm) copier() source {
	return func(n int, place operand.Mem) operand.Op {
		place.Base = a.from
		if n < lane {
			r := a.GP64()
			a.Op(map[int]string{1: "MOVBQZX", 2: "MOVWQZX", 4: "MOVLQZX", 8: "MOVQ"}[n], place, r)
			return map[int]reg.Register{1: r.As8(), 2: r.As16(), 4: r.As32(), 8: r}[n]
		}
		v := narrowed(a.vector(), n)
		a.VMOVUPS(place, v)
		return v
	}
}

func (a *asm) filler(size int) source {
	v := a.compute("VPBROADCAST"+suffix[size], at(a.from, 0))
	return func(n int, _ operand.Mem) operand.Op { return narrowed(v, n) }
}

func narrowed(v vector, n int) reg.Register {
	return map[int]reg.Register{16: v.AsX(), 32: v.AsY(), 64: v.AsZ()}[max(n, lane)]
}

func (a *asm) put(row source, n int, place operand.Mem) {
	value := row(n, place)
	place.Base = a.to
	switch {
	case n >= lane:
		a.VMOVUPS(value, place)
	case !operand.IsXMM(value):
		a.Op(map[int]string{1: "MOVB", 2: "MOVW", 4: "MOVL", 8: "MOVQ"}[n], value, place)
	case n >= 4:
		a.Op("VMOV"+suffix[n], value, place)
	default:
		a.Op("VPEXTR"+suffix[n], number(0), value, place)
	}
}

// writeRows picks a loop by the length of a row. A row of n bytes, a power of 2, takes one store, and
// one below 2n takes two that overlap.
func (a *asm) writeRows(size int, begin func() source) {
	long := a.NewLabel("long")
	last := func(n int) operand.Mem { return operand.Mem{Disp: -n, Index: a.bytes, Scale: 1} }
	a.CMPQ(a.bytes, operand.U32(2*a.width))
	a.JAE(long)
	for n := a.width; n >= size; n /= 2 {
		shorter, pair := a.NewLabel("shorter"), a.NewLabel("pair")
		if n > size {
			a.CMPQ(a.bytes, number(n))
			a.JB(shorter)
			a.JA(pair)
		}
		a.eachRow(func() { a.put(begin(), n, operand.Mem{}) })
		a.finish()
		if n > size {
			a.Place(pair)
			later := a.times(a.fromStride, min(ahead/n, 64))
			a.eachRow(func() {
				a.PREFETCHT0(at(a.from, 0).Idx(later, 1))
				row := begin()
				a.put(row, n, operand.Mem{})
				a.put(row, n, last(n))
			})
			a.finish()
			a.Place(shorter)
		}
	}

	// Between its first and its last vector, a long row is stored at aligned addresses.
	a.Place(long)
	end := a.GP64()
	a.LEAQ(at(a.bytes, -a.width), end)
	a.eachRow(func() {
		row, loop := begin(), a.NewLabel("vector")
		a.put(row, a.width, operand.Mem{})
		offset := a.copyOf(a.to)
		a.NEGQ(offset)
		a.ANDQ(number(a.width-size), offset)
		a.Place(loop)
		a.put(row, a.width, operand.Mem{Index: offset, Scale: 1})
		a.ADDQ(number(a.width), offset)
		a.CMPQ(offset, end)
		a.JB(loop)
		a.put(row, a.width, last(a.width))
	})
}

// gather inserts elements one by one. That is as quick as the gather instructions at their best, and
// does not depend on the microcode, which makes those several times slower on many processors.
func (a *asm) gather(size int) {
	step := a.argument("step")
	triple, later := a.times(step, 3), a.times(step, 128)
	a.eachRow(func() {
		to, from := a.copyOf(a.to), a.copyOf(a.from)
		a.tiles(a.bytes, lane, []cursor{{pointer: to, scale: 1}, {pointer: from, stride: step, per: size}}, func() {
			a.PREFETCHT0(at(from, 0).Idx(later, 1))
			v, base := a.compute("VPBROADCAST"+suffix[size], at(from, 0)), from
			for i := 1; i < lane/size; i++ {
				if i%4 == 0 {
					next := a.GP64()
					a.LEAQ(at(base, 0).Idx(step, 4), next)
					base = next
				}
				a.Op("VPINSR"+suffix[size], number(i), multiples(base, step, triple, i%4), v, v)
			}
			a.VMOVUPS(v, at(to, 0))
		})
	})
}
