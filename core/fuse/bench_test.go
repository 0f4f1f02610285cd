package fuse_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/require"

	"ndops/core"
	"ndops/core/fuse"
	"ndops/core/ops"
	"ndops/native/op"
	"ndops/tad"
)

// A builder writes a program together with its inputs. Until it is finished, input i is the value ^i.
type builder struct {
	fuse.Program
	dtype  op.DType
	inputs []core.Array
}

func (b *builder) zeros(shape ...int) core.Array {
	n := tad.Layout{Shape: shape}.Len()
	a, _ := core.Shaped(make([]float64, n+2)[2:], shape...) // as NumPy's do, it starts within a cache line
	a, _ = core.FromPointer(a.Pointer(), b.dtype, tad.Contiguous(shape...))
	return a
}

func (b *builder) input(a core.Array) fuse.Value {
	b.inputs = append(b.inputs, a)
	return ^fuse.Value(len(b.inputs) - 1)
}

func (b *builder) array(shape ...int) fuse.Value {
	return b.input(filled(b.zeros(shape...), rand.Float64))
}

// view shows elements of an array, from an offset on.
func (b *builder) view(of core.Array, offset int, shape, strides []int) fuse.Value {
	a, _ := core.FromPointer(unsafe.Add(of.Pointer(), offset*b.dtype.Size()), b.dtype, tad.Layout{Shape: shape, Strides: strides})
	return b.input(a)
}

func (b *builder) along(o ops.Op, x fuse.Value, dim int, keep bool) fuse.Value {
	return b.Add(fuse.Step{Op: o, Args: []fuse.Value{x}, Axes: 1 << dim, KeepDims: keep})
}

func (b *builder) finish(outputs ...fuse.Value) {
	b.Inputs, b.Outputs = len(b.inputs), outputs
	renumber := func(values []fuse.Value) {
		for i, v := range values {
			if values[i] = v + fuse.Value(b.Inputs); v < 0 {
				values[i] = ^v
			}
		}
	}
	renumber(b.Outputs)
	for _, step := range b.Steps {
		renumber(step.Args)
	}
}

// Each of these writes a program for a size, and returns the shape of its outputs.

func polynomial(b *builder, _, n int) []int {
	x := b.array(n)
	y := b.array()
	for range 5 {
		y = b.Apply(ops.Add, b.Apply(ops.Multiply, y, x), b.array())
	}
	b.finish(y)
	return []int{n}
}

func selects(b *builder, _, n int) []int {
	x, y := b.array(n), b.array(n)
	z := x
	for range 3 {
		inside := b.Apply(ops.LogicalAnd, b.Apply(ops.Less, z, y), b.Apply(ops.Greater, x, b.array()))
		z = b.Apply(ops.Where, inside, b.Apply(ops.Multiply, z, y), b.Apply(ops.Subtract, z, y))
	}
	b.finish(z)
	return []int{n}
}

func haversine(b *builder, _, n int) []int {
	lat1, lon1, lat2, lon2, half := b.array(n), b.array(n), b.array(n), b.array(n), b.array()
	haversine := func(x, y fuse.Value) fuse.Value {
		return b.Apply(ops.Square, b.Apply(ops.Sin, b.Apply(ops.Multiply, b.Apply(ops.Subtract, x, y), half)))
	}
	cosines := b.Apply(ops.Multiply, b.Apply(ops.Cos, lat1), b.Apply(ops.Cos, lat2))
	a := b.Apply(ops.Add, haversine(lat1, lat2), b.Apply(ops.Multiply, cosines, haversine(lon1, lon2)))
	b.finish(b.Apply(ops.Multiply, b.Apply(ops.Arcsin, b.Apply(ops.Sqrt, a)), half))
	return []int{n}
}

func squaredError(b *builder, _, n int) []int {
	b.finish(b.along(ops.Sum, b.Apply(ops.Square, b.Apply(ops.Subtract, b.array(n), b.array(n))), 0, false))
	return nil
}

func weightedMean(b *builder, _, n int) []int {
	x := b.array(n)
	w := b.Apply(ops.Exp, b.Apply(ops.Negative, x))
	b.finish(b.Apply(ops.Divide, b.along(ops.Sum, b.Apply(ops.Multiply, w, x), 0, false), b.along(ops.Sum, w, 0, false)))
	return nil
}

func layerNorm(b *builder, rows, n int) []int {
	x := b.array(rows, n)
	spread := b.Apply(ops.Sqrt, b.Apply(ops.Add, b.along(ops.Var, x, 1, true), b.array()))
	scaled := b.Apply(ops.Divide, b.Apply(ops.Subtract, x, b.along(ops.Mean, x, 1, true)), spread)
	b.finish(b.Apply(ops.Add, b.Apply(ops.Multiply, scaled, b.array(n)), b.array(n)))
	return []int{rows, n}
}

func writtenLayerNorm(b *builder, rows, n int) []int {
	x := b.array(rows, n)
	d := b.Apply(ops.Subtract, x, b.along(ops.Mean, x, 1, true))
	spread := b.Apply(ops.Sqrt, b.Apply(ops.Add, b.along(ops.Mean, b.Apply(ops.Square, d), 1, true), b.array()))
	b.finish(b.Apply(ops.Add, b.Apply(ops.Multiply, b.Apply(ops.Divide, d, spread), b.array(n)), b.array(n)))
	return []int{rows, n}
}

