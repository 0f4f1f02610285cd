package main

import (
	"ndops/native/vec"
	"ndops/native/vec/ir"
)

// A splitter writes keys to both ends of a gap: those below a pivot at its start, and the others at its end.
// It writes whole vectors, whose other lanes fall in the gap and are overwritten later.
type splitter struct {
	keyed
	pivot      vec.Value
	start, end vec.WordVar
}

// write stores the lanes of the mask at the start, where so many count, and the others at the end.
func (s splitter) write(v, mask vec.Value, counting vec.Word) {
	v = v.Separate(mask)
	v.Store(s.start.At(0))
	v.Store(s.end.At(-s.vectorBytes()))
	s.start.Advance(counting.Mul(s.key.Size()))
	s.end.Advance(count(mask).Mul(s.key.Size()).Sub(s.vectorBytes()))
}

func count(mask vec.Value) vec.Word { return mask.LaneBits().OnesCount() }

func (s splitter) split(v vec.Value) {
	below := v.Less(s.pivot)
	s.write(v, below, count(below))
}

// loadRows reads consecutive vectors.
func (g keyed) loadRows(from vec.Word, rows int) (vectors []vec.Value) {
	for i := range rows {
		vectors = append(vectors, g.Load(g.key, from.At(i*g.vectorBytes())))
	}
	return vectors
}

const prefetchedBytes = 2048

// partition works in place. It sets a block from each end aside in registers, and always reads the next block from
// the end that has less room, so that no write lands on keys that are still unread.
func partition(g keyed) {
	keys, n := g.address("keys"), g.integer("n")
	rows, size := networkRows(g.Target)/2, g.key.Size()
	block, end := rows*g.vectorBytes(), keys.Add(n.Mul(size))
	s := splitter{g, g.Splat(g.key, g.integer("pivot")), keys.Var(), end.Var()}
	front, back := keys.Add(block).Var(), end.Sub(block).Var() // of the unread keys
	held := append(g.loadRows(keys, rows), g.loadRows(back.Word, rows)...)

	left := n.Sub(2 * rows * g.Lanes).Var()
	g.Steps(left, rows*g.Lanes, func() {
		// A branch lets the processor read ahead, before it has counted the keys of the last block.
		from, ahead := front.Var(), front.Add(prefetchedBytes).Var()
		g.IfElse(front.Sub(s.start).Less(block), func() { front.Advance(block) }, func() {
			back.Advance(-block)
			from.Set(back)
			ahead.Set(back.Sub(prefetchedBytes))
		})
		for line := 0; line < block; line += vec.CacheLine {
			g.Prefetch(ahead.At(line))
		}
		for _, v := range g.loadRows(from.Word, rows) {
			s.split(v)
		}
	})

	// Under a block is left. Lanes past it follow the keys that go to the start, and do not count.
	rest := g.Splat(g.key, left.Word)
	for i, v := range g.loadRows(front.Word, rows) {
		valid, below := g.Iota(g.key).Less(rest.Sub(i*g.Lanes)), v.Less(s.pivot)
		s.write(v, below.Or(valid.Not()), count(below.And(valid)))
	}
	for _, v := range held {
		s.split(v)
	}
	g.Return(s.start.Sub(keys).Shr(log2(size)))
}

func swap(g keyed) {
	a, b := g.address("a").Var(), g.address("b").Var()
	g.Over(g.integer("n"), func(part vec.Part) {
		x, y := part.Load(g.key, a.At(0)), part.Load(g.key, b.At(0))
		part.Store(y, a.At(0))
		part.Store(x, b.At(0))
		a.Advance(g.vectorBytes())
		b.Advance(g.vectorBytes())
	})
}

func countAbove(g keyed) {
	keys, n, limit := g.address("keys").Var(), g.integer("n"), g.Splat(g.key, g.integer("limit"))
	total := g.Word(0).Var()
	g.Over(n, func(part vec.Part) {
		total.Advance(count(part.Select(part.Load(g.key, keys.At(0)), limit).Greater(limit)))
		keys.Advance(g.vectorBytes())
	})
	g.Return(total)
}

func least(g keyed) {
	keys, n, flip := g.address("keys").Var(), g.integer("n"), g.Splat(g.key, g.integer("flip"))
	lowest := g.Bits(g.key, g.key.Ones()>>1).Var()
	g.Over(n, func(part vec.Part) {
		lowest.Set(lowest.Min(part.Select(part.Load(g.key, keys.At(0)).Xor(flip), lowest)))
		keys.Advance(g.vectorBytes())
	})
	g.Return(lowest.Across(vec.Value.Min).FirstWord())
}

func fetch(g keyed) {
	words, n, mask, keys, size := g.address("words").Var(), g.integer("n"), g.integer("mask"), g.address("keys"), g.integer("size")
	if g.Target.Has(ir.Prefetch, vec.U8, vec.U8) {
		g.Times(n, func() {
			g.Prefetch(keys.Index(g.LoadWord(vec.I64, words.At(0)).And(mask).Mul(size), 1))
			words.Advance(8)
		})
	}
}

// firstPair returns the first place at which a key and the next pass a test.
func (g keyed) firstPair(keys, n vec.Word, test func(key, next vec.Value) vec.Value) {
	i, pairs := g.Word(0).Var(), n.Sub(1)
	g.Over(pairs, func(part vec.Part) {
		at := keys.Index(i, g.key.Size())
		found := test(part.Load(g.key, at), part.Load(g.key, at.Offset(g.key.Size())))
		g.If(found.Any(), func() { g.Return(i.Add(found.LaneBits().TrailingZeros()).Min(pairs)) })
		i.Advance(g.Lanes)
	})
	g.Return(pairs)
}

func firstTie(g keyed) {
	keys, n, mask := g.address("keys"), g.integer("n"), g.Splat(g.key, g.integer("mask"))
	g.firstPair(keys, n, func(key, next vec.Value) vec.Value { return key.Xor(next).And(mask).Equal(0) })
}

func firstDescent(g keyed) {
	g.firstPair(g.address("keys"), g.integer("n"), func(key, next vec.Value) vec.Value { return next.Less(key) })
}

// search takes all keys through one step before the next, so that their cache misses overlap.
func search(g keyed) {
	counts, keys, n := g.address("counts"), g.address("keys"), g.integer("n")
	table, left, orEqual := g.address("table"), g.integer("length").Var(), g.Splat(g.key, g.integer("orEqual"))
	each := func(body func(count, key vec.Address)) {
		i := g.Word(0).Var()
		g.DoWhile(func() vec.Condition {
			body(counts.Index(i, g.key.Size()), keys.Index(i, g.key.Size()))
			i.Advance(g.Lanes)
			return i.Less(n)
		})
	}
	each(func(count, _ vec.Address) { g.Const(g.key, 0).Store(count) })
	g.DoWhile(func() vec.Condition {
		half := left.Shr(1).Max(1)
		step, probed := g.Splat(g.key, half), table.Add(half.Sub(1).Mul(g.key.Size()))
		stepIfEqual := step.And(orEqual.Neg())
		each(func(count, at vec.Address) {
			passed, key := g.Load(g.key, count), g.Load(g.key, at)
			probe := passed.Gather(g.key, probed)
			passed.Add(probe.Less(key).Select(step, probe.Equal(key).Select(stepIfEqual, 0))).Store(count)
		})
		left.Set(left.Sub(half))
		return left.Greater(0)
	})
}
