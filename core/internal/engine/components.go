package engine

import (
	"slices"

	"ndops/native/op"
)

// splitComplex turns a program that treats real and imaginary parts alike into a real one, with the
// two parts along one more dimension: that spares the kernels from splitting and joining them.
// It comes after the operands have joined the loop, and reports whether the program was of that kind.
func (p *Program) splitComplex() bool {
	if slices.ContainsFunc(p.nodes, func(n node) bool {
		return op.KindOf(n.dtype) != op.KindComplex || n.kind != loadNode && n.ofParts == nil
	}) || slices.ContainsFunc(p.operands, func(o operand) bool { return op.KindOf(o.DType) != op.KindComplex }) {
		return false
	}
	parts := p.loop.Nest(2)
	for i := range p.operands {
		o := &p.operands[i]
		o.DType = op.Real(o.DType)
		parts.Strides[i] = o.DType.Size()
	}
	for i := range p.nodes {
		n := &p.nodes[i]
		n.dtype, n.kernel = op.Real(n.dtype), n.ofParts
	}
	return true
}
