package conv_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"ndops/core"
	"ndops/core/conv"
	"ndops/core/internal/tasktest"
	"ndops/native/kernel"
	"ndops/tad"
)

// A trial is one random call. Failures print it.
type trial struct {
	Seed, Workers int
	ISA           kernel.ISA
	X, W          []int
	Params        any
	Op            string
	t             *testing.T
	rng           *rand.Rand
	split         map[string]int // for each op, the trials in which it had several tasks
}

// trials runs a test on each table in turn, and expects that each op was often cut into tasks.
func trials(t *testing.T, count int, test func(*trial)) {
	defer func(isa kernel.ISA) { require.NoError(t, kernel.Use(isa)) }(kernel.Active())
	split, tables := map[string]int{}, kernel.Supported()
	for seed := range count {
		r := trial{Seed: seed, ISA: tables[len(tables)-1], t: t, rng: rand.New(rand.NewPCG(uint64(seed), 1)), split: split}
		if r.Workers = tasktest.Workers(r.rng); seed%4 == 3 {
			r.ISA = tables[seed/4%len(tables)]
		}
		require.NoError(t, kernel.Use(r.ISA))
		test(&r)
	}
	for name, n := range split {
		require.Greater(t, n, count/4, name)
	}
}

func (r *trial) String() string {
	return fmt.Sprintf("%s, seed %d, %d workers, %v: x %v, w %v, %+v", r.Op, r.Seed, r.Workers, r.ISA, r.X, r.W, r.Params)
}

func (r *trial) length(limit int) int { return tasktest.Length(r.rng, limit) }

func (r *trial) options() *core.Options { return &core.Options{Threads: r.Workers} }

// images are in either layout. The maker unmaps them when the test ends.
func (r *trial) images(shape ...int) images {
	return maker{r.t, r.rng, r.rng.IntN(2) == 0, r.rng.IntN(2) == 0}.images(shape...)
}

// blank is zeros in the layout of a.
func blank(a images) images { return images{a.Array, make([]float32, len(a.data))} }

func (r *trial) check(name string, call func() error, outputs ...*tasktest.Output) {
	r.Op = name
	r.split[name] += min(tasktest.Check(r.t, r, call, outputs...)-1, 1)
}

func (r *trial) expect(name string, got, want images, call func() error) {
	r.check(name, call, tasktest.Of(got.data))
	require.True(r.t, slices.Equal(want.data, got.data), "wrong result of %+v", r)
}

// sparse stores the elements of a that are not 0.
func (r *trial) sparse(a images) conv.SparseImages {
	s := a.Shape()
	offsets, columns, values := []int64{0}, []int32{}, []float32{}
	for n := range s[0] {
		order := r.rng.Perm(s[1] * s[2] * s[3])
		if r.Seed%2 == 0 {
			slices.Sort(order)
		}
		for _, i := range order {
			if v := *a.at(n, i/(s[2]*s[3]), i/s[3]%s[2], i%s[3]); v != 0 {
				columns, values = append(columns, int32(i)), append(values, v)
			}
		}
		offsets = append(offsets, int64(len(values)))
	}
	return conv.SparseImages{Shape: [4]int(s), Offsets: core.Vector(offsets), Columns: core.Vector(columns), Values: core.Vector(values)}
}

// convolution draws shapes that have about the given number of products, and returns that of the result.
func (r *trial) convolution(products int) (p conv.Params, y [4]int) {
	for {
		p = conv.Params{Groups: r.length(6)}
		ins, outs := r.length(300), r.length(600)
		switch r.Seed % 5 {
		case 0:
			p.Groups, ins, outs = r.length(600), 1, 1
		case 1: // several such groups share a task, if their images are small
			p.Groups, ins, outs = 1+r.length(5), r.length(4), 32+r.length(120)
		}
		r.X, r.W = []int{r.length(9), p.Groups * ins, r.length(150), r.length(1500)}, []int{p.Groups * outs, ins, r.length(7), r.length(7)}
		for i := range 2 {
			p.Stride[i], p.Dilation[i], p.Padding[i] = r.length(3), r.length(2), r.length(4)-1
		}
		y, err := p.OutputShape(r.X, r.W)
		size := func(shape []int) int { return tad.Layout{Shape: shape}.Len() }
		if n := size(y[:]) * size(r.W[1:]); err == nil && products/8 < n && n < products && max(size(r.X), size(y[:])) < 1<<17 {
			r.Params = p
			return p, y
		}
	}
}

