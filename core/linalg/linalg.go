// Package linalg multiplies matrices.
//
// Operands may have any strides. The last two dimensions hold the matrices, and those before them
// broadcast, as in NumPy's matmul. A first operand of rank 1 is a row and a second one a column;
// the result then lacks that dimension.
//
// The result has NumPy's common type of the operands, and the output may be of its kind or a higher one.
// Floating-point arithmetic is in double precision if it takes that to hold the operands and the output,
// and otherwise in single. Integers are exact, and wrap around in the result's type. For bools, the sum is an
// "or" and the product an "and". The output may overlap an operand, at the cost of a copy.
package linalg

import (
	"fmt"
	"math"
	"slices"
	"unsafe"

	"ndops/core"
	"ndops/core/internal/engine"
	"ndops/core/internal/matmul"
	"ndops/core/internal/matrix"
	"ndops/native/blas"
	"ndops/native/kernel/move"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/stats"
	"ndops/native/status"
	"ndops/tad"
)

// Matmul computes z = a·b.
func Matmul(a, b, z core.Array, o *core.Options) error {
	p := product{name: "matmul", a: engine.View(a), b: engine.View(b), c: engine.View(z), alpha: 1}
	return p.run(o)
}

// Gemm computes c = alpha·a·b + beta·c. If beta is 0, c is not read, so its old NaNs vanish.
// Every other product with 0 is computed, and 0·NaN is NaN. The result must be a real float.
func Gemm(a, b, c core.Array, alpha, beta float64, o *core.Options) error {
	p := product{name: "gemm", a: engine.View(a), b: engine.View(b), c: engine.View(c), alpha: alpha, beta: beta}
	return p.run(o)
}

// Gram computes z = xᵀ·x in about half the time of a general product. The result is exactly symmetric.
// x must be real.
func Gram(x, z core.Array, o *core.Options) error {
	p := product{name: "gram", a: engine.View(x), b: engine.View(x), c: engine.View(z), alpha: 1, transposeA: true}
	return p.run(o)
}

type product struct {
	name        string
	a, b, c     engine.Array
	alpha, beta float64
	transposeA  bool
}

func (p *product) run(o *core.Options) (err error) {
	defer stats.Record(stats.Matmul, stats.Now(), &err)
	call := pool.Begin(p.name, (*pool.Options)(o))
	defer call.End(&err)
	if err := p.check(); err != nil {
		return err
	}
	helper, err := blas.Active()
	if err != nil {
		return err
	}
	stored := p.c.DType
	if result := p.resultType(); op.KindOf(result) < op.KindFloat {
		stored = result // an integer wraps around before it is widened
	}
	if out := p.c.Region(); stored == p.c.DType && !tad.MayOverlap(out, p.a.Region()) && !tad.MayOverlap(out, p.b.Region()) {
		return p.compute(call, helper, &p.c)
	}
	apart, err := engine.Temporary(call, stored, p.c.Shape)
	if err == nil && p.beta != 0 {
		err = engine.Copy(call, apart, p.c)
	}
	if err == nil {
		err = p.compute(call, helper, &apart)
	}
	if err == nil {
		err = engine.Copy(call, p.c, apart)
	}
	return err
}

// A side is an operand seen as a batch of matrices. A vector gains an outer dimension of length 1.
type side struct {
	batch                    tad.Layout
	outer, inner             int // lengths: the inner dimension is the one that is summed over
	outerStride, innerStride int
	isMatrix                 bool
}

func sideOf(x *engine.Array, innerIsLast bool) side {
	rank := len(x.Shape)
	if rank == 1 {
		return side{outer: 1, inner: x.Shape[0], innerStride: x.Strides[0]}
	}
	outer, inner := rank-1, rank-2
	if innerIsLast {
		outer, inner = inner, outer
	}
	batch := tad.Layout{Shape: x.Shape[:rank-2], Strides: x.Strides[:rank-2]}
	return side{batch, x.Shape[outer], x.Shape[inner], x.Strides[outer], x.Strides[inner], true}
}

// along returns the length and stride that the batch has in a dimension of a batch of the given rank.
func (s *side) along(dim, rank int) (length, stride int) {
	if dim -= rank - len(s.batch.Shape); dim < 0 || s.batch.Shape[dim] == 1 {
		return 1, 0
	}
	return s.batch.Shape[dim], s.batch.Strides[dim]
}

