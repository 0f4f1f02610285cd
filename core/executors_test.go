package core_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"ndops/core"
	"ndops/core/ops"
	"ndops/native/kernel"
	"ndops/native/pool"
	"ndops/native/status"
	"ndops/tad"
)

const canary = -777

// A strided is an array with gaps, which hold the canary.
type strided struct {
	core.Array
	data   []float64
	offset int
}

func newStrided(t *testing.T, random *rand.Rand, shape []int) strided {
	layout, size := tad.Layout{Shape: shape, Strides: make([]int, len(shape))}, 1
	for _, dim := range random.Perm(len(shape)) {
		step := []int{1, 1, -1, 2}[random.IntN(4)]
		layout.Strides[dim] = size * step
		size *= max(1, shape[dim])*max(step, -step) + random.IntN(2)
	}
	low, _ := layout.Bounds()
	s := strided{data: slices.Repeat([]float64{canary}, size+16), offset: 8 - low}
	var err error
	s.Array, err = core.Strided(s.data, s.offset, layout)
	require.NoError(t, err)
	return s
}

func (s strided) layout() tad.Layout { return tad.Layout{Shape: s.Shape(), Strides: s.Strides()} }

// fill gives the elements small whole values, which every order of summation adds exactly, and returns them in C order.
func (s strided) fill(random *rand.Rand) []float64 {
	values := make([]float64, s.Len())
	for i := range values {
		values[i] = float64(random.IntN(200) - 100)
		s.data[s.offset+s.layout().Offset(i)] = values[i]
	}
	return values
}

// take returns the elements in C order, and demands that nothing around or between them has changed.
func (s strided) take(t *testing.T) []float64 {
	values := make([]float64, s.Len())
	for i := range values {
		at := &s.data[s.offset+s.layout().Offset(i)]
		values[i], *at = *at, canary
	}
	require.False(t, slices.ContainsFunc(s.data, func(v float64) bool { return v != canary }), "a canary of %v was overwritten", s.layout())
	return values
}

func TestExecutorsWriteTheRightValuesAndNothingElse(t *testing.T) {
	defer func(isa kernel.ISA) { require.NoError(t, kernel.Use(isa)) }(kernel.Active())
	random := rand.New(rand.NewPCG(3, 4))
	for round := range 150 {
		require.NoError(t, kernel.Use(kernel.Supported()[round%len(kernel.Supported())]))
		shape := [][]int{{}, {0, 3}, {700}, {3, 300}, {260, 3}, {70, 66}, {5, 2, 50}, {3, 4, 1, 5}}[random.IntN(8)]
		var dims []int
		for _, dim := range random.Perm(len(shape)) {
			if random.IntN(2) == 0 && shape[dim] > 0 {
				dims = append(dims, dim)
			}
		}
		checkExecutors(t, random, shape, dims, &core.Options{Threads: 1 + round%3})
	}
}

