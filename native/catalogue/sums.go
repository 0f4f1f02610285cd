package catalogue

import (
	"math"
	"slices"

	"ndops/native/formula"
	"ndops/native/op"
	"ndops/native/vec"
)

var (
	// widening is NumPy's rule for sum: narrow integers give 64-bit ones.
	widening = op.Types{Bool: op.ToWidest, Integer: op.ToWidest, Float: op.Kept, Complex: op.Kept}
	// norms are real, and float64 for integers.
	norms = giving(op.Magnitude, orComplex(fractional))

	narrowIntegers = []op.DType{op.Bool, op.Int8, op.Uint8, op.Int16, op.Uint16}
	integerTypes   = append([]op.DType{op.Int32, op.Uint32, op.Int64, op.Uint64}, narrowIntegers...)
	counting       = giving(op.Count, truthValues)
)

var _ = define("sums", op.Reduce,
	Op{Number: 400, Name: "sum", Doc: "Σx", Types: widening, Direct: slices.Concat(integerTypes, halves), Traits: op.Accumulates | op.Componentwise,
		ULP: 1, Reduction: total(element)},
	Op{Number: 401, Name: "mean", Doc: "Σx / n", Types: orComplex(fractional), Direct: slices.Concat(narrowIntegers, halves),
		Traits: op.Accumulates | op.Componentwise, ULP: 1, Reduction: average(element)},
	Op{Number: 402, Name: "nansum", Doc: "Σx, leaving NaN out", Types: widening, Direct: integerTypes, Traits: op.Accumulates | op.SkipsNaN, ULP: 1,
		Reduction: total(of(zeroForNaN))},
	Op{Number: 403, Name: "nanmean", Doc: "Σx / n, leaving NaN out", Types: orComplex(fractional), Direct: narrowIntegers, Traits: op.Accumulates | op.SkipsNaN, ULP: 1,
		Reduction: nanMean},
	Op{Number: 404, Name: "prod", Doc: "Πx, with no overflow on the way", Types: widening, Traits: op.Accumulates, ULP: 1, Reduction: product},
	Op{Number: 405, Name: "count_nonzero", ND4J: "CountNonZero", Doc: "the number of x ≠ 0", Types: counting, Traits: op.Logical, Reduction: total(element)},
	Op{Number: 406, Name: "count_where", ND4J: "MatchCondition", Doc: "the number of x that meet the condition", Types: counting,
		Traits: op.TestsFirst, Params: conditionParams, OwnPython: true, Reduction: total(element)},
	Op{Number: 440, Name: "nanprod", Doc: "Πx, leaving NaN out", Types: widening, Traits: op.Accumulates | op.SkipsNaN, ULP: 1, Reduction: nanProduct},
	Op{Number: 441, Name: "count_zero", Doc: "the number of x = 0", Types: counting, Traits: op.Logical,
		Reduction: then(total(element), func(g *vec.Graph, count values) vec.Value { return length(g).Convert(count[0].Type).Sub(count[0]) })},

	Op{Number: 410, Name: "norm1", ND4J: "Norm1, ASum", Doc: "Σ|x|", Types: norms, ULP: 1, Reduction: total(of(modulus))},
	Op{Number: 411, Name: "norm2", Doc: "√Σ|x|², with no overflow or underflow on the way", Types: norms, ULP: 1, Reduction: rootOfSquares(of(wide))},
	Op{Number: 412, Name: "norm_p", Doc: "(Σ|x|ᵖ)^(1/p), for p > 0", Types: fractional, ULP: 2,
		Params: []op.Param{{Name: "p", Required: true, Positive: true}}, Reduction: normP},
	Op{Number: 413, Name: "squared_norm", Doc: "Σ|x|²", Types: norms, ULP: 1, Reduction: squares(of(wide))},
	Op{Number: 414, Name: "abs_mean", ND4J: "AMean", Doc: "Σ|x| / n", Types: norms, ULP: 1, Reduction: average(of(modulus))},
	Op{Number: 415, Name: "entropy", Doc: "−Σ x·ln x, with 0·ln 0 = 0", Types: fractional, ULP: 2, Reduction: entropy},
	Op{Number: 442, Name: "shannon_entropy", Doc: "−Σ x·log₂ x, with 0·log₂ 0 = 0", Types: fractional, ULP: 2,
		Reduction: then(entropy, func(_ *vec.Graph, nats values) vec.Value { return nats[0].Mul(math.Log2E) })},
	Op{Number: 443, Name: "log_entropy", Doc: "ln entropy(x)", Types: fractional, ULP: 2,
		Reduction: then(entropy, func(_ *vec.Graph, nats values) vec.Value { return formula.Log(nats[0]) })},
)

