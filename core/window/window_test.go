package window_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"ndops/core"
	"ndops/core/internal/tasktest"
	"ndops/core/window"
	"ndops/native/env"
	"ndops/native/kernel"
	"ndops/tad"
)

// lines views data as so many lines, each along axis 0. They lie side by side, or one after another.
func lines(t testing.TB, data []float64, count int, abreast bool) core.Array {
	layout := tad.Layout{Shape: []int{len(data) / count, count}, Strides: []int{1, len(data) / count}}
	if abreast {
		layout.Strides = []int{count, 1}
	}
	a, err := core.Strided(data, 0, layout)
	require.NoError(t, err)
	return a
}

// byDefinition is a statistic of the window of element i. Whole numbers make each exact.
func byDefinition(s window.Statistic, line []float64, w window.Window, i int) float64 {
	ahead := 0
	if w.Center {
		ahead = (w.Length - 1) / 2
	}
	numbers := line[max(0, i-(w.Length-1-ahead)) : i+1+min(ahead, len(line)-1-i)]
	numbers = slices.DeleteFunc(slices.Sorted(slices.Values(numbers)), math.IsNaN)
	n, sum, balance := len(numbers), 0.0, 0.0
	for _, x := range numbers {
		sum, balance = sum+x, balance+max(-1, min(line[i]-x, 1))
	}
	switch {
	case n < w.MinCount || n == 0 && s != window.Sum:
		return math.NaN()
	case s == window.Sum:
		return sum
	case s == window.Max:
		return numbers[n-1]
	case s == window.Median:
		return (numbers[(n-1)/2] + numbers[n/2]) / 2
	}
	return balance / float64(max(n-1, 1))
}

// FuzzWindows checks, for any geometry, that tasks write each element once and keep to their scratch space.
func FuzzWindows(f *testing.F) {
	for seed := range uint64(48) {
		rng := rand.New(rand.NewPCG(seed, 1))
		f.Add(seed, tasktest.Length(rng, 3000), rng.IntN(2), seed%4 == 0)
	}
	f.Add(uint64(0), math.MaxInt, 0, true)
	f.Add(uint64(1), -3, 7, false)
	f.Fuzz(func(t *testing.T, seed uint64, length, minCount int, center bool) {
		defer func(isa kernel.ISA) { require.NoError(t, kernel.Use(isa)) }(kernel.Active())
		require.NoError(t, env.Debug.Set(1)) // poisons and guards the scratch space
		defer func() { require.NoError(t, env.Debug.Set(0)) }()
		rng, tables := rand.New(rand.NewPCG(seed, 2)), kernel.Supported()
		require.NoError(t, kernel.Use(tables[rng.IntN(len(tables))]))
		count, abreast, options := tasktest.Length(rng, 100), rng.IntN(2) == 0, &core.Options{Threads: tasktest.Workers(rng)}
		n := 1 + rng.IntN(20_000/count)
		data, results := make([]float64, n*count), make([]float64, n*count)
		for i := range data {
			data[i] = [...]float64{float64(rng.IntN(50)), math.NaN()}[rng.IntN(8)/7]
		}
		x, z := lines(t, data, count, abreast), lines(t, results, count, abreast)
		s := [...]window.Statistic{window.Sum, window.Max, window.Median, window.Rank}[seed/4%4]
		w := window.Window{Length: length, MinCount: minCount, Center: center}
		if length < 1 || minCount < 0 || minCount > length {
			require.ErrorIs(t, window.Move(s, x, w, 0, z, options), core.ErrValue)
			return
		}
		what := fmt.Sprintf("statistic %d, %+v, of %d lines of %d, on %v", s, w, count, n, kernel.Active())
		tasktest.Check(t, what, func() error { return window.Weighted(window.Mean, x, window.Decay{Alpha: 0.3}, 0, z, options) }, tasktest.Of(results))
		tasktest.Check(t, what, func() error { return window.Interpolate(x, core.Array{}, 9, 0, z, options) }, tasktest.Of(results))
		tasktest.Check(t, what, func() error { return window.Move(s, x, w, 0, z, options) }, tasktest.Of(results))

		chosen, line := rng.IntN(count), make([]float64, n)
		index := func(i int) int { return i*x.Strides()[0] + chosen*x.Strides()[1] }
		for i := range line {
			line[i] = data[index(i)]
		}
		for _, i := range []int{0, n - 1, rng.IntN(n), rng.IntN(n)} {
			require.Equal(t, fmt.Sprint(byDefinition(s, line, w, i)), fmt.Sprint(results[index(i)]), "%s, at %d", what, i)
		}
	})
}

func TestNoCallUsesTheGoHeap(t *testing.T) {
	x, z, options := core.Vector(make([]float64, 5000)), core.Vector(make([]float64, 5000)), &core.Options{Threads: 1}
	var errs [9]error
	assert.Zero(t, testing.AllocsPerRun(2, func() {
		for i, s := range [...]window.Statistic{window.Var, window.Median, window.Rank} {
			errs[i] = window.Move(s, x, window.Window{Length: 5}, 0, z, options)
			errs[3+i] = window.Move(s, x, window.Window{Length: 4000}, 0, z, options)
		}
		errs[6] = window.Weighted(window.Std, x, window.Decay{Alpha: 0.5}, 0, z, options)
		errs[7] = window.Interpolate(x, core.Array{}, 1, 0, z, options)
		errs[8] = window.Diff(x, 0, 0, z, options)
	}))
	assert.Zero(t, errs)
}

func TestRefusals(t *testing.T) {
	x, short, w, d := core.Vector(make([]float64, 4)), core.Vector(make([]float64, 3)), window.Window{Length: 2}, window.Decay{Alpha: 1}
	assert.ErrorIs(t, window.Move(0, x, w, 0, x, nil), core.ErrValue)
	assert.ErrorIs(t, window.Move(window.Corr+1, x, w, 0, x, nil), core.ErrValue)
	assert.ErrorContains(t, window.Move(window.Cov, x, w, 0, x, nil), "move_cov needs y")
	assert.ErrorContains(t, window.MovePair(window.Sum, x, x, w, 0, x, nil), "takes no y")
	assert.ErrorIs(t, window.MovePair(window.Cov, x, short, w, 0, x, nil), core.ErrValue)
	assert.ErrorIs(t, window.Move(window.Sum, core.Array{}, w, 0, x, nil), core.ErrValue)
	assert.ErrorIs(t, window.Move(window.Sum, x, w, 0, core.Array{}, nil), core.ErrValue)
	assert.ErrorIs(t, window.Move(window.Sum, x, w, 0, short, nil), core.ErrValue)
	assert.ErrorIs(t, window.Move(window.Sum, x, w, -2, x, nil), core.ErrAxis)
	assert.ErrorContains(t, window.Weighted(window.Max, x, d, 0, x, nil), "max has no exponentially weighted form")
	assert.ErrorIs(t, window.Interpolate(x, core.Array{}, math.NaN(), 0, x, nil), core.ErrValue)
	assert.ErrorIs(t, window.Diff(x, 1, 0, x, nil), core.ErrValue)
	assert.ErrorIs(t, window.Diff(x, 1, 0, core.Vector(make([]int64, 3)), nil), core.ErrType)
}
