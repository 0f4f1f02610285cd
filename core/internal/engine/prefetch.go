package engine

import (
	"ndops/core/internal/ints"
	"ndops/native/kernel/move"
)

// Kernels prefetch at a distance from each operand, so that memory works while they compute. One that
// walks a buffer has nothing to fetch for itself, and fetches for the copy into or out of that buffer.

// longRun is, in bytes, both how far to prefetch and the length from which a run is worth aligning.
const longRun = 3 << 10

// alongRow is how far to prefetch in each of several rows that are read together.
const alongRow = 512

// ahead is the distance for a kernel that reads a value, in rows calls of cols elements.
func (e *evaluator) ahead(n *node, v *view, rows, cols int) int {
	switch {
	case n.inArray:
		return inArray(v.Block, rows, cols)
	case n.kind == loadNode && !n.kept:
		if span := e.span(int(n.operand)); span != 0 {
			return e.origins[n.operand] - int(v.Address) + span // the next block, most likely
		}
	}
	return 0
}

// aheadOfResult is the distance for the kernel that writes a value.
func (e *evaluator) aheadOfResult(n *node, v *view, rows, cols int) int {
	switch {
	case n.inArray:
		return inArray(v.Block, rows, cols)
	case n.feeds != 0 && e.span(int(n.feeds)-1) != 0:
		return e.origins[n.feeds-1] - int(v.Address)
	}
	return 0
}

// aheadOfChain is the distance for a chain that reads or writes a value.
func (e *evaluator) aheadOfChain(v Value, rows, cols int) int {
	if n := &e.nodes[v]; n.kind != loadNode {
		return e.aheadOfResult(n, &e.views[v], rows, cols)
	}
	return e.ahead(&e.nodes[v], &e.views[v], rows, cols)
}

// aheadOfPass is the distance for the fold whose arguments are set. The first pass prefetches what it is
// about to read. Later ones find the leaf in cache, and fetch the next: the one beside it, or else the one
// so many rows down.
func (f *folder) aheadOfPass(e *evaluator, pass int, beside bool, rows int) int {
	a, root, first := e.args, &f.nodes[f.roots[0]], &e.views[f.roots[0]]
	switch rowBytes := a.N * first.Col; {
	case !root.inArray && pass < len(f.reducer.Passes)-1:
		return 0
	case !root.inArray || pass == 0 && f.form == InRuns:
		return e.ahead(root, first, a.Rows, a.N)
	case f.form == InRuns && a.Rows == 1:
		return rowBytes
	case pass == 0 && rowBytes >= longRun:
		return alongRow // a whole band would push the current one out of the first-level cache
	case pass == 0:
		return band * a.Step[0]
	case beside:
		return rowBytes
	}
	return rows * first.Row
}

// inArray prefetches along a block's rows if they are long or adjacent, and else some rows down.
func inArray(b move.Block, rows, cols int) int {
	switch bytes := cols * b.Col; {
	case rows > 1 && b.Row == 0:
		return 0
	case rows > 1 && bytes < longRun && b.Row != bytes:
		return longRun / bytes * b.Row
	}
	return longRun
}

// span is the bytes from the start of an operand's block to its end, or 0 if it runs backwards or is mostly gaps.
func (e *evaluator) span(operand int) int {
	size, seam := e.operands[operand].DType.Size(), &e.loop.Seam
	span := size
	for axis, extent := range e.extents {
		if e.blocks.dims[axis] == seam.Dim {
			span, extent = span+(extent/seam.Period-1)*ints.Abs(seam.Jumps[operand]), seam.Period
		}
		if e.stride(axis, operand) < 0 {
			return 0
		}
		span += (extent - 1) * e.stride(axis, operand)
	}
	if span > 2*e.extents[0]*e.extents[1]*size {
		return 0
	}
	return span
}
