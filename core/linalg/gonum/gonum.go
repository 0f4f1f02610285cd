// Package gonum lets gonum multiply matrices with ndops:
//
//	blas64.Use(gonum.Implementation{})
//	blas32.Use(gonum.Implementation{})
//
// It replaces gemm, gemv and syrk, on which mat's products and LAPACK's blocked factorisations rest.
// The other routines are gonum's own.
package gonum

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"ndops/core"
	"ndops/core/linalg"
	"ndops/tad"
)

// Implementation is a BLAS for gonum. Like gonum's own, it panics on bad arguments, with the same
// messages. It also panics, with the error, if there is no memory for scratch space.
type Implementation struct{ gonum.Implementation }

var (
	_ blas.Float32 = Implementation{}
	_ blas.Float64 = Implementation{}
)

type float interface{ float32 | float64 }

// A general is a matrix of rows × cols elements, as BLAS passes it.
type general[T float] struct {
	data               []T
	rows, cols, stride int
	transposed         bool
}

// operand is the stored matrix whose op has the given size.
func operand[T float](t blas.Transpose, rows, cols int, data []T, stride int) general[T] {
	if t == blas.NoTrans {
		return general[T]{data, rows, cols, stride, false}
	}
	return general[T]{data, cols, rows, stride, true}
}

func known(t blas.Transpose) bool { return t == blas.NoTrans || t == blas.Trans || t == blas.ConjTrans }

// usable reports whether the matrix is valid and not empty.
func (g general[T]) usable() bool {
	return g.rows > 0 && g.cols > 0 && g.stride >= g.cols && len(g.data) >= g.cols && (len(g.data)-g.cols)/g.stride >= g.rows-1
}

func (g general[T]) array() core.Array {
	if g.transposed {
		return view(g.data, 0, []int{g.cols, g.rows}, []int{1, g.stride})
	}
	return view(g.data, 0, []int{g.rows, g.cols}, []int{g.stride, 1})
}

