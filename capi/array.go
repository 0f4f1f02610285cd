package main

// #include "ndops.h"
import "C"

import (
	"math"
	"unsafe"

	"ndops/core"
	"ndops/core/ops"
	"ndops/native/op"
	"ndops/native/status"
	"ndops/tad"
)

const (
	paramLimit = 8 // more than any op takes, so that the op's own message tells how many
	listLimit  = math.MaxInt64 >> 8
)

func (d *decoder) number(name string, n *C.ndops_number) core.Number {
	if n == nil {
		d.fail(status.Value, "%s is NULL", name)
		return core.Number{}
	}
	bits := *(*uint64)(unsafe.Pointer(&n.value))
	switch n.dtype {
	case C.NDOPS_INT64:
		return core.Int(int64(bits))
	case C.NDOPS_UINT64:
		return core.Uint(bits)
	case C.NDOPS_FLOAT64:
		return core.Float(math.Float64frombits(bits))
	}
	d.fail(status.Type, "%s has the dtype flags %d, not those of int64, uint64 or float64", name, n.dtype)
	return core.Number{}
}

// numbers decodes an op's parameters into space.
func (d *decoder) numbers(space *[paramLimit]core.Number, params *C.ndops_number, count C.int32_t) []core.Number {
	given := list[C.ndops_number](d, "params", unsafe.Pointer(params), int(count), paramLimit)
	for i := range given {
		space[i] = d.number("a parameter", &given[i])
	}
	return space[:len(given)]
}

func (d *decoder) dims(dims *C.int64_t, count C.int32_t) []int {
	return list[int](d, "dims", unsafe.Pointer(dims), int(count), tad.MaxRank)
}

// An arrayCall holds the arguments that every array executor has.
type arrayCall struct {
	decoder
	op      ops.Op
	x, z    core.Array
	options *core.Options
	count   int
	space   [paramLimit]core.Number
}

func (c *arrayCall) decode(number C.int32_t, x unsafe.Pointer, xInfo *C.int64_t, z unsafe.Pointer, zInfo *C.int64_t,
	params *C.ndops_number, nParams C.int32_t, options *C.ndops_options) {
	c.op, c.options = ops.Op(number), tapedOptionsOf(options)
	c.x, c.z = c.operand("x", x, xInfo), c.operand("z", z, zInfo)
	c.count = len(c.numbers(&c.space, params, nParams))
}

func (c *arrayCall) params() []core.Number { return c.space[:c.count] }

//export goTransform
func goTransform(number C.int32_t, x unsafe.Pointer, xInfo *C.int64_t,
	z unsafe.Pointer, zInfo *C.int64_t, params *C.ndops_number, nParams C.int32_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var c arrayCall
	c.decode(number, x, xInfo, z, zInfo, params, nParams, options)
	if c.err == nil {
		c.err = core.Transform(c.op, c.x, c.z, c.options, c.params()...)
	}
	return statusOf(c.err)
}

//export goTransformAlong
func goTransformAlong(number C.int32_t, x unsafe.Pointer, xInfo *C.int64_t, dims *C.int64_t, nDims C.int32_t,
	z unsafe.Pointer, zInfo *C.int64_t, params *C.ndops_number, nParams C.int32_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var c arrayCall
	c.decode(number, x, xInfo, z, zInfo, params, nParams, options)
	if axes := c.dims(dims, nDims); c.err == nil {
		if axes == nil {
			axes = []int{} // a count of 0 was given on purpose, where Go's nil may be an omission
		}
		c.err = core.TransformAlong(c.op, c.x, axes, c.z, c.options, c.params()...)
	}
	return statusOf(c.err)
}

//export goPairwise
func goPairwise(number C.int32_t, x unsafe.Pointer, xInfo *C.int64_t, y unsafe.Pointer, yInfo *C.int64_t,
	z unsafe.Pointer, zInfo *C.int64_t, params *C.ndops_number, nParams C.int32_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var c arrayCall
	c.decode(number, x, xInfo, z, zInfo, params, nParams, options)
	if second := c.operand("y", y, yInfo); c.err == nil {
		c.err = core.Pairwise(c.op, c.x, second, c.z, c.options, c.params()...)
	}
	return statusOf(c.err)
}

//export goScalar
func goScalar(number C.int32_t, x unsafe.Pointer, xInfo *C.int64_t, scalar *C.ndops_number,
	z unsafe.Pointer, zInfo *C.int64_t, params *C.ndops_number, nParams C.int32_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var c arrayCall
	c.decode(number, x, xInfo, z, zInfo, params, nParams, options)
	if second := c.number("scalar", scalar); c.err == nil {
		c.err = core.Scalar(c.op, c.x, second, c.z, c.options, c.params()...)
	}
	return statusOf(c.err)
}

//export goScalarAlong
func goScalarAlong(number C.int32_t, x unsafe.Pointer, xInfo *C.int64_t, y unsafe.Pointer, yInfo *C.int64_t, dims *C.int64_t, nDims C.int32_t,
	z unsafe.Pointer, zInfo *C.int64_t, params *C.ndops_number, nParams C.int32_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var c arrayCall
	c.decode(number, x, xInfo, z, zInfo, params, nParams, options)
	if second, axes := c.operand("scalars", y, yInfo), c.dims(dims, nDims); c.err == nil {
		c.err = core.ScalarAlong(c.op, c.x, second, axes, c.z, c.options, c.params()...)
	}
	return statusOf(c.err)
}

