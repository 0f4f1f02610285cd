package direct

import (
	"math"
	"unsafe"

	"ndops/native/kernel/conv/abi"
	"ndops/native/kernel/scalar"
	"ndops/native/op"
	"ndops/native/pool"
)

// A maximum is max pooling, on the plan of a depthwise correlation. Its gradient finds the maxima again.
type maximum struct {
	correlation
	// indices, if it has an address, receives each maximum's place in its image.
	indices View
	// dx, if it has an address, receives the gradient. to is then dy, and is only read.
	dx      View
	winners place[byte]
	taps    []corner
	// strip, unless empty, holds some channels-last rows of dx while they are summed.
	strip place[byte]
	// sums has the strides of the strip, or else of dx. routes are the taps there, if the Route kernel can take them.
	sums   View
	routes []abi.Step
}

// A corner is the place of a pixel relative to the start of a pooling window.
type corner struct{ row, col, offset int }

var maxima pool.Recycler[maximum]

// Maximum computes the max pooling y of x, and if indices has an address the int64 row·width + column of each maximum.
func Maximum(c *pool.Call, t op.DType, y, indices, x View, geometry [2]Axis) error {
	if reducesMaximum(&y, geometry) {
		return reduceWindows(c, reduction{dtype: t, x: x, y: y, indices: indices, averaging: averaging{geometry: geometry}})
	}
	if indices.Address == 0 {
		foldImages(&y, &x)
	} else {
		foldImages(&y, &x, &indices)
	}
	return runMaximum(c, t, y, x, indices, View{}, geometry)
}

// MaximumBackward computes the gradient dx of a max pooling's input x.
func MaximumBackward(c *pool.Call, t op.DType, dx, x, dy View, geometry [2]Axis) error {
	if reducesMaximum(&dy, geometry) {
		return reduceWindows(c, reduction{dtype: t, x: x, y: dy, dx: dx, averaging: averaging{geometry: geometry}})
	}
	foldImages(&dx, &x, &dy)
	return runMaximum(c, t, dy, x, View{}, dx, geometry)
}

func runMaximum(c *pool.Call, t op.DType, to, from, indices, dx View, geometry [2]Axis) (err error) {
	if to.elements() == 0 {
		return nil
	}
	j := maxima.Get()
	defer func() {
		*j = maximum{}
		maxima.Put(j)
	}()
	j.machine, j.indices, j.dx = machineOf(c, t), indices, dx
	j.setPooling(to, from, geometry)
	j.padding = j.bits(math.Inf(-1))
	if err := j.axes.set(c, geometry, &to, &from, false); err != nil {
		return err
	}
	workers := c.Workers(work(max(from.elements(), to.elements()), j.filter.taps()), 0)
	tasks := 0
	if dx.Address == 0 {
		j.choosePlan(workers)
		tasks = j.tasks()
	} else {
		// Windows overlap, so one task adds up all of an image, in an order that the workers do not change.
		// Channels-last rows are long, and stay in cache in the small blocks that a plan for many workers has.
		j.choosePlan(scalar.Select(dx.Stride[1] == j.size, math.MaxInt32, 1))
		tasks = j.images.count() * j.groups.count()
	}
	j.stager.window = j.plan.window
	j.direct = j.direct && dx.Address == 0 && indices.Address == 0

	var l layout
	j.sums = dx
	if dx.Address != 0 && dx.Stride[1] != j.size {
		j.reserveStrip(&l)
	}
	if j.steps, err = shared[abi.Step](c, j.filter.taps()); err != nil {
		return err
	}
	if j.taps, err = shared[corner](c, j.filter.taps()); err != nil {
		return err
	}
	j.eachTap(0, 0, func(row, col, offset int) {
		i := row*geometry[1].Taps + col
		row, col = j.axes[0].taps[row].shift, j.axes[1].taps[col].shift
		j.steps[i], j.taps[i] = abi.Step{A: offset, B: i}, corner{row, col, row*j.sums.Stride[2] + col*j.sums.Stride[3]}
	})
	if j.sums.Stride[1] == j.size && len(j.taps) <= 2*j.Lanes {
		if j.routes, err = shared[abi.Step](c, len(j.taps)); err != nil {
			return err
		}
		for i, tap := range j.taps {
			j.routes[i] = abi.Step{A: tap.offset, B: i}
		}
	}
	j.buffer, j.table = reserve[byte](&l, j.bytes), reserve[abi.Row](&l, j.pixels())
	j.tile, j.winners = reserve[byte](&l, j.pixels()*j.tilePitch()), reserve[byte](&l, j.pixels()*j.tilePitch())
	workers = min(workers, tasks)
	if j.seats, err = sit(c, workers, l); err != nil {
		return err
	}
	return c.Run(j, tasks, workers)
}

// reserveStrip makes room for the rows of dx that a row of blocks touches, if they fit in cache.
func (j *maximum) reserveStrip(l *layout) {
	rows := &j.axes[0]
	shape := [4]int{j.images.size, j.groups.size, min((j.rows.size+1)*rows.stride+rows.reach, rows.in), j.axes[1].in}
	if shape[0]*shape[2]*shape[3] <= 2*windowBudget/j.tilePitch() && j.groups.size*4 >= j.Lanes {
		j.sums = interleaved(0, shape, j.size, j.tilePitch())
		j.strip = reserve[byte](l, shape[0]*j.sums.Stride[0])
	}
}

