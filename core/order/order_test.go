package order_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"ndops/core"
	"ndops/core/internal/tasktest"
	"ndops/core/order"
)

func shaped[T core.Element](t testing.TB, data []T, shape ...int) core.Array {
	a, err := core.Shaped(data, shape...)
	require.NoError(t, err)
	return a
}

// checkAll runs each op along the middle axis of outer × n × inner elements, one task at a time and then on real workers.
func checkAll(t *testing.T, rng *rand.Rand, outer, n, inner int) {
	data, distinct := make([]float64, outer*n*inner), tasktest.Length(rng, 1<<30)
	for i := range data {
		data[i] = float64(rng.IntN(distinct)) / 7
	}
	x, o := shaped(t, data, outer, n, inner), &core.Options{Threads: tasktest.Workers(rng)}
	what := []int{outer, n, inner, o.Threads}
	sorted, ranks, indices, medians := make([]float64, len(data)), make([]float64, len(data)), make([]int64, len(data)), make([]float64, outer*inner)
	check := func(call func() error, output *tasktest.Output, worksInOutput bool) {
		if worksInOutput { // then several steps write each element
			require.NoError(t, call())
		} else {
			tasktest.Check(t, what, call, output)
		}
	}
	long := n > 1<<17
	check(func() error { return order.Sort(x, 1, false, shaped(t, sorted, outer, n, inner), o) }, tasktest.Of(sorted), long)
	check(func() error { return order.Argsort(x, 1, false, shaped(t, indices, outer, n, inner), o) }, tasktest.Of(indices), long)
	check(func() error { return order.Rank(x, 1, order.Ordinal, false, shaped(t, ranks, outer, n, inner), o) }, tasktest.Of(ranks), long)
	check(func() error { return order.Median(x, []int{1}, false, shaped(t, medians, outer, inner), o) }, tasktest.Of(medians), false)

	// Indices that rank as their places do are distinct. If they also put the elements in a stable order, they are the only right ones.
	for line := range outer * inner {
		at := func(i int) int { return (line/inner*n+i)*inner + line%inner }
		for i := range n {
			from := at(int(indices[at(i)]))
			follows := i == 0 || cmp.Or(cmp.Compare(sorted[at(i-1)], sorted[at(i)]), cmp.Compare(indices[at(i-1)], indices[at(i)])) < 0
			if data[from] != sorted[at(i)] || ranks[from] != float64(i+1) || !follows {
				t.Fatalf("place %d of line %d is wrong in %v", i, line, what)
			}
		}
		if medians[line] != (sorted[at((n-1)/2)]+sorted[at(n/2)])/2 {
			t.Fatalf("the median of line %d is wrong in %v", line, what)
		}
	}
}

func TestTasksWriteEachElementOnce(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		n := tasktest.Length(rng, 1500)
		inner := tasktest.Length(rng, 6000/n)
		checkAll(t, rng, tasktest.Length(rng, 6000/n/inner), n, inner)
	}
	checkAll(t, rng, 1, 140_001, 1)
}

func TestSmallCallsDoNotAllocate(t *testing.T) {
	x, z, indices := core.Vector(make([]float64, 50)), core.Vector(make([]float64, 50)), core.Vector(make([]int64, 50))
	one := core.Vector(make([]float64, 1))
	require.Zero(t, testing.AllocsPerRun(10, func() {
		if err := cmp.Or(order.Sort(x, 0, true, z, nil), order.Argpartition(x, []int{3}, 0, indices, nil), order.Rank(x, 0, order.Dense, true, z, nil),
			order.Median(x, []int{0}, true, one, nil), order.Searchsorted(x, z, true, core.Array{}, indices, nil)); err != nil {
			t.Fatal(err)
		}
	}))
}

// FuzzQuantile checks that any arguments give either an error with nothing written, or a result among the elements.
func FuzzQuantile(f *testing.F) {
	f.Add([]byte{3, 1, 200, 7}, 0.4, 0, 0)
	f.Add([]byte{}, 1.0, 1, -1)
	f.Add([]byte{9}, math.NaN(), 13, 2)
	f.Fuzz(func(t *testing.T, data []byte, q float64, method, dim int) {
		z := []float64{-1}
		switch err := order.Quantile(core.Vector(data), []int{dim}, []float64{q}, order.Method(method), false, core.Vector(z), nil); {
		case err != nil:
			require.Equal(t, -1.0, z[0])
		case len(data) == 0:
			require.True(t, math.IsNaN(z[0]))
		default:
			require.True(t, float64(slices.Min(data)) <= z[0] && z[0] <= float64(slices.Max(data)))
		}
	})
}
