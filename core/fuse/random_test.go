package fuse_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"ndops/core"
	"ndops/core/fuse"
	"ndops/core/internal/engine"
	"ndops/core/ops"
	"ndops/native/env"
	"ndops/native/kernel"
	"ndops/native/kernel/generated/array"
	"ndops/native/kernel/kerneltest"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/tad"
)

// This file draws the programs and arrays with which the compiler is held against the block interpreter.

func pick[T any](rng *rand.Rand, among ...T) T { return among[rng.IntN(len(among))] }

// A draft is a program with its inputs, and the type and shape of each value.
type draft struct {
	fuse.Program
	rng    *rand.Rand
	inputs []core.Array
	types  []op.DType
	shapes [][]int
}

// layoutOf draws strides for a shape: mostly C order, with or without gaps between rows or steps along them, and now and then anything.
func layoutOf(rng *rand.Rand, shape []int) tad.Layout {
	layout, size := tad.Layout{Shape: shape, Strides: make([]int, len(shape))}, 1
	wild, pad := rng.IntN(8), pick(rng, 0, 0, 3)
	for i, dim := range rng.Perm(len(shape)) {
		step := pick(rng, 1, -1, 2, 3, -2, 4, -3, 7)
		if wild == 0 && i > 0 || wild > 1 {
			step = 1
		}
		if wild != 1 {
			dim = len(shape) - 1 - i
		}
		layout.Strides[dim] = size * step
		size = size*shape[dim]*max(step, -step) + pad
	}
	return layout
}

// newArray is zeros that start or end at a page which faults. A test that leaves anything in their gaps fails.
func newArray(t *testing.T, rng *rand.Rand, dtype op.DType, shape []int) core.Array {
	layout, low, high := layoutOf(rng, shape), 0, 0
	if layout.Len() > 0 {
		low, high = layout.Bounds()
	}
	size := (high - low + 1) * dtype.Size()
	memory := kerneltest.NewGuarded(t, size).Edge(size, rng.IntN(3) > 0)
	a, err := core.FromPointer(unsafe.Pointer(&memory[-low*dtype.Size()]), dtype, layout)
	require.NoError(t, err)
	t.Cleanup(func() {
		zero, _ := core.Shaped([]bool{false})
		assign(a, zero)
		require.Equal(t, size, bytes.Count(memory, []byte{0}), "the zeros around %v with strides %v", a, a.Strides())
	})
	return a
}

func assign(to, from core.Array) {
	var err error
	call := pool.Begin("copy", nil)
	defer call.End(&err)
	if err := engine.Copy(call, engine.View(to), engine.View(from)); err != nil {
		panic(err)
	}
}

func filled(a core.Array, draw func() float64) core.Array {
	values := make([]complex128, a.Len())
	for i := range values {
		if values[i] = complex(draw(), 0); op.KindOf(a.DType()) == op.KindComplex {
			values[i] = complex(draw(), draw())
		}
	}
	from, _ := core.Shaped(values, a.Shape()...)
	assign(a, from)
	return a
}

// contents lists an array's elements in C order, converted to T.
func contents[T core.Element](a core.Array) []T {
	values := make([]T, a.Len())
	to, _ := core.Shaped(values, a.Shape()...)
	assign(to, a)
	return values
}

// newDraft starts a program with inputs that broadcast to a shape, which the first one has.
func newDraft(t *testing.T, rng *rand.Rand, shape []int, types []op.DType, draw func() float64) *draft {
	d := &draft{rng: rng}
	for range 1 + rng.IntN(pick(rng, 3, 6, 20)) {
		own := slices.Clone(shape)
		for dim, repeats := 0, len(d.inputs) > 0 && rng.IntN(2) == 0; dim < len(own) && repeats; dim++ {
			own[dim] = pick(rng, 1, own[dim])
		}
		d.addInput(filled(newArray(t, rng, pick(rng, types...), own), draw))
	}
	return d
}

func (d *draft) addInput(a core.Array) {
	d.Inputs, d.inputs, d.types, d.shapes = d.Inputs+1, append(d.inputs, a), append(d.types, a.DType()), append(d.shapes, a.Shape())
}

// recent picks a value, most often one of the last few, so that chains grow long.
func (d *draft) recent() fuse.Value {
	return fuse.Value(len(d.types) - 1 - d.rng.IntN(min(len(d.types), pick(d.rng, 1, 1, 3, len(d.types)))))
}

