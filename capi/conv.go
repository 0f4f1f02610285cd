package main

// #include "ndops.h"
import "C"

import (
	"unsafe"

	"ndops/core/conv"
)

func pairOf(pair [2]C.int64_t) [2]int { return [2]int{int(pair[0]), int(pair[1])} }

func (d *decoder) convParams(p *C.ndops_conv_params) conv.Params {
	if p == nil || !sized(d, "params", p) {
		return conv.Defaults()
	}
	return conv.Params{
		Stride: pairOf(p.stride), Dilation: pairOf(p.dilation),
		Padding: pairOf(p.padding), ExtraPadding: pairOf(p.extra_padding), Groups: int(p.groups),
	}
}

func (d *decoder) poolParams(p *C.ndops_pool_params) conv.PoolParams {
	if !sized(d, "params", p) {
		return conv.PoolParams{}
	}
	return conv.PoolParams{
		Kernel: pairOf(p.kernel), Stride: pairOf(p.stride), Padding: pairOf(p.padding), Dilation: pairOf(p.dilation),
		CeilMode: p.ceil_mode != 0, ExcludePadding: p.exclude_padding != 0, Divisor: int(p.divisor),
	}
}

func (d *decoder) sparseImages(name string, s *C.ndops_sparse_images) conv.SparseImages {
	if !sized(d, name, s) {
		return conv.SparseImages{}
	}
	return conv.SparseImages{
		Shape:   [4]int{int(s.shape[0]), int(s.shape[1]), int(s.shape[2]), int(s.shape[3])},
		Offsets: d.operand("offsets", s.offsets, s.offsets_info),
		Columns: d.operand("columns", s.columns, s.columns_info),
		Values:  d.operand("values", s.values, s.values_info),
	}
}

