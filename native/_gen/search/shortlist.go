package main

import (
	"math"

	"ndops/native/kernel/search/abi"
	"ndops/native/vec"
)

func filter(g *vec.Graph, t vec.Type) {
	args := vec.ArgumentsOf[abi.Filter](g)
	first, scales, hits, row := args.Word("X").Var(), args.Word("Scales").Var(), args.Now("Hits").Var(), g.Word(0).Var()
	limitStride := args.Word("LimitStep").Mul(g.Lanes)
	g.Times(args.Word("Rows"), func() {
		x, limits, position, scale := first.Var(), args.Word("Limits").Var(), row.Var(), g.Broadcast(t, scales.At(0))
		g.Over(args.Word("N"), func(part vec.Part) {
			within := part.Load(t, x.At(0)).Mul(scale).Greater(g.Load(t, limits.At(0))).Not()
			if !part.IsWhole() {
				within = within.And(part.Mask(t))
			}
			found := within.LaneBits().Var()
			g.While(found.NotEqual(0), func() {
				found.TrailingZeros().Add(position).Store(vec.U32, hits.At(0))
				hits.Advance(4)
				found.Set(found.And(found.Sub(1)))
			})
			x.Advance(g.Lanes * t.Size())
			limits.Advance(limitStride)
			position.Advance(g.Lanes)
		})
		first.Advance(args.Word("XRow"))
		scales.Advance(t.Size())
		row.Advance(1 << 16)
	})
	hits.Store(vec.I64, args.At("Hits"))
}

// bound has a group for each lane of some vectors.
func bound(g *vec.Graph, t vec.Type, groups int) {
	args, vectorBytes := vec.ArgumentsOf[abi.Bound](g), g.Lanes*t.Size()
	x, scale, minima := args.Word("X").Var(), args.Float(g, t, "Scale"), g.Filled(groups/g.Lanes, t, math.Inf(1))
	g.Steps(args.Word("N").Var(), groups, func() {
		for i, least := range minima {
			least.Set(g.Load(t, x.At(i*vectorBytes)).Mul(scale).Min(least)) // a NaN leaves it
		}
		x.Advance(groups * t.Size())
	})

	// Each lane counts the minima that do not exceed its own.
	ranks, other := g.Filled(len(minima), t.Signed(), 0), args.Pointer("Minima").Var()
	for i, least := range minima {
		least.Store(other.At(i * vectorBytes))
	}
	g.Times(groups, func() {
		v := g.Broadcast(t, other.At(0))
		for i, least := range minima {
			ranks[i].Set(ranks[i].Add(v.LessEqual(least).Indicator(t.Signed())))
		}
		other.Advance(t.Size())
	})

	value := g.Const(t, math.Inf(1))
	for i, least := range minima {
		value = ranks[i].Less(args.Lanes(g, t.Signed(), "K")).Select(value, least.Min(value))
	}
	value.Across(vec.Value.Min).Convert(vec.F64).Store(args.At("Value"))
}

func centre(g *vec.Graph, t vec.Type) {
	args := vec.ArgumentsOf[abi.Centre](g)
	from, to, norms := args.Word("From").Var(), args.Word("To").Var(), args.Word("Norms").Var()
	g.Times(args.Word("Count"), func() {
		done, sums := g.Word(0).Var(), g.Filled(2, vec.F32, 0)
		g.OverBy(len(sums), args.Word("K"), func(part vec.Part, i int) {
			at := func(row vec.Word, size int) vec.Address { return row.Index(done, size).Offset(i * g.Lanes * size) }
			x := part.Load(t, at(from.Word, t.Size())).Sub(part.Load(t, at(args.Word("Origin"), t.Size()))).Convert(vec.F32)
			x.Store(at(to.Word, 4))
			sums[i].Set(sums[i].AddProduct(x, x))
		}, func(elements int) { done.Advance(elements) })
		sums[0].Add(sums[1]).Across(vec.Value.Add).Store(norms.At(0))
		norms.Advance(4)
		from.Advance(args.Word("FromRow"))
		to.Advance(args.Word("ToRow"))
	})
}
