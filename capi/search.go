package main

// #include "ndops.h"
import "C"

import (
	"unsafe"

	"ndops/core"
	"ndops/core/ops"
	"ndops/core/search"
)

//export goCdist
func goCdist(metric C.int32_t, aData unsafe.Pointer, aInfo *C.int64_t, bData unsafe.Pointer, bInfo *C.int64_t,
	zData unsafe.Pointer, zInfo *C.int64_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	a, b, z := d.operand("a", aData, aInfo), d.operand("b", bData, bInfo), d.operand("z", zData, zInfo)
	if d.err == nil {
		d.err = search.Cdist(ops.Op(metric), a, b, z, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goNearest
func goNearest(metric C.int32_t, queriesData unsafe.Pointer, queriesInfo *C.int64_t, baseData unsafe.Pointer, baseInfo *C.int64_t, k C.int64_t,
	distancesData unsafe.Pointer, distancesInfo *C.int64_t, indicesData unsafe.Pointer, indicesInfo *C.int64_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	queries, base := d.operand("queries", queriesData, queriesInfo), d.operand("base", baseData, baseInfo)
	distances, indices := d.operand("distances", distancesData, distancesInfo), d.operand("indices", indicesData, indicesInfo)
	if d.err == nil {
		d.err = search.Nearest(ops.Op(metric), queries, base, int(k), distances, indices, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goTopK
func goTopK(xData unsafe.Pointer, xInfo *C.int64_t, k, axis C.int64_t,
	valuesData unsafe.Pointer, valuesInfo *C.int64_t, indicesData unsafe.Pointer, indicesInfo *C.int64_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	return top(search.TopK, xData, xInfo, k, axis, valuesData, valuesInfo, indicesData, indicesInfo, options)
}

//export goBottomK
func goBottomK(xData unsafe.Pointer, xInfo *C.int64_t, k, axis C.int64_t,
	valuesData unsafe.Pointer, valuesInfo *C.int64_t, indicesData unsafe.Pointer, indicesInfo *C.int64_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	return top(search.BottomK, xData, xInfo, k, axis, valuesData, valuesInfo, indicesData, indicesInfo, options)
}

func top(find func(core.Array, int, int, core.Array, core.Array, *core.Options) error, xData unsafe.Pointer, xInfo *C.int64_t, k, axis C.int64_t,
	valuesData unsafe.Pointer, valuesInfo *C.int64_t, indicesData unsafe.Pointer, indicesInfo *C.int64_t, options *C.ndops_options) C.int32_t {
	var d decoder
	x, values, indices := d.operand("x", xData, xInfo), d.operand("values", valuesData, valuesInfo), d.operand("indices", indicesData, indicesInfo)
	if d.err == nil {
		d.err = find(x, int(k), int(axis), values, indices, optionsOf(options))
	}
	return statusOf(d.err)
}
