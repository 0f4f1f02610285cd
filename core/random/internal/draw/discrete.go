package draw

import (
	"math"
	"slices"

	"ndops/native/kernel"
	"ndops/native/kernel/generated/random"
	"ndops/native/op"
	"ndops/native/status"
)

// The distributions on whole numbers.
var (
	Integers, IntegersClosed = integerRange(1), integerRange(0)
	Poisson                  = &Recipe{
		name: "poisson", parameters: []parameter{{name: "lam"}},
		outputs: counts, cost: 24, result: always(op.Int64), check: checkPoisson,
		draw: func(b *block) operand {
			lam := b.loaded[0]
			return b.reject(poissonMethods.needed(lam.step == 0, at[float64](lam, 0) < random.SearchLimit), lam)
		},
	}
	Binomial = &Recipe{
		name: "binomial", parameters: []parameter{{name: "n", role: whole}, {name: "p"}},
		outputs: counts, cost: 32, result: always(op.Int64), check: checkBinomial,
		draw: func(b *block) operand {
			n, p := b.loaded[0], b.loaded[1]
			mean := float64(at[int64](n, 0)) * min(at[float64](p, 0), 1-at[float64](p, 0))
			return b.reject(binomialMethods.needed(n.step == 0 && p.step == 0, mean < random.SearchLimit), n, p)
		},
	}
)

// regimes lists a distribution's methods for small parameters, for large ones, and for a mixture.
type regimes struct{ small, large, mixed []method }

func newRegimes(large method, small ...method) *regimes {
	return &regimes{small, []method{large}, slices.Insert(slices.Clone(small), 1, large)}
}

var (
	integerMethods  = newRegimes(method{&random.WideInteger, 2}, method{&random.NarrowInteger, 1})
	poissonMethods  = newRegimes(method{&random.LargePoisson, 3}, method{&random.QuickPoisson, 2}, method{&random.SmallPoisson, 2})
	binomialMethods = newRegimes(method{&random.LargeBinomial, 3}, method{&random.QuickBinomial, 2}, method{&random.SmallBinomial, 2})
)

// needed leaves out the methods that constant parameters have no use for.
func (r *regimes) needed(constant, small bool) []method {
	switch {
	case !constant:
		return r.mixed
	case small:
		return r.small
	}
	return r.large
}

// greatestCount is the largest count that the output holds.
func (b *block) greatestCount() uint64 {
	if floats.has(b.z.DType) {
		return math.MaxInt64
	}
	return min(greatest(b.z.DType), math.MaxInt64)
}

func checkPoisson(b *block) error {
	room := float64(b.greatestCount())
	most := room - float64(10*math.Sqrt(room))
	if v, found := b.outside(0, domain{most: most}); found {
		return b.refuse(status.Value, "lam must be from 0 to %.6g for %v, not %v", most, b.z.DType, v)
	}
	return nil
}

// integerAt is an element of an argument whose role is whole.
func (b *block) integerAt(argument, i int) op.Scalar {
	return op.Scalar{Type: b.sweep.types[argument], Bits: at[uint64](b.loaded[argument], i)}
}

var checkProbability = within(probability)

func checkBinomial(b *block) error {
	most := b.greatestCount()
	for i := range b.distinct(0) {
		// As a uint64, a negative n is too large.
		if n := b.integerAt(0, i); n.Bits > most {
			return b.refuse(status.Value, "n must be from 0 to %d for %v, not %v", most, b.z.DType, n)
		}
	}
	return checkProbability(b)
}

func negative(s op.Scalar) bool { return s.Type == op.Int64 && int64(s.Bits) < 0 }

func less(a, b op.Scalar) bool {
	if negative(a) != negative(b) {
		return negative(a)
	}
	return a.Bits < b.Bits
}

// integerRange draws from low to high − excluded.
func integerRange(excluded uint64) *Recipe {
	return &Recipe{
		name: "integers", parameters: []parameter{{name: "low", role: whole}, {name: "high", role: whole}},
		outputs: integers, cost: 3, result: func(j *job) op.DType { return widest(j.z.DType) },
		check: func(b *block) error { return checkRange(b, excluded) },
		draw:  func(b *block) operand { return b.integers(b.loaded[0], b.loaded[1], excluded) },
	}
}

func checkRange(b *block, excluded uint64) error {
	most := greatest(b.z.DType)
	least := op.Scalar{Type: widest(b.z.DType)}
	if least.Type == op.Int64 {
		least.Bits = ^most
	}
	for i := range b.distinct(0, 1) {
		switch low, high := b.integerAt(0, i), b.integerAt(1, i); {
		case less(high, low) || excluded == 1 && !less(low, high):
			return b.refuse(status.Value, "the range from low = %v to high = %v is empty", low, high)
		case less(low, least):
			return b.refuse(status.Value, "low = %v is out of bounds for %v", low, b.z.DType)
		case !negative(high) && high.Bits > most && high.Bits-excluded > most:
			return b.refuse(status.Value, "high = %v is out of bounds for %v", high, b.z.DType)
		}
	}
	return nil
}

// integers draws from low to high − excluded, modulo 2⁶⁴.
func (b *block) integers(low, high operand, excluded uint64) operand {
	last, threshold, n := b.buffer(derivedBuffer, 8), b.buffer(derivedBuffer+1, 8), b.n
	lasts, thresholds := elements[uint64](last, max(n, kernel.VectorBytes/8)), elements[uint64](threshold, max(n, kernel.VectorBytes/8))
	constant := low.step == 0 && high.step == 0
	if constant {
		n, last.step, threshold.step = kernel.VectorBytes/8, 0, 0
	}
	for i := 0; i < n && !(constant && b.warm); i++ {
		lasts[i] = at[uint64](high, i) - excluded - at[uint64](low, i)
		thresholds[i] = surplus(lasts[i])
	}
	return b.reject(integerMethods.needed(constant, lasts[0] <= math.MaxUint32), low, last, threshold)
}

// surplus is the number of random values left over when all, of 32 bits or of 64, are shared equally by 0 to last.
func surplus(last uint64) uint64 {
	switch {
	case last&(last+1) == 0:
		return 0
	case last < math.MaxUint32:
		return uint64(^uint32(last) % uint32(last+1))
	}
	return ^last % (last + 1)
}