// convolve checks a convolution and its gradients, dense and sparse, against their definition.
func (r *trial) convolve(p conv.Params, x, w, dy images) {
	dx, dw, y, bias := r.images(r.X...), r.images(r.W...), r.images(dy.Shape()...), r.images(1, 1, 1, r.W[0]).data
	wantX, wantW, wantY := blank(dx), blank(dw), blank(y)
	ys := y.Shape()
	for o := range ys[1] {
		for k := range r.W[1] * r.W[2] * r.W[3] {
			i, down, across := k/(r.W[2]*r.W[3]), k/r.W[3]%r.W[2], k%r.W[3]
			c, weight, sum := o/(r.W[0]/p.Groups)*r.W[1]+i, *w.at(o, i, down, across), wantW.at(o, i, down, across)
			eachRead(r.X, ys, p, down, across, func(n, row, col, h, v int) {
				pixel, gradient := *x.at(n, c, h, v), *dy.at(n, o, row, col)
				*wantX.at(n, c, h, v) += weight * gradient
				*wantY.at(n, o, row, col) += weight * pixel
				*sum += pixel * gradient
			})
		}
		for i := range ys[0] * ys[2] * ys[3] {
			*wantY.at(i/(ys[2]*ys[3]), o, i/ys[3]%ys[2], i%ys[3]) += bias[o]
		}
	}
	o, b, sparseX, sparseDY := r.options(), core.Vector(bias), r.sparse(x), r.sparse(dy)
	r.expect("Forward", y, wantY, func() error { return conv.Forward(x.Array, w.Array, b, y.Array, p, o) })
	r.expect("BackwardData", dx, wantX, func() error { return conv.BackwardData(dy.Array, w.Array, dx.Array, p, o) })
	r.expect("BackwardFilter", dw, wantW, func() error { return conv.BackwardFilter(x.Array, dy.Array, dw.Array, p, o) })
	r.expect("ForwardSparse", y, wantY, func() error { return conv.ForwardSparse(sparseX, w.Array, b, y.Array, p, o) })
	r.expect("BackwardDataSparse", dx, wantX, func() error { return conv.BackwardDataSparse(sparseDY, w.Array, dx.Array, p, o) })
	r.expect("BackwardFilterSparseX", dw, wantW, func() error { return conv.BackwardFilterSparseX(sparseX, dy.Array, dw.Array, p, o) })
	r.expect("BackwardFilterSparseDY", dw, wantW, func() error { return conv.BackwardFilterSparseDY(x.Array, sparseDY, dw.Array, p, o) })
}

// eachRead visits the outputs whose given tap falls on the image, with the pixel that it falls on.
func eachRead(x, y []int, p conv.Params, down, across int, visit func(n, row, col, h, w int)) {
	for n := range y[0] {
		for row := range y[2] {
			h := row*p.Stride[0] + down*p.Dilation[0] - p.Padding[0]
			for col := 0; col < y[3] && 0 <= h && h < x[2]; col++ {
				if w := col*p.Stride[1] + across*p.Dilation[1] - p.Padding[1]; 0 <= w && w < x[3] {
					visit(n, row, col, h, w)
				}
			}
		}
	}
}

func TestConvolutionTasksWriteEachElementOnce(t *testing.T) {
	trials(t, 50, func(r *trial) {
		p, y := r.convolution(1 << 20)
		r.convolve(p, r.images(r.X...), r.images(r.W...), r.images(y[:]...))
	})
}

