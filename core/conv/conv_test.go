package conv_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"ndops/core"
	"ndops/core/conv"
	"ndops/native/kernel"
	"ndops/native/kernel/kerneltest"
	"ndops/tad"
)

// images is an operand with its elements.
type images struct {
	core.Array
	data []float32
}

func (a images) at(n, c, h, w int) *float32 {
	s := a.Strides()
	return &a.data[n*s[0]+c*s[1]+h*s[2]+w*s[3]]
}

// A maker places operands against guard pages, and fills them with small integers, whose sums are exact.
type maker struct {
	t                   testing.TB
	rng                 *rand.Rand
	atEnd, channelsLast bool
}

func newMaker(t testing.TB, seed uint64) maker {
	return maker{t, rand.New(rand.NewPCG(seed, 0)), seed&1 == 0, seed&2 == 0}
}

func (m maker) images(shape ...int) images {
	layout := tad.Contiguous(shape...)
	if m.channelsLast {
		layout.Strides = []int{shape[1] * shape[2] * shape[3], 1, shape[1] * shape[3], shape[1]}
	}
	bytes := kerneltest.NewGuarded(m.t, 4*layout.Len()).Edge(4*layout.Len(), m.atEnd)
	data := unsafe.Slice((*float32)(unsafe.Pointer(&bytes[0])), layout.Len())
	for i := range data {
		data[i] = float32(m.rng.IntN(5) - 2)
	}
	a, err := core.Strided(data, 0, layout)
	require.NoError(m.t, err)
	return images{a, data}
}

// eachTerm visits every product of a convolution, by its definition.
func eachTerm(x, w, y images, p conv.Params, visit func(x, w, y [4]int)) {
	xs, ws, ys := x.Shape(), w.Shape(), y.Shape()
	for i := range y.Len() {
		n, o, row, col := i/(ys[1]*ys[2]*ys[3]), i/(ys[2]*ys[3])%ys[1], i/ys[3]%ys[2], i%ys[3]
		for k := range ws[1] * ws[2] * ws[3] {
			c, down, across := k/(ws[2]*ws[3]), k/ws[3]%ws[2], k%ws[3]
			h, v := row*p.Stride[0]+down*p.Dilation[0]-p.Padding[0], col*p.Stride[1]+across*p.Dilation[1]-p.Padding[1]
			if 0 <= h && h < xs[2] && 0 <= v && v < xs[3] {
				visit([4]int{n, o/(ws[0]/p.Groups)*ws[1] + c, h, v}, [4]int{o, c, down, across}, [4]int{n, o, row, col})
			}
		}
	}
}

// FuzzGeometry runs the convolution and its gradients between guard pages, with whatever parameters are accepted.
func FuzzGeometry(f *testing.F) {
	for seed := range uint8(24) {
		ins, groups := [...]uint8{0, 2, 15}[seed/4%3], [...]uint8{15, 1, 0}[seed/4%3]
		f.Add(seed, ins, ins, groups, 2+seed%3, 5*seed, seed%3, uint8(2), 1+int(seed/12), 1+int(seed%5/3), int(seed/8%2), 1)
	}
	f.Add(uint8(0), uint8(1), uint8(1), uint8(0), uint8(3), uint8(3), uint8(1), uint8(1), 1<<31-1, 1<<31-1, 1<<31-1, 1<<30)
	f.Fuzz(func(t *testing.T, seed, ins, outs, groups, height, width, kh, kw uint8, rowStride, colStride, padding, dilation int) {
		m, count := newMaker(t, uint64(seed)), func(n, limit uint8) int { return 1 + int(n%limit) }
		p := conv.Params{
			Stride: [2]int{rowStride, colStride}, Dilation: [2]int{1, dilation}, Padding: [2]int{padding, padding}, Groups: count(groups, 17),
		}
		xs := []int{2, p.Groups * count(ins, 18), count(height, 9), count(width, 40)}
		ws := []int{p.Groups * count(outs, 18), count(ins, 18), count(kh, 4), count(kw, 4)}
		ys, err := p.OutputShape(xs, ws)
		if err != nil || float64(ys[2])*float64(ys[3])*float64(ws[0]*ws[1]) > 1e5 {
			return
		}
		x, w, dy := m.images(xs...), m.images(ws...), m.images(ys[:]...)
		got := [3]images{m.images(xs...), m.images(ws...), m.images(ys[:]...)}
		var want [3]images
		for i, a := range got {
			want[i] = images{a.Array, make([]float32, a.Len())}
		}
		at := func(a images, i [4]int) *float32 { return a.at(i[0], i[1], i[2], i[3]) }
		eachTerm(x, w, dy, p, func(i, j, k [4]int) {
			*at(want[0], i) += *at(w, j) * *at(dy, k)
			*at(want[1], j) += *at(x, i) * *at(dy, k)
			*at(want[2], k) += *at(x, i) * *at(w, j)
		})
		for _, isa := range kernel.Supported() {
			require.NoError(t, kernel.Use(isa))
			o := &core.Options{Threads: 1 + int(seed%3)}
			require.NoError(t, conv.BackwardData(dy.Array, w.Array, got[0].Array, p, o))
			require.NoError(t, conv.BackwardFilter(x.Array, dy.Array, got[1].Array, p, o))
			require.NoError(t, conv.Forward(x.Array, w.Array, core.Array{}, got[2].Array, p, o))
			for i := range got {
				require.True(t, slices.Equal(want[i].data, got[i].data), "result %d on %v", i, isa)
				got[i].data[0]++
			}
		}
	})
}

