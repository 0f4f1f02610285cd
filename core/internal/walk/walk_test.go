package walk_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"ndops/core/internal/tasktest"
	"ndops/core/internal/walk"
	"ndops/tad"
)

func TestTilesOfAPlannedLoopVisitEachPairOfElementsOnce(t *testing.T) {
	property := rapid.Custom(func(r *rapid.T) bool {
		shape := rapid.SliceOfN(rapid.IntRange(1, 4), 0, 4).Draw(r, "shape")
		strides := rapid.SliceOfN(rapid.IntRange(-13, 13), len(shape), len(shape)).Draw(r, "strides")
		a, b := tad.Layout{Shape: shape, Strides: strides}, tad.Contiguous(shape...)
		if rapid.Bool().Draw(r, "mergeable") {
			a = b
		}
		want, got := map[[2]int]int{}, map[[2]int]int{}
		for i := range a.Len() {
			want[[2]int{100 + 4*a.Offset(i), i}]++
		}

		var loop walk.Loop
		loop.Reset(shape, tad.Axes(rapid.IntRange(0, 15).Draw(r, "reduced")))
		loop.Plan([]int{loop.Add(a, 100, 4), loop.Add(b, 0, 1)}, rapid.Bool().Draw(r, "ordered"))
		for loop.Rank < 2 {
			loop.Pad(false)
		}
		var grid walk.Grid
		grid.Reset(&loop)
		for dim := range loop.Rank {
			grid.Cut(dim, []int{3, 2, 1, 1}[dim])
		}
		for tile := range grid.Tiles {
			origins, extents := slices.Clone(loop.Origins[:2]), [2]int{loop.Dims[0].Len, loop.Dims[1].Len}
			grid.Locate(tile, origins, [2]int{0, 1}, &extents)
			for i := range extents[0] * extents[1] {
				at := func(o int) int {
					return origins[o] + i%extents[0]*loop.Dims[0].Strides[o] + i/extents[0]*loop.Dims[1].Strides[o]
				}
				got[[2]int{at(0), at(1)}]++
			}
		}
		require.True(t, maps.Equal(want, got), "%v", a)
		return true
	})
	for seed := range 2000 {
		property.Example(seed)
	}
}

func TestPlanMergesAReversedFortranArrayIntoOneRun(t *testing.T) {
	var loop walk.Loop
	loop.Reset([]int{2, 1, 3, 4}, 0)
	loop.Plan([]int{loop.Add(tad.Layout{Shape: []int{2, 1, 3, 4}, Strides: []int{1, 99, -2, 6}}, 4, 1)}, false)
	require.Equal(t, []int{1, 24, 1, 0}, []int{loop.Rank, loop.Dims[0].Len, loop.Dims[0].Strides[0], loop.Origins[0]})
}

func TestTilesOfALargeLoopWithASeamCoverEachElementOnce(t *testing.T) {
	seams := 0
	for seed := range uint64(150) {
		rng := rand.New(rand.NewPCG(seed, 1))
		var a tad.Layout
		for a.Len() < 5000 || a.Len() > 50_000 {
			a.Shape = make([]int, 2+rng.IntN(3))
			for dim := range a.Shape {
				a.Shape[dim] = 1 + tasktest.Length(rng, 2000)
			}
		}
		a.Strides = make([]int, len(a.Shape))
		size := 1
		for _, dim := range rng.Perm(len(a.Shape)) {
			a.Strides[dim], size = size*(1-2*rng.IntN(2)), size*a.Shape[dim]+rng.IntN(2)
		}

		var loop walk.Loop
		loop.Reset(a.Shape, tad.Axes(rng.IntN(16)))
		loop.Plan([]int{loop.Add(a, 0, 1), loop.Add(tad.Contiguous(a.Shape...), 0, 1)}, rng.IntN(2) == 0)
		if rng.IntN(2) == 0 {
			loop.Reverse()
		}
		dims := [2]int{0, loop.Pad(false)}
		if loop.Rank > 2 {
			dims[1] = 1
		}
		if loop.Rank > 3 && rng.IntN(2) == 0 {
			loop.Join(1, 2)
			dims[1], seams = 2, seams+1
		}
		// The second dimension is shared out, as a driver would among workers.
		chunks := map[int]int{0: tasktest.Length(rng, 500), dims[1]: loop.Chunk(dims[1], max(1, loop.Dims[dims[1]].Len/tasktest.Workers(rng)))}
		var grid walk.Grid
		grid.Reset(&loop)
		for dim := range loop.Rank {
			grid.Cut(dim, max(1, chunks[dim]))
		}
		visits, cols, rows := make([]int, a.Len()), &loop.Dims[dims[0]], &loop.Dims[dims[1]]
		for tile := range grid.Tiles {
			origins, extents := slices.Clone(loop.Origins[:2]), [2]int{cols.Len, rows.Len}
			grid.Locate(tile, origins, dims, &extents)
			for i := range extents[0] * extents[1] {
				at := func(o int) int {
					row, start := i/extents[0], origins[o]+i%extents[0]*cols.Strides[o]
					if seam := &loop.Seam; seam.Breaks(o) {
						return start + row/seam.Period*seam.Jumps[o] + row%seam.Period*rows.Strides[o]
					}
					return start + row*rows.Strides[o]
				}
				if visits[at(1)]++; at(0) != a.Offset(at(1)) {
					t.Fatalf("seed %d: the operands are out of step in %v", seed, a)
				}
			}
		}
		require.Equal(t, []int{1}, slices.Compact(visits), "seed %d: %v", seed, a)
	}
	require.Greater(t, seams, 20)
}