func TestGroupsThatShareATaskKeepAllTheirOutputs(t *testing.T) {
	trials(t, 2, func(r *trial) {
		p := conv.Defaults()
		r.Workers, r.X, r.W, p.Groups = 2, []int{1, 6, 7, 21}, []int{224, 3, 7, 7}, 2
		if r.Seed%2 == 1 {
			r.X, r.W, p.Groups = []int{1, 12, 7, 49}, []int{544, 3, 7, 7}, 4
		}
		x := maker{t, r.rng, true, true}.images(r.X...)
		for _, r.ISA = range kernel.Supported() {
			require.NoError(t, kernel.Use(r.ISA))
			r.convolve(p, x, r.images(r.W...), r.images(1, r.W[0], 1, r.X[3]-6))
		}
	})
}

func TestPatchTasksWriteEachElementOnce(t *testing.T) {
	trials(t, 20, func(r *trial) {
		p, y := r.convolution(1 << 20)
		for y[0]*r.X[1]*r.W[2]*r.W[3]*y[2]*y[3] > 1<<18 {
			p, y = r.convolution(1 << 20)
		}
		x, sums := r.images(r.X...), r.images(r.X...)
		taps := r.W[2] * r.W[3]
		flat := maker{t: t, rng: r.rng}.images(y[0], r.X[1]*taps, y[2], y[3])
		patches, err := core.Shaped(flat.data, y[0], r.X[1], r.W[2], r.W[3], y[2], y[3])
		require.NoError(t, err)
		wantPatches, wantSums := blank(flat), blank(sums)
		for k := range r.X[1] * taps {
			eachRead(r.X, y[:], p, k%taps/r.W[3], k%r.W[3], func(n, row, col, h, w int) {
				*wantPatches.at(n, k, row, col) = *x.at(n, k/taps, h, w)
				*wantSums.at(n, k/taps, h, w) += *flat.at(n, k, row, col)
			})
		}
		r.expect("Col2Im", sums, wantSums, func() error { return conv.Col2Im(patches, sums.Array, p, r.options()) })
		r.expect("Im2Col", flat, wantPatches, func() error { return conv.Im2Col(x.Array, patches, p, r.options()) })
	})
}

// pooling draws small windows, large ones, or one for each image.
func (r *trial) pooling(dilation int) (p conv.PoolParams, y [4]int) {
	for {
		r.X = []int{r.length(9), r.length(3000), r.length(400), r.length(5000)}
		p = conv.PoolParams{CeilMode: r.rng.IntN(2) == 0, ExcludePadding: r.rng.IntN(2) == 0, Divisor: -7 * (r.rng.IntN(4) / 3)}
		for i := range 2 {
			p.Kernel[i] = [...]int{r.length(5), r.length(12), [...]int{30, 128}[r.Seed/8%2] + r.length(40), r.X[2+i]}[r.Seed/2%4]
			p.Stride[i], p.Dilation[i], p.Padding[i] = r.length(p.Kernel[i]+2), r.length(dilation), r.length(p.Kernel[i]/2+1)-1
		}
		y, err := p.OutputShape(r.X)
		pixels := tad.Layout{Shape: r.X}.Len()
		if err == nil && 1<<14 < pixels && pixels < 1<<18 && (tad.Layout{Shape: y[:]}).Len()*p.Kernel[0]*p.Kernel[1] < 1<<20 {
			r.Params = p
			return p, y
		}
	}
}

// eachWindow visits every window with the rows and columns of the image that it holds, and its size within the padding.
func eachWindow(x []int, y [4]int, p conv.PoolParams, visit func(n, c, row, col int, rows, cols []int, padded int)) {
	along := func(axis, window int) (pixels []int, padded int) {
		for tap := range p.Kernel[axis] {
			i := window*p.Stride[axis] + tap*p.Dilation[axis] - p.Padding[axis]
			if i < x[2+axis]+p.Padding[axis] {
				padded++
			}
			if 0 <= i && i < x[2+axis] {
				pixels = append(pixels, i)
			}
		}
		return pixels, padded
	}
	for row := range y[2] {
		rows, height := along(0, row)
		for col := range y[3] {
			cols, width := along(1, col)
			for plane := range y[0] * y[1] {
				visit(plane/y[1], plane%y[1], row, col, rows, cols, height*width)
			}
		}
	}
}

