package direct

import (
	"ndops/core/internal/ints"
	"ndops/native/kernel/conv/abi"
	"ndops/native/op"
	"ndops/native/pool"
)

// A correlation computes to[o, pixel] = bias[o] + Σ filter[o, i, tap] · from[i, pixel's tap].
// With the axes of a data gradient and a transposed filter, it is that gradient.
type correlation struct {
	stager
	plan
	to     View
	filter Filter
	bias   View // varies along the channels only
	// pooling asks for byGroup, the only mode that can take an average or a maximum.
	pooling bool
	averaging

	steps          []abi.Step // by phase, then input, then tap
	seats          []seat
	buffer, tile   place[byte]
	weights, start place[byte]
	table          place[abi.Row]
}

var correlations pool.Recycler[correlation]

func (j *correlation) release() {
	*j = correlation{}
	correlations.Put(j)
}

// NoBias stands for a bias of zeros.
func NoBias() View { return View{Address: zerosAddress()} }

// Forward computes the convolution y of x. bias has a stride on its channel axis alone.
func Forward(c *pool.Call, t op.DType, y, x View, w Filter, bias View, geometry [2]Axis) error {
	j := correlations.Get()
	defer j.release()
	j.machine, j.to, j.from, j.filter, j.bias = machineOf(c, t), y, x, w, bias
	return j.run(c, geometry, false)
}

// BackwardData computes the gradient dx of a convolution's input.
func BackwardData(c *pool.Call, t op.DType, dx, dy View, w Filter, geometry [2]Axis) error {
	j := correlations.Get()
	defer j.release()
	j.machine, j.to, j.from, j.filter, j.bias = machineOf(c, t), dx, dy, w.transposed(), NoBias()
	return j.run(c, geometry, true)
}

func (j *correlation) run(c *pool.Call, geometry [2]Axis, backward bool) error {
	if j.to.elements() == 0 {
		return nil
	}
	if j.filter.Shape[1] == 0 {
		return j.fill(c, j.to, j.bias)
	}
	if err := j.axes.set(c, geometry, &j.to, &j.from, backward); err != nil {
		return err
	}
	workers := c.Workers(work(j.to.elements(), j.filter.Shape[1]*j.filter.taps()), 0)
	j.choosePlan(workers)
	j.stager.window = j.plan.window
	workers = min(workers, j.tasks())
	err := j.makeSteps(c)
	if err == nil {
		j.seats, err = sit(c, workers, j.scratch())
	}
	if err != nil {
		return err
	}
	return c.Run(j, j.tasks(), workers)
}

// panelBytes is the width of a panel of packed weights.
func (j *correlation) panelBytes() int { return j.vectors * j.vectorBytes() }

// weightPanel is the size of a panel of packed weights.
func (j *correlation) weightPanel() int { return j.ins.size * j.filter.taps() * j.panelBytes() }

// tilePitch is the bytes of a channel in a tile of byPixel, and otherwise of a pixel.
func (j *correlation) tilePitch() int {
	if j.mode == byPixel {
		return oddLines(j.images.size * j.image)
	}
	return ints.RoundUp(j.channels(), j.Lanes) * j.size
}

func (j *correlation) scratch() (l layout) {
	j.buffer = reserve[byte](&l, j.bytes)
	tileRows := j.channels()
	if j.mode == byPixel {
		j.table = reserve[abi.Row](&l, j.outs.size)
		j.start = reserve[byte](&l, j.channels()*j.vectorBytes())
	} else {
		tileRows = j.pixels()
		panels := ints.CeilDiv(j.channels()*j.size, j.panelBytes())
		j.table = reserve[abi.Row](&l, max(j.pixels(), j.images.size*j.spans[0].length*j.spans[1].length))
		j.start = reserve[byte](&l, panels*j.panelBytes())
		j.weights = reserve[byte](&l, panels*j.weightPanel())
	}
	if !j.direct {
		j.tile = reserve[byte](&l, tileRows*j.tilePitch())
	}
	return l
}

