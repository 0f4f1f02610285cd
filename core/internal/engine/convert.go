package engine

import (
	"unsafe"

	"ndops/native/kernel"
	"ndops/native/kernel/generated/array"
	"ndops/native/kernel/move"
	"ndops/native/op"
)

// convert casts n contiguous elements.
func convert(isa kernel.ISA, a *kernel.Args, to op.DType, target uintptr, from op.DType, source uintptr, n int) {
	a.N, a.Data[0], a.Step[0], a.Data[1], a.Step[1] = n, source, from.Size(), target, to.Size()
	array.Casts[from][to].Run(isa, a)
}

const converterWords = 1024

// A Converter is one worker's room for conversions. It holds no pointers, and belongs in scratch space.
type Converter struct {
	before, after [converterWords]uint64
	args          kernel.Args
}

// Convert copies rows × cols elements between matrices of different dtypes that do not overlap.
func (c *Converter) Convert(isa kernel.ISA, to move.Block, toType op.DType, from move.Block, fromType op.DType, rows, cols int) {
	at := func(b move.Block, row, col int) move.Block {
		b.Address += uintptr(row*b.Row + col*b.Col)
		return b
	}
	c.args = kernel.Args{}
	toSize, fromSize := toType.Size(), fromType.Size()
	if from.Col != fromSize && from.Row == fromSize {
		to.Row, to.Col, from.Row, from.Col, rows, cols = to.Col, to.Row, from.Col, from.Row, cols, rows
	}
	if from.Col == fromSize && to.Col == toSize {
		if from.Row == cols*from.Col && to.Row == cols*to.Col {
			rows, cols = 1, rows*cols
		}
		if cols >= 32 {
			for i := range rows {
				convert(isa, &c.args, toType, at(to, i, 0).Address, fromType, at(from, i, 0).Address, cols)
			}
			return
		}
	}
	atOnce := converterWords * 8 / max(8, toSize, fromSize)
	width := max(1, min(cols, max(64, atOnce/max(rows, 1))))
	for i, height := 0, atOnce/width; i < rows; i += height {
		for j := 0; j < cols; j += width {
			h, w := min(height, rows-i), min(width, cols-j)
			before := move.Block{Address: uintptr(unsafe.Pointer(&c.before)), Row: w * fromSize, Col: fromSize}
			after := move.Block{Address: uintptr(unsafe.Pointer(&c.after)), Row: w * toSize, Col: toSize}
			move.Copy(isa, fromSize, before, at(from, i, j), h, w)
			convert(isa, &c.args, toType, after.Address, fromType, before.Address, h*w)
			move.Copy(isa, toSize, at(to, i, j), after, h, w)
		}
	}
}
