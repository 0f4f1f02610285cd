package x86

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"

	"ndops/native/vec/ir"
	"ndops/native/vec/machine"
)

// Go's internal calling convention has words in these registers, the goroutine in R14 and zeros in X15.
var parameterRegisters = []machine.Reg{ax, bx, cx, di, si, r8, r9, r10, r11}

// An encoder writes machine code. AX holds the address of the scratch space, which has the parameters, the result
// and then the spills. The constants follow the code.
type encoder struct {
	code      []byte
	slots     int // where they start in the scratch space
	labels    map[int]int
	jumps     []reference
	constants []reference
}

// A reference is a distance of four bytes that is filled in last. It is counted from the end of its instruction.
type reference struct {
	at, end int
	label   int
	data    string
}

func encode(f *ir.Function) (ir.Code, error) {
	p, err := compile(f, ax, r14)
	if err != nil {
		return ir.Code{}, err
	}
	e := &encoder{slots: (8*len(f.Params) + widestVector) &^ (widestVector - 1), labels: map[int]int{}}
	word := func(r machine.Reg) operand { return operand{Reg: r, Bytes: 8} }
	parameter := func(i int) operand { return operand{Kind: machine.Parameter, Number: i, Bytes: 8} }
	for i := range f.Params {
		e.instruction(&instruction{Op: "MOVQ", Operands: []operand{word(parameterRegisters[1+i]), parameter(i)}})
	}
	for _, in := range p.Code {
		if in.Flow == machine.Return {
			x15 := operand{Class: machine.Vectors, Reg: 15, Bytes: blockBytes}
			e.instruction(&instruction{Op: "VPXOR", Operands: []operand{x15, x15, x15}})
			e.instruction(&instruction{Op: "MOVQ", Operands: []operand{parameter(len(f.Params)), word(ax)}})
		}
		e.instruction(in)
	}
	e.link()
	return ir.Code{Bytes: e.code, ScratchBytes: e.slots + p.SlotBytes + widestVector}, nil
}

// link appends the constants, and fills in every reference.
func (e *encoder) link() {
	const breakpoint = 0xcc
	e.code = append(e.code, slices.Repeat([]byte{breakpoint}, -len(e.code)&(widestVector-1))...)
	places := map[string]int{}
	for _, r := range e.constants {
		if places[r.data] == 0 {
			places[r.data], e.code = len(e.code), append(e.code, padded(r.data)...)
		}
		binary.LittleEndian.PutUint32(e.code[r.at:], uint32(places[r.data]-r.end))
	}
	for _, r := range e.jumps {
		binary.LittleEndian.PutUint32(e.code[r.at:], uint32(e.labels[r.label]-r.end))
	}
}

func (e *encoder) bytes(bytes ...byte) { e.code = append(e.code, bytes...) }
func (e *encoder) int32(n int)         { e.code = binary.LittleEndian.AppendUint32(e.code, uint32(n)) }

func isByte(n int) bool { return n == int(int8(n)) }

var conditionCodes = map[string]byte{"EQ": 4, "NE": 5, "LT": 12, "GE": 13, "LE": 14, "GT": 15}

func (e *encoder) instruction(in *instruction) {
	operands, pending := slices.Clone(in.Operands), len(e.constants)
	for i, o := range operands {
		if o.Kind == machine.Slot || o.Kind == machine.Parameter {
			operands[i] = operand{Kind: machine.Memory, Reg: ax, Number: either(o.Kind == machine.Slot, e.slots+o.Number, 8*o.Number), Bytes: o.Bytes}
		}
	}
	switch {
	case in.Flow == machine.Place:
		e.labels[in.Label] = len(e.code)
	case in.Flow == machine.Jump || in.Flow == machine.Branch:
		e.bytes(either(in.Flow == machine.Jump, []byte{0xe9}, []byte{0x0f, 0x80 + conditionCodes[in.Op[1:]]})...)
		e.jumps = append(e.jumps, reference{at: len(e.code), end: len(e.code) + 4, label: in.Label})
		e.int32(0)
	case in.Flow == machine.Return:
		e.bytes(0xc3)
	case in.Op == "VZEROUPPER":
		e.bytes(0xc5, 0xf8, 0x77)
	case in.Op[0] == 'V' || in.Op[0] == 'K' || opcodes()[in.Op].flags != 0:
		e.vector(in.Op, operands)
	default:
		e.legacy(in.Op, operands)
	}
	if len(e.constants) > pending {
		e.constants[pending].end = len(e.code)
	}
}

// extension gives the bits X and B, which extend the numbers of the index and the base, or of a register.
func extension(rm operand) (x, b byte) {
	if rm.Kind == machine.Register {
		return byte(rm.Reg >> 4), byte(rm.Reg >> 3 & 1)
	}
	return byte(rm.Index>>3&1) * either[byte](rm.Scale != 0, 1, 0), byte(rm.Reg >> 3 & 1)
}

