package main

import (
	"bytes"
	"fmt"
	"reflect"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"ndops/native/_gen/emit"
)

// tileVectors is the width of a full tile: as many as leave registers for a row of B and a value of A.
func tileVectors(t emit.Target) int {
	if t.AVX512() {
		return 4
	}
	return 2
}

// A writer emits one kernel, whose only parameter points to a struct of arguments.
type writer struct {
	emit.Kernel
	// field is the place of an argument.
	field func(name string) Mem
	mask  reg.Register
}

// define adds a kernel that takes an *Args, and returns its name.
func define[Args any](p *emit.Package, file, name string, t emit.Target, body func(*writer)) string {
	return p.ByHand(file, name, fmt.Sprintf("(args *%v)", reflect.TypeFor[Args]()), t, func(k emit.Kernel) {
		args := k.Load(k.Param("args"), k.GP64())
		body(&writer{Kernel: k, field: func(name string) Mem { return emit.Field[Args](args, name) }})
		k.Leave()
	})
}

// get loads an argument into a new register.
func (w *writer) get(name string) reg.GPVirtual { return w.copyOf(w.field(name)) }

func (w *writer) copyOf(from Op) reg.GPVirtual {
	r := w.GP64()
	w.MOVQ(from, r)
	return r
}

func (w *writer) vector() reg.VecVirtual {
	if w.AVX512() {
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
func (w *writer) fma(a, b, sum Op) { w.Update(w.Packed("VFMADD231"), a, b, sum) }

// splat fills a new vector with a float64 argument, rounded to the element type.
func (w *writer) splat(name string) reg.VecVirtual {
	v := w.vector()
	if w.Size == 8 {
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
	w.ANDQ(U8(w.Lanes()-1), n) // the lanes to leave out
	window := w.GP64()
	w.LEAQ(w.Data(append(bytes.Repeat([]byte{0xff}, w.VectorBytes), make([]byte, w.VectorBytes)...)), window)
	lanes := w.vector()
	w.VMOVUPS(Mem{Base: window, Index: n, Scale: uint8(w.Size)}, lanes)
	w.mask = lanes
	if w.AVX512() {
		w.mask = w.K()
		w.Op(map[int]string{4: "VPMOVD2M", 8: "VPMOVQ2M"}[w.Size], lanes, w.mask)
	}
}

func (w *writer) maskIf(masked bool) reg.Register {
	if masked {
		return w.mask
	}
	return nil
}

func (w *writer) load(from Mem, to reg.VecVirtual, masked bool) {
	w.LoadMasked(from, w.maskIf(masked), to)
}

func (w *writer) store(from reg.VecVirtual, to Mem, masked bool) {
	w.StoreMasked(from, w.maskIf(masked), to)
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
