package catalogue

import (
	"math"
	"slices"

	"ndops/native/kernel/window/abi"
	"ndops/native/op"
	"ndops/native/vec"
	"ndops/native/vec/loop"
)

// A Moving is a statistic of package core/window. Its inputs and its result have a float type t, and it leaves NaN out.
type Moving struct {
	Name   string
	Window func(t op.DType) loop.Window
}

// Movings lists them all. The first are the state of a reduction, with a count of its numbers.
func Movings() []Moving {
	sum, squares := runningTotal(of(zeroForNaN)), deviations{1, [][2]int{{0, 0}}}
	return []Moving{
		{"Sum", counted(sum, firstSlot)},
		{"Mean", counted(sum, func(n vec.Value, sum values) vec.Value { return sum[0].Div(n) })},
		{"Count", counted(runningTotal(), func(n vec.Value, _ values) vec.Value { return n })},
		{"Min", counted(runningExtreme(lowest.skippingNaN()), firstSlot)},
		{"Max", counted(runningExtreme(highest.skippingNaN()), firstSlot)},
		{"Argmin", counted(latestPosition(lowest.skippingNaN()), distanceBack)},
		{"Argmax", counted(latestPosition(highest.skippingNaN()), distanceBack)},
		{"Var", squares.moving(covariance)},
		{"Std", squares.moving(func(n vec.Value, m values) vec.Value { return covariance(n, m).Sqrt() })},
		{"Cov", deviations{2, [][2]int{{0, 1}}}.moving(covariance)},
		{"Corr", deviations{2, [][2]int{{0, 1}, {0, 0}, {1, 1}}}.moving(correlation)},
		{"WeightedMean", decaying(nil)},
		{"WeightedVar", decaying(func(variance vec.Value) vec.Value { return variance })},
		{"WeightedStd", decaying(vec.Value.Sqrt)},
		{"Interpolation", interpolation(func(g *vec.Graph) vec.Value { return g.Position(vec.F64) })},
		{"UnevenInterpolation", interpolation(func(g *vec.Graph) vec.Value { return g.Input(1, vec.F64) })},
	}
}

// ifEnough is a result in type t, or NaN if it comes from too few numbers.
func ifEnough(count, result vec.Value, t op.DType) vec.Value {
	return count.Less(count.Graph().Scalar(abi.LeastCount, count.Type)).Select(math.NaN(), result).Convert(Lane(t))
}

// counted puts the count of the numbers before a scan's state, and moves a window with that.
func counted(scan func(op.DType) loop.Scan, result func(count vec.Value, state values) vec.Value) func(op.DType) loop.Window {
	return func(t op.DType) loop.Window {
		s := scan(t)
		// The count is as wide as the state, so that masks serve both.
		lane := typeOf(func(g *vec.Graph) vec.Value { return append(s.Neutral(g), g.Const(vec.F64, 0))[0] })
		return loop.Scan{
			Neutral: func(g *vec.Graph) values { return append(values{g.Const(lane, 0)}, s.Neutral(g)...) },
			Lift: func(g *vec.Graph) values {
				return append(values{isNumber(element(g, t).Convert(lane)).Indicator(lane)}, s.Lift(g)...)
			},
			Join:   func(a, b values) values { return append(values{a[0].Add(b[0])}, s.Join(a[1:], b[1:])...) },
			Finish: func(_ *vec.Graph, state values) vec.Value { return ifEnough(state[0], result(state[0], state[1:]), t) },
		}.Window()
	}
}

func firstSlot(_ vec.Value, state values) vec.Value { return state[0] }

// latestPosition keeps the value at an end, and where it came last. Positions may wrap around.
func latestPosition(e end) func(op.DType) loop.Scan {
	return func(t op.DType) loop.Scan {
		lane := Lane(t)
		return loop.Scan{
			Neutral: func(g *vec.Graph) values { return values{e.start(g, lane, t), g.Const(lane.Signed(), 0)} },
			Lift:    func(g *vec.Graph) values { return values{element(g, t), g.Position(lane.Signed())} },
			Join:    func(a, b values) values { return either(e.beats(a[0], b[0]), a, b) },
		}
	}
}

func distanceBack(n vec.Value, state values) vec.Value {
	g := n.Graph()
	return g.Position(state[1].Type).Sub(state[1]).Convert(n.Type).Add(g.Scalar(abi.Parameter, n.Type))
}

