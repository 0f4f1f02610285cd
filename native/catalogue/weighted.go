package catalogue

import (
	"math"

	"ndops/native/formula"
	"ndops/native/op"
	"ndops/native/vec"
)

var _ = define("weighted", op.Reduce,
	Op{Number: 470, Name: "nancount", Doc: "the number of x that are not NaN", Types: giving(op.Count, orComplex(fractional)),
		Reduction: total(of(func(x vec.Value) vec.Value { return isNumber(wide(x)).Indicator(vec.I64) }))},
)

var _ = define("weighted", op.Reduce3,
	Op{Number: 750, Name: "average", Doc: "Σx·y / Σy; NaN if Σy = 0", Types: orComplex(fractional), ULP: 1, OwnPython: true, Reduction: then(weightedSums(false), quotient)},
	Op{Number: 751, Name: "nanaverage", Doc: "average, leaving out each x that is NaN, with its y", Types: orComplex(fractional), ULP: 1, OwnPython: true,
		Reduction: then(weightedSums(true), quotient)},
	Op{Number: 752, Name: "weighted_sums", Doc: "Σx·y and Σy, from one read", Types: orComplex(fractional), ULP: 1, OwnPython: true, Reduction: weightedSums(false)},
	Op{Number: 753, Name: "nanweighted_sums", Doc: "weighted_sums, leaving out each x that is NaN, with its y", Types: orComplex(fractional), ULP: 1, OwnPython: true,
		Reduction: weightedSums(true)},
)

// weightedSums takes the values as the first input, and their weights as the second.
func weightedSums(skipNaN bool) func(op.DType) Reduction {
	return func(t op.DType) Reduction {
		lane := widest(Lane(t))
		return accumulate(func(g *vec.Graph, acc values) values {
			x, weight := wide(Load(g, 0, t)), wide(Load(g, 1, t))
			sums := values{addProduct(acc[0], x, weight), acc[1].Add(weight)}
			if skipNaN {
				return values{isNumber(x).Select(sums[0], acc[0]), isNumber(x).Select(sums[1], acc[1])}
			}
			return sums
		}, lane, lane)
	}
}

func quotient(_ *vec.Graph, sums values) vec.Value {
	if sums[0].IsComplex() {
		return sums[1].Equal(0).Select(math.NaN(), formula.ComplexQuotient(sums[0], sums[1]))
	}
	return sums[1].Equal(0).Select(math.NaN(), sums[0].Div(sums[1]))
}
