// Package search computes the distances between all rows of two matrices, nearest neighbours, and
// the largest or smallest elements along an axis.
//
// Inputs may have any strides and any real dtype, and are read in place. A metric is one of ops.Dot,
// Manhattan, Euclidean, Sqeuclidean, Chebyshev, CosineSimilarity, Cosine, Jaccard and Hamming, and
// means what it means to core.Reduce3. Distances are computed in float64, and stored as float32 or
// float64. An output that overlaps an input costs a copy of that input.
package search

import (
	"slices"

	"ndops/core"
	"ndops/core/internal/engine"
	"ndops/core/internal/matrix"
	"ndops/core/ops"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/status"
	"ndops/tad"
)

// Cdist sets z[i, j] to the distance between row i of a and row j of b.
func Cdist(metric ops.Op, a, b, z core.Array, o *core.Options) (err error) {
	call := pool.Begin("cdist", (*pool.Options)(o))
	defer call.End(&err)
	x, y, out := engine.View(a), engine.View(b), engine.View(z)
	if err := checkPairs(metric, "a", &x, "b", &y); err != nil {
		return err
	}
	if err := checkOutput("the output", &out, []int{x.Shape[0], y.Shape[0]}, op.Float32, op.Float64); err != nil {
		return err
	}
	if err := detach(call, &out, &x, &y); err != nil || out.Len() == 0 {
		return err
	}
	job := cdistJobs.Get()
	defer job.release()
	job.out, job.memory[2] = matrix.Of(&out), out.Data
	if err := job.prepare(call, metric, &x, &y); err != nil {
		return err
	}
	err = job.run(call)
	describe(call, job.form(), &out, x, y)
	return err
}

// Nearest finds, for each row of queries, the k nearest rows of base: those with the least distance,
// or for ops.Dot and ops.CosineSimilarity the greatest. Both outputs have a row for each query and k
// columns, and indices is int64. Results come nearest first, with ties to the lower index and NaN last.
// They are exact, and scratch space does not grow with the base.
func Nearest(metric ops.Op, queries, base core.Array, k int, distances, indices core.Array, o *core.Options) (err error) {
	call := pool.Begin("nearest", (*pool.Options)(o))
	defer call.End(&err)
	x, y, values, positions := engine.View(queries), engine.View(base), engine.View(distances), engine.View(indices)
	if err := checkPairs(metric, "queries", &x, "base", &y); err != nil {
		return err
	}
	if k < 1 || k > y.Shape[0] {
		return status.Errorf(status.Value, "k is %d, and must be from 1 to the %d rows of base", k, y.Shape[0])
	}
	if err := checkResults("distances", &values, &positions, []int{x.Shape[0], k}, op.Float32, op.Float64); err != nil {
		return err
	}
	for _, out := range [...]*engine.Array{&values, &positions} {
		if err := detach(call, out, &x, &y); err != nil || out.Len() == 0 {
			return err
		}
	}
	job := nearestJobs.Get()
	defer job.release()
	job.distances, job.indices, job.memory[2], job.memory[3] = matrix.Of(&values), matrix.Of(&positions), values.Data, positions.Data
	if err := job.prepare(call, metric, &x, &y); err != nil {
		return err
	}
	err = job.run(call, k)
	describe(call, job.method(), &values, x, y)
	return err
}

// TopK finds the k largest elements along an axis, which may be negative. Both outputs have x's shape
// with k in that axis; values has x's dtype, and indices is int64. Results come largest first, with
// ties to the lower index and NaN last.
func TopK(x core.Array, k, axis int, values, indices core.Array, o *core.Options) (err error) {
	return top("top_k", false, x, k, axis, values, indices, o)
}

// BottomK is like TopK for the k smallest elements, which come smallest first. NaN is still last.
func BottomK(x core.Array, k, axis int, values, indices core.Array, o *core.Options) error {
	return top("bottom_k", true, x, k, axis, values, indices, o)
}

