package direct

import (
	"unsafe"

	"ndops/core/internal/ints"
	"ndops/native/kernel/conv/abi"
	"ndops/native/op"
	"ndops/native/pool"
)

// A gradient computes dw[o, i, tap] = Σ dy[o, pixel] · x[i, pixel's tap], with outputs in the lanes, or
// the groups if it is depthwise. It is a correlation with the tables exchanged: taps are rows, pixels are steps.
type gradient struct {
	stager
	grid
	slices            slices
	dy                View
	groups, outs, ins cut
	vectors           int
	lanewise          bool
	dyInPlace         bool

	taps                []abi.Row
	seats               []seat
	buffer, panel, sums place[byte]
	table               place[abi.Row]
}

var gradients pool.Recycler[gradient]

// BackwardFilter computes the gradient dw of a convolution's weights.
func BackwardFilter(c *pool.Call, t op.DType, dw Filter, x, dy View, geometry [2]Axis) (err error) {
	j := gradients.Get()
	defer func() {
		*j = gradient{}
		gradients.Put(j)
	}()
	j.machine = machineOf(c, t)
	if dy.elements() == 0 || dw.elements() == 0 {
		j.zeroFilter(dw)
		return nil
	}
	// With a stride of 1, x and dy can change places, which fills the lanes if there are few outputs.
	vectors := func(v *View, lanes, rows int) float64 {
		return float64(v.Shape[2]) * float64(v.Shape[3]) * float64(ints.CeilDiv(lanes, j.Lanes)) * float64(rows)
	}
	exchange := geometry[0].Stride == 1 && geometry[1].Stride == 1 && x.elements() > 0 && !dw.depthwise() &&
		1.2*vectors(&x, dw.Shape[1], dw.Shape[0]) < vectors(&dy, dw.Shape[0], dw.Shape[1])
	if exchange {
		x, dy, dw = dy, x, dw.transposed()
	}
	j.from, j.dy = x, dy
	if err := j.axes.set(c, geometry, &dy, &x, exchange); err != nil {
		return err
	}
	j.choosePlan(&dw)
	tasks := j.groups.count() * j.outs.count() * j.ins.count()
	if err := j.slices.set(c, j.machine, dw, j.grid.count(), dy.elements()/dy.Shape[1], tasks); err != nil {
		return err
	}
	tasks *= j.slices.blocks.count()

	if j.taps, err = shared[abi.Row](c, j.ins.size*dw.taps()); err != nil {
		return err
	}
	taps := j.taps[:0]
	j.eachTap(0, 0, func(_, _, offset int) { taps = append(taps, abi.Row{A: offset, To: len(taps) * j.pitch()}) })
	for i := range len(j.taps) - dw.taps() {
		taps = append(taps, abi.Row{A: taps[i].A + j.channel, To: len(taps) * j.pitch()})
	}
	var l layout
	j.buffer, j.table = reserve[byte](&l, j.bytes), reserve[abi.Row](&l, j.pixels())
	j.panel, j.sums = reserve[byte](&l, j.pixels()*j.panelWidth()*j.size), reserve[byte](&l, len(j.taps)*j.pitch())
	workers := min(c.Workers(work(dy.elements(), dw.Shape[1]*dw.taps()), 0), tasks)
	if j.seats, err = sit(c, workers, l); err != nil {
		return err
	}
	if err := c.Run(j, tasks, workers); err != nil {
		return err
	}
	return j.slices.merge(c, workers)
}

// pitch is the bytes of one tap's sums.
func (j *gradient) pitch() int { return ints.RoundUp(j.groups.size*j.outs.size, j.Lanes) * j.size }

// panelWidth is the channels of dy that are copied at once.
func (j *gradient) panelWidth() int {
	if j.lanewise {
		return ints.RoundUp(j.groups.size, j.Lanes)
	}
	return j.vectors * j.Lanes
}

