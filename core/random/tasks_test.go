package random_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"ndops/core"
	"ndops/core/internal/tasktest"
	"ndops/core/random"
	"ndops/tad"
)

// An element's draw depends on its position alone. So the reference is the stream, in pieces too short to be cut.
func TestTasksWriteEachElementOnce(t *testing.T) {
	const piece = 100
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 4))
		var layout tad.Layout
		for layout.Len() < 1<<13 || layout.Len() > 1<<17 {
			layout.Shape = make([]int, 1+rng.IntN(4))
			for i := range layout.Shape {
				layout.Shape[i] = tasktest.Length(rng, 50000)
			}
		}
		// The axes lie in any order, and run either way.
		layout.Strides = make([]int, len(layout.Shape))
		size, origin := 1, 0
		for _, axis := range rng.Perm(len(layout.Shape)) {
			if layout.Strides[axis] = size; rng.IntN(3) == 0 {
				layout.Strides[axis], origin = -size, origin+(layout.Shape[axis]-1)*size
			}
			size *= layout.Shape[axis]
		}
		got, want := make([]float64, size), make([]float64, size)
		z, err := core.Strided(got, origin, layout)
		require.NoError(t, err)
		d := [...]random.Distribution{random.Random(), random.StandardNormal(), random.Gamma(2.5, 1)}[seed%3]
		options := &core.Options{Threads: tasktest.Workers(rng)}
		what := fmt.Sprintf("seed %d, %d workers: %+v", seed, options.Threads, layout)
		require.Greater(t, tasktest.Check(t, what, func() error { return random.New(seed).Fill(d, z, options) }, tasktest.Of(got)), 1, what)

		for g, first := random.New(seed), 0; first < size; first += piece {
			require.NoError(t, g.Fill(d, core.Vector(want[first:min(first+piece, size)]), &core.Options{Threads: 1}))
		}
		for position, value := range want {
			at := origin
			for axis, rest := len(layout.Shape)-1, position; axis >= 0; axis, rest = axis-1, rest/layout.Shape[axis] {
				at += rest % layout.Shape[axis] * layout.Strides[axis]
			}
			if got[at] != value {
				t.Fatalf("%s: position %d has %v, not %v", what, position, got[at], value)
			}
		}
	}
}
