package emit

import (
	"fmt"
	"reflect"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A Target is a float type on an instruction set, given by the bytes of an element and of a vector.
type Target struct{ Size, VectorBytes int }

// Targets lists float32 and float64, on AVX2 and on AVX-512.
var Targets = []Target{{4, 32}, {8, 32}, {4, 64}, {8, 64}}

// AVX512 tells the two instruction sets apart.
func (t Target) AVX512() bool { return t.VectorBytes == 64 }

// Lanes is the elements of a vector.
func (t Target) Lanes() int { return t.VectorBytes / t.Size }

// ISA names the instruction set.
func (t Target) ISA() string {
	if t.AVX512() {
		return "AVX512"
	}
	return "AVX2"
}

// String is the end of a kernel's name: Float32AVX2.
func (t Target) String() string { return fmt.Sprint("Float", 8*t.Size, t.ISA()) }

// Packed completes an opcode for vectors of the type: VADD becomes VADDPS.
func (t Target) Packed(opcode string) string { return opcode + "P" + t.letter() }

// Scalar completes an opcode for one element: VADD becomes VADDSS.
func (t Target) Scalar(opcode string) string { return opcode + "S" + t.letter() }

func (t Target) letter() string { return map[int]string{4: "S", 8: "D"}[t.Size] }

// A Kernel is a function for one Target that is written by instruction, where package vec's shapes do not fit.
type Kernel struct {
	*Asm
	Target
}

// ByHand is Package.Asm for a target, which it adds to the name.
func (p *Package) ByHand(file, name, parameters string, t Target, body func(Kernel)) string {
	return p.Asm(file, name+t.String(), parameters, func(a *Asm) { body(Kernel{a, t}) })
}

// Leave returns from a function that has used wide vectors.
func (k Kernel) Leave() {
	k.VZEROUPPER()
	k.RET()
}

// LoadMasked reads the lanes that mask selects and zeroes the others, whose memory it does not touch.
// The mask is a K register on AVX-512, a vector on AVX2, or nil for all lanes.
func (k Kernel) LoadMasked(from operand.Mem, mask, to reg.Register) {
	switch {
	case mask == nil:
		k.Op("VMOVUPS", from, to)
	case k.AVX512():
		k.Op(k.Packed("VMOVU")+".Z", from, mask, to)
	default:
		k.Op(k.Packed("VMASKMOV"), from, mask, to)
	}
}

// StoreMasked writes the lanes that mask selects.
func (k Kernel) StoreMasked(from, mask reg.Register, to operand.Mem) {
	switch {
	case mask == nil:
		k.Op("VMOVUPS", from, to)
	case k.AVX512():
		k.Op(k.Packed("VMOVU"), from, mask, to)
	default:
		k.Op(k.Packed("VMASKMOV"), from, mask, to)
	}
}

// Vector is the physical vector register of a number, at least so many bytes wide.
func Vector(number, bytes int) reg.Register {
	return reg.Vector.Lookup(reg.Index(number), map[int]reg.Spec{16: reg.S128, 32: reg.S256, 64: reg.S512}[max(bytes, 16)])
}

// Field addresses a field of the T that base points to.
func Field[T any](base reg.Register, name string) operand.Mem {
	f, found := reflect.TypeFor[T]().FieldByName(name)
	if !found {
		panic("no field " + name)
	}
	return operand.Mem{Base: base, Disp: int(f.Offset)}
}
