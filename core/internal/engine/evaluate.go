package engine

import (
	"math/bits"
	"unsafe"

	"ndops/core/internal/ints"
	"ndops/core/internal/walk"
	"ndops/native/kernel"
	"ndops/native/kernel/move"
	"ndops/native/memory"
	"ndops/native/pool"
)

// A block is a place in the loop: where each operand starts, and how far it reaches.
type block struct {
	origins [walk.MaxOperands]int
	extents [2]int // rows, columns
}

// A view is where a value of the current block is. With Col 0, each row is one value repeated over a vector.
type view struct {
	move.Block
	// These say what a kept buffer holds.
	source  int
	extents [2]int
}

// An evaluator is one worker's means of running a program, for the length of a task.
type evaluator struct {
	*Program
	block
	worker  *pool.Worker
	isa     kernel.ISA
	args    *kernel.Args
	views   []view
	buffers uintptr
	spare   []byte // the driver's part of the scratch space
	ticks   int
	chainer
}

func (e *evaluator) start(p *Program, w *pool.Worker) {
	e.Program, e.worker, e.isa = p, w, p.call.ISA
	args, rest := memory.Slice[kernel.Args](w.Scratch, 1)
	e.args = &args[0]
	e.args.Left, e.args.Ahead = 0, [kernel.MaxData]int{}
	e.views, rest = memory.Slice[view](rest, len(p.nodes))
	rest = e.carve(p, rest)
	e.buffers = uintptr(unsafe.Pointer(unsafe.SliceData(rest)))
	e.spare = rest[p.blocks.buffers*p.blocks.bufferBytes:]
	clear(e.views)
}

// stopped reports, now and then, whether the call was cancelled.
func (e *evaluator) stopped() bool {
	e.ticks++
	return e.ticks%16 == 0 && e.worker.Stopped()
}

// locate moves to a tile of a grid, which starts from the given block.
func (e *evaluator) locate(grid *walk.Grid, tile int, origins []int, extents [2]int) {
	e.extents = extents
	grid.Locate(tile, e.origins[:copy(e.origins[:len(e.operands)], origins)], e.blocks.dims, &e.extents)
}

// memory is the current block of an operand.
func (e *evaluator) memory(operand int) move.Block {
	return move.Block{Address: uintptr(e.origins[operand]), Row: e.stride(0, operand), Col: e.stride(1, operand)}
}

// buffer is a node's buffer, holding the block as one run.
func (e *evaluator) buffer(n *node) move.Block {
	size := n.dtype.Size()
	return move.Block{Address: e.buffers + uintptr(int(n.buffer)*e.blocks.bufferBytes), Row: e.extents[1] * size, Col: size}
}

// home is where a node's value is computed: in an output if it can be, and else in its buffer.
func (e *evaluator) home(n *node) move.Block {
	if n.target != 0 {
		return e.memory(int(n.target) - 1)
	}
	return e.buffer(n)
}

// evaluate runs the nodes from first up to end on the current block.
func (e *evaluator) evaluate(first, end int) {
	for i := first; i < end; i++ {
		n, v := &e.nodes[i], &e.views[i]
		switch n.kind {
		case loadNode:
			e.load(n, v)
		case constantNode:
			v.Block = move.Block{Address: uintptr(unsafe.Pointer(&e.constants[i]))}
		case kernelNode, castNode:
			if n.chain == 0 {
				e.compute(n, v)
			}
		case positionNode:
			e.count(n, v)
		case bufferNode:
			v.Block = e.buffer(n)
		}
		if n.closes != 0 {
			e.runChain(n.closes, 0, 0, e.extents[0], e.extents[1])
		}
	}
}

// store writes the values that were not computed straight into their outputs.
func (e *evaluator) store() {
	for i := range e.operands {
		o := &e.operands[i]
		if o.role != output || int(e.nodes[o.value].target) == i+1 {
			continue
		}
		if to, from := e.memory(i), e.views[o.value].Block; to != from {
			e.copy(i, to, from, e.extents[0], e.extents[1], true)
		}
	}
}

