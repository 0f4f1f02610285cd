package main

import (
	"math"

	"ndops/native/vec"
)

// Counts with a mean below searchLimit come from a search, and the others from a rejection method.
// Each kernel refuses the elements that belong to another.
const (
	searchLimit = 10
	quickSteps  = 16 // enough for most draws, which leaves few to the whole search
	searchSteps = 47 // beyond them lies less than 2⁻⁵⁵ of the probability
)

func writeDiscrete(w writer) {
	const bounds = "low, the greatest offset and Lemire's threshold to an attempt"
	w.one("NarrowInteger", "a word, "+bounds+", for offsets below 2³²", narrowInteger)
	w.one("WideInteger", "a pair, "+bounds+", for greater offsets", wideInteger)
	w.Printf("table", "\n// SearchLimit is the mean from which a count comes from the Large kernel.\nconst SearchLimit = %d\n", searchLimit)
	w.one("QuickPoisson", "as SmallPoisson does, but refuses the higher counts", func(o *operands) { smallPoisson(o, quickSteps) })
	w.one("SmallPoisson", "a pair and a mean to an attempt", func(o *operands) { smallPoisson(o, searchSteps) })
	w.one("LargePoisson", "a pair, a word and a mean to an attempt", largePoisson)
	w.one("QuickBinomial", "as SmallBinomial does, but refuses the higher counts", func(o *operands) { smallBinomial(o, quickSteps) })
	w.one("SmallBinomial", "a pair, int64 n and p to an attempt", func(o *operands) { smallBinomial(o, searchSteps) })
	w.one("LargeBinomial", "a pair, a word, int64 n and p to an attempt", largeBinomial)
}

const low32 = math.MaxUint32

// narrowInteger is the method of Lemire (2019): the high half of word·range, unless the low half is under the threshold.
func narrowInteger(o *operands) {
	word, low, last, threshold := o.in(vec.U32).Convert(vec.U64), o.in(vec.U64), o.in(vec.U64), o.in(vec.U64)
	product := word.Mul32(last).Add(word)
	o.attempt(product.Shr(32).Add(low), product.And(low32).GreaterEqual(threshold).And(last.Shr(32).Equal(0)))
}

// wideInteger forms the 128 bits of pair·(last + 1) from four products.
func wideInteger(o *operands) {
	pair, low, last, threshold := o.in(vec.U64), o.in(vec.U64), o.in(vec.U64), o.in(vec.U64)
	upper, lower := pair.Shr(32), pair.And(low32)
	first := lower.Mul32(last).Add(lower)
	second := upper.Mul32(last).Add(upper).Add(first.Shr(32))
	third := lower.Mul32(last.Shr(32)).Add(second.And(low32))
	high := upper.Mul32(last.Shr(32)).Add(second.Shr(32)).Add(third.Shr(32))
	o.attempt(high.Add(low), third.Shl(32).Or(first.And(low32)).GreaterEqual(threshold).And(last.Shr(32).NotEqual(0)))
}

// search is the least k at which the probabilities add up to u. ratio gives P(k)/P(k − 1) from 1/k.
func search(steps int, u, first vec.Value, ratio func(inverse float64) vec.Value) vec.Value {
	term, sum, count := first, first, u.Graph().Const(vec.I64, 0)
	for k := 1; k <= steps; k++ {
		count = sum.Less(u).Select(k, count)
		term = term.Mul(ratio(1 / float64(k)))
		sum = sum.Add(term)
	}
	return count
}

func smallPoisson(o *operands, steps int) {
	u, mean := open(o.in(vec.U64)), o.in(vec.F64)
	k := search(steps, u, exp(mean.Neg()), func(inverse float64) vec.Value { return mean.Mul(inverse) })
	o.attempt(k, k.Less(steps).And(mean.Less(searchLimit)))
}

// rarer is the lesser of p and 1 − p. The binomial methods count that outcome.
func rarer(p vec.Value) vec.Value { return p.Min(p.Const(1).Sub(p)) }

func successes(k, trials, p vec.Value) vec.Value { return p.Greater(0.5).Select(trials.Sub(k), k) }

func smallBinomial(o *operands, steps int) {
	u, trials, given := open(o.in(vec.U64)), o.in(vec.I64), o.in(vec.F64)
	n, p := trials.Convert(vec.F64), rarer(given)
	q := p.Const(1).Sub(p)
	odds := p.Div(q)
	most := n.MulAdd(odds, odds)
	k := search(steps, u, exp(n.Mul(logNear(q, p.Neg()))), func(inverse float64) vec.Value { return most.MulSub(inverse, odds) })
	o.attempt(successes(k, trials, given), k.Less(steps).And(k.LessEqual(trials)).And(n.Mul(p).Less(searchLimit)))
}