// deviations is the state that central has within a leaf, for one input or two: a count, an anchor for each input,
// the sums of the deviations from those, and the sums of some products of deviations. It needs no division.
//
// Here an anchor is the first number that the state took. Since that lies in the window, the squares exceed those
// about the mean by no more than a factor of the count, however large the mean is.
type deviations struct {
	inputs   int
	products [][2]int
}

func (d deviations) split(state values) (n vec.Value, anchors, sums, products values) {
	state = slices.Clone(state)
	return state[0], state[1:][:d.inputs], state[1+d.inputs:][:d.inputs], state[1+2*d.inputs:]
}

func (d deviations) take(x, state values) values {
	n, anchors, sums, products := d.split(state)
	complete := isNumber(x[0])
	for _, other := range x[1:] {
		complete = complete.And(isNumber(other))
	}
	anchors = either(complete.And(n.Equal(0)), x, anchors)
	for i := range x {
		x[i] = complete.Select(x[i].Sub(anchors[i]), 0)
		sums[i] = sums[i].Add(x[i])
	}
	for k, pair := range d.products {
		products[k] = products[k].AddProduct(x[pair[0]], x[pair[1]])
	}
	return slices.Concat(values{n.Add(complete.Indicator(vec.F64))}, anchors, sums, products)
}

// about is a state with other anchors.
func (d deviations) about(targets, state values) values {
	n, anchors, sums, products := d.split(state)
	shifts, moved := make(values, d.inputs), make(values, d.inputs)
	for i := range shifts {
		shifts[i] = anchors[i].Sub(targets[i])
		moved[i] = sums[i].AddProduct(n, shifts[i])
	}
	for k, pair := range d.products {
		i, j := pair[0], pair[1]
		products[k] = products[k].AddProduct(shifts[i], sums[j]).AddProduct(shifts[j], moved[i])
	}
	return slices.Concat(values{n}, targets, moved, products)
}

// add joins two states that have the anchors of the first.
func (d deviations) add(a, b values) values {
	total := each(plus)(a, b)
	copy(total[1:], a[1:][:d.inputs])
	return total
}

// join keeps the anchors of a, unless it has none.
func (d deviations) join(a, b values) values {
	anchors := either(a[0].Equal(0), b[1:][:d.inputs], a[1:][:d.inputs])
	return d.add(d.about(anchors, b), a)
}

// recentredJoin anchors both states at their common mean, so that long windows cancel no more than short ones.
func (d deviations) recentredJoin(a, b values) values {
	n, means, sums, _ := d.split(d.join(a, b))
	for i := range means {
		means[i] = means[i].Add(sums[i].Div(n.Max(1)))
	}
	return d.add(d.about(means, a), d.about(means, b))
}

// moving gives a result of the count n, and of n times each central moment.
func (d deviations) moving(result func(n vec.Value, moments values) vec.Value) func(op.DType) loop.Window {
	return func(t op.DType) loop.Window {
		take := func(g *vec.Graph, state values) values {
			x := make(values, d.inputs)
			for i := range x {
				x[i] = wide(Load(g, i, t))
			}
			return d.take(x, state)
		}
		return loop.Window{
			Neutral: func(g *vec.Graph) values {
				return slices.Repeat(values{g.Const(vec.F64, 0)}, 1+2*d.inputs+len(d.products))
			},
			Append: take, Prepend: take, Merge: d.recentredJoin,
			Result: func(_ *vec.Graph, suffix, prefix values) vec.Value {
				n, _, sums, moments := d.split(d.join(suffix, prefix))
				for k, pair := range d.products {
					if moments[k] = moments[k].Mul(n).Sub(sums[pair[0]].Mul(sums[pair[1]])); pair[0] == pair[1] {
						moments[k] = n.Const(0).Max(moments[k])
					}
				}
				return ifEnough(n, result(n, moments), t)
			},
		}
	}
}

// covariance needs a least count above the ddof.
func covariance(n vec.Value, moments values) vec.Value {
	return moments[0].Div(n.Mul(n.Sub(parameter(n.Graph(), abi.Parameter))))
}

func correlation(_ vec.Value, moments values) vec.Value {
	return moments[0].Div(moments[1].Sqrt().Mul(moments[2].Sqrt())).Clamp(-1, 1)
}

