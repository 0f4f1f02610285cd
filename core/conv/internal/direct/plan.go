package direct

import (
	"math"

	"ndops/core/internal/ints"
)

// What one worker keeps in its second-level cache, in bytes.
const (
	windowBudget  = 320 << 10
	weightsBudget = 640 << 10
	resultBudget  = 256 << 10
)

// How much of B a product sums over before it moves on, so that it stays in the first-level cache.
const (
	pixelDepth    = 288      // steps; neighbouring taps share their lines
	channelDepth  = 32 << 10 // bytes
	gradientDepth = 24 << 10 // bytes
)

// A mode is what the lanes of a vector hold.
type mode int

const (
	byPixel  mode = iota // neighbouring pixels of one channel; the weights are read where they are
	byOutput             // output channels of one pixel; the weights are packed
	byGroup              // channels of a depthwise op
)

// A plan cuts a correlation into tasks. A task is a block of pixels, with either some outputs of one
// group or several whole groups. It takes the inputs a chunk at a time.
type plan struct {
	mode
	grid
	groups, outs, ins cut
	window            window
	vectors           int // in a panel
	// direct means that kernels write the output itself, and not a tile that is copied there.
	direct bool
}

func (p *plan) tasks() int { return p.grid.count() * p.groups.count() * p.outs.count() }

// channels is the number of output channels in a task.
func (p *plan) channels() int { return p.groups.size * p.outs.size }

// choosePlan takes the cheapest way that an estimate of cycles can tell.
func (j *correlation) choosePlan(workers int) {
	best := math.Inf(1)
	try := func(m mode, rows, cols spread) {
		p := j.makePlan(m, rows, cols, workers)
		if cost := j.cost(&p); cost < best {
			j.plan, best = p, cost
		}
	}
	switch {
	case j.pooling:
		j.plan = j.makePlan(byGroup, dense, dense, workers)
		return
	case j.filter.depthwise():
		try(byGroup, dense, dense)
	default:
		try(byOutput, dense, dense)
	}
	try(byPixel, phased, phased)
	if j.axes[1].reach > 0 {
		try(byPixel, phased, perTap)
	}
}

func (j *correlation) makePlan(m mode, rows, cols spread, workers int) plan {
	outs, ins, taps := j.filter.Shape[0], j.filter.Shape[1], j.filter.taps()
	p := plan{mode: m, groups: cut{j.filter.Groups, 1}, outs: cut{outs, outs}, vectors: 1}
	pixels, outUnit := 512, 1
	switch m {
	case byPixel:
		p.vectors, outUnit = j.Vectors, tallest(&j.Broadcast[j.Vectors-1])
		for v := range j.Broadcast {
			if v >= j.Vectors && outs <= tallest(&j.Broadcast[v]) {
				p.vectors = v + 1
			}
		}
		if !j.from.channelsLast() || j.filter.Groups == 1 {
			pixels = min(max(pixels, 16384/max(outs, ins)), 4096)
		}
		p.outs.size = balanced(outs, 512, outUnit)
	case byOutput:
		p.vectors = j.panelVectors(min(outs, j.widestPanel(taps)))
		outUnit = p.vectors * j.Lanes
		p.outs.size = balanced(outs, min(weightsBudget/(ins*taps*j.size), 256), outUnit)
	case byGroup:
		p.groups.size = balanced(p.groups.total, j.groupsAtOnce(&j.from, &j.to, taps), j.Lanes)
	}
	pixels *= min(j.axes[0].up*j.axes[1].up, 2)
	for ; ; pixels /= 2 {
		p.grid = gridOf(j.to.Shape, pixels, j.axes[0].up, j.axes[1].up)
		p.window.spans = [2]span{j.axes[0].compactSpan(rows, p.rows.size), j.axes[1].compactSpan(cols, p.cols.size)}
		perChannel := p.images.size * p.window.spans[0].pixels() * p.window.spans[1].pixels() * j.size
		if pixels > 1 && j.overflows(perChannel, p.groups.size, taps) || pixels > 128 && workers > 1 && p.tasks() < 4*workers {
			continue
		}
		if m == byPixel {
			// Bounds on a tile, and on the time between two chances to cancel.
			p.outs.size = balanced(outs, min(512, 2<<20/(perChannel/p.window.spans[0].runs/p.window.spans[1].runs), 1<<29/taps/p.pixels()), outUnit)
		}
		limit := windowBudget / perChannel
		if m == byOutput {
			limit = min(limit, weightsBudget/(taps*ints.RoundUp(p.outs.size, outUnit)*j.size))
		}
		p.ins = cut{ins, balanced(ins, min(limit, 1<<15/taps), 1)}
		if m == byPixel && p.ins.size == ins && p.outs.size == outs {
			// Small groups share a task, while their windows fit in the first-level cache.
			limit = min(16<<10/(perChannel*ins), resultBudget/(outs*p.pixels()*j.size), p.groups.total*p.grid.count()/(4*workers))
			if j.from.channelsLast() || j.to.channelsLast() {
				// Transpositions need a vector of channels.
				limit = max(limit, min(j.Lanes/min(ins, outs), windowBudget/(perChannel*ins)))
			}
			p.groups.size = balanced(p.groups.total, limit, 1)
		}
		break
	}
	// Groups that share a task stay whole, since its outputs must be neighbouring channels.
	for workers > 1 && p.groups.size == 1 && p.tasks() < 4*workers && p.outs.size > max(outUnit, 32) {
		p.outs.size = ints.RoundUp(ints.CeilDiv(p.outs.size, 2), outUnit)
	}
	j.layOut(&p)
	return p
}

