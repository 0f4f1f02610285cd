package engine

import (
	"unsafe"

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
