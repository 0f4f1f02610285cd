package x86

import (
	"slices"

	"ndops/native/vec/ir"
)

func unpackSuffix(bytes int) string {
	return map[int]string{1: "BW", 2: "WD", 4: "DQ", 8: "QDQ"}[bytes]
}

// broadcast fills a vector with the low bits of a word.
func (l *lowering) broadcast(t ir.Type, word operand, bytes int) operand {
	return l.inRegisters("VPBROADCAST"+width(t.Bits), l.inRegisters("VMOVQ", word, l.newVector(blockBytes)), l.newVector(bytes))
}

func (l *lowering) rearrange(n *ir.Node) operand {
	x := l.Values(n.Args)
	switch n.Op {
	case ir.Splat:
		return l.broadcast(n.Type, x[0], size(n))
	case ir.ShuffleBytes:
		return l.op("VPSHUFB", x[1], x[0], l.like(n))
	case ir.Compress: // on AMD's processors, the form that zeroes lanes waits for its destination all the same
		return l.emit("VPCOMPRESS"+width(n.Type.Bits), 0, 0b100, x[0], x[1], x[2], l.like(n))
	case ir.Permute:
		index := x[1]
		if n.Type.Bits == 32 || l.evex {
			return l.op("VPERM"+width(n.Type.Bits), x[0], index, l.like(n))
		}
		// Lane i of 64 bits is lanes 2i and 2i+1 of 32.
		const lowWordTwice = 0b10_10_00_00
		index = l.op("VPSHUFD", number(lowWordTwice), l.commutative("VPADDD", index, index, l.like(n)), l.like(n))
		return l.op("VPERMD", x[0], l.commutative("VPOR", l.held(splat(ir.U64, 1<<32), size(n)), index, l.like(n)), l.like(n))
	}
	bytes, lane, lanes := max(size(n), size(n.Args[0])), n.Type.Size(), n.Args[0].Lanes
	s := shuffle{l, [2]operand{l.Alias(n.Args[0]).Sized(bytes), l.Alias(n.Args[1]).Sized(bytes)}, slices.Repeat([]int{anyByte}, bytes)}
	for i, from := range n.Pattern {
		for k := 0; k < lane && from >= 0; k++ {
			s.want[i*lane+k] = either(n.Args[from/lanes].IsConst(0), zeroByte, from/lanes*bytes+from%lanes*lane+k)
		}
	}
	return s.lower().Sized(size(n))
}

// A shuffle says which byte of two vectors each byte of a result wants. Those of the second are numbered after the first's.
type shuffle struct {
	*lowering
	sources [2]operand
	want    []int
}

const anyByte, zeroByte = -1, -2

// A form is an instruction that rearranges bytes, with so many immediates to choose from.
// Byte i of its result is byte from(immediate, i) of its sources, or zeroByte.
type form struct {
	op                  string
	sources, immediates int
	from                func(immediate, i int) int
}

// forms lists the instructions that need no constant and suit vectors of n bytes, the quickest first.
func (l *lowering) forms(n int) []form {
	field := func(immediate, place int) int { return immediate >> (place % 4 * 2) & 3 }
	shift := func(by, i int) int { return either(0 <= i%16+by && i%16+by < 16, i+by, zeroByte) }
	forms := []form{
		{"VPSHUFD", 1, 256, func(m, i int) int { return i&^15 + field(m, i/4)*4 + i%4 }},
		{"VPSRLDQ", 1, 16, shift},
		{"VPSLLDQ", 1, 16, func(by, i int) int { return shift(-by, i) }},
	}
	if !l.evex {
		forms = append(forms, form{"VPBLENDD", 2, 256, func(m, i int) int { return m>>(i/4)&1*n + i }})
	}
	for _, lane := range []int{8, 4, 2, 1} {
		for half, letter := range []string{"L", "H"} {
			forms = append(forms, form{"VPUNPCK" + letter + unpackSuffix(lane), 2, 0, func(_, i int) int {
				return i/lane%2*n + i&^15 + half*8 + i%16/lane/2*lane + i%lane
			}})
		}
	}
	forms = append(forms, form{"VSHUFPS", 2, 256, func(m, i int) int { return i/8%2*n + i&^15 + field(m, i/4)*4 + i%4 }})
	switch {
	case n == 64:
		forms = append(forms, form{"VSHUFI64X2", 2, 256, func(m, i int) int { return i/32*n + field(m, i/16)*16 + i%16 }})
	case n == 32 && l.evex:
		forms = append(forms, form{"VSHUFI64X2", 2, 4, func(m, i int) int { return i/16*n + m>>(i/16)&1*16 + i%16 }})
	case n == 32:
		forms = append(forms, form{"VPERM2I128", 2, 256, func(m, i int) int {
			return either(m>>(i/16*4)&8 != 0, zeroByte, m>>(i/16*4)&3*16+i%16)
		}})
	}
	if n > blockBytes {
		forms = append(forms, form{"VPERMQ", 1, 256, func(m, i int) int { return i&^31 + field(m, i/8)*8 + i%8 }})
	}
	return forms
}

