package helpers

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"unsafe"

	api "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"ndops/native/blas"
	"ndops/native/op"
)

func loadGonum() (*blas.Helper, error) {
	h := &blas.Helper{Vendor: "gonum", Threads: func() int { return runtime.GOMAXPROCS(0) }, Multiply: inDefaultMode(multiplyWithGonum)}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if module.Path == "gonum.org/v1/gonum" {
				_, _ = fmt.Sscanf(module.Version, "v%d.%d.%d", &h.Major, &h.Minor, &h.Patch) // an unknown version is 0.0.0
			}
		}
	}
	return h, nil
}

func multiplyWithGonum(p blas.Product) {
	if p.DType == op.Float32 {
		callGonum(gonum.Implementation{}.Sgemm, p)
	} else {
		callGonum(gonum.Implementation{}.Dgemm, p)
	}
}

func callGonum[T float32 | float64](gemm func(_, _ api.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int), p blas.Product) {
	view := func(o blas.Operand, rows, cols int) (api.Transpose, []T) {
		if o.Transposed {
			return api.Trans, unsafe.Slice((*T)(o.Data), (cols-1)*o.Stride+rows)
		}
		return api.NoTrans, unsafe.Slice((*T)(o.Data), (rows-1)*o.Stride+cols)
	}
	transposeA, a := view(p.A, p.M, p.K)
	transposeB, b := view(p.B, p.K, p.N)
	_, c := view(p.C, p.M, p.N)
	gemm(transposeA, transposeB, p.M, p.N, p.K, T(p.Alpha), a, p.A.Stride, b, p.B.Stride, T(p.Beta), c, p.C.Stride)
}