func (j *correlation) makeSteps(c *pool.Call) (err error) {
	if j.steps, err = shared[abi.Step](c, j.ins.size*len(j.axes[0].taps)*len(j.axes[1].taps)); err != nil {
		return err
	}
	weights := j.filter.Stride
	if j.mode != byPixel {
		weights = j.filter.packed(0, j.size, j.panelBytes()).Stride
	}
	steps := j.steps[:0]
	j.eachPhasePair(func(rowPhase, colPhase int) {
		first, next := len(steps), abi.Step{A: j.channel, B: weights[1]}
		j.eachTap(rowPhase, colPhase, func(row, col, offset int) {
			steps = append(steps, abi.Step{A: offset, B: row*weights[2] + col*weights[3]})
		})
		for i := range (j.ins.size - 1) * (len(steps) - first) {
			steps = append(steps, abi.Step{A: steps[first+i].A + next.A, B: steps[first+i].B + next.B})
		}
	})
	if j.mode == byPixel {
		for i, step := range steps {
			steps[i] = abi.Step{A: step.B, B: step.A}
		}
	}
	return nil
}

// A phase is the outputs of a block that share their taps.
type phase struct {
	rows, cols comb
	offset     int // of its first cell in the window
}

func (j *correlation) eachPhase(b *block, visit func(phase)) {
	for i := range j.axes[0].combs(b.rows) {
		rows := j.axes[0].comb(b.rows, i)
		for k := range j.axes[1].combs(b.cols) {
			cols := j.axes[1].comb(b.cols, k)
			visit(phase{rows, cols, rows.cell*j.spans[0].cell() + cols.cell*j.spans[1].cell()})
		}
	}
}

// stepsOf is the terms of a phase, for the given number of inputs.
func (j *correlation) stepsOf(p *phase, ins int) []abi.Step {
	taps := len(j.axes[0].phase(p.rows.phase)) * len(j.axes[1].phase(p.cols.phase))
	return j.steps[j.firstOf(p.rows.phase, p.cols.phase)*j.ins.size:][:ins*taps]
}

// pixelsOf narrows the view of a block to a phase.
func (j *correlation) pixelsOf(p *phase, v View) View {
	v.Address = v.at(0, 0, p.rows.offset, p.cols.offset)
	v.Shape[2], v.Shape[3] = p.rows.n, p.cols.n
	v.Stride[2] *= j.axes[0].up
	v.Stride[3] *= j.axes[1].up
	return v
}

// A share is the work of one task.
type share struct {
	block
	groups, outs interval
	chunk        int // numbers the pair of groups and outs
}

// outputs is the share's channels of the output.
func (j *correlation) outputs(s *share) interval {
	return interval{s.groups.first*j.outs.total + s.outs.first, s.groups.n * s.outs.n}
}

// inputs is a chunk of the share's channels of the input.
func (j *correlation) inputs(s *share, ins interval) interval {
	return interval{s.groups.first*j.ins.total + ins.first, s.groups.n * ins.n}
}

// Do computes one task.
func (j *correlation) Do(w *pool.Worker, task int) {
	var s share
	if j.mode == byOutput {
		// Blocks vary fastest, so that a worker can keep its packed weights.
		s.block = j.grid.take(&task)
		s.chunk = task
		s.outs, s.groups = j.outs.take(&task), j.groups.take(&task)
	} else {
		s.chunk = task % (j.outs.count() * j.groups.count())
		s.outs, s.groups = j.outs.take(&task), j.groups.take(&task)
		s.block = j.grid.take(&task)
	}
	if j.mode == byPixel {
		j.doPixels(w, &s)
	} else {
		j.doChannels(w, &s)
	}
}

// doPixels computes a share with pixels in the lanes.
func (j *correlation) doPixels(w *pool.Worker, s *share) {
	seat, outputs := &j.seats[w.Index], j.outputs(s)
	to := j.to.part(&s.block, outputs)
	result := to
	if !j.direct {
		result.Address = addressOf(j.tile.in(w))
		result.Stride = [4]int{j.image, j.tilePitch(), j.spans[0].increment, j.size}
	}
	p := product{rows: j.table.in(w)[:s.outs.n], vectors: j.vectors, nextB: j.panelBytes(), depth: pixelDepth}
	for o := range p.rows {
		p.rows[o] = abi.Row{A: o * j.filter.Stride[0], To: o * result.Stride[1]}
	}
	start := j.bias.Address
	if start != zerosAddress() {
		start, p.startRow = addressOf(j.start.in(w)), j.vectorBytes()
		if seat.holds != s.chunk+1 {
			j.copy(start, j.bias.at(0, outputs.first, 0, 0), dim{outputs.n, p.startRow, j.bias.Stride[1]}, dim{j.Lanes, j.size, 0})
			seat.holds = s.chunk + 1
		}
	}
	var window uintptr
	j.eachPhase(&s.block, func(ph phase) {
		pixels := j.pixelsOf(&ph, to)
		if len(j.stepsOf(&ph, 1)) == 0 {
			j.zero(pixels)
			return
		}
		var runs int
		p.n, runs = j.pixelRuns(&j.plan, s.images.n, ph.rows.n, ph.cols.n)
		runsPerImage := max(runs/s.images.n, 1)
		for first := 0; first < j.ins.total && (first == 0 || !w.Stopped()); first += j.ins.size {
			ins := j.ins.from(first)
			if window == 0 || ins.n < j.ins.total {
				window = j.stage(j.buffer.in(w), &seat.margins, &s.block, j.inputs(s, ins))
			}
			p.steps = j.stepsOf(&ph, ins.n)
			for g := range s.groups.n {
				p.a, p.start = j.filter.at(s.outs.first, first, 0, 0)+uintptr((s.groups.first+g)*j.filter.GroupStride), 0
				if first == 0 {
					p.start = start + uintptr(g*s.outs.n*p.startRow)
				}
				for n := range runs / runsPerImage {
					for h := range runsPerImage {
						p.b = window + uintptr(ph.offset+g*ins.n*j.channel+n*j.image+h*j.spans[0].increment)
						p.to = result.at(n, g*s.outs.n, h, 0)
						j.multiply(w, &seat.tile, &p)
					}
				}
			}
		}
		if !j.direct {
			j.copyView(pixels, result)
		}
	})
}

