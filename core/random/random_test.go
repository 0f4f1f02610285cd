package random_test

import (
	"bytes"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"ndops/core"
	"ndops/core/random"
	"ndops/native/kernel/kerneltest"
	"ndops/native/pool"
	"ndops/tad"
)

const canary = 0xa5

// checkPart draws a strided part of a matrix into a strided output, and compares all the memory around it too.
func checkPart(t testing.TB, s sample, g random.Generator, rows, columns, rowStep int, strides [2]int, threads int) {
	dtype := s.types[len(s.types)-1]
	size, whole := dtype.Size(), drawn(t, g, s.distribution, dtype, rows*rowStep, columns)
	layout := tad.Layout{Shape: []int{rows, columns}, Strides: strides[:]}
	low, high := layout.Bounds()
	const margin = 64
	got := allocate((high - low + 1 + 2*margin) * size)
	copy(got, bytes.Repeat([]byte{canary}, len(got)))
	want := slices.Clone(got)
	for r := range rows {
		for c := range columns {
			copy(want[(margin-low+r*strides[0]+c*strides[1])*size:][:size], whole[(r*rowStep*columns+c)*size:])
		}
	}
	z := view(t, got[(margin-low)*size:], dtype, layout)
	require.NoError(t, g.FillAt(s.distribution, z, []int{rowStep * columns, 1}, &core.Options{Threads: threads}))
	require.True(t, bytes.Equal(want, got), "%s of %d × %d at strides %v, rows %d apart", s.name, rows, columns, strides, rowStep)
}

func TestLayoutAndThreadsChangeNothing(t *testing.T) {
	g := random.Generator{Key: 5, Position: math.MaxUint64 - 1000}
	for _, shape := range [][2]int{{700, 3}, {19, 131}, {2, 2100}, {300, 1}} {
		rows, columns := shape[0], shape[1]
		for _, s := range samples(columns) {
			checkPart(t, s, g, rows, columns, 1, [2]int{1, rows}, 3)
			checkPart(t, s, g, rows, columns, 2, [2]int{-2*columns - 1, 2}, 2)
			checkPart(t, s, g, rows, columns, 2, [2]int{columns, 1}, 1)
		}
	}
}

func FuzzPart(f *testing.F) {
	f.Add(uint64(1), uint64(3), uint8(0), uint8(5), uint16(17), uint8(1), uint8(0))
	f.Add(uint64(2), uint64(math.MaxUint64), uint8(15), uint8(40), uint16(200), uint8(2), uint8(7))
	f.Fuzz(func(t *testing.T, key, position uint64, which, height uint8, width uint16, step, flags uint8) {
		rows, columns := int(height%64)+1, int(width%2500)+1
		strides := [2]int{columns + int(flags>>6), 1}
		if flags&1 != 0 {
			strides = [2]int{1, rows + int(flags>>6)}
		}
		for i := range strides {
			strides[i] *= 1 - int(flags>>i&2)
		}
		all := samples(columns)
		checkPart(t, all[int(which)%len(all)], random.Generator{Key: key, Position: position}, rows, columns, int(step%3)+1, strides, int(flags>>3&3))
	})
}

// Whatever the parameters, a call ends, and either draws within the support or changes nothing.
func FuzzParameters(f *testing.F) {
	f.Add(0.5, int64(7))
	f.Add(math.NaN(), int64(-1))
	f.Add(5e-324, int64(math.MaxInt64))
	f.Add(9.2e18, int64(0))
	f.Add(math.MaxFloat64, int64(20))
	f.Fuzz(func(t *testing.T, v float64, n int64) {
		for i, d := range []random.Distribution{random.Binomial(n, v), random.Poisson(v), random.Gamma(v, 1), random.Uniform(0, v)} {
			g, z := random.New(uint64(n)), slices.Repeat([]float64{-1}, 100)
			if err := g.Fill(d, core.Vector(z), nil); err != nil {
				require.Equal(t, []float64{-1}, slices.Compact(z))
				require.Zero(t, g.Position)
				continue
			}
			require.GreaterOrEqual(t, slices.Min(z), 0.0)
			require.LessOrEqual(t, slices.Max(z), []float64{float64(n), 0x1p63, math.MaxFloat64, v}[i])
		}
	})
}