// overflows reports whether a window is too large. A huge kernel gets more room, or no block would be worth its copy.
func (m *machine) overflows(perChannel, channels, taps int) bool {
	return perChannel > max(windowBudget/channels, 2*taps*m.size)
}

// widestPanel bounds the outputs that are packed side by side, for a huge kernel.
func (m *machine) widestPanel(taps int) int { return max(weightsBudget/taps/m.size, 1) }

// groupsAtOnce is how many channels of a depthwise op share a task.
func (m *machine) groupsAtOnce(from, to *View, taps int) int {
	bytes := 64
	if from.channelsLast() && to.channelsLast() {
		bytes = 1024
	}
	return min(bytes, weightsBudget/taps) / m.size
}

// layOut chooses the window's layout, and whether the result needs a tile.
func (j *correlation) layOut(p *plan) {
	channels, whole := p.groups.size*p.ins.size, j.axes[0].up == 1 && j.axes[1].up == 1
	switch {
	case p.mode == byPixel:
		p.window.planar(j.size, p.images.size, channels)
		p.direct = whole && j.to.Stride[3] == j.size
		if run, _ := j.pixelRuns(p, p.images.size, p.rows.size, p.cols.size); float64(ints.RoundUp(run, j.Lanes)) > 1.1*float64(run) || run < p.vectors*j.Lanes {
			p.direct = false
		}
		return
	case p.mode == byGroup:
		p.window.interleaved(j.size, p.images.size, ints.RoundUp(channels, j.Lanes))
		if j.from.Stride[1] == j.size && p.groups.total%j.Lanes == 0 && j.average != averageBackward {
			p.window.useInPlace(&j.axes, &j.from)
		}
	case j.from.channelsLast():
		p.window.interleaved(j.size, p.images.size, channels)
		// Pixels a multiple of 1 KiB apart would share a few sets of the cache.
		if j.filter.taps() == 1 || j.from.Stride[3]%1024 != 0 {
			p.window.useInPlace(&j.axes, &j.from)
		}
	default:
		p.window.planar(j.size, p.images.size, channels)
	}
	p.direct = j.to.Stride[1] == j.size
}

// pixelRuns cuts cells into the runs that one product of byPixel computes: count runs of n elements.
// A tile is one run, with the window's gaps. The output has a run for each image, or else for each row.
func (j *correlation) pixelRuns(p *plan, images, rows, cols int) (n, count int) {
	row := p.window.spans[0].increment
	switch {
	case !p.direct:
		return ((images-1)*p.window.image+(rows-1)*row)/j.size + cols, 1
	case row == cols*j.size && row == j.to.Stride[2]:
		return rows * cols, images
	}
	return cols, images * rows
}