//export goConv2D
func goConv2D(xData unsafe.Pointer, xInfo *C.int64_t, wData unsafe.Pointer, wInfo *C.int64_t, biasData unsafe.Pointer, biasInfo *C.int64_t, yData unsafe.Pointer, yInfo *C.int64_t,
	params *C.ndops_conv_params, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	x, w, bias, y := d.operand("x", xData, xInfo), d.operand("w", wData, wInfo), d.operandIfAny("bias", biasData, biasInfo), d.operand("y", yData, yInfo)
	if p := d.convParams(params); d.err == nil {
		d.err = conv.Forward(x, w, bias, y, p, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goConv2DBackwardData
func goConv2DBackwardData(dyData unsafe.Pointer, dyInfo *C.int64_t, wData unsafe.Pointer, wInfo *C.int64_t, dxData unsafe.Pointer, dxInfo *C.int64_t,
	params *C.ndops_conv_params, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	dy, w, dx := d.operand("dy", dyData, dyInfo), d.operand("w", wData, wInfo), d.operand("dx", dxData, dxInfo)
	if p := d.convParams(params); d.err == nil {
		d.err = conv.BackwardData(dy, w, dx, p, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goConv2DBackwardFilter
func goConv2DBackwardFilter(xData unsafe.Pointer, xInfo *C.int64_t, dyData unsafe.Pointer, dyInfo *C.int64_t, dwData unsafe.Pointer, dwInfo *C.int64_t,
	params *C.ndops_conv_params, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	x, dy, dw := d.operand("x", xData, xInfo), d.operand("dy", dyData, dyInfo), d.operand("dw", dwData, dwInfo)
	if p := d.convParams(params); d.err == nil {
		d.err = conv.BackwardFilter(x, dy, dw, p, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goConv2DSparse
func goConv2DSparse(xSparse *C.ndops_sparse_images, wData unsafe.Pointer, wInfo *C.int64_t, biasData unsafe.Pointer, biasInfo *C.int64_t, yData unsafe.Pointer, yInfo *C.int64_t,
	params *C.ndops_conv_params, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	x, w, bias, y := d.sparseImages("x", xSparse), d.operand("w", wData, wInfo), d.operandIfAny("bias", biasData, biasInfo), d.operand("y", yData, yInfo)
	if p := d.convParams(params); d.err == nil {
		d.err = conv.ForwardSparse(x, w, bias, y, p, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goConv2DBackwardDataSparse
func goConv2DBackwardDataSparse(dySparse *C.ndops_sparse_images, wData unsafe.Pointer, wInfo *C.int64_t, dxData unsafe.Pointer, dxInfo *C.int64_t,
	params *C.ndops_conv_params, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	dy, w, dx := d.sparseImages("dy", dySparse), d.operand("w", wData, wInfo), d.operand("dx", dxData, dxInfo)
	if p := d.convParams(params); d.err == nil {
		d.err = conv.BackwardDataSparse(dy, w, dx, p, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goConv2DBackwardFilterSparseX
func goConv2DBackwardFilterSparseX(xSparse *C.ndops_sparse_images, dyData unsafe.Pointer, dyInfo *C.int64_t, dwData unsafe.Pointer, dwInfo *C.int64_t,
	params *C.ndops_conv_params, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	x, dy, dw := d.sparseImages("x", xSparse), d.operand("dy", dyData, dyInfo), d.operand("dw", dwData, dwInfo)
	if p := d.convParams(params); d.err == nil {
		d.err = conv.BackwardFilterSparseX(x, dy, dw, p, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goConv2DBackwardFilterSparseDY
func goConv2DBackwardFilterSparseDY(xData unsafe.Pointer, xInfo *C.int64_t, dySparse *C.ndops_sparse_images, dwData unsafe.Pointer, dwInfo *C.int64_t,
	params *C.ndops_conv_params, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	x, dy, dw := d.operand("x", xData, xInfo), d.sparseImages("dy", dySparse), d.operand("dw", dwData, dwInfo)
	if p := d.convParams(params); d.err == nil {
		d.err = conv.BackwardFilterSparseDY(x, dy, dw, p, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goIm2Col
func goIm2Col(xData unsafe.Pointer, xInfo *C.int64_t, patchesData unsafe.Pointer, patchesInfo *C.int64_t,
	params *C.ndops_conv_params, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	x, patches := d.operand("x", xData, xInfo), d.operand("patches", patchesData, patchesInfo)
	if p := d.convParams(params); d.err == nil {
		d.err = conv.Im2Col(x, patches, p, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goCol2Im
func goCol2Im(patchesData unsafe.Pointer, patchesInfo *C.int64_t, xData unsafe.Pointer, xInfo *C.int64_t,
	params *C.ndops_conv_params, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	patches, x := d.operand("patches", patchesData, patchesInfo), d.operand("x", xData, xInfo)
	if p := d.convParams(params); d.err == nil {
		d.err = conv.Col2Im(patches, x, p, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goMaxPool2D
func goMaxPool2D(xData unsafe.Pointer, xInfo *C.int64_t, yData unsafe.Pointer, yInfo *C.int64_t, indicesData unsafe.Pointer, indicesInfo *C.int64_t,
	params *C.ndops_pool_params, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	x, y, indices := d.operand("x", xData, xInfo), d.operand("y", yData, yInfo), d.operandIfAny("indices", indicesData, indicesInfo)
	if p := d.poolParams(params); d.err == nil {
		d.err = conv.MaxPool(x, y, indices, p, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goMaxPool2DBackward
func goMaxPool2DBackward(xData unsafe.Pointer, xInfo *C.int64_t, dyData unsafe.Pointer, dyInfo *C.int64_t, dxData unsafe.Pointer, dxInfo *C.int64_t,
	params *C.ndops_pool_params, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	x, dy, dx := d.operand("x", xData, xInfo), d.operand("dy", dyData, dyInfo), d.operand("dx", dxData, dxInfo)
	if p := d.poolParams(params); d.err == nil {
		d.err = conv.MaxPoolBackward(x, dy, dx, p, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goAvgPool2D
func goAvgPool2D(xData unsafe.Pointer, xInfo *C.int64_t, yData unsafe.Pointer, yInfo *C.int64_t,
	params *C.ndops_pool_params, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	x, y := d.operand("x", xData, xInfo), d.operand("y", yData, yInfo)
	if p := d.poolParams(params); d.err == nil {
		d.err = conv.AvgPool(x, y, p, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goAvgPool2DBackward
func goAvgPool2DBackward(dyData unsafe.Pointer, dyInfo *C.int64_t, dxData unsafe.Pointer, dxInfo *C.int64_t,
	params *C.ndops_pool_params, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	dy, dx := d.operand("dy", dyData, dyInfo), d.operand("dx", dxData, dxInfo)
	if p := d.poolParams(params); d.err == nil {
		d.err = conv.AvgPoolBackward(dy, dx, p, optionsOf(options))
	}
	return statusOf(d.err)
}
