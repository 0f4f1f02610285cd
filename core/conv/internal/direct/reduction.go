package direct

import (
	"math"

	"ndops/core/internal/engine"
	"ndops/core/internal/ints"
	"ndops/core/ops"
	"ndops/native/kernel"
	"ndops/native/kernel/scalar"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/tad"
)

const (
	// mostListedTaps bounds the windows that are pooled as a correlation, whose scratch grows with the taps.
	mostListedTaps = 1 << 14
	// Windows that do not overlap gain nothing from a correlation's copy, and repay a reduction from this size on.
	fewestReducedTaps = 1 << 10
	// fewestGlobalTaps is the size from which the average of a whole image is a reduction, for its float64 sum.
	fewestGlobalTaps = 32
	// windowsAtOnce bounds the results that wait in scratch.
	windowsAtOnce = 1 << 16
)

func tapsOf(geometry [2]Axis) int { return geometry[0].Taps * geometry[1].Taps }

// isGlobal reports whether a pooling with the result y has one window to an image, and not a tiny one.
func isGlobal(y *View, geometry [2]Axis) bool {
	return y.Shape[2]*y.Shape[3] == 1 && tapsOf(geometry) >= fewestGlobalTaps
}

func reducesAverage(y *View, geometry [2]Axis) bool {
	apart := func(axis int) bool { return y.Shape[2+axis] == 1 || geometry[axis].Stride >= geometry[axis].Taps }
	return tapsOf(geometry) > mostListedTaps || isGlobal(y, geometry) || tapsOf(geometry) >= fewestReducedTaps && apart(0) && apart(1)
}

// reducesMaximum is stricter than reducesAverage: a maximum is exact either way, and argmax is slow on short rows.
func reducesMaximum(y *View, geometry [2]Axis) bool {
	return tapsOf(geometry) > mostListedTaps || isGlobal(y, geometry) && tapsOf(geometry) >= fewestReducedTaps
}

// A reduction pools large windows where they lie. Windows that have the same taps inside the image are one
// array of six axes: image, channel, the window's row and column, and the tap's. The engine takes the sum or the
// argmax along the last two, and the tasks of this job turn those into results.
type reduction struct {
	averaging // for a maximum, only its geometry is set
	dtype     op.DType
	x, y      View
	// indices and dx are as in a maximum. With dx, y is dy.
	indices, dx View

	// The windows at hand, their taps inside the image, and for each a float64 sum or the winning tap.
	block
	channels interval
	taps     [2]interval
	results  uintptr
	planes   cut // the pairs of image and channel that a task takes

	shapes, strides [2][6]int // of the engine's operands
}

var reductions pool.Recycler[reduction]

func reduceWindows(c *pool.Call, r reduction) error {
	if r.y.elements() == 0 {
		return nil
	}
	j := reductions.Get()
	defer reductions.Put(j)
	*j = r
	results, err := pool.Make[int64](c, min(windowsAtOnce, j.y.elements()))
	if err != nil {
		return err
	}
	j.results = addressOf(results)
	if j.dx.Address != 0 {
		if err := engine.Copy(c, j.array(0, j.dtype, j.dx.Address, j.dx.Shape[:], j.dx.Stride[:]), j.array(1, j.dtype, zerosAddress(), nil, nil)); err != nil {
			return err
		}
	}
	for row := 0; row < j.y.Shape[2]; row += j.rows.n {
		j.rows, j.taps[0] = j.alike(0, row, windowsAtOnce/min(j.y.Shape[3], windowsAtOnce))
		for col := 0; col < j.y.Shape[3]; col += j.cols.n {
			j.cols, j.taps[1] = j.alike(1, col, windowsAtOnce)
			if err := j.poolPlanes(c); err != nil {
				return err
			}
		}
	}
	return nil
}

// alike finds up to limit windows along an axis, from first on, that have the same taps inside the image.
func (j *reduction) alike(axis, first, limit int) (windows, taps interval) {
	g := j.geometry[axis]
	g.Stride, g.Dilation = g.Dilation, g.Stride // the taps of a window are as the windows of a tap
	inside := func(window int) interval {
		taps, _ := g.inside(window, g.Taps, j.x.Shape[2+axis])
		return taps
	}
	windows, taps = interval{first, 1}, inside(first)
	for windows.n < min(limit, j.y.Shape[2+axis]-first) && inside(first+windows.n) == taps {
		windows.n++
	}
	return windows, taps
}

// poolPlanes pools the rows and columns of windows at hand, in every image and channel.
func (j *reduction) poolPlanes(c *pool.Call) error {
	windows := j.rows.n * j.cols.n
	channels := cut{j.y.Shape[1], balanced(j.y.Shape[1], windowsAtOnce/windows, 1)}
	images := cut{j.y.Shape[0], balanced(j.y.Shape[0], windowsAtOnce/windows/channels.size, 1)}
	for piece := range images.count() * channels.count() {
		j.channels, j.images = channels.take(&piece), images.take(&piece)
		if j.taps[0].n > 0 && j.taps[1].n > 0 {
			if err := c.Briefly(func() error { return j.reduce(c) }); err != nil {
				return err
			}
		}
		j.planes = cut{j.images.n * j.channels.n, ints.CeilDiv(2048, windows)}
		if err := c.Run(j, j.planes.count(), c.Workers(16*j.planes.total*windows, 0)); err != nil {
			return err
		}
	}
	return nil
}

