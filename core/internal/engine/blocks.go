package engine

import (
	"math/bits"
	"unsafe"

	"ndops/core/internal/walk"
	"ndops/native/kernel"
	"ndops/native/memory"
	"ndops/native/status"
	"ndops/tad"
)

// A blockPlan says how a program is evaluated on one block: a matrix that spans two dimensions of the loop.
type blockPlan struct {
	dims        [2]int // of the rows, and of the columns
	rows, cols  int    // of the largest block
	layout      rowLayout
	unbuffered  bool // no buffer holds a whole block
	bufferBytes int
	buffers     int
}

// A rowLayout says how the rows of a block reach a kernel.
type rowLayout uint8

const (
	// separateRows are long enough for a kernel call each.
	separateRows rowLayout = iota
	// packedRows are not, so every value is made one run.
	packedRows
	// layersInPlace are read where they lie, each stretch between the loop's seams by itself.
	layersInPlace
)

func (b *blockPlan) packed() bool { return b.layout == packedRows }

// A placement says where a node's value goes.
type placement struct {
	lastUse Value
	buffer  int16
	target  int8 // 1 + the output that the value is computed into, or 0
	feeds   int8 // 1 + an output that the value is copied to, or 0
	kept    bool // its buffer is its own, so it can serve again for the next block
	inArray bool // it lies in an array and not in a buffer, so it is worth prefetching
	dense   bool // a fold reads it, so it cannot stay a splat
	// These mark an input that is exactly an output, and the value that goes there.
	overwritten, overwrites bool
}

// shortRowBytes is the row length below which packing costs less than a kernel call for each row.
// A fold walks rows by itself, so with nothing else to compute it copies only those below shortFoldedRowBytes.
const shortRowBytes, shortFoldedRowBytes = 320, 128

// startLoop gives the loop the program's operands, under the same indices.
func (p *Program) startLoop(shape []int, reduced tad.Axes) error {
	if p.separate(); p.err != nil {
		return p.err
	}
	if p.call.Traced() {
		p.describe()
	}
	p.loop.Reset(shape, reduced)
	for i := range p.operands {
		o := &p.operands[i]
		unit := 1
		if o.Data != nil {
			unit = o.DType.Size()
		}
		p.loop.Add(o.Layout, int(uintptr(o.Data)), unit)
	}
	return nil
}

// planLoop lets the operands with the leading roles decide the loop's order.
func (p *Program) planLoop(ordered bool, leading ...role) {
	var space [walk.MaxOperands]int
	leaders := space[:0]
	for _, r := range leading {
		for i := range p.operands {
			if p.operands[i].role == r {
				leaders = append(leaders, i)
			}
		}
	}
	p.loop.Plan(leaders, ordered)
}

// checkShape refuses a broadcast shape whose size no integer holds.
func (p *Program) checkShape() error {
	if err := (tad.Layout{Shape: p.shape, Strides: noStrides[:len(p.shape)]}).Check(); err != nil {
		p.failf(status.Value, "%v", err)
	}
	return p.err
}

// bytes is the size of the arrays that the program reads and writes.
func (p *Program) bytes() (bytes int) {
	for i := range p.operands {
		if o := &p.operands[i]; o.Data != nil {
			bytes += o.Len() * o.DType.Size()
		}
	}
	return bytes
}

func (p *Program) stride(axis, operand int) int {
	return p.loop.Dims[p.blocks.dims[axis]].Strides[operand]
}

func (p *Program) length(axis int) int { return p.loop.Dims[p.blocks.dims[axis]].Len }

// widest is the size of the program's widest type.
func (p *Program) widest() int {
	size := 1
	for i := range p.nodes {
		size = max(size, p.nodes[i].dtype.Size())
	}
	return size
}

// inPlace reports whether kernels can use an operand's own memory.
func (p *Program) inPlace(operand int) bool {
	size := p.operands[operand].DType.Size()
	return p.stride(1, operand) == size && (p.blocks.layout == layersInPlace || !p.loop.Seam.Breaks(operand)) && (!p.blocks.packed() || p.stride(0, operand) == size*p.length(1))
}

// packing chooses between separate and packed rows for blocks that span two dimensions.
func (p *Program) packing(rowDim, colDim int, roots []Value) rowLayout {
	rows := &p.loop.Dims[rowDim]
	rowBytes, short := p.loop.Dims[colDim].Len*p.widest(), shortRowBytes
	if len(roots) == len(p.nodes) && rows.Strides[0] != rowBytes {
		short = shortFoldedRowBytes
	}
	if rows.Len > 1 && rowBytes < short {
		return packedRows
	}
	return separateRows
}

