package matmul

import (
	"unsafe"

	"ndops/core/internal/matrix"
	"ndops/native/kernel"
	"ndops/native/kernel/gemm"
	"ndops/native/kernel/move"
	"ndops/native/op"
)

// Complex products run on the real kernels, with the four multiplications of the definition and no more.
//
// Tiles take a row of B as twice as many real numbers. Each row of A then gives two rows of sums: Re(a)·B and
// Im(a)·B, which are joined at the end. Dots take a row of A as real numbers, and each column of B is staged
// twice: as conj(b), which gives the real part, and as i·conj(b), which gives the imaginary one.

func isComplex(t op.DType) bool { return op.KindOf(t) == op.KindComplex }

// multiplyParts is multiply for a product whose rows of C are each followed by a second one.
func (b *block) multiplyParts(p gemm.Product) {
	t := b.table.Parts()
	p.N *= 2
	if p.ANext == 0 && (p.M == 1 || p.A.Row == b.table.Size) { // the parts of A are evenly spaced rows
		p.M, p.A.Row, p.CRow = 2*p.M, t.Size, p.CRow/2
		b.multiply(t, &p)
		return
	}
	b.multiply(t, &p)
	p.A.Address, p.C = p.A.Address+uintptr(t.Size), p.C+uintptr(p.CRow/2)
	b.multiply(t, &p)
}

// joinParts adds i times each second row of the sums to the first.
func joinParts(sums matrix.Matrix, m, n int) {
	for i := range m {
		if row := sums.At(i, 0).Address; sums.DType == op.Complex64 {
			addTurned(pairs[float32](row, n), pairs[float32](row+uintptr(sums.Row/2), n))
		} else {
			addTurned(pairs[float64](row, n), pairs[float64](row+uintptr(sums.Row/2), n))
		}
	}
}

type pair[T float32 | float64] struct{ re, im T }

func pairs[T float32 | float64](address uintptr, n int) []pair[T] {
	return unsafe.Slice((*pair[T])(kernel.Pointer(address)), n)
}

func addTurned[T float32 | float64](to, from []pair[T]) {
	for j, z := range from[:len(to)] {
		to[j].re -= z.im
		to[j].im += z.re
	}
}

// conjugatedColumns stages k elements of the block's columns of B, as twice as many real columns.
func (b *block) conjugatedColumns(y matrix.Matrix, k int) move.Block {
	staged := matrix.Dense(b.scratch(b.aBytes), b.DType, 2*k)
	b.convert(staged, y.T(), b.n, k)
	for j := range b.n {
		if column := staged.At(j, 0).Address; b.DType == op.Complex64 {
			conjugateAndTurn(pairs[float32](column, 2*k))
		} else {
			conjugateAndTurn(pairs[float64](column, 2*k))
		}
	}
	return move.Block{Address: staged.Address, Row: b.table.Size / 2, Col: staged.Row / 2}
}

func conjugateAndTurn[T float32 | float64](column []pair[T]) {
	first, second := column[:len(column)/2], column[len(column)/2:]
	for p, z := range first {
		first[p].im, second[p] = -z.im, pair[T]{z.im, z.re}
	}
}
