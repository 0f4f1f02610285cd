// Package matrix names blocks of two-dimensional data, and converts them between layouts and dtypes.
package matrix

import (
	"unsafe"

	"ndops/core/internal/engine"
	"ndops/native/kernel"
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

// A Converter is one worker's room for conversions. It holds no pointers, and belongs in scratch space.
type Converter struct{ engine.Converter }

// Copy copies rows × cols elements between matrices of any dtypes that do not overlap.
func (c *Converter) Copy(isa kernel.ISA, to, from Matrix, rows, cols int) {
	if to.DType == from.DType {
		move.Copy(isa, to.DType.Size(), to.Block, from.Block, rows, cols)
	} else {
		c.Convert(isa, to.Block, to.DType, from.Block, from.DType, rows, cols)
	}
}
