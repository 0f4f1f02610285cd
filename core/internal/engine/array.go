package engine

import (
	"unsafe"

	"ndops/native/op"
	"ndops/native/status"
	"ndops/tad"
)

// An Array is a checked view of memory. Data points to the element at index 0, …, 0.
type Array struct {
	Data  unsafe.Pointer
	DType op.DType
	tad.Layout
}

// View unwraps a core.Array.
func View[A interface {
	Pointer() unsafe.Pointer
	DType() op.DType
	Shape() []int
	Strides() []int
}](a A) Array {
	return Array{a.Pointer(), a.DType(), tad.Layout{Shape: a.Shape(), Strides: a.Strides()}}
}

// Region places the array in memory, for questions of overlap.
func (a *Array) Region() tad.Region {
	return tad.Region{Layout: a.Layout, Address: uintptr(a.Data), ElementSize: a.DType.Size()}
}

// String gives the type and the shape: float32(2, 3).
func (a Array) String() string { return a.DType.String() + tad.Format(a.Shape) }

// CheckInput refuses the zero Array.
func (a *Array) CheckInput(name string) error {
	if a.DType == 0 {
		return status.Errorf(status.Value, "%s is not an array: it is the zero value", name)
	}
	return nil
}

// CheckOutput refuses an array in which results would land on each other.
func (a *Array) CheckOutput(name string) error {
	if a.MayRepeat() && a.Len() != 0 {
		return status.Errorf(status.Value, "%s overlaps itself: shape %s has strides %s", name, tad.Format(a.Shape), tad.Format(a.Strides))
	}
	return a.CheckInput(name)
}

// CheckShape refuses a shape whose size no integer holds, as broadcasting can make.
func CheckShape(shape []int) error {
	if err := (tad.Layout{Shape: shape, Strides: noStrides[:len(shape)]}).Check(); err != nil {
		return status.Errorf(status.Value, "%v", err)
	}
	return nil
}
