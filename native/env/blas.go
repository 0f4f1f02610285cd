package env

import "ndops/native/status"

// The values of the BLAS setting.
const (
	BLASNative = iota
	BLASGonum
	BLASOpenBLAS
	BLASMKL
	BLASAuto
)

// BLASInfo describes the library that multiplies matrices under the current settings.
type BLASInfo struct {
	Vendor              string // "native", "gonum", "openblas" or "mkl"
	Major, Minor, Patch int
	Threads             int
}

// Package blas, which imports this one, assigns these hooks in its init.
var (
	// CheckBLAS is asked before the BLAS setting changes to anything but native, and refuses a library
	// that is absent or not allowed. It must not change a setting.
	CheckBLAS = func(value int64) error {
		return status.Errorf(status.Unavailable, "blas %q is not linked into this program", BLAS.Format(value))
	}

	// DescribeBLAS returns the helper in use, or false if ndops' own GEMM is.
	DescribeBLAS = func() (BLASInfo, bool) { return BLASInfo{}, false }
)
