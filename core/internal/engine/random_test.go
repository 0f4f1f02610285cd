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
	"ndops/native/pool"
	"ndops/tad"
)

// This file draws the arrays, programs and settings that the drivers' tests share.

func pick[T any](rng *rand.Rand, among ...T) T { return among[rng.IntN(len(among))] }

// randomShape has from half to all of so many elements, or now and then far fewer.
func randomShape(rng *rand.Rand, elements int) []int {
	if rng.IntN(8) == 0 {
		elements = 1 + tasktest.Length(rng, elements)
	}
	for {
		shape := make([]int, 1+rng.IntN(4))
		for i := range shape {
			shape[i] = tasktest.Length(rng, pick(rng, 40, elements))
		}
		if n := (tad.Layout{Shape: shape}).Len(); n > 0 && n <= elements && 2*n >= elements {
			return shape
		}
	}
}

func randomAxes(rng *rand.Rand, shape []int) tad.Axes { return tad.Axes(rng.IntN(1 << len(shape))) }

// alongAxes is a shape with other lengths along the axes.
func alongAxes(shape []int, axes tad.Axes, length func() int) []int {
	shape = slices.Clone(shape)
	for dim := range shape {
		if axes.Has(dim) {
			shape[dim] = length()
		}
	}
	return shape
}

// offsets lists where each element lies, in C order, once a layout has been broadcast to a shape of its rank.
func offsets(l tad.Layout, shape []int) []int {
	all := []int{0}
	for dim, length := range shape {
		outer := all
		all = make([]int, 0, len(outer)*length)
		for _, offset := range outer {
			for i := range length {
				all = append(all, offset+i%l.Shape[dim]*l.Strides[dim])
			}
		}
	}
	return all
}

// tadsOf lists the C-order index of each element of each TAD.
func tadsOf(shape []int, axes tad.Axes) (tads [][]int) {
	each, across := tad.Contiguous(shape...).Along(axes)
	within := offsets(each, each.Shape)
	for _, start := range offsets(across, across.Shape) {
		indices := slices.Clone(within)
		for i := range indices {
			indices[i] += start
		}
		tads = append(tads, indices)
	}
	return tads
}

// A sample is an array whose dimensions lie in any order, and run either way.
type sample struct {
	Array
	memory []byte
}

func newSample(rng *rand.Rand, t op.DType, shape []int, gaps bool) sample {
	layout, size, order := tad.Layout{Shape: shape, Strides: make([]int, len(shape))}, 1, rng.Perm(len(shape))
	plain := rng.IntN(2) == 0
	for i, dim := range order {
		step, pad := pick(rng, 1, 1, -1, 2), rng.IntN(2)
		if plain {
			dim, step = len(shape)-1-i, 1
		}
		if !gaps {
			step, pad = min(step, 1), 0
		}
		layout.Strides[dim] = size * step
		size *= shape[dim]*max(step, -step) + pad
	}
	low, _ := layout.Bounds()
	memory := unsafe.Slice((*byte)(unsafe.Pointer(&make([]int64, size)[0])), size*t.Size())
	return sample{Array{unsafe.Pointer(&memory[-low*t.Size()]), t, layout}, memory}
}

func (s sample) String() string { return fmt.Sprint(s.Array, s.Strides) }

// fill gives each element a drawn value.
func (s sample) fill(draw func() float64) sample {
	for _, offset := range offsets(s.Layout, s.Shape) {
		switch at := unsafe.Add(s.Data, offset*s.DType.Size()); s.DType {
		case op.Int8:
			*(*int8)(at) = int8(draw())
		case op.Int64:
			*(*int64)(at) = int64(draw())
		case op.Float32:
			*(*float32)(at) = float32(draw())
		default:
			*(*float64)(at) = draw()
		}
	}
	return s
}

// values gives the elements in C order, broadcast to a shape.
func (s sample) values(shape []int) []float64 {
	all := offsets(s.Layout, shape)
	values := make([]float64, len(all))
	for i, offset := range all {
		switch at := unsafe.Add(s.Data, offset*s.DType.Size()); s.DType {
		case op.Int8:
			values[i] = float64(*(*int8)(at))
		case op.Int64:
			values[i] = float64(*(*int64)(at))
		case op.Float32:
			values[i] = float64(*(*float32)(at))
		default:
			values[i] = *(*float64)(at)
		}
	}
	return values
}

// watched is the memory of a sample that has no gaps.
func (s sample) watched() *tasktest.Output {
	if start := unsafe.Pointer(&s.memory[0]); s.DType.Size() == 4 {
		return tasktest.Of(unsafe.Slice((*float32)(start), len(s.memory)/4))
	}
	return tasktest.Of(unsafe.Slice((*int64)(unsafe.Pointer(&s.memory[0])), len(s.memory)/8))
}

// smallWholes draws numbers that every order of summation adds exactly.
func smallWholes(rng *rand.Rand) func() float64 {
	return func() float64 { return float64(rng.IntN(11) - 5) }
}

// An expression is a random program, with each step's values as plain Go computes them.
type expression struct {
	inputs []sample
	steps  []step
	types  []op.DType
	values [][]float64
}

type step struct {
	number ops.Op
	x, y   int
}

var formulas = map[ops.Op]func(x, y float64) float64{
	ops.Add:      func(x, y float64) float64 { return x + y },
	ops.Subtract: func(x, y float64) float64 { return x - y },
	ops.Multiply: func(x, y float64) float64 { return x * y },
	ops.Maximum:  math.Max,
}

