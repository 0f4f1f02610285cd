package aggregate

import (
	"unsafe"

	"ndops/core"
	"ndops/native/kernel"
	"ndops/native/kernel/aggregate"
	"ndops/native/memory"
)

// vectorBlock is the most elements that Dot and Axpy hand to a kernel at once.
const vectorBlock = 1024

// An applier carries out the updates of one item, on one worker.
type applier[T aggregate.Float] struct {
	*binding
	*pace
	isa     kernel.ISA
	kernels *aggregate.Kernels[T]
	// Scratch: two rows or blocks, and room for a group of rows that cannot be updated in place.
	input, output, group []T
	rest                 []byte
}

// layout gives the lengths of an applier's buffers, and of the lists of an update.
func (b *binding) layout() (row, group, context, points, samples int) {
	switch b.op {
	case Gemm:
		return
	case Dot, Axpy:
		if b.inputOverlaps {
			return b.width, 0, 0, 0, 0
		}
		return min(b.width, vectorBlock), 0, 0, 0, 0
	}
	return b.width, product(aggregate.MaxGroup, b.width), b.listLength(Context), b.listLength(Points), b.negative + aggregate.MaxGroup
}

func (b *binding) scratchBytes(isa kernel.ISA) int {
	if b.op == Gemm {
		return b.gemmScratch(isa)
	}
	row, group, context, points, samples := b.layout()
	const buffers = 11
	return product(2*row+group, b.dtype.Size()) + product(context+2*points+samples, 2*8) + buffers*memory.Alignment
}

// apply carries out a range of updates. If one has become invalid since it was checked, it returns its number.
func apply[T aggregate.Float](isa kernel.ISA, p *pace, b *binding, from, to int) (int, error) {
	a := applier[T]{binding: b, pace: p, isa: isa, kernels: aggregate.For[T](isa), rest: p.worker.Scratch}
	var updates [2]update
	if row, group, context, points, samples := b.layout(); b.op != Gemm {
		a.input, a.rest = memory.Slice[T](a.rest, row)
		a.output, a.rest = memory.Slice[T](a.rest, row)
		a.group, a.rest = memory.Slice[T](a.rest, group)
		for i := 0; i < len(updates) && samples > 0; i++ {
			u := &updates[i]
			u.context, a.rest = memory.Slice[int](a.rest, context)
			u.points, a.rest = memory.Slice[int](a.rest, points)
			u.codes, a.rest = memory.Slice[int](a.rest, points)
			u.samples, a.rest = memory.Slice[int](a.rest, samples)
		}
	}
	d, cost := decoder{binding: b}, b.cost()
	if from < to && d.decode(from, &updates[from&1]) != nil {
		return from, d.err
	}
	for i := from; i < to && !p.stopped(cost); i++ {
		// Reading one update ahead lets its rows arrive while this one is computed.
		u, next := &updates[i&1], &updates[i&1]
		if i+1 < to {
			if next = &updates[^i&1]; d.decode(i+1, next) != nil {
				return i + 1, d.err
			}
			a.prefetch(next)
		}
		switch b.op {
		case Dot:
			a.storeDot(i, a.dot(u, 0, b.width))
		case Axpy:
			a.axpy(u)
		case Gemm:
			a.gemm(u)
		case HierarchicSoftmax, NegativeSampling:
			a.learnRow(u)
		case SkipGram:
			a.skipGram(u, next)
		case CBOW:
			a.cbow(u, next)
		}
	}
	return 0, nil
}

// prefetch leaves the rows of syn1neg to the kernel that trains them.
func (a *applier[T]) prefetch(u *update) {
	fetch := func(name Name, row int) {
		if t := &a.arguments[name]; t.stacked && contiguous[T](t) && a.width > 0 {
			a.kernels.Prefetch(unsafe.Slice((*T)(t.at(row, 0)), min(a.width, 256)))
		}
	}
	for k, rest := 0, a.given&stacks&^matrices; rest != 0; k, rest = k+1, rest&(rest-1) {
		fetch(rest.first(), u.entries[k])
	}
	if a.given.has(Row) {
		fetch(Syn0, u.row)
	}
	for _, row := range u.context[:min(len(u.context), 16)] {
		fetch(Syn0, row)
	}
}

// dot sums blocks pairwise.
func (a *applier[T]) dot(u *update, from, to int) float64 {
	n := to - from
	if n > vectorBlock {
		if a.stopped(vectorBlock) {
			return 0
		}
		middle := from + (n/vectorBlock+1)/2*vectorBlock
		return a.dot(u, from, middle) + a.dot(u, middle, to)
	}
	return a.kernels.Dot(view(&a.arguments[X], u.entries[0], from, a.input[:n]), view(&a.arguments[Y], u.entries[1], from, a.output[:n]))
}

func (a *applier[T]) storeDot(i int, sum float64) {
	if out := &a.arguments[Out]; out.DType == core.Float32 {
		*(*float32)(out.at(i, 0)) = float32(sum)
	} else {
		*(*float64)(out.at(i, 0)) = sum
	}
}

// read is a view of an input, which stays as it is while the update writes.
func (a *applier[T]) read(name Name, row, column int, room []T) []T {
	if a.inputOverlaps {
		return gather(&a.arguments[name], row, column, room)
	}
	return view(&a.arguments[name], row, column, room)
}

// addTo adds alpha·x to a row, from a column on.
func (a *applier[T]) addTo(name Name, row, column int, alpha T, x, room []T) {
	y := view(&a.arguments[name], row, column, room[:len(x)])
	a.kernels.Axpy(alpha, x, y)
	commit(&a.arguments[name], row, column, y)
}

func (a *applier[T]) axpy(u *update) {
	for from, block := 0, len(a.input); from < a.width && (from == 0 || !a.stopped(block)); from += block {
		x := a.read(X, u.entries[0], from, a.input[:min(block, a.width-from)])
		a.addTo(Y, u.entries[1], from, T(u.alpha), x, a.output)
	}
}
