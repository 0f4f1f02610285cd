package main

import (
	"ndops/native/kernel/order/abi"
	"ndops/native/vec"
)

// convert runs the loops of Encode and Decode. Prepare returns the step for one vector.
func (g keyed) convert(element vec.Type, prepare func(field func(string) vec.Value) func(part vec.Part, key, element vec.Address)) {
	code := vec.ArgumentsOf[abi.Code](g.Graph)
	keys, elements, rows, cols := g.address("keys").Var(), g.address("elements").Var(), g.integer("rows"), g.integer("cols")
	keyRow, keyVector, elementRow, ahead := g.integer("keyRow"), g.integer("keyVector"), g.integer("elementRow"), g.integer("ahead")
	step := prepare(func(name string) vec.Value { return code.Lanes(g.Graph, g.key, name) })
	g.Times(rows, func() {
		k, e := keys.Var(), elements.Var()
		g.Over(cols, func(part vec.Part) {
			g.Prefetch(e.Index(ahead, 1))
			step(part, k.At(0), e.At(0))
			k.Advance(keyVector)
			e.Advance(g.Lanes * element.Size())
		})
		g.Prefetch(e.Index(ahead, 1).Offset(-1)) // a row that is not aligned ends in one more cache line
		keys.Advance(keyRow)
		elements.Advance(elementRow)
	})
}

// reflect inverts the magnitude of negative floats, which then order as integers. It is its own inverse.
func reflect(v, magnitude vec.Value) vec.Value { return v.Xor(v.Shr(v.Type.Bits - 1).And(magnitude)) }

func encode(g keyed, element vec.Type) {
	g.convert(element, func(field func(string) vec.Value) func(vec.Part, vec.Address, vec.Address) {
		return func(part vec.Part, to, from vec.Address) {
			v := part.Load(element, from).Convert(g.key.Unsigned())
			if up := g.key.Bits - element.Bits; up > 0 {
				v = v.Shl(up)
			}
			v = reflect(v.As(g.key).Xor(field("Flip")), field("Magnitude")).Sub(field("Shift")).Min(field("Ceiling"))
			part.Store(v.Equal(field("MinusZero")).Select(field("Zero"), v), to)
		}
	})
}

func decode(g keyed, element vec.Type) {
	g.convert(element, func(field func(string) vec.Value) func(vec.Part, vec.Address, vec.Address) {
		return func(part vec.Part, from, to vec.Address) {
			v := reflect(part.Load(g.key, from).Add(field("Shift")), field("Magnitude")).Xor(field("Flip")).Bits()
			if up := g.key.Bits - element.Bits; up > 0 {
				v = v.Shr(up)
			}
			part.Store(v.Convert(element), to)
		}
	})
}

func pack(g keyed) {
	g.Graph = g.Full(vec.I64)
	words, keys, lines, n := g.address("words").Var(), g.address("keys").Var(), g.integer("lines"), g.integer("n")
	splat := func(name string) vec.Value { return g.Splat(vec.U64, g.integer(name)) }
	first, least, shift, indexBits := splat("first").Add(g.Iota(vec.U64)), splat("least"), splat("shift"), splat("indexBits")
	first = first.Xor(uint64(1) << 63)
	g.Times(lines, func() {
		index, i := first.Var(), g.Word(0).Var()
		g.Over(n, func(part vec.Part) {
			key := part.Load(g.key, keys.Index(i, g.key.Size())).Convert(vec.I64).Bits()
			part.Store(key.Sub(least).Shr(shift).Shl(indexBits).Xor(index), words.Index(i, 8))
			index.Set(index.Add(g.Lanes))
			i.Advance(g.Lanes)
		})
		words.Advance(n.Mul(8))
		keys.Advance(n.Mul(g.key.Size()))
	})
}

func mask(g keyed) {
	keys, n, kept := g.address("keys").Var(), g.integer("n"), g.Splat(g.key, g.integer("mask"))
	g.Over(n, func(part vec.Part) {
		part.Store(part.Load(g.key, keys.At(0)).And(kept), keys.At(0))
		keys.Advance(g.vectorBytes())
	})
}

func blend(g keyed) {
	lower, upper, weights, n := g.address("lower"), g.address("upper"), g.address("weights"), g.integer("n")
	i := g.Word(0).Var()
	g.DoWhile(func() vec.Condition {
		a, b, weight := g.Load(vec.F64, lower.Index(i, 8)), g.Load(vec.F64, upper.Index(i, 8)), g.Load(vec.F64, weights.Index(i, 8))
		between(a, b, weight).Store(lower.Index(i, 8))
		i.Advance(g.Lanes)
		return i.Less(n)
	})
}

// between measures from the nearer end, as NumPy does. Neither half may pass the correctly rounded middle, so the result
// never falls as the weight grows. Where a sum or a difference overflows, it is taken of halves.
func between(a, b, weight vec.Value) vec.Value {
	halfA, halfB, sum, gap := a.Mul(0.5), b.Mul(0.5), a.Add(b), b.Sub(a)
	middle := sum.IsFinite().Select(sum.Mul(0.5), halfA.Add(halfB))
	fits, early := gap.IsFinite(), weight.Less(0.5)
	share := early.Select(weight, weight.Sub(1))
	moved := fits.Select(gap, halfB.Sub(halfA)).Mul(fits.Select(share, share.Add(share)))
	inside := early.Select(a.Add(moved).Min(middle), b.Add(moved).Max(middle))
	inside = weight.NotEqual(0.5).And(middle.IsFinite()).Select(inside, middle)
	return weight.Equal(0).Or(a.Equal(b)).Select(a, inside)
}
