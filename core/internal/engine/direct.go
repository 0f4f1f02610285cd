package engine

import (
	"unsafe"

	"ndops/native/kernel"
	"ndops/native/kernel/move"
	"ndops/native/memory"
	"ndops/native/op"
	"ndops/tad"
)

// This file runs small calls without a plan, which would take a third as long again as all the rest of such a call.

const (
	// directLimit is the most elements for which planning would cost about as much as the work.
	directLimit = 4 << 10
	// directNodes is the most steps that run without a plan.
	directNodes = 32
	// spareRow is the first row of Program.constants that such steps, and their splats, leave free.
	spareRow   = 2 * directNodes
	spareBytes = (maxNodes - spareRow - 1) * kernel.VectorBytes
)

// spare is the address of spareBytes that serve a small call as scratch space.
func (p *Program) spare() uintptr {
	return uintptr(memory.Align(int(uintptr(unsafe.Pointer(&p.constants[spareRow])))))
}

// A source is where a value of a direct map lies: a run in the order of the output, or with step 0 a splat.
type source struct {
	address        uintptr
	step           uint8
	repeat, gather bool // an input must first be made a splat, or be copied to address
}

// mapDirectly runs a program whose one output is small and has no gaps as a single block, with no
// plan. It reports whether the program was of that kind.
func (p *Program) mapDirectly() bool {
	var sources [directNodes]source
	if !p.locateDirectly(&sources) {
		return false
	}
	out, isa, a := &p.operands[len(p.operands)-1], p.call.ISA, &p.args
	elements, nodes := out.Len(), len(p.nodes)
	if p.tape != nil && !p.startTape(len(p.operands), elements) { // before the output replaces a value that it depends on
		p.tape = nil
	}
	for i := range nodes {
		n, s := &p.nodes[i], &sources[i]
		switch in := &p.operands[n.operand]; {
		case s.repeat:
			s.address = uintptr(unsafe.Pointer(&p.constants[p.splat(n.dtype, n.dtype, uintptr(in.Data))]))
		case s.gather:
			size, cols := int(s.step), out.Shape[len(out.Shape)-1]
			move.Copy(isa, size, out.matrix(s.address, size), in.matrix(uintptr(in.Data), size), elements/cols, cols)
		case n.computes():
			for j, arg := range n.args[:n.arity] {
				a.Data[j], a.Step[j] = sources[arg].address, int(sources[arg].step)
			}
			a.N, a.Data[n.arity], a.Step[n.arity] = elements, s.address, int(s.step)
			n.kernel.Run(isa, a)
		}
	}
	if p.tape != nil && !p.tapeMap(sources[:nodes], elements) {
		p.tape.Length = 0
	}
	return true
}

// locateDirectly gives each node a place, if the program can run directly. The last node alone writes the output.
func (p *Program) locateDirectly(sources *[directNodes]source) bool {
	if p.err != nil || p.rehearsing || p.recording || p.call.Traced() || len(p.operands) == 0 || len(p.nodes) > directNodes {
		return false
	}
	out, last := &p.operands[len(p.operands)-1], len(p.nodes)-1
	elements := out.Len()
	if out.role != output || int(out.value) != last || !p.nodes[last].computes() || elements == 0 || elements > directLimit && !p.tapesWhole(elements) {
		return false
	}
	for i := range len(p.operands) - 1 {
		if p.operands[i].role != input {
			return false
		}
	}
	if low, high := out.Bounds(); low != 0 || high != elements-1 {
		return false
	}
	used := 0
	for i := range p.nodes {
		n, s := &p.nodes[i], &sources[i]
		s.step = uint8(n.dtype.Size())
		switch in := &p.operands[n.operand]; {
		case i == last:
			s.address = uintptr(out.Data)
		case n.kind == constantNode:
			s.address, s.step = uintptr(unsafe.Pointer(&p.constants[i])), 0
		case n.kind == loadNode && in.runsWith(&out.Array, elements):
			s.address = uintptr(in.Data)
		case n.kind == loadNode && in.Len() == 1:
			s.repeat, s.step = true, 0
		case n.kind == loadNode && len(out.Shape) > 2:
			return false
		default:
			s.address, s.gather = p.spare()+uintptr(used), n.kind == loadNode
			used += memory.Align(elements * int(s.step))
		}
	}
	return used <= mapBudget
}

// runsWith reports whether a has the layout of out, which has no gaps, and is either out itself or apart from it.
func (a *Array) runsWith(out *Array, elements int) bool {
	for i := 1; i <= len(out.Shape); i++ {
		if a.strideFromEnd(i) != out.strideFromEnd(i) {
			return false
		}
	}
	from, bytes := uintptr(a.Data), uintptr(elements*a.DType.Size())
	to, outBytes := uintptr(out.Data), uintptr(elements*out.DType.Size())
	return from+bytes <= to || to+outBytes <= from || from == to && bytes == outBytes
}

// strideFromEnd is the stride that dimension −i has under broadcasting.
func (a *Array) strideFromEnd(i int) int {
	if dim := len(a.Shape) - i; dim >= 0 && a.Shape[dim] != 1 {
		return a.Strides[dim]
	}
	return 0
}

// matrix is the layout of a, which has at most two dimensions, at another address and element size.
func (a *Array) matrix(address uintptr, size int) move.Block {
	return move.Block{Address: address, Row: a.strideFromEnd(2) * size, Col: a.strideFromEnd(1) * size}
}

// runLength is the number of elements if they are adjacent and in C order, and otherwise −1.
func runLength(l *tad.Layout) int {
	elements := 1
	for dim := len(l.Shape) - 1; dim >= 0; dim-- {
		if l.Shape[dim] != 1 && l.Strides[dim] != elements {
			return -1
		}
		elements *= l.Shape[dim]
	}
	return elements
}

// foldDirectly reduces all of some arrays in C order, no longer than a leaf, to one result, with no plan. It reports
// whether the reduction was of that kind.
func (f *folder) foldDirectly() bool {
	r, isa := f.reducer, f.call.ISA
	if len(f.nodes) != len(f.roots) || len(r.Results) != 1 || r.Apply != nil || f.op.Is(op.NeedsNumbers) || f.rehearsing || f.call.Traced() ||
		f.tadLength == 0 || f.tadLength > f.longestInPlace() || f.operands[f.firstResult].Len() != 1 || (len(r.Slots)-1)*kernel.SlotBytes+2*kernel.VectorBytes > spareBytes {
		return false
	}
	a := &f.args
	for i, root := range f.roots {
		n := &f.nodes[root]
		if n.kind != loadNode || runLength(&f.operands[n.operand].Layout) != f.tadLength {
			return false
		}
		a.Data[i] = uintptr(f.operands[n.operand].Data)
	}
	copy(a.Scalars[:], f.scalars[:])
	f.runPasses(isa, a, kernel.State(f.spare()), 1, f.tadLength, 0, func(pass *op.Pass, _ int) {
		a.N, a.Rows, a.First = f.tadLength, 1, 0
		pass.Inner.Run(isa, a)
	})
	out, result := &f.operands[f.firstResult], uintptr(unsafe.Pointer(&f.constants[0]))
	if out.DType == r.Results[0] {
		result = uintptr(out.Data)
	}
	a.Data[0] = result
	r.Finish.Run(isa, a)
	if out.DType != r.Results[0] {
		convert(isa, a, out.DType, uintptr(out.Data), r.Results[0], result, 1)
	}
	if f.tape != nil && !f.tapeFold() {
		f.tape.Length = 0
	}
	return true
}
