package main

import (
	"cmp"
	"math/bits"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"ndops/native/_gen/emit"
)

// An asm is a kernel under construction, with the arguments that all kernels share in registers.
type asm struct {
	*emit.Asm
	width                                       int
	to, from, toStride, fromStride, rows, bytes reg.Register
}

type vector = reg.VecVirtual

var suffix = map[int]string{1: "B", 2: "W", 4: "D", 8: "Q"}

func newAsm(e *emit.Asm, width int) *asm {
	a := &asm{Asm: e, width: width}
	a.to, a.from, a.toStride, a.fromStride = a.argument("to"), a.argument("from"), a.argument("toStride"), a.argument("fromStride")
	a.rows, a.bytes = a.argument("rows"), a.argument("bytes")
	return a
}

func (a *asm) argument(name string) reg.Register { return a.Load(a.Param(name), a.GP64()) }

func (a *asm) finish() {
	if a.width > lane {
		a.VZEROUPPER()
	}
	a.RET()
}

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

func number(n int) operand.Op {
	if 0 <= n && n < 128 {
		return operand.U8(n)
	}
	return operand.I32(n)
}

func (a *asm) copyOf(r reg.Register) reg.Register {
	duplicate := a.GP64()
	a.MOVQ(r, duplicate)
	return duplicate
}

func (a *asm) times(r reg.Register, factor int) reg.Register {
	product := a.GP64()
	a.Op("IMUL3Q", number(factor), r, product)
	return product
}

// multiples returns base + i·stride for i up to 3, given stride and its triple.
func multiples(base, stride, triple reg.Register, i int) operand.Mem {
	return []operand.Mem{at(base, 0), at(base, 0).Idx(stride, 1), at(base, 0).Idx(stride, 2), at(base, 0).Idx(triple, 1)}[i]
}

func (a *asm) vector() vector {
	return map[int]func() vector{16: a.XMM, 32: a.YMM, 64: a.ZMM}[a.width]()
}

// compute emits an instruction whose result is a new vector.
func (a *asm) compute(opcode string, inputs ...operand.Op) vector {
	v := a.vector()
	a.Op(opcode, append(inputs, v)...)
	return v
}

// loadLanes fills each lane of a vector from its own address.
func (a *asm) loadLanes(address func(lane int) operand.Mem) vector {
	v := a.compute(map[int]string{16: "VMOVUPS", 32: "VBROADCASTI128", 64: "VBROADCASTI32X4"}[a.width], address(0))
	for l := 1; l < a.width/lane; l++ {
		a.Op(map[int]string{32: "VINSERTI128", 64: "VINSERTI32X4"}[a.width], number(l), address(l), v, v)
	}
	return v
}

func (a *asm) storeLane(v vector, l int, address operand.Mem) {
	if l == 0 {
		a.VMOVUPS(v.AsX(), address)
		return
	}
	a.Op(map[int]string{32: "VEXTRACTI128", 64: "VEXTRACTI32X4"}[a.width], number(l), v, address)
}

// ahead is how far a kernel prefetches along a stream. The processor's own prefetcher stops at each page.
const ahead = 2048

// prefetch asks for the bytes that a pointer will cover once it has moved on, downwards if they are negative.
// A prefetch never faults, so it may leave the block.
func (a *asm) prefetch(pointer reg.Register, bytes int) {
	sign := cmp.Compare(bytes, 0)
	for line := 0; line < sign*bytes; line += 64 {
		a.PREFETCHT0(at(pointer, sign*(ahead+line)))
	}
}

// eachRow runs body, and steps to the next row, rows times.
func (a *asm) eachRow(body func()) {
	loop := a.NewLabel("row")
	a.Place(loop)
	body()
	a.ADDQ(a.toStride, a.to)
	a.ADDQ(a.fromStride, a.from)
	a.DECQ(a.rows)
	a.JNZ(loop)
}

// A cursor is a pointer that a loop moves: by scale bytes for each unit of the loop, or, given a
// stride, by that much for every `per` units.
type cursor struct {
	pointer reg.Register
	scale   int
	stride  reg.Register
	per     int
}

// tiles runs body over total units, step at a time. The last tile steps back to end with the total;
// a total below step gets one tile.
func (a *asm) tiles(total reg.Register, step int, cursors []cursor, body func()) {
	advance, first, done := a.NewLabel("advance"), a.NewLabel("tile"), a.NewLabel("done")
	steps := make([]operand.Op, len(cursors))
	for i, c := range cursors {
		if steps[i] = number(c.scale * step); c.stride != nil {
			steps[i] = a.times(c.stride, step/c.per)
		}
	}
	left := a.GP64() // beyond the current tile
	a.LEAQ(at(total, -step), left)
	a.JMP(first)
	a.Place(advance)
	for i, c := range cursors {
		a.Update("ADDQ", steps[i], c.pointer)
	}
	a.Place(first)
	body()
	a.Update("SUBQ", number(step), left)
	a.JGE(advance)
	a.CMPQ(left, operand.I32(-step))
	a.JLE(done)
	for _, c := range cursors { // left is now minus the overlap
		if c.stride == nil {
			a.ADDQ(a.times(left, c.scale), c.pointer)
			continue
		}
		back := a.copyOf(left)
		if c.per > 1 {
			a.SARQ(number(log2(c.per)), back)
		}
		a.IMULQ(c.stride, back)
		a.ADDQ(back, c.pointer)
	}
	a.XORQ(left, left)
	a.JMP(advance)
	a.Place(done)
}

func log2(n int) int { return bits.TrailingZeros(uint(n)) }
