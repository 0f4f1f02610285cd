package draw

import (
	"math"

	"ndops/native/kernel/generated/random"
	"ndops/native/op"
)

var dropoutParameters = []parameter{{name: "x", role: data}, {name: "keep"}}

// The ops that toss one coin for each element.
var (
	Bernoulli = &Recipe{
		name: "bernoulli", parameters: []parameter{{name: "p"}},
		outputs: reals, cost: 2, result: always(op.Bool), check: within(probability),
		draw: func(b *block) operand {
			b.apply(&random.Bernoulli, b.n, b.words(0), b.threshold(0), b.out)
			return b.out
		},
	}
	Dropout, PlainDropout = dropout(1), dropout(0)
	AlphaDropout          = &Recipe{
		name: "alpha_dropout", parameters: dropoutParameters,
		outputs: floats, cost: 2, result: precision, check: within(probability),
		draw: func(b *block) operand {
			derived := b.derive(&random.AlphaKeep[b.result], b.loaded[1:2], 4, b.out.step, b.out.step)
			b.apply(&random.AlphaDropout[b.result], b.n, b.words(0), derived[0], derived[1], derived[2], b.loaded[0], b.out)
			return b.out
		},
	}
	Merge = &Recipe{
		name: "merge", parameters: []parameter{{name: "x", role: data}, {name: "y", role: data}, {name: "p"}},
		outputs: anything, cost: 3, result: func(j *job) op.DType { return j.z.DType }, check: within(probability), draw: drawMerge,
	}
)

func (b *block) threshold(argument int) operand {
	return b.derive(&random.Threshold, b.loaded[argument:argument+1], 4)[0]
}

func dropout(inverted uint64) *Recipe {
	return &Recipe{
		name: "dropout", parameters: dropoutParameters,
		outputs: floats, cost: 2, result: precision, check: within(probability),
		draw: func(b *block) operand {
			b.args.Scalars[0] = inverted
			derived := b.derive(&random.Keep[b.result], b.loaded[1:2], 4, b.out.step)
			b.apply(&random.Dropout[b.result], b.n, b.words(0), derived[0], derived[1], b.loaded[0], b.out)
			return b.out
		},
	}
}

var laneOfSize = [...]op.DType{1: op.Uint8, 2: op.Uint16, 4: op.Uint32, 8: op.Uint64}

func drawMerge(b *block) operand {
	words, threshold := b.words(0), b.threshold(2)
	if b.result != op.Complex128 {
		b.apply(&random.Merge[laneOfSize[b.out.step]], b.n, words, threshold, b.loaded[0], b.loaded[1], b.out)
		return b.out
	}
	out := elements[complex128](b.out, b.n)
	for i := range out {
		source := b.loaded[0]
		if count := at[uint32](threshold, i); at[uint32](words, i) < count || count == math.MaxUint32 {
			source = b.loaded[1]
		}
		out[i] = at[complex128](source, i)
	}
	return b.out
}
