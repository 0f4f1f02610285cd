package engine

import "ndops/native/kernel/move"

// Kernels prefetch at a distance from each operand, so that memory works while they compute. One that
// walks a buffer has nothing to fetch for itself, and fetches for the copy into or out of that buffer.

// longRun is, in bytes, both how far to prefetch and the length from which a run is worth aligning.
const longRun = 3 << 10

// ahead is the distance for a kernel that reads a value, in rows calls of cols elements.
func (e *evaluator) ahead(n *node, v *view, rows, cols int) int {
	switch {
	case n.inArray:
		return inArray(v.Block, rows, cols)
	case n.kind == loadNode && !n.kept:
		from := e.memory(int(n.operand))
		if span := e.span(from, v.Col); span != 0 {
			return int(from.Address-v.Address) + span // the next block, most likely
		}
	}
	return 0
}

// aheadOfResult is the distance for the kernel that writes a value.
func (e *evaluator) aheadOfResult(n *node, v *view, rows, cols int) int {
	switch {
	case n.inArray:
		return inArray(v.Block, rows, cols)
	case n.feeds != 0:
		if to := e.memory(int(n.feeds) - 1); e.span(to, v.Col) != 0 {
			return int(to.Address - v.Address)
		}
	}
	return 0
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
func (e *evaluator) span(b move.Block, size int) int {
	rows, cols := e.extents[0], e.extents[1]
	span := (rows-1)*b.Row + (cols-1)*b.Col + size
	if b.Row < 0 || b.Col < 0 || span > 2*rows*cols*size {
		return 0
	}
	return span
}
