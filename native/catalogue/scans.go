package catalogue

import (
	"math"

	"ndops/native/op"
	"ndops/native/vec"
	"ndops/native/vec/loop"
)

const accumulating = op.Scans | op.Accumulates

var reach = optional("limit", -1)

var _ = define("scans", op.AlongAxes,
	Op{Number: 810, Name: "cumsum", ND4J: "CumSum", Doc: "the running total through each TAD, in C order", Types: widening,
		Traits: accumulating, ULP: 1, OwnPython: true, Scan: runningTotal(element)},
	Op{Number: 811, Name: "nancumsum", Doc: "cumsum, with NaN as 0", Types: widening,
		Traits: accumulating | op.SkipsNaN, ULP: 1, OwnPython: true, Scan: runningTotal(of(zeroForNaN))},
	Op{Number: 812, Name: "cumprod", ND4J: "CumProd", Doc: "the running product, with no overflow on the way", Types: widening,
		Traits: accumulating, ULP: 1, OwnPython: true, Scan: runningProduct(product)},
	Op{Number: 813, Name: "nancumprod", Doc: "cumprod, with NaN as 1", Types: widening,
		Traits: accumulating | op.SkipsNaN, ULP: 1, OwnPython: true, Scan: runningProduct(nanProduct)},
	Op{Number: 814, Name: "cummax", Doc: "the greatest x so far; NaN from the first one on", Types: reals,
		Traits: op.Scans, OwnPython: true, Scan: runningExtreme(highest)},
	Op{Number: 815, Name: "cummin", Doc: "the least x so far; NaN from the first one on", Types: reals,
		Traits: op.Scans, OwnPython: true, Scan: runningExtreme(lowest)},
	Op{Number: 816, Name: "nancummax", Doc: "cummax, leaving NaN out", Types: reals,
		Traits: op.Scans, OwnPython: true, Scan: runningExtreme(highest.skippingNaN())},
	Op{Number: 817, Name: "nancummin", Doc: "cummin, leaving NaN out", Types: reals,
		Traits: op.Scans, OwnPython: true, Scan: runningExtreme(lowest.skippingNaN())},
	Op{Number: 818, Name: "ffill", Doc: "x, with each NaN replaced by the last number before it, within limit places unless that is negative", Types: reals,
		Traits: op.Scans, Params: reach, OwnPython: true, Scan: recentNumber, DefaultScan: lastNumber},
	Op{Number: 819, Name: "bfill", Doc: "ffill, from the end of each TAD", Types: reals,
		Traits: op.Scans | op.Backwards, Params: reach, OwnPython: true, Scan: recentNumber, DefaultScan: lastNumber},
)

// either is the values of a in the lanes of a mask, and those of b in the others.
func either(mask vec.Value, a, b values) values {
	return each(func(a, b vec.Value) vec.Value { return mask.Select(a, b) })(a, b)
}

// runningTotal sums terms, each in 64 bits. Its result is the first.
func runningTotal(terms ...term) func(op.DType) loop.Scan {
	return func(t op.DType) loop.Scan {
		return loop.Scan{
			Neutral: func(g *vec.Graph) (zeros values) {
				for _, term := range terms {
					zeros = append(zeros, g.Const(widest(laneOf(term, t)), 0))
				}
				return zeros
			},
			Lift: func(g *vec.Graph) (own values) {
				for _, term := range terms {
					own = append(own, wide(term(g, t)))
				}
				return own
			},
			Join:   each(plus),
			Finish: func(_ *vec.Graph, sums values) vec.Value { return sums[0].Convert(Lane(t)) },
		}
	}
}

// runningProduct has the state of a product, so floats keep their exponent apart.
func runningProduct(reduction func(op.DType) Reduction) func(op.DType) loop.Scan {
	return func(t op.DType) loop.Scan {
		r := reduction(t)
		s := loop.Scan{
			Neutral: r.Passes[0].Start,
			Lift:    func(g *vec.Graph) values { return r.Passes[0].Step(g, r.Passes[0].Start(g)) },
			Join:    r.Merge,
			Finish:  func(g *vec.Graph, state values) vec.Value { return r.Finish(g, state)[0].Convert(Lane(t)) },
		}
		if r.Slots[0] == vec.F64 { // a few fractions can be multiplied before their exponent must be moved
			s.Join = func(a, b values) values { return values{a[0].Mul(b[0]), a[1].Add(b[1])} }
			s.Settle = func(state values) values { return normalise(state[0], state[1]) }
		}
		return s
	}
}

func runningExtreme(e end) func(op.DType) loop.Scan {
	return func(t op.DType) loop.Scan {
		r := extremes(element, e)(t)
		return loop.Scan{
			Neutral: r.Passes[0].Start,
			Lift:    func(g *vec.Graph) values { return values{element(g, t)} },
			Join:    r.Merge,
			Finish:  func(_ *vec.Graph, state values) vec.Value { return state[0] },
		}
	}
}

// lastNumber keeps the last element that is a number.
func lastNumber(t op.DType) loop.Scan {
	if Lane(t).IsInteger() { // which has no gaps, so any state will do
		s := runningTotal(element)(t)
		s.Finish = func(g *vec.Graph, _ values) vec.Value { return element(g, t) }
		return s
	}
	return loop.Scan{
		Neutral: func(g *vec.Graph) values { return values{g.Const(Lane(t), math.NaN())} },
		Lift:    func(g *vec.Graph) values { return values{element(g, t)} },
		Join:    func(a, b values) values { return either(isNumber(b[0]), b, a) },
		Finish:  func(_ *vec.Graph, s values) vec.Value { return s[0] },
	}
}

// recentNumber also counts the NaNs after it.
func recentNumber(t op.DType) loop.Scan {
	if Lane(t).IsInteger() {
		return lastNumber(t)
	}
	return loop.Scan{
		Neutral: func(g *vec.Graph) values { return values{g.Const(vec.F64, math.NaN()), g.Const(vec.F64, 0)} },
		Lift: func(g *vec.Graph) values {
			x := wide(element(g, t))
			return values{x, x.IsNaN().Indicator(vec.F64)}
		},
		Join: func(a, b values) values { return either(isNumber(b[0]), b, values{a[0], a[1].Add(b[1])}) },
		Finish: func(g *vec.Graph, s values) vec.Value {
			limit := parameter(g, 0)
			return s[1].LessEqual(limit).Or(limit.Less(0)).Select(s[0], math.NaN()).Convert(Lane(t))
		},
	}
}
