package catalogue

import (
	"ndops/native/op"
	"ndops/native/vec"
)

var _ = define("metrics", op.Reduce3,
	Op{Number: 700, Name: "dot", Doc: "Σx·y", Types: widening, ULP: 1, Reduction: func(t op.DType) Reduction {
		return accumulate(func(g *vec.Graph, acc values) values {
			return values{addProduct(acc[0], wide(Load(g, 0, t)), wide(Load(g, 1, t)))}
		}, widest(Lane(t)))
	}},
	Op{Number: 701, Name: "manhattan", ND4J: "ManhattanDistance", Doc: "Σ|x − y|", Types: norms, Direct: wideIntegers, ULP: 1, Reduction: total(distance)},
	Op{Number: 702, Name: "euclidean", ND4J: "EuclideanDistance", Doc: "√Σ|x − y|²", Types: norms, Direct: wideIntegers, ULP: 1, Reduction: rootOfSquares(difference)},
	Op{Number: 703, Name: "sqeuclidean", Doc: "Σ|x − y|²", Types: norms, Direct: wideIntegers, ULP: 1, Reduction: squares(difference)},
	Op{Number: 704, Name: "chebyshev", Doc: "the greatest |x − y|", Types: norms, Direct: wideIntegers, Reduction: largest(ofPair(gap))},
	Op{Number: 705, Name: "cosine_similarity", Doc: "Σx·y / (‖x‖·‖y‖), within [−1, 1]", Types: fractional, ULP: 1, Reduction: cosine},
	Op{Number: 706, Name: "cosine", ND4J: "CosineDistance", Doc: "1 − cosine_similarity, within [0, 2]", Types: fractional, ULP: 1,
		Reduction: then(cosine, func(_ *vec.Graph, s values) vec.Value { return s[0].Const(1).Sub(s[0]) })},
	Op{Number: 707, Name: "jaccard", ND4J: "JaccardDistance", Doc: "1 − Σmin(x, y) / Σmax(x, y); 0 if x = y", Types: fractional, ULP: 1,
		Reduction: then(total(distance, ofPair(maximum)), func(_ *vec.Graph, s values) vec.Value { return s[0].NotEqual(0).Select(s[0].Div(s[1]), 0) })},
	Op{Number: 708, Name: "hamming", ND4J: "HammingDistance", Doc: "the fraction of x ≠ y", Types: fractional, Direct: integerTypes,
		Reduction: average(ofPair(func(x, y vec.Value) vec.Value { return tally(x.NotEqual(y), x) }))},
	Op{Number: 709, Name: "count_unequal", ND4J: "EqualsWithEps", Doc: "the number of |x − y| > eps·max(1, |x|, |y|), NaN included",
		Types: giving(op.Count, fractional), Direct: wideIntegers, Params: optional("eps", 1e-5), Reduction: total(unequal)},
	Op{Number: 730, Name: "vecdot", Doc: "Σconj(x)·y", Types: widening, ULP: 1, OwnPython: true, Reduction: func(t op.DType) Reduction {
		return accumulate(func(g *vec.Graph, acc values) values {
			return values{addProduct(acc[0], conjugate(wide(Load(g, 0, t))), wide(Load(g, 1, t)))}
		}, widest(Lane(t)))
	}},
)

// wideIntegers do not fit in a float64, so their differences are taken first.
var wideIntegers = []op.DType{op.Int64, op.Uint64}

// difference is x − y in 64-bit floats, or for integers its magnitude.
var difference = ofPair(func(x, y vec.Value) vec.Value {
	if x.Type.IsInteger() {
		return gap(x, y).Convert(vec.F64)
	}
	return wide(x).Sub(wide(y))
})

func distance(g *vec.Graph, t op.DType) vec.Value { return modulus(difference(g, t)) }

// tally is 1 in the lanes of a mask, as an integer as wide as like.
func tally(lanes, like vec.Value) vec.Value { return lanes.Indicator(like.Type.Signed()) }

func unequal(g *vec.Graph, t op.DType) vec.Value {
	x, y, apart := Load(g, 0, t), Load(g, 1, t), distance(g, t)
	bound := magnitude(x).Max(magnitude(y)).Convert(vec.F64).Max(1).Mul(parameter(g, 0))
	return tally(x.NotEqual(y).AndNot(apart.LessEqual(bound).And(apart.IsFinite())), apart)
}

func cosine(t op.DType) Reduction {
	r := scaledProducts()
	if t == op.Float32 {
		// Products of float32 fit in float64 as they are.
		r = accumulate(func(g *vec.Graph, acc values) values {
			return addProducts(acc, wide(Load(g, 0, t)), wide(Load(g, 1, t)))
		}, vec.F64, vec.F64, vec.F64)
	}
	r.Finish = func(_ *vec.Graph, s values) values {
		// One root of the product gives exactly 1 for equal vectors.
		return values{s[0].Div(s[1].Mul(s[2]).Sqrt()).Clamp(-1, 1)}
	}
	return r
}

// addProducts adds x·y, x² and y² to three sums.
func addProducts(sums values, x, y vec.Value) values {
	return values{x.MulAdd(y, sums[0]), x.MulAdd(x, sums[1]), y.MulAdd(y, sums[2])}
}
