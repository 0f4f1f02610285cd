package linalg_test

import (
	"flag"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"ndops/core"
	"ndops/core/linalg"
	"ndops/native/env"
	"ndops/native/kernel"
	"ndops/tad"
)

func ExampleMatmul() {
	a, _ := core.Shaped([]float32{1, 2, 3, 4, 5, 6}, 2, 3)
	z := make([]float32, 2)
	err := linalg.Matmul(a, core.Vector([]float32{1, 0, -1}), core.Vector(z), nil)
	fmt.Println(z, err)
	// Output: [-2 -2] <nil>
}

// A drawn is a batch of matrices in a random layout, with NaN in the gaps.
type drawn struct {
	data   []float64
	origin int
	tad.Layout
}

func draw(t *rapid.T, shape ...int) drawn {
	d, length := drawn{Layout: tad.Layout{Shape: shape, Strides: make([]int, len(shape))}}, 1
	for _, dim := range rapid.Permutation([]int{2, 1, 0}).Draw(t, "order") {
		d.Strides[dim] = length * rapid.SampledFrom([]int{1, 1, 1, 2, -1}).Draw(t, "step")
		d.origin += max(0, -d.Strides[dim]*(shape[dim]-1))
		length = max(d.Strides[dim], -d.Strides[dim]) * max(shape[dim], 1)
	}
	d.data = make([]float64, length)
	for i := range d.data {
		d.data[i] = math.NaN()
	}
	for i := range d.Len() {
		d.data[d.origin+d.Offset(i)] = float64((i*i+length)%13 - 6)
	}
	return d
}

func (d drawn) at(item, i, j int) *float64 {
	return &d.data[d.origin+item%d.Shape[0]*d.Strides[0]+i*d.Strides[1]+j*d.Strides[2]]
}

func (d drawn) array(t require.TestingT) core.Array {
	a, err := core.Strided(d.data, d.origin, d.Layout)
	require.NoError(t, err)
	return a
}

func gemmMatchesLoops(t *rapid.T) {
	defer func(isa kernel.ISA) { require.NoError(t, kernel.Use(isa)) }(kernel.Active())
	require.NoError(t, kernel.Use(rapid.SampledFrom(kernel.Supported()).Draw(t, "isa")))
	length := rapid.IntRange(0, 70)
	items, m, n, k := rapid.IntRange(1, 3).Draw(t, "items"), length.Draw(t, "m"), length.Draw(t, "n"), length.Draw(t, "k")
	a, b, c := draw(t, items, m, k), draw(t, rapid.SampledFrom([]int{1, items}).Draw(t, "of b"), k, n), draw(t, items, m, n)
	beta := float64(rapid.IntRange(-1, 1).Draw(t, "beta"))
	want := drawn{append([]float64(nil), c.data...), c.origin, c.Layout}
	for index := range c.Len() {
		item, i, j, sum := index/n/m, index/n%m, index%n, 0.0
		for p := range k {
			sum += *a.at(item, i, p) * *b.at(item, p, j)
		}
		*want.at(item, i, j) = 3*sum + beta**c.at(item, i, j)
	}
	options := &core.Options{Threads: rapid.IntRange(0, 4).Draw(t, "threads")}
	require.NoError(t, linalg.Gemm(a.array(t), b.array(t), c.array(t), 3, beta, options))
	for i, got := range c.data {
		if got != want.data[i] && !(math.IsNaN(got) && math.IsNaN(want.data[i])) {
			t.Fatalf("element %d is %v, not %v", i, got, want.data[i])
		}
	}
}

func TestGemmMatchesLoops(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, gemmMatchesLoops)
}

func FuzzGemm(f *testing.F) { f.Fuzz(rapid.MakeFuzz(gemmMatchesLoops)) }

func zeros(t *testing.T, shape ...int) core.Array {
	a, err := core.Shaped(make([]float32, tad.Contiguous(shape...).Len()), shape...)
	require.NoError(t, err)
	return a
}

func TestNoCallUsesTheGoHeap(t *testing.T) {
	for _, size := range [][3]int{{3, 4, 5}, {70, 600, 80}, {300, 300, 1}, {2, 200000, 2}} {
		a, b, z := zeros(t, size[0], size[1]), zeros(t, size[1], size[2]), zeros(t, size[0], size[2])
		options := &core.Options{Threads: 1}
		assert.Zero(t, testing.AllocsPerRun(40, func() { _ = linalg.Matmul(a, b, z, options) }), "%v", size)
	}
}

func TestIntegersWrapAndComplexNumbersMultiply(t *testing.T) {
	bytes, sum := core.Vector([]int8{100, -7}), make([]int64, 1)
	z, err := core.Shaped(sum)
	require.NoError(t, err)
	require.NoError(t, linalg.Gram(bytes, z, nil))
	assert.Equal(t, int64(10049%256), sum[0])

	product := make([]complex64, 1)
	z, err = core.Shaped(product)
	require.NoError(t, err)
	require.NoError(t, linalg.Matmul(core.Vector([]complex64{1 + 2i, 3}), core.Vector([]complex64{3 - 1i, 2i}), z, nil))
	assert.Equal(t, complex64(5+11i), product[0])
}

func TestRefusals(t *testing.T) {
	x, whole := zeros(t, 2, 2), core.Vector([]int32{1, 2})
	assert.ErrorIs(t, linalg.Matmul(core.Array{}, x, x, nil), core.ErrValue)
	assert.ErrorIs(t, linalg.Matmul(x, x, core.Array{}, nil), core.ErrValue)
	assert.ErrorIs(t, linalg.Gram(zeros(t, 2, 3), x, nil), core.ErrValue)
	assert.ErrorIs(t, linalg.Gemm(whole, whole, zeros(t), 1, 0, nil), core.ErrType)
	assert.ErrorIs(t, linalg.Matmul(x, core.Vector([]complex64{1, 2}), zeros(t, 2), nil), core.ErrType)
	assert.ErrorContains(t, env.BLAS.Set(env.BLASOpenBLAS), "import ndops/core/linalg/helpers")
}

func TestStatsCountSuccesses(t *testing.T) {
	linalg.ResetStats()
	require.NoError(t, linalg.Gram(zeros(t, 5, 2), zeros(t, 2, 2), nil))
	require.Error(t, linalg.Gram(zeros(t, 5, 2), zeros(t, 5, 5), nil))
	s := linalg.ReadStats()
	assert.Positive(t, s.Matmul.Time)
	assert.Equal(t, linalg.Stats{Matmul: linalg.Counter{Calls: 1, Time: s.Matmul.Time}}, s)
}