// place sets the two dimensions of a block, and gives each node a buffer, reusing those of dead
// values. roots stay alive. It returns how many elements make a block whose buffers fill budget bytes,
// or 0 if no buffer holds a whole block.
func (p *Program) place(rowDim, colDim int, layout rowLayout, roots []Value, budget int) int {
	b := &p.blocks
	b.dims, b.layout, b.buffers = [2]int{rowDim, colDim}, layout, 0
	widest := p.widest()
	p.compile(roots)
	p.markUses(roots)

	var space [64]int16
	free, full := space[:0], 0
	for i := range p.nodes {
		n := &p.nodes[i]
		if n.inRegisters() || n.steady {
			continue
		}
		fills := n.kind != constantNode && n.target == 0
		n.inArray = n.target != 0
		if n.kind == loadNode && !n.overwritten {
			n.inArray = p.inPlace(int(n.operand)) && p.operands[n.operand].role == input
			row, col := p.stride(0, int(n.operand)), p.stride(1, int(n.operand))
			splat := col == 0 && !n.dense && (row == 0 || !b.packed()) && !p.loop.Seam.Breaks(int(n.operand))
			fills = fills && !p.inPlace(int(n.operand)) && !splat
			n.kept = row == 0 || col == 0 || !fills
		}
		switch {
		case n.kind == constantNode:
		case len(free) > 0 && fills && !n.kept:
			n.buffer, free = free[len(free)-1], free[:len(free)-1]
		default:
			n.buffer = int16(b.buffers)
			b.buffers++
			n.kept = n.kept || !fills
			if fills {
				full++
			}
		}
		for _, arg := range n.args[:n.arity] {
			if a := &p.nodes[arg]; a.lastUse == Value(i) && !a.kept && a.kind != constantNode && len(p.chains) == 0 && len(free) < cap(free) {
				free, a.lastUse = append(free, a.buffer), 0
			}
		}
	}
	if b.unbuffered = full == 0; b.unbuffered {
		return 0
	}
	return max(256, 1<<(bits.Len(uint(budget/(full*widest)|1))-1))
}

// outputs counts the arrays that the program writes.
func (p *Program) outputs() (count int) {
	for i := range p.operands {
		if p.operands[i].role != input && p.operands[i].Data != nil {
			count++
		}
	}
	return count
}

// markUses notes when each value dies, and which values are computed straight into an output.
func (p *Program) markUses(roots []Value) {
	for i := range p.nodes {
		n := &p.nodes[i]
		for _, arg := range n.args[:n.arity] {
			p.nodes[arg].lastUse = Value(i)
		}
	}
	for _, v := range roots {
		p.nodes[v].lastUse, p.nodes[v].dense = maxNodes, true
	}
	outputs := p.outputs()
	for i := range p.operands {
		o := &p.operands[i]
		n := &p.nodes[o.value]
		if o.role == input && outputs < 2 {
			n.overwritten = false // a lone output is written after the last read
		}
		if o.role != output {
			continue
		}
		// A plain copy goes from array to array, whatever their strides.
		copies := n.kind == loadNode && len(p.nodes) == 1 && outputs == 1 && !n.overwrites && p.loop.Seam.Dim < 0
		if copies || (n.computes() && !n.steady || n.kind == scanNode) && n.target == 0 && (p.inPlace(i) || n.step != 0) && (!n.overwrites || outputs == 1) {
			n.target = int8(i + 1)
		} else {
			n.feeds = int8(i + 1)
		}
		n.lastUse = maxNodes
	}
}

// size fixes the largest block, and returns the scratch bytes that an evaluator needs.
func (p *Program) size(rows, cols int) int {
	b := &p.blocks
	b.rows, b.cols = rows, cols
	rowBytes := cols * p.widest()
	if b.unbuffered {
		rowBytes = kernel.VectorBytes // a splat
	}
	// The extra lines keep buffers from sharing the low bits of their addresses, which stalls loads.
	b.bufferBytes = memory.Align(rows*rowBytes) + 5*kernel.VectorBytes
	return memory.Align(int(unsafe.Sizeof(kernel.Args{}))) + memory.Align(len(p.nodes)*int(unsafe.Sizeof(view{}))) + p.chainBytes() + b.buffers*b.bufferBytes
}