//export goBroadcast
func goBroadcast(number C.int32_t, x unsafe.Pointer, xInfo *C.int64_t, y unsafe.Pointer, yInfo *C.int64_t, dims *C.int64_t, nDims C.int32_t,
	z unsafe.Pointer, zInfo *C.int64_t, params *C.ndops_number, nParams C.int32_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var c arrayCall
	c.decode(number, x, xInfo, z, zInfo, params, nParams, options)
	if second, axes := c.operand("y", y, yInfo), c.dims(dims, nDims); c.err == nil {
		c.err = core.Broadcast(c.op, c.x, second, axes, c.z, c.options, c.params()...)
	}
	return statusOf(c.err)
}

//export goTernary
func goTernary(number C.int32_t, x unsafe.Pointer, xInfo *C.int64_t, y unsafe.Pointer, yInfo *C.int64_t, w unsafe.Pointer, wInfo *C.int64_t,
	z unsafe.Pointer, zInfo *C.int64_t, params *C.ndops_number, nParams C.int32_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var c arrayCall
	c.decode(number, x, xInfo, z, zInfo, params, nParams, options)
	if second, third := c.operand("y", y, yInfo), c.operand("w", w, wInfo); c.err == nil {
		c.err = core.Ternary(c.op, c.x, second, third, c.z, c.options, c.params()...)
	}
	return statusOf(c.err)
}

//export goReduce
func goReduce(number C.int32_t, x unsafe.Pointer, xInfo *C.int64_t, dims *C.int64_t, nDims C.int32_t,
	z unsafe.Pointer, zInfo *C.int64_t, params *C.ndops_number, nParams C.int32_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var c arrayCall
	c.decode(number, x, xInfo, z, zInfo, params, nParams, options)
	if axes := c.dims(dims, nDims); c.err == nil {
		c.err = core.Reduce(c.op, c.x, axes, c.z, c.options, c.params()...)
	}
	return statusOf(c.err)
}

//export goReduce3
func goReduce3(number C.int32_t, x unsafe.Pointer, xInfo *C.int64_t, y unsafe.Pointer, yInfo *C.int64_t, dims *C.int64_t, nDims C.int32_t,
	z unsafe.Pointer, zInfo *C.int64_t, params *C.ndops_number, nParams C.int32_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var c arrayCall
	c.decode(number, x, xInfo, z, zInfo, params, nParams, options)
	if second, axes := c.operand("y", y, yInfo), c.dims(dims, nDims); c.err == nil {
		c.err = core.Reduce3(c.op, c.x, second, axes, c.z, c.options, c.params()...)
	}
	return statusOf(c.err)
}

//export goIndexReduce
func goIndexReduce(number C.int32_t, x unsafe.Pointer, xInfo *C.int64_t, dims *C.int64_t, nDims C.int32_t,
	z unsafe.Pointer, zInfo *C.int64_t, params *C.ndops_number, nParams C.int32_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var c arrayCall
	c.decode(number, x, xInfo, z, zInfo, params, nParams, options)
	if axes := c.dims(dims, nDims); c.err == nil {
		c.err = core.IndexReduce(c.op, c.x, axes, c.z, c.options, c.params()...)
	}
	return statusOf(c.err)
}

//export goSummaryStats
func goSummaryStats(number C.int32_t, x unsafe.Pointer, xInfo *C.int64_t, dims *C.int64_t, nDims C.int32_t,
	z unsafe.Pointer, zInfo *C.int64_t, params *C.ndops_number, nParams C.int32_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var c arrayCall
	c.decode(number, x, xInfo, z, zInfo, params, nParams, options)
	if axes := c.dims(dims, nDims); c.err == nil {
		c.err = core.SummaryStats(c.op, c.x, axes, c.z, c.options, c.params()...)
	}
	return statusOf(c.err)
}

//export goHistogram
func goHistogram(x unsafe.Pointer, xInfo *C.int64_t, edges *C.double, counts *C.int64_t, bins C.int64_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	values, tally := d.operand("x", x, xInfo), list[int64](&d, "counts", unsafe.Pointer(counts), int(bins), listLimit)
	if bounds := list[float64](&d, "edges", unsafe.Pointer(edges), len(tally)+1, listLimit); d.err == nil {
		d.err = core.Histogram(values, bounds, tally, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goMergeSummaries
func goMergeSummaries(into, from *C.ndops_summary, count C.int64_t) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	target := list[core.Summary](&d, "into", unsafe.Pointer(into), int(count), listLimit)
	if source := list[core.Summary](&d, "from", unsafe.Pointer(from), int(count), listLimit); d.err == nil {
		d.err = core.MergeSummaries(target, source)
	}
	return statusOf(d.err)
}

//export goResultType
func goResultType(number C.int32_t, dtypes *C.int64_t, nInputs C.int32_t, params *C.ndops_number, nParams C.int32_t, result *C.int64_t) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	var numberSpace [paramLimit]core.Number
	var typeSpace [3]core.DType
	inputs, numbers := typeSpace[:0], d.numbers(&numberSpace, params, nParams)
	for _, flags := range list[int64](&d, "dtypes", unsafe.Pointer(dtypes), int(nInputs), len(typeSpace)) {
		inputs = append(inputs, d.dtype("dtypes", flags))
	}
	if answer := list[int64](&d, "result", unsafe.Pointer(result), 1, 1); d.err == nil {
		var t core.DType
		if t, d.err = core.ResultType(ops.Op(number), inputs, numbers...); d.err == nil {
			answer[0] = op.Flags(t)
		}
	}
	return statusOf(d.err)
}
