package main

// #include "ndops.h"
import "C"

import (
	"unsafe"

	"ndops/core"
	"ndops/core/covariance"
	"ndops/core/group"
	"ndops/core/ops"
)

//export goGroupReduce
func goGroupReduce(number C.int32_t, xData unsafe.Pointer, xInfo *C.int64_t, labelsData unsafe.Pointer, labelsInfo *C.int64_t, axis C.int64_t,
	zData unsafe.Pointer, zInfo *C.int64_t, params *C.ndops_number, nParams C.int32_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	var space [paramLimit]core.Number
	x, labels, z := d.operand("x", xData, xInfo), d.operand("labels", labelsData, labelsInfo), d.operand("z", zData, zInfo)
	if numbers := d.numbers(&space, params, nParams); d.err == nil {
		d.err = group.Reduce(ops.Op(number), x, labels, int(axis), z, optionsOf(options), numbers...)
	}
	return statusOf(d.err)
}

//export goGroupChoose
func goGroupChoose(choice C.int32_t, xData unsafe.Pointer, xInfo *C.int64_t, labelsData unsafe.Pointer, labelsInfo *C.int64_t, axis C.int64_t,
	zData unsafe.Pointer, zInfo *C.int64_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	x, labels, z := d.operand("x", xData, xInfo), d.operand("labels", labelsData, labelsInfo), d.operand("z", zData, zInfo)
	if d.err == nil {
		d.err = group.Choose(group.Choice(choice), x, labels, int(axis), z, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goBincount
func goBincount(labelsData unsafe.Pointer, labelsInfo *C.int64_t, weightsData unsafe.Pointer, weightsInfo *C.int64_t,
	zData unsafe.Pointer, zInfo *C.int64_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	labels, weights, z := d.operand("labels", labelsData, labelsInfo), d.operandIfAny("weights", weightsData, weightsInfo), d.operand("z", zData, zInfo)
	if d.err == nil {
		d.err = group.Bincount(labels, weights, z, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goWeightedHistogram
func goWeightedHistogram(xData unsafe.Pointer, xInfo *C.int64_t, weightsData unsafe.Pointer, weightsInfo *C.int64_t, edges *C.double,
	zData unsafe.Pointer, zInfo *C.int64_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	x, weights, z := d.operand("x", xData, xInfo), d.operand("weights", weightsData, weightsInfo), d.operand("z", zData, zInfo)
	if bounds := list[float64](&d, "edges", unsafe.Pointer(edges), z.Len()+1, listLimit); d.err == nil {
		d.err = group.Histogram(x, weights, bounds, z, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goCovariance
func goCovariance(statistic C.int32_t, xData unsafe.Pointer, xInfo *C.int64_t, yData unsafe.Pointer, yInfo *C.int64_t,
	ddof C.double, pairwise C.int32_t, minCount C.int64_t, zData unsafe.Pointer, zInfo *C.int64_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	x, y, z := d.operand("x", xData, xInfo), d.operandIfAny("y", yData, yInfo), d.operand("z", zData, zInfo)
	if d.err == nil {
		spec := covariance.Spec{Statistic: covariance.Statistic(statistic), DDof: float64(ddof), Pairwise: pairwise != 0, MinCount: int(minCount)}
		d.err = covariance.Matrix(spec, x, y, z, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goTake
func goTake(xData unsafe.Pointer, xInfo *C.int64_t, indicesData unsafe.Pointer, indicesInfo *C.int64_t, axis C.int64_t,
	zData unsafe.Pointer, zInfo *C.int64_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	x, indices, z := d.operand("x", xData, xInfo), d.operand("indices", indicesData, indicesInfo), d.operand("z", zData, zInfo)
	if d.err == nil {
		d.err = core.Take(x, indices, int(axis), z, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goTakeAlongAxis
func goTakeAlongAxis(xData unsafe.Pointer, xInfo *C.int64_t, indicesData unsafe.Pointer, indicesInfo *C.int64_t, axis C.int64_t,
	zData unsafe.Pointer, zInfo *C.int64_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	x, indices, z := d.operand("x", xData, xInfo), d.operand("indices", indicesData, indicesInfo), d.operand("z", zData, zInfo)
	if d.err == nil {
		d.err = core.TakeAlong(x, indices, int(axis), z, optionsOf(options))
	}
	return statusOf(d.err)
}