// Do computes one task.
func (j *maximum) Do(w *pool.Worker, task int) {
	channels := j.groups.take(&task)
	if j.dx.Address == 0 {
		j.doBlock(w, j.grid.take(&task), channels, nil)
		return
	}
	images, down := j.images.take(&task), &j.axes[0]
	dx := j.dx.part(&block{images, interval{n: down.in}, interval{n: j.axes[1].in}}, channels)
	sums, strip := dx, j.strip.in(w)
	if len(strip) > 0 {
		sums.Address, sums.Stride = addressOf(strip), j.sums.Stride
	}
	// The rows before done are final. Those from cleared on are cleared just ahead of the sums, while they are in cache.
	for row, done, cleared := 0, 0, 0; row < j.rows.total; row += j.rows.size {
		rows := j.rows.from(row)
		next := (row+rows.n)*down.stride + down.low
		end := min(max(next-down.stride+down.reach+1, cleared), down.in)
		if next = min(max(next, done), end); row+rows.n == j.rows.total {
			next, end = down.in, down.in
		}
		if end > cleared {
			j.zero(sums.rows(cleared, end))
		}
		for col := 0; col < j.cols.total && (row+col == 0 || !w.Stopped()); col += j.cols.size {
			j.doBlock(w, block{images, rows, j.cols.from(col)}, channels, &sums)
		}
		if len(strip) > 0 && next > done {
			j.copyView(dx.rows(done, next), sums.rows(done, next))
			// The rows that the next blocks add to move up. Only a single image has any.
			copy(strip, strip[(next-done)*sums.Stride[2]:(end-done)*sums.Stride[2]])
			sums.Address -= uintptr((next - done) * sums.Stride[2])
		}
		done, cleared = next, end
	}
}

// doBlock finds a block's maxima. For the gradient, sums is the part of dx for its images and channels.
func (j *maximum) doBlock(w *pool.Worker, b block, channels interval, sums *View) {
	seat, to := &j.seats[w.Index], j.to.part(&b, channels)
	result := to
	if !j.direct {
		result = interleaved(addressOf(j.tile.in(w)), to.Shape, j.size, j.tilePitch())
	}
	var winners uintptr
	if j.dx.Address != 0 || j.indices.Address != 0 {
		winners = addressOf(j.winners.in(w))
	}
	window := j.stage(j.buffer.in(w), &seat.margins, &b, channels)
	j.lookAhead(&seat.tile, &b, channels.n, 1)
	seat.tile.Steps, seat.tile.StepsEnd = bounds(j.steps)
	pixels := j.pixelTable(j.table.in(w), &result)
	if len(j.steps) < manySteps {
		j.eachVector(j.Largest, &seat.tile, pixels, channels.n, window, result.Address, winners)
	} else {
		for i := range pixels {
			if w.Stopped() {
				return
			}
			j.eachVector(j.Largest, &seat.tile, pixels[i:i+1], channels.n, window, result.Address, winners)
		}
	}
	if j.dx.Address != 0 {
		j.copyView(result, to)
	} else if !j.direct {
		j.copyView(to, result)
	}
	if winners != 0 && j.size == 4 {
		route[float32, int32](j, w, &b, channels, &result, sums, winners)
	} else if winners != 0 {
		route[float64, int64](j, w, &b, channels, &result, sums, winners)
	}
}

// route follows each winning tap to its pixel, and writes that index or adds the gradient in tile there.
func route[T scalar.Float, I int32 | int64](j *maximum, worker *pool.Worker, b *block, channels interval, tile, sums *View, winners uintptr) {
	taps, height, width := j.taps, j.from.Shape[2], j.from.Shape[3]
	// Pixels wait for the kernel, but never past one that it cannot take, so the sums keep their order.
	waiting, args := j.table.in(worker)[:0], &j.seats[worker.Index].tile
	flush := func() {
		args.Steps, args.StepsEnd = bounds(j.routes)
		j.eachVector(j.Route, args, waiting, channels.n, tile.Address, 0, winners)
		waiting = waiting[:0]
	}
	for n := range b.images.n {
		for h := range b.rows.n {
			for w := range b.cols.n {
				row, col := (b.rows.first+h)*j.axes[0].stride, (b.cols.first+w)*j.axes[1].stride
				pixel := tile.at(n, 0, h, w)
				won := unsafe.Slice(element[I](winners+(pixel-tile.Address)), channels.n)
				// Padding wins only as the first tap, in a window that is all −Inf. The first real pixel takes its place.
				first := 0
				for first < len(taps) && !(uint(row+taps[first].row) < uint(height) && uint(col+taps[first].col) < uint(width)) {
					first++
				}
				if j.dx.Address == 0 {
					to := j.indices.at(b.images.first+n, channels.first, b.rows.first+h, b.cols.first+w)
					for _, tap := range won {
						*element[int64](to) = -1
						if first < len(taps) {
							t := &taps[max(int(tap), first)]
							*element[int64](to) = int64((row+t.row)*width + col + t.col)
						}
						to += uintptr(j.indices.Stride[1])
					}
					continue
				}
				to := sums.at(n, 0, row, col)
				if first == 0 && j.routes != nil {
					waiting = append(waiting, abi.Row{A: int(pixel - tile.Address), To: int(to)})
				} else if first < len(taps) {
					flush()
					for c, gradient := range unsafe.Slice(element[T](pixel), len(won)) {
						*element[T](to + uintptr(taps[max(int(won[c]), first)].offset)) += gradient
						to += uintptr(sums.Stride[1])
					}
				}
			}
		}
	}
	flush()
}
