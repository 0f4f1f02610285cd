package core_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"ndops/core"
	"ndops/core/ops"
)

func shaped[T core.Element](t *testing.T, data []T, shape ...int) core.Array {
	a, err := core.Shaped(data, shape...)
	require.NoError(t, err)
	return a
}

func TestNaNIsLeftOutBeforeItBecomesAnInteger(t *testing.T) {
	x, z := shaped(t, []float64{math.NaN(), 4, 8}, 3), []int64{0}
	require.NoError(t, core.Reduce(ops.Nansum, x, core.AllDims(), shaped(t, z), nil))
	require.EqualValues(t, 12, z[0])
	require.ErrorContains(t, core.Reduce(ops.Nanmean, x, core.AllDims(), shaped(t, z), nil), "floating or complex")
}

func TestSummariesOfHugeNumbersMerge(t *testing.T) {
	summarise := func(x ...float64) []core.Summary {
		states := make([]core.Summary, 1)
		z, err := core.Summaries(states)
		require.NoError(t, err)
		require.NoError(t, core.SummaryStats(ops.Summary, shaped(t, x, len(x)), core.AllDims(), z, nil))
		return states
	}
	const huge = 0x1.8p1023
	s := summarise(huge, huge)
	require.NoError(t, core.MergeSummaries(s, summarise(huge)))
	require.Equal(t, core.Summary{Count: 3, Mean: huge, Min: huge, Max: huge}, s[0])
	require.NoError(t, core.MergeSummaries(s, summarise(-huge)))
	require.Equal(t, huge/2, s[0].Mean)

	s = summarise(0x1p200, 0x1p200)
	require.NoError(t, core.MergeSummaries(s, summarise(-0x1p200, -0x1p200)))
	require.Equal(t, core.Summary{Count: 4, M2: 0x1p402, M4: 0x1p802, Min: -0x1p200, Max: 0x1p200}, s[0])
}
