package catalogue

import (
	"math"
	"slices"

	"ndops/native/formula"
	"ndops/native/op"
	"ndops/native/vec"
	"ndops/native/vec/loop"
)

var indexing = giving(op.Count, everything)

var _ = define("extremes", op.Reduce,
	Op{Number: 420, Name: "max", Doc: "the greatest x; NaN if there is one", Types: everything, Traits: op.NeedsElements | op.Picks, Reduction: extremes(element, highest)},
	Op{Number: 421, Name: "min", Doc: "the least x; NaN if there is one", Types: everything, Traits: op.NeedsElements | op.Picks, Reduction: extremes(element, lowest)},
	Op{Number: 422, Name: "minmax", Doc: "min and max, from one read", Types: everything, Traits: op.NeedsElements, OwnPython: true,
		Reduction: extremes(element, lowest, highest)},
	Op{Number: 423, Name: "nanmax", Doc: "the greatest x, leaving NaN out", Types: everything, Traits: op.NeedsElements | op.Picks,
		Reduction: extremes(element, highest.skippingNaN())},
	Op{Number: 424, Name: "nanmin", Doc: "the least x, leaving NaN out", Types: everything, Traits: op.NeedsElements | op.Picks,
		Reduction: extremes(element, lowest.skippingNaN())},
	Op{Number: 425, Name: "norm_max", ND4J: "NormMax, AMax", Doc: "the greatest |x|; 0 if there is none", Types: norms, Reduction: normMax},
	Op{Number: 426, Name: "abs_min", ND4J: "AMin", Doc: "the least |x|", Types: norms, Traits: op.NeedsElements, Reduction: extremes(of(modulus), lowest)},
	Op{Number: 427, Name: "any", Doc: "whether some x ≠ 0", Types: truthValues, Traits: op.Logical | op.Settles, Reduction: extremes(element, highest)},
	Op{Number: 428, Name: "all", Doc: "whether every x ≠ 0", Types: truthValues, Traits: op.Logical | op.Settles, Reduction: extremes(element, lowest)},
	Op{Number: 444, Name: "ptp", Doc: "max − min; integers wrap around", Types: orComplex(numbers), Traits: op.NeedsElements,
		Reduction: then(extremes(element, lowest, highest), func(_ *vec.Graph, ends values) vec.Value { return ends[1].Sub(ends[0]) })},
)

var _ = define("positions", op.IndexReduce,
	Op{Number: 500, Name: "argmax", ND4J: "IMax", Doc: "the position of the first greatest x, or of the first NaN", Types: indexing,
		Traits: op.NeedsElements | op.Picks, Reduction: position(element, highest)},
	Op{Number: 501, Name: "argmin", ND4J: "IMin", Doc: "the position of the first least x, or of the first NaN", Types: indexing,
		Traits: op.NeedsElements | op.Picks, Reduction: position(element, lowest)},
	Op{Number: 502, Name: "arg_abs_max", ND4J: "IAMax", Doc: "argmax of |x|", Types: indexing, Traits: op.NeedsElements | op.Picks, Reduction: position(of(magnitude), highest)},
	Op{Number: 503, Name: "arg_abs_min", ND4J: "IAMin", Doc: "argmin of |x|", Types: indexing, Traits: op.NeedsElements | op.Picks, Reduction: position(of(magnitude), lowest)},
	Op{Number: 504, Name: "nanargmax", Doc: "argmax, leaving NaN out", Types: indexing, Traits: op.NeedsElements | op.NeedsNumbers,
		Reduction: position(element, highest.skippingNaN())},
	Op{Number: 505, Name: "nanargmin", Doc: "argmin, leaving NaN out", Types: indexing, Traits: op.NeedsElements | op.NeedsNumbers,
		Reduction: position(element, lowest.skippingNaN())},
	Op{Number: 506, Name: "first_index", Doc: "the position of the first x that meets the condition, or −1", Types: counting,
		Traits: op.TestsFirst, Params: conditionParams, OwnPython: true, Reduction: search(func(a, b vec.Value) vec.Value { return a.Bits().Min(b.Bits()).As(a.Type) })},
	Op{Number: 507, Name: "last_index", Doc: "the position of the last x that meets the condition, or −1", Types: counting,
		Traits: op.TestsFirst, Params: conditionParams, OwnPython: true, Reduction: search(func(a, b vec.Value) vec.Value { return a.Max(b) })},
)

var _ = define("positions", op.AlongAxes,
	Op{Number: 803, Name: "is_max", Doc: "true at the argmax of each TAD, and false elsewhere", Types: predicate, OwnPython: true,
		Reduction: func(t op.DType) Reduction {
			r := position(element, highest)(t)
			r.Apply = func(_ vec.Value, at values) vec.Value { return at[0].Equal(at[1]).Indicator(vec.U8) }
			return r
		}},
)

// An end is the one of the order that a reduction seeks. A NaN lies beyond it, unless it is skipped.
type end struct{ high, skipNaN bool }

var highest, lowest = end{high: true}, end{}

func (e end) skippingNaN() end { return end{e.high, true} }

// start is the value that loses to all others.
func (e end) start(g *vec.Graph, lane vec.Type, t op.DType) vec.Value {
	switch {
	case lane.Kind == vec.Complex:
		part := e.start(g, lane.Component(), t)
		return vec.Pair(part, part)
	case lane.Kind == vec.Float && e.skipNaN:
		return g.Const(lane, math.NaN())
	case lane.Kind == vec.Float && e.high:
		return g.Const(lane, math.Inf(-1))
	case lane.Kind == vec.Float:
		return g.Const(lane, math.Inf(1))
	case t == op.Bool && !e.high:
		return g.Const(lane, 1)
	}
	var bits uint64
	if lane.Kind == vec.Int {
		bits = 1 << (lane.Bits - 1)
	}
	if !e.high {
		bits = ^bits
	}
	return g.Bits(lane, bits)
}

