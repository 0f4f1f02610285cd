package arm64

import (
	"math/bits"
	"strings"

	"ndops/native/vec/machine"
)

// located turns a slot or a parameter into an address.
func (e *encoder) located(o operand) operand {
	switch o.Kind {
	case machine.Slot:
		o.Kind, o.Reg, o.Number = machine.Memory, e.slots.Reg, e.slots.Number+o.Number
	case machine.Parameter:
		o.Kind, o.Reg, o.Number = machine.Memory, parameters, 8*o.Number
	}
	return o
}

// The ways to access memory, by their field in an instruction. A signed load of eight bytes is a prefetch.
const store, load, signedLoad = 0, 1, 2

func (e *encoder) move(from, to operand) {
	const clear, loadConstant = 0x6f00e400, 0x9c000000
	switch {
	case from.Kind == machine.Immediate:
		e.number(from.Number, to.Reg)
	case from.Kind == machine.Constant && strings.Trim(from.Data, "\x00") == "":
		e.put(clear, to.Reg)
	case from.Kind == machine.Constant:
		e.refer(loadConstant, reference{data: from.Data}, to.Reg)
	case from.InMemory():
		e.access(load, to, from)
	case to.InMemory():
		e.access(store, from, to)
	case to.Class == machine.Vectors:
		e.put(vectorOpcodes["orr"].bits, to.Reg, from.Reg, from.Reg)
	default:
		e.put(wordOpcodes["orr"], to.Reg, zero, from.Reg)
	}
}

// onMemory encodes an instruction with an address, other than a move.
func (e *encoder) onMemory(mnemonic string, size int, registers []machine.Reg, immediates []int, place operand) {
	const addressOf, spreads, storesLane, loadsLane = 0x10000000, 0x4d40c000, 0x0d000000, 0x0d400000
	switch mnemonic {
	case "adr":
		e.refer(addressOf, reference{data: place.Data}, registers[0])
	case "address":
		e.put(addition(0, false), registers[0], e.plain(place))
	case "prfm":
		e.access(signedLoad, operand{Reg: machine.Reg(immediates[0])}, place)
	case "ld1r":
		e.put(spreads|uint32(size<<10), registers[0], e.plain(place))
	case "ld1", "st1":
		first := immediates[0] << size
		fields := first>>3<<30 | first&7<<10 | []int{0, 0x4000, 0x8000, 0x8400}[size]
		e.put(either[uint32](mnemonic == "ld1", loadsLane, storesLane)|uint32(fields), registers[0], e.plain(place))
	default:
		e.access(map[string]uint32{"str": store, "ldr": load, "ldrs": signedLoad}[mnemonic], operand{Reg: registers[0]}, place)
	}
}

// access loads or stores a register. An instruction takes an index or an offset, but not both.
func (e *encoder) access(way uint32, register, place operand) {
	const scaled, unscaled, indexed, ofVector, wholeVector = 0x39000000, 0x38000000, 0x38206800, 1 << 26, 1 << 23
	size := bits.TrailingZeros(uint(place.Bytes))
	word := uint32(size&3)<<30 | way<<22 | either[uint32](register.Class == machine.Vectors, ofVector, 0) | either[uint32](size == 4, wholeVector, 0)
	switch offset := place.Number; {
	case offset == 0 && (place.Scale == 1 || place.Scale == place.Bytes):
		e.put(indexed|word|either[uint32](place.Scale > 1, 1<<12, 0), register.Reg, place.Reg, place.Index)
	case offset >= 0 && offset%place.Bytes == 0 && offset>>size <= largestImmediate:
		e.put(scaled|word|uint32(offset>>size<<10), register.Reg, e.withoutOffset(place))
	case -256 <= offset && offset < 256:
		e.put(unscaled|word|uint32(offset&511<<12), register.Reg, e.withoutOffset(place))
	default:
		e.put(scaled|word, register.Reg, e.plain(place))
	}
}

func (e *encoder) withoutOffset(place operand) machine.Reg {
	place.Number = 0
	return e.plain(place)
}

// plain gives a register that holds an address: its base, or else the temporary one.
func (e *encoder) plain(place operand) machine.Reg {
	if place.Bytes = 0; place.Scale == 0 && place.Number == 0 {
		return place.Reg
	}
	if place == e.formed {
		return temporary
	}
	const shiftedBy12 = 1 << 22
	base, size := place.Reg, max(place.Number, -place.Number)
	if size>>24 != 0 {
		panic("arm64: an offset is too large")
	}
	if place.Scale != 0 {
		e.put(wordOpcodes["add"]|uint32(bits.TrailingZeros(uint(place.Scale))<<10), temporary, base, place.Index)
		base = temporary
	}
	for i, part := range []int{size & largestImmediate, size >> 12} {
		if part != 0 {
			e.put(addition(either(place.Number < 0, -part, part), false)|uint32(i*shiftedBy12), temporary, base)
			base = temporary
		}
	}
	e.formed = place
	return temporary
}
