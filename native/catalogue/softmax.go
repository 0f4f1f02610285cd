package catalogue

import (
	"math"

	"ndops/native/formula"
	"ndops/native/op"
	"ndops/native/vec"
	"ndops/native/vec/loop"
)

var _ = define("softmax", op.Reduce,
	Op{Number: 416, Name: "logsumexp", ND4J: "LogSumExp", Doc: "ln Σeˣ", Types: floating, ULP: 2,
		Reduction: then(exponentials, func(_ *vec.Graph, s values) vec.Value { return wide(s[peakSlot]).Add(formula.Log1p(s[restSlot])) })},
)

var _ = define("softmax", op.AlongAxes,
	Op{Number: 800, Name: "softmax", ND4J: "SoftMax", Doc: "eˣ / Σeˣ", Types: floating, ULP: 4, Reduction: softmax},
	Op{Number: 801, Name: "log_softmax", ND4J: "LogSoftMax", Doc: "x − ln Σeˣ", Types: floating, ULP: 4,
		Reduction: normalising(exponentials, func(s values) values { return values{formula.Log1p(s[restSlot])} },
			func(x vec.Value, r values) vec.Value { return x.Sub(r[0]).Sub(r[1]) })},
	Op{Number: 802, Name: "softmax_derivative", ND4J: "SoftMaxDerivative", Doc: "s·(1 − s), with s the softmax", Types: floating, ULP: 8,
		// At the peak, 1 − s would cancel, but it is the share of the rest.
		Reduction: normalising(exponentials, func(s values) values { return values{share(s), share(s).Mul(s[restSlot])} },
			func(x vec.Value, r values) vec.Value {
				s := relative(x, r[0]).Mul(r[1])
				return s.Mul(x.Equal(r[0]).Select(r[2], s.Const(1).Sub(s)))
			})},
)

// The state is the greatest x, and Σe^(x − peak) without the peak's own 1, beside which small terms would vanish.
const peakSlot, restSlot = 0, 1

// share is the softmax at the peak. An infinite peak leaves it undefined.
func share(s values) vec.Value {
	one := s[restSlot].Const(1)
	return s[peakSlot].IsFinite().Select(one.Div(one.Add(s[restSlot])), math.NaN())
}

// relative is e^(x − peak), with the part that the subtraction rounds away.
func relative(x, peak vec.Value) vec.Value {
	high := x.Sub(peak)
	fromPeak := high.Sub(x)
	low := x.Sub(high.Sub(fromPeak)).Sub(peak.Add(fromPeak))
	return formula.DecaySum(high, low)
}

// A sum and its rounding error, in the input's own lanes, do as well as a float64 at twice the speed.
const highSlot, lowSlot, tiesSlot = 2, 3, 4

// addExactly adds a term to a sum that is at least as large.
func addExactly(high, low, term vec.Value) values {
	sum := high.Add(term)
	return values{sum, low.Add(term.Sub(sum.Sub(high)))}
}

// addEither is addExactly for any term that is not negative.
func addEither(high, low, term vec.Value) values {
	return addExactly(high.Max(term), low, high.Min(term))
}

// exponentials counts the elements at the peak apart, so that the rest is accurate however small.
func exponentials(t op.DType) Reduction {
	lane := Lane(t)
	terms := sums(highSlot, []vec.Type{lane, lane, lane}, func(g *vec.Graph, acc values) values {
		x, peak := element(g, t), g.State(peakSlot, lane)
		below := x.NotEqual(peak)
		return append(addEither(acc[0], acc[1], below.Select(relative(x, peak), 0)), acc[2].Add(below.Select(0, x.Const(1))))
	})
	terms.Merge = func(a, b values) values { return append(addEither(a[0], a[1].Add(b[1]), b[0]), a[2].Add(b[2])) }
	return afterPeak(t, math.Inf(-1), terms, func(slot func(int) vec.Value) vec.Value {
		return slot(tiesSlot).Sub(1).Add(slot(highSlot).Add(slot(lowSlot)))
	})
}

// softmax takes each exponential twice, first roughly, unless a TAD is short enough to keep them.
func softmax(t op.DType) Reduction {
	shares := func(s values) values { return values{share(s)} }
	peak := func(g *vec.Graph) vec.Value { return g.State(peakSlot, Lane(t)) }
	rough := func(g *vec.Graph) vec.Value { return formula.Decay(element(g, t).Sub(peak(g))) }
	exact := func(g *vec.Graph) vec.Value { return relative(element(g, t), peak(g)) }

	long := normalising(allTerms(rough, nil), shares, func(x vec.Value, r values) vec.Value { return relative(x, r[0]).Mul(r[1]) })(t)
	short := normalising(allTerms(exact, exact), shares, func(term vec.Value, r values) vec.Value { return term.Mul(r[1]) })(t)
	long.Short = &short
	return long
}

// allTerms is quicker than exponentials, and accurate only beside the peak's 1. Each sum starts at 1, which no term exceeds.
func allTerms(term, kept func(*vec.Graph) vec.Value) func(op.DType) Reduction {
	return func(t op.DType) Reduction {
		lane := Lane(t)
		lowest := -math.MaxFloat64 // a finite peak makes the terms of a leaf of −∞ zeros, and not NaN
		if lane == vec.F32 {
			lowest = -math.MaxFloat32
		}
		return afterPeak(t, lowest, loop.Fold{
			FirstSlot: highSlot,
			Rounds:    true,
			Start:     func(g *vec.Graph) values { return values{g.Const(lane, 1), g.Const(lane, 0)} },
			Step:      func(g *vec.Graph, acc values) values { return addExactly(acc[0], acc[1], term(g)) },
			Kept:      kept,
			Merge:     func(a, b values) values { return addEither(a[0], a[1].Add(b[1]), b[0].Sub(1)) },
		}, func(slot func(int) vec.Value) vec.Value { return slot(highSlot).Sub(2).Add(slot(lowSlot)) })
	}
}

// afterPeak finds the peak, folds the terms, and reads the rest from their slots.
func afterPeak(t op.DType, lowest float64, terms loop.Fold, rest func(slot func(int) vec.Value) vec.Value) Reduction {
	lane := Lane(t)
	return Reduction{
		Passes: []Pass{greatest(peakSlot, lane, lowest, func(g *vec.Graph) vec.Value { return element(g, t) }), {Fold: terms}},
		Seal: func(g *vec.Graph) {
			g.SetState(restSlot, rest(func(i int) vec.Value { return wide(g.State(i, lane)) }))
		},
		Slots: []vec.Type{lane, vec.F64},
		Merge: func(a, b values) values {
			higher := a[peakSlot].Greater(b[peakSlot])
			peak, other := a[peakSlot].Max(b[peakSlot]), a[peakSlot].Min(b[peakSlot])
			factor := peak.Equal(other).Select(1, relative(wide(other), wide(peak)))
			return values{peak, higher.Select(b[restSlot], a[restSlot]).Add(1).MulAdd(factor, higher.Select(a[restSlot], b[restSlot]))}
		},
		Finish: wholeState,
	}
}

// normalising maps each element with the peak and the given results, which are rounded to the element's type.
func normalising(sum func(op.DType) Reduction, results func(state values) values, apply func(x vec.Value, results values) vec.Value) func(op.DType) Reduction {
	return func(t op.DType) Reduction {
		r := sum(t)
		r.Apply = apply
		r.Finish = func(_ *vec.Graph, s values) values {
			all := values{s[peakSlot]}
			for _, v := range results(s) {
				all = append(all, v.Convert(Lane(t)))
			}
			return all
		}
		return r
	}
}