// FuzzCSR expects any matrix either to be refused with the output untouched, or to act as its dense form.
func FuzzCSR(f *testing.F) {
	f.Add([]byte{0, 2, 3}, []byte{1, 17, 4})
	f.Add([]byte{1, 3, 3}, []byte{99, 5, 5})
	f.Add([]byte{0, 3, 2}, []byte{9, 1, 4})
	f.Add([]byte{0, 1, 2}, []byte{18, 255})
	f.Fuzz(func(t *testing.T, offsetBytes, columnBytes []byte) {
		offsets, columns, values := make([]int32, len(offsetBytes)), make([]int64, len(columnBytes)), make([]float32, len(columnBytes))
		for i, b := range offsetBytes {
			offsets[i] = int32(int8(b))
		}
		for i, b := range columnBytes {
			columns[i], values[i] = int64(int8(b)), float32(i+1)
		}
		m := maker{t: t, rng: rand.New(rand.NewPCG(1, 0)), atEnd: true}
		x, w, got, want := m.images(2, 2, 3, 3), m.images(3, 2, 2, 2), m.images(2, 3, 2, 2), m.images(2, 3, 2, 2)
		copy(want.data, got.data)
		sparse := conv.SparseImages{Shape: [4]int(x.Shape()), Offsets: core.Vector(offsets), Columns: core.Vector(columns), Values: core.Vector(values)}
		if err := conv.ForwardSparse(sparse, w.Array, core.Array{}, got.Array, conv.Defaults(), nil); err != nil {
			require.ErrorIs(t, err, core.ErrValue)
		} else {
			clear(x.data)
			for image := range 2 {
				for k := offsets[image]; k < offsets[image+1]; k++ {
					x.data[18*image:][:18][columns[k]] += values[k]
				}
			}
			require.NoError(t, conv.Forward(x.Array, w.Array, core.Array{}, want.Array, conv.Defaults(), nil))
		}
		require.Equal(t, want.data, got.data)
	})
}

