package direct

import (
	"ndops/core/internal/ints"
	"ndops/native/kernel/scalar"
	"ndops/native/op"
	"ndops/native/pool"
)

// spreadsWindows reports whether the gradient of an average is a spreading. A correlation has tables that
// grow with the taps and the strides, and is slow when either is large.
func spreadsWindows(geometry [2]Axis) bool {
	const mostPhases = 128
	return tapsOf(geometry) >= fewestReducedTaps || geometry[0].Stride*geometry[1].Stride > mostPhases
}

// A spreading is the gradient of an average over large windows. Rows of pixels that lie in the same
// windows are equal, so a task sums one of them, in float64, and copies it to the others.
type spreading struct {
	machine
	averaging
	grid
	channels cut
	dx, dy   View
	sums     place[float64]
	line     place[byte]
}

var spreadings pool.Recycler[spreading]

func spreadWindows(c *pool.Call, t op.DType, dx, dy View, a averaging) error {
	const lineElements, taskElements = 4096, 1 << 17
	if dx.elements() == 0 {
		return nil
	}
	j := spreadings.Get()
	defer spreadings.Put(j)
	*j = spreading{machine: machineOf(c, t), averaging: a, dx: dx, dy: dy}
	share := func(axis, limit int) cut { return cut{dx.Shape[axis], balanced(dx.Shape[axis], limit, 1)} }
	if dx.channelsLast() {
		j.channels = share(1, lineElements/16)
		j.cols = share(3, lineElements/j.channels.size)
	} else {
		j.cols = share(3, lineElements)
		j.channels = share(1, min(lineElements, taskElements/dx.Shape[2])/j.cols.size)
	}
	line := j.channels.size * j.cols.size
	j.images, j.rows = share(0, 1), share(2, taskElements/line)
	var l layout
	j.sums, j.line = reserve[float64](&l, line), reserve[byte](&l, line*j.size)
	tasks := j.grid.count() * j.channels.count()
	workers := min(c.Workers(work(dy.elements(), 8*(a.geometry[0].Taps+a.geometry[1].Taps))+dx.elements(), 0), tasks)
	if err := c.Reserve(workers, l.bytes); err != nil {
		return err
	}
	return c.Run(j, tasks, workers)
}

// covering is the windows along an axis that hold any of some pixels.
func (j *spreading) covering(axis int, pixels interval) interval {
	g := &j.geometry[axis]
	first := ints.CeilDiv(max(pixels.first+g.Padding-g.Taps+1, 0), g.Stride)
	end := min((pixels.first+pixels.n-1+g.Padding)/g.Stride+1, j.dy.Shape[2+axis])
	return interval{first, max(end-first, 0)}
}

// Do computes a block of dx.
func (j *spreading) Do(w *pool.Worker, task int) {
	b := j.grid.take(&task)
	channels, g := j.channels.take(&task), &j.geometry[0]
	line := View{Address: addressOf(j.line.in(w)), Stride: [4]int{1: b.cols.n * j.size, 3: j.size}}
	if j.dx.channelsLast() {
		line.Stride = [4]int{1: j.size, 3: channels.n * j.size}
	}
	for end := b.rows.first + b.rows.n; b.rows.first < end; b.rows.first += b.rows.n {
		// The rows stay the same until the first of their windows ends, or another begins.
		windows := j.covering(0, interval{b.rows.first, 1})
		next := min(end, windows.first*g.Stride+g.Taps-g.Padding, ((b.rows.first+g.Padding)/g.Stride+1)*g.Stride-g.Padding)
		b.rows.n = next - b.rows.first
		if j.size == 4 && !sumLine[float32](j, w, &line, &b, channels, windows) || j.size == 8 && !sumLine[float64](j, w, &line, &b, channels, windows) {
			return
		}
		j.copyView(j.dx.part(&b, channels), line)
	}
}

// sumLine computes the block's columns of a row that lies in the given rows of windows. It returns false if the call has stopped.
func sumLine[T scalar.Float](j *spreading, w *pool.Worker, line *View, b *block, channels, rows interval) bool {
	g, cols := &j.geometry[1], j.covering(1, b.cols)
	sums, unwatched := j.sums.in(w)[:channels.n*b.cols.n], 0
	clear(sums)
	for col := cols.first; col < cols.first+cols.n; col++ {
		left, width := col*g.Stride-g.Padding-b.cols.first, j.windowLength(1, col)
		first, end := max(left, 0), min(left+g.Taps, b.cols.n)
		for c := range channels.n {
			var gradient float64
			for row := rows.first; row < rows.first+rows.n; row++ {
				gradient += float64(*element[T](j.dy.at(b.images.first, channels.first+c, row, col))) / j.divisorOf(j.windowLength(0, row), width)
			}
			covered := sums[c*b.cols.n:][first:end]
			for i := range covered {
				covered[i] += gradient
			}
			if unwatched += 4*rows.n + len(covered); unwatched > 1<<14 {
				if unwatched = 0; w.Stopped() {
					return false
				}
			}
		}
	}
	for c := range channels.n {
		to := line.at(0, c, 0, 0)
		for _, sum := range sums[c*b.cols.n:][:b.cols.n] {
			*element[T](to) = T(sum)
			to += uintptr(line.Stride[3])
		}
	}
	return true
}
