// Package blas chooses the helper, if any, that multiplies matrices in place of ndops' own GEMM.
// The helpers themselves are in core/linalg/helpers, which a program links only if it wants them.
package blas

import (
	"unsafe"

	"ndops/native/env"
	"ndops/native/op"
	"ndops/native/status"
)

// An Operand is a matrix with contiguous rows, Stride elements apart, or the transpose of one.
type Operand struct {
	Data       unsafe.Pointer
	Stride     int
	Transposed bool
}

// A Product is C = Alpha·A·B + Beta·C. Sizes are positive and fit in 32 bits, and C is not transposed.
type Product struct {
	M, N, K     int
	A, B, C     Operand
	Alpha, Beta float64
	DType       op.DType
}

// A Helper is a loaded library.
type Helper struct {
	Vendor              string
	Major, Minor, Patch int
	Threads             func() int
	Multiply            func(Product)
}

// Loaders holds, for each value of the BLAS setting, a function that loads the helper once.
// Only init functions assign to it.
var Loaders [env.BLASAuto]func() (*Helper, error)

func init() {
	env.CheckBLAS = func(value int64) error {
		_, err := find(value)
		return err
	}
	env.DescribeBLAS = func() (env.BLASInfo, bool) {
		h, _ := Active()
		if h == nil {
			return env.BLASInfo{}, false
		}
		return env.BLASInfo{Vendor: h.Vendor, Major: h.Major, Minor: h.Minor, Patch: h.Patch, Threads: h.Threads()}, true
	}
}

// Active returns the helper that the settings choose, or nil for ndops' own GEMM.
func Active() (*Helper, error) {
	if !env.HelpersAllowed.On() {
		return nil, nil
	}
	return find(env.BLAS.Get())
}

func find(value int64) (*Helper, error) {
	switch {
	case value == env.BLASNative:
		return nil, nil
	case value == env.BLASAuto:
		for _, candidate := range [...]int64{env.BLASMKL, env.BLASOpenBLAS} {
			if h, err := find(candidate); err == nil {
				return h, nil
			}
		}
		return nil, nil
	case !env.HelpersAllowed.On():
		return nil, status.Errorf(status.Unavailable, "blas %q is a helper, and helpers_allowed is off", env.BLAS.Format(value))
	case Loaders[value] == nil:
		return nil, status.Errorf(status.Unavailable,
			"blas %q is not linked into this program: import ndops/core/linalg/helpers", env.BLAS.Format(value))
	}
	return Loaders[value]()
}