// doChannels computes a share with channels in the lanes.
func (j *correlation) doChannels(w *pool.Worker, s *share) {
	seat, outputs := &j.seats[w.Index], j.outputs(s)
	to := j.to.part(&s.block, outputs)
	result := to
	if !j.direct {
		result = interleaved(addressOf(j.tile.in(w)), to.Shape, j.size, j.tilePitch())
	}
	p := product{
		n: outputs.n, b: addressOf(j.weights.in(w)), nextB: j.weightPanel(), vectors: j.vectors,
		startVector: j.vectorBytes(), depth: channelDepth / j.panelBytes(), lanewise: j.mode == byGroup,
	}
	if j.mode == byGroup {
		j.lookAhead(&seat.tile, &s.block, outputs.n, tallest(&j.Lanewise[0]))
	}
	for first := 0; first < j.ins.total && (first == 0 || !w.Stopped()); first += j.ins.size {
		ins := j.ins.from(first)
		j.pack(w, s, ins)
		window := j.stage(j.buffer.in(w), &seat.margins, &s.block, j.inputs(s, ins))
		if j.average == averageBackward {
			j.eachRun(window, &s.block, outputs, func(part View, row, col int) { j.divide(w, part, row, col) })
		}
		if p.start = 0; first == 0 {
			p.start = addressOf(j.start.in(w))
		}
		j.eachPhase(&s.block, func(ph phase) {
			pixels := j.pixelsOf(&ph, result)
			if p.steps = j.stepsOf(&ph, ins.n); len(p.steps) > 0 {
				p.rows, p.a, p.to = j.pixelTable(j.table.in(w), &pixels), window+uintptr(ph.offset), pixels.Address
				j.multiply(w, &seat.tile, &p)
			} else if first == 0 {
				j.zero(pixels)
			}
		})
	}
	if j.average == averageForward {
		j.divide(w, result, s.rows.first, s.cols.first)
	}
	if !j.direct {
		j.copyView(to, result)
	}
}

// pack puts a chunk of weights, and their bias, into panels in the worker's scratch.
func (j *correlation) pack(w *pool.Worker, s *share, ins interval) {
	seat, weights, start, outputs := &j.seats[w.Index], j.weights.in(w), j.start.in(w), j.outputs(s)
	chunk := s.chunk*j.ins.count() + ins.first/j.ins.size + 1
	if seat.holds == chunk {
		return
	}
	width := j.vectors * j.Lanes
	if seat.holds == 0 && (j.outs.total%j.Lanes != 0 || j.mode == byGroup) {
		clear(weights) // spare lanes must not hold subnormals, which are slow
		clear(start)
	}
	seat.holds = chunk
	j.copy(addressOf(start), j.bias.at(0, outputs.first, 0, 0), dim{outputs.n, j.size, j.bias.Stride[1]})
	for first := 0; first < outputs.n; first += width {
		groups, outs := s.groups, interval{s.outs.first + first, min(width, outputs.n-first)}
		if j.mode == byGroup {
			groups, outs = interval{s.groups.first + first, outs.n}, s.outs
		}
		from := j.filter.part(groups, outs, ins)
		j.copyFilter(from.packed(addressOf(weights[first/width*j.weightPanel():]), j.size, j.panelBytes()), from)
	}
}
