package catalogue

import (
	"math"
	"slices"

	"ndops/native/formula"
	"ndops/native/op"
	"ndops/native/vec"
	"ndops/native/vec/loop"
)

// The reductions here would overflow or underflow on the way to a result that does not,
// so they carry a scale beside their value.

const exponentBits = 0x7ff << 52

// greatest is a pass that finds the greatest of a term that is at least floor, ignoring NaN.
func greatest(slot int, lane vec.Type, floor float64, x func(g *vec.Graph) vec.Value) Pass {
	return Pass{Fold: loop.Fold{
		FirstSlot: slot,
		Start:     func(g *vec.Graph) values { return values{g.Const(lane, floor)} },
		Step:      func(g *vec.Graph, acc values) values { return values{x(g).Max(acc[0])} },
		Merge:     each(func(a, b vec.Value) vec.Value { return a.Max(b) }),
	}}
}

// unitOf is a power of two near a peak, which has an inverse.
func unitOf(peak vec.Value) vec.Value {
	return peak.Clamp(0x1p-1000, 0x1p1000).Bits().And(exponentBits).As(vec.F64)
}

// inverse is 1/x for an F64 power of two that is far enough from the ends of the range.
func inverse(x vec.Value) vec.Value { return x.Bits().Const(2046 << 52).Sub(x.Bits()).As(vec.F64) }

// rootOfSquares is √Σ|x|² for a 64-bit term. Squares of float32 fit in float64 as they are.
func rootOfSquares(x term) func(op.DType) Reduction {
	return func(t op.DType) Reduction {
		if op.Real(t) == op.Float32 {
			return then(squares(x), func(_ *vec.Graph, sum values) vec.Value { return sum[0].Sqrt() })(t)
		}
		const unit, sum, peak, scale = 0, 1, 2, 3
		return Reduction{
			Passes: []Pass{
				greatest(peak, vec.F64, 0, func(g *vec.Graph) vec.Value { return peakOf(x(g, t)) }),
				{
					Before: func(g *vec.Graph) {
						power := unitOf(g.State(peak, vec.F64))
						g.SetState(unit, power)
						g.SetState(scale, inverse(power))
					},
					Fold: sums(sum, []vec.Type{vec.F64}, func(g *vec.Graph, acc values) values {
						return values{addSquare(acc[0], timesPower(x(g, t), g.State(scale, vec.F64), 1))}
					}),
				},
			},
			Slots: []vec.Type{vec.F64, vec.F64},
			Merge: func(a, b values) values {
				common := a[unit].Max(b[unit])
				rescaled := func(s values) vec.Value { return s[sum].Mul(squaredModulus(s[unit].Mul(inverse(common)))) }
				return values{common, rescaled(a).Add(rescaled(b))}
			},
			Finish: func(_ *vec.Graph, s values) values { return values{s[sum].Sqrt().Mul(s[unit])} },
		}
	}
}

// scaledProducts sums x·y, x² and y² of float64 inputs, each in a unit near its own peak. It has no Finish.
func scaledProducts() Reduction {
	const xy, xx, yy, unit, scale = 0, 1, 2, 3, 5 // the last two have a slot for each input
	input := func(g *vec.Graph, i int) vec.Value { return g.Input(i, vec.F64) }
	return Reduction{
		Passes: []Pass{{Fold: loop.Fold{
			FirstSlot: unit,
			Start:     func(g *vec.Graph) values { return values{g.Const(vec.F64, 0), g.Const(vec.F64, 0)} },
			Step: func(g *vec.Graph, peaks values) values {
				return values{input(g, 0).Abs().Max(peaks[0]), input(g, 1).Abs().Max(peaks[1])}
			},
			Merge: each(func(a, b vec.Value) vec.Value { return a.Max(b) }),
		}}, {
			Before: func(g *vec.Graph) {
				for i := range 2 {
					power := unitOf(g.State(unit+i, vec.F64))
					g.SetState(unit+i, power)
					g.SetState(scale+i, inverse(power))
				}
			},
			Fold: sums(xy, []vec.Type{vec.F64, vec.F64, vec.F64}, func(g *vec.Graph, acc values) values {
				return addProducts(acc, input(g, 0).Mul(g.State(scale, vec.F64)), input(g, 1).Mul(g.State(scale+1, vec.F64)))
			}),
		}},
		Slots: slices.Repeat([]vec.Type{vec.F64}, scale),
		Merge: func(a, b values) values {
			common := values{a[unit].Max(b[unit]), a[unit+1].Max(b[unit+1])}
			rescaled := func(s values) values {
				x, y := s[unit].Mul(inverse(common[0])), s[unit+1].Mul(inverse(common[1]))
				return values{s[xy].Mul(x).Mul(y), s[xx].Mul(x.Mul(x)), s[yy].Mul(y.Mul(y))}
			}
			return append(each(plus)(rescaled(a), rescaled(b)), common...)
		},
	}
}

