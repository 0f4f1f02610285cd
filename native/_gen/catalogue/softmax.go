package catalogue

import (
	"math"

	"ndops/native/_gen/formula"
	"ndops/native/_gen/vec"
	"ndops/native/op"
)

var _ = define("softmax", op.Reduce,
	Op{Number: 416, Name: "logsumexp", ND4J: "LogSumExp", Doc: "ln Σeˣ", Types: floating, ULP: 2,
		Reduction: then(exponentials, func(_ *vec.Graph, s values) vec.Value { return wide(s[peakSlot]).Add(formula.Log1p(s[restSlot])) })},
)

var _ = define("softmax", op.AlongAxes,
	Op{Number: 800, Name: "softmax", ND4J: "SoftMax", Doc: "eˣ / Σeˣ", Types: floating, ULP: 4,
		Reduction: normalising(roughly, func(s values) values { return values{share(s)} },
			func(x vec.Value, r values) vec.Value { return relative(x, r[0]).Mul(r[1]) })},
	Op{Number: 801, Name: "log_softmax", ND4J: "LogSoftMax", Doc: "x − ln Σeˣ", Types: floating, ULP: 4,
		Reduction: normalising(relative, func(s values) values { return values{formula.Log1p(s[restSlot])} },
			func(x vec.Value, r values) vec.Value { return x.Sub(r[0]).Sub(r[1]) })},
	Op{Number: 802, Name: "softmax_derivative", ND4J: "SoftMaxDerivative", Doc: "s·(1 − s), with s the softmax", Types: floating, ULP: 8,
		// At the peak, 1 − s would cancel, but it is the share of the rest.
		Reduction: normalising(relative, func(s values) values { return values{share(s), share(s).Mul(s[restSlot])} },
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
	return formula.ExpSum(high, low)
}

// roughly is e^(x − peak) without that part, which is well below the rounding of a sum that has a 1 in it.
func roughly(x, peak vec.Value) vec.Value { return formula.Exp(x.Sub(peak)) }

func exponentials(t op.DType) Reduction { return sumExponentials(t, relative) }

func sumExponentials(t op.DType, exp func(x, peak vec.Value) vec.Value) Reduction {
	lane := Lane(t)
	const tiesSlot, highSlot, lowSlot = 2, 3, 4
	// A sum and its rounding error, in the input's own lanes, do as well as a float64 at twice the speed.
	addExactly := func(high, low, term vec.Value) (vec.Value, vec.Value) {
		sum := high.Add(term)
		return sum, low.Add(high.Min(term).Sub(sum.Sub(high.Max(term))))
	}
	terms := sums(tiesSlot, []vec.Type{lane, lane, lane}, func(g *vec.Graph, acc values) values {
		x, peak := element(g, t), g.State(peakSlot, lane)
		below := x.NotEqual(peak)
		high, low := addExactly(acc[1], acc[2], below.Select(exp(x, peak), 0))
		return values{acc[0].Add(below.Select(0, x.Const(1))), high, low}
	})
	terms.Merge = func(a, b values) values {
		high, low := addExactly(a[1], a[2].Add(b[2]), b[1])
		return values{a[0].Add(b[0]), high, low}
	}
	return Reduction{
		Passes: []Pass{greatest(peakSlot, lane, math.Inf(-1), func(g *vec.Graph) vec.Value { return element(g, t) }), {Fold: terms}},
		Seal: func(g *vec.Graph) {
			slot := func(i int) vec.Value { return wide(g.State(i, lane)) }
			g.SetState(restSlot, slot(tiesSlot).Sub(1).Add(slot(highSlot).Add(slot(lowSlot))))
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
func normalising(exp func(x, peak vec.Value) vec.Value, results func(state values) values, apply func(x vec.Value, results values) vec.Value) func(op.DType) Reduction {
	return func(t op.DType) Reduction {
		r := sumExponentials(t, exp)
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
