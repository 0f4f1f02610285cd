package core

import (
	"reflect"
	"slices"
	"unsafe"

	"ndops/core/internal/engine"
	"ndops/native/op"
	"ndops/native/status"
	"ndops/tad"
)

// A DType is the type of an array's elements. It has the methods String and Size.
type DType = op.DType

// The element types.
const (
	Bool       = op.Bool
	Int8       = op.Int8
	Int16      = op.Int16
	Int32      = op.Int32
	Int64      = op.Int64
	Uint8      = op.Uint8
	Uint16     = op.Uint16
	Uint32     = op.Uint32
	Uint64     = op.Uint64
	Float16    = op.Float16
	BFloat16   = op.BFloat16
	Float32    = op.Float32
	Float64    = op.Float64
	Complex64  = op.Complex64
	Complex128 = op.Complex128
)

// Float16Bits and BFloat16Bits are elements of the two types that Go lacks.
type (
	Float16Bits  uint16
	BFloat16Bits uint16
)

// Element is any Go type that an Array can hold.
type Element interface {
	bool | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 |
		Float16Bits | BFloat16Bits | float32 | float64 | complex64 | complex128
}

var elementTypes = [op.DTypeCount]reflect.Type{
	Bool: reflect.TypeFor[bool](),
	Int8: reflect.TypeFor[int8](), Int16: reflect.TypeFor[int16](), Int32: reflect.TypeFor[int32](), Int64: reflect.TypeFor[int64](),
	Uint8: reflect.TypeFor[uint8](), Uint16: reflect.TypeFor[uint16](), Uint32: reflect.TypeFor[uint32](), Uint64: reflect.TypeFor[uint64](),
	Float16: reflect.TypeFor[Float16Bits](), BFloat16: reflect.TypeFor[BFloat16Bits](),
	Float32: reflect.TypeFor[float32](), Float64: reflect.TypeFor[float64](),
	Complex64: reflect.TypeFor[complex64](), Complex128: reflect.TypeFor[complex128](),
}

// An Array is a view of memory that the caller owns. Copying an Array copies no element.
type Array struct{ view engine.Array }

// Vector views data as a one-dimensional array.
func Vector[T Element](data []T) Array {
	return Array{engine.Array{
		Data:   unsafe.Pointer(unsafe.SliceData(data)),
		DType:  DType(slices.Index(elementTypes[:], reflect.TypeFor[T]())),
		Layout: tad.Contiguous(len(data)),
	}}
}

// Shaped views all of data in C order. Without a shape, data is one element and the array has rank 0.
func Shaped[T Element](data []T, shape ...int) (Array, error) {
	layout := tad.Contiguous(shape...)
	if layout.Check() == nil && layout.Len() != len(data) {
		return Array{}, status.Errorf(status.Value, "shape %s needs %d elements, not %d", tad.Format(shape), layout.Len(), len(data))
	}
	return Strided(data, 0, layout)
}

// Strided views data with any layout. The element at index 0, …, 0 is data[offset].
func Strided[T Element](data []T, offset int, layout tad.Layout) (Array, error) {
	if err := layout.Check(); err != nil {
		return Array{}, status.Errorf(status.Value, "%v", err)
	}
	if layout.Len() != 0 {
		if low, high := layout.Bounds(); offset < -low || offset >= len(data)-high {
			return Array{}, status.Errorf(status.Value, "shape %s with strides %s from offset %d does not fit in %d elements",
				tad.Format(layout.Shape), tad.Format(layout.Strides), offset, len(data))
		}
		data = data[offset:]
	}
	a := Vector(data)
	a.view.Layout = tad.Layout{Shape: slices.Clone(layout.Shape), Strides: slices.Clone(layout.Strides)}
	return a, nil
}

// FromPointer views memory that is not a Go slice; data points to the element at index 0, …, 0.
// The caller vouches that every element exists, and leaves the layout unchanged while the Array is in use.
func FromPointer(data unsafe.Pointer, t DType, layout tad.Layout) (Array, error) {
	if !op.Valid(t) {
		return Array{}, status.Errorf(status.Type, "%v is no element type", t)
	}
	if err := layout.Check(); err != nil {
		return Array{}, status.Errorf(status.Value, "%v", err)
	}
	if alignment := op.Real(t).Size(); (data == nil || uintptr(data)&uintptr(alignment-1) != 0) && layout.Len() != 0 {
		if data == nil {
			return Array{}, status.Errorf(status.Value, "the data pointer is NULL, but shape %s is not empty", tad.Format(layout.Shape))
		}
		return Array{}, status.Errorf(status.Value, "%v data at %p is not aligned to %d bytes", t, data, alignment)
	}
	return Array{engine.Array{Data: data, DType: t, Layout: layout}}, nil
}

// Pointer is the address of the element at index 0, …, 0.
func (a Array) Pointer() unsafe.Pointer { return a.view.Data }

// DType is the type of the elements.
func (a Array) DType() DType { return a.view.DType }

// Shape is the length of each dimension. Do not change it.
func (a Array) Shape() []int { return a.view.Shape }

// Strides is the distance between neighbours along each dimension, in elements. Do not change it.
func (a Array) Strides() []int { return a.view.Strides }

// Len is the number of elements.
func (a Array) Len() int { return a.view.Len() }

// ShapeInfo describes the array as ND4J and the C API do.
func (a Array) ShapeInfo() []int64 { return a.view.ShapeInfo(op.Flags(a.view.DType)) }

// String gives the type and the shape: float32(2, 3).
func (a Array) String() string { return a.view.String() }