func view[T float](data []T, offset int, shape, strides []int) core.Array {
	a, err := core.Strided(data, offset, tad.Layout{Shape: shape, Strides: strides})
	must(err)
	return a
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// fewestMultiplications repay the cost of a call. Tests lower it.
var fewestMultiplications = 512.0

func worthwhile[T float](alpha T, m, n, k int) bool {
	return alpha != 0 && float64(m)*float64(n)*float64(k) >= fewestMultiplications
}

// gemm, like gemv and syrk, returns false for what it leaves to gonum: bad arguments, for the sake
// of its messages, and products that are empty, tiny or have an alpha of 0.
func gemm[T float](tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) bool {
	x, y, z := operand(tA, m, k, a, lda), operand(tB, k, n, b, ldb), operand(blas.NoTrans, m, n, c, ldc)
	if !known(tA) || !known(tB) || !x.usable() || !y.usable() || !z.usable() || !worthwhile(alpha, m, n, k) {
		return false
	}
	must(linalg.Gemm(x.array(), y.array(), z.array(), float64(alpha), float64(beta), nil))
	return true
}

func gemv[T float](tA blas.Transpose, m, n int, alpha T, a []T, lda int, x []T, incX int, beta T, y []T, incY int) bool {
	matrix := general[T]{a, m, n, lda, tA != blas.NoTrans}
	if matrix.transposed {
		m, n = n, m
	}
	fits := func(data []T, length, inc int) bool {
		return general[T]{data, length, 1, max(inc, -inc), false}.usable()
	}
	if !known(tA) || !matrix.usable() || !fits(x, n, incX) || !fits(y, m, incY) || !worthwhile(alpha, m, n, 1) {
		return false
	}
	vector := func(data []T, length, inc int) core.Array {
		return view(data, max(0, (1-length)*inc), []int{length}, []int{inc})
	}
	must(linalg.Gemm(matrix.array(), vector(x, n, incX), vector(y, m, incY), float64(alpha), float64(beta), nil))
	return true
}

// syrk works in bands of rows. A band's square on the diagonal goes through a buffer, because the
// other triangle must stay as it is.
func syrk[T float](ul blas.Uplo, tA blas.Transpose, n, k int, alpha T, a []T, lda int, beta T, c []T, ldc int) bool {
	const band = 192
	if ul != blas.Upper && ul != blas.Lower || !known(tA) || !worthwhile(alpha, n, n, k) ||
		!operand(tA, n, k, a, lda).usable() || !operand(blas.NoTrans, n, n, c, ldc).usable() {
		return false
	}
	along, across := 1, lda // of op(a): along a row, and between rows
	if tA != blas.NoTrans {
		along, across = across, along
	}
	columns := func(first, count int) core.Array { return view(a, first*across, []int{k, count}, []int{along, across}) }
	square := make([]T, min(n, band)*min(n, band))
	for top := 0; top < n; top += band {
		size := min(band, n-top)
		left, width := 0, top
		if ul == blas.Upper {
			left, width = top+size, n-top-size
		}
		if width > 0 {
			rows, beside := view(a, top*across, []int{size, k}, []int{across, along}), view(c, top*ldc+left, []int{size, width}, []int{ldc, 1})
			must(linalg.Gemm(rows, columns(left, width), beside, float64(alpha), float64(beta), nil))
		}
		must(linalg.Gram(columns(top, size), view(square, 0, []int{size, size}, []int{size, 1}), nil))
		for i := range size {
			first, end := 0, i+1
			if ul == blas.Upper {
				first, end = i, size
			}
			row := c[(top+i)*ldc+top:]
			for j := first; j < end; j++ {
				if beta == 0 {
					row[j] = 0
				}
				row[j] = alpha*square[i*size+j] + beta*row[j]
			}
		}
	}
	return true
}

// Sgemm computes C = alpha·op(A)·op(B) + beta·C.
func (i Implementation) Sgemm(tA, tB blas.Transpose, m, n, k int, alpha float32, a []float32, lda int, b []float32, ldb int, beta float32, c []float32, ldc int) {
	if !gemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		i.Implementation.Sgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Dgemm computes C = alpha·op(A)·op(B) + beta·C.
func (i Implementation) Dgemm(tA, tB blas.Transpose, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if !gemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		i.Implementation.Dgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Sgemv computes y = alpha·op(A)·x + beta·y.
func (i Implementation) Sgemv(tA blas.Transpose, m, n int, alpha float32, a []float32, lda int, x []float32, incX int, beta float32, y []float32, incY int) {
	if !gemv(tA, m, n, alpha, a, lda, x, incX, beta, y, incY) {
		i.Implementation.Sgemv(tA, m, n, alpha, a, lda, x, incX, beta, y, incY)
	}
}

// Dgemv computes y = alpha·op(A)·x + beta·y.
func (i Implementation) Dgemv(tA blas.Transpose, m, n int, alpha float64, a []float64, lda int, x []float64, incX int, beta float64, y []float64, incY int) {
	if !gemv(tA, m, n, alpha, a, lda, x, incX, beta, y, incY) {
		i.Implementation.Dgemv(tA, m, n, alpha, a, lda, x, incX, beta, y, incY)
	}
}

// Ssyrk computes one triangle of C = alpha·op(A)·op(A)ᵀ + beta·C.
func (i Implementation) Ssyrk(ul blas.Uplo, tA blas.Transpose, n, k int, alpha float32, a []float32, lda int, beta float32, c []float32, ldc int) {
	if !syrk(ul, tA, n, k, alpha, a, lda, beta, c, ldc) {
		i.Implementation.Ssyrk(ul, tA, n, k, alpha, a, lda, beta, c, ldc)
	}
}

// Dsyrk computes one triangle of C = alpha·op(A)·op(A)ᵀ + beta·C.
func (i Implementation) Dsyrk(ul blas.Uplo, tA blas.Transpose, n, k int, alpha float64, a []float64, lda int, beta float64, c []float64, ldc int) {
	if !syrk(ul, tA, n, k, alpha, a, lda, beta, c, ldc) {
		i.Implementation.Dsyrk(ul, tA, n, k, alpha, a, lda, beta, c, ldc)
	}
}
