package main

// #include "ndops.h"
import "C"

import (
	"math"
	"unsafe"

	"ndops/core/window"
)

//export goMove
func goMove(statistic C.int32_t, xData unsafe.Pointer, xInfo *C.int64_t, yData unsafe.Pointer, yInfo *C.int64_t,
	given *C.ndops_window, axis C.int64_t, zData unsafe.Pointer, zInfo *C.int64_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	x, y, z := d.operand("x", xData, xInfo), d.operandIfAny("y", yData, yInfo), d.operand("z", zData, zInfo)
	if !sized(&d, "window", given) {
		return statusOf(d.err)
	}
	w := window.Window{Length: int(given.length), Center: given.center != 0, MinCount: int(given.min_count), Ddof: float64(given.ddof), Q: float64(given.q)}
	if yInfo == nil {
		return statusOf(window.Move(window.Statistic(statistic), x, w, int(axis), z, optionsOf(options)))
	}
	return statusOf(window.MovePair(window.Statistic(statistic), x, y, w, int(axis), z, optionsOf(options)))
}

//export goEWM
func goEWM(statistic C.int32_t, xData unsafe.Pointer, xInfo *C.int64_t, given *C.ndops_decay, axis C.int64_t,
	zData unsafe.Pointer, zInfo *C.int64_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	x, z := d.operand("x", xData, xInfo), d.operand("z", zData, zInfo)
	if sized(&d, "decay", given) {
		decay := window.Decay{
			Alpha: float64(given.alpha), Unadjusted: given.unadjusted != 0, IgnoreNaN: given.ignore_nan != 0,
			MinCount: int(given.min_count), Biased: given.biased != 0,
		}
		d.err = window.Weighted(window.Statistic(statistic), x, decay, int(axis), z, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goInterpolate
func goInterpolate(xData unsafe.Pointer, xInfo *C.int64_t, coordsData unsafe.Pointer, coordsInfo *C.int64_t,
	maxGap *C.double, axis C.int64_t, zData unsafe.Pointer, zInfo *C.int64_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	x, coords, z := d.operand("x", xData, xInfo), d.operandIfAny("coords", coordsData, coordsInfo), d.operand("z", zData, zInfo)
	widest := math.Inf(1)
	if maxGap != nil {
		widest = float64(*maxGap)
	}
	if d.err == nil {
		d.err = window.Interpolate(x, coords, widest, int(axis), z, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goDiff
func goDiff(xData unsafe.Pointer, xInfo *C.int64_t, n, axis C.int64_t, zData unsafe.Pointer, zInfo *C.int64_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	x, z := d.operand("x", xData, xInfo), d.operand("z", zData, zInfo)
	if d.err == nil {
		d.err = window.Diff(x, int(n), int(axis), z, optionsOf(options))
	}
	return statusOf(d.err)
}
