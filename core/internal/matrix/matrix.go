// Package matrix names blocks of two-dimensional data, and converts them between layouts and dtypes.
package matrix

import (
	"unsafe"

	"ndops/core/internal/engine"
	"ndops/native/kernel"
	"ndops/native/kernel/generated/array"
	"ndops/native/kernel/move"
	"ndops/native/op"
)

// A Matrix is the place and type of elements. Its user knows how many there are, and keeps them alive.
type Matrix struct {
	move.Block
	DType op.DType
}

// Of views the last two dimensions of an array.
func Of(a *engine.Array) Matrix {
	last, size := len(a.Strides)-1, a.DType.Size()
	return Matrix{move.Block{Address: uintptr(a.Data), Row: a.Strides[last-1] * size, Col: a.Strides[last] * size}, a.DType}
}

// Dense is a matrix in C order.
func Dense(address uintptr, t op.DType, cols int) Matrix {
	return Matrix{move.Block{Address: address, Row: cols * t.Size(), Col: t.Size()}, t}
}

// Address is that of a slice's first element.
func Address[T any](s []T) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(s))) }

// At is the part of m from an element on.
func (m Matrix) At(row, col int) Matrix {
	m.Address += uintptr(row*m.Row + col*m.Col)
	return m
}

// T is the transpose.
func (m Matrix) T() Matrix {
	m.Row, m.Col = m.Col, m.Row
	return m
}

// HasRows reports whether m's rows are contiguous runs of type t.
func (m Matrix) HasRows(t op.DType) bool { return m.DType == t && m.Col == t.Size() }

const convertedAtOnce = 1024

// A Converter is one worker's room for conversions. It holds no pointers, and belongs in scratch space.
type Converter struct {
	before, after [convertedAtOnce]uint64
	args          kernel.Args
}

// Copy copies rows × cols elements between matrices of any real dtypes that do not overlap.
func (c *Converter) Copy(isa kernel.ISA, to, from Matrix, rows, cols int) {
	if to.DType == from.DType {
		move.Copy(isa, to.DType.Size(), to.Block, from.Block, rows, cols)
		return
	}
	if from.Col != from.DType.Size() && from.Row == from.DType.Size() {
		to, from, rows, cols = to.T(), from.T(), cols, rows
	}
	if from.HasRows(from.DType) && to.HasRows(to.DType) {
		if from.Row == cols*from.Col && to.Row == cols*to.Col {
			rows, cols = 1, rows*cols
		}
		if cols >= 32 {
			for i := range rows {
				c.cast(isa, to.At(i, 0), from.At(i, 0), cols)
			}
			return
		}
	}
	width := max(1, min(cols, max(64, convertedAtOnce/max(rows, 1))))
	for i, height := 0, convertedAtOnce/width; i < rows; i += height {
		for j := 0; j < cols; j += width {
			h, w := min(height, rows-i), min(width, cols-j)
			before, after := Dense(Address(c.before[:]), from.DType, w), Dense(Address(c.after[:]), to.DType, w)
			move.Copy(isa, before.Col, before.Block, from.At(i, j).Block, h, w)
			c.cast(isa, after, before, h*w)
			move.Copy(isa, after.Col, to.At(i, j).Block, after.Block, h, w)
		}
	}
}

func (c *Converter) cast(isa kernel.ISA, to, from Matrix, n int) {
	c.args = kernel.Args{N: n}
	c.args.Data[0], c.args.Step[0] = from.Address, from.Col
	c.args.Data[1], c.args.Step[1] = to.Address, to.Col
	array.Casts[from.DType][to.DType].Run(isa, &c.args)
}
