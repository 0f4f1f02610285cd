package matmul

import (
	"math"

	"ndops/core/internal/ints"
	"ndops/core/internal/matrix"
	"ndops/native/blas"
	"ndops/native/kernel"
	"ndops/native/pool"
)

// asBLAS describes m as BLAS does, if it can: by contiguous rows or columns that do not overlap.
func (j *Job) asBLAS(m matrix.Matrix, rows, cols int) (o blas.Operand, ok bool) {
	o.Data = kernel.Pointer(m.Address)
	for _, o.Transposed = range [...]bool{false, true} {
		if o.Stride = m.Row / j.DType.Size(); rows == 1 {
			o.Stride = cols
		}
		if m.HasRows(j.DType) && o.Stride >= cols && max(o.Stride, rows) <= math.MaxInt32 {
			return o, true
		}
		m, rows, cols = m.T(), cols, rows
	}
	return o, false
}

// suitsHelpers reports whether BLAS can take the operands in place, and turns a column-major C into a row-major one.
// With an alpha of 0 it would not read them, and so would lose their NaNs.
func (j *Job) suitsHelpers() bool {
	_, takesA := j.asBLAS(j.A, j.M, j.K)
	_, takesB := j.asBLAS(j.B, j.K, j.N)
	c, takesC := j.asBLAS(j.C, j.M, j.N)
	if !takesA || !takesB || !takesC || j.Alpha == 0 {
		return false
	}
	if c.Transposed {
		j.transpose()
	}
	return true
}

// runHelper gives the helper bands of rows, since a call can be cancelled only between them.
func (j *Job) runHelper(call *pool.Call) error {
	j.mc = evenly(j.M, max(256, (4<<30)/j.N/j.K), 1)
	j.rowBlocks = ints.CeilDiv(j.M, j.mc)
	return call.Run((*helperJob)(j), j.items()*j.rowBlocks, 1)
}

type helperJob Job

func (h *helperJob) Do(_ *pool.Worker, task int) {
	j := (*Job)(h)
	x, y, z := j.item(task / j.rowBlocks)
	top := task % j.rowBlocks * j.mc
	p := blas.Product{M: min(j.mc, j.M-top), N: j.N, K: j.K, Alpha: j.Alpha, Beta: j.Beta, DType: j.DType}
	p.A, _ = j.asBLAS(x.At(top, 0), p.M, p.K)
	p.B, _ = j.asBLAS(y, p.K, p.N)
	p.C, _ = j.asBLAS(z.At(top, 0), p.M, p.N)
	j.helper.Multiply(p)
}
