package direct

import (
	"ndops/core/internal/ints"
	"ndops/native/kernel/conv/abi"
	"ndops/native/op"
	"ndops/native/pool"
)

// Patches is an im2col array. Its View is the tap (0, 0), and Taps is the bytes to the next tap along each axis.
type Patches struct {
	View
	Taps [2]int
}

// A patching moves pixels between images and their patches, some channels of one image to a task.
type patching struct {
	machine
	images   View
	patches  Patches
	geometry [2]Axis
	channels cut
	add      bool
	term     place[abi.Term]
	steps    place[abi.Step]
}

var patchings pool.Recycler[patching]

// Im2Col copies the patches of x, whose elements may have any type.
func Im2Col(c *pool.Call, t op.DType, patches Patches, x View, geometry [2]Axis) error {
	return patch(c, patching{machine: machine{isa: c.ISA, size: t.Size()}, images: x, patches: patches, geometry: geometry})
}

// Col2Im adds each element of the patches to the pixel of x that it stands for, starting from zero.
func Col2Im(c *pool.Call, t op.DType, x View, patches Patches, geometry [2]Axis) error {
	return patch(c, patching{machine: machineOf(c, t), images: x, patches: patches, geometry: geometry, add: true})
}

func patch(c *pool.Call, p patching) error {
	if p.patches.elements() == 0 {
		return nil
	}
	j := patchings.Get()
	defer patchings.Put(j)
	*j = p
	perChannel := j.patches.Shape[2] * j.patches.Shape[3] * j.geometry[0].Taps * j.geometry[1].Taps
	j.channels = cut{j.images.Shape[1], balanced(j.images.Shape[1], 1<<15/perChannel, 1)}
	tasks := j.images.Shape[0] * j.channels.count()
	workers := min(c.Workers(j.images.Shape[0]*j.images.Shape[1]*perChannel, 0), tasks)
	var l layout
	j.term, j.steps = reserve[abi.Term](&l, 1), reserve[abi.Step](&l, 256)
	if err := c.Reserve(workers, l.bytes); err != nil {
		return err
	}
	return c.Run(j, tasks, workers)
}

// inside is the outputs whose tap falls on the image, and the pixel that the first of them reads.
func (g *Axis) inside(tap, outputs, pixels int) (interval, int) {
	source := tap*g.Dilation - g.Padding
	first := min(ints.CeilDiv(max(-source, 0), g.Stride), outputs)
	end := min(ints.CeilDiv(max(pixels-source, 0), g.Stride), outputs)
	return interval{first, max(end-first, 0)}, source + first*g.Stride
}

// Do handles one task.
func (j *patching) Do(w *pool.Worker, task int) {
	channels := j.channels.take(&task)
	image, height, width := interval{task, 1}, j.patches.Shape[2], j.patches.Shape[3]
	if j.add && j.images.elements() > 0 {
		j.clear(w, j.images.part(&block{image, interval{n: j.images.Shape[2]}, interval{n: j.images.Shape[3]}}, channels))
	}
	for i := range j.geometry[0].Taps {
		rows, row := j.geometry[0].inside(i, height, j.images.Shape[2])
		for k := range j.geometry[1].Taps {
			if (height*width >= 1<<15 || (i*j.geometry[1].Taps+k)%256 == 255) && w.Stopped() {
				return
			}
			cols, col := j.geometry[1].inside(k, width, j.images.Shape[3])
			tap := j.patches.View
			tap.Address += uintptr(i*j.patches.Taps[0] + k*j.patches.Taps[1])
			if !j.add && (rows.n < height || cols.n < width) {
				j.clear(w, tap.part(&block{image, interval{n: height}, interval{n: width}}, channels))
			}
			if rows.n == 0 || cols.n == 0 {
				continue
			}
			patches := tap.part(&block{image, rows, cols}, channels)
			pixels := j.images.part(&block{image, interval{row, rows.n}, interval{col, cols.n}}, channels)
			pixels.Stride[2] *= j.geometry[0].Stride
			pixels.Stride[3] *= j.geometry[1].Stride
			if j.add {
				inPieces(w, pixels, patches, func(to, from View) { j.addView(w, &to, &from) })
			} else {
				inPieces(w, patches, pixels, j.copyView)
			}
		}
	}
}

func (j *patching) clear(w *pool.Worker, v View) {
	inPieces(w, v, v, func(part, _ View) { j.zero(part) })
}

func (j *patching) addView(w *pool.Worker, to, from *View) {
	switch {
	case to.Stride[3] == j.size && from.Stride[3] == j.size:
		j.addRows(w, to, from)
	case j.size == 4:
		addElements[float32](to, from)
	default:
		addElements[float64](to, from)
	}
}

func (j *patching) addRows(w *pool.Worker, to, from *View) {
	terms, steps := j.term.in(w), j.steps.in(w)
	for first := 0; first < to.Shape[2]; first += len(steps) {
		rows := steps[:min(len(steps), to.Shape[2]-first)]
		for h := range rows {
			rows[h] = abi.Step{A: h * to.Stride[2], B: h * from.Stride[2]}
		}
		term := &terms[0]
		term.Factor = j.bits(1)
		term.Steps, term.StepsEnd = bounds(rows)
		for c := range to.Shape[1] {
			term.To, term.From = to.at(0, c, first, 0), from.at(0, c, first, 0)
			j.Axpy(addressOf(terms), 1, to.Shape[3])
		}
	}
}

func addElements[T float32 | float64](to, from *View) {
	toStep, fromStep := uintptr(to.Stride[3]), uintptr(from.Stride[3])
	for c := range to.Shape[1] {
		for h := range to.Shape[2] {
			sum, term := to.at(0, c, h, 0), from.at(0, c, h, 0)
			for range to.Shape[3] {
				*element[T](sum) += *element[T](term)
				sum, term = sum+toStep, term+fromStep
			}
		}
	}
}
