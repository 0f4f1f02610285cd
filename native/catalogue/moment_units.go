package catalogue

import (
	"slices"

	"ndops/native/op"
	"ndops/native/vec"
)

// Powers of huge or tiny float64 data leave the range of float64. So their moments are counted in a unit,
// a power of two in the last slot of the state. It is 1 for ordinary data, whose passes know nothing of it.

// hasUnit reports whether the moments of t have a unit. The powers of narrower floats fit in float64.
func hasUnit(t op.DType) bool { return op.Real(t) == op.Float64 }

// timesPower is x·factor^power, for a real factor. It takes one at a time, since the power alone may overflow.
func timesPower(x, factor vec.Value, power int) vec.Value {
	for range power {
		x = x.EachPart(func(part vec.Value) vec.Value { return part.Mul(factor) })
	}
	return x
}

// fromUnit is the plain value of x, which is counted in a power of the state's unit.
func fromUnit(t op.DType, state values, x vec.Value, power int) vec.Value {
	if !hasUnit(t) {
		return x
	}
	return timesPower(x, state[len(state)-1], power)
}

// withUnit gives a unit to r, whose state starts with the moments up to an order. A leaf takes up to three tries:
//
//  1. The plain passes. A lane is in doubt if its moments come out huge, tiny, 0 or NaN.
//  2. A search for the greatest |x|. That clears the lanes of zeros and of plain NaNs, and gives the rest a unit.
//  3. The plain passes over x / unit.
//
// A later try changes only the lanes in doubt, so a TAD's bits do not depend on which others lie beside it.
func withUnit(r Reduction, t op.DType, order int, skipNaN bool) Reduction {
	if !hasUnit(t) {
		return r
	}
	unit := len(r.Slots)
	doubt := unit + op.M2Slot + order - 2 // the last of the slots above the unit, which the third try uses for its sums
	x, plain := wideElement(t), r

	r.Slots, r.Unit = append(slices.Clip(r.Slots), vec.F64), unit
	r.Merge = func(a, b values) values { return plain.Merge(a[:unit], b[:unit]) }
	search, scaled := r, r

	r.Retry = &search
	r.Seal = func(g *vec.Graph) {
		plain.Seal(g)
		// The greatest |x| is within 2¹⁰ of the root of size.
		size := addSquare(g.State(op.M2Slot, vec.F64), g.State(op.AnchorSlot, r.Slots[op.AnchorSlot]))
		const limit = op.PlainPeak * op.PlainPeak * 0x1p20
		g.SetState(unit, size.Const(1))
		g.SetState(doubt, size.Greater(1/limit).And(size.Less(limit)).Not().Indicator(vec.U8))
	}

	search.Retry = &scaled
	search.Passes = []Pass{greatest(unit, vec.F64, 0, func(g *vec.Graph) vec.Value { return peakOf(x(g)) })}
	search.Seal = func(g *vec.Graph) {
		// Zeros get the least unit, so that in a merge they take that of the other side.
		peak := g.State(unit, vec.F64)
		extreme := peak.Less(1 / op.PlainPeak).Or(peak.Greater(op.PlainPeak)).And(g.State(doubt, vec.U8).NotEqual(0))
		g.SetState(unit, extreme.Select(unitOf(peak), 1))
		g.SetState(doubt, extreme.And(peak.Greater(0)).Indicator(vec.U8))
	}

	again := central(func(g *vec.Graph) vec.Value { return timesPower(x(g), inverse(g.State(unit, vec.F64)), 1) }, unit, order, skipNaN)
	scaled.Passes = again.Passes
	scaled.Seal = func(g *vec.Graph) {
		for slot, v := range recentred(g, unit, again.Slots)[op.AnchorSlot:] {
			slot += op.AnchorSlot
			g.SetState(slot, g.State(unit, vec.F64).Equal(1).Select(g.State(slot, v.Type), v))
		}
	}
	return r
}
