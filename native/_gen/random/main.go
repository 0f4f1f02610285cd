// Command random generates the kernels of the random stream.
//
// Every formula here is part of the stream's definition: a change of one rounding changes the
// numbers of a seed. That is why the package has its own logarithm and exponential.
package main

import (
	"strings"

	"ndops/native/_gen/emit"
	"ndops/native/op"
	"ndops/native/vec"
	"ndops/native/vec/loop"
)

// A formula takes its operands in order, inputs first: see operands.
type formula func(o *operands)

// operands hands out the slots of kernel.Args.Data one after another.
type operands struct {
	*vec.Graph
	next int
}

func (o *operands) in(t vec.Type) vec.Value {
	o.next++
	return o.Input(o.next-1, t)
}

func (o *operands) out(values ...vec.Value) {
	for _, v := range values {
		o.Output(o.next, v)
		o.next++
	}
}

// bits reads as many random words as fill t, the most significant first.
func (o *operands) bits(t vec.Type) vec.Value {
	first := o.in(vec.U32)
	if t.Bits == 32 {
		return first
	}
	return first.Convert(vec.U64).Shl(32).Or(o.in(vec.U32).Convert(vec.U64))
}

// attempt writes a candidate, and a byte that is 1 if it is refused.
func (o *operands) attempt(candidate, accepted vec.Value) {
	o.out(candidate, accepted.Select(0, o.Const(vec.U8, 1)))
}

// A writer adds kernels to one file of the package, and exports them in its table.
type writer struct {
	*emit.Package
	file string
}

func (w writer) kernel(name string, f formula) string {
	return w.Kernel(w.file, strings.ToLower(name[:1])+name[1:], loop.Map(func(g *vec.Graph) { f(&operands{Graph: g}) }))
}

func (w writer) one(name, doc string, f formula) {
	w.Printf("table", "\n// %s maps %s.\nvar %[1]s = %[3]s\n", name, doc, w.kernel(name, f))
}

var goNames = map[op.DType]string{
	op.Float16: "Float16", op.BFloat16: "BFloat16", op.Float32: "Float32", op.Float64: "Float64",
	op.Uint8: "Uint8", op.Uint16: "Uint16", op.Uint32: "Uint32", op.Uint64: "Uint64",
}

func (w writer) each(name, doc string, types []op.DType, f func(o *operands, t op.DType)) {
	w.Printf("table", "\n// %s maps %s.\nvar %[1]s = [op.DTypeCount]kernel.Kernel{\n", name, doc)
	for _, t := range types {
		literal := w.kernel(name+goNames[t], func(o *operands) { f(o, t) })
		w.Printf("table", "op.%s: %s,\n", goNames[t], strings.TrimPrefix(literal, "kernel.Kernel"))
	}
	w.Printf("table", "}\n")
}

func (w writer) floats(name, doc string, f func(o *operands, t vec.Type)) {
	w.each(name, doc, []op.DType{op.Float32, op.Float64}, func(o *operands, t op.DType) {
		f(o, vec.Type{Kind: vec.Float, Bits: 8 * t.Size()})
	})
}

func main() {
	p := emit.NewPackage("native/kernel/generated/random",
		"holds the kernels of the random stream. \"Bits\" are one word for float32,\n// and two otherwise. A \"pair\" comes from Join. An \"attempt\" is a candidate, and a byte that is 1 if it is refused.",
		"ndops/native/op")
	writeWords(writer{p, "words"})
	writeContinuous(writer{p, "continuous"})
	writeMasks(writer{p, "masks"})
	writeDiscrete(writer{p, "discrete"})
	p.Write()
}