// modRM writes the operands: a register or a digit, and a register or memory. A short offset counts in units.
func (e *encoder) modRM(reg machine.Reg, rm operand, unit int) {
	const indexed, relative = 4, 5
	field := byte(reg&7) << 3
	switch rm.Kind {
	case machine.Register:
		e.bytes(0xc0 | field | byte(rm.Reg&7))
		return
	case machine.Constant:
		e.bytes(field | relative)
		e.constants = append(e.constants, reference{at: len(e.code), data: rm.Data})
		e.int32(0)
		return
	}
	base, mode := byte(rm.Reg&7), byte(0x80)
	if rm.Number == 0 && base != relative {
		mode = 0
	} else if rm.Number%unit == 0 && isByte(rm.Number/unit) {
		mode = 0x40
	}
	switch {
	case rm.Scale != 0:
		e.bytes(mode|field|indexed, byte(bits.TrailingZeros(uint(rm.Scale)))<<6|byte(rm.Index&7)<<3|base)
	case base == indexed:
		e.bytes(mode|field|indexed, indexed<<3|base)
	default:
		e.bytes(mode | field | base)
	}
	if mode == 0x40 {
		e.bytes(byte(rm.Number / unit))
	} else if mode == 0x80 {
		e.int32(rm.Number)
	}
}

// legacy encodes an instruction on word registers.
func (e *encoder) legacy(op string, operands []operand) {
	first, last := operands[0], operands[len(operands)-1]
	// write takes the prefix REX.W or 0, the codes, and the operands of modRM.
	write := func(rex byte, reg machine.Reg, rm operand, codes ...byte) {
		x, b := extension(rm)
		if rex |= byte(reg>>3)<<2 | x<<1 | b; rex != 0 {
			e.bytes(0x40 | rex)
		}
		e.bytes(codes...)
		e.modRM(reg, rm, 1)
	}
	const w = 8
	withNumber := func(reg machine.Reg, rm operand, n int, short, long byte) {
		if write(w, reg, rm, either(isByte(n), short, long)); isByte(n) {
			e.bytes(byte(n))
		} else {
			e.int32(n)
		}
	}
	if op == "CMPQ" { // Go's assembler writes its operands in the other order
		first, last = last, first
	}
	loads := map[string][]byte{
		"LEAQ": {0x8d}, "IMULQ": {0x0f, 0xaf}, "MOVLQSX": {0x63},
		"MOVBQZX": {0x0f, 0xb6}, "MOVWQZX": {0x0f, 0xb7}, "MOVBQSX": {0x0f, 0xbe}, "MOVWQSX": {0x0f, 0xbf},
	}
	arithmetic := slices.Index([]string{"ADDQ", "ORQ", "", "", "ANDQ", "SUBQ", "XORQ", "CMPQ"}, op)
	switch {
	case arithmetic >= 0 && first.Kind == machine.Immediate:
		withNumber(machine.Reg(arithmetic), last, first.Number, 0x83, 0x81)
	case arithmetic >= 0 && first.InMemory():
		write(w, last.Reg, first, byte(8*arithmetic+3))
	case arithmetic >= 0:
		write(w, first.Reg, last, byte(8*arithmetic+1))
	case loads[op] != nil:
		write(w, last.Reg, first, loads[op]...)
	case op == "MOVQ" && first.Kind == machine.Immediate:
		e.bytes(0x48|byte(last.Reg>>3), 0xb8|byte(last.Reg&7))
		e.code = binary.LittleEndian.AppendUint64(e.code, uint64(first.Number))
	case op == "MOVQ" && first.InMemory(), op == "MOVLQZX":
		write(either[byte](op == "MOVQ", w, 0), last.Reg, first, 0x8b)
	case op == "MOVQ" || op == "MOVL":
		write(either[byte](op == "MOVQ", w, 0), first.Reg, last, 0x89)
	case op == "MOVW":
		e.bytes(0x66)
		write(0, first.Reg, last, 0x89)
	case op == "MOVB": // without a REX prefix, the numbers of SI and DI would mean other bytes
		write(either[byte](first.Reg >= sp, 0x40, 0), first.Reg, last, 0x88)
	case op == "IMUL3Q":
		withNumber(last.Reg, operands[1], first.Number, 0x6b, 0x69)
	case op == "SHLQ" || op == "SARQ":
		write(w, either[machine.Reg](op == "SHLQ", 4, 7), last, 0xc1)
		e.bytes(byte(first.Number))
	case op == "POPCNTQ" || op == "TZCNTQ":
		e.bytes(0xf3)
		write(w, last.Reg, first, 0x0f, either[byte](op == "POPCNTQ", 0xb8, 0xbc))
	case strings.HasPrefix(op, "CMOVQ"):
		write(w, last.Reg, first, 0x0f, 0x40+conditionCodes[op[5:]])
	case op == "PREFETCHT0" || op == "PREFETCHT1":
		write(0, machine.Reg(op[9]-'0'+1), first, 0x0f, 0x18)
	default:
		panic("x86: no encoding for " + op)
	}
}
