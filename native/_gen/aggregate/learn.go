package main

import (
	"ndops/native/formula"
	"ndops/native/kernel/aggregate/abi"
	"ndops/native/vec"
)

// learn scores h against count rows, and updates them all. In between, the rows' dot products share a vector,
// a lane for each, so that a single pass through σ serves them all.
func (k kernel) learn(count int) {
	n, h, e, table, stride := k.Param("n", "int"), k.pointer("h"), k.pointer("e"), k.pointer("table"), k.Param("stride", "int")
	numbers, laterNumbers := k.Param("rows", "*int"), k.Param("ahead", "*int")
	labels, alpha, limit := k.Param("labels", "uint64"), k.Param("alpha", "uint64"), k.Param("limit", "uint64")
	// Rows are scattered, so the processor cannot foresee them. Asking for the next ones a line at
	// a time, half of them in each loop, keeps the memory busy throughout.
	later := func(parity int) func(span) {
		var rows []vec.Word
		for i := parity; i < count; i += 2 {
			rows = append(rows, k.row(table, stride, laterNumbers.At(8*i)))
		}
		return func(s span) {
			for _, row := range rows {
				if s.Lanes > 1 {
					k.Prefetch(s.in(row))
				}
			}
		}
	}
	var rows []vec.Word
	for i := range count {
		rows = append(rows, k.row(table, stride, numbers.At(8*i)))
	}

	sums, prefetch := k.Filled(count, k.element, 0), later(1)
	k.columns(n, false, func(s span) {
		input := s.load(h)
		for i, row := range rows {
			sums[i].Set(sums[i].AddProduct(input, s.load(row)))
		}
		prefetch(s)
	})

	var gradients []vec.Value
	for _, f := range totals(sums.Values()) {
		g := f.Graph()
		beyond := f.Abs().GreaterEqual(g.Splat(k.element, limit))
		// A gradient of 0 would not leave a row alone where there is an infinity.
		infinite := beyond.And(f.IsInf())
		k.Rarely(infinite.Any(), func() { k.Return(infinite.LaneBits().TrailingZeros().Add(len(gradients))) }, nil)
		v := beyond.Select(0, gradient(f, labels.Shr(len(gradients)), g.Splat(k.element, alpha)))
		for lane := range g.Lanes {
			gradients = append(gradients, v.Spread(lane, k.Lanes))
		}
	}

	prefetch = later(0)
	k.columns(n, true, func(s span) {
		input := s.load(h)
		var errors vec.Value
		for i, row := range rows {
			weights, g := s.load(row), s.fit(gradients[i])
			if i == 0 {
				errors = weights.Mul(g)
			} else {
				errors = errors.AddProduct(weights, g)
			}
			s.store(weights.AddProduct(input, g), row)
		}
		s.store(errors.Add(s.load(e)), e)
		prefetch(s)
	})
	k.Return(-1)
}

// totals gives vectors whose lanes, one after another, are the totals of the lanes of each sum. Spare lanes repeat others.
func totals(sums []vec.Value) []vec.Value {
	size := sums[0].Type.Size()
	for i := range sums {
		for half := sums[i].Lanes() / 2; half*size >= abi.GroupBytes; half /= 2 {
			sums[i] = sums[i].Slice(0, half).Add(sums[i].Slice(half, half))
		}
	}
	// Each round adds neighbours, and puts the results of two vectors in one: first within blocks, and then across them.
	lanes := sums[0].Lanes()
	for width := 1; width < lanes; width *= 2 {
		group, unit := min(lanes, vec.BlockBytes/size), 1
		if width >= group {
			group, unit = lanes, group
		}
		var merged []vec.Value
		for i := 0; i < len(sums); i += 2 {
			take := func(odd int) vec.Value {
				return sums[i].Shuffle(sums[min(i+1, len(sums)-1)], lanes, func(lane int) int {
					inHalf := lane % (group / 2)
					return lane%group/(group/2)*lanes + lane/group*group + (inHalf/unit*2+odd)*unit + inHalf%unit
				})
			}
			merged = append(merged, take(0).Add(take(1)))
		}
		sums = merged
	}
	return sums
}

// gradient turns each dot product f into (label − σ(f))·alpha. Lane i has bit i of labels.
// With s = 1 for label 1 and −1 for label 0, that is s·alpha / (1 + exp(s·f)), where nothing cancels.
func gradient(f vec.Value, labels vec.Word, alpha vec.Value) vec.Value {
	g, bits := f.Graph(), f.Type.Unsigned()
	sign := g.Splat(bits, labels).Not().Shl(g.Listed(bits, func(lane int) uint64 { return uint64(bits.Bits - 1 - lane) })).As(f.Type)
	return alpha.FlipSign(sign).Div(formula.Exp(f.FlipSign(sign)).Add(1))
}
