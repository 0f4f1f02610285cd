package x86

import (
	"slices"
	"strings"

	"ndops/native/vec/machine"
)

func isRegister(o operand, class machine.Class) bool {
	return o.Kind == machine.Register && o.Class == class
}

// lookUp finds an instruction's row. Go's assembler has one name for some that have several, and several for some that have one.
func lookUp(op string, operands []operand) opcode {
	switch {
	case strings.HasPrefix(op, "VCVT"):
		op = strings.TrimRight(op, "XY")
	case op == "VPERMQ" && operands[0].Kind == machine.Immediate:
		op += "$"
	case strings.HasPrefix(op, "KMOV") && (isRegister(operands[0], machine.Words) || isRegister(operands[1], machine.Words)):
		op += "R"
	}
	o, found := opcodes()[op]
	if !found {
		panic("x86: no encoding for " + op)
	}
	return o
}

// vector encodes an instruction that has a VEX or an EVEX prefix. It takes the shorter one if it can.
func (e *encoder) vector(op string, operands []operand) {
	op, zeroing := strings.CutSuffix(op, ".Z")
	o := lookUp(op, operands)
	evex, bytes := o.flags&onlyEVEX != 0, blockBytes
	for _, x := range operands {
		evex = evex || x.Class == machine.Vectors && max(x.Reg, x.Index) >= 16 || isRegister(x, machine.Masks) && op[0] == 'V'
		bytes = max(bytes, x.Bytes)
	}
	evex = evex || bytes == widestVector

	// The operands that have a byte or a field of their own are taken out first.
	var trailer []byte
	var mask machine.Reg
	if operands[0].Kind == machine.Immediate {
		trailer, operands = []byte{byte(operands[0].Number)}, operands[1:]
	}
	if at := len(operands) - 2; op[0] == 'V' && isRegister(operands[at], machine.Masks) {
		mask = operands[at].Reg
		operands = slices.Delete(operands, at, at+1)
	}
	if len(operands) == 4 {
		trailer, operands = []byte{byte(operands[0].Reg << 4)}, operands[1:]
	}

	rm, reg, code := operands[0], operands[len(operands)-1], o.code
	var middle machine.Reg
	if len(operands) == 3 {
		middle = operands[1].Reg
	}
	switch {
	case o.store != 0 && (reg.InMemory() || isRegister(reg, machine.Words)):
		rm, reg, code = reg, rm, o.store
		if op[0] == 'K' && rm.Kind == machine.Register {
			rm, reg = reg, rm
		}
	case o.flags&storeForm != 0:
		rm, reg = reg, rm
	case o.flags&hasDigit != 0:
		middle, reg.Reg = reg.Reg, machine.Reg(o.digit)
	case o.flags&swapped != 0 && len(operands) == 3:
		rm, middle = operands[1], operands[0].Reg
	}

	x, b := extension(rm)
	r, v, unit := byte(reg.Reg>>3&1), byte(middle&15), 1
	w := either[byte](o.flags&wide != 0 || evex && o.flags&wideEVEX != 0, 0x80, 0)
	length := either[byte](o.flags&long != 0, 1, byte(bytes/32))
	switch {
	case evex:
		upper := byte(middle >> 4)
		if unit = rm.Bytes; rm.Kind == machine.Memory && rm.Class == machine.Vectors { // a gather
			upper, unit = byte(rm.Index>>4), rm.Scale
		}
		e.bytes(0x62, ^(r<<7|x<<6|b<<5|byte(reg.Reg>>4)<<4)&0xf0|o.table, w|^v&15<<3|4|o.prefix,
			either[byte](zeroing, 0x80, 0)|length<<5|^upper&1<<3|byte(mask))
	case x|b|w == 0 && o.table == 1:
		e.bytes(0xc5, ^r&1<<7|^v&15<<3|length<<2|o.prefix)
	default:
		e.bytes(0xc4, ^(r<<7|x<<6|b<<5)&0xe0|o.table, w|^v&15<<3|length<<2|o.prefix)
	}
	e.bytes(code)
	e.modRM(reg.Reg, rm, unit)
	e.bytes(trailer...)
}