// matches reports whether a result whose byte i is from(i) is the wanted one.
func (s shuffle) matches(from func(i int) int) bool {
	for i, want := range s.want {
		if want != anyByte && want != from(i) {
			return false
		}
	}
	return true
}

// single emits the shuffle as one instruction that needs no constant, or as none, if there is such a way.
func (s shuffle) single() (result operand, found bool) {
	n := len(s.want)
	for k, source := range s.sources {
		if s.matches(func(i int) int { return k*n + i }) {
			return source, true
		}
		for first := blockBytes; first < n; first += blockBytes {
			bytes := first & -first
			if s.matches(func(i int) int { return either(i < bytes, k*n+first+i, anyByte) }) {
				return s.inRegisters(s.block("EXTRACT", bytes), number(first/bytes), source, s.newVector(bytes)).Sized(n), true
			}
		}
		for _, t := range []ir.Type{ir.U64, ir.U32, ir.U16, ir.U8} {
			if s.matches(func(i int) int { return k*n + i%t.Size() }) {
				return s.inRegisters("VPBROADCAST"+width(t.Bits), source.Sized(blockBytes), s.newVector(n)), true
			}
		}
	}
	for _, f := range s.forms(n) {
		for _, order := range [][2]int{{0, 0}, {1, 1}, {0, 1}, {1, 0}}[:2*f.sources] {
			for immediate := range max(1, f.immediates) {
				if !s.matches(func(i int) int {
					from := f.from(immediate, i)
					return either(from < 0, from, order[max(from, 0)/n]*n+from%n)
				}) {
					continue
				}
				operands := []operand{s.sources[order[1]], s.sources[order[0]], s.newVector(n)}[2-f.sources:]
				if f.immediates > 0 {
					operands = slices.Insert(operands, 0, number(immediate))
				}
				return s.inRegisters(f.op, operands...), true
			}
		}
	}
	return operand{}, false
}

// in gives the lane that each lane of the result takes, if lanes of so many bytes move whole and none is zero.
func (s shuffle) in(lane int) (lanes []uint64, whole bool) {
	lanes = make([]uint64, len(s.want)/lane)
	for i, want := range s.want {
		if want >= 0 {
			lanes[i/lane] = uint64(want / lane)
		}
	}
	return lanes, s.matches(func(i int) int { return int(lanes[i/lane])*lane + i%lane })
}

// only is the shuffle whose wanted bytes are changed by a function.
func (s shuffle) only(change func(i, want int) int) shuffle {
	s.want = slices.Clone(s.want)
	for i, want := range s.want {
		s.want[i] = change(i, want)
	}
	return s
}

// lower emits the cheapest way that it knows. It splits a hard shuffle into easier ones.
func (s shuffle) lower() operand {
	if result, found := s.single(); found {
		return result
	}
	n := len(s.want)
	first, second := slices.ContainsFunc(s.want, func(want int) bool { return 0 <= want && want < n }), slices.Max(s.want) >= n
	one := s.sources[either(first, 0, 1)]
	if !(first && second) && s.matches(func(i int) int { return either(s.want[i] < 0 || s.want[i]%n/16 == i/16, s.want[i], anyByte) }) {
		order := make([]byte, n)
		for i, want := range s.want {
			order[i] = byte(either(want < 0, 0x80, want%16))
		}
		return s.op("VPSHUFB", s.held(constant(string(order)), n), one, s.newVector(n))
	}
	// On AMD's processors a general permutation takes longer than moving blocks, and then bytes within them.
	if result, found := s.byBlocks(); !s.evex && found {
		return result()
	}
	if result, found := s.byIndices(first && second, one); found {
		return result
	}
	if result, found := s.byBlocks(); found {
		return result()
	}
	// The bytes that come from one source, or else the same distance away, are a shuffle of their own.
	class := func(i int) int {
		return either(s.want[i] < 0, s.want[i], either(first && second, s.want[i]/n, (s.want[i]/16-i/16)&3))
	}
	taken := class(slices.Index(s.want, slices.Max(s.want)))
	some := s.only(func(i, want int) int { return either(class(i) == taken, want, anyByte) })
	rest := s.only(func(i, want int) int { return either(class(i) == taken, anyByte, want) })
	return s.choose(some, rest)
}