// try adds a step of an op on recent values, unless their types or shapes do not suit it.
func (d *draft) try(step fuse.Step) {
	info := array.Ops[step.Op]
	var params []op.Scalar
	for range info.Params {
		step.Params, params = append(step.Params, core.Int(1)), append(params, op.Scalar{Type: op.Int64, Bits: 1})
	}
	var shape []int
	var types []op.DType
	for i := range info.Family.Inputs() {
		if i == len(step.Args) {
			step.Args = append(step.Args, d.recent())
		}
		var fits bool
		if shape, fits = tad.Broadcast(shape, d.shapes[step.Args[i]]); !fits {
			return
		}
		types = append(types, d.types[step.Args[i]])
	}
	o, err := engine.Find(op.Number(step.Op), params)
	if err != nil || uint64(step.Axes)>>len(shape) != 0 {
		return
	}
	signature, err := o.Resolve(types...)
	if err != nil || o.Is(op.NaturalExponent) && op.KindOf(types[1]) == op.KindInt && op.KindOf(signature.Compute) == op.KindInt {
		return
	}
	for dim := len(shape) - 1; dim >= 0 && info.Family != op.AlongAxes; dim-- {
		if step.Axes.Has(dim) && step.KeepDims {
			shape[dim] = 1
		} else if step.Axes.Has(dim) {
			shape = slices.Delete(shape, dim, dim+1)
		}
	}
	if step.DType != 0 {
		signature.Result = step.DType
	}
	d.Add(step)
	d.types, d.shapes = append(d.types, signature.Result), append(d.shapes, shape)
}

// finish makes outputs of the last value and a few others.
func (d *draft) finish() {
	d.Outputs = []fuse.Value{fuse.Value(len(d.types) - 1)}
	for range pick(d.rng, 0, 0, 1, 3) {
		d.Outputs = append(d.Outputs, d.recent())
	}
}

// run gives the outputs, whose layouts a seed decides. One may be a copy of an input, which the program then reads.
func (d *draft) run(t *testing.T, seed uint64, compile int64, threads int) ([]core.Array, error) {
	defer func(before int64) { require.NoError(t, env.Compile.Set(before)) }(env.Compile.Get())
	rng, inputs := rand.New(rand.NewPCG(seed, 1)), slices.Clone(d.inputs)
	var outputs []core.Array
	for i, v := range d.Outputs {
		outputs = append(outputs, newArray(t, rng, d.types[v], d.shapes[v]))
		if i < d.Inputs && d.types[i] == d.types[v] && slices.Equal(d.shapes[i], d.shapes[v]) && rng.IntN(2) == 0 {
			assign(outputs[i], inputs[i])
			inputs[i] = outputs[i]
		}
	}
	require.NoError(t, env.Compile.Set(compile))
	return outputs, d.Run(inputs, outputs, &core.Options{Threads: threads})
}

func (d *draft) String() string {
	var text strings.Builder
	for i, a := range d.inputs {
		fmt.Fprintln(&text, i, a, a.Strides())
	}
	for i, s := range d.Steps {
		fmt.Fprintln(&text, d.Inputs+i, array.Ops[s.Op].Name, s.Args, s.Axes, d.types[d.Inputs+i], d.shapes[d.Inputs+i])
	}
	return fmt.Sprint(&text, "outputs ", d.Outputs, " on ", kernel.Active())
}

// useCompilingTable makes one of the tables that can compile the active one, until the test ends.
func useCompilingTable(t *testing.T, rng *rand.Rand) {
	tables := slices.DeleteFunc(kernel.Supported(), func(isa kernel.ISA) bool { return isa.Target().Encode == nil })
	if len(tables) == 0 {
		t.Skip("no table of this processor can compile")
	}
	before := kernel.Active()
	t.Cleanup(func() { require.NoError(t, kernel.Use(before)) })
	require.NoError(t, kernel.Use(pick(rng, tables...)))
}

// randomShape has about so many elements, in rows of any length.
func randomShape(rng *rand.Rand, elements int) []int {
	shape := []int{1 + rng.IntN(pick(rng, 4, 40, 300, elements))}
	if left := elements / shape[0]; left > 1 && rng.IntN(3) == 0 {
		shape = append([]int{1 + rng.IntN(min(left, 30))}, shape...)
	}
	return append([]int{elements/(tad.Layout{Shape: shape}).Len() + rng.IntN(2)}, shape...)
}

// wildNumber is mostly small, and now and then special or hard for some op.
func wildNumber(rng *rand.Rand) float64 {
	switch rng.IntN(300) {
	case 0:
		return pick(rng, math.NaN(), math.Inf(1), math.Inf(-1), 1e22, -1e30, 1e-40, 0x1p60)
	case 1, 2, 3, 4, 5, 6:
		return float64(rng.IntN(3) - 1)
	}
	return rng.NormFloat64() * 3
}

// elementwiseOps leaves out those whose parameters must be ops, and those that would show the sign of a NaN.
func elementwiseOps() (all []ops.Op) {
	for _, o := range array.Ops {
		if o != nil && o.Family != op.AlongAxes && o.Family <= op.Ternary && !o.Is(op.TestsFirst|op.TestsLast|op.CastsFreely) &&
			!slices.Contains([]string{"copysign", "signbit"}, o.Name) {
			all = append(all, ops.Op(o.Number))
		}
	}
	return all
}
