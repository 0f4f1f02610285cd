package walk_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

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
