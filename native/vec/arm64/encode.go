package arm64

import (
	"encoding/binary"
	"math/bits"
	"strings"

	"ndops/native/vec/ir"
	"ndops/native/vec/machine"
)

// An encoder writes machine code. The constants follow it, and a return is a jump past them.
type encoder struct {
	code []uint32
	// slots is where the spills lie.
	slots      operand
	labels     map[int]int
	references []reference
	// formed is the address that the temporary register holds, if it holds one.
	formed operand
}

// A reference is the distance from an instruction to a label or a constant, which is filled in last.
type reference struct {
	at, label int
	data      string
}

const exit = -1 // the label after everything

// encode follows Go's internal calling convention, which has words in R0 and up. The scratch space
// holds the parameters, the result and then the spills.
func encode(f *ir.Function) (ir.Code, error) {
	p, err := compile(f)
	if err != nil {
		return ir.Code{}, err
	}
	e := &encoder{slots: operand{Reg: parameters, Number: (8*len(f.Params) + vectorBytes) &^ (vectorBytes - 1)}}
	parameter := func(i int) operand { return operand{Kind: machine.Memory, Reg: parameters, Number: 8 * i, Bytes: 8} }
	for i := range f.Params {
		e.access(store, operand{Reg: machine.Reg(1 + i)}, parameter(i))
	}
	e.program(p)
	e.access(load, operand{}, parameter(len(f.Params)))
	const ret = 0xd65f03c0
	code, err := binary.Append(nil, binary.LittleEndian, append(e.code, ret))
	return ir.Code{Bytes: code, ScratchBytes: e.slots.Number + p.SlotBytes}, err
}

func (e *encoder) program(p *machine.Program) {
	e.labels = map[int]int{}
	for _, in := range p.Code {
		e.instruction(in)
	}
	places := map[string]int{}
	for _, r := range e.references {
		if r.data != "" && places[r.data] == 0 {
			e.code = append(e.code, make([]uint32, -len(e.code)&3)...)
			places[r.data] = len(e.code)
			for data := r.data + strings.Repeat("\x00", -len(r.data)&(vectorBytes-1)); data != ""; data = data[4:] {
				e.put(binary.LittleEndian.Uint32([]byte(data[:4])))
			}
		}
	}
	e.labels[exit] = len(e.code)
	for _, r := range e.references {
		distance := uint32(either(r.data != "", places[r.data], e.labels[r.label]) - r.at)
		e.code[r.at] |= either(e.code[r.at] == jump, distance&(1<<26-1), distance&(1<<19-1)<<5)
	}
}

const jump, branch = 0x14000000, 0x54000000

// put adds an instruction with its destination and up to two sources, which have the same places in most.
func (e *encoder) put(word uint32, registers ...machine.Reg) {
	for i, r := range registers {
		word |= uint32(r) << []int{0, 5, 16}[i]
	}
	e.code = append(e.code, word)
}

func (e *encoder) refer(word uint32, r reference, registers ...machine.Reg) {
	r.at = len(e.code)
	e.references = append(e.references, r)
	e.put(word, registers...)
}

func (e *encoder) instruction(in *machine.Instruction) {
	var registers []machine.Reg // the destination, and then the sources
	var immediates []int
	var place, last operand
	for i, o := range in.Operands {
		switch last = o; {
		case o.Kind == machine.Immediate:
			immediates = append(immediates, o.Number)
		case o.InMemory():
			place = e.located(o)
		case in.Writes && i == len(in.Operands)-1:
			registers = append([]machine.Reg{o.Reg}, registers...)
		case in.Ties != 1<<i: // an overwritten source has no field of its own
			registers = append(registers, o.Reg)
		}
	}
	mnemonic, letter, onVectors := strings.Cut(in.Op, ".")
	switch size := strings.Index(sizeLetters, letter); {
	case in.Flow != machine.Next:
		e.flow(in)
	case in.Op == machine.Move:
		e.move(e.located(in.Operands[0]), e.located(last))
	case place.InMemory():
		e.onMemory(mnemonic, size, registers, immediates, place)
	case in.Op == choice: // the mask, the chosen bits or the others are overwritten
		if in.Ties != 1 {
			registers[1], registers[2] = registers[2], registers[1]
		}
		e.vector(map[uint8]string{1: "bsl", 2: "bif", 4: "bit"}[in.Ties], 0, registers, nil)
	case onVectors:
		e.vector(mnemonic, size, registers, immediates)
	default:
		e.word(in.Op, registers, immediates)
	}
	if in.Writes && last.Kind == machine.Register && last.Class == machine.Words && (last.Reg == e.formed.Reg || last.Reg == e.formed.Index) {
		e.formed = operand{}
	}
}