// decaying is the exponentially weighted mean or, with a spread, that function of the variance.
//
// The state has the count, the weight of the past, and its mean. For a variance it also has the biased one, and the
// share of the pairs of weights that are of two different numbers. That is 1 − Σw², which would cancel after a long gap.
func decaying(spread func(variance vec.Value) vec.Value) func(op.DType) loop.Window {
	const count, weight, mean, variance, pairs, slots = 0, 1, 2, 3, 4, 5
	// A gap stops at this weight, which is too small to matter and yet keeps the variance of two numbers.
	const leastWeight = 0x1p-600
	return func(t op.DType) loop.Window {
		w := loop.Window{
			Neutral: func(g *vec.Graph) values { return slices.Repeat(values{g.Const(vec.F64, 0)}, variance) },
			Result:  func(_ *vec.Graph, _, s values) vec.Value { return ifEnough(s[count], s[mean], t) },
		}
		if spread != nil {
			w.Neutral = func(g *vec.Graph) values { return slices.Repeat(values{g.Const(vec.F64, 0)}, slots) }
			w.Result = func(g *vec.Graph, _, s values) vec.Value {
				return ifEnough(s[count], spread(s[variance].Div(s[pairs].Max(parameter(g, abi.Parameter)))), t)
			}
		}
		w.Append = func(g *vec.Graph, s values) values {
			x, past := wide(element(g, t)), s[weight].Mul(parameter(g, abi.Decay))
			total := past.Add(parameter(g, abi.NewWeight))
			unit := x.Const(1).Div(total)
			oldShare, newShare, delta := past.Mul(unit), parameter(g, abi.NewWeight).Mul(unit), x.Sub(s[mean])
			// The mean moves from whichever side has more weight, so that a constant stays as it is.
			nearX := oldShare.Less(0.5)
			moved := nearX.Select(x, s[mean]).AddProduct(nearX.Select(oldShare.Neg(), newShare), delta)
			moved = delta.IsFinite().Select(moved, newShare.Mul(x).AddProduct(oldShare, s[mean]))
			// Without adjustment the total is at most 1, and each number makes it 1 again.
			next := values{s[count].Add(1).Min(parameter(g, abi.LeastCount)), total.Max(1), moved}
			if spread != nil {
				next = append(next,
					oldShare.Mul(delta).Mul(newShare.Mul(delta)).AddProduct(oldShare, s[variance]),
					oldShare.Mul(newShare.Add(newShare).AddProduct(oldShare, s[pairs])))
			}
			skipped := slices.Clone(s)
			skipped[weight] = s[weight].Greater(leastWeight).Select(s[weight].Mul(parameter(g, abi.GapDecay)), s[weight])
			return either(isNumber(x), next, skipped)
		}
		return w
	}
}

// interpolation keeps the nearest number on each side, and its coordinate. Its old rows are the new ones.
func interpolation(coordinate func(*vec.Graph) vec.Value) func(op.DType) loop.Window {
	return func(t op.DType) loop.Window {
		nearest := func(g *vec.Graph, state values) values {
			x := wide(element(g, t))
			return either(isNumber(x), values{x, coordinate(g)}, state)
		}
		return loop.Window{
			Neutral: func(g *vec.Graph) values { return slices.Repeat(values{g.Const(vec.F64, math.NaN())}, 2) },
			Append:  nearest, Prepend: nearest,
			Result: func(g *vec.Graph, after, before values) vec.Value {
				x, gap := wide(element(g, t)), after[1].Sub(before[1])
				filled := Between(before[0], after[0], coordinate(g).Sub(before[1]).Div(gap))
				return x.IsNaN().And(gap.LessEqual(parameter(g, abi.Parameter))).Select(filled, x).Convert(Lane(t))
			},
		}
	}
}

// Between is the point that lies a share of the way from a to b, for a share above 0 and below 1.
// Halfway it is rounded once, and it is right where b − a is not finite.
func Between(a, b, share vec.Value) vec.Value {
	delta := b.Sub(a)
	weighted := b.Mul(share).Add(a.Mul(a.Const(1).Sub(share)))
	return delta.IsFinite().And(share.NotEqual(0.5)).Select(delta.Mul(share).Add(a), weighted)
}
