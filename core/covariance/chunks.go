package covariance

import (
	"unsafe"

	"ndops/core/internal/engine"
	"ndops/core/internal/gather"
	"ndops/core/internal/matmul"
	"ndops/core/internal/matrix"
	"ndops/core/ops"
	"ndops/native/kernel/group/abi"
	"ndops/native/kernel/move"
	"ndops/native/op"
	"ndops/tad"
)

func elements(a engine.Array) []float64 { return unsafe.Slice((*float64)(a.Data), a.Len()) }

// view is a matrix whose layout lies in one of the job's places for those.
func (j *job) view(place int, data unsafe.Pointer, t op.DType, rows, cols, rowStep, colStep int) engine.Array {
	words := &j.layouts[place]
	*words = [4]int{rows, cols, rowStep, colStep}
	return engine.Array{Data: data, DType: t, Layout: tad.Layout{Shape: words[:2], Strides: words[2:]}}
}

// column views a value for each of some variables.
func (j *job) column(place int, values []float64, n int) engine.Array {
	return j.view(place, unsafe.Pointer(unsafe.SliceData(values)), op.Float64, n, 1, 1, 0)
}

func find(number ops.Op) engine.Op {
	o, _ := engine.Find(op.Number(number), nil)
	return o
}

// reduceRows reduces each row of a matrix to a float64.
func (j *job) reduceRows(number ops.Op, a engine.Array, results []float64) error {
	p, o := engine.New(j.call), find(number)
	defer p.Release()
	return p.Reduce(&o, []engine.Value{p.Load("x", a)}, 1<<1, j.column(2, results, a.Shape[0]))
}

// findShifts finds what brings each variable's mean to 0.
func (j *job) findShifts() error {
	mean, shifts := ops.Mean, j.shifts
	if j.Pairwise {
		mean = ops.Nanmean
	}
	for _, a := range j.inputs {
		if err := j.reduceRows(mean, a, shifts); err != nil {
			return err
		}
		shifts = shifts[a.Shape[0]:]
	}
	for i, mean := range j.shifts {
		// No shift is −0, and so no deviation is. Any shift is right, and the mean only saves work.
		if j.shifts[i] = 0; isFinite(mean) && mean != 0 {
			j.shifts[i] = -mean
		}
	}
	return nil
}

// addChunk takes in n observations, from first on.
func (j *job) addChunk(first, n int) error {
	variable := 0
	for _, a := range j.inputs {
		if a.Shape[0] == 0 {
			continue
		}
		chunk := j.view(0, unsafe.Add(a.Data, first*a.Strides[1]*a.DType.Size()), a.DType, a.Shape[0], n, a.Strides[0], a.Strides[1])
		if err := j.shift(chunk, variable); err != nil {
			return err
		}
		variable += a.Shape[0]
	}
	if err := j.addProducts(first == 0, n); err != nil {
		return err
	}
	if j.Pairwise {
		return j.gaps.addChunk(n)
	}
	err := j.reduceRows(ops.Sum, j.deviationsOf(0, j.variables, n), j.partial)
	for i := range j.sums {
		j.sums[i] += j.partial[i]
	}
	return err
}

func (j *job) deviationsOf(variable, variables, n int) engine.Array {
	return j.view(1, unsafe.Pointer(&j.deviations[variable*j.variableStep]), op.Float64, variables, n, j.variableStep, j.timeStep)
}

// shift writes the deviations of a chunk of some variables.
func (j *job) shift(chunk engine.Array, variable int) error {
	p, add, finite, where := engine.New(j.call), find(ops.Add), find(ops.Isfinite), find(ops.Where)
	defer p.Release()
	x := p.Cast(p.Load("x", chunk), op.Float64)
	deviation := p.Apply(&add, x, p.Load("the shifts", j.column(2, j.shifts[variable:], chunk.Shape[0])))
	if j.Pairwise {
		deviation = p.Apply(&where, p.Apply(&finite, x), deviation, p.Weak(&where, op.Scalar{Type: op.Float64, Bits: abi.Missing}, op.Float64))
	}
	p.Store("the deviations", deviation, j.deviationsOf(variable, chunk.Shape[0], chunk.Shape[1]))
	return p.Map()
}

// addProducts multiplies the chunk by its own transpose.
func (j *job) addProducts(isFirst bool, n int) error {
	target := j.partial
	if isFirst {
		target = j.products
	}
	gram := matmul.Get()
	defer gram.Release()
	gram.M, gram.N, gram.K, gram.Alpha, gram.Beta, gram.DType = j.variables, j.variables, n, 1, 0, op.Float64
	gram.A = matrix.Matrix{Block: move.Block{Address: gather.Address(&j.deviations[0]), Row: 8 * j.variableStep, Col: 8 * j.timeStep}, DType: op.Float64}
	gram.B, gram.C = gram.A.T(), matrix.Dense(matrix.Address(target), op.Float64, j.variables)
	if err := j.call.Briefly(func() error { return gram.Run(j.call, nil) }); err != nil || isFirst {
		return err
	}
	p, add, products := engine.New(j.call), find(ops.Add), j.column(0, j.products, len(j.products))
	defer p.Release()
	p.Store("the products", p.Apply(&add, p.Load("the products", products), p.Load("a chunk's", j.column(1, target, len(j.products)))), products)
	return p.Map()
}
