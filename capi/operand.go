package main

// #include "ndops.h"
import "C"

import (
	"unsafe"

	"ndops/core"
	"ndops/native/op"
	"ndops/native/status"
	"ndops/tad"
)

// A decoder turns C arguments into Go ones without allocating, and keeps the first error:
//
//	var d decoder
//	x, z := d.operand("x", xData, xInfo), d.operand("z", zData, zInfo)
//	if d.err == nil {
//		d.err = core.Foo(x, z)
//	}
//	return statusOf(d.err)
type decoder struct{ err error }

func (d *decoder) fail(code status.Code, format string, args ...any) {
	if d.err == nil {
		d.err = status.Errorf(code, format, args...)
	}
}

// shapeInfo splits shape-info into slices of the caller's memory, which are not yet checked. Unlike
// tad.ParseShapeInfo, it returns in registers: copying layouts would be a tenth of a small call.
func (d *decoder) shapeInfo(name string, info *C.int64_t) (shape, strides []int, dtype op.DType) {
	if info == nil {
		d.fail(status.Value, "the shape-info of %s is NULL", name)
		return nil, nil, 0
	}
	rank := int64(*info)
	length, err := tad.ShapeInfoLen(rank)
	if err != nil {
		d.fail(status.Value, "%s: %v", name, err)
		return nil, nil, 0
	}
	words := unsafe.Slice((*int)(unsafe.Pointer(info)), length)[1:]
	return words[:rank:rank], words[rank : 2*rank : 2*rank], d.dtype(name, int64(words[2*rank]))
}

// layout reads shape-info. The result borrows the caller's memory.
func (d *decoder) layout(name string, info *C.int64_t) (tad.Layout, op.DType) {
	shape, strides, dtype := d.shapeInfo(name, info)
	layout := tad.Layout{Shape: shape, Strides: strides}
	if err := layout.Check(); err != nil {
		d.fail(status.Value, "%s: %v", name, err)
		return tad.Layout{}, 0
	}
	return layout, dtype
}

// noElements is the layout of ND4J's empty array, which has rank 0, the empty flag and no data.
var noElements = tad.Contiguous(0)

// operand views an array.
func (d *decoder) operand(name string, data unsafe.Pointer, info *C.int64_t) (a core.Array) {
	shape, strides, dtype := d.shapeInfo(name, info)
	if data == nil && len(shape) == 0 && dtype != 0 && unsafe.Slice(info, 2)[1]&C.NDOPS_FLAG_EMPTY != 0 {
		shape, strides = noElements.Shape, noElements.Strides
	}
	a, err := core.FromPointer(data, dtype, tad.Layout{Shape: shape, Strides: strides})
	if err != nil {
		d.fail(status.Of(err), "%s: %v", name, err)
	}
	return a
}

// operandIfAny gives the zero Array for a NULL shape-info.
func (d *decoder) operandIfAny(name string, data unsafe.Pointer, info *C.int64_t) core.Array {
	if info == nil {
		return core.Array{}
	}
	return d.operand(name, data, info)
}

// sized refuses a struct that is NULL or shorter than its first version, and reports whether all is well so far.
func sized[T any](d *decoder, name string, record *T) bool {
	if d.err == nil {
		_, d.err = declaredSize(name, record)
	}
	return d.err == nil
}

func (d *decoder) dtype(name string, flags int64) op.DType {
	dtype := op.FromFlags(flags)
	if dtype == 0 {
		d.fail(status.Type, "%s: the flags %d name no dtype", name, flags)
	}
	return dtype
}

// list views count values at data, which may be NULL if count is 0.
func list[T any](d *decoder, name string, data unsafe.Pointer, count, limit int) []T {
	switch {
	case count < 0 || count > limit:
		d.fail(status.Value, "%s has %d entries, not 0 to %d", name, count, limit)
	case data == nil && count > 0:
		d.fail(status.Value, "%s is NULL, but has %d entries", name, count)
	default:
		return unsafe.Slice((*T)(data), count)
	}
	return nil
}
