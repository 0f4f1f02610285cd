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

// operand views an array. The result borrows the caller's shape-info.
func (d *decoder) operand(name string, data unsafe.Pointer, info *C.int64_t) core.Array {
	if info == nil {
		d.fail(status.Value, "the shape-info of %s is NULL", name)
		return core.Array{}
	}
	a, err := decodeOperand(data, (*int64)(unsafe.Pointer(info)))
	if err != nil {
		d.fail(status.Of(err), "%s: %v", name, err)
	}
	return a
}

func decodeOperand(data unsafe.Pointer, info *int64) (core.Array, error) {
	words, err := tad.ShapeInfoLen(*info)
	if err != nil {
		return core.Array{}, status.Errorf(status.Value, "%v", err)
	}
	layout, flags, err := tad.ParseShapeInfo(unsafe.Slice(info, words))
	if err != nil {
		return core.Array{}, status.Errorf(status.Value, "%v", err)
	}
	dtype, err := decodeDType(flags)
	if err != nil {
		return core.Array{}, err
	}
	return core.FromPointer(data, dtype, layout)
}

func decodeDType(flags int64) (op.DType, error) {
	if dtype := op.FromFlags(flags); dtype != 0 {
		return dtype, nil
	}
	return 0, status.Errorf(status.Type, "the flags %d name no dtype", flags)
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