// copy moves elements from an operand's memory or, if storing, into it.
func (e *evaluator) copy(operand int, to, from move.Block, rows, cols int, storing bool) {
	size, seam := e.operands[operand].DType.Size(), &e.loop.Seam
	if !seam.Breaks(operand) {
		move.Copy(e.isa, size, to, from, rows, cols)
		return
	}
	// The seam cuts the block into layers, each a matrix with plain strides.
	var layers, toLayer, fromLayer int
	if seam.Dim == e.blocks.dims[0] {
		layers, rows, toLayer, fromLayer = rows/seam.Period, seam.Period, seam.Period*to.Row, seam.Period*from.Row
	} else {
		layers, cols, toLayer, fromLayer = cols/seam.Period, seam.Period, seam.Period*to.Col, seam.Period*from.Col
	}
	if storing {
		toLayer = seam.Jumps[operand]
	} else {
		fromLayer = seam.Jumps[operand]
	}
	if layers > rows && ints.Abs(e.stride(0, operand)) != size { // few long copies are quicker, unless they transpose
		layers, rows, toLayer, to.Row, fromLayer, from.Row = rows, layers, to.Row, toLayer, from.Row, fromLayer
	}
	for range layers {
		move.Copy(e.isa, size, to, from, rows, cols)
		to.Address, from.Address = to.Address+uintptr(toLayer), from.Address+uintptr(fromLayer)
	}
}

func (e *evaluator) load(n *node, v *view) {
	from, size := e.memory(int(n.operand)), n.dtype.Size()
	rows, cols := e.extents[0], e.extents[1]
	switch {
	case n.target != 0:
		move.Copy(e.isa, size, e.memory(int(n.target)-1), from, rows, cols)
		return
	case n.steady || e.inPlace(int(n.operand)) && !n.overwritten:
		v.Block = from
		return
	case n.kept && v.source == int(from.Address) && v.extents == e.extents:
		return
	}
	*v = view{e.buffer(n), int(from.Address), e.extents}
	if e.loop.Seam.Breaks(int(n.operand)) {
		e.copy(int(n.operand), v.Block, from, rows, cols, false)
		return
	}
	oneRow := from.Row == 0 || rows == 1
	if from.Col == 0 && !n.dense && (oneRow || !e.blocks.packed()) {
		cols, v.Row, v.Col = kernel.VectorBytes/size, kernel.VectorBytes, 0
	}
	if oneRow && (v.Col == 0 || !e.blocks.packed()) {
		rows, v.Row = 1, 0
	}
	move.Copy(e.isa, size, move.Block{Address: v.Address, Row: v.Row, Col: size}, from, rows, cols)
}

func (e *evaluator) compute(n *node, v *view) {
	a, size := e.args, n.dtype.Size()
	rows, cols := e.extents[0], e.extents[1]
	to := e.home(n)
	oneRun, varies := to.Row == cols*size, move.Block{}
	var rowSteps [kernel.MaxData]int
	for i, arg := range n.args[:n.arity] {
		from := &e.views[arg]
		a.Data[i], a.Step[i], rowSteps[i] = from.Address, from.Col, from.Row
		oneRun = oneRun && from.Row == cols*from.Col
		varies.Row, varies.Col = varies.Row|from.Row, varies.Col|from.Col
	}
	// What is the same for each row, or for each element, is computed once.
	if n.target == 0 && varies.Row == 0 {
		if varies.Col == 0 && !n.dense {
			rows, cols, to.Row, to.Col = 1, kernel.VectorBytes/size, 0, 0
		} else if !e.blocks.packed() {
			rows, to.Row = 1, 0
		}
	}
	if oneRun {
		rows, cols = 1, rows*cols
	}
	v.Block = to
	a.N, a.Data[n.arity], a.Step[n.arity], rowSteps[n.arity] = cols, to.Address, size, to.Row
	for i, arg := range n.args[:n.arity] {
		a.Ahead[i] = e.ahead(&e.nodes[arg], &e.views[arg], rows, cols)
	}
	a.Ahead[n.arity] = e.aheadOfResult(n, v, rows, cols)
	if head := int(-to.Address%kernel.VectorBytes) >> bits.TrailingZeros(uint(size)); rows == 1 && head != 0 && cols*size >= longRun {
		// Vectors that straddle two cache lines cost double, and NumPy's arrays start 16 bytes into one.
		a.N = head
		n.kernel.Run(e.isa, a)
		for i := range n.arity + 1 {
			a.Data[i] += uintptr(head * a.Step[i])
		}
		a.N = cols - head
	}
	n.kernel.RunRows(e.isa, a, rows, &rowSteps)
}

// count fills a buffer with positions, which the loop yields as it does addresses.
func (e *evaluator) count(n *node, v *view) {
	from, cols := e.memory(int(n.operand)), e.extents[1]
	v.Block = e.buffer(n)
	for r := range e.extents[0] {
		position := int(from.Address) + r*from.Row
		row := slice[int](v.Address+uintptr(r*v.Row), cols)
		for c := range row {
			row[c] = position
			position += from.Col
		}
	}
}

func slice[T any](address uintptr, n int) []T { return unsafe.Slice((*T)(kernel.Pointer(address)), n) }