func TestKernelsStayInsideTheirArrays(t *testing.T) {
	memory, input := kerneltest.NewGuarded(t, 2048), kerneltest.NewGuarded(t, 2048)
	onEveryTable(t, func(t *testing.T) {
		for n := 1; n <= 66; n++ {
			for _, s := range samples(n) {
				for _, dtype := range s.types {
					z := memory.Edge(n*dtype.Size(), true)
					require.NoError(t, random.New(1).Fill(s.distribution, view(t, z, dtype, tad.Contiguous(n)), nil))
					require.True(t, bytes.Equal(drawn(t, *random.New(1), s.distribution, dtype, 2, n)[:len(z)], z), "%s of %d", s.name, n)
				}
			}
			for _, dtype := range []core.DType{core.Float32, core.Float64} {
				x := view(t, input.Edge(n*dtype.Size(), true), dtype, tad.Contiguous(n))
				for _, d := range []random.Distribution{
					random.Uniform(x, x), random.Normal(x, x), random.Gamma(x, x), random.Poisson(x), random.Binomial(1, x),
					random.Dropout(x, x), random.AlphaDropout(x, x), random.Merge(x, x, x),
				} {
					require.Equal(t, make([]byte, n*8), drawn(t, *random.New(1), d, core.Float64, n))
				}
			}
		}
	})
}

func TestRefusalChangesNothing(t *testing.T) {
	data := make([]float64, 5000)
	z := core.Vector(data)
	late := make([]float64, len(data))
	late[len(late)-1] = -1
	for _, refused := range []struct {
		distribution random.Distribution
		kind         error
	}{
		{random.Distribution{}, core.ErrValue},
		{random.Dropout(core.Array{}, 0.5), core.ErrValue},
		{random.Normal(0, core.Vector(late)), core.ErrValue},
		{random.Normal(core.Vector(late[:7]), 1), core.ErrValue},
		{random.Binomial(2.0, 0.5), core.ErrType},
		{random.Integers(0, 5), core.ErrType},
		{random.Uniform(0, math.Inf(1)), core.ErrOverflow},
		{random.WeightedChoice(z, z), core.ErrValue},
	} {
		g := random.New(1)
		require.ErrorIs(t, g.Fill(refused.distribution, z, &core.Options{Threads: 2}), refused.kind)
		require.Zero(t, g.Position)
		require.Equal(t, make([]float64, len(data)), data)
	}
	require.ErrorIs(t, random.New(1).Fill(random.Random(), core.Array{}, nil), core.ErrValue)
	require.ErrorIs(t, random.New(1).FillAt(random.Random(), z, nil, nil), core.ErrValue)
}

func TestGoroutinesShareTheDefaultGenerator(t *testing.T) {
	const goroutines, calls, each = 8, 50, 5
	var g *random.Generator
	start, all := g.Reserve(0), make([]float64, goroutines*calls*each)
	var group sync.WaitGroup
	for part := range slices.Chunk(all, calls*each) {
		group.Go(func() {
			for z := range slices.Chunk(part, each) {
				if err := g.Fill(random.Random(), core.Vector(z), nil); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	alone := make([]float64, len(all))
	require.NoError(t, start.Fill(random.Random(), core.Vector(alone), nil))
	require.Equal(t, slices.Sorted(slices.Values(alone)), slices.Sorted(slices.Values(all)))
}

func TestFillIsParallelAndCanBeCancelled(t *testing.T) {
	z, before := core.Vector(make([]int64, 1<<20)), pool.HelpedTasks()
	for i := 0; i < 100 && pool.HelpedTasks() == before; i++ {
		require.NoError(t, random.New(1).Fill(random.Poisson(50), z, &core.Options{Threads: 2}))
	}
	require.Greater(t, pool.HelpedTasks(), before)

	// Checking 2⁴⁰ pairs of bounds would take many minutes.
	low, err := core.Shaped(make([]float64, 1<<20), 1<<20, 1)
	require.NoError(t, err)
	huge := view(t, allocate(8), core.Float64, tad.Contiguous(1<<20, 1<<20))
	err = random.New(1).Fill(random.Uniform(low, z), huge, &core.Options{Poll: func() bool { return true }})
	require.ErrorIs(t, err, core.ErrInterrupted)
}

func TestFillDoesNotAllocate(t *testing.T) {
	const n = 3000
	g := random.New(1)
	for _, s := range samples(n) {
		z := view(t, allocate(16*n), s.types[0], tad.Contiguous(n))
		var err error
		require.Zero(t, testing.AllocsPerRun(40, func() { err = g.Fill(s.distribution, z, nil) }), s.name)
		require.NoError(t, err)
	}
}
