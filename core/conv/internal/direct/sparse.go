package direct

import (
	"ndops/native/kernel/conv/abi"
	"ndops/native/op"
	"ndops/native/pool"
)

// A pairing meets each stored entry of sparse images with the dense pixels that its taps reach. The
// dense images are x or y, whichever the sparse ones are not; a tile of them is channels-last, and
// the filter is packed with their channels innermost. An entry v then costs one Axpy for each tap:
//
//	convolution, data gradient:   tile[pixel] += v · filter[tap]
//	filter gradient:              filter[tap] += v · tile[pixel]
type pairing struct {
	machine
	axes              // from a sparse pixel to dense ones
	grid              // of the dense images
	sparse            Sparse
	dense, bias       View
	filter            Filter // its inputs are the sparse channels
	groups, outs, ins cut
	gradient          bool
	slices            slices

	seats         []seat
	tile, weights place[byte]
	terms         place[abi.Term]
}

var pairings pool.Recycler[pairing]

// SparseForward computes the convolution y of a sparse x.
func SparseForward(c *pool.Call, t op.DType, y View, x Sparse, w Filter, bias View, geometry [2]Axis) error {
	return pair(c, pairing{machine: machineOf(c, t), sparse: x, dense: y, bias: bias, filter: w}, geometry, true)
}

// SparseBackwardData computes the data gradient dx from a sparse dy.
func SparseBackwardData(c *pool.Call, t op.DType, dx View, dy Sparse, w Filter, geometry [2]Axis) error {
	return pair(c, pairing{machine: machineOf(c, t), sparse: dy, dense: dx, bias: NoBias(), filter: w.transposed()}, geometry, false)
}

// SparseBackwardFilter computes the filter gradient dw from a sparse x and a dense dy if isX, else the other way round.
func SparseBackwardFilter(c *pool.Call, t op.DType, dw Filter, sparse Sparse, dense View, isX bool, geometry [2]Axis) error {
	if !isX {
		dw = dw.transposed()
	}
	return pair(c, pairing{machine: machineOf(c, t), sparse: sparse, dense: dense, filter: dw, gradient: true}, geometry, isX)
}

func pair(c *pool.Call, p pairing, geometry [2]Axis, isX bool) (err error) {
	j := pairings.Get()
	defer func() {
		*j = pairing{}
		pairings.Put(j)
	}()
	*j = p
	images := View{Shape: j.sparse.Shape}
	if images.elements() == 0 || j.dense.elements() == 0 {
		if j.gradient {
			j.zeroFilter(j.filter)
		} else if j.dense.elements() > 0 {
			j.copyView(j.dense, j.bias)
		}
		return nil
	}
	if err := j.axes.set(c, geometry, &images, &j.dense, isX); err != nil {
		return err
	}
	j.choosePlan()
	tasks := j.groups.count() * j.outs.count() * j.grid.count()
	if j.gradient {
		tasks = j.groups.count() * j.outs.count() * j.ins.count()
		if err := j.slices.set(c, j.machine, j.filter, j.grid.count(), j.dense.elements()/j.dense.Shape[1], tasks); err != nil {
			return err
		}
		tasks *= j.slices.blocks.count()
	}
	var l layout
	j.tile, j.weights = reserve[byte](&l, j.pixels()*j.pitch()), reserve[byte](&l, j.ins.size*j.filter.taps()*j.pitch())
	j.terms = reserve[abi.Term](&l, 256)
	workers := min(c.Workers(j.dense.elements()+work(j.sparse.Entries, j.outs.total*j.filter.taps()), 0), tasks)
	if j.seats, err = sit(c, workers, l); err != nil {
		return err
	}
	if err := c.Run(j, tasks, workers); err != nil {
		return err
	}
	return j.slices.merge(c, workers)
}

// pitch is the bytes of a pixel in the tile, and of a tap in the packed filter.
func (j *pairing) pitch() int { return roundUp(j.groups.size*j.outs.size, j.Lanes) * j.size }

func (j *pairing) choosePlan() {
	const weightsLimit = 8 << 20
	outs, ins, taps := j.filter.Shape[0], j.filter.Shape[1], j.filter.taps()
	j.outs = cut{outs, balanced(outs, min(weightsLimit/(ins*taps), 512)/j.size, j.Lanes)}
	// Narrow groups lie side by side in one tile.
	j.groups = cut{j.filter.Groups, balanced(j.filter.Groups, j.Lanes/outs, 1)}
	j.ins = cut{ins, balanced(ins, weightsLimit/(taps*j.pitch()), 1)}
	// Every tile reads all the entries of an unsorted row, so those get fewer tiles.
	tileLimit := resultBudget
	if !j.sparse.Sorted {
		tileLimit = 8 << 20
	}
	j.grid = gridOf(j.dense.Shape, tileLimit/j.pitch(), 1, 1)
	j.images.size = 1
}