func checkExecutors(t *testing.T, random *rand.Rand, shape, dims []int, options *core.Options) {
	axes, err := tad.NewAxes(dims, len(shape))
	require.NoError(t, err)
	each, across := tad.Contiguous(shape...).Along(axes)
	x, y, z := newStrided(t, random, shape), newStrided(t, random, shape), newStrided(t, random, shape)
	row, perTAD, reduced := newStrided(t, random, each.Shape), newStrided(t, random, across.Shape), newStrided(t, random, across.Shape)
	xs, ys, rows, scalars := x.fill(random), y.fill(random), row.fill(random), perTAD.fill(random)

	// formula gets an element's C-order index, its TAD, its place there, and the result for the place before.
	expect := func(name string, out strided, err error, formula func(i, tad, place int, before float64) float64) {
		require.NoError(t, err, name)
		want := make([]float64, out.Len())
		for index := range across.Len() {
			var value float64
			for place := range each.Len() {
				i := across.Offset(index) + each.Offset(place)
				if value = formula(i, index, place, value); &out.data[0] == &z.data[0] {
					want[i] = value
				} else {
					want[index] = value
				}
			}
		}
		require.True(t, slices.Equal(want, out.take(t)), "%s of %v along %v into %v", name, x.layout(), dims, out.layout())
	}
	expect("transform", z, core.Transform(ops.Abs, x.Array, z.Array, options), func(i, _, _ int, _ float64) float64 { return math.Abs(xs[i]) })
	expect("pairwise", z, core.Pairwise(ops.Axpy, x.Array, y.Array, z.Array, options, core.Int(3)), func(i, _, _ int, _ float64) float64 { return 3*xs[i] + ys[i] })
	expect("scalar", z, core.Scalar(ops.Divide, x.Array, core.Int(4), z.Array, options), func(i, _, _ int, _ float64) float64 { return xs[i] / 4 })
	expect("fill", z, core.Transform(ops.Fill, z.Array, z.Array, options, core.Int(9)), func(int, int, int, float64) float64 { return 9 })
	expect("ternary", z, core.Ternary(ops.Clip, y.Array, x.Array, x.Array, z.Array, options), func(i, _, _ int, _ float64) float64 { return xs[i] })
	expect("broadcast", z, core.Broadcast(ops.Subtract, x.Array, row.Array, dims, z.Array, options), func(i, _, place int, _ float64) float64 { return xs[i] - rows[place] })
	expect("scalar along", z, core.ScalarAlong(ops.Multiply, x.Array, core.Vector(scalars), dims, z.Array, options), func(i, tad, _ int, _ float64) float64 { return xs[i] * scalars[tad] })
	expect("scalar along", z, core.ScalarAlong(ops.Add, x.Array, perTAD.Array, dims, z.Array, options), func(i, tad, _ int, _ float64) float64 { return xs[i] + scalars[tad] })
	sum := func(i, _, _ int, before float64) float64 { return before + xs[i] }
	expect("cumsum", z, core.TransformAlong(ops.Cumsum, x.Array, dims, z.Array, options), sum)
	expect("reduce", reduced, core.Reduce(ops.Sum, x.Array, dims, reduced.Array, options), sum)
	expect("reduce3", reduced, core.Reduce3(ops.Dot, x.Array, y.Array, dims, reduced.Array, options), func(i, _, _ int, before float64) float64 { return before + xs[i]*ys[i] })
	best := func(i, tad, place int, before float64) float64 {
		if xs[i] > xs[across.Offset(tad)+each.Offset(int(before))] {
			return float64(place)
		}
		return before
	}
	expect("index reduce", reduced, core.IndexReduce(ops.Argmax, x.Array, dims, reduced.Array, options), best)

	require.NoError(t, core.SummaryStats(ops.Var, x.Array, dims, reduced.Array, options))
	require.NoError(t, core.TransformAlong(ops.Softmax, x.Array, dims, z.Array, options))
	variances, shares, n := reduced.take(t), z.take(t), float64(each.Len())
	for index := range across.Len() {
		var sum, squares, exponentials float64
		for place := range each.Len() {
			value := xs[across.Offset(index)+each.Offset(place)]
			sum, squares, exponentials = sum+value, squares+value*value, exponentials+math.Exp(value)
		}
		// The numerator is exact.
		variance := (n*squares - sum*sum) / (n * n)
		require.InDelta(t, variance, variances[index], 1e-14*variance, "var of %v along %v", x.layout(), dims)
		for place := range each.Len() {
			i := across.Offset(index) + each.Offset(place)
			if want := math.Exp(xs[i]) / exponentials; !(math.Abs(shares[i]-want) <= 1e-13*want) {
				t.Fatalf("softmax of %v along %v is %v at %d, not %v", x.layout(), dims, shares[i], i, want)
			}
		}
	}
}

func TestSeveralWorkersGiveTheBitsOfOne(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	data := make([]float64, 1<<20)
	for i := range data {
		data[i] = random.NormFloat64()
	}
	for _, shape := range [][]int{{len(data), 1}, {1024, 1024}, {len(data) / 4, 4}} {
		x, _ := core.Shaped(data, shape...)
		run := func(threads int) []float64 {
			z := make([]float64, shape[1])
			require.NoError(t, core.SummaryStats(ops.Var, x, []int{0}, core.Vector(z), &core.Options{Threads: threads}))
			return z
		}
		alone := run(1)
		for column, got := range alone {
			var sum, squares float64
			for i := column; i < len(data); i += shape[1] {
				sum, squares = sum+data[i], squares+data[i]*data[i]
			}
			n := float64(shape[0])
			require.InEpsilon(t, squares/n-sum*sum/(n*n), got, 1e-11)
		}
		for _, threads := range []int{2, 7} {
			// On a busy machine the caller may finish before a helper wakes, so go on until one has helped.
			before := pool.HelpedTasks()
			for tries := 0; pool.HelpedTasks() == before; tries++ {
				require.Less(t, tries, 2000, "no helper ever took a task of shape %v", shape)
				require.Equal(t, alone, run(threads))
			}
		}
	}
}

