package catalogue

import (
	"math"
	"slices"

	"ndops/native/_gen/vec"
	"ndops/native/op"
)

var ddof = optional("ddof", 0)

var _ = define("moments", op.SummaryStats,
	Op{Number: 600, Name: "var", ND4J: "Variance", Doc: "Σ|x − mean|² / (n − ddof)", Types: norms, Params: ddof, ULP: 1, Reduction: variance(false)},
	Op{Number: 601, Name: "std", ND4J: "StandardDeviation", Doc: "√var", Types: norms, Params: ddof, ULP: 1, Reduction: then(variance(false), root)},
	Op{Number: 602, Name: "nanvar", Doc: "var, leaving NaN out", Types: norms, Params: ddof, ULP: 1, Reduction: variance(true)},
	Op{Number: 603, Name: "nanstd", Doc: "std, leaving NaN out", Types: norms, Params: ddof, ULP: 1, Reduction: then(variance(true), root)},
	Op{Number: 604, Name: "summary", ND4J: "SummaryStats", Doc: "count, mean, M2, M3, M4, min and max, where Mk = Σ(x − mean)ᵏ", Types: fractional,
		Traits: op.RawState, OwnPython: true, Reduction: summary(false)},
	Op{Number: 605, Name: "nansummary", Doc: "summary, leaving NaN out", Types: fractional, Traits: op.RawState, OwnPython: true, Reduction: summary(true)},
)

func root(_ *vec.Graph, s values) vec.Value { return s[0].Sqrt() }

// central is the reduction to central moments of the given order, 2 or 4. It takes a leaf's mean,
// then the powers of the deviations from it, and merges leaves by the formulas of Chan and Pébay.
func central(t op.DType, order int, skipNaN bool) Reduction {
	lane := widest(Lane(t))
	x := func(g *vec.Graph) vec.Value { return wide(element(g, t)) }
	first := sums(op.AnchorSlot, []vec.Type{lane}, func(g *vec.Graph, acc values) values { return values{acc[0].Add(x(g))} })
	count := length
	if skipNaN {
		first = sums(op.CountSlot, []vec.Type{vec.F64, lane}, func(g *vec.Graph, acc values) values {
			return values{acc[0].Add(isNumber(x(g)).Indicator(vec.F64)), acc[1].Add(zeroForNaN(x(g)))}
		})
		count = func(g *vec.Graph) vec.Value { return g.State(op.CountSlot, vec.F64) }
	}
	slots := append([]vec.Type{vec.F64, lane, lane}, slices.Repeat([]vec.Type{vec.F64}, order-1)...)
	return Reduction{
		Passes: []Pass{{Fold: first}, {
			Before: func(g *vec.Graph) {
				g.SetState(op.AnchorSlot, overReal(g.State(op.AnchorSlot, lane), count(g).Max(1)))
				g.SetState(op.CountSlot, count(g))
			},
			Fold: sums(op.OffsetSlot, slots[op.OffsetSlot:], func(g *vec.Graph, acc values) values {
				d := x(g).Sub(g.State(op.AnchorSlot, lane))
				if skipNaN {
					d = isNumber(x(g)).Select(d, 0)
				}
				if order == 2 {
					return values{acc[0].Add(d), addSquare(acc[1], d)}
				}
				square := d.Mul(d)
				return values{acc[0].Add(d), acc[1].Add(square), square.MulAdd(d, acc[2]), square.MulAdd(square, acc[3])}
			}),
		}},
		Seal:  func(g *vec.Graph) { recentre(g, slots) },
		Slots: slots,
		Merge: mergeMoments,
	}
}

// finite is the mask of a real or complex x's finite lanes.
func finite(x vec.Value) vec.Value { return x.Sub(x).Equal(0) }

// recentre turns sums of powers about the anchor into ones about the mean.
func recentre(g *vec.Graph, slots []vec.Type) {
	n, deviation := g.State(op.CountSlot, vec.F64), g.State(op.OffsetSlot, slots[op.OffsetSlot])
	c := finite(deviation).Select(overReal(deviation, n.Max(1)), 0)
	s2, shift := g.State(op.M2Slot, vec.F64), squaredModulus(c).Mul(n)
	g.SetState(op.OffsetSlot, c)
	g.SetState(op.M2Slot, s2.IsInf().Select(s2, s2.Const(0).Max(s2.Sub(shift))))
	if len(slots) > op.M3Slot {
		s3, s4 := g.State(op.M3Slot, vec.F64), g.State(op.M4Slot, vec.F64)
		g.SetState(op.M3Slot, s3.Add(c.Mul(shift.Mul(2).Sub(s2.Mul(3)))))
		g.SetState(op.M4Slot, s4.Add(c.Mul(c.Mul(s2.Mul(6).Sub(shift.Mul(3))).Sub(s3.Mul(4)))))
	}
}