// newExpression has so many inputs and steps. The first input has the whole shape, and the others may broadcast.
func newExpression(rng *rand.Rand, shape []int, inputs, steps int, draw func() float64, types ...op.DType) *expression {
	e := &expression{}
	for i := range inputs {
		own := shape
		if i > 0 && rng.IntN(2) == 0 {
			own = alongAxes(shape, randomAxes(rng, shape), func() int { return 1 })
		}
		s := newSample(rng, pick(rng, types...), own, true).fill(draw)
		e.inputs, e.types, e.values = append(e.inputs, s), append(e.types, s.DType), append(e.values, s.values(shape))
	}
	for range steps {
		s := step{pick(rng, ops.Add, ops.Subtract, ops.Multiply, ops.Maximum), rng.IntN(len(e.values)), rng.IntN(len(e.values))}
		if s.number == ops.Multiply {
			s.y = rng.IntN(inputs) // keeps the values small
		}
		t, values, formula := op.Promote(e.types[s.x], e.types[s.y]), make([]float64, len(e.values[0])), formulas[s.number]
		for i := range values {
			values[i] = roundTo(t, formula(e.values[s.x][i], e.values[s.y][i]))
		}
		e.steps, e.types, e.values = append(e.steps, s), append(e.types, t), append(e.values, values)
	}
	return e
}

func roundTo(t op.DType, x float64) float64 {
	switch t {
	case op.Int8:
		return float64(int8(int64(x)))
	case op.Float32:
		return float64(float32(x))
	}
	return x
}

func (e *expression) last() int { return len(e.values) - 1 }

func (e *expression) String() string { return fmt.Sprint(e.inputs, e.steps) }

// build adds the expression to a program, and returns the value of each input and step.
func (e *expression) build(p *Program) (values []Value) {
	for _, s := range e.inputs {
		values = append(values, p.Load("an input", s.Array))
	}
	for _, s := range e.steps {
		values = append(values, p.Apply(find(s.number), values[s.x], values[s.y]))
	}
	return values
}

func find(number ops.Op) *Op {
	o, err := Find(op.Number(number), nil)
	if err != nil {
		panic(err)
	}
	return &o
}

// run gives body a program, within a call on a table and so many workers.
func run(isa kernel.ISA, workers int, body func(p *Program) error) (err error) {
	call := pool.Begin("test", &pool.Options{Threads: workers})
	defer call.End(&err)
	call.ISA = isa
	p := New(call)
	defer p.Release()
	return body(p)
}

// check runs a program on a drawn table and number of workers. Each element of the outputs must be written by
// exactly one task, and be the wanted one. It returns the most tasks that a job had.
func check(t *testing.T, rng *rand.Rand, what string, body func(p *Program) error, outputs []sample, wants ...[]float64) int {
	t.Helper()
	workers, isa := tasktest.Workers(rng), pick(rng, kernel.Supported()...)
	what = fmt.Sprintf("%s into %v, on %v with %d workers", what, outputs, isa, workers)
	var watched []*tasktest.Output
	for _, out := range outputs {
		watched = append(watched, out.watched())
	}
	most := tasktest.Check(t, what, func() error { return run(isa, workers, body) }, watched...)
	for i, out := range outputs {
		require.True(t, slices.Equal(wants[i], out.values(out.Shape)), "output %d of %s", i, what)
	}
	return most
}

// checkBits demands that any number of workers leave the bits of one in an output.
func checkBits(t *testing.T, rng *rand.Rand, what string, body func(p *Program) error, out sample) {
	t.Helper()
	isa := pick(rng, kernel.Supported()...)
	require.NoError(t, run(isa, 1, body), what)
	alone := slices.Clone(out.memory)
	for _, workers := range []int{2, 3 + rng.IntN(62)} {
		clear(out.memory)
		require.NoError(t, run(isa, workers, body), what)
		require.True(t, slices.Equal(alone, out.memory), "%s on %v with %d workers", what, isa, workers)
	}
}

// requireEach demands that each way of working was met a few times, so that a change of planner cannot hollow out a test.
func requireEach(t *testing.T, met map[string]int, ways ...string) {
	t.Helper()
	for _, way := range ways {
		require.GreaterOrEqual(t, met[way], 2, "too few cases of %q among %v", way, met)
	}
}

func at[T any](address uintptr) *T { return (*T)(kernel.Pointer(address)) }

func slot[T any](state kernel.State, slot, lane int) *T { return (*T)(state.At(slot, 8*lane)) }

func onEveryTable(f func(a *kernel.Args)) (k kernel.Kernel) {
	for isa := range k {
		k[isa] = f
	}
	return k
}

// portable is a kernel that calls f for each of Args.N lanes.
func portable(f func(a *kernel.Args, lane int)) kernel.Kernel {
	return onEveryTable(func(a *kernel.Args) {
		for lane := range a.N {
			f(a, lane)
		}
	})
}

// folds makes the two forms of a fold over elements of 8 bytes. step gets an element's lane, its position and its addresses.
func folds(step func(a *kernel.Args, lane, position int, data *[kernel.MaxData]uintptr)) (inner, outer kernel.Kernel) {
	form := func(isInner bool) kernel.Kernel {
		return onEveryTable(func(a *kernel.Args) {
			var data [kernel.MaxData]uintptr
			for r := range a.Rows {
				for i := range a.N {
					for j := range data {
						data[j] = a.Data[j] + uintptr(r*a.Step[j]+8*i)
					}
					if isInner {
						step(a, r, a.First+i, &data)
					} else {
						step(a, a.Lane+i, a.First+r, &data)
					}
				}
			}
		})
	}
	return form(true), form(false)
}
