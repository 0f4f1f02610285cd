// Package helpers lets the BLAS setting choose gonum, OpenBLAS or MKL. Import it for its effect:
//
//	import _ "ndops/core/linalg/helpers"
//
// It is apart from linalg because it loads libraries at run time, so a program that imports it is
// no longer static. Nothing is loaded until the setting asks for it.
package helpers

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"ndops/native/blas"
	"ndops/native/env"
	"ndops/native/host"
	"ndops/native/host/dynlib"
	"ndops/native/op"
	"ndops/native/status"
)

func init() {
	blas.Loaders[env.BLASGonum] = sync.OnceValues(loadGonum)
	blas.Loaders[env.BLASOpenBLAS] = sync.OnceValues(loadOpenBLAS)
	blas.Loaders[env.BLASMKL] = sync.OnceValues(loadMKL)
}

func loadOpenBLAS() (*blas.Helper, error) {
	const builtWithOpenMP = 2
	var config func() string
	var threads, threading func() int32
	h, library, err := load("openblas", []string{"libopenblas.so.0", "libopenblas.so"},
		map[string]any{"openblas_get_config": &config, "openblas_get_num_threads": &threads, "openblas_get_parallel": &threading})
	if err != nil {
		return nil, err
	}
	h.Threads = func() int { return int(threads()) }
	parseVersion(h, config(), "OpenBLAS ")
	if threading() != builtWithOpenMP || !env.Forked() {
		return h, nil
	}
	// Some versions follow their own count, and others the one that OpenMP has for the calling thread.
	var limit, setOpenMP func(threads int32)
	var getOpenMP func() int32
	err = library.Bind(map[string]any{"openblas_set_num_threads": &limit, "omp_set_num_threads": &setOpenMP, "omp_get_max_threads": &getOpenMP})
	if err != nil {
		return nil, status.Errorf(status.Unavailable, `blas "openblas" cannot be used in a forked child: %v`, err)
	}
	limit(1)
	keepToOneThread(h, func(threads int32) int32 {
		defer setOpenMP(threads)
		return getOpenMP()
	})
	return h, nil
}

func loadMKL() (*blas.Helper, error) {
	var version func(text *byte, length int32)
	var threads func() int32
	var limitThisThread func(threads int32) (before int32)
	h, _, err := load("mkl", []string{"libmkl_rt.so.3", "libmkl_rt.so.2", "libmkl_rt.so.1", "libmkl_rt.so"},
		map[string]any{"MKL_Get_Version_String": &version, "MKL_Get_Max_Threads": &threads, "MKL_Set_Num_Threads_Local": &limitThisThread})
	if err != nil {
		return nil, err
	}
	h.Threads = func() int { return int(threads()) }
	if env.Forked() {
		keepToOneThread(h, limitThisThread)
	}
	text := make([]byte, 256)
	version(&text[0], int32(len(text)-1))
	parseVersion(h, dynlib.String(text), "Version ")
	return h, nil
}

// keepToOneThread is for a forked child. OpenMP's threads did not survive the fork, and it may wait for them for ever.
func keepToOneThread(h *blas.Helper, limitThisThread func(threads int32) (before int32)) {
	multiply := h.Multiply
	h.Threads = func() int { return 1 }
	h.Multiply = func(p blas.Product) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer limitThisThread(limitThisThread(1))
		multiply(p)
	}
}

// inDefaultMode keeps flush_subnormals from a helper. Its own threads would not follow the setting, and
// those that it starts under it would flush for good.
func inDefaultMode(multiply func(blas.Product)) func(blas.Product) {
	return func(p blas.Product) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer host.SwapFloatMode(host.SwapFloatMode(host.DefaultFloats))
		multiply(p)
	}
}

// parseVersion reads as many of the three numbers as follow the prefix.
func parseVersion(h *blas.Helper, text, prefix string) {
	_, version, _ := strings.Cut(text, prefix)
	_, _ = fmt.Sscanf(version, "%d.%d.%d", &h.Major, &h.Minor, &h.Patch)
}

// A cblasGemm passes its sizes in 64 bits, which serves libraries with either width of integer.
type cblasGemm[T float32 | float64] func(order, transposeA, transposeB, m, n, k int,
	alpha T, a unsafe.Pointer, lda int, b unsafe.Pointer, ldb int, beta T, c unsafe.Pointer, ldc int)

func (gemm cblasGemm[T]) multiply(p blas.Product) {
	const rowMajor, noTranspose, transpose = 101, 111, 112
	flag := func(o blas.Operand) int {
		if o.Transposed {
			return transpose
		}
		return noTranspose
	}
	gemm(rowMajor, flag(p.A), flag(p.B), p.M, p.N, p.K, T(p.Alpha), p.A.Data, p.A.Stride, p.B.Data, p.B.Stride, T(p.Beta), p.C.Data, p.C.Stride)
}

// load opens the first of the files that the dynamic linker finds, and binds its GEMMs and the given functions.
func load(vendor string, files []string, functions map[string]any) (*blas.Helper, dynlib.Library, error) {
	library, err := dynlib.Open(files...)
	if err != nil {
		return nil, 0, status.Errorf(status.Unavailable,
			"blas %q is not installed, or not on the library path (LD_LIBRARY_PATH): %v", vendor, err)
	}
	var sgemm cblasGemm[float32]
	var dgemm cblasGemm[float64]
	functions["cblas_sgemm"], functions["cblas_dgemm"] = &sgemm, &dgemm
	if err := library.Bind(functions); err != nil {
		return nil, 0, status.Errorf(status.Unavailable, "blas %q cannot be used: %v", vendor, err)
	}
	return &blas.Helper{Vendor: vendor, Multiply: inDefaultMode(func(p blas.Product) {
		if p.DType == op.Float32 {
			sgemm.multiply(p)
		} else {
			dgemm.multiply(p)
		}
	})}, library, nil
}
