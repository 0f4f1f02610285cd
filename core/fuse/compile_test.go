package fuse_test

import (
	"errors"
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"ndops/core"
	"ndops/core/fuse"
	"ndops/core/ops"
	"ndops/native/op"
	"ndops/native/status"
	"ndops/tad"
)

// requireSameBits takes any two NaNs for the same.
func requireSameBits(t *testing.T, d *draft, want, got []core.Array) {
	for i := range want {
		if op.KindOf(want[i].DType()) < op.KindFloat {
			require.True(t, slices.Equal(contents[int64](want[i]), contents[int64](got[i])), "output %d of\n%v", i, d)
			continue
		}
		others := contents[complex128](got[i])
		for at, x := range contents[complex128](want[i]) {
			if y := others[at]; !same(real(x), real(y)) || !same(imag(x), imag(y)) {
				t.Fatalf("element %d of output %d is %v, not %v, in\n%v", at, i, y, x, d)
			}
		}
	}
}

func same(x, y float64) bool {
	return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
}

func addSeeds(f *testing.F, count uint64) {
	for seed := range count * *rounds {
		f.Add(seed)
	}
}

var rounds = flag.Uint64("rounds", 1, "how many times the usual number of random programs to run")

// Any elementwise ops, types and layouts give the interpreter's bits.
func FuzzCompiledMaps(f *testing.F) {
	addSeeds(f, 40)
	all, common := elementwiseOps(), []ops.Op{ops.Add, ops.Multiply, ops.Less, ops.Where, ops.LogicalAnd, ops.LogicalNot, ops.Maximum, ops.Sin}
	reals := slices.DeleteFunc(slices.Clone(op.ByWidth[:]), func(t op.DType) bool { return op.KindOf(t) == op.KindComplex })
	f.Fuzz(func(t *testing.T, seed uint64) {
		rng := rand.New(rand.NewPCG(seed, 0))
		useCompilingTable(t, rng)
		types := pick(rng, reals, []op.DType{op.Float32}, []op.DType{pick(rng, reals...)}, []op.DType{op.Bool, pick(rng, op.ByWidth[:]...)},
			[]op.DType{op.Float32, pick(rng, op.Complex64, op.Complex128)})
		d := newDraft(t, rng, randomShape(rng, pick(rng, 100, 5000, 20000)), types, func() float64 { return wildNumber(rng) })
		for range 2 + rng.IntN(pick(rng, 4, 12, 12, 30, 150)) {
			d.try(pick(rng, fuse.Step{Op: pick(rng, all...)}, fuse.Step{Op: pick(rng, common...)}, fuse.Step{Op: pick(rng, common[:4]...)},
				pick(rng, fuse.Step{Op: pick(rng, all...)}, fuse.Step{Op: ops.Astype, DType: pick(rng, types...)})))
		}
		d.finish()
		want, wantErr := d.run(t, seed, 0, 1)
		for range 3 { // the second may make a script, which the third repeats
			got, err := d.run(t, seed, 1, pick(rng, 1, 3))
			require.NoError(t, errors.Join(wantErr, err), d)
			requireSameBits(t, d, want, got)
		}
	})
}

