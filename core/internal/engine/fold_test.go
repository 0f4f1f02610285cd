package engine

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"ndops/core/internal/tasktest"
	"ndops/core/ops"
	"ndops/native/kernel"
	"ndops/native/op"
	"ndops/tad"
)

// foldCase draws a shape and axes. Some are of the kinds that the rarer strategies need.
func foldCase(rng *rand.Rand, seed uint64) ([]int, tad.Axes) {
	few := func() int { return 2 + rng.IntN(20) }
	switch seed % 8 {
	case 0:
		return []int{1 + rng.IntN(3), 2000 + rng.IntN(3000), 2 + rng.IntN(9)}, 0b010
	case 1:
		return []int{100 + rng.IntN(150), few(), 8 + few()}, 0b010
	case 2:
		return []int{2 + rng.IntN(9), 130 + rng.IntN(100), 8 + few()}, 0b010
	case 3:
		return []int{1 + rng.IntN(3), 200 + rng.IntN(300), 9 + tasktest.Length(rng, 200)}, 0b110
	}
	shape := randomShape(rng, 40_000)
	return shape, randomAxes(rng, shape)
}

func reducedSample(rng *rand.Rand, t op.DType, shape []int, axes tad.Axes) sample {
	return newSample(rng, t, alongAxes(shape, axes, func() int { return 1 }), false)
}

// weighted sums the first of so many inputs, twice the second, and so on.
func weighted(inputs int) *Op {
	inner, outer := folds(func(a *kernel.Args, lane, _ int, data *[kernel.MaxData]uintptr) {
		for i := range inputs {
			*slot[float64](a.State, 0, lane) += float64(i+1) * *at[float64](data[i])
		}
	})
	info := &op.Info{Name: "weighted", Types: find(ops.Add).Types}
	info.Reducers[op.Float64] = &op.Reducer{
		Slots: []uint8{8}, Results: []op.DType{op.Float64},
		Passes: []op.Pass{{Start: portable(func(a *kernel.Args, i int) { *slot[float64](a.State, 0, i) = 0 }), Inner: inner, Outer: outer}},
		Merge:  portable(func(a *kernel.Args, i int) { *slot[float64](a.State, 0, i) += *slot[float64](a.Other, 0, i) }),
		Finish: portable(func(a *kernel.Args, i int) { *at[float64](a.Data[0] + uintptr(8*i)) = *slot[float64](a.State, 0, i) }),
	}
	return &Op{Info: info}
}

func TestEachFoldStrategyWritesEachResultOnce(t *testing.T) {
	met := map[string]int{}
	for seed := range uint64(120) {
		rng := rand.New(rand.NewPCG(seed, 3))
		shape, axes := foldCase(rng, seed)
		e := newExpression(rng, shape, pick(rng, 1, 1, 2), pick(rng, 0, 0, 3), smallWholes(rng), op.Int8, op.Float32, op.Float32, op.Float64)
		if seed%8 < 4 && seed%16 < 8 { // some strategies need their input in place
			e = &expression{inputs: []sample{cropped(rng, shape)}}
			e.values = [][]float64{e.inputs[0].values(shape)}
		}
		number, values := pick(rng, ops.Sum, ops.Sum, ops.Min, ops.Argmax), e.values[e.last()]
		var want []float64
		for _, indices := range tadsOf(shape, axes) {
			sum, least, best := 0.0, math.Inf(1), 0
			for place, i := range indices {
				if sum, least = sum+values[i], min(least, values[i]); values[i] > values[indices[best]] {
					best = place
				}
			}
			want = append(want, map[ops.Op]float64{ops.Sum: sum, ops.Min: least, ops.Argmax: float64(best)}[number])
		}
		out, ways := reducedSample(rng, op.Float64, shape, axes), map[string]bool{}
		check(t, rng, fmt.Sprint("seed ", seed, ": op ", number, " along ", axes, " of ", e), func(p *Program) error {
			f := &p.folder
			f.parts, f.tiles.Tiles = 0, 0
			err := p.Reduce(find(number), e.build(p)[e.last():], axes, out.Array)
			ways[f.strategy.String()+" in parts"] = ways[f.strategy.String()+" in parts"] || f.parts > 1
			ways[f.strategy.String()+" in tiles"] = ways[f.strategy.String()+" in tiles"] || f.tiles.Tiles > 1
			return err
		}, []sample{out}, want)
		for way, taken := range ways {
			if taken {
				met[way]++
			}
		}
	}
	for s := alongRuns; s <= cropRows; s++ {
		requireEach(t, met, s.String()+" in tiles", s.String()+" in parts")
	}
}

