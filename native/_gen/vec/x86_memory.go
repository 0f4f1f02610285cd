package vec

import (
	"bytes"
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"ndops/native/_gen/emit"
	"ndops/native/kernel"
)

// An x86 writes one kernel for AVX2 or AVX-512. The widest type in the formula fills a register,
// and narrower ones have as many lanes in a smaller register.
type x86 struct {
	*emit.Asm
	avx512 bool
	lanes  int
	args   reg.Register
	giveUp operand.LabelRef // where a map goes on meeting a hard lane
	spill  *operand.Mem
}

func newX86(a *emit.Asm, graphs ...*Graph) *x86 {
	widest := 1
	for _, g := range graphs {
		for _, n := range g.live() {
			widest = max(widest, n.typ.Size())
		}
	}
	x := &x86{Asm: a, avx512: graphs[0].isa == kernel.AVX512, lanes: 32 / widest}
	if x.avx512 {
		x.lanes *= 2
	}
	x.args = a.Load(a.Param("a"), a.GP64())
	return x
}

func (x *x86) either(avx2, avx512 string) string {
	if x.avx512 {
		return avx512
	}
	return avx2
}

// field is the address of a field of kernel.Args, or of its element i.
func (x *x86) field(offset uintptr, i int) operand.Mem {
	return operand.Mem{Base: x.args, Disp: int(offset) + 8*i}
}

func (x *x86) word(source operand.Op) reg.GPVirtual {
	r := x.GP64()
	x.MOVQ(source, r)
	return r
}

func (x *x86) vector(t Type) reg.Register {
	switch size := x.lanes * t.Size(); {
	case t.Kind == mask && x.avx512:
		return x.K()
	case size == 64:
		return x.ZMM()
	case size == 32:
		return x.YMM()
	}
	return x.XMM()
}

// move is the opcode that loads or stores exactly size bytes.
func move(size int) string {
	if size < 16 {
		return "VMOV" + width(8*size)
	}
	return "VMOVUPS"
}

func maskedMove(t Type) string { return fmt.Sprint("VMOVDQU", t.Bits) }

func (x *x86) load(t Type, address operand.Mem, r reg.Register) {
	x.Op(move(x.lanes*t.Size()), address, r)
}

func (x *x86) store(t Type, r reg.Register, address operand.Mem) {
	x.Op(move(x.lanes*t.Size()), r, address)
}

func (x *x86) loadSplat(address operand.Mem, r reg.Register) { x.Op("VPBROADCASTQ", address, r) }

func (x *x86) broadcast(t Type, address operand.Mem) reg.Register {
	r := x.vector(t)
	x.Op("VPBROADCAST"+width(t.Bits), address, r)
	return r
}

func (x *x86) storeFirstLane(t Type, r reg.Register, address operand.Mem) {
	if low := r.(reg.Vec).AsX(); t.Bits < 32 {
		x.Op("VPEXTR"+width(t.Bits), immediate(0), low, address)
	} else {
		x.Op(move(t.Size()), low, address)
	}
}

// shiftDown moves lane i+distance to lane i, for the lanes below distance.
func (x *x86) shiftDown(t Type, r reg.Register, distance int) reg.Register {
	result := x.vector(t)
	switch size := distance * t.Size(); {
	case size < 16:
		x.Op("VPSRLDQ", immediate(size), r, result)
	case x.avx512:
		x.Op("VALIGNQ", immediate(size/8), r, r, result)
	default:
		x.Op("VPERM2I128", immediate(1), r, r, result)
	}
	return result
}

func (x *x86) jumpIfAny(lanes reg.Register, target operand.LabelRef) {
	if x.avx512 {
		x.KORTESTQ(lanes, lanes)
	} else {
		x.VPTEST(lanes, lanes)
	}
	x.JNE(target)
}

// A partial is the first count lanes of a vector, with 0 < count ≤ lanes. It touches no other memory.
type partial struct {
	*x86
	count reg.Register
	masks map[int]reg.Register
}

func (x *x86) partial(count reg.Register) partial { return partial{x, count, map[int]reg.Register{}} }