// logMass is log(√(2π·mean)·P(k)) for a Poisson count k, given also excess = k − mean.
// Its terms are only as large as the excess, so it keeps its accuracy for any mean.
func logMass(k, excess, mean vec.Value) vec.Value {
	next, gap := k.Add(1), excess.Add(1)
	inverse := next.Const(1).Div(next)
	series := inverse.Mul(inverse).Polynomial(1.0/12, -1.0/360, 1.0/1260, -1.0/1680).Mul(inverse)
	stirling := k.Less(len(stirlingErrors)).Select(small(k).Lookup(stirlingErrors...), series)
	return k.Add(0.5).MulAdd(logNear(mean.Mul(inverse), gap.Mul(inverse).Neg()), gap.Sub(stirling))
}

// hat is the transformation of Hörmann (1993). It gives a candidate's distance from the centre,
// and v times the height of the hat there.
func hat(u, v, a, b vec.Value) (distance, height vec.Value) {
	u = u.Sub(0.5)
	inverse := u.Const(1).Div(u.Const(0.5).Sub(u.Abs()))
	slope := a.Mul(inverse)
	return slope.MulAdd(2, b).Mul(u), v.Div(slope.MulAdd(inverse, b))
}

// largePoisson is Hörmann's PTRS. Counts are kept as offsets from the mean's whole part, so that they stay exact past 2⁵³.
func largePoisson(o *operands) {
	u, v, mean := open(o.in(vec.U64)), open(o.in(vec.U32)), o.in(vec.F64)
	deviation := mean.Sqrt()
	b := deviation.MulAdd(2.53, 0.931)
	// The published hat dips up to 0.6% below the probabilities, near a mean of 14, so it is raised by 1%.
	area := b.Const(1.1328).Div(b.Sub(3.4)).Add(1.1239).Mul(deviation).Mul(1.01 * math.Sqrt2 * math.SqrtPi)
	distance, height := hat(u, v.Mul(area), b.MulAdd(0.02483, -0.059), b)
	level, whole := log(height), mean.Floor()
	fraction := mean.Sub(whole)
	offset := distance.Add(fraction.Add(0.43)).Floor()
	k := whole.Add(offset)
	accepted := level.LessEqual(logMass(k, offset.Sub(fraction), mean)).And(k.GreaterEqual(0)).And(mean.GreaterEqual(searchLimit))
	o.attempt(whole.Convert(vec.I64).Add(small(offset)), accepted)
}

// largeBinomial is Hörmann's BTRS. A binomial probability is proportional to the product of two
// Poisson ones, of the successes and of the failures.
func largeBinomial(o *operands) {
	u, v, trials, given := open(o.in(vec.U64)), open(o.in(vec.U32)), o.in(vec.I64), o.in(vec.F64)
	n, p := trials.Convert(vec.F64), rarer(given)
	mean := n.Mul(p)
	deviation := mean.NegMulAdd(p, mean).Sqrt()
	b := deviation.MulAdd(2.53, 1.15)
	area := b.Const(5.1).Div(b).Add(2.83).Mul(deviation)
	distance, height := hat(u, v.Mul(area), p.MulAdd(0.01, b.MulAdd(0.0248, -0.0873)), b)
	level, whole := log(height), mean.Floor()
	fraction := mean.Sub(whole)
	offset, mode := distance.Add(fraction.Add(0.5)).Floor(), fraction.Add(p).Floor()
	// The draw and its bounds come first, which frees the registers that AVX2 needs below.
	draw := successes(whole.Convert(vec.I64).Add(small(offset)), trials, given)
	k := whole.Add(offset)
	level = k.GreaterEqual(0).And(k.LessEqual(n)).And(mean.GreaterEqual(searchLimit)).Select(level, math.NaN())
	atMode, modeExcess, excess := whole.Add(mode), mode.Sub(fraction), offset.Sub(fraction)
	level = level.Add(logMass(atMode, modeExcess, mean))
	level = level.Add(logMass(n.Sub(atMode), modeExcess.Neg(), n.Sub(mean)))
	level = level.Sub(logMass(k, excess, mean))
	o.attempt(draw, level.LessEqual(logMass(n.Sub(k), excess.Neg(), n.Sub(mean))))
}