func mergeMoments(a, b values) values {
	n := a[op.CountSlot].Add(b[op.CountSlot])
	// An empty side takes the other's mean, so that it adds nothing.
	noA, noB := a[op.CountSlot].Equal(0), b[op.CountSlot].Equal(0)
	anchor, offset := noA.Select(b[op.AnchorSlot], a[op.AnchorSlot]), noA.Select(b[op.OffsetSlot], a[op.OffsetSlot])
	delta := noA.Or(noB).Select(0, b[op.AnchorSlot].Sub(anchor).Add(b[op.OffsetSlot].Sub(offset)))
	shareB := b[op.CountSlot].Div(n.Max(1))
	// An infinite mean has no fine part.
	regular := finite(delta)
	anchor = regular.Select(anchor, anchor.Add(b[op.AnchorSlot]))
	offset = regular.Select(offset.Add(delta.Mul(shareB.Convert(delta.Type))), 0)
	spread := squaredModulus(delta).Mul(a[op.CountSlot].Mul(shareB))
	merged := values{n, anchor, offset, a[op.M2Slot].Add(b[op.M2Slot]).Add(spread)}
	if len(a) == op.M3Slot {
		return merged
	}
	shareA := a[op.CountSlot].Div(n.Max(1))
	cross := func(slot int) vec.Value { return shareA.Mul(b[slot]).Sub(shareB.Mul(a[slot])) }
	m3 := delta.Mul(spread.Mul(shareA.Sub(shareB)).Add(cross(op.M2Slot).Mul(3))).Add(a[op.M3Slot].Add(b[op.M3Slot]))
	squares := shareA.Mul(shareA).Mul(b[op.M2Slot]).Add(shareB.Mul(shareB).Mul(a[op.M2Slot])).Mul(6)
	squares = squares.Add(spread.Mul(shareA.Mul(shareB).NegMulAdd(3, 1)))
	m4 := delta.Mul(delta.Mul(squares).Add(cross(op.M3Slot).Mul(4))).Add(a[op.M4Slot].Add(b[op.M4Slot]))
	return append(merged, m3, m4)
}

func variance(skipNaN bool) func(op.DType) Reduction {
	return func(t op.DType) Reduction {
		r := central(t, 2, skipNaN)
		r.Finish = func(g *vec.Graph, s values) values {
			freedom := s[op.CountSlot].Sub(parameter(g, 0))
			if skipNaN {
				return values{freedom.Greater(0).Select(s[op.M2Slot].Div(freedom), math.NaN())}
			}
			return values{s[op.M2Slot].Div(freedom.Const(0).Max(freedom))}
		}
		return r
	}
}

func summary(skipNaN bool) func(op.DType) Reduction {
	return func(t op.DType) Reduction {
		r := central(t, 4, skipNaN)
		span := extremes(element, end{false, skipNaN}, end{true, skipNaN})(t)
		span.Passes[0].FirstSlot = op.MinSlot
		r.Passes, r.Slots = append(r.Passes, span.Passes...), append(r.Slots, span.Slots...)
		r.Merge = func(a, b values) values {
			return append(mergeMoments(a[:op.MinSlot], b[:op.MinSlot]), span.Merge(a[op.MinSlot:], b[op.MinSlot:])...)
		}
		r.Finish = func(_ *vec.Graph, s values) values {
			ifAny := func(v vec.Value) vec.Value { return s[op.CountSlot].Equal(0).Select(math.NaN(), wide(v)) }
			// Adding 2⁵² leaves a whole number in the low bits.
			count := s[op.CountSlot].Add(0x1p52).Bits().And(1<<52 - 1).As(vec.I64)
			return values{count, ifAny(s[op.AnchorSlot].Add(s[op.OffsetSlot])), s[op.M2Slot], s[op.M3Slot], s[op.M4Slot], ifAny(s[op.MinSlot]), ifAny(s[op.MaxSlot])}
		}
		return r
	}
}
