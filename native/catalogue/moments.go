package catalogue

import (
	"math"
	"slices"

	"ndops/native/op"
	"ndops/native/vec"
)

var ddof = optional("ddof", 0)

var _ = define("moments", op.SummaryStats,
	Op{Number: 600, Name: "var", ND4J: "Variance", Doc: "Σ|x − mean|² / (n − ddof)", Types: norms, Params: ddof, ULP: 1, Reduction: spread(false, false)},
	Op{Number: 601, Name: "std", ND4J: "StandardDeviation", Doc: "√var", Types: norms, Params: ddof, ULP: 1, Reduction: spread(false, true)},
	Op{Number: 602, Name: "nanvar", Doc: "var, leaving NaN out", Types: norms, Params: ddof, ULP: 1, Reduction: spread(true, false)},
	Op{Number: 603, Name: "nanstd", Doc: "std, leaving NaN out", Types: norms, Params: ddof, ULP: 1, Reduction: spread(true, true)},
	Op{Number: 604, Name: "summary", ND4J: "SummaryStats", Doc: "count, mean, M2, M3, M4, min and max, where Mk = Σ(x − mean)ᵏ", Types: fractional,
		Traits: op.RawState, OwnPython: true, Reduction: summary(false)},
	Op{Number: 605, Name: "nansummary", Doc: "summary, leaving NaN out", Types: fractional, Traits: op.RawState, OwnPython: true, Reduction: summary(true)},
)

// central is the reduction to central moments of the given order, 2 or 4. It takes a leaf's mean,
// then the powers of the deviations from it, and merges leaves by the formulas of Chan and Pébay.
// With a base above 0 it takes the count as known, and keeps its other slots that much higher.
func central(x func(*vec.Graph) vec.Value, base, order int, skipNaN bool) Reduction {
	lane := typeOf(x)
	first := sums(base+op.AnchorSlot, []vec.Type{lane}, func(g *vec.Graph, acc values) values { return values{acc[0].Add(x(g))} })
	count := length
	if skipNaN {
		first.Step = func(g *vec.Graph, acc values) values { return values{acc[0].Add(zeroForNaN(x(g)))} }
		count = func(g *vec.Graph) vec.Value { return g.State(op.CountSlot, vec.F64) }
	}
	if skipNaN && base == 0 {
		first = sums(op.CountSlot, []vec.Type{vec.F64, lane}, func(g *vec.Graph, acc values) values {
			return values{acc[0].Add(isNumber(x(g)).Indicator(vec.F64)), acc[1].Add(zeroForNaN(x(g)))}
		})
	}
	slots := append([]vec.Type{vec.F64, lane, lane}, slices.Repeat([]vec.Type{vec.F64}, order-1)...)
	return Reduction{
		Passes: []Pass{{Fold: first}, {
			Before: func(g *vec.Graph) {
				g.SetState(base+op.AnchorSlot, overReal(g.State(base+op.AnchorSlot, lane), count(g).Max(1)))
				g.SetState(op.CountSlot, count(g))
			},
			Fold: sums(base+op.OffsetSlot, slots[op.OffsetSlot:], func(g *vec.Graph, acc values) values {
				d := x(g).Sub(g.State(base+op.AnchorSlot, lane))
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
		Seal: func(g *vec.Graph) {
			for i, v := range recentred(g, base, slots)[op.OffsetSlot:] {
				g.SetState(base+op.OffsetSlot+i, v)
			}
		},
		Slots: slots,
		Merge: mergeMoments,
	}
}

// finite is the mask of a real or complex x's finite lanes.
func finite(x vec.Value) vec.Value { return x.Sub(x).Equal(0) }

// recentred gives the slots from base on, with their sums of powers about the anchor turned into ones about the mean.
func recentred(g *vec.Graph, base int, slots []vec.Type) values {
	s := values{g.State(op.CountSlot, vec.F64)}
	for slot := op.AnchorSlot; slot < len(slots); slot++ {
		s = append(s, g.State(base+slot, slots[slot]))
	}
	n, deviation := s[op.CountSlot], s[op.OffsetSlot]
	c := finite(deviation).Select(overReal(deviation, n.Max(1)), 0)
	s2, shift := s[op.M2Slot], squaredModulus(c).Mul(n)
	s[op.OffsetSlot], s[op.M2Slot] = c, s2.IsInf().Select(s2, s2.Const(0).Max(s2.Sub(shift)))
	if len(slots) > op.M3Slot {
		s3, s4 := s[op.M3Slot], s[op.M4Slot]
		s[op.M3Slot] = s3.Add(c.Mul(shift.Mul(2).Sub(s2.Mul(3))))
		s[op.M4Slot] = s4.Add(c.Mul(c.Mul(s2.Mul(6).Sub(shift.Mul(3))).Sub(s3.Mul(4))))
	}
	return s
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

// wideElement reads an input of type t in 64 bits.
func wideElement(t op.DType) func(*vec.Graph) vec.Value {
	return func(g *vec.Graph) vec.Value { return wide(element(g, t)) }
}

// spread is the variance, or its root.
func spread(skipNaN, root bool) func(op.DType) Reduction {
	return func(t op.DType) Reduction {
		r := central(wideElement(t), 0, 2, skipNaN)
		r.Finish = func(g *vec.Graph, s values) values {
			freedom := s[op.CountSlot].Sub(parameter(g, 0))
			variance := s[op.M2Slot].Div(freedom.Const(0).Max(freedom))
			if skipNaN {
				variance = freedom.Greater(0).Select(s[op.M2Slot].Div(freedom), math.NaN())
			}
			if root {
				return values{fromUnit(t, s, variance.Sqrt(), 1)}
			}
			return values{fromUnit(t, s, variance, 2)}
		}
		return withUnit(r, t, 2, skipNaN)
	}
}

func summary(skipNaN bool) func(op.DType) Reduction {
	return func(t op.DType) Reduction {
		r := central(wideElement(t), 0, 4, skipNaN)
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
			return values{count, ifAny(fromUnit(t, s, s[op.AnchorSlot].Add(s[op.OffsetSlot]), 1)),
				fromUnit(t, s, s[op.M2Slot], 2), fromUnit(t, s, s[op.M3Slot], 3), fromUnit(t, s, s[op.M4Slot], 4),
				ifAny(s[op.MinSlot]), ifAny(s[op.MaxSlot])}
		}
		return withUnit(r, t, 4, skipNaN)
	}
}