// Do computes a block of the dense images, or sums a slice for one chunk of the filter.
func (j *pairing) Do(w *pool.Worker, task int) {
	if j.gradient {
		j.doGradient(w, task)
		return
	}
	b := j.grid.take(&task)
	seat, chunk := &j.seats[w.Index], task*j.ins.count()
	outs, groups := j.outs.take(&task), j.groups.take(&task)
	to, tile := j.views(w, &b, groups, outs)
	if j.bias.Address == zerosAddress() {
		clear(j.tile.in(w)[:b.rows.n*tile.Stride[2]])
	} else {
		bias := j.bias
		bias.Address = bias.at(0, groups.first*j.outs.total+outs.first, 0, 0)
		j.copyView(tile, bias)
	}
	for first := 0; first < j.ins.total; first += j.ins.size {
		ins := j.ins.from(first)
		chunk++
		j.apply(w, &b, groups, outs, ins, func() {
			if from := j.filter.part(groups, outs, ins); seat.holds != chunk {
				j.copyFilter(from.packed(addressOf(j.weights.in(w)), j.size, j.pitch()), from)
				seat.holds = chunk
			}
		})
	}
	j.copyView(to, tile)
}

func (j *pairing) doGradient(w *pool.Worker, task int) {
	ins, outs, groups := j.ins.take(&task), j.outs.take(&task), j.groups.take(&task)
	blocks, sums := j.slices.blocks.take(&task), j.weights.in(w)
	clear(sums)
	for i := 0; i < blocks.n && (i == 0 || !w.Stopped()); i++ {
		number := blocks.first + i
		b := j.grid.take(&number)
		j.apply(w, &b, groups, outs, ins, func() {
			from, tile := j.views(w, &b, groups, outs)
			j.copyView(tile, from)
		})
	}
	target := j.slices.target(blocks).part(groups, outs, ins)
	j.copyFilter(target, target.packed(addressOf(sums), j.size, j.pitch()))
}

// views gives a block in the dense images, and in the tile.
func (j *pairing) views(w *pool.Worker, b *block, groups, outs interval) (dense, tile View) {
	dense = j.dense.part(b, interval{groups.first*j.outs.total + outs.first, groups.n * outs.n})
	return dense, interleaved(addressOf(j.tile.in(w)), dense.Shape, j.size, j.pitch())
}

// apply runs the terms of the entries that reach a block. It calls prepare before the first, if there is one.
func (j *pairing) apply(w *pool.Worker, b *block, groups, outs, ins interval, prepare func()) {
	rows, cols, pitch := &j.axes[0], &j.axes[1], j.pitch()
	tile, weights, terms := addressOf(j.tile.in(w)), addressOf(j.weights.in(w)), j.terms.in(w)[:0]
	prepared, width, taps := false, j.filter.Shape[3], j.filter.taps()
	flush := func() {
		if !prepared {
			prepare()
			prepared = true
		}
		j.Axpy(addressOf(terms), len(terms), outs.n)
		terms = terms[:0]
	}
	channels := interval{groups.first*j.ins.total + ins.first, (groups.n-1)*j.ins.total + ins.n}
	j.sparse.each(w, b.images.first, channels, rows.reaching(b.rows), cols.reaching(b.cols), func(channel, row, col int, value uint64) {
		lane := 0
		if groups.n > 1 {
			lane, channel = channel/j.ins.total*outs.n*j.size, channel%j.ins.total
			if channel >= ins.n {
				return
			}
		}
		rowTaps, top := rows.reads(row)
		colTaps, left := cols.reads(col)
		top, left = top-b.rows.first, left-b.cols.first
		for _, down := range rowTaps {
			if uint(top+down.shift) >= uint(b.rows.n) {
				continue
			}
			pixels, weight := tile+uintptr((top+down.shift)*b.cols.n*pitch+lane), weights+uintptr((channel*taps+down.index*width)*pitch+lane)
			for _, across := range colTaps {
				if uint(left+across.shift) >= uint(b.cols.n) {
					continue
				}
				term := abi.Term{To: pixels + uintptr((left+across.shift)*pitch), From: weight + uintptr(across.index*pitch), Factor: value}
				if j.gradient {
					term.To, term.From = term.From, term.To
				}
				if terms = append(terms, term); len(terms) == cap(terms) {
					flush()
				}
			}
		}
	})
	if len(terms) > 0 {
		flush()
	}
}

// reads gives the taps of an output, and the input that their shifts count from.
func (a *axis) reads(output int) (taps []tap, origin int) {
	if a.up == 1 {
		return a.taps, output * a.stride
	}
	return a.phase(output % a.up), output / a.up
}

// reaching is the outputs that may read any of the given inputs.
func (a *axis) reaching(inputs interval) interval {
	first := ceilDiv(max(inputs.first-a.low-a.reach, 0), a.stride) * a.up
	end := min(ceilDiv(max(inputs.first+inputs.n-a.low, 0), a.stride)*a.up, a.out)
	return interval{first, max(end-first, 0)}
}