func (p *product) check() error {
	for _, err := range [...]error{p.a.CheckInput("a"), p.b.CheckInput("b"), p.c.CheckOutput("the output")} {
		if err != nil {
			return err
		}
	}
	if len(p.a.Shape) == 0 || len(p.b.Shape) == 0 {
		return status.Errorf(status.Value, "%s: an operand is a scalar, and needs at least one dimension: use multiply", p.name)
	}
	if err := p.checkTypes(); err != nil {
		return err
	}
	a, b := sideOf(&p.a, !p.transposeA), sideOf(&p.b, false)
	if a.inner != b.inner {
		return p.mismatch(fmt.Sprintf("%d columns meet %d rows", a.inner, b.inner))
	}
	var room [tad.MaxRank]int
	shape, rank := room[:0], max(len(a.batch.Shape), len(b.batch.Shape))
	for dim := range rank {
		length, _ := a.along(dim, rank)
		if other, _ := b.along(dim, rank); length == 1 {
			length = other
		} else if other != 1 && other != length {
			return p.mismatch(fmt.Sprintf("batches of %d and %d do not broadcast", length, other))
		}
		shape = append(shape, length)
	}
	for _, s := range [...]*side{&a, &b} {
		if s.isMatrix {
			shape = append(shape, s.outer)
		}
	}
	if !slices.Equal(shape, p.c.Shape) {
		return status.Errorf(status.Value, "%s: the output has shape %s, but the result has shape %s", p.name, tad.Format(p.c.Shape), tad.Format(slices.Clone(shape)))
	}
	return nil
}

func (p *product) resultType() op.DType { return op.Promote(p.a.DType, p.b.DType) }

func (p *product) checkTypes() error {
	switch result := p.resultType(); {
	case p.name == "gemm" && op.KindOf(result) != op.KindFloat:
		return status.Errorf(status.Type, "gemm needs real operands, at least one of them floating-point, not %v and %v: use matmul", p.a.DType, p.b.DType)
	case p.name == "gemm" && op.KindOf(p.c.DType) != op.KindFloat:
		return status.Errorf(status.Type, "gemm needs a real floating-point output, not %v", p.c.DType)
	case p.name == "gram" && op.KindOf(result) == op.KindComplex:
		return status.Errorf(status.Type, "gram needs a real operand, not %v: use matmul, with a conjugate if one is meant", result)
	case !op.SameKind(p.c.DType, result):
		return status.Errorf(status.Type, "%s: the result is %v, and needs that kind of output, not %v", p.name, result, p.c.DType)
	}
	return nil
}

// arithmetic is the type in which the kernels sum k products for an output of type c.
func (p *product) arithmetic(c op.DType, k int) op.DType {
	switch {
	case op.KindOf(c) == op.KindComplex && op.KindOf(p.resultType()) == op.KindFloat:
		return p.arithmetic([...]op.DType{op.Float32, op.Float64}[c.Size()/16], k)
	case op.KindOf(c) >= op.KindFloat:
		return op.Promote(op.Promote(p.a.DType, op.Float32), op.Promote(p.b.DType, c))
	case c.Size() == 8 || c == op.Bool && k > math.MaxInt32: // bools are counted, and a count must not wrap
		return op.Int64
	}
	return op.Int32
}

func (p *product) mismatch(cause string) error {
	return status.Errorf(status.Value, "%s: cannot multiply shapes %s and %s: %s", p.name, tad.Format(p.a.Shape), tad.Format(p.b.Shape), cause)
}

func matrixOf(x *engine.Array, row, col int) matrix.Matrix {
	return matrix.Matrix{Block: move.Block{Address: uintptr(x.Data), Row: row * x.DType.Size(), Col: col * x.DType.Size()}, DType: x.DType}
}

func (p *product) compute(call *pool.Call, helper *blas.Helper, c *engine.Array) error {
	a, b := sideOf(&p.a, !p.transposeA), sideOf(&p.b, false)
	job := matmul.Get()
	defer job.Release()
	rank := max(len(a.batch.Shape), len(b.batch.Shape))
	for dim := range rank {
		_, aStride := a.along(dim, rank)
		_, bStride := b.along(dim, rank)
		job.AddBatch(c.Shape[dim], aStride*p.a.DType.Size(), bStride*p.b.DType.Size(), c.Strides[dim]*c.DType.Size())
	}
	row, col := 0, 0
	if a.isMatrix {
		row = c.Strides[rank]
	}
	if b.isMatrix {
		col = c.Strides[len(c.Strides)-1]
	}
	job.M, job.N, job.K, job.Alpha, job.Beta = a.outer, b.outer, a.inner, p.alpha, p.beta
	job.A, job.B, job.C = matrixOf(&p.a, a.outerStride, a.innerStride), matrixOf(&p.b, b.innerStride, b.outerStride), matrixOf(c, row, col)
	job.DType = p.arithmetic(c.DType, a.inner)
	for _, m := range [...]*matrix.Matrix{&job.A, &job.B, &job.C} {
		if op.KindOf(job.DType) == op.KindInt && m.DType.Size() == job.DType.Size() {
			m.DType = job.DType // the sign makes no difference to the bits, so there is nothing to convert
		}
	}
	job.Memory = [...]unsafe.Pointer{p.a.Data, p.b.Data, c.Data}
	err := job.Run(call, helper)
	if call.Traced() {
		engine.Describe(call, job.Method(), *c, p.a, p.b)
	}
	return err
}