// cost estimates the cycles of a plan.
func (j *correlation) cost(p *plan) float64 {
	rows, cols := &p.window.spans[0], &p.window.spans[1]
	cellRows, cellCols := j.axes[0].cells(p.rows.size), j.axes[1].cells(p.cols.size)
	ins, taps := float64(p.ins.total), float64(len(j.axes[0].taps)*len(j.axes[1].taps))
	phases := float64(j.axes[0].combs(interval{n: p.rows.size}) * j.axes[1].combs(interval{n: p.cols.size}))
	planar, groups := p.mode == byPixel || p.mode == byOutput && !j.from.channelsLast(), float64(p.groups.size)

	var cycles float64
	switch p.mode {
	case byPixel:
		n, count := j.pixelRuns(p, p.images.size, cellRows, cellCols)
		loads := 2.0 // a vector that is not aligned spans two cache lines
		if cols.spread == perTap && cellCols%j.Lanes == 0 {
			loads = 1
		}
		cycles = groups * float64(count) * j.productCost(p.outs.size, n, p.vectors, ins*taps, phases, loads)
	case byOutput:
		cycles = j.productCost(p.images.size*cellRows*cellCols, p.outs.size, p.vectors, ins*taps, phases, 1)
		packing := ins * taps * float64(p.outs.size) * 0.6
		if p.ins.count() == 1 {
			packing /= float64(p.grid.count())
		}
		cycles += packing
	case byGroup:
		cycles = j.productCost(p.images.size*cellRows*cellCols, p.groups.size, 1, taps, phases, 1)
	}
	if !p.window.inPlace {
		channels := p.groups.size * p.ins.size
		staging := float64(p.images.size*rows.pixels()*cols.runs*p.ins.count()) * j.copyCost(&j.from, planar, cols.step, cols.length, channels)
		if p.mode == byPixel && p.ins.count() > 1 {
			staging *= phases
		}
		cycles += staging
	}
	if !p.direct {
		step := 1
		if p.mode == byPixel {
			step = j.axes[1].up
		}
		row := j.copyCost(&j.to, p.mode == byPixel, step, p.cols.size, p.channels())
		if p.mode == byOutput && !j.to.channelsLast() {
			row *= 4 // the transposition writes a little of each of many planes, and misses the cache
		}
		cycles += float64(p.images.size*p.rows.size) * row
	}
	return cycles * float64(p.tasks())
}

// productCost counts two multiplications and two loads to a cycle, and a latency of four.
func (m *machine) productCost(rows, n, vectors int, steps, calls, loadsPerVector float64) float64 {
	panel := func(vectors int) float64 {
		if vectors == 0 {
			return 0
		}
		tiles := ints.CeilDiv(rows, max(tallest(&m.Broadcast[vectors-1]), 1))
		r, v := float64(rows)/float64(tiles), float64(vectors)
		return float64(tiles)*(steps*max(r*v/2+v*(loadsPerVector-1)/2, (r+v*loadsPerVector+2)/1.7, 4)+calls*(r*v+2*r+10)) + calls*30
	}
	all := ints.CeilDiv(n, m.Lanes)
	return float64(all/vectors)*panel(vectors) + panel(all%vectors) + calls*100
}

// copyCost is the cycles to move one row of n pixels, step apart in v, to or from scratch.
func (m *machine) copyCost(v *View, planar bool, step, n, channels int) float64 {
	vectors := func(n int) float64 { return float64(ints.CeilDiv(n, m.Lanes)) }
	switch {
	case v.channelsLast() && !planar:
		return float64(n) * (2 + 2*vectors(channels))
	case !v.channelsLast() && step > 1:
		return 1.5 * float64(n*channels)
	case !v.channelsLast() && planar:
		return float64(channels) * (4 + 2*vectors(n))
	}
	return 6 * float64(m.Lanes) * vectors(n) * vectors(channels)
}
