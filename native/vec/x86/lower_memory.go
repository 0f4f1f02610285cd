package x86

import (
	"fmt"
	"strings"

	"ndops/native/vec/ir"
	"ndops/native/vec/machine"
)

func maskedMove(t ir.Type) string { return fmt.Sprint("VMOVDQU", t.Bits) }

// block names the instruction that broadcasts, inserts or extracts one or two blocks.
func (l *lowering) block(stem string, bytes int) string {
	return "V" + stem + either(bytes == 32, "I64X4", either(l.evex, "I32X4", "I128"))
}

func (l *lowering) memory(n *ir.Node) operand {
	switch n.Op {
	case ir.Field, ir.Load:
		return l.load(n, max(n.Count, 1)*n.Type.Size())
	case ir.LoadInto:
		bytes := n.Count * n.Type.Size()
		if bytes < blockBytes && size(n) > blockBytes {
			break
		}
		op := either(bytes < blockBytes, "VPINSR"+width(8*bytes), l.block("INSERT", bytes))
		return l.op(op, number(int(n.Number)/n.Count), l.Address(n, bytes), l.Value(n.Args[0]), l.like(n))
	case ir.Store:
		return l.store(n)
	case ir.FirstLanes:
		return l.firstLanes(n)
	case ir.LoadWhere:
		return l.loadWhere(n)
	case ir.StoreWhere:
		return l.storeWhere(n)
	case ir.Gather:
		return l.gather(n, l.Value(n.At.Base))
	case ir.Lookup:
		return l.lookup(n)
	case ir.Prefetch:
		l.Emit(machine.Instruction{Op: fmt.Sprint("PREFETCHT", n.Number-1), Operands: []operand{l.Address(n, 1)}})
		return operand{}
	}
	panic(unsupported(n))
}

func (l *lowering) load(n *ir.Node, bytes int) operand {
	from := l.Address(n, bytes)
	switch {
	case bytes == n.Bytes():
		return l.Move(from, l.like(n))
	case bytes < blockBytes:
		return l.op("VPBROADCAST"+width(8*bytes), from, l.like(n))
	}
	return l.op(l.block("BROADCAST", bytes), from, l.like(n))
}

func (l *lowering) store(n *ir.Node) operand {
	x, lane := l.Value(n.Args[0]), n.Args[0].Type.Size()
	first, bytes := int(n.Number)*lane, n.Count*lane
	switch {
	case first == 0:
		return l.Move(x.Sized(max(bytes, blockBytes)), l.Address(n, bytes))
	case bytes >= blockBytes:
		return l.inRegisters(l.block("EXTRACT", bytes), number(first/bytes), x, l.Address(n, bytes))
	case first >= blockBytes:
		x = l.inRegisters(l.block("EXTRACT", blockBytes), number(first/blockBytes), x, l.newVector(blockBytes))
	}
	return l.inRegisters("VPEXTR"+width(8*bytes), number(first%blockBytes/bytes), x.Sized(blockBytes), l.Address(n, bytes))
}

// firstLanes makes a mask that is clear past its lanes too.
func (l *lowering) firstLanes(n *ir.Node) operand {
	count := l.Value(n.Args[0])
	if l.evex {
		ones := l.Move(number(-1), l.newWord())
		return l.inRegisters("KMOVQ", l.inRegisters("BZHIQ", count, ones, l.newWord()), l.newMask())
	}
	// Each byte of the constant holds the index of its lane, and is compared with the count.
	indices := make([]byte, size(n))
	for i := range indices {
		indices[i] = byte(i / n.Type.Size())
	}
	return l.op("VPCMPGTB", l.held(constant(string(indices)), size(n)), l.broadcast(ir.U8, count, size(n)), l.like(n))
}

// exactMask is a mask for memory: it is clear past its lanes, where a short vector's register may hold anything.
func (l *lowering) exactMask(mask *ir.Node, vectorBytes int) operand {
	x := l.Value(mask)
	switch {
	case mask.Op == ir.FirstLanes || vectorBytes >= blockBytes:
		return x
	case l.evex:
		return l.inRegisters("KANDQ", l.heldMask(1<<mask.Lanes-1), x, l.newMask())
	}
	return l.commutative("VPAND", l.held(constant(strings.Repeat("\xff", vectorBytes)), blockBytes), x, l.like(mask))
}

// AVX2 masks only groups of four bytes. Of narrower lanes it takes the whole groups that way, and then the
// last one to three bytes through a word register.

