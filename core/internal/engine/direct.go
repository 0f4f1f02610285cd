package engine

import (
	"math"
	"unsafe"

	"ndops/native/kernel"
	"ndops/native/op"
	"ndops/tad"
)

// directLimit is the most elements for which planning would cost about as much as the work.
const directLimit = 4 << 10

// mapDirectly runs a program that is one kernel over small arrays, all in C order and of one shape,
// with no plan and no scratch. It reports whether the program was of that kind.
func (p *Program) mapDirectly() bool {
	if p.err != nil || p.rehearsing || p.call.Traced() || len(p.operands) == 0 {
		return false
	}
	out := &p.operands[len(p.operands)-1]
	n, elements := &p.nodes[out.value], out.Len()
	if out.role != output || n.kind != kernelNode || len(p.nodes) != int(n.arity)+1 || elements > directLimit {
		return false
	}
	target, targetBytes := uintptr(out.Data), uintptr(elements*out.DType.Size())
	for i := range p.operands {
		o := &p.operands[i]
		source, bytes := uintptr(o.Data), uintptr(elements*o.DType.Size())
		apart := source+bytes <= target || target+targetBytes <= source
		if o != out && o.role != input || runLength(o.Layout) != elements || !apart && (source != target || bytes != targetBytes) {
			return false
		}
	}
	a := &p.args
	for i, arg := range n.args[:n.arity] {
		switch from := &p.nodes[arg]; from.kind {
		case loadNode:
			a.Data[i], a.Step[i] = uintptr(p.operands[from.operand].Data), from.dtype.Size()
		case constantNode:
			a.Data[i], a.Step[i] = uintptr(unsafe.Pointer(&p.constants[arg])), 0
		default:
			return false
		}
	}
	a.N, a.Data[n.arity], a.Step[n.arity] = elements, target, out.DType.Size()
	n.kernel.Run(p.call.ISA, a)
	return true
}

// runLength is the number of elements if they are adjacent and in C order, and otherwise −1.
func runLength(l tad.Layout) int {
	elements := 1
	for dim := len(l.Shape) - 1; dim >= 0; dim-- {
		if l.Shape[dim] != 1 && l.Strides[dim] != elements {
			return -1
		}
		elements *= l.Shape[dim]
	}
	return elements
}

// directLeaf is few enough elements to be one leaf whatever their type.
const directLeaf = 512

// foldDirectly reduces all of some small arrays in C order to one result, with no plan. It reports
// whether the reduction was of that kind.
func (f *folder) foldDirectly() (done bool, err error) {
	r, isa := f.reducer, f.call.ISA
	if len(f.nodes) != len(f.roots) || len(r.Results) != 1 || r.Apply != nil || f.needsNumbers || f.call.Traced() ||
		f.tadLength == 0 || f.tadLength > directLeaf || f.operands[f.firstResult].Len() != 1 {
		return false, nil
	}
	a := &f.args
	for i, root := range f.roots {
		n := &f.nodes[root]
		if n.kind != loadNode || runLength(f.operands[n.operand].Layout) != f.tadLength {
			return false, nil
		}
		a.Data[i] = uintptr(f.operands[n.operand].Data)
	}
	state, err := f.call.Alloc(len(r.Slots) * kernel.SlotBytes)
	if err != nil {
		return true, err
	}
	a.State, a.Rows, a.First = kernel.State(unsafe.Pointer(&state[0])), 1, 0
	copy(a.Scalars[:], f.scalars[:])
	a.Scalars[op.CountScalar] = math.Float64bits(float64(f.tadLength))
	for i := range r.Passes {
		a.N = 1
		r.Passes[i].Start.Run(isa, a)
		a.N = f.tadLength
		r.Passes[i].Inner.Run(isa, a)
	}
	if a.N = 1; r.Seal != nil {
		r.Seal.Run(isa, a)
	}
	out, result := &f.operands[f.firstResult], uintptr(unsafe.Pointer(&f.constants[0]))
	if out.DType == r.Results[0] {
		result = uintptr(out.Data)
	}
	a.Data[0] = result
	r.Finish.Run(isa, a)
	if out.DType != r.Results[0] {
		convert(isa, a, out.DType, uintptr(out.Data), r.Results[0], result, 1)
	}
	return true, nil
}