func TestExecutorsAllocateNothing(t *testing.T) {
	x, _ := core.Shaped(make([]float32, 60_000), 200, 300)
	row, dims, options := core.Vector(make([]float64, 300)), []int{0}, &core.Options{Threads: 2}
	for name, call := range map[string]func() error{
		"scalar":    func() error { return core.Scalar(ops.Power, x, core.Float(2), x, options) },
		"broadcast": func() error { return core.Pairwise(ops.Add, x, row, x, options) },
		"stats":     func() error { return core.SummaryStats(ops.Std, x, dims, row, options, core.Int(1)) },
		"softmax":   func() error { return core.TransformAlong(ops.Softmax, x, dims, x, options) },
		"cumsum":    func() error { return core.TransformAlong(ops.Cumsum, x, dims, x, options) },
	} {
		require.Zero(t, testing.AllocsPerRun(20, func() { require.NoError(t, call()) }), name)
	}
}

func TestBadArgumentsAreNamedAndNothingIsWritten(t *testing.T) {
	data := []int8{1, 2, 3, 4, 5, 6}
	z, _ := core.Shaped(data, 2, 3)
	pair, floats := core.Vector(data[:2]), core.Vector([]float32{1, 2, 3})
	repeating, _ := core.Strided(data, 0, tad.Layout{Shape: []int{2, 3}, Strides: []int{0, 1}})
	_, outside := core.Strided(data, 1, tad.Contiguous(2, 3))
	for _, c := range []struct {
		err, kind error
		message   string
	}{
		{core.Transform(9999, z, z, nil), core.ErrValue, "no op number 9999"},
		{core.Transform(ops.Add, z, z, nil), core.ErrValue, "is a binary op, not a transform op"},
		{core.Transform(ops.Abs, core.Array{}, z, nil), core.ErrValue, "x is not an array"},
		{core.Transform(ops.Abs, z, core.Array{}, nil), core.ErrValue, "z is not an array"},
		{core.Transform(ops.Abs, z, pair, nil), core.ErrValue, "z has shape (2,), but the result has shape (2, 3)"},
		{core.Transform(ops.Abs, z, repeating, nil), core.ErrValue, "z overlaps itself"},
		{core.Transform(ops.Abs, z, z, nil, core.Int(1)), core.ErrValue, "takes 0 parameters, not 1"},
		{core.Transform(ops.Exp, z, z, nil), core.ErrType, "from float16 to the output's dtype int8"},
		{core.Transform(ops.Fill, z, z, nil, core.Float(300)), core.ErrOverflow, "300 is out of bounds for int8"},
		{core.Pairwise(ops.Add, z, pair, z, nil), core.ErrValue, "y has shape (2,)"},
		{core.Pairwise(ops.Axpy, z, z, z, nil), core.ErrValue, "needs its parameter alpha"},
		{core.Pairwise(ops.LeftShift, floats, floats, z, nil), core.ErrType, "left_shift does not support dtype float32"},
		{core.Scalar(ops.Add, z, core.Int(128), z, nil), core.ErrOverflow, "128 is out of bounds for int8"},
		{core.Scalar(ops.Power, z, core.Int(-1), z, nil), core.ErrValue, "negative integer powers"},
		{core.ScalarAlong(ops.Add, z, floats, []int{1}, z, nil), core.ErrValue, "3 elements, but x has 2 TADs"},
		{core.Broadcast(ops.Add, z, pair, []int{1}, z, nil), core.ErrValue, "y has shape (2,), but must have shape (3,)"},
		{core.Reduce(ops.Sum, z, []int{1, -1}, pair, nil), core.ErrValue, "duplicate value 1"},
		{core.Reduce(ops.Sum, z, []int{-3}, pair, nil), core.ErrAxis, "axis -3 is out of bounds"},
		{core.Reduce(ops.Sum, z, []int{0}, pair, nil), core.ErrValue, "must have shape (3,)"},
		{core.Reduce(ops.CountWhere, z, []int{1}, pair, nil, core.Int(int64(ops.Add))), core.ErrValue, "not a condition"},
		{core.Reduce(ops.NormP, z, []int{0}, floats, nil, core.Int(0)), core.ErrValue, "must be positive"},
		{outside, core.ErrValue, "does not fit in 6 elements"},
	} {
		require.ErrorIs(t, c.err, c.kind, c.message)
		require.ErrorContains(t, c.err, c.message)
	}
	require.Equal(t, []int8{1, 2, 3, 4, 5, 6}, data)
}

