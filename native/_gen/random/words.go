package main

import (
	"encoding/binary"
	"unsafe"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"ndops/native/_gen/emit"
	"ndops/native/_gen/vec"
	"ndops/native/kernel"
	"ndops/native/kernel/philox"
)

// In both forms each of the cipher's four words sits in the low half of a 64-bit lane, where a
// product needs no rearranging. The high halves hold rubbish, which nothing reads.

func writeWords(w writer) {
	const parameters = "(a *kernel.Args)"
	w.Printf("table", "// Words is philox.Run.\nvar Words = kernel.Kernel{philox.Run, %s, %s}\n",
		w.Asm(w.file, "wordsAVX2", parameters, func(a *emit.Asm) { cipher{a, 32, 2}.run() }),
		w.Asm(w.file, "wordsAVX512", parameters, func(a *emit.Asm) { cipher{a, 64, 4}.run() }))
	w.one("WordsAt", "uint64 positions to their words, with the Scalars of philox.Run", wordsAt)
	w.one("Join", "two words to a uint64 pair", func(o *operands) { o.out(o.bits(vec.U64)) })
}

func wordsAt(o *operands) {
	position, key := o.in(vec.U64), o.Scalar(0, vec.U64)
	k0, k1 := key, key.Shr(32)
	x0, x1, x2, x3 := position.Shr(2), position.Shr(34), o.Scalar(1, vec.U64), o.Scalar(2, vec.U64)
	for range philox.Rounds {
		p0, p1 := x0.Mul32(philox.Multiplier0), x2.Mul32(philox.Multiplier1)
		x0, x1, x2, x3 = p1.Shr(32).Xor3(x1, k0), p1, p0.Shr(32).Xor3(x3, k1), p0
		k0, k1 = k0.Add(philox.Bump0), k1.Add(philox.Bump1)
	}
	even := position.And(1).Equal(0)
	o.out(position.And(2).Equal(0).Select(even.Select(x0, x1), even.Select(x2, x3)).Convert(vec.U32))
}

// A cipher writes philox.Run. It works on several groups of vectors at once, to hide the latency of a round.
type cipher struct {
	*emit.Asm
	vectorBytes, groups int
}

func (c cipher) avx512() bool { return c.vectorBytes == 64 }

func (c cipher) vector() reg.Register {
	if c.avx512() {
		return c.ZMM()
	}
	return c.YMM()
}

// compute emits an instruction whose result is a new vector.
func (c cipher) compute(opcode string, operands ...operand.Op) reg.Register {
	result := c.vector()
	c.Op(opcode, append(operands, result)...)
	return result
}

// splat is the suffix by which an instruction reads 32 bytes of one repeated value as a whole vector.
func (c cipher) splat() string {
	if c.avx512() {
		return ".BCST"
	}
	return ""
}

// mix is high(product) ^ x ^ key.
func (c cipher) mix(product, x reg.Register, key operand.Mem) reg.Register {
	high := c.compute("VPSHUFD", operand.U8(0xb1), product)
	if c.avx512() {
		c.Update("VPTERNLOGD.BCST", operand.U8(0x96), key, x, high)
		return high
	}
	return c.compute("VPXOR", c.compute("VPXOR", key, x), high)
}

// schedule puts each round's two keys on the stack.
func (c cipher) schedule(key operand.Mem) (keys [philox.Rounds][2]operand.Mem) {
	stack := c.AllocLocal(philox.Rounds * 2 * 32)
	for half, bump := range []uint64{philox.Bump0, philox.Bump1} {
		k := c.YMM()
		c.Op("VPBROADCASTD", key.Offset(4*half), k)
		for round := range keys {
			if round > 0 {
				c.Op("VPADDD", c.Splat(bump), k, k)
			}
			keys[round][half] = stack.Offset(32 * (2*round + half))
			c.Op("VMOVUPS", k, keys[round][half])
		}
	}
	return keys
}

// offsets gives each lane its position within a group. The even lanes take the first half of the
// blocks, which lets store put the words in order without crossing 128-bit lanes.
func (c cipher) offsets() operand.Mem {
	var data []byte
	lanes := c.vectorBytes / 8
	for lane := range lanes {
		data = binary.LittleEndian.AppendUint64(data, uint64(4*(lane/2+lane%2*lanes/2)))
	}
	return c.Data(data)
}

func (c cipher) store(x [4]reg.Register, to operand.Mem) {
	const evens, odds = operand.U8(0x88), operand.U8(0xdd)
	front, back := c.compute("VSHUFPS", evens, x[1], x[0]), c.compute("VSHUFPS", evens, x[3], x[2])
	c.Op("VMOVUPS", c.compute("VSHUFPS", evens, back, front), to)
	c.Op("VMOVUPS", c.compute("VSHUFPS", odds, back, front), to.Offset(c.vectorBytes))
}

func (c cipher) run() {
	var layout kernel.Args
	args := c.Load(c.Param("a"), c.GP64())
	field := func(offset uintptr, i int) operand.Mem { return operand.Mem{Base: args, Disp: int(offset) + 8*i} }
	scalar := func(i int) operand.Mem { return field(unsafe.Offsetof(layout.Scalars), i) }
	var data [3]reg.Register
	for i := range data {
		data[i] = c.GP64()
		c.MOVQ(field(unsafe.Offsetof(layout.Data), i), data[i])
	}
	offset, end := c.GP64(), c.GP64()
	c.MOVQ(operand.U32(0), offset)
	c.MOVQ(field(unsafe.Offsetof(layout.N), 0), end)
	c.SHLQ(operand.U8(2), end)
	at := func(i, bytes int) operand.Mem {
		return operand.Mem{Base: data[i], Index: offset, Scale: 1, Disp: bytes}
	}

	keys := c.schedule(scalar(0))
	position := c.compute("VPADDQ", c.offsets(), c.compute("VPBROADCASTQ", field(unsafe.Offsetof(layout.First), 0)))
	m0, m1 := c.compute("VPBROADCASTQ", c.Splat(philox.Multiplier0)), c.compute("VPBROADCASTQ", c.Splat(philox.Multiplier1))
	groupBytes := 2 * c.vectorBytes
	loop, next := c.NewLabel("loop"), c.NewLabel("next")
	c.JMP(next)

	c.Place(loop)
	x := make([][4]reg.Register, c.groups)
	for g := range x {
		x[g] = [4]reg.Register{
			c.compute("VPSRLQ", operand.U8(2), position), c.compute("VPSRLQ", operand.U8(34), position),
			c.compute("VPBROADCASTQ", scalar(1)), c.compute("VPBROADCASTQ", scalar(2)),
		}
		c.Op("VPADDQ"+c.splat(), c.Splat(uint64(groupBytes/4)), position, position)
	}
	for round, key := range keys {
		if line := 64 * round; line < c.groups*groupBytes {
			c.PREFETCHT1(at(1, line))
			c.PREFETCHT1(at(2, line))
		}
		for g := range x {
			p0, p1 := c.compute("VPMULUDQ", m0, x[g][0]), c.compute("VPMULUDQ", m1, x[g][2])
			x[g] = [4]reg.Register{c.mix(p1, x[g][1], key[0]), p1, c.mix(p0, x[g][3], key[1]), p0}
		}
	}
	for g := range x {
		c.store(x[g], at(0, g*groupBytes))
	}
	c.ADDQ(operand.U32(c.groups*groupBytes), offset)

	c.Place(next)
	c.CMPQ(offset, end)
	c.JL(loop)
	c.VZEROUPPER()
	c.RET()
}
