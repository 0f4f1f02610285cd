package matmul

import (
	"unsafe"

	"ndops/core/internal/ints"
	"ndops/core/internal/matrix"
	"ndops/native/blas"
	"ndops/native/kernel/gemm"
	"ndops/native/kernel/move"
	"ndops/native/memory"
	"ndops/native/op"
	"ndops/native/pool"
)

// A Job is a problem and the state of its run.
type Job struct {
	Problem
	plan
	table                  *gemm.Table
	helper                 *blas.Helper
	rowBlocks, colBlocks   int
	rows                   int // of A at a time
	aBytes, bBytes, cBytes int // of scratch space
	partials               matrix.Matrix
}

var jobs pool.Recycler[Job]

// Get returns a job with an empty batch. Fill in the rest of its problem, run it, and release it.
func Get() *Job {
	j := jobs.Get()
	j.batch = nil
	return j
}

// Release takes the job back.
func (j *Job) Release() {
	clear(j.Memory[:])
	jobs.Put(j)
}

// Method names the way that Run took.
func (j *Job) Method() string {
	if j.helper != nil {
		return j.helper.Vendor
	}
	return j.method.String()
}

// Run computes the problem, through the helper if there is one that can take it.
func (j *Job) Run(call *pool.Call, helper *blas.Helper) error {
	if j.helper = nil; j.M == 0 || j.N == 0 || j.items() == 0 {
		return nil
	}
	if j.K == 0 {
		j.Alpha = 0 // an infinite one would make NaN of the empty sum
	}
	j.simplify()
	if helper != nil && op.KindOf(j.DType) == op.KindFloat && j.suitsHelpers() {
		j.helper = helper
		return j.runHelper(call)
	}
	workers, err := j.prepare(call)
	if err != nil {
		return err
	}
	switch {
	case j.slices > 1:
		err = j.runSliced(call, workers)
	case j.triangle:
		err = call.RunInOrder(j, j.tasks(), workers)
	default:
		err = call.Run(j, j.tasks(), workers)
	}
	if err == nil && j.triangle {
		err = call.Run((*mirror)(j), j.items()*ints.CeilDiv(j.M, mirrorRows), workers)
	}
	return err
}

// prepare plans the job, and reserves its workers' scratch space.
func (j *Job) prepare(call *pool.Call) (workers int, err error) {
	t := gemm.For(call.ISA, j.DType)
	j.table, j.plan = t, choose(&j.Problem, t)
	workers = call.Workers(j.work(&j.Problem), 0)
	j.share(&j.Problem, t, workers)
	j.rowBlocks, j.colBlocks, j.rows = ints.CeilDiv(j.M, j.mc), ints.CeilDiv(j.N, j.nc), j.rowsAtOnce(t)
	workers = min(workers, j.tasks())
	j.aBytes, j.bBytes, j.cBytes = 0, 0, 0
	if j.stageA {
		j.aBytes = memory.Align(j.rows * j.kc * t.Size)
	}
	if j.stageB {
		j.bBytes = memory.Align(j.kc * j.nc * t.Size)
	}
	if j.method == dots && isComplex(j.DType) {
		j.bBytes = memory.Align(2 * j.kc * j.N * t.Size)
	}
	if j.stageC {
		j.cBytes = memory.Align(j.mc * j.nc * t.Size * j.sumRows())
	}
	if bytes := j.aBytes + j.bBytes + j.cBytes; bytes > 0 {
		err = call.Reserve(workers, bytes+int(unsafe.Sizeof(matrix.Converter{})))
	}
	return workers, err
}

func (j *Job) tasks() int {
	return ints.CeilDiv(j.items(), j.itemsPerTask) * j.slices * j.rowBlocks * j.colBlocks
}

// sumRows is how many rows of sums a row of C has in scratch space.
func (j *Job) sumRows() int {
	if isComplex(j.DType) && j.method != dots {
		return 2
	}
	return 1
}