// byBlocks returns a function that first gives each block of the result the one block that it draws on, if there is one.
func (s shuffle) byBlocks() (result func() operand, found bool) {
	blocks := slices.Repeat([]int{anyByte}, len(s.want)/16)
	for i, want := range s.want {
		if want >= 0 && blocks[i/16] >= 0 && blocks[i/16] != want&^15 {
			return nil, false
		}
		if want >= 0 || blocks[i/16] == anyByte {
			blocks[i/16] = either(want >= 0, want&^15, either(s.evex, anyByte, want))
		}
	}
	return func() operand {
		moved := s.only(func(i, _ int) int { return either(blocks[i/16] < 0, blocks[i/16], blocks[i/16]+i%16) }).lower()
		s = s.only(func(i, want int) int {
			return either(want >= 0, i&^15+want%16, either(want == zeroByte && blocks[i/16] == zeroByte, anyByte, want))
		})
		if s.sources = [2]operand{moved, moved}; slices.Contains(blocks, zeroByte) {
			s = s.repeatOver(blocks)
		}
		return s.lower()
	}, len(s.want) > 16
}

// repeatOver makes the blocks that are already zero take the same bytes of themselves as the other block does.
// No instruction can then mistake them for bytes that do not matter.
func (s shuffle) repeatOver(blocks []int) shuffle {
	other := s.want
	return s.only(func(i, want int) int {
		return either(blocks[i/16] != zeroByte, want, either(other[i^16] < 0, zeroByte, other[i^16]^16))
	})
}

// byIndices emits a permutation by a constant vector of indices, if the bytes move in lanes that have one.
func (s shuffle) byIndices(both bool, one operand) (result operand, found bool) {
	n := len(s.want)
	if slices.Contains(s.want, zeroByte) && s.evex && !both {
		zeros := s.held(splat(ir.U8, 0), n)
		s = s.only(func(i, want int) int { return either(want == zeroByte, n+i, either(want < 0, want, want%n)) })
		s.sources, both = [2]operand{one, zeros}, true
	}
	for _, t := range either(s.evex, []ir.Type{ir.U32, ir.U16}, []ir.Type{ir.U32}) {
		lanes, whole := s.in(t.Size())
		if !whole || both && !s.evex {
			continue
		}
		indices := s.held(constant(t.Pack(lanes...)), n)
		if both {
			return s.emit("VPERMT2"+width(t.Bits), 0b1, 0b100, s.sources[1], indices, s.sources[0], s.newVector(n)), true
		}
		return s.op("VPERM"+width(t.Bits), one, indices, s.newVector(n)), true
	}
	return operand{}, false
}

// choose emits two shuffles, and takes the bytes that the first wants from it.
func (s shuffle) choose(some, rest shuffle) operand {
	n, a, b := len(s.want), some.lower(), rest.lower()
	blend := shuffle{s.lowering, [2]operand{a, b}, s.want}.only(func(i, want int) int {
		return either(some.want[i] != anyByte, i, either(want == anyByte, anyByte, n+i))
	})
	if result, found := blend.single(); found {
		return result
	}
	bytes, bits := make([]byte, n), uint64(0)
	for i, want := range some.want {
		if want != anyByte {
			bytes[i], bits = 0xff, bits|1<<i
		}
	}
	if s.evex {
		return s.op("VPBLENDMB", a, b, s.heldMask(bits), s.newVector(n))
	}
	return s.emit("VPBLENDVB", 0b10, 0, s.held(constant(string(bytes)), n), a, b, s.newVector(n))
}
