package group_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"ndops/core"
	"ndops/core/covariance"
	"ndops/core/group"
	"ndops/core/ops"
	"ndops/tad"
)

func shaped[T core.Element](t *testing.T, data []T, shape ...int) core.Array {
	a, err := core.Shaped(data, shape...)
	require.NoError(t, err)
	return a
}

// splits has a shape for each way to share out work: tiles, groups, parts of a table, and shares of one.
var splits = []struct {
	rows, cols, groups int
	sorted             bool
}{{41, 1301, 5, false}, {3001, 17, 7, false}, {40001, 1, 9, true}, {70001, 1, 9, false}, {33001, 3, 4, false}, {9001, 1, 50001, false}}

func TestEveryWayToShareOutGivesEachGroupItsOwn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range splits {
		x, labels, want := make([]float32, c.rows*c.cols), make([]int32, c.rows), make([]float64, c.groups*c.cols)
		for i := range labels {
			labels[i] = random.Int32N(int32(c.groups)+1) - 1
		}
		if c.sorted {
			slices.Sort(labels)
		}
		for i := range x {
			if x[i] = float32(random.IntN(100)); labels[i/c.cols] >= 0 {
				want[int(labels[i/c.cols])*c.cols+i%c.cols] += float64(x[i])
			}
		}
		for _, number := range []ops.Op{ops.Sum, ops.Norm1} { // only the first has a table
			z := slices.Repeat([]float64{math.NaN()}, len(want))
			err := group.Reduce(number, shaped(t, x, c.rows, c.cols), core.Vector(labels), 0, shaped(t, z, c.groups, c.cols), &core.Options{Threads: 5})
			require.NoError(t, err)
			require.True(t, slices.Equal(want, z), "op %d of %+v", number, c)
		}
	}
}

func TestABadLabelWritesNothing(t *testing.T) {
	for _, c := range splits {
		x, labels, z := make([]float32, c.rows*c.cols), make([]int32, c.rows), slices.Repeat([]float32{7}, c.groups*c.cols)
		for i := 0; i < c.rows && !c.sorted; i++ {
			labels[i] = int32(i % 2)
		}
		labels[c.rows-1] = int32(c.groups)
		err := group.Reduce(ops.Sum, shaped(t, x, c.rows, c.cols), core.Vector(labels), 0, shaped(t, z, c.groups, c.cols), &core.Options{Threads: 5})
		require.ErrorIs(t, err, core.ErrValue)
		require.False(t, slices.ContainsFunc(z, func(v float32) bool { return v != 7 }), "%+v", c)
	}
}

func TestTheOutputMayBeEitherInput(t *testing.T) {
	for _, number := range []ops.Op{ops.Sum, ops.Any} {
		labels := []int64{2, 0, 2, 1}
		require.NoError(t, group.Reduce(number, core.Vector(labels), core.Vector(labels), 0, core.Vector(labels[:3]), nil))
		require.Equal(t, map[ops.Op][]int64{ops.Sum: {0, 1, 4, 1}, ops.Any: {0, 1, 1, 1}}[number], labels)
	}
}

func TestARepeatedCallAllocatesNothing(t *testing.T) {
	labels, z := core.Vector([]int64{1, 0, 1}), core.Vector(make([]float64, 2))
	x := core.Vector([]float64{1, 2, 3})
	require.Zero(t, testing.AllocsPerRun(10, func() {
		if group.Reduce(ops.Var, x, labels, 0, z, nil) != nil || group.Reduce(ops.Norm2, x, labels, 0, z, nil) != nil {
			t.Fail()
		}
	}))
}

// FuzzArguments gives the executors of this family any op, types, shapes and indices. A call succeeds or is refused.
func FuzzArguments(f *testing.F) {
	for number := range uint16(6) {
		f.Add(number, uint8(core.Float32), uint8(core.Int8), uint8(core.Float64), uint16(0o1323), int8(0), int64(1))
		f.Add(number+uint16(ops.Var), uint8(core.Int16), uint8(core.Uint64), uint8(core.Int16), uint16(0o3330), int8(-1), int64(-2))
	}
	f.Fuzz(func(t *testing.T, number uint16, xType, indexType, zType uint8, lengths uint16, axis int8, index int64) {
		var memory [3][2*7*7*7 + 2]int64
		view := func(which int, dtype uint8, shape ...int) core.Array {
			a, _ := core.FromPointer(core.Vector(memory[which][1:]).Pointer(), core.DType(dtype%17), tad.Contiguous(shape...))
			return a
		}
		memory[0][2], memory[1][1], memory[1][2] = index, index, index>>8
		rows, cols, n, groups := int(lengths&7), int(lengths>>3&7), int(lengths>>6&7), int(lengths>>9&7)
		x, indices, o := view(0, xType, rows, cols), view(1, indexType, n), ops.Op(number%1024)
		z, vector := view(2, zType, groups, cols), view(2, zType, groups)
		spec := covariance.Spec{Statistic: covariance.Statistic(number % 4), Pairwise: axis < 0, MinCount: int(index), DDof: float64(index)}
		for _, err := range []error{
			group.Reduce(o, x, indices, int(axis), z, nil), group.Reduce(o, x, indices, int(axis), view(2, zType, groups, cols, 7), nil),
			group.Choose(group.Choice(number%8), x, indices, int(axis), z, nil),
			group.Bincount(indices, view(0, xType, rows), vector, nil),
			group.Histogram(x, indices, []float64{0, 1, 2, 3, 4, 5, 6, float64(index)}[:groups+1], vector, nil),
			core.Take(x, indices, int(axis), z, nil), core.TakeAlong(x, view(1, indexType, groups, n), int(axis), z, nil),
			covariance.Matrix(spec, x, view(1, indexType, n, cols), view(2, zType, groups, groups), nil),
		} {
			isRefusal := func(kind error) bool { return errors.Is(err, kind) }
			require.True(t, err == nil || slices.ContainsFunc([]error{core.ErrValue, core.ErrType, core.ErrAxis, core.ErrIndex}, isRefusal), "%v", err)
		}
		require.Zero(t, memory[2][0]|memory[2][len(memory[2])-1])
	})
}
