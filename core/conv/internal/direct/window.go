package direct

import (
	"ndops/core/internal/ints"
	"ndops/native/kernel/conv/abi"
	"ndops/native/memory"
)

// A spread is how a window holds one axis of its input: as one or more runs of evenly spaced pixels.
type spread int

const (
	dense  spread = iota // one run of neighbours
	phased               // a run for each remainder of the stride, so that neighbouring cells read neighbours
	perTap               // a run for each tap, with one pixel for each cell
)

// A span is one axis of a window.
type span struct {
	spread
	cells, runs, length int
	step                int // between a run's pixels, in the input's pixels
	pitch               int // between the pixels that neighbouring cells read, in the run's pixels
	run, increment      int // bytes between runs, and between a run's pixels
}

func (a *axis) span(s spread, outputs int) span {
	cells := a.cells(outputs)
	switch s {
	case dense:
		return span{spread: s, cells: cells, runs: 1, length: (cells-1)*a.stride + a.reach + 1, step: 1, pitch: a.stride}
	case phased:
		return span{spread: s, cells: cells, runs: min(a.stride, a.reach+1), length: cells + a.reach/a.stride, step: a.stride, pitch: 1}
	}
	return span{spread: s, cells: cells, runs: max(len(a.taps), 1), length: cells, step: a.stride, pitch: 1}
}

// compactSpan is the preferred spread, unless a long stride or dilation would leave most of it unread.
func (a *axis) compactSpan(preferred spread, outputs int) span {
	s, fallback := a.span(preferred, outputs), a.span(perTap, outputs)
	if s.pixels() > fallback.pixels() {
		return fallback
	}
	return s
}

func (s *span) pixels() int { return s.runs * s.length }

// cell is the bytes between what neighbouring cells read.
func (s *span) cell() int { return s.pitch * s.increment }

// offset is where the first cell finds a.taps[i].
func (s *span) offset(a *axis, i int) int {
	switch shift := a.taps[i].shift - a.low; s.spread {
	case dense:
		return shift * s.increment
	case phased:
		return shift%s.step*s.run + shift/s.step*s.increment
	}
	return i * s.run
}

// clip finds the part of a run that is not padding, and the input pixel at which that part begins.
// origin is the input pixel of the window's smallest shift.
func (s *span) clip(a *axis, origin, run int) (inside interval, source int) {
	source = origin + run
	if s.spread == perTap && len(a.taps) > 0 {
		source = origin + a.taps[run].shift - a.low
	}
	first, end := max(-source, 0), max(a.in-source, 0)
	if s.step > 1 {
		first, end = ints.CeilDiv(first, s.step), ints.CeilDiv(end, s.step)
	}
	return interval{first, min(end, s.length) - first}, source + first*s.step
}

// A window is the padded copy of the input pixels that a block reads.
type window struct {
	spans          [2]span
	image, channel int // bytes
	bytes          int
	// inPlace means that there is no copy: the strides are the input's own.
	inPlace bool
}

// slack is what kernels may read past a window's last pixel.
const slack = abi.MaxVectors * 64

// planar lays the window out as [channel][run][run][image][row][column].
func (w *window) planar(size, images, channels int) {
	w.channel = oddLines(w.arrange(size, images))
	w.bytes = channels*w.channel + slack
}

// interleaved lays the window out as [run][run][image][row][column][channel].
func (w *window) interleaved(size, images, channels int) {
	pixel := channels * size
	if pixel%512 == 0 {
		pixel = oddLines(pixel)
	}
	w.channel, w.bytes = size, w.arrange(pixel, images)+slack
}

// oddLines rounds up to an odd number of cache lines, a stride that uses every set of the cache.
func oddLines(bytes int) int { return memory.Align(bytes) | memory.Alignment }

func (w *window) arrange(pixel, images int) (bytes int) {
	rows, cols := &w.spans[0], &w.spans[1]
	cols.increment = pixel
	rows.increment = cols.length * pixel
	w.image = rows.length * rows.increment
	cols.run = memory.Align(images * w.image)
	rows.run = cols.runs * cols.run
	return rows.runs * rows.run
}

// useInPlace makes the input its own window, if no output reads padding.
func (w *window) useInPlace(x *axes, from *View) {
	for i := range x {
		if a := &x[i]; a.low < 0 || (a.cells(a.out)-1)*a.stride+a.low+a.reach >= a.in {
			return
		}
	}
	*w = window{image: from.Stride[0], channel: from.Stride[1], inPlace: true}
	for i := range x {
		w.spans[i] = span{spread: dense, pitch: x[i].stride, increment: from.Stride[2+i]}
	}
}

// A margins value tells apart the patterns of padding that a window can have. The zero value is none of them.
type margins [2]struct {
	before, end int
	known       bool
}

// A stager fills a worker's window.
type stager struct {
	machine
	axes
	window
	from    View
	padding uint64 // the element that stands outside the image
}