func (p partial) mask(t Type) reg.Register {
	key := t.Size()
	if p.avx512 {
		key = 0
	}
	if p.masks[key] != nil {
		return p.masks[key]
	}
	result, word := p.vector(Type{mask, t.Bits}), p.GP64()
	if p.avx512 {
		p.MOVQ(operand.I32(-1), word)
		p.BZHIQ(p.count, word, word)
		p.KMOVQ(word, result)
	} else {
		// A window slides over 32 bytes of ones followed by zeros.
		back := p.word(p.count)
		p.NEGQ(back)
		p.LEAQ(p.Data(append(bytes.Repeat([]byte{0xff}, 32), make([]byte, 32)...)), word)
		p.Op("VMOVUPS", operand.Mem{Base: word, Disp: 32, Index: back, Scale: uint8(t.Size())}, result)
	}
	p.masks[key] = result
	return result
}

func (p partial) load(t Type, address operand.Mem, r reg.Register) {
	switch {
	case p.avx512:
		p.Op(maskedMove(t)+".Z", address, p.mask(t), r)
	case t.Bits >= 32:
		p.Op("VPMASKMOVD", address, p.mask(t), r)
	default:
		// A load waits for the stores of a copy, so whole words of 32 bits are masked instead.
		mask, odd, done := p.mask(t), p.NewLabel("odd"), p.NewLabel("loaded")
		p.TESTQ(operand.U32(4/t.Size()-1), p.count)
		p.JNE(odd)
		p.Op("VPMASKMOVD", address, mask, r)
		p.JMP(done)
		p.Place(odd)
		p.copy(t, address, p.buffer())
		p.x86.load(t, p.buffer(), r)
		p.Place(done)
	}
}

func (p partial) store(t Type, r reg.Register, address operand.Mem) {
	switch {
	case p.avx512:
		p.Op(maskedMove(t), r, p.mask(t), address)
	case t.Bits >= 32:
		p.Op("VPMASKMOVD", r, p.mask(t), address)
	default:
		p.x86.store(t, r, p.buffer())
		p.copy(t, p.buffer(), address)
	}
}

// storer stores whole vectors, or only the lanes of a tail.
func (x *x86) storer(tail *partial) func(Type, reg.Register, operand.Mem) {
	if tail == nil {
		return x.store
	}
	return tail.store
}

// buffer is a vector on the stack, for lanes that AVX2 cannot mask.
func (x *x86) buffer() operand.Mem {
	if x.spill == nil {
		local := x.AllocLocal(32)
		x.spill = &local
	}
	return *x.spill
}

// copy moves the lanes between memory and the buffer, from the last down: by words if they fill one.
func (p partial) copy(t Type, from, to operand.Mem) {
	if to.Index != nil { // the loop needs the index for itself
		base := p.GP64()
		p.LEAQ(to, base)
		to = at(base)
	}
	i, element, again := p.word(p.count), p.GP64(), p.NewLabel("copy")
	before := func(m operand.Mem, bytes int) operand.Mem { return m.Idx(i, uint8(t.Size())).Offset(-bytes) }
	nth := func(m operand.Mem) operand.Mem { return before(m, t.Size()) }
	if perWord := operand.U8(8 / t.Size()); p.lanes*t.Size() > 8 {
		words, done := p.NewLabel("words"), p.NewLabel("copied")
		defer p.Place(done)
		p.CMPQ(i, perWord)
		p.JL(again)
		p.Place(words)
		p.MOVQ(before(from, 8), element)
		p.MOVQ(element, before(to, 8))
		p.SUBQ(perWord, i)
		p.CMPQ(i, perWord)
		p.JG(words)
		p.MOVQ(from, element)
		p.MOVQ(element, to)
		p.JMP(done)
	}
	p.Place(again)
	p.Op("MOV"+width(t.Bits)+"QZX", nth(from), element)
	if t.Bits == 8 {
		p.MOVB(element.As8L(), nth(to))
	} else {
		p.MOVW(element.As16(), nth(to))
	}
	p.DECQ(i)
	p.JNE(again)
}