var entropy = then(total(of(func(x vec.Value) vec.Value {
	return wide(x).Mul(wide(formula.Log(x.Equal(0).Select(1, x))))
})), func(_ *vec.Graph, sum values) vec.Value { return sum[0].Const(0).Sub(sum[0]) })

func zeroForNaN(x vec.Value) vec.Value {
	if x.Type.IsInteger() {
		return x
	}
	return isNumber(wide(x)).Select(wide(x), 0)
}

// total sums terms, each in 64 bits. Within a leaf, 32 bits hold the sums of narrower integers.
func total(terms ...term) func(op.DType) Reduction {
	return func(t op.DType) Reduction {
		r := Reduction{Merge: each(plus), Finish: wholeState}
		var running []vec.Type
		for _, term := range terms {
			lane := laneOf(term, t)
			r.Slots = append(r.Slots, widest(lane))
			if lane.IsInteger() && lane.Bits < 32 {
				running = append(running, vec.I32)
			} else {
				running = append(running, widest(lane))
			}
		}
		first := 0
		if !slices.Equal(running, r.Slots) {
			first = len(terms)
			r.Seal = func(g *vec.Graph) {
				for i, lane := range running {
					g.SetState(i, g.State(first+i, lane).Convert(r.Slots[i]))
				}
			}
		}
		r.Passes = []Pass{{Fold: sums(first, running, func(g *vec.Graph, acc values) values {
			for i, term := range terms {
				acc[i] = acc[i].Add(term(g, t).Convert(running[i]))
			}
			return acc
		})}}
		return r
	}
}

func average(x term) func(op.DType) Reduction {
	return func(t op.DType) Reduction {
		return then(total(x), func(g *vec.Graph, sum values) vec.Value {
			if t.Size() >= 8 {
				return overReal(sum[0], length(g))
			}
			return overLength(g, sum[0].Convert(vec.F64))
		})(t)
	}
}

// overLength is x / length, rounded once, for an x far from underflow. For a short TAD, a division would
// cost more than the sum. A quotient by a whole number is never near enough to a tie for one correction to miss.
func overLength(g *vec.Graph, x vec.Value) vec.Value {
	share := g.Scalar(op.ShareScalar, vec.F64)
	estimate := x.Mul(share)
	corrected := estimate.NegMulAdd(length(g), x).MulAdd(share, estimate)
	return isNumber(corrected).Select(corrected, estimate)
}

func nanMean(t op.DType) Reduction {
	if op.KindOf(t) < op.KindFloat {
		return average(element)(t)
	}
	counted := of(func(x vec.Value) vec.Value { return isNumber(wide(x)).Indicator(vec.F64) })
	return then(total(of(func(x vec.Value) vec.Value { return zeroForNaN(x) }), counted),
		func(_ *vec.Graph, sums values) vec.Value { return overReal(sums[0], sums[1]) })(t)
}

// addProduct is sum + x·y, with one rounding where the type allows.
func addProduct(sum, x, y vec.Value) vec.Value {
	if sum.Type.Kind == vec.Float {
		return x.MulAdd(y, sum)
	}
	if sum.IsComplex() {
		a, b := x.Parts()
		c, d := y.Parts()
		return vec.Pair(a.MulAdd(c, b.NegMulAdd(d, realPart(sum))), a.MulAdd(d, b.MulAdd(c, imagPart(sum))))
	}
	return sum.Add(x.Mul(y))
}

func addSquare(sum, x vec.Value) vec.Value {
	if x.IsComplex() {
		return addSquare(addSquare(sum, imagPart(x)), realPart(x))
	}
	return x.MulAdd(x, sum)
}

// accumulate is a one-pass reduction to sums of the given types.
func accumulate(step func(g *vec.Graph, acc values) values, types ...vec.Type) Reduction {
	return Reduction{Passes: []Pass{{Fold: sums(0, types, step)}}, Slots: types, Merge: each(plus), Finish: wholeState}
}

// squares sums the squares of a 64-bit term.
func squares(x term) func(op.DType) Reduction {
	return func(t op.DType) Reduction {
		return accumulate(func(g *vec.Graph, acc values) values { return values{addSquare(acc[0], x(g, t))} }, vec.F64)
	}
}