// Reductions, and whatever follows them, agree with the interpreter's up to rounding, and with themselves at any
// number of threads. The ops are those that do not magnify a rounding.
func FuzzCompiledReductions(f *testing.F) {
	addSeeds(f, 50)
	maps := []ops.Op{ops.Add, ops.Subtract, ops.Maximum, ops.Abs, ops.Negative, ops.Tanh, ops.Cos, ops.Subtract}
	folds := []ops.Op{ops.Sum, ops.Mean, ops.Mean, ops.Max, ops.Min, ops.Std, ops.Norm2, ops.Nanmean, ops.Logsumexp, ops.Softmax, ops.LogSoftmax, ops.Dot}
	f.Fuzz(func(t *testing.T, seed uint64) {
		rng := rand.New(rand.NewPCG(seed, 0))
		useCompilingTable(t, rng)
		shape := randomShape(rng, pick(rng, 300, 5000, 5000, 20000, 20000, 70000))
		types := pick(rng, []op.DType{op.Float32}, []op.DType{op.Float64}, []op.DType{op.Float64, op.Int32})
		draw, pairs := func() float64 { return rng.NormFloat64() * 2 }, rng.IntN(4) == 0
		d := newDraft(t, rng, shape, types, draw)
		if pairs { // of points, whose coordinates lie along a short axis
			shape = []int{30 + rng.IntN(50), 30 + rng.IntN(50), 2 + rng.IntN(3)}
			d = &draft{rng: rng}
			for _, own := range [][]int{{shape[0], 1, shape[2]}, shape[1:], pick(rng, []int{shape[1], 1}, shape[2:], nil)} {
				d.addInput(filled(newArray(t, rng, types[0], own), draw))
			}
		}
		axes := tad.Axes(pick(rng, 1<<(len(shape)-1), 1<<(len(shape)-1), 1<<rng.IntN(len(shape)), rng.IntN(1<<len(shape))))
		full := fuse.Value(0)
		if pairs {
			d.try(fuse.Step{Op: ops.Subtract, Args: []fuse.Value{0, 1}})
			full = fuse.Value(d.Inputs)
		}
		for range 2 + rng.IntN(pick(rng, 4, 16)) {
			step := fuse.Step{Op: pick(rng, maps...)}
			if rng.IntN(3) == 0 {
				step = fuse.Step{Op: pick(rng, folds...), Axes: pick(rng, axes, axes, axes, axes, 1), KeepDims: rng.IntN(5) > 0}
			}
			if v := d.recent(); slices.Equal(d.shapes[v], shape) {
				step.Args = []fuse.Value{v}
			} else if rng.IntN(2) == 0 {
				step.Args = []fuse.Value{full}
			}
			d.try(step)
		}
		if pairs {
			d.try(fuse.Step{Op: ops.Sum, Axes: pick[tad.Axes](rng, 1, 2, 4)})
		}
		d.finish()
		want, wantErr := d.run(t, seed, 0, 1)
		got, err := d.run(t, seed, 1, 1)
		require.Equal(t, wantErr, err, d)
		require.NotErrorIs(t, err, core.ErrFault)
		require.NotErrorIs(t, err, status.Internal)
		shared, _ := d.run(t, seed, 1, 3)
		requireSameBits(t, d, got, shared)
		requireClose(t, d, want, got)
	})
}

// requireClose allows each step to round a few times, at the size of the program's greatest value.
func requireClose(t *testing.T, d *draft, want, got []core.Array) {
	every, size, elements := *d, 1.0, 1
	for v := d.Inputs; v < len(d.types); v++ {
		every.Outputs = []fuse.Value{fuse.Value(v)}
		values, err := every.run(t, 0, 0, 1)
		require.NotErrorIs(t, err, core.ErrFault)
		elements = max(elements, values[0].Len())
		for _, x := range contents[float64](values[0]) {
			if math.Abs(x) > size && !math.IsInf(x, 0) {
				size = math.Abs(x)
			}
		}
	}
	// A sum may gather the errors of all its terms.
	bound := 4 * float64(len(d.Steps)) * size * math.Sqrt(float64(elements)) * 0x1p-53
	if slices.Contains(d.types, op.Float32) {
		bound = 4 * float64(len(d.Steps)) * size * 0x1p-24
	}
	for i := range want {
		others := contents[float64](got[i])
		for at, x := range contents[float64](want[i]) {
			if y := others[at]; !(math.Abs(x-y) <= bound) && x != y && !(math.IsNaN(x) && math.IsNaN(y)) {
				t.Fatalf("element %d of output %d is %v, not within %v of %v, in\n%v", at, i, y, bound, x, d)
			}
		}
	}
}