// pick is the winner of the best so far and x.
func (e end) pick(best, x vec.Value) vec.Value {
	further := vec.Value.Min
	if e.high {
		further = vec.Value.Max
	}
	switch {
	case x.IsComplex():
		return e.beats(x, best).Select(x, best)
	case x.Type.Kind != vec.Float:
		return further(best, x)
	case e.skipNaN:
		return isNumber(x).Select(further(best, x), best)
	}
	return further(x, best).OrNaNOf(x)
}

// beats is the mask of the lanes where x wins over best outright.
func (e end) beats(x, best vec.Value) vec.Value {
	low, high := x, best
	if e.high {
		low, high = best, x
	}
	switch {
	case x.Type.IsInteger():
		return low.Less(high)
	case e.skipNaN:
		return isNumber(x).AndNot(inOrder(high, low))
	}
	return isNumber(best).AndNot(inOrder(high, low))
}

func laneOf(x term, t op.DType) vec.Type {
	return typeOf(func(g *vec.Graph) vec.Value { return x(g, t) })
}

// extremes finds the value of a term at each of the ends.
func extremes(x term, ends ...end) func(op.DType) Reduction {
	return func(t op.DType) Reduction {
		lane := laneOf(x, t)
		r := Reduction{Slots: slices.Repeat([]vec.Type{lane}, len(ends)), Finish: wholeState}
		r.Merge = func(a, b values) (merged values) {
			for i, e := range ends {
				merged = append(merged, e.pick(a[i], b[i]))
			}
			return merged
		}
		r.Passes = []Pass{{Fold: loop.Fold{
			Merge: r.Merge,
			Step:  func(g *vec.Graph, acc values) values { return r.Merge(acc, slices.Repeat(values{x(g, t)}, len(ends))) },
			Start: func(g *vec.Graph) (starts values) {
				for _, e := range ends {
					starts = append(starts, e.start(g, lane, t))
				}
				return starts
			},
		}}}
		return r
	}
}

// largest is the greatest of a term that is never negative, or 0.
func largest(x term) func(op.DType) Reduction {
	return then(extremes(x, highest), func(_ *vec.Graph, s values) vec.Value { return s[0].Const(0).Max(s[0]) })
}

// normMax takes only one root where it can: the squares of a complex64 fit in float64.
func normMax(t op.DType) Reduction {
	if t == op.Complex64 {
		return then(largest(of(formula.SquaredModulus)), func(_ *vec.Graph, s values) vec.Value { return s[0].Sqrt() })(t)
	}
	return largest(of(modulus))(t)
}

// position finds where a term is first at an end. Slot 0 is the position and slot 1 the value;
// within a leaf, slot 2 counts in lanes no wider than they need be.
func position(x term, e end) func(op.DType) Reduction {
	return func(t op.DType) Reduction {
		lane := laneOf(x, t)
		counter := vec.Type{Kind: vec.Int, Bits: max(16, lane.Component().Bits)} // a leaf has at most 2¹⁵ elements
		// None, −1, is the last position when read as unsigned.
		merge := func(aValue, aAt, bValue, bAt vec.Value) (value, at vec.Value) {
			wins := e.beats(bValue, aValue).Or(bAt.Bits().Less(aAt.Bits()).AndNot(e.beats(aValue, bValue)))
			return wins.Select(bValue, aValue), wins.Select(bAt, aAt)
		}
		return Reduction{
			Indexed: true,
			Passes: []Pass{{Fold: loop.Fold{
				FirstSlot: 1,
				Start:     func(g *vec.Graph) values { return values{e.start(g, lane, t), g.Const(counter, -1)} },
				Step: func(g *vec.Graph, acc values) values {
					wins := e.beats(x(g, t), acc[0])
					best := wins.Select(x(g, t), acc[0])
					if lane.IsInteger() && lane.Bits < 64 {
						best = e.pick(acc[0], x(g, t)) // which need not wait for the comparison
					}
					return values{best, wins.Select(g.Position(counter), acc[1])}
				},
				Merge: func(a, b values) values {
					value, at := merge(a[0], a[1], b[0], b[1])
					return values{value, at}
				},
			}}},
			Seal: func(g *vec.Graph) {
				at := g.State(2, counter)
				if !e.skipNaN || lane.IsInteger() {
					at = at.Max(0) // if nothing beat the start, everything equals it
				}
				g.SetState(0, at.Convert(vec.I64))
			},
			Slots: []vec.Type{vec.I64, lane},
			Merge: func(a, b values) values {
				value, at := merge(a[1], a[0], b[1], b[0])
				return values{at, value}
			},
			Finish: func(_ *vec.Graph, s values) values { return s[:1] },
		}
	}
}

// search finds the position of a true element that prefer likes best, or −1.
func search(prefer func(a, b vec.Value) vec.Value) func(op.DType) Reduction {
	return func(op.DType) Reduction {
		return Reduction{
			Indexed: true,
			Passes: []Pass{{Fold: loop.Fold{
				FirstSlot: 1,
				Start:     func(g *vec.Graph) values { return values{g.Const(vec.I32, -1)} },
				Step: func(g *vec.Graph, acc values) values {
					return values{prefer(acc[0], choose(g.Input(0, vec.U8), g.Position(vec.I32), acc[0]))}
				},
				Merge: each(prefer),
			}}},
			Seal:  func(g *vec.Graph) { g.SetState(0, g.State(1, vec.I32).Convert(vec.I64)) },
			Slots: []vec.Type{vec.I64}, Merge: each(prefer), Finish: wholeState,
		}
	}
}