// FuzzOpsAndParameters gives every executor any op, types, dims and parameters. A call succeeds or is refused.
func FuzzOpsAndParameters(f *testing.F) {
	f.Add(uint16(ops.CountWhere), uint8(3), uint8(4), uint8(4), uint8(3), int64(ops.Within), uint64(1), 0.5, int8(0))
	f.Add(uint16(ops.Power), uint8(1), uint8(1), uint8(12), uint8(0), int64(-1), uint64(0), math.NaN(), int8(-1))
	f.Fuzz(func(t *testing.T, number uint16, xType, yType, zType, count uint8, i int64, u uint64, x float64, dim int8) {
		const bytes = 16 * 6
		var memory [3][bytes/8 + 2]float64
		view := func(index int, dtype uint8, shape ...int) core.Array {
			a, _ := core.FromPointer(core.Vector(memory[index][1:]).Pointer(), core.DType(dtype%17), tad.Contiguous(shape...))
			return a
		}
		memory[0][1], memory[1][1] = x, math.Float64frombits(u)
		o, dims := ops.Op(number%1024), []int{int(dim)}
		a, b, z, less := view(0, xType, 2, 3), view(1, yType, 3), view(2, zType, 2, 3), view(2, zType, 3)
		params := []core.Number{core.Int(i), core.Uint(u), core.Float(x), {}, core.Float(x), core.Int(i)}[count>>2%4:][:count%3+count>>7]
		for _, err := range []error{
			core.Transform(o, a, z, nil, params...), core.TransformAlong(o, a, dims, z, nil, params...),
			core.Pairwise(o, a, b, z, nil, params...), core.Ternary(o, a, b, a, z, nil, params...),
			core.Scalar(o, a, core.Int(i), z, nil, params...), core.Scalar(o, a, core.Number{}, z, nil, params...),
			core.Broadcast(o, a, b, dims, z, nil, params...), core.ScalarAlong(o, a, b, dims, z, nil, params...),
			core.Reduce(o, a, dims, less, nil, params...), core.Reduce3(o, a, b, dims, less, nil, params...),
			core.IndexReduce(o, a, dims, less, nil, params...), core.SummaryStats(o, a, dims, less, nil, params...),
		} {
			require.NotErrorIs(t, err, status.Internal)
			require.NotErrorIs(t, err, core.ErrFault)
		}
		require.Zero(t, memory[2][0])
		require.Zero(t, memory[2][bytes/8+1])
	})
}

func TestATinyScalarIsTrue(t *testing.T) {
	z := make([]bool, 2)
	require.NoError(t, core.Scalar(ops.LogicalAnd, core.Vector([]float32{0, 1}), core.Float(1e-60), core.Vector(z), nil))
	require.Equal(t, []bool{false, true}, z)
}

func TestACancelledSumStoresNoUnfinishedParts(t *testing.T) {
	x, err := core.Strided([]float64{1}, 0, tad.Layout{Shape: []int{1 << 45}, Strides: []int{0}})
	require.NoError(t, err)
	total := []float64{canary}
	z, _ := core.Shaped(total)
	err = core.Reduce(ops.Sum, x, core.AllDims(), z, &core.Options{Threads: 2, Poll: func() bool { return true }})
	require.ErrorIs(t, err, core.ErrInterrupted)
	require.Equal(t, []float64{canary}, total)
}
