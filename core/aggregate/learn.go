package aggregate

import (
	"unsafe"

	"ndops/native/kernel/aggregate"
)

var firstRows = [aggregate.MaxGroup]int{0, 1, 2, 3, 4, 5, 6, 7}

// learnGroup runs the kernel on rows of a table: in place, or on copies if they are strided or must not change.
func (a *applier[T]) learnGroup(name Name, alpha, limit T, h, e []T, rows []int, labels uint, ahead *int) {
	table := &a.arguments[name]
	round := aggregate.Round[T]{Table: tableOf[T](table), Alpha: alpha, Limit: limit}
	if a.width == 0 {
		return
	}
	if contiguous[T](table) && !a.inferring {
		a.kernels.Learn(&round, h, e, rows, labels, ahead)
		return
	}
	round.Table = aggregate.Table[T]{Data: &a.group[0], Stride: a.width * int(unsafe.Sizeof(alpha))}
	for k, row := range rows {
		gather(table, row, 0, round.Row(k, a.width))
	}
	a.kernels.Learn(&round, h, e, firstRows[:len(rows)], labels, &firstRows[0])
	for k := 0; k < len(rows) && !a.inferring; k++ {
		commit(table, rows[k], 0, round.Row(k, a.width))
	}
}

func (a *applier[T]) learnRow(u *update) {
	limit := T(aggregate.NoLimit)
	if a.op == HierarchicSoftmax {
		limit = aggregate.SoftmaxLimit
	}
	h, e := a.read(H, u.entries[0], 0, a.input), view(&a.arguments[E], u.entries[2], 0, a.output)
	a.learnGroup(W, T(u.alpha), limit, h, e, u.samples, u.label, &u.samples[0])
	commit(&a.arguments[E], u.entries[2], 0, e)
}

// learnRounds trains the output rows on h, and returns h's error.
func (a *applier[T]) learnRounds(u, next *update, h []T) (e []T) {
	e = a.output
	clear(e)
	for done := 0; done < len(u.points) && !a.halted; {
		rows, labels := u.points[done:][:a.kernels.Group(u.points[done:])], uint(0)
		for k := range rows {
			labels |= uint(1-u.codes[done+k]) << k
		}
		a.learnGroup(Syn1, T(u.alpha), aggregate.SoftmaxLimit, h, e, rows, labels, &next.points[:cap(next.points)][done])
		done += a.counted(rows)
	}
	for done := 0; done < len(u.samples) && !a.halted; {
		rows := u.samples[done:][:a.kernels.Group(u.samples[done:])]
		a.learnGroup(Syn1Neg, T(u.alpha), aggregate.NoLimit, h, e, rows, 1>>done, &next.samples[:cap(next.samples)][done])
		done += a.counted(rows)
	}
	return e
}

// counted lets an update of very many rows be interrupted.
func (a *applier[T]) counted(rows []int) int {
	a.stopped(a.width + costOfRow)
	return len(rows)
}

func (a *applier[T]) skipGram(u, next *update) {
	name, row := Syn0, u.row
	if a.inferring {
		name, row = Inference, u.entries[0]
	}
	a.addTo(name, row, 0, 1, a.learnRounds(u, next, a.read(name, row, 0, a.input)), a.input)
}

func (a *applier[T]) cbow(u, next *update) {
	syn0, mean, inputs := &a.arguments[Syn0], a.input, len(u.context)
	if a.inferring {
		inputs++
	}
	if inputs == 0 || a.width == 0 {
		return
	}
	share := 1 / T(inputs)
	clear(mean)
	if contiguous[T](syn0) {
		a.kernels.Collect(share, mean, tableOf[T](syn0), u.context)
	} else {
		for _, row := range u.context {
			a.kernels.Axpy(share, view(syn0, row, 0, a.output), mean)
		}
	}
	if a.inferring {
		a.kernels.Axpy(share, view(&a.arguments[Inference], u.entries[0], 0, a.output), mean)
	}

	e, rows := a.learnRounds(u, next, mean), u.context
	if a.freezeWords {
		rows = rows[len(rows)-u.numLabels:]
	}
	switch {
	case a.inferring:
		a.addTo(Inference, u.entries[0], 0, 1, e, a.input)
	case contiguous[T](syn0):
		a.kernels.Spread(e, tableOf[T](syn0), rows)
	default:
		for _, row := range rows {
			a.addTo(Syn0, row, 0, 1, e, a.input)
		}
	}
}