func softmaxAlong(dim int) func(b *builder, rows, n int) []int {
	return func(b *builder, rows, n int) []int {
		x := b.array(rows, n)
		e := b.Apply(ops.Exp, b.Apply(ops.Subtract, x, b.along(ops.Max, x, dim, true)))
		b.finish(b.Apply(ops.Divide, e, b.along(ops.Sum, e, dim, true)))
		return []int{rows, n}
	}
}

func innerSoftmax(b *builder, rows, n int) []int {
	x := b.array(rows, n)
	b.finish(b.Apply(ops.Multiply, b.along(ops.Softmax, b.Apply(ops.Multiply, x, b.array()), 1, false), x))
	return []int{rows, n}
}

func stencil(b *builder, rows, n int) []int {
	u := filled(b.zeros(rows+2, n+2), rand.Float64)
	at := func(i, j int) fuse.Value { return b.view(u, i*(n+2)+j, []int{rows, n}, []int{n + 2, 1}) }
	sum := b.Apply(ops.Add, b.Apply(ops.Add, b.Apply(ops.Add, at(0, 1), at(2, 1)), at(1, 0)), at(1, 2))
	b.finish(b.Apply(ops.Add, at(1, 1), b.Apply(ops.Multiply, sum, b.array())))
	return []int{rows, n}
}

// gravity keeps the coordinates along a last axis.
func gravity(b *builder, _, n int) []int {
	places := filled(b.zeros(n, 3), rand.Float64)
	d := b.Apply(ops.Subtract, b.view(places, 0, []int{1, n, 3}, []int{0, 3, 1}), b.view(places, 0, []int{n, 1, 3}, []int{3, 0, 1}))
	r2 := b.Apply(ops.Add, b.along(ops.Sum, b.Apply(ops.Square, d), 2, true), b.array())
	pull := b.Apply(ops.Divide, b.array(n, 1), b.Apply(ops.Multiply, r2, b.Apply(ops.Sqrt, r2)))
	b.finish(b.along(ops.Sum, b.Apply(ops.Multiply, d, pull), 1, false))
	return []int{n, 3}
}

// gravityByAxis has an array for each coordinate.
func gravityByAxis(b *builder, _, n int) []int {
	var d [3]fuse.Value
	r2 := b.array()
	for i := range d {
		d[i] = b.Apply(ops.Subtract, b.array(1, n), b.array(n, 1))
		r2 = b.Apply(ops.Add, r2, b.Apply(ops.Square, d[i]))
	}
	pull := b.Apply(ops.Divide, b.array(n), b.Apply(ops.Multiply, r2, b.Apply(ops.Sqrt, r2)))
	for i := range d {
		d[i] = b.along(ops.Sum, b.Apply(ops.Multiply, d[i], pull), 1, false)
	}
	b.finish(d[:]...)
	return []int{n}
}

var samples = []struct {
	name  string
	write func(b *builder, rows, n int) []int
	dtype op.DType
	sizes [][2]int
}{
	{"polynomial", polynomial, op.Float32, [][2]int{{1, 1000}, {1, 32 << 10}, {1, 4 << 20}}},
	{"selects", selects, op.Float32, [][2]int{{1, 32 << 10}, {1, 4 << 20}}},
	{"haversine", haversine, op.Float64, [][2]int{{1, 1 << 20}}},
	{"squared_error", squaredError, op.Float32, [][2]int{{1, 32 << 10}, {1, 4 << 20}}},
	{"weighted_mean", weightedMean, op.Float32, [][2]int{{1, 4 << 20}}},
	{"layer_norm", layerNorm, op.Float32, [][2]int{{4096, 768}, {128, 768}, {40000, 64}}},
	{"written_layer_norm", writtenLayerNorm, op.Float32, [][2]int{{4096, 768}, {4000, 1000}, {128, 768}, {100, 1000}}},
	{"softmax", softmaxAlong(1), op.Float32, [][2]int{{4000, 1000}, {400000, 10}, {64, 50000}}},
	{"softmax_down", softmaxAlong(0), op.Float32, [][2]int{{100, 40000}, {2000, 2000}}},
	{"inner_softmax", innerSoftmax, op.Float32, [][2]int{{4000, 1000}}},
	{"stencil", stencil, op.Float32, [][2]int{{2000, 2000}, {200, 200}, {1000, 30}}},
	{"gravity", gravity, op.Float32, [][2]int{{1, 1000}}},
	{"gravity_by_axis", gravityByAxis, op.Float32, [][2]int{{1, 1000}}},
}

func BenchmarkPrograms(b *testing.B) {
	for _, sample := range samples {
		for _, size := range sample.sizes {
			b.Run(fmt.Sprintf("%s/%dx%d", sample.name, size[0], size[1]), func(b *testing.B) {
				p := &builder{dtype: sample.dtype}
				shape := sample.write(p, size[0], size[1])
				var outputs []core.Array
				for range p.Outputs {
					outputs = append(outputs, p.zeros(shape...))
				}
				start := time.Now()
				require.NoError(b, p.Run(p.inputs, outputs, nil))
				first := time.Since(start)
				for b.Loop() {
					_ = p.Run(p.inputs, outputs, nil)
				}
				b.ReportMetric(float64(first.Microseconds()), "µs-first")
			})
		}
	}
}
