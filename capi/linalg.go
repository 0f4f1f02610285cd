package main

// #include "ndops.h"
import "C"

import (
	"unsafe"

	"ndops/core/linalg"
	_ "ndops/core/linalg/helpers"
)

//export goGemm
func goGemm(aData unsafe.Pointer, aInfo *C.int64_t, bData unsafe.Pointer, bInfo *C.int64_t, cData unsafe.Pointer, cInfo *C.int64_t,
	alpha, beta C.double, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	a, b, c := d.operand("a", aData, aInfo), d.operand("b", bData, bInfo), d.operand("c", cData, cInfo)
	if d.err == nil {
		d.err = linalg.Gemm(a, b, c, float64(alpha), float64(beta), optionsOf(options))
	}
	return statusOf(d.err)
}

//export goMatmul
func goMatmul(aData unsafe.Pointer, aInfo *C.int64_t, bData unsafe.Pointer, bInfo *C.int64_t, zData unsafe.Pointer, zInfo *C.int64_t,
	options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	a, b, z := d.operand("a", aData, aInfo), d.operand("b", bData, bInfo), d.operand("z", zData, zInfo)
	if d.err == nil {
		d.err = linalg.Matmul(a, b, z, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goGram
func goGram(xData unsafe.Pointer, xInfo *C.int64_t, zData unsafe.Pointer, zInfo *C.int64_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	var d decoder
	x, z := d.operand("x", xData, xInfo), d.operand("z", zData, zInfo)
	if d.err == nil {
		d.err = linalg.Gram(x, z, optionsOf(options))
	}
	return statusOf(d.err)
}

//export goGetStats
func goGetStats(out *C.ndops_stats) C.int32_t {
	return guarded(func() error {
		if _, err := declaredSize("stats", out); err != nil {
			return err
		}
		counter := func(c linalg.Counter) C.ndops_counter {
			return C.ndops_counter{calls: C.int64_t(c.Calls), nanoseconds: C.int64_t(c.Time)}
		}
		s := linalg.ReadStats()
		out.failures, out.matmul = C.int64_t(s.Failures), counter(s.Matmul)
		out.conv2d, out.sparse_conv2d = counter(s.Conv), counter(s.SparseConv)
		out.conv2d_backward_filter, out.sparse_conv2d_backward_filter = counter(s.ConvBackwardFilter), counter(s.SparseConvBackwardFilter)
		out.conv2d_backward_data, out.sparse_conv2d_backward_data = counter(s.ConvBackwardData), counter(s.SparseConvBackwardData)
		return nil
	})
}

//export goResetStats
func goResetStats() C.int32_t {
	linalg.ResetStats()
	return C.NDOPS_OK
}
