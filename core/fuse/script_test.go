package fuse_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"ndops/core"
	"ndops/core/fuse"
	"ndops/core/ops"
)

// A call that comes three times may be repeated from a script. These tests then change what its key does not hold.

func counting(n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(i)
	}
	return values
}

func runOn(t *testing.T, p *fuse.Program, out []float64, inputs ...[]float64) {
	var arrays []core.Array
	for _, input := range inputs {
		arrays = append(arrays, core.Vector(input))
	}
	require.NoError(t, p.Run(arrays, []core.Array{core.Vector(out)}, nil))
}

func TestARepeatedCallSeesNewNumbers(t *testing.T) {
	p := &fuse.Program{Inputs: 3}
	p.Outputs = []fuse.Value{p.Apply(ops.Add, p.Apply(ops.Power, 0, 1), p.Apply(ops.Multiply, 2, 2))}
	out := make([]float64, 50)
	for call, exponent := range []float64{2, 2, 2, 2, 3, 1, 2} {
		runOn(t, p, out, counting(50), []float64{exponent}, []float64{float64(call)})
		for i, got := range out {
			require.Equal(t, math.Pow(float64(i), exponent)+float64(call*call), got)
		}
	}
}

func TestARepeatedCallHeedsNewOverlaps(t *testing.T) {
	const n = 300
	p := &fuse.Program{Inputs: 2}
	p.Outputs = []fuse.Value{p.Apply(ops.Subtract, p.Apply(ops.Square, 0), 1)}
	// Each triple has the places of the inputs and of the output within one array.
	for _, at := range [][3]int{{0, 0, 0}, {0, 0, 0}, {0, 0, 0}, {0, n, 2 * n}, {0, 0, 1}, {5, n, n + 70}, {n, 0, n}, {0, 2 * n, n}} {
		memory, want := counting(3*n), counting(3*n)
		for i := range n {
			want[at[2]+i] = float64((at[0]+i)*(at[0]+i) - (at[1] + i))
		}
		runOn(t, p, memory[at[2]:][:n], memory[at[0]:][:n], memory[at[1]:][:n])
		require.Equal(t, want, memory, "%v", at)
	}
}

func TestARepeatedCallTakesHardArguments(t *testing.T) {
	p := &fuse.Program{Inputs: 1}
	p.Outputs = []fuse.Value{p.Apply(ops.Negative, p.Apply(ops.Sin, 0))}
	for n, inPlace := range map[int]bool{200: false, 201: true} {
		for _, middle := range []float64{1, 1, 1, 1e22, 1} {
			x, out := counting(n), make([]float64, n)
			if x[150] = middle; inPlace {
				out = x
			}
			before := slices.Clone(x)
			runOn(t, p, out, x)
			for i := range out {
				require.InDelta(t, -math.Sin(before[i]), out[i], 1e-15)
			}
		}
	}
}

func TestARepeatedCallAllocatesNothing(t *testing.T) {
	p := &fuse.Program{Inputs: 1}
	p.Outputs = []fuse.Value{p.Apply(ops.Add, p.Apply(ops.Square, 0), 0)}
	inputs, outputs := []core.Array{core.Vector(counting(77))}, []core.Array{core.Vector(counting(77))}
	run := func() { require.NoError(t, p.Run(inputs, outputs, nil)) }
	run()
	require.Zero(t, testing.AllocsPerRun(20, run))
}
