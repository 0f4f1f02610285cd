package search_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"ndops/core"
	"ndops/core/ops"
	"ndops/core/search"
	"ndops/native/env"
	"ndops/tad"
)

func ExampleNearest() {
	base, _ := core.Shaped([]float32{0, 0, 3, 4, 1, 0}, 3, 2)
	query, _ := core.Shaped([]float32{3, 0}, 1, 2)
	distances, indices := make([]float32, 2), make([]int64, 2)
	d, _ := core.Shaped(distances, 1, 2)
	i, _ := core.Shaped(indices, 1, 2)
	err := search.Nearest(ops.Euclidean, query, base, 2, d, i, nil)
	fmt.Println(distances, indices, err)
	// Output: [2 3] [2 0] <nil>
}

func shaped[T core.Element](t require.TestingT, data []T, shape ...int) core.Array {
	a, err := core.Shaped(data, shape...)
	require.NoError(t, err)
	return a
}

// Integer coordinates make distances exact, and ties common.
func searchMatchesSorting(t *rapid.T) {
	m, n, width := rapid.IntRange(1, 30).Draw(t, "m"), rapid.IntRange(1, 900).Draw(t, "n"), rapid.IntRange(0, 40).Draw(t, "width")
	k, spread, origin := rapid.IntRange(1, n).Draw(t, "k"), rapid.IntRange(1, 9000).Draw(t, "spread"), rapid.IntRange(0, 1<<23).Draw(t, "origin")
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	points := make([]float32, (m+n)*width)
	for i := range points {
		points[i] = float32(origin + random.IntN(spread))
	}
	queries, base := shaped(t, points[:m*width], m, width), shaped(t, points[m*width:], n, width)
	options := &core.Options{Threads: rapid.IntRange(1, 4).Draw(t, "threads")}
	all, distances, indices, largest, positions := make([]float64, m*n), make([]float64, m*k), make([]int64, m*k), make([]float64, m*k), make([]int64, m*k)
	require.NoError(t, search.Cdist(ops.Sqeuclidean, queries, base, shaped(t, all, m, n), options))
	require.NoError(t, search.Nearest(ops.Sqeuclidean, queries, base, k, shaped(t, distances, m, k), shaped(t, indices, m, k), options))
	require.NoError(t, search.TopK(shaped(t, all, m, n), k, 1, shaped(t, largest, m, k), shaped(t, positions, m, k), options))
	for _, i := range []int{0, m - 1} {
		want, order := make([]float64, n), make([]int64, n)
		for j := range n {
			for p := range width {
				gap := float64(points[i*width+p] - points[(m+j)*width+p])
				want[j] += gap * gap
			}
			order[j] = int64(j)
		}
		require.Equal(t, want, all[i*n:][:n])
		slices.SortStableFunc(order, func(a, b int64) int { return cmp.Compare(want[a], want[b]) })
		require.Equal(t, order[:k], indices[i*k:][:k])
		require.Equal(t, want[order[k-1]], distances[i*k+k-1])
		slices.SortStableFunc(order, func(a, b int64) int { return cmp.Compare(want[b], want[a]) })
		require.Equal(t, order[:k], positions[i*k:][:k])
		require.Equal(t, want[order[k-1]], largest[i*k+k-1])
	}
}

func TestSearchMatchesSorting(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	require.NoError(t, env.Debug.Set(1)) // poisons and guards the scratch space
	defer func() { require.NoError(t, env.Debug.Set(0)) }()
	rapid.Check(t, searchMatchesSorting)
}

func FuzzSearch(f *testing.F) { f.Fuzz(rapid.MakeFuzz(searchMatchesSorting)) }

func TestNoCallUsesTheGoHeap(t *testing.T) {
	points := make([]float64, 2000*32)
	for i := range points {
		points[i] = float64(i * i % 1009)
	}
	base, options := shaped(t, points, 2000, 32), &core.Options{Threads: 1}
	for _, m := range []int{1, 40} {
		queries, all := shaped(t, points[:m*32], m, 32), shaped(t, make([]float64, m*2000), m, 2000)
		values, indices := shaped(t, make([]float64, m*3), m, 3), shaped(t, make([]int64, m*3), m, 3)
		var errs [3]error
		assert.Zero(t, testing.AllocsPerRun(2, func() {
			errs[0] = search.Cdist(ops.Euclidean, queries, base, all, options)
			errs[1] = search.Nearest(ops.Euclidean, queries, base, 3, values, indices, options)
			errs[2] = search.TopK(all, 3, 1, values, indices, options)
		}))
		assert.Zero(t, errs)
	}
}

func TestAnOutputMayOverlapAnInput(t *testing.T) {
	x := []float64{1, 5, 2, 7}
	require.NoError(t, search.TopK(core.Vector(x), 4, 0, core.Vector(x), core.Vector(make([]int64, 4)), nil))
	assert.Equal(t, []float64{7, 5, 2, 1}, x)
	square := shaped(t, x, 2, 2)
	require.NoError(t, search.Cdist(ops.Manhattan, square, square, square, nil))
	assert.Equal(t, []float64{0, 9, 9, 0}, x)
}

func TestRefusals(t *testing.T) {
	x, whole := shaped(t, make([]float64, 4), 2, 2), shaped(t, make([]int64, 4), 2, 2)
	repeated, err := core.Strided(make([]float64, 2), 0, tad.Layout{Shape: []int{2, 2}, Strides: []int{0, 1}})
	require.NoError(t, err)
	assert.ErrorIs(t, search.Cdist(ops.CountUnequal, x, x, x, nil), core.ErrValue)
	assert.ErrorIs(t, search.Cdist(ops.Dot, core.Array{}, x, x, nil), core.ErrValue)
	assert.ErrorIs(t, search.Cdist(ops.Dot, x, shaped(t, make([]float64, 4), 4, 1), x, nil), core.ErrValue)
	assert.ErrorIs(t, search.Cdist(ops.Dot, x, x, repeated, nil), core.ErrValue)
	assert.ErrorIs(t, search.Cdist(ops.Dot, x, x, whole, nil), core.ErrType)
	assert.ErrorIs(t, search.Nearest(ops.Dot, x, x, 1, x, whole, nil), core.ErrValue)
	assert.ErrorIs(t, search.Nearest(ops.Dot, x, x, 2, x, x, nil), core.ErrType)
	assert.ErrorIs(t, search.TopK(x, 3, 0, x, whole, nil), core.ErrValue)
	assert.ErrorIs(t, search.TopK(x, 2, 2, x, whole, nil), core.ErrAxis)
	assert.ErrorContains(t, search.TopK(whole, 2, 0, whole, whole, nil), "values and indices overlap")
}
