package aggregate

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"ndops/core"
)

func BenchmarkRun(b *testing.B) {
	const rows, width, updates = 8000, 100, 100_000
	rng := rand.New(rand.NewPCG(1, 2))
	table := func() core.Array { return shaped(b, slices.Repeat([]float32{0.01}, rows*width), rows, width) }
	indices := func(n int) core.Array {
		values := make([]int32, n)
		for i := range values {
			values[i] = rng.Int32N(rows)
		}
		return core.Vector(values)
	}
	x, y, i, j := table(), table(), indices(updates), indices(updates)
	for name, batch := range map[string]Batch{
		"items":   &repeated{Item{Axpy, []Argument{X.Array(x), XIndex.Int(1), Y.Array(y), YIndex.Int(2), Alpha.Real(1e-9)}}, updates},
		"columns": Items{{Axpy, []Argument{X.Array(x), XIndex.Array(i), Y.Array(y), YIndex.Array(j), Alpha.Real(1e-9)}}},
		"skip-gram": Items{{SkipGram, []Argument{
			Syn0.Array(x), Row.Array(i), Syn1Neg.Array(y), Target.Array(j), Alpha.Real(1e-3),
			Negative.Int(5), Noise.Array(indices(100 * rows)), Seed.Int(0),
		}}},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, Run(batch, InOrder, nil))
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*updates), "ns/update")
		})
	}
}