// array is one of two operands for the engine, from strides in bytes.
func (j *reduction) array(slot int, t op.DType, address uintptr, shape, strides []int) engine.Array {
	l := tad.Layout{Shape: append(j.shapes[slot][:0], shape...), Strides: j.strides[slot][:len(shape)]}
	for i, stride := range strides {
		l.Strides[i] = stride / t.Size()
	}
	return engine.Array{Data: kernel.Pointer(address), DType: t, Layout: l}
}

// pixel is the row or column that a window reads with one of its taps inside the image.
func (j *reduction) pixel(axis, window, tap int) int {
	g := &j.geometry[axis]
	return window*g.Stride + (j.taps[axis].first+tap)*g.Dilation - g.Padding
}

func (j *reduction) reduce(c *pool.Call) error {
	number, t := ops.Argmax, op.Int64
	if j.average != 0 {
		number, t = ops.Sum, op.Float64
	}
	o, err := engine.Find(op.Number(number), nil)
	if err != nil {
		return err
	}
	down, across, step := &j.geometry[0], &j.geometry[1], &j.x.Stride
	shape := []int{j.images.n, j.channels.n, j.rows.n, j.cols.n, j.taps[0].n, j.taps[1].n}
	windows := j.array(0, j.dtype, j.x.at(j.images.first, j.channels.first, j.pixel(0, j.rows.first, 0), j.pixel(1, j.cols.first, 0)), shape,
		[]int{step[0], step[1], step[2] * down.Stride, step[3] * across.Stride, step[2] * down.Dilation, step[3] * across.Dilation})
	results := j.array(1, t, j.results, shape[:4], []int{8 * shape[1] * shape[2] * shape[3], 8 * shape[2] * shape[3], 8 * shape[3], 8})
	p := engine.New(c)
	defer p.Release()
	return p.Reduce(&o, []engine.Value{p.Load("x", windows)}, 1<<4|1<<5, results)
}

// Do writes the results of some planes. Only the windows of one plane can add to the same pixel of dx.
func (j *reduction) Do(w *pool.Worker, task int) {
	if planes := j.planes.from(task * j.planes.size); j.dtype == op.Float32 {
		finishWindows[float32](j, w, planes)
	} else {
		finishWindows[float64](j, w, planes)
	}
}

func finishWindows[T scalar.Float](j *reduction, w *pool.Worker, planes interval) {
	for row := j.rows.first; row < j.rows.first+j.rows.n; row++ {
		for col := j.cols.first; col < j.cols.first+j.cols.n; col++ {
			n, c := j.images.first+planes.first/j.channels.n, j.channels.first+planes.first%j.channels.n
			result := j.results + uintptr(8*((planes.first*j.rows.n+row-j.rows.first)*j.cols.n+col-j.cols.first))
			divisor := j.divisorOf(j.windowLength(0, row), j.windowLength(1, col))
			for range planes.n {
				if j.average != 0 {
					*element[T](j.y.at(n, c, row, col)) = T(*element[float64](result) / divisor)
				} else {
					finishMaximum[T](j, w, n, c, row, col, *element[int](result))
				}
				if c, result = c+1, result+uintptr(8*j.rows.n*j.cols.n); c == j.channels.first+j.channels.n {
					n, c = n+1, j.channels.first
				}
			}
		}
	}
}

// finishMaximum follows a window's winning tap to its pixel.
func finishMaximum[T scalar.Float](j *reduction, w *pool.Worker, n, c, row, col, tap int) {
	largest, index, y := T(math.Inf(-1)), -1, element[T](j.y.at(n, c, row, col))
	if height, width := j.taps[0].n, j.taps[1].n; height > 0 && width > 0 {
		down, across := j.pixel(0, row, tap/width), j.pixel(1, col, tap%width)
		if largest = *element[T](j.x.at(n, c, down, across)); largest != largest {
			down, across = lastNaN[T](j, w, n, c, row, col)
			largest = *element[T](j.x.at(n, c, down, across))
		}
		if index = down*j.x.Shape[3] + across; j.dx.Address != 0 {
			*element[T](j.dx.at(n, c, down, across)) += *y
		}
	}
	if j.dx.Address == 0 {
		*y = largest
	}
	if j.indices.Address != 0 {
		*element[int64](j.indices.at(n, c, row, col)) = int64(index)
	}
}

// lastNaN finds the pixel that pooling chooses where argmax has chosen the first NaN.
func lastNaN[T scalar.Float](j *reduction, w *pool.Worker, n, c, row, col int) (down, across int) {
	for h, seen := j.taps[0].n-1, 0; h >= 0; h-- {
		for i := j.taps[1].n - 1; i >= 0; i, seen = i-1, seen+1 {
			down, across = j.pixel(0, row, h), j.pixel(1, col, i)
			if v := *element[T](j.x.at(n, c, down, across)); v != v || seen%mostListedTaps == mostListedTaps-1 && w.Stopped() {
				return down, across
			}
		}
	}
	return down, across
}