// normP sums powers of |x| / max|x|, which lie in [0, 1] whatever p is.
func normP(t op.DType) Reduction {
	const peak, sum = 0, 1
	share := func(x, of vec.Value) vec.Value {
		return formula.Pow(x.Equal(of).Select(1, x.Div(of)), parameter(x.Graph(), 0))
	}
	size := func(g *vec.Graph) vec.Value { return wide(element(g, t).Abs()) }
	return Reduction{
		Passes: []Pass{greatest(peak, vec.F64, 0, size), {Fold: sums(sum, []vec.Type{vec.F64}, func(g *vec.Graph, acc values) values {
			return values{acc[0].Add(share(size(g), g.State(peak, vec.F64)))}
		})}},
		Slots: []vec.Type{vec.F64, vec.F64},
		Merge: func(a, b values) values {
			higher := a[peak].Greater(b[peak])
			factor := share(a[peak].Min(b[peak]), a[peak].Max(b[peak]))
			return values{a[peak].Max(b[peak]), higher.Select(b[sum], a[sum]).MulAdd(factor, higher.Select(a[sum], b[sum]))}
		},
		Finish: func(g *vec.Graph, s values) values {
			// With p infinite the root is 1 even of a NaN, which the last term brings back.
			root := formula.Pow(s[sum], g.Const(vec.F64, 1).Div(parameter(g, 0)))
			return values{s[peak].MulAdd(root, s[sum].Mul(0))}
		},
	}
}

// product multiplies. For floats it keeps a fraction in [0.5, 1) and an exponent apart, since one
// lane could otherwise overflow, and another underflow, where a product taken in order does neither.
func product(t op.DType) Reduction { return productOf(element, t) }

// nanProduct is product, with 1 in place of each NaN.
func nanProduct(t op.DType) Reduction {
	if op.KindOf(t) < op.KindFloat {
		return product(t)
	}
	return productOf(of(func(x vec.Value) vec.Value { return isNumber(wide(x)).Select(wide(x), 1) }), t)
}

func productOf(factor term, t op.DType) Reduction {
	lane := widest(Lane(t))
	if lane == vec.C128 {
		return complexProduct(factor, t)
	}
	r := Reduction{Slots: []vec.Type{lane}, Merge: each(func(a, b vec.Value) vec.Value { return a.Mul(b) }), Finish: wholeState}
	start := func(g *vec.Graph) values { return values{g.Const(lane, 1)} }
	step := func(g *vec.Graph, acc values) values { return values{acc[0].Mul(wide(factor(g, t)))} }
	if lane == vec.F64 {
		r.Slots = []vec.Type{vec.F64, vec.I64}
		r.Merge = func(a, b values) values { return normalise(a[0].Mul(b[0]), a[1].Add(b[1])) }
		start = func(g *vec.Graph) values { return values{g.Const(vec.F64, 0.5), g.Const(vec.I64, 1)} }
		step = func(g *vec.Graph, acc values) values {
			x := wide(factor(g, t))
			if t == op.Float64 {
				tiny := x.Abs().Less(0x1p-900)
				x, acc[1] = x.Mul(tiny.Select(x.Const(0x1p200), 1)), acc[1].Add(tiny.Select(acc[1].Const(-200), 0))
			}
			return normalise(acc[0].Mul(x), acc[1])
		}
		r.Finish = func(_ *vec.Graph, s values) values {
			scaled := s[0].Scale(s[1].Convert(vec.F64).Clamp(-1500, 1500))
			return values{s[0].IsInf().Select(s[0], scaled)}
		}
	}
	r.Passes = []Pass{{Fold: loop.Fold{Start: start, Step: step, Merge: r.Merge}}}
	return r
}

// normalise moves the exponent of x into a count. Zeros, infinities and NaN stay as they are.
func normalise(x, exponent vec.Value) values {
	own := x.Bits().And(exponentBits)
	fraction := x.Bits().Xor(own).Or(math.Float64bits(0.5)).As(vec.F64)
	special := x.Add(x).Equal(x).Or(x.IsNaN())
	return values{special.Select(x, fraction), exponent.Add(own.Shr(52).As(vec.I64).Sub(1022))}
}