// one has a 1 of each type of arithmetic.
var one = [op.DTypeCount]unsafe.Pointer{
	op.Int32: unsafe.Pointer(new(int32(1))), op.Int64: unsafe.Pointer(new(int64(1))),
	op.Float32: unsafe.Pointer(new(float32(1))), op.Float64: unsafe.Pointer(new(float64(1))),
	op.Complex64: unsafe.Pointer(new(complex64(1))), op.Complex128: unsafe.Pointer(new(complex128(1))),
}

// runSliced computes a partial C for each slice of K, and then their sum as a product with a row of ones.
func (j *Job) runSliced(call *pool.Call, workers int) error {
	size := j.M * j.N * j.table.Size
	partials, err := call.Alloc(j.slices * size)
	if err != nil {
		return err
	}
	if j.triangle {
		clear(partials)
	}
	j.partials = matrix.Dense(matrix.Address(partials), j.DType, j.N)
	ones := matrix.Matrix{Block: move.Block{Address: uintptr(one[j.DType])}, DType: j.DType}
	sum := Get()
	defer sum.Release()
	sum.M, sum.N, sum.K, sum.Alpha, sum.Beta, sum.DType = 1, j.N, j.slices, j.Alpha, j.Beta, j.DType
	sum.A, sum.B, sum.C = ones, j.partials, j.C
	sum.B.Row = size
	sum.AddBatch(j.M, 0, j.partials.Row, j.C.Row)
	sum.simplify()
	if err := call.Run(j, j.tasks(), workers); err != nil {
		return err
	}
	if workers, err = sum.prepare(call); err != nil {
		return err
	}
	return call.Run(sum, sum.tasks(), workers)
}

// Do computes one block of C, for one slice of K or for some items of the batch.
func (j *Job) Do(w *pool.Worker, task int) {
	b := block{Job: j, worker: w, k: j.K, alpha: j.Alpha, beta: j.Beta}
	if j.rowBlocks*j.colBlocks > 1 {
		// The last columns come first: in a triangle they are the most work.
		b.left, task = (j.colBlocks-1-task%j.colBlocks)*j.nc, task/j.colBlocks
		b.top, task = task%j.rowBlocks*j.mc, task/j.rowBlocks
	}
	b.m, b.n = min(j.mc, j.M-b.top), min(j.nc, j.N-b.left)
	if j.triangle {
		if b.m = min(b.m, ints.RoundUp(b.left+b.n-b.top, rowUnit)); b.m <= 0 {
			return
		}
	}
	if j.slices > 1 {
		start := task * j.depth
		b.k, b.alpha, b.beta = min(j.depth, j.K-start), 1, 0
		b.compute(j.A.At(b.top, start), j.B.At(start, b.left), j.partials.At(task*j.M+b.top, b.left))
		return
	}
	item := task * j.itemsPerTask
	for end := min(item+j.itemsPerTask, j.items()); item < end; {
		x, y, z := j.item(item)
		x, y, z = x.At(b.top, 0), y.At(0, b.left), z.At(b.top, b.left)
		if j.itemsPerTask > 1 && j.isTiny() {
			inner := j.batch[len(j.batch)-1]
			count := min(end-item, inner.length-item%inner.length)
			b.computeTiny(x, y, z, inner, count)
			item += count
		} else {
			b.compute(x, y, z)
			item++
		}
	}
}

// A mirror copies the upper triangle of each C into the lower one.
type mirror Job

const mirrorRows = 32

func (j *mirror) Do(_ *pool.Worker, task int) {
	bands := ints.CeilDiv(j.M, mirrorRows)
	_, _, c := j.item(task / bands)
	top, isa, size := (bands-1-task%bands)*mirrorRows, j.table.ISA, c.DType.Size()
	rows := min(mirrorRows, j.M-top)
	move.Copy(isa, size, c.At(top, 0).Block, c.T().At(top, 0).Block, rows, top)
	for i := 1; i < rows; i++ {
		move.Copy(isa, size, c.At(top+i, top).Block, c.T().At(top+i, top).Block, 1, i)
	}
}