// stage copies what a block reads of some channels into buffer, and returns the window's address.
// last remembers the buffer's padding, which need not be written again while it stays the same.
func (s *stager) stage(buffer []byte, last *margins, b *block, channels interval) uintptr {
	origin := s.origin(b)
	if s.inPlace {
		return s.from.at(b.images.first, channels.first, origin[0], origin[1])
	}
	var now margins
	padded := *last == margins{} // unread lanes must not hold subnormals either, which are slow
	for i := range now {
		a := &s.axes[i]
		extent := (s.spans[i].cells-1)*a.stride + a.reach + 1
		now[i].before, now[i].end = max(-origin[i], 0), min(a.in-origin[i], extent)
		padded = padded || now[i].before > 0 || now[i].end < extent
		now[i].known = true
	}
	if padded && now != *last {
		s.copy(addressOf(buffer), addressOfValue(&s.padding), dim{len(buffer) / s.size, s.size, 0})
	}
	*last = now
	s.eachRun(addressOf(buffer), b, channels, func(to View, row, col int) {
		from := View{Address: s.from.at(b.images.first, channels.first, row, col), Stride: s.from.Stride}
		from.Stride[2] *= s.spans[0].step
		from.Stride[3] *= s.spans[1].step
		s.copyView(to, from)
	})
	return addressOf(buffer)
}

func (s *stager) origin(b *block) [2]int {
	rows, cols := &s.axes[0], &s.axes[1]
	return [2]int{b.rows.first/rows.up*rows.stride + rows.low, b.cols.first/cols.up*cols.stride + cols.low}
}

// eachRun visits the parts of a window that are not padding, with the input pixel at which each begins.
func (s *stager) eachRun(address uintptr, b *block, channels interval, visit func(part View, row, col int)) {
	origin, rows, cols := s.origin(b), &s.spans[0], &s.spans[1]
	for i := range rows.runs {
		down, row := rows.clip(&s.axes[0], origin[0], i)
		for j := 0; j < cols.runs && down.n > 0; j++ {
			if across, col := cols.clip(&s.axes[1], origin[1], j); across.n > 0 {
				visit(View{
					address + uintptr(i*rows.run+j*cols.run+down.first*rows.increment+across.first*cols.increment),
					[4]int{b.images.n, channels.n, down.n, across.n},
					[4]int{s.image, s.channel, rows.increment, cols.increment},
				}, row, col)
			}
		}
	}
}

// eachTap visits the taps of a pair of phases in order, with their offsets in the window.
func (s *stager) eachTap(rowPhase, colPhase int, visit func(row, col, offset int)) {
	rows, cols := &s.axes[0], &s.axes[1]
	for i := rows.first[rowPhase]; i < rows.first[rowPhase+1]; i++ {
		offset := s.spans[0].offset(rows, i)
		for j := cols.first[colPhase]; j < cols.first[colPhase+1]; j++ {
			visit(rows.taps[i].index, cols.taps[j].index, offset+s.spans[1].offset(cols, j))
		}
	}
}

// pixelTable lists the pixels of a view: where each starts to read in the window, and its offset in the view.
func (s *stager) pixelTable(table []abi.Row, v *View) []abi.Row {
	table = table[:v.Shape[0]*v.Shape[2]*v.Shape[3]]
	rest, rowCell, colCell, colStride := table, s.spans[0].cell(), s.spans[1].cell(), v.Stride[3]
	for n := range v.Shape[0] {
		for h := range v.Shape[2] {
			entry := abi.Row{A: n*s.image + h*rowCell, To: n*v.Stride[0] + h*v.Stride[2]}
			for w := range rest[:v.Shape[3]] {
				rest[w] = entry
				entry.A += colCell
				entry.To += colStride
			}
			rest = rest[v.Shape[3]:]
		}
	}
	return table
}

// lookAhead makes kernels, which take so many pixels at a time, fetch the input that follows a block's while
// they use that. It applies to an input too large for cache, of which a block reads whole channels-last rows.
func (s *stager) lookAhead(t *abi.Tile, b *block, channels, pixels int) {
	const large = 4 << 20
	rows, cols, pixel := &s.axes[0], &s.axes[1], channels*s.size
	t.FetchLines = 0
	if s.from.Stride[3] != pixel || s.from.Stride[2] != cols.in*pixel || b.cols.n != cols.out ||
		rows.stride > rows.reach+1 || cols.stride > cols.reach+1 || s.from.elements() < large/s.size {
		return
	}
	bytes := b.images.n * min(rows.cells(b.rows.n)*rows.stride, rows.in) * s.from.Stride[2]
	t.Fetch = s.from.at(b.images.first, 0, s.origin(b)[0]+rows.reach+1-rows.stride, 0) + uintptr(bytes)
	t.FetchLines = ints.CeilDiv(bytes/memory.Alignment*pixels, b.images.n*b.rows.n*b.cols.n*ints.CeilDiv(channels, s.Lanes))
}