// everyOp is one call of each function, on images of 32 channels.
func everyOp(m maker, side int, o *core.Options) map[string]func() error {
	x, y, w := m.images(2, 32, side, side).Array, m.images(2, 32, side, side).Array, m.images(32, 32, 3, 3).Array
	p, tiling, none := conv.Defaults(), conv.Tiling(2, 2), core.Array{}
	p.Padding = [2]int{1, 1}
	pooled := m.images(2, 32, side/2, side/2).Array
	patches, err := core.Shaped(make([]float32, 9*x.Len()), 2, 32, 3, 3, side, side)
	require.NoError(m.t, err)
	sparse := conv.SparseImages{
		Shape:   [4]int(x.Shape()),
		Offsets: core.Vector([]int32{0, 1, 2}), Columns: core.Vector([]int32{0, int32(x.Len()/2 - 1)}), Values: core.Vector([]float32{1, 2}),
	}
	return map[string]func() error{
		"Forward":                func() error { return conv.Forward(x, w, none, y, p, o) },
		"BackwardData":           func() error { return conv.BackwardData(y, w, x, p, o) },
		"BackwardFilter":         func() error { return conv.BackwardFilter(x, y, w, p, o) },
		"ForwardSparse":          func() error { return conv.ForwardSparse(sparse, w, none, y, p, o) },
		"BackwardDataSparse":     func() error { return conv.BackwardDataSparse(sparse, w, x, p, o) },
		"BackwardFilterSparseX":  func() error { return conv.BackwardFilterSparseX(sparse, y, w, p, o) },
		"BackwardFilterSparseDY": func() error { return conv.BackwardFilterSparseDY(x, sparse, w, p, o) },
		"MaxPool":                func() error { return conv.MaxPool(x, pooled, none, tiling, o) },
		"MaxPoolBackward":        func() error { return conv.MaxPoolBackward(x, pooled, y, tiling, o) },
		"AvgPool":                func() error { return conv.AvgPool(x, pooled, tiling, o) },
		"AvgPoolBackward":        func() error { return conv.AvgPoolBackward(pooled, x, tiling, o) },
		"Im2Col":                 func() error { return conv.Im2Col(x, patches, p, o) },
		"Col2Im":                 func() error { return conv.Col2Im(patches, x, p, o) },
	}
}

func TestCallsStayWithinTheirOperandsAndOffTheHeap(t *testing.T) {
	for seed := range uint64(4) {
		for name, call := range everyOp(newMaker(t, seed), 10, &core.Options{Threads: 2}) {
			require.NoError(t, call(), name)
			// The count is for the whole process. Over many runs, what the runtime takes once for a thread rounds to 0.
			require.Zero(t, testing.AllocsPerRun(40, func() { _ = call() }), name)
		}
	}
}

func TestEndlessCallsCanBeCancelled(t *testing.T) {
	m, p := newMaker(t, 2), conv.Defaults()
	repeated := func(shape ...int) core.Array {
		a, err := core.Strided([]float32{1}, 0, tad.Layout{Shape: shape, Strides: make([]int, 4)})
		require.NoError(t, err)
		return a
	}
	const many = 1 << 36
	small, wide := m.images(1, 1, 3, 3).Array, repeated(1, many, 3, 3)
	p.Padding = [2]int{1, 1}
	for _, threads := range []int{1, 2} {
		o := &core.Options{Threads: threads, Poll: func() bool { return true }}
		require.ErrorIs(t, conv.Forward(wide, wide, core.Array{}, small, p, o), core.ErrInterrupted)
		require.ErrorIs(t, conv.BackwardData(wide, repeated(many, 1, 3, 3), small, p, o), core.ErrInterrupted)
		require.ErrorIs(t, conv.BackwardFilter(repeated(many, 1, 3, 3), repeated(many, 1, 3, 3), small, p, o), core.ErrInterrupted)
	}
}

func TestOperandsAreChecked(t *testing.T) {
	m, none := newMaker(t, 2), core.Array{}
	x, y := m.images(1, 1, 2, 2).Array, m.images(1, 1, 1, 1).Array
	double, err := core.Shaped(make([]float64, 4), 1, 1, 2, 2)
	require.NoError(t, err)
	require.ErrorIs(t, conv.Forward(x, double, none, y, conv.Defaults(), nil), core.ErrType)
	require.ErrorIs(t, conv.Forward(x, none, none, y, conv.Defaults(), nil), core.ErrValue)
	require.ErrorIs(t, conv.Forward(x, x, none, none, conv.Defaults(), nil), core.ErrValue)
	require.ErrorIs(t, conv.Forward(x, x, none, y, conv.Params{}, nil), core.ErrValue)
	require.ErrorIs(t, conv.MaxPool(x, y, y, conv.Tiling(2, 2), nil), core.ErrType)
	require.ErrorIs(t, conv.ForwardSparse(conv.SparseImages{Shape: [4]int{1, 1, 2, 2}}, x, none, y, conv.Defaults(), nil), core.ErrValue)

	shape, err := conv.Tiling(2, 3).OutputShape([]int{5, 4, 7, 7})
	require.NoError(t, err)
	require.Equal(t, [4]int{5, 4, 3, 2}, shape)
}