func TestMaxPoolingTasksWriteEachElementOnce(t *testing.T) {
	trials(t, 32, func(r *trial) {
		p, ys := r.pooling(2)
		x, dy, y, dx := r.images(r.X...), r.images(ys[:]...), r.images(ys[:]...), r.images(r.X...)
		for i := range x.data {
			x.data[i] = float32(r.rng.IntN(2000))
		}
		wantY, wantX, found, wantFound := blank(y), blank(dx), make([]int64, y.Len()), make([]int64, y.Len())
		eachWindow(r.X, ys, p, func(n, c, row, col int, rows, cols []int, _ int) {
			largest, index := float32(math.Inf(-1)), -1
			for _, h := range rows {
				for _, w := range cols {
					if v := *x.at(n, c, h, w); v > largest {
						largest, index = v, h*r.X[3]+w
					}
				}
			}
			*wantY.at(n, c, row, col), wantFound[((n*ys[1]+c)*ys[2]+row)*ys[3]+col] = largest, int64(index)
			if index >= 0 {
				*wantX.at(n, c, index/r.X[3], index%r.X[3]) += *dy.at(n, c, row, col)
			}
		})
		indices, err := core.Shaped(found, ys[:]...)
		require.NoError(t, err)
		r.expect("MaxPool", y, wantY, func() error { return conv.MaxPool(x.Array, y.Array, core.Array{}, p, r.options()) })
		r.check("indices", func() error { return conv.MaxPool(x.Array, y.Array, indices, p, r.options()) }, tasktest.Of(y.data), tasktest.Of(found))
		require.True(t, slices.Equal(wantY.data, y.data) && slices.Equal(wantFound, found), "wrong result of %+v", r)
		r.expect("MaxPoolBackward", dx, wantX, func() error { return conv.MaxPoolBackward(x.Array, dy.Array, dx.Array, p, r.options()) })
	})
}

func TestAveragePoolingTasksWriteEachElementOnce(t *testing.T) {
	trials(t, 32, func(r *trial) {
		p, ys := r.pooling(1)
		x, dy, y, dx := r.images(r.X...), r.images(ys[:]...), r.images(ys[:]...), r.images(r.X...)
		wantY, wantX := blank(y), blank(dx)
		eachWindow(r.X, ys, p, func(n, c, row, col int, rows, cols []int, divisor int) {
			if p.Divisor != 0 {
				divisor = p.Divisor
			} else if p.ExcludePadding {
				divisor = len(rows) * len(cols)
			}
			var sum float32
			for _, h := range rows {
				for _, w := range cols {
					sum += *x.at(n, c, h, w)
					*wantX.at(n, c, h, w) += *dy.at(n, c, row, col)
				}
			}
			*wantY.at(n, c, row, col) = sum / float32(divisor)
			*dy.at(n, c, row, col) *= float32(divisor) // so that the gradient is exact too
		})
		r.expect("AvgPool", y, wantY, func() error { return conv.AvgPool(x.Array, y.Array, p, r.options()) })
		r.expect("AvgPoolBackward", dx, wantX, func() error { return conv.AvgPoolBackward(dy.Array, dx.Array, p, r.options()) })
	})
}

func TestOneImageNeedsNoBatchAxis(t *testing.T) {
	m, p, none := newMaker(t, 2), conv.Defaults(), core.Array{}
	x, w, y, want := m.images(1, 2, 5, 4), m.images(3, 2, 2, 2), m.images(1, 3, 4, 3), m.images(1, 3, 4, 3)
	alone := func(a images) core.Array {
		lone, err := core.Shaped(a.data, a.Shape()[1:]...)
		require.NoError(t, err)
		return lone
	}
	require.NoError(t, conv.Forward(x.Array, w.Array, none, want.Array, p, nil))
	require.NoError(t, conv.Forward(alone(x), w.Array, none, alone(y), p, nil))
	require.Equal(t, want.data, y.data)
	require.ErrorIs(t, conv.Forward(m.images(2, 2, 5, 4).Array, w.Array, none, alone(y), p, nil), core.ErrValue)
	shape, err := conv.Tiling(2, 3).OutputShape([]int{4, 7, 7})
	require.NoError(t, err)
	require.Equal(t, [4]int{1, 4, 3, 2}, shape)
}
