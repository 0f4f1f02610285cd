// Package order sorts, selects and ranks along axes, and finds medians and quantiles.
//
// Inputs may have any strides and any real dtype, and are never changed. An axis may be negative. A line is the elements
// along the axis at one position of the other dimensions. NaN is greater than every number, in either direction of sorting.
// An output that overlaps an input costs a copy of that input, except that Sort and Partition can work in place.
package order

import (
	"errors"
	"slices"

	"ndops/core"
	"ndops/core/internal/engine"
	"ndops/core/internal/sorting"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/status"
	"ndops/tad"
)

// Sort writes each line of x to z in rising order, or else in falling order. z has x's shape and dtype.
// Every element keeps its bits, and −0 counts as less than 0.
func Sort(x core.Array, axis int, descending bool, z core.Array, o *core.Options) (err error) {
	call := pool.Begin("sort", (*pool.Options)(o))
	defer call.End(&err)
	return arrange(call, engine.View(x), engine.View(z), axis, request{result: values, descending: descending})
}

// Argsort writes the indices that sort each line of x to z, which is int64 and has x's shape.
// It is stable: equal elements keep their order. The two zeros are equal, and so are all NaNs.
func Argsort(x core.Array, axis int, descending bool, z core.Array, o *core.Options) (err error) {
	call := pool.Begin("argsort", (*pool.Options)(o))
	defer call.End(&err)
	return arrange(call, engine.View(x), engine.View(z), axis, request{result: indices, descending: descending})
}

// Partition is like Sort, but only the elements at the places kth are sure to be the sorted ones. No element before
// such a place is greater than the one there, and none after it is less. A negative place counts from the end.
func Partition(x core.Array, kth []int, axis int, z core.Array, o *core.Options) (err error) {
	call := pool.Begin("partition", (*pool.Options)(o))
	defer call.End(&err)
	return arrange(call, engine.View(x), engine.View(z), axis, request{result: values, partial: true, kth: kth})
}

// Argpartition writes indices that partition each line of x to z, which is int64 and has x's shape.
func Argpartition(x core.Array, kth []int, axis int, z core.Array, o *core.Options) (err error) {
	call := pool.Begin("argpartition", (*pool.Options)(o))
	defer call.End(&err)
	return arrange(call, engine.View(x), engine.View(z), axis, request{result: indices, partial: true, kth: kth})
}

// Ties says which rank equal elements get.
type Ties int

// The ways to rank, with the ranks of 5, 7, 7 and 9.
const (
	Average Ties = iota // 1, 2.5, 2.5, 4
	Min                 // 1, 2, 2, 4
	Max                 // 1, 3, 3, 4
	Dense               // 1, 2, 2, 3
	Ordinal             // 1, 2, 3, 4
)

// Rank writes the rank of each element within its line, from 1, to z. That has x's shape, and is float64
// or, unless ties is Average, int64. A NaN has no rank, and without skipNaN nor has the rest of its line.
// What has no rank gets NaN, or 0 in int64.
func Rank(x core.Array, axis int, ties Ties, skipNaN bool, z core.Array, o *core.Options) (err error) {
	call := pool.Begin("rank", (*pool.Options)(o))
	defer call.End(&err)
	if ties < Average || ties > Ordinal {
		return status.Errorf(status.Value, "there is no way number %d to rank ties", ties)
	}
	rule := sorting.Rule{Ties: sorting.Ties(ties), SkipNaN: skipNaN, Integers: z.DType() == op.Int64 && ties != Average}
	return arrange(call, engine.View(x), engine.View(z), axis, request{result: ranks, rule: rule})
}

// A Method places a quantile among the sorted elements.
type Method int

// The methods are those of NumPy's quantile. The first is its default.
const (
	Linear Method = iota
	Lower
	Higher
	Midpoint
	Nearest
	InvertedCDF
	AveragedInvertedCDF
	ClosestObservation
	InterpolatedInvertedCDF
	Hazen
	Weibull
	MedianUnbiased
	NormalUnbiased
)

// Quantile finds the quantiles q, each from 0 to 1, of each TAD of x along dims. z has a first dimension for q, and
// then the other dimensions of x; those of length 1 may be added or left out. Results are rounded from float64 to z's dtype,
// which must be a float. But with Lower, Higher, Nearest, InvertedCDF and ClosestObservation, each result is an element,
// and z may be of x's kind or a higher one.
//
// The quantiles of a TAD with a NaN are NaN, unless skipNaN leaves those out. A TAD of no numbers also gives NaN.
func Quantile(x core.Array, dims []int, q []float64, method Method, skipNaN bool, z core.Array, o *core.Options) (err error) {
	call := pool.Begin("quantile", (*pool.Options)(o))
	defer call.End(&err)
	return quantiles(call, engine.View(x), engine.View(z), dims, q, method, skipNaN)
}

// Median is Quantile for 0.5 alone, by the method Linear.
func Median(x core.Array, dims []int, skipNaN bool, z core.Array, o *core.Options) error {
	return Quantile(x, dims, []float64{0.5}, Linear, skipNaN, z, o)
}

// Searchsorted writes, for each element of v, how many elements of the sorted vector a are less than it or, with right,
// not greater. z is int64 and has v's shape. The two are compared in their promoted dtype.
// Unless sorter is the zero Array, it is an int64 vector of the indices that sort a.
func Searchsorted(a, v core.Array, right bool, sorter, z core.Array, o *core.Options) (err error) {
	call := pool.Begin("searchsorted", (*pool.Options)(o))
	defer call.End(&err)
	return search(call, engine.View(a), engine.View(v), engine.View(sorter), engine.View(z), right)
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

func checkResult(z *engine.Array, shape []int, dtype op.DType) error {
	switch err := z.CheckOutput("z"); {
	case err != nil:
		return err
	case !slices.Equal(z.Shape, shape):
		return status.Errorf(status.Value, "z has shape %s, but the result has shape %s", tad.Format(z.Shape), tad.Format(shape))
	case z.DType != dtype:
		return status.Errorf(status.Type, "z must be %v, not %v", dtype, z.DType)
	}
	return nil
}

func axesOf(dims []int, rank int) (tad.Axes, error) {
	axes, err := tad.NewAxes(dims, rank)
	if errors.Is(err, tad.ErrAxis) {
		return 0, status.Errorf(status.Axis, "%v", err)
	} else if err != nil {
		return 0, status.Errorf(status.Value, "%v", err)
	}
	return axes, nil
}

func describe(call *pool.Call, method string, z engine.Array, inputs ...engine.Array) {
	if call.Traced() {
		engine.Describe(call, method, z, inputs...)
	}
}
