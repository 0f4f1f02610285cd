package main

// #include "ndops.h"
import "C"

import (
	"errors"
	"unsafe"

	"ndops/native/op"
	"ndops/native/status"
	"ndops/tad"
)

//export goShapeInfo
func goShapeInfo(rank C.int32_t, shape, strides *C.int64_t, dtype C.int64_t, info *C.int64_t) C.int32_t {
	return guarded(func() error {
		var d decoder
		layout := tad.Contiguous(list[int](&d, "shape", unsafe.Pointer(shape), int(rank), tad.MaxRank)...)
		if strides != nil {
			layout.Strides = list[int](&d, "strides", unsafe.Pointer(strides), int(rank), tad.MaxRank)
		}
		if err := layout.Check(); err != nil {
			d.fail(status.Value, "%v", err)
		}
		d.writeShapeInfo("info", info, layout, d.dtype("dtype", int64(dtype)))
		return d.err
	})
}

func (d *decoder) writeShapeInfo(name string, info *C.int64_t, layout tad.Layout, dtype op.DType) {
	if d.err == nil {
		words := layout.ShapeInfo(op.Flags(dtype))
		copy(list[int64](d, name, unsafe.Pointer(info), len(words), len(words)), words)
	}
}

//export goTADs
func goTADs(xInfo, dims *C.int64_t, nDims C.int32_t, count, tadInfo, offsets *C.int64_t) C.int32_t {
	return guarded(func() error {
		var d decoder
		layout, dtype := d.layout("x", xInfo)
		axes, err := tad.NewAxes(d.dims(dims, nDims), len(layout.Shape))
		if errors.Is(err, tad.ErrAxis) {
			d.fail(status.Axis, "%v", err)
		} else if err != nil {
			d.fail(status.Value, "%v", err)
		}
		each, across := layout.Along(axes)
		tads := list[int](&d, "count", unsafe.Pointer(count), 1, 1)
		if d.writeShapeInfo("tad_info", tadInfo, each, dtype); d.err != nil {
			return d.err
		}
		tads[0] = across.Len()
		if offsets != nil {
			starts := unsafe.Slice((*int)(unsafe.Pointer(offsets)), across.Len())
			for i := range starts {
				starts[i] = across.Offset(i)
			}
		}
		return nil
	})
}