func top(name string, smallest bool, x core.Array, k, axis int, values, indices core.Array, o *core.Options) (err error) {
	call := pool.Begin(name, (*pool.Options)(o))
	defer call.End(&err)
	in, out, positions := engine.View(x), engine.View(values), engine.View(indices)
	if err := checkReal("x", &in); err != nil {
		return err
	}
	rank := len(in.Shape)
	if axis < -rank || axis >= rank {
		return status.Errorf(status.Axis, "axis %d is out of bounds for array of dimension %d", axis, rank)
	}
	axis = (axis + rank) % rank
	if k < 1 || k > in.Shape[axis] {
		return status.Errorf(status.Value, "k is %d, and must be from 1 to the %d elements along axis %d", k, in.Shape[axis], axis)
	}
	var room [tad.MaxRank]int
	shape := append(room[:0], in.Shape...)
	shape[axis] = k
	if err := checkResults("values", &out, &positions, shape, in.DType, in.DType); err != nil {
		return err
	}
	job := topJobs.Get()
	defer job.release()
	job.smallest = smallest
	err = job.run(call, in, out, positions, k, axis)
	describe(call, "filter", &out, in)
	return err
}

func checkReal(name string, x *engine.Array) error {
	if err := x.CheckInput(name); err != nil {
		return err
	}
	if op.KindOf(x.DType) == op.KindComplex {
		return status.Errorf(status.Type, "%s has dtype %v, and must be real", name, x.DType)
	}
	return nil
}

func checkPairs(number ops.Op, aName string, a *engine.Array, bName string, b *engine.Array) error {
	if metrics[number] == nil {
		return status.Errorf(status.Value, "op number %d is not a metric", number)
	}
	for i, x := range [...]*engine.Array{a, b} {
		name := [...]string{aName, bName}[i]
		if err := checkReal(name, x); err != nil {
			return err
		}
		if len(x.Shape) != 2 {
			return status.Errorf(status.Value, "%s must have 2 dimensions, a row for each point, not shape %s", name, tad.Format(x.Shape))
		}
	}
	if a.Shape[1] != b.Shape[1] {
		return status.Errorf(status.Value, "%s has %d columns, but %s has %d", aName, a.Shape[1], bName, b.Shape[1])
	}
	return nil
}

func checkOutput(name string, out *engine.Array, shape []int, dtype, or op.DType) error {
	switch err := out.CheckOutput(name); {
	case err != nil:
		return err
	case !slices.Equal(out.Shape, shape):
		return status.Errorf(status.Value, "%s has shape %s, but the result has shape %s", name, tad.Format(out.Shape), tad.Format(slices.Clone(shape)))
	case out.DType == dtype || out.DType == or:
		return nil
	case dtype == or:
		return status.Errorf(status.Type, "%s must be %v, not %v", name, dtype, out.DType)
	}
	return status.Errorf(status.Type, "%s must be %v or %v, not %v", name, dtype, or, out.DType)
}

func checkResults(name string, values, indices *engine.Array, shape []int, dtype, or op.DType) error {
	if err := checkOutput(name, values, shape, dtype, or); err != nil {
		return err
	}
	if err := checkOutput("indices", indices, shape, op.Int64, op.Int64); err != nil {
		return err
	}
	if tad.MayOverlap(values.Region(), indices.Region()) {
		return status.Errorf(status.Value, "%s and indices overlap", name)
	}
	return nil
}

// detach replaces each input that may overlap out by a copy.
func detach(call *pool.Call, out *engine.Array, inputs ...*engine.Array) (err error) {
	for _, input := range inputs {
		if *input, err = engine.Detach(call, *input, *out); err != nil {
			return err
		}
	}
	return nil
}

func describe(call *pool.Call, kernel string, out *engine.Array, inputs ...engine.Array) {
	if call.Traced() {
		engine.Describe(call, kernel, *out, inputs...)
	}
}
