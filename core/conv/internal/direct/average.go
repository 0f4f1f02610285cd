package direct

import (
	"ndops/native/kernel/conv/abi"
	"ndops/native/op"
	"ndops/native/pool"
)

// A Divisor says what the sum of a pooling window is divided by.
type Divisor struct {
	// Fixed, unless 0, is the divisor of every window.
	Fixed int
	// CountPadding counts a window's pixels in the padding, though never those beyond it.
	CountPadding bool
}

const (
	averageForward = 1 + iota
	averageBackward
)

// averaging turns a depthwise correlation with weights of 1 into an average, or its gradient.
type averaging struct {
	average  int
	divisor  Divisor
	geometry [2]Axis
	extent   [2]int // of the pooled images
	one      uint64
}

// Average computes the average pooling y of x.
func Average(c *pool.Call, t op.DType, y, x View, geometry [2]Axis, d Divisor) error {
	a := averaging{average: averageForward, divisor: d, geometry: geometry, extent: [2]int(x.Shape[2:])}
	if reducesAverage(&y, geometry) {
		return reduceWindows(c, reduction{dtype: t, x: x, y: y, averaging: a})
	}
	return average(c, t, y, x, a)
}

// AverageBackward computes the gradient dx of an average pooling's input.
func AverageBackward(c *pool.Call, t op.DType, dx, dy View, geometry [2]Axis, d Divisor) error {
	a := averaging{average: averageBackward, divisor: d, geometry: geometry, extent: [2]int(dx.Shape[2:])}
	if isGlobal(&dy, geometry) || spreadsWindows(geometry) {
		return spreadWindows(c, t, dx, dy, a)
	}
	return average(c, t, dx, dy, a)
}

func average(c *pool.Call, t op.DType, to, from View, a averaging) error {
	j := correlations.Get()
	defer j.release()
	foldImages(&to, &from)
	j.machine, j.averaging = machineOf(c, t), a
	j.setPooling(to, from, a.geometry)
	j.one = j.bits(1)
	j.filter.Address = addressOfValue(&j.one)
	return j.run(c, a.geometry, a.average == averageBackward)
}

func (j *correlation) setPooling(to, from View, geometry [2]Axis) {
	j.to, j.from, j.bias, j.pooling = to, from, NoBias(), true
	j.filter = Filter{View: View{Shape: [4]int{1, 1, geometry[0].Taps, geometry[1].Taps}}, Groups: to.Shape[1]}
}

// foldImages makes the batch one image of many channels, where strides allow, so that few channels still fill the lanes.
func foldImages(views ...*View) {
	for _, v := range views {
		if v.Stride[0] != v.Shape[1]*v.Stride[1] && v.Shape[1] != 1 {
			return
		}
	}
	for _, v := range views {
		if v.Shape[1] == 1 {
			v.Stride[1] = v.Stride[0]
		}
		v.Shape[0], v.Shape[1] = 1, v.Shape[0]*v.Shape[1]
	}
}

// windowLength is the length of a pooling window along one axis.
func (a *averaging) windowLength(axis, window int) int {
	g := &a.geometry[axis]
	first := window*g.Stride - g.Padding
	if a.divisor.CountPadding {
		return min(first+g.Taps, a.extent[axis]+g.Padding) - first
	}
	return min(first+g.Taps, a.extent[axis]) - max(first, 0)
}

// divisorOf is what the sum of a window of the given lengths is divided by.
func (a *averaging) divisorOf(height, width int) float64 {
	if a.divisor.Fixed != 0 {
		return float64(a.divisor.Fixed)
	}
	return float64(height * width)
}

// divide divides each pixel of a channels-last view by its window's divisor. The first is window (row, col).
func (j *correlation) divide(w *pool.Worker, v View, row, col int) {
	table := j.table.in(w)[:0]
	for h := range v.Shape[2] {
		height := j.windowLength(0, row+h)
		for i := range v.Shape[3] {
			divisor := j.divisorOf(height, j.windowLength(1, col+i))
			table = append(table, abi.Row{A: int(j.bits(divisor)), To: h*v.Stride[2] + i*v.Stride[3]})
		}
	}
	for n := range v.Shape[0] {
		j.eachVector(j.Divide, &j.seats[w.Index].tile, table, v.Shape[1], 0, v.at(n, 0, 0, 0), 0)
	}
}
