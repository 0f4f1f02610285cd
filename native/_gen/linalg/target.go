package main

import (
	"bytes"
	"fmt"
	"reflect"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"ndops/native/_gen/emit"
)

// A target is an element type on an instruction set.
type target struct {
	size, vectorBytes int
	// tileVectors is the width of a full tile: as many as leave registers for a row of B and a value of A.
	tileVectors int
}

var targets = []target{{4, 32, 2}, {8, 32, 2}, {4, 64, 4}, {8, 64, 4}}

func (t target) avx512() bool { return t.vectorBytes == 64 }
func (t target) lanes() int   { return t.vectorBytes / t.size }

// String is the end of a kernel's name.
func (t target) String() string {
	if t.avx512() {
		return fmt.Sprint("Float", 8*t.size, "AVX512")
	}
	return fmt.Sprint("Float", 8*t.size, "AVX2")
}

// packed and scalar complete an opcode for the element type.
func (t target) packed(opcode string) string { return opcode + "P" + t.letter() }
func (t target) scalar(opcode string) string { return opcode + "S" + t.letter() }
func (t target) letter() string              { return map[int]string{4: "S", 8: "D"}[t.size] }

// A writer emits one kernel, whose only parameter points to a struct of arguments.
type writer struct {
	*emit.Asm
	target
	args      reg.Register
	arguments reflect.Type
	mask      reg.Register
}

// define adds a kernel that takes an *Args, and returns its name.
func define[Args any](p *emit.Package, file, name string, t target, body func(*writer)) string {
	arguments := reflect.TypeFor[Args]()
	return p.Asm(file, name+t.String(), fmt.Sprintf("(args *%v)", arguments), func(a *emit.Asm) {
		body(&writer{Asm: a, target: t, args: a.Load(a.Param("args"), a.GP64()), arguments: arguments})
		a.VZEROUPPER()
		a.RET()
	})
}

// field is the place of an argument.
func (w *writer) field(name string) Mem {
	f, found := w.arguments.FieldByName(name)
	if !found {
		panic("no argument " + name)
	}
	return Mem{Base: w.args, Disp: int(f.Offset)}
}

// get loads an argument into a new register.
func (w *writer) get(name string) reg.GPVirtual { return w.copyOf(w.field(name)) }

func (w *writer) copyOf(from Op) reg.GPVirtual {
	r := w.GP64()
	w.MOVQ(from, r)
	return r
}

func (w *writer) vector() reg.VecVirtual {
	if w.avx512() {
		return w.ZMM()
	}
	return w.YMM()
}

func (w *writer) vectors(n int) []reg.VecVirtual {
	all := make([]reg.VecVirtual, n)
	for i := range all {
		all[i] = w.vector()
	}
	return all
}

func (w *writer) zero(v reg.VecVirtual) { w.VXORPS(v.AsX(), v.AsX(), v.AsX()) }

func (w *writer) zeros(n int) []reg.VecVirtual {
	all := w.vectors(n)
	for _, v := range all {
		w.zero(v)
	}
	return all
}

// fma adds a·b to sum.
func (w *writer) fma(a, b, sum Op) { w.Update(w.packed("VFMADD231"), a, b, sum) }

// splat fills a new vector with a float64 argument, rounded to the element type.
func (w *writer) splat(name string) reg.VecVirtual {
	v := w.vector()
	if w.size == 8 {
		w.VBROADCASTSD(w.field(name), v)
		return v
	}
	w.VMOVSD(w.field(name), v.AsX())
	w.VCVTSD2SS(v.AsX(), v.AsX(), v.AsX())
	w.VBROADCASTSS(v.AsX(), v)
	return v
}

// ifBeta runs body unless the argument Beta is 0.
func (w *writer) ifBeta(body func(beta reg.VecVirtual)) {
	bits := w.get("Beta")
	w.ADDQ(bits, bits) // drops the sign
	w.unless(w.JEQ, func() { body(w.splat("Beta")) })
}

// setMask makes masked loads and stores cover the lanes that are left of n elements after whole
// vectors, or all lanes if none is left. It overwrites n.
func (w *writer) setMask(n reg.GPVirtual) {
	w.NEGQ(n)
	w.ANDQ(U8(w.lanes()-1), n) // the lanes to leave out
	window := w.GP64()
	w.LEAQ(w.Data(append(bytes.Repeat([]byte{0xff}, w.vectorBytes), make([]byte, w.vectorBytes)...)), window)
	lanes := w.vector()
	w.VMOVUPS(Mem{Base: window, Index: n, Scale: uint8(w.size)}, lanes)
	w.mask = lanes
	if w.avx512() {
		w.mask = w.K()
		w.Op(map[int]string{4: "VPMOVD2M", 8: "VPMOVQ2M"}[w.size], lanes, w.mask)
	}
}

// load reads a vector. If masked, the lanes outside the mask are 0 and their memory is not touched.
func (w *writer) load(from Mem, to reg.VecVirtual, masked bool) {
	switch {
	case !masked:
		w.VMOVUPS(from, to)
	case w.avx512():
		w.Op(w.packed("VMOVU")+".Z", from, w.mask, to)
	default:
		w.Op(w.packed("VMASKMOV"), from, w.mask, to)
	}
}

func (w *writer) store(from reg.VecVirtual, to Mem, masked bool) {
	switch {
	case !masked:
		w.VMOVUPS(from, to)
	case w.avx512():
		w.Op(w.packed("VMOVU"), from, w.mask, to)
	default:
		w.Op(w.packed("VMASKMOV"), from, w.mask, to)
	}
}

// repeat runs body while count, less step each time, is at least step. It leaves the remainder in count.
func (w *writer) repeat(count reg.GPVirtual, step int, body func()) {
	again, done := w.NewLabel("again"), w.NewLabel("done")
	w.SUBQ(U32(step), count)
	w.JLT(done)
	w.Place(again)
	body()
	w.SUBQ(U32(step), count)
	w.JGE(again)
	w.Place(done)
	w.ADDQ(U32(step), count)
}

// unless runs body unless the jump, which follows a comparison, is taken.
func (w *writer) unless(jump func(Op), body func()) {
	skip := w.NewLabel("skip")
	jump(skip)
	body()
	w.Place(skip)
}

// either runs taken if the jump, which follows a comparison, is taken, and otherwise the other.
func (w *writer) either(jump func(Op), taken, other func()) {
	done := w.NewLabel("done")
	w.unless(jump, func() {
		other()
		w.JMP(done)
	})
	taken()
	w.Place(done)
}

// rowsOf returns the places of up to 8 rows, a stride apart from the address in base.
func (w *writer) rowsOf(base, stride reg.GPVirtual, rows int) []Mem {
	multiples := map[int]reg.GPVirtual{1: stride}
	places := []Mem{{Base: base}}
	for i := 1; i < rows; i++ {
		scale := i & -i
		odd := i / scale
		if multiples[odd] == nil {
			multiples[odd] = w.GP64()
			w.LEAQ(Mem{Base: multiples[odd-2], Index: stride, Scale: 2}, multiples[odd])
		}
		places = append(places, Mem{Base: base, Index: multiples[odd], Scale: uint8(scale)})
	}
	return places
}
