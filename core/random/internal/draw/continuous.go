package draw

import (
	"math"

	"ndops/native/kernel"
	"ndops/native/kernel/generated/random"
	"ndops/native/op"
	"ndops/native/status"
)

type kernels = [op.DTypeCount]kernel.Kernel

// The continuous distributions.
var (
	Uniform = &Recipe{
		name: "uniform", parameters: []parameter{{name: "low"}, {name: "high"}},
		outputs: floats, cost: 2, result: precision, check: checkInterval,
		draw: func(b *block) operand {
			size := b.result.Size()
			derived := b.derive(&random.Interval[b.z.DType], b.loaded[:2], size, size, size)
			return b.invert(&random.Uniform, derived[:])
		},
	}
	Normal          = inversion("normal", &random.Normal, within(number, nonNegative), "loc", "scale")
	LogNormal       = inversion("lognormal", &random.LogNormal, within(number, nonNegative), "mean", "sigma")
	TruncatedNormal = inversion("truncated_normal", &random.TruncatedNormal, within(number, nonNegative), "loc", "scale")
	Exponential     = inversion("exponential", &random.Exponential, within(nonNegative), "scale")
	Gamma           = &Recipe{
		name: "gamma", parameters: []parameter{{name: "shape"}, {name: "scale"}},
		outputs: floats, cost: 24, result: always(op.Float64), check: within(finiteSize, nonNegative), draw: drawGamma,
	}
	OpenLine, ClosedLine = line(false), line(true)
)

// inversion is a distribution that one kernel draws from random bits and the arguments.
func inversion(name string, k *kernels, check func(*block) error, names ...string) *Recipe {
	r := &Recipe{name: name, outputs: floats, cost: 4, result: precision, check: check}
	for _, name := range names {
		r.parameters = append(r.parameters, parameter{name: name, role: coefficient})
	}
	r.draw = func(b *block) operand { return b.invert(k, b.loaded[:len(names)]) }
	return r
}

func (b *block) invert(k *kernels, parameters []operand) operand {
	var all [kernel.MaxData]operand
	count := b.result.Size() / 4
	for word := range count {
		all[word] = b.words(word)
	}
	count += copy(all[count:], parameters)
	all[count] = b.out
	b.apply(&k[b.result], b.n, all[:count+1]...)
	return b.out
}

var largestFloat = [op.DTypeCount]float64{
	op.Float16: 65504, op.BFloat16: 0x1.fep127, op.Float32: math.MaxFloat32, op.Float64: math.MaxFloat64,
}

func checkInterval(b *block) error {
	limit, widest := largestFloat[b.z.DType], largestFloat[b.result]
	for i := range b.distinct(0, 1) {
		switch low, high := at[float64](b.loaded[0], i), at[float64](b.loaded[1], i); {
		case !(low <= high):
			return b.refuse(status.Value, "low and high must be numbers with low <= high, not %v and %v", low, high)
		case low < -limit || high > limit || high-low > widest:
			return b.refuse(status.Overflow, "the range from %v to %v is too large for %v", low, high, b.z.DType)
		}
	}
	return nil
}

var gammaMethod = []method{{&random.Gamma, 3}}

func drawGamma(b *block) operand {
	shape, scale := b.loaded[0], b.loaded[1]
	draws := b.reject(gammaMethod, shape)
	if _, found := b.outside(0, domain{least: 1, most: math.MaxFloat64}); found {
		b.apply(&random.GammaLower, b.n, b.words(3), b.words(4), draws, shape, draws)
	}
	b.apply(&random.GammaScale, b.n, draws, scale, b.out)
	return b.out
}

func line(closed bool) *Recipe {
	return &Recipe{
		name: "linspace", parameters: []parameter{{name: "start"}, {name: "stop"}},
		outputs: anything, cost: 2, result: always(op.Float64),
		draw: func(b *block) operand {
			steps := b.z.Shape[0]
			if closed && steps > 1 {
				steps--
			}
			b.args.Scalars[0], b.args.Scalars[1] = math.Float64bits(float64(steps)), uint64(steps)
			step, k := b.derive(&random.Step, b.loaded[:2], 8)[0], &random.Line
			if kind := op.KindOf(b.z.DType); kind == op.KindInt || kind == op.KindUint {
				k = &random.FloorLine
			}
			b.apply(k, b.n, b.positions(), b.loaded[0], b.loaded[1], step, b.out)
			return b.out
		},
	}
}
