package direct

import (
	"ndops/core/internal/ints"
	"ndops/native/pool"
)

// An Axis is how a kernel slides along rows or columns.
type Axis struct{ Taps, Stride, Padding, Dilation int }

// An axis says which inputs each output reads. Outputs come in cells of up: output i is phase i%up of
// cell i/up, and reads input cell·stride + shift for each tap of that phase. A convolution has one
// phase. Its data gradient has a stride of 1 and a phase for each remainder of the original stride.
type axis struct {
	in, out    int
	stride, up int
	taps       []tap // sorted by phase
	first      []int // the taps of phase p are taps[first[p]:first[p+1]]
	low, reach int   // the smallest shift, and the distance to the largest
}

type tap struct{ index, shift int }

func (a *axis) phase(p int) []tap { return a.taps[a.first[p]:a.first[p+1]] }

func (a *axis) phases() int { return len(a.first) - 1 }

// axes holds the axis of rows and that of columns.
type axes [2]axis

// set prepares to compute to from from: a convolution, or if backward its data gradient.
func (x *axes) set(c *pool.Call, geometry [2]Axis, to, from *View, backward bool) (err error) {
	for i, g := range geometry {
		a := &x[i]
		*a = axis{in: from.Shape[2+i], out: to.Shape[2+i], stride: g.Stride, up: 1}
		if backward {
			a.stride, a.up = 1, g.Stride
		}
		if a.taps, err = shared[tap](c, g.Taps); err != nil {
			return err
		}
		if a.first, err = shared[int](c, min(a.up, a.out)+2); err != nil {
			return err
		}
		a.sortTaps(g, backward)
	}
	return nil
}

// eachPhasePair visits the phases that have taps, in the order of a table of steps.
func (x *axes) eachPhasePair(visit func(rowPhase, colPhase int)) {
	for rowPhase := range x[0].phases() {
		for colPhase := 0; colPhase < x[1].phases() && len(x[0].phase(rowPhase)) > 0; colPhase++ {
			if len(x[1].phase(colPhase)) > 0 {
				visit(rowPhase, colPhase)
			}
		}
	}
}

// firstOf is the number of taps that come before those of a pair of phases.
func (x *axes) firstOf(rowPhase, colPhase int) int {
	first := x[0].first[rowPhase]
	return first*len(x[1].taps) + (x[0].first[rowPhase+1]-first)*x[1].first[colPhase]
}

// sortTaps is a counting sort by phase. It drops the taps that no output uses.
func (a *axis) sortTaps(g Axis, backward bool) {
	phases := len(a.first) - 2
	locate := func(index int) (phase, shift int) {
		offset := index*g.Dilation - g.Padding
		if !backward {
			return 0, offset
		}
		phase = (offset%a.up + a.up) % a.up
		return phase, (phase - offset) / a.up
	}
	for index := range g.Taps {
		if phase, _ := locate(index); phase < phases {
			a.first[phase+2]++
		}
	}
	for p := 2; p < len(a.first); p++ {
		a.first[p] += a.first[p-1]
	}
	for index := range g.Taps {
		if phase, shift := locate(index); phase < phases {
			a.taps[a.first[phase+1]] = tap{index, shift}
			a.first[phase+1]++
		}
	}
	a.first = a.first[:phases+1]
	a.taps = a.taps[:a.first[phases]]
	if len(a.taps) > 0 {
		low, high := a.taps[0].shift, a.taps[0].shift
		for _, t := range a.taps {
			low, high = min(low, t.shift), max(high, t.shift)
		}
		a.low, a.reach = low, high-low
	}
}

// cells is the most cells that a block of n outputs touches.
func (a *axis) cells(n int) int {
	if n%a.up == 0 || n == a.out {
		return ints.CeilDiv(n, a.up)
	}
	return ints.CeilDiv(n, a.up) + 1
}

// A comb is the outputs of one phase within a block: n of them, up apart. offset is the first one's
// place in the block, and cell its cell among the block's.
type comb struct{ phase, offset, cell, n int }

func (a *axis) combs(outputs interval) int { return min(a.up, outputs.n) }

func (a *axis) comb(outputs interval, offset int) comb {
	if a.up == 1 {
		return comb{n: outputs.n}
	}
	i := outputs.first + offset
	return comb{i % a.up, offset, i/a.up - outputs.first/a.up, ints.CeilDiv(outputs.n-offset, a.up)}
}

type interval struct{ first, n int }

// A cut divides total indices into intervals of size.
type cut struct{ total, size int }

func (c cut) count() int { return ints.CeilDiv(c.total, c.size) }

// take removes the last digit from a task's number, and returns the interval that it names.
func (c cut) take(task *int) interval {
	count := c.count()
	first := *task % count * c.size
	*task /= count
	return c.from(first)
}

func (c cut) from(first int) interval { return interval{first, min(c.size, c.total-first)} }

// A block is a box of output pixels.
type block struct{ images, rows, cols interval }

// A grid cuts a batch into blocks.
type grid struct{ images, rows, cols cut }

// gridOf makes blocks of about the given number of pixels: whole images, else whole rows, if they fit.
func gridOf(shape [4]int, pixels, rowUnit, colUnit int) grid {
	// Blocks of a few rows spare most of what neighbouring rows would copy twice.
	const fewestRows = 4
	n, h, w := shape[0], shape[2], shape[3]
	split := func(total, limit, unit int) cut {
		if unit > limit {
			unit = 1
		}
		return cut{total, balanced(total, limit, unit)}
	}
	cols := split(w, 2*pixels/min(h, fewestRows*rowUnit), colUnit)
	rows := split(h, max(pixels/cols.size, min(pixels, fewestRows*rowUnit)), rowUnit)
	return grid{split(n, pixels/(h*w), 1), rows, cols}
}

func (g *grid) count() int { return g.images.count() * g.rows.count() * g.cols.count() }

func (g *grid) pixels() int { return g.images.size * g.rows.size * g.cols.size }

// shape is that of the largest block.
func (g *grid) shape(channels int) [4]int {
	return [4]int{g.images.size, channels, g.rows.size, g.cols.size}
}

func (g *grid) take(task *int) (b block) {
	b.cols = g.cols.take(task)
	b.rows = g.rows.take(task)
	b.images = g.images.take(task)
	return b
}
