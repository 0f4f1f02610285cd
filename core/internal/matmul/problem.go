// Package matmul runs batches of matrix products on the pool.
//
// The shapes and layouts alone choose a method, an orientation and the places where K is cut, so they
// alone fix the order of each sum. The number of workers decides only how C is shared out.
package matmul

import (
	"unsafe"

	"ndops/core/internal/matrix"
	"ndops/native/op"
	"ndops/tad"
)

// A Problem is C = Alpha·A·B + Beta·C for each item of a batch, where A is M × K and B is K × N.
// The operands have any dtypes, and C overlaps neither of the others.
type Problem struct {
	M, N, K     int
	A, B, C     matrix.Matrix
	Alpha, Beta float64
	// DType is the type of the arithmetic: float32, float64, int32, int64 or a complex type.
	// Unless it is a real float, Alpha is 1 and Beta is 0.
	DType op.DType
	// Memory points into the operands. That keeps Go memory alive, and off stacks, which move.
	Memory [3]unsafe.Pointer

	batch []dimension // outermost first
	room  [tad.MaxRank]dimension
}

// A dimension of the batch has a length, and the bytes between items of A, B and C.
type dimension struct{ length, a, b, c int }

// AddBatch adds a dimension to the batch, inside those that it has. Strides are in bytes.
func (p *Problem) AddBatch(length, a, b, c int) {
	if length == 1 {
		return
	}
	if len(p.batch) == 0 {
		p.batch = p.room[:0]
	} else if outer := &p.batch[len(p.batch)-1]; *outer == (dimension{outer.length, length * a, length * b, length * c}) {
		*outer = dimension{outer.length * length, a, b, c}
		return
	}
	p.batch = append(p.batch, dimension{length, a, b, c})
}

func (p *Problem) items() int {
	items := 1
	for _, d := range p.batch {
		items *= d.length
	}
	return items
}

// item returns the operands of one product of the batch.
func (p *Problem) item(index int) (a, b, c matrix.Matrix) {
	a, b, c = p.A, p.B, p.C
	for dim := len(p.batch) - 1; index > 0; dim-- {
		d := &p.batch[dim]
		i := index % d.length
		a.Address, b.Address, c.Address = a.Address+uintptr(i*d.a), b.Address+uintptr(i*d.b), c.Address+uintptr(i*d.c)
		index /= d.length
	}
	return a, b, c
}

// transpose turns the problem into its equal, Cᵀ = Bᵀ·Aᵀ.
func (p *Problem) transpose() {
	p.M, p.N, p.A, p.B, p.C = p.N, p.M, p.B.T(), p.A.T(), p.C.T()
	for i := range p.batch {
		p.batch[i].a, p.batch[i].b = p.batch[i].b, p.batch[i].a
	}
}

// simplify makes one tall product of a batch that shares its B, and calls every axis of length 1 contiguous.
func (p *Problem) simplify() {
	for side := 0; side < 2 && len(p.batch) > 0; side++ {
		for len(p.batch) > 0 {
			d := p.batch[len(p.batch)-1]
			if p.M == 1 && d.b == 0 {
				p.A.Row, p.C.Row = d.a, d.c
			}
			if d != (dimension{d.length, p.M * p.A.Row, 0, p.M * p.C.Row}) {
				break
			}
			p.M, p.batch = p.M*d.length, p.batch[:len(p.batch)-1]
		}
		p.transpose()
	}
	if p.M == 1 {
		p.A.Row, p.C.Row = p.A.DType.Size(), p.C.DType.Size()
	}
	if p.N == 1 {
		p.B.Col, p.C.Col = p.B.DType.Size(), p.C.DType.Size()
	}
	if p.K <= 1 {
		p.A.Col, p.B.Row = p.A.DType.Size(), p.B.DType.Size()
	}
}

// isGram reports whether the problem is C = Alpha·XᵀX, of which one triangle is enough.
func (p *Problem) isGram() bool {
	for _, d := range p.batch {
		if d.a != d.b {
			return false
		}
	}
	return p.M == p.N && p.A == p.B.T() && p.Beta == 0
}