func (j *gradient) choosePlan(dw *Filter) {
	outs, ins, taps := dw.Shape[0], dw.Shape[1], dw.taps()
	j.groups, j.outs, j.vectors = cut{dw.Groups, 1}, cut{outs, outs}, 1
	if j.lanewise = dw.depthwise() && dw.Groups > 1; j.lanewise {
		j.groups.size = balanced(dw.Groups, j.groupsAtOnce(&j.from, &j.dy, taps), j.Lanes)
	} else {
		j.vectors = j.panelVectors(min(outs, j.widestPanel(taps)))
		j.outs.size = balanced(outs, min(1024/j.size/min(taps, 4), j.widestPanel(taps)), j.panelWidth())
	}
	for pixels := 512; ; pixels /= 2 {
		j.grid = gridOf(j.dy.Shape, pixels, 1, 1)
		j.spans = [2]span{j.axes[0].compactSpan(dense, j.rows.size), j.axes[1].compactSpan(dense, j.cols.size)}
		perChannel := j.images.size * j.spans[0].pixels() * j.spans[1].pixels() * j.size
		if pixels == 1 || !j.overflows(perChannel, max(j.groups.size, min(ins, 256/taps)), taps) {
			j.ins = cut{ins, balanced(ins, min(windowBudget/perChannel, resultBudget/(taps*j.pitch())), 1)}
			break
		}
	}
	switch {
	case j.lanewise:
		j.interleaved(j.size, j.images.size, j.panelWidth())
	case j.from.channelsLast():
		j.interleaved(j.size, j.images.size, j.ins.size)
	default:
		j.planar(j.size, j.images.size, j.ins.size)
	}
	// Kernels read whole vectors, and pixels far apart would crowd the cache.
	lanes := outs
	if j.lanewise {
		lanes = dw.Groups
	}
	j.dyInPlace = j.dy.Stride[1] == j.size && lanes%j.Lanes == 0 && (j.lanewise || ints.Abs(j.dy.Stride[3]) <= 256)
}

// Do sums one slice for one chunk of the filter.
func (j *gradient) Do(w *pool.Worker, task int) {
	ins, outs, groups := j.ins.take(&task), j.outs.take(&task), j.groups.take(&task)
	blocks := j.slices.blocks.take(&task)
	inputs := interval{groups.first*j.ins.total + ins.first, groups.n * ins.n}
	outputs := interval{groups.first*j.outs.total + outs.first, groups.n * outs.n}
	target := j.slices.target(blocks).part(groups, outs, ins)
	seat, sums, panel, width := &j.seats[w.Index], j.sums.in(w), j.panel.in(w), j.panelWidth()
	if seat.holds == 0 {
		clear(panel) // spare lanes must not hold subnormals, which are slow
		seat.holds = 1
	}
	p := product{
		rows: j.taps[:ins.n*target.taps()], vectors: j.vectors, nextB: j.vectorBytes(),
		start: zerosAddress(), depth: gradientDepth / (j.vectors * j.vectorBytes()), lanewise: j.lanewise,
	}
	if j.lanewise {
		p.depth = 96
	}
	var listed [4]int
	for i := 0; i < blocks.n && (i == 0 || !w.Stopped()); i++ {
		number := blocks.first + i
		b := j.grid.take(&number)
		p.a = j.stage(j.buffer.in(w), &seat.margins, &b, inputs)
		for first := 0; first < outputs.n; first += width {
			dy := j.dy.part(&b, interval{outputs.first + first, min(width, outputs.n-first)})
			if !j.dyInPlace {
				from := dy
				dy = interleaved(addressOf(panel), from.Shape, j.size, width*j.size)
				j.copyView(dy, from)
			}
			p.n, p.b, p.to = dy.Shape[1], dy.Address, addressOf(sums[first*j.size:])
			if dy.Shape[1] = 1; dy.Shape != listed {
				// A Row of the pixel table is, word for word, the Step that is needed here.
				table := j.pixelTable(j.table.in(w), &dy)
				p.steps, listed = unsafe.Slice((*abi.Step)(unsafe.Pointer(&table[0])), len(table)), dy.Shape
			}
			j.multiply(w, &seat.tile, &p)
		}
		p.start = 0
	}
	j.copyFilter(target, target.packed(addressOf(sums), j.size, j.pitch()))
}
