package gonum

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/blas/testblas"
	"gonum.org/v1/gonum/mat"

	"ndops/core/linalg"
)

func TestMain(m *testing.M) {
	fewestMultiplications = 0 // gonum's cases are tiny, and must reach our kernels
	os.Exit(m.Run())
}

func ExampleImplementation() {
	blas64.Use(Implementation{})
	var product mat.Dense
	a := mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, 6})
	product.Mul(a, a.T())
	fmt.Println(product.RawMatrix().Data)
	// Output: [14 32 32 77]
}

func TestGonumsOwnTests(t *testing.T) {
	for name, test := range map[string]func(*testing.T){
		"Dgemm": func(t *testing.T) { testblas.TestDgemm(t, Implementation{}) },
		"Dgemv": func(t *testing.T) { testblas.DgemvTest(t, Implementation{}) },
		"Dsyrk": func(t *testing.T) { testblas.DsyrkTest(t, Implementation{}) },
	} {
		linalg.ResetStats()
		t.Run(name, test)
		assert.Positive(t, linalg.ReadStats().Matmul.Calls, name)
	}
}

// Gonum has no tests for float32, so its routines are the reference, on integers that keep sums exact.
func TestFloat32MatchesGonum(t *testing.T) {
	const m, n, k, stride = 5, 201, 7, 210
	random := rand.New(rand.NewPCG(1, 2))
	values := func() []float32 {
		all := make([]float32, stride*stride)
		for i := range all {
			all[i] = float32(random.IntN(9) - 4)
		}
		return all
	}
	a, b, old := values(), values(), values()
	same := func(routine func(blas.Float32, []float32)) {
		got, want := slices.Clone(old), slices.Clone(old)
		linalg.ResetStats()
		routine(Implementation{}, got)
		routine(gonum.Implementation{}, want)
		require.True(t, slices.Equal(want, got))
		require.Positive(t, linalg.ReadStats().Matmul.Calls)
	}
	for _, tA := range []blas.Transpose{blas.NoTrans, blas.Trans} {
		for i, beta := range []float32{0, -3} {
			tB, ul, inc := []blas.Transpose{blas.NoTrans, blas.ConjTrans}[i], []blas.Uplo{blas.Upper, blas.Lower}[i], []int{2, -3}[i]
			same(func(b32 blas.Float32, c []float32) {
				b32.Sgemm(tA, tB, m, n, k, 2, a, stride, b, stride, beta, c, stride)
			})
			same(func(b32 blas.Float32, y []float32) { b32.Sgemv(tA, m, n, 2, a, stride, b, inc, beta, y, -inc) })
			same(func(b32 blas.Float32, c []float32) { b32.Ssyrk(ul, tA, n, k, 2, a, stride, beta, c, stride) })
		}
	}
}

func TestBadArgumentsPanicAsInGonum(t *testing.T) {
	x := make([]float64, 4)
	assert.PanicsWithValue(t, "blas: insufficient length of c", func() {
		Implementation{}.Dgemm(blas.NoTrans, blas.NoTrans, 2, 2, 2, 1, x, 2, x, 2, 0, x[:3], 2)
	})
}
