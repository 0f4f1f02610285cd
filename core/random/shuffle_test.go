package random_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"ndops/core"
	"ndops/core/random"
)

// The order follows from Integers, whose numbers are pinned.
func TestShuffleAndSampleSwapAsIntegersSays(t *testing.T) {
	const n = 1500
	start := make([]int64, n)
	for i := range start {
		start[i] = int64(i)
	}
	partners, want := make([]int64, n), slices.Clone(start)
	require.NoError(t, random.New(3).Fill(random.Integers(core.Vector(start), n), core.Vector(partners), nil))
	for i, j := range partners {
		want[i], want[j] = want[j], want[i]
	}

	g := random.New(3)
	require.NoError(t, g.Shuffle(core.Vector(start), -1, nil))
	require.Equal(t, want, start)
	require.Equal(t, uint64(n), g.Position)
	for _, k := range []int{0, 20, 700, n} {
		got := make([]int64, k)
		require.NoError(t, random.New(3).Sample(n, core.Vector(got), nil))
		require.Equal(t, want[:k], got)
	}
}

func TestWeightedSampleTakesTheHeavyFirstAndNeverAZero(t *testing.T) {
	g, weights, got := random.New(1), core.Vector([]float64{1, 0, 1e60, 1e30}), make([]uint8, 4)
	require.ErrorContains(t, g.WeightedSample(weights, core.Vector(got), nil), "only 3 weights")
	require.ErrorContains(t, g.Sample(3, core.Vector(got), nil), "cannot take 4 of 3")
	require.ErrorContains(t, g.Shuffle(core.Vector(got), 1, nil), "axis 1")
	require.Zero(t, g.Position)
	require.NoError(t, g.WeightedSample(weights, core.Vector(got[:3]), nil))
	require.Equal(t, []uint8{2, 3, 0, 0}, got)
}