func TestEachFoldStrategyReadsManyInputs(t *testing.T) {
	met := map[string]int{}
	for seed := range uint64(32) {
		rng := rand.New(rand.NewPCG(seed, 4))
		shape, axes := foldCase(rng, []uint64{0, 1, 3, 4}[seed%4])
		inputs := pick(rng, 3, kernel.MaxData)
		e := newExpression(rng, shape, inputs, 0, smallWholes(rng), op.Float64)
		for i := 0; i < inputs && seed%8 < 4; i++ { // some strategies need every input in place
			e.inputs[i] = cropped(rng, shape)
			e.values[i] = e.inputs[i].values(shape)
		}
		var want []float64
		for _, indices := range tadsOf(shape, axes) {
			sum := 0.0
			for input, values := range e.values {
				for _, i := range indices {
					sum += float64(input+1) * values[i]
				}
			}
			want = append(want, sum)
		}
		out := reducedSample(rng, op.Float64, shape, axes)
		require.NoError(t, run(kernel.Active(), tasktest.Workers(rng), func(p *Program) error {
			err := p.Reduce(weighted(inputs), e.build(p), axes, out.Array)
			met[p.folder.strategy.String()]++
			return err
		}))
		require.True(t, slices.Equal(want, out.values(out.Shape)), "seed %d: along %b of %v", seed, axes, e)
	}
	for s := alongRuns; s <= cropRows; s++ {
		requireEach(t, met, s.String())
	}
}

// cropped is small whole numbers in C order, with a gap after each row.
func cropped(rng *rand.Rand, shape []int) sample {
	wider := slices.Clone(shape)
	wider[len(shape)-1] += 1 + rng.IntN(3)
	s := newSample(rng, op.Float64, []int{tad.Contiguous(wider...).Len()}, false)
	s.Array = Array{unsafe.Pointer(&s.memory[0]), op.Float64, tad.Layout{Shape: shape, Strides: tad.Contiguous(wider...).Strides}}
	return s.fill(smallWholes(rng))
}

func TestWorkersChangeNoBitOfAFold(t *testing.T) {
	for seed := range uint64(64) {
		rng := rand.New(rand.NewPCG(seed, 5))
		shape, axes := foldCase(rng, seed)
		e := newExpression(rng, shape, 1, pick(rng, 0, 0, 2), rng.NormFloat64, op.Float32, op.Float64)
		o, out := find(pick(rng, ops.Sum, ops.Var)), reducedSample(rng, op.Float64, shape, axes)
		checkBits(t, rng, fmt.Sprint("seed ", seed, ": ", o.Name, " along ", axes, " of ", e), func(p *Program) error {
			return p.Reduce(o, e.build(p)[e.last():], axes, out.Array)
		}, out)
	}
}

func TestSoftmaxWritesEachElementOnceOnLinesAndAsAFold(t *testing.T) {
	met := map[string]int{}
	for seed := range uint64(56) {
		rng := rand.New(rand.NewPCG(seed, 6))
		shape, axes := foldCase(rng, seed)
		if seed%8 > 4 {
			axes = 1 << (len(shape) - 1)
		}
		e := newExpression(rng, shape, 1, rng.IntN(2), rng.NormFloat64, op.Float64)
		out, way := newSample(rng, op.Float64, shape, false), ""
		what := fmt.Sprint("seed ", seed, ": along ", axes, " of ", e, " into ", out)
		body := func(p *Program) error {
			err := p.Along(find(ops.Softmax), e.build(p)[e.last()], axes, out.Array)
			way = p.driver + map[Form]string{InRuns: " in runs", InLanes: " in lanes"}[p.folder.form]
			return err
		}
		isa, workers := pick(rng, kernel.Supported()...), tasktest.Workers(rng)
		if tasktest.Check(t, what, func() error { return run(isa, workers, body) }, out.watched()) > 1 {
			met[way]++
		}
		got, values, worst := out.values(shape), e.values[e.last()], 0.0
		for _, indices := range tadsOf(shape, axes) {
			sum := 0.0
			for _, i := range indices {
				sum += math.Exp(values[i])
			}
			for _, i := range indices {
				worst = max(worst, math.Abs(got[i]*sum/math.Exp(values[i])-1))
			}
		}
		require.Less(t, worst, 1e-11, what) // the reference's plain sum of 40,000 terms allows no less
		checkBits(t, rng, what, body, out)
	}
	requireEach(t, met, "lines in runs", "lines in lanes", "fold in runs", "fold in lanes")
}

// The cases are those of the table in docs/engine.md.
func TestUsualLayoutsGetTheirStrategies(t *testing.T) {
	data := make([]float32, 1_000_000)
	for want, c := range map[strategy]struct {
		tad.Layout
		axes tad.Axes
	}{
		alongRuns:   {tad.Contiguous(1000, 1000), 0b10},
		acrossRows:  {tad.Contiguous(1000, 1000), 0b01},
		groupedRows: {tad.Contiguous(100000, 3), 0b01},
		layeredRows: {tad.Contiguous(1000, 50, 20), 0b010},
		cropRows:    {tad.Layout{Shape: []int{200, 100}, Strides: []int{1000, 1}}, 0b11},
	} {
		reduced := tad.Contiguous(alongAxes(c.Shape, c.axes, func() int { return 1 })...)
		out := Array{unsafe.Pointer(&make([]float32, reduced.Len())[0]), op.Float32, reduced}
		require.NoError(t, run(kernel.Active(), 1, func(p *Program) error {
			err := p.Reduce(find(ops.Sum), []Value{p.Load("x", Array{unsafe.Pointer(&data[0]), op.Float32, c.Layout})}, c.axes, out)
			require.Equal(t, want, p.folder.strategy)
			return err
		}))
	}
}
