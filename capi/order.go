package main

// #include "ndops.h"
import "C"

import (
	"unsafe"

	"ndops/core/order"
)

//export goSort
func goSort(xData unsafe.Pointer, xInfo *C.int64_t, axis C.int64_t, descending C.int32_t,
	zData unsafe.Pointer, zInfo *C.int64_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	x, z := d.operand("x", xData, xInfo), d.operand("z", zData, zInfo)
	if d.err == nil {
		d.err = order.Sort(x, int(axis), descending != 0, z, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goArgsort
func goArgsort(xData unsafe.Pointer, xInfo *C.int64_t, axis C.int64_t, descending C.int32_t,
	zData unsafe.Pointer, zInfo *C.int64_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	x, z := d.operand("x", xData, xInfo), d.operand("z", zData, zInfo)
	if d.err == nil {
		d.err = order.Argsort(x, int(axis), descending != 0, z, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goPartition
func goPartition(xData unsafe.Pointer, xInfo *C.int64_t, kth *C.int64_t, nKth C.int64_t, axis C.int64_t,
	zData unsafe.Pointer, zInfo *C.int64_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	x, z := d.operand("x", xData, xInfo), d.operand("z", zData, zInfo)
	places := list[int](&d, "kth", unsafe.Pointer(kth), int(nKth), listLimit)
	if d.err == nil {
		d.err = order.Partition(x, places, int(axis), z, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goArgpartition
func goArgpartition(xData unsafe.Pointer, xInfo *C.int64_t, kth *C.int64_t, nKth C.int64_t, axis C.int64_t,
	zData unsafe.Pointer, zInfo *C.int64_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	x, z := d.operand("x", xData, xInfo), d.operand("z", zData, zInfo)
	places := list[int](&d, "kth", unsafe.Pointer(kth), int(nKth), listLimit)
	if d.err == nil {
		d.err = order.Argpartition(x, places, int(axis), z, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goRank
func goRank(xData unsafe.Pointer, xInfo *C.int64_t, axis C.int64_t, ties C.int32_t, skipNaN C.int32_t,
	zData unsafe.Pointer, zInfo *C.int64_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	x, z := d.operand("x", xData, xInfo), d.operand("z", zData, zInfo)
	if d.err == nil {
		d.err = order.Rank(x, int(axis), order.Ties(ties), skipNaN != 0, z, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goQuantile
func goQuantile(xData unsafe.Pointer, xInfo *C.int64_t, dims *C.int64_t, nDims C.int32_t, q *C.double, nQ C.int64_t, method C.int32_t, skipNaN C.int32_t,
	zData unsafe.Pointer, zInfo *C.int64_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	x, z := d.operand("x", xData, xInfo), d.operand("z", zData, zInfo)
	axes, wanted := d.dims(dims, nDims), list[float64](&d, "q", unsafe.Pointer(q), int(nQ), listLimit)
	if d.err == nil {
		d.err = order.Quantile(x, axes, wanted, order.Method(method), skipNaN != 0, z, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goSearchsorted
func goSearchsorted(aData unsafe.Pointer, aInfo *C.int64_t, vData unsafe.Pointer, vInfo *C.int64_t, right C.int32_t, sorterData unsafe.Pointer, sorterInfo *C.int64_t,
	zData unsafe.Pointer, zInfo *C.int64_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	a, v := d.operand("a", aData, aInfo), d.operand("v", vData, vInfo)
	sorter, z := d.operandIfAny("sorter", sorterData, sorterInfo), d.operand("z", zData, zInfo)
	if d.err == nil {
		d.err = order.Searchsorted(a, v, right != 0, sorter, z, optionsOf(options))
	}
	return statusOf(d.err)
}
