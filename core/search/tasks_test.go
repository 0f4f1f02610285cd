package search_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"ndops/core"
	"ndops/core/internal/tasktest"
	"ndops/core/ops"
	"ndops/core/search"
	"ndops/native/kernel"
)

func TestDistanceTasksWriteEachElementOnce(t *testing.T) {
	defer func(isa kernel.ISA) { require.NoError(t, kernel.Use(isa)) }(kernel.Active())
	const trials = 80
	tables, split := kernel.Supported(), [2]int{}
	for seed := range trials {
		rng := rand.New(rand.NewPCG(uint64(seed), 3))
		var m, n, width int
		for m*n < 1<<12 || m*n > 1<<16 || m*n*width > 1<<21 || (m+n)*width > 1<<18 {
			m, n, width = tasktest.Length(rng, 30000), tasktest.Length(rng, 30000), tasktest.Length(rng, 600)
		}
		k, isa, options := tasktest.Length(rng, n), tables[rng.IntN(len(tables))], &core.Options{Threads: tasktest.Workers(rng)}
		require.NoError(t, kernel.Use(isa))
		what := fmt.Sprintf("seed %d, %d workers, %v: %d of %d rows of %d for %d queries", seed, options.Threads, isa, k, n, width, m)

		// Integer coordinates make distances exact, and ties common.
		points := make([]float32, (m+n)*width)
		for i := range points {
			points[i] = float32(rng.IntN(9))
		}
		metric, sign := [...]ops.Op{ops.Sqeuclidean, ops.Manhattan, ops.Dot}[seed%3], [...]float64{1, 1, -1}[seed%3]
		wantAll, wantDistances, wantIndices := make([]float64, m*n), []float64{}, []int64{}
		for i := range m {
			row, order := wantAll[i*n:][:n], make([]int64, n)
			for j := range n {
				for p := range width {
					a, b := float64(points[i*width+p]), float64(points[(m+j)*width+p])
					row[j] += [...]float64{(a - b) * (a - b), max(a-b, b-a), a * b}[seed%3]
				}
				order[j] = int64(j)
			}
			slices.SortFunc(order, func(a, b int64) int { return cmp.Or(cmp.Compare(sign*row[a], sign*row[b]), cmp.Compare(a, b)) })
			for _, j := range order[:k] {
				wantDistances, wantIndices = append(wantDistances, row[j]), append(wantIndices, j)
			}
		}

		queries, base := shaped(t, points[:m*width], m, width), shaped(t, points[m*width:], n, width)
		all, distances, indices := make([]float64, m*n), make([]float64, m*k), make([]int64, m*k)
		split[0] += min(1, tasktest.Check(t, what, func() error {
			return search.Cdist(metric, queries, base, shaped(t, all, m, n), options)
		}, tasktest.Of(all))-1)
		split[1] += min(1, tasktest.Check(t, what, func() error {
			return search.Nearest(metric, queries, base, k, shaped(t, distances, m, k), shaped(t, indices, m, k), options)
		}, tasktest.Of(distances), tasktest.Of(indices))-1)
		require.True(t, slices.Equal(wantAll, all), what)
		require.True(t, slices.Equal(wantDistances, distances) && slices.Equal(wantIndices, indices), what)
	}
	require.Greater(t, min(split[0], split[1]), trials/2, "too few calls were split")
}