// oddBytes gives the address of a node with an index, the count of the bytes in its lanes, and of those in whole groups.
func (l *lowering) oddBytes(n, count *ir.Node, t ir.Type) (place, bytes, grouped operand) {
	if place = l.Address(n, 1); place.Scale != 0 {
		place = operand{Kind: machine.Memory, Reg: l.inRegisters("LEAQ", place, l.newWord()).Reg, Bytes: 1}
	}
	if bytes = l.Own(count); t.Bits == 16 {
		bytes = l.update("SHLQ", bytes, number(1))
	}
	place.Scale = 1
	return place, bytes, l.update("ANDQ", bytes, number(-4))
}

// whileBelow emits a loop that runs body while a < b.
func (l *lowering) whileBelow(a, b operand, body func()) {
	again, test := l.NewLabel(), l.NewLabel()
	l.Jump(test)
	l.Place(again)
	body()
	l.Place(test)
	l.setFlags("CMPQ", 0b11, a, b)
	l.jumpIf("LT", again)
}

func (l *lowering) loadWhere(n *ir.Node) operand {
	mask := l.exactMask(n.Args[0], n.Bytes())
	if l.evex {
		return l.op(maskedMove(n.Type)+".Z", l.Address(n, size(n)), mask, l.like(n))
	}
	groups := l.op("VPMASKMOVD", l.Address(n, size(n)), mask, l.like(n))
	if n.Type.Bits >= 32 {
		return groups
	}
	place, i, grouped := l.oddBytes(n, n.Args[1], n.Type)
	place.Index = i.Reg
	rest := l.Move(number(0), l.newWord())
	l.whileBelow(grouped, i, func() {
		l.Move(l.update("SUBQ", i, number(1)), i)
		l.Move(l.update("ORQ", l.update("SHLQ", rest, number(8)), l.op("MOVBQZX", place, l.newWord())), rest)
	})
	last := l.commutative("VPAND", mask, l.broadcast(ir.U32, rest, size(n)), l.like(n))
	return l.emit("VBLENDVPS", 0b10, 0, mask, groups, last, l.like(n))
}

func (l *lowering) storeWhere(n *ir.Node) operand {
	value := n.Args[0]
	x, mask := l.Value(value), l.exactMask(n.Args[1], value.Bytes())
	l.inRegisters(either(l.evex, maskedMove(value.Type), "VPMASKMOVD"), x, mask, l.Address(n, size(value)))
	if l.evex || value.Type.Bits >= 32 {
		return operand{}
	}
	place, bytes, i := l.oddBytes(n, n.Args[2], value.Type)
	place.Index = i.Reg
	group := l.inRegisters("VMOVD", l.update("SARQ", i, number(2)), l.newVector(blockBytes))
	last := l.inRegisters("VPERMD", x.Sized(32), group.Sized(32), l.newVector(32))
	rest := l.inRegisters("VMOVD", last.Sized(blockBytes), l.newWord())
	l.whileBelow(i, bytes, func() {
		l.inRegisters("MOVB", rest.Sized(1), place)
		l.Move(l.update("SARQ", rest, number(8)), rest)
		l.Move(l.update("ADDQ", i, number(1)), i)
	})
	return operand{}
}

// gather reads the lanes that a node's argument numbers from base. The instruction clears its mask as it goes,
// so each one gets a new mask.
func (l *lowering) gather(n *ir.Node, base operand) operand {
	index, w := l.Value(n.Args[0]), width(n.Type.Bits)
	from := operand{Kind: machine.Memory, Class: machine.Vectors, Reg: base.Reg, Index: index.Reg, Scale: n.Type.Size(), Bytes: size(n)}
	zeros := l.Move(splat(ir.U8, 0).Sized(size(n)), l.like(n))
	if l.evex {
		return l.emit("VPGATHER"+w+w, 0, 0b100, from, l.Move(splat(ir.U64, 1<<n.Lanes-1).Sized(8), l.newMask()), zeros, l.like(n))
	}
	all := l.Move(constant(strings.Repeat("\xff", n.Bytes())).Sized(size(n)), l.like(n))
	return l.emit("VPGATHER"+w+w, 0, 0b100, all, from, zeros, l.like(n))
}

func (l *lowering) lookup(n *ir.Node) operand {
	index, bytes, w := l.Value(n.Args[0]), size(n), width(n.Type.Bits)
	switch {
	case len(n.Data) <= bytes && bytes >= 32 && (l.evex || n.Type == ir.F32):
		return l.op("VPERM"+w, l.held(constant(strings.Repeat(n.Data, bytes/len(n.Data))), bytes), index, l.like(n))
	case len(n.Data) == 2*bytes && l.evex:
		low, high := l.held(constant(n.Data[:bytes]), bytes), l.held(constant(n.Data[bytes:]), bytes)
		return l.emit("VPERMI2"+w, 0b1, 0b100, high, low, index, l.like(n))
	}
	return l.gather(n, l.Fixed(n.Data, func() operand { return l.inRegisters("LEAQ", constant(n.Data), l.newWord()) }))
}
