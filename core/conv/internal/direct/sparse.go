package direct

import (
	"ndops/core/internal/ints"
	"ndops/native/kernel/conv/abi"
	"ndops/native/op"
	"ndops/native/pool"
)

// A pairing meets each stored entry of sparse images with the dense pixels that its taps reach. The
// dense images are x or y, whichever the sparse ones are not; a tile of them is channels-last, and
// the filter is packed with their channels innermost. An entry v then costs, for each tap:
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

	steps         []abi.Step // by phase, then tap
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
			return j.fill(c, j.dense, j.bias)
		}
		return nil
	}
	if err := j.axes.set(c, geometry, &images, &j.dense, isX); err != nil {
		return err
	}
	j.choosePlan()
	if err := j.makeSteps(c); err != nil {
		return err
	}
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
func (j *pairing) pitch() int { return ints.RoundUp(j.groups.size*j.outs.size, j.Lanes) * j.size }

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

func (j *pairing) makeSteps(c *pool.Call) (err error) {
	rows, cols := &j.axes[0], &j.axes[1]
	if j.steps, err = shared[abi.Step](c, len(rows.taps)*len(cols.taps)); err != nil {
		return err
	}
	steps := j.steps[:0]
	j.eachPhasePair(func(rowPhase, colPhase int) {
		for _, down := range rows.phase(rowPhase) {
			for _, across := range cols.phase(colPhase) {
				pixel, weight := (down.shift*j.cols.size+across.shift)*j.pitch(), (down.index*j.filter.Shape[3]+across.index)*j.pitch()
				if j.gradient {
					pixel, weight = weight, pixel
				}
				steps = append(steps, abi.Step{A: pixel, B: weight})
			}
		}
	})
	return nil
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
	tile = interleaved(addressOf(j.tile.in(w)), j.grid.shape(0), j.size, j.pitch())
	tile.Shape = dense.Shape
	return dense, tile
}

// apply runs the terms of the entries that reach a block. It calls prepare before the first, if there is one.
func (j *pairing) apply(w *pool.Worker, b *block, groups, outs, ins interval, prepare func()) {
	rows, cols, pitch := &j.axes[0], &j.axes[1], j.pitch()
	tile, weights, terms := addressOf(j.tile.in(w)), addressOf(j.weights.in(w)), j.terms.in(w)[:0]
	prepared, channelBytes := false, j.filter.taps()*pitch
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
		rowPhase, top := rows.locate(row)
		colPhase, left := cols.locate(col)
		top, left = top-b.rows.first, left-b.cols.first
		rowTaps, colTaps := rows.phase(rowPhase), cols.phase(colPhase)
		down, across := within(rowTaps, top, b.rows.n), within(colTaps, left, b.cols.n)
		to, from := tile+uintptr((top*j.cols.size+left)*pitch+lane), weights+uintptr(channel*channelBytes+lane)
		if j.gradient {
			to, from = from, to
		}
		first := j.firstOf(rowPhase, colPhase) + down.first*len(colTaps) + across.first
		// Whole rows of taps follow each other in the table, and make one term.
		if across.n == len(colTaps) && down.n > 0 {
			down.n, across.n = 1, down.n*across.n
		}
		for ; down.n > 0 && across.n > 0; down.n, first = down.n-1, first+len(colTaps) {
			terms = terms[:len(terms)+1]
			term := &terms[len(terms)-1]
			term.To, term.From, term.Factor = to, from, value
			if term.Steps, term.StepsEnd = bounds(j.steps[first : first+across.n]); len(terms) == cap(terms) {
				flush()
			}
		}
	})
	if len(terms) > 0 {
		flush()
	}
}

// locate gives the phase of an output, and the input that the shifts of its taps count from.
func (a *axis) locate(output int) (phase, origin int) {
	if a.up == 1 {
		return 0, output * a.stride
	}
	return output % a.up, output / a.up
}

// within is the taps that lead from origin to one of n pixels. They are neighbours, since shifts only rise or only fall.
func within(taps []tap, origin, n int) interval {
	first, end := 0, len(taps)
	for first < end && uint(origin+taps[first].shift) >= uint(n) {
		first++
	}
	for first < end && uint(origin+taps[end-1].shift) >= uint(n) {
		end--
	}
	return interval{first, end - first}
}

// reaching is the outputs that may read any of the given inputs.
func (a *axis) reaching(inputs interval) interval {
	first := ints.CeilDiv(max(inputs.first-a.low-a.reach, 0), a.stride) * a.up
	end := min(ints.CeilDiv(max(inputs.first+inputs.n-a.low, 0), a.stride)*a.up, a.out)
	return interval{first, max(end-first, 0)}
}