func (e *encoder) flow(in *machine.Instruction) {
	switch in.Flow {
	case machine.Place:
		e.labels[in.Label], e.formed = len(e.code), operand{}
	case machine.Branch:
		e.refer(branch|conditionCodes[in.Op[1:]], reference{label: in.Label})
	default:
		e.refer(jump, reference{label: either(in.Flow == machine.Return, exit, in.Label)})
	}
}

// vector encodes an instruction whose lanes have 2^size bytes.
func (e *encoder) vector(mnemonic string, size int, registers []machine.Reg, immediates []int) {
	o, found := vectorOpcodes[mnemonic]
	if !found {
		panic("arm64: no encoding for " + mnemonic)
	}
	immediates = append(immediates, 0, 0)
	laneBits, fields := 8<<size, 0
	switch o.layout {
	case sized:
		fields = size << 22
	case widening:
		fields = (size - 1) << 22
	case precision, lengthened:
		fields = size & 1 << 22
	case shortened:
		fields = (size - 1) << 22
	case leftShift:
		fields = (laneBits + immediates[0]) << 16
	case rightShift:
		fields = (2*laneBits - immediates[0]) << 16
	case longShift:
		fields = (laneBits/2 + immediates[0]) << 16
	case element:
		fields = (immediates[0]<<1|1)<<size<<16 | immediates[1]<<size<<11 | either(mnemonic == "umov" && size == 3, 1<<30, 0)
	case unsized:
		fields = immediates[0] << 11
	}
	e.put(o.bits|uint32(fields), registers...)
}

const zero = stack // the same number, where an instruction cannot name the stack

func (e *encoder) word(op string, registers []machine.Reg, immediates []int) {
	const setsFlags, selects, shiftsLeft, shiftsRight = 1 << 29, 0x9a800000, 0xd3400000, 0x9340fc00
	var flags uint32
	if op == "cmp" {
		op, flags, registers = "sub", setsFlags, append([]machine.Reg{zero}, registers...)
	}
	switch condition, isChoice := strings.CutPrefix(op, "csel"); {
	case isChoice:
		e.put(selects|conditionCodes[condition]<<12, registers...)
	case immediates == nil:
		e.put(wordOpcodes[op]|flags, registers...)
	case op == "lsl":
		e.put(shiftsLeft|uint32(-immediates[0]&63<<16|(63-immediates[0])<<10), registers...)
	case op == "asr":
		e.put(shiftsRight|uint32(immediates[0]<<16), registers...)
	default:
		e.put(addition(either(op == "add", immediates[0], -immediates[0]), op == "sub")|flags, registers...)
	}
}

// addition is the instruction that adds a small constant. For 0 it subtracts, if asked to.
func addition(n int, subtracts bool) uint32 {
	if n < 0 || n == 0 && subtracts {
		return 0xd1000000 | uint32(-n)<<10
	}
	return 0x91000000 | uint32(n)<<10
}

// number sets a word, 16 bits at a time. The first instruction fills the other bits with zeros or with ones.
func (e *encoder) number(n int, to machine.Reg) {
	const withZeros, withOnes, keeping = 0xd2800000, 0x92800000, 0xf2800000
	fill := n >> 63
	first := bits.TrailingZeros(uint(n^fill)) / 16 % 4
	e.put(either[uint32](n < 0, withOnes, withZeros)|uint32(first<<21|(n^fill)>>(16*first)&0xffff<<5), to)
	for part := first + 1; part < 4; part++ {
		if (n^fill)>>(16*part)&0xffff != 0 {
			e.put(keeping|uint32(part<<21|n>>(16*part)&0xffff<<5), to)
		}
	}
}
