package main

import (
	"ndops/native/kernel"
	"ndops/native/kernel/philox"
	"ndops/native/vec"
	"ndops/native/vec/ir"
)

// Each of the cipher's four words sits in the low half of a 64-bit lane, where a product needs no rearranging.
// The high halves hold rubbish, which nothing reads.
type block [4]vec.Value

func writeWords(w writer) {
	w.Printf("table", `// Words writes one word for each of N positions to Data[0], from the position First, which is a multiple of 4.
// Scalars holds the key, the word's number and the attempt. It may write on up to a multiple of philox.Granule.
//
// It also prefetches 4·N bytes from each of Data[1] and Data[2], which may be any address: the cipher reads no memory,
// so it can hide the cache misses of the kernel that follows.
var Words = %s
`, w.Kernel(w.file, "words", words))
	w.Printf("table", `
// PrefetchListed asks for Step[1] bytes at Data[1] + i·First, for each of the N int64s i at Data[0]. N is at least 1.
var PrefetchListed = %s
`, w.Kernel(w.file, "prefetchListed", prefetchListed))
	w.one("WordsAt", "uint64 positions to their words, with the Scalars of Words", wordsAt)
	w.one("Join", "two words to a uint64 pair", func(o *operands) { o.out(o.bits(vec.U64)) })
}

// schedule gives each round its two keys.
func schedule(key vec.Value) (keys [philox.Rounds][2]vec.Value) {
	keys[0] = [2]vec.Value{key, key.Shr(32)}
	for i := 1; i < len(keys); i++ {
		keys[i] = [2]vec.Value{keys[i-1][0].Add(philox.Bump0), keys[i-1][1].Add(philox.Bump1)}
	}
	return keys
}

func (x block) round(key [2]vec.Value) block {
	p0, p1 := x[0].Mul32(philox.Multiplier0), x[2].Mul32(philox.Multiplier1)
	return block{highHalf(p1).Xor3(x[1], key[0]), p1, highHalf(p0).Xor3(x[3], key[1]), p0}
}

// highHalf shuffles, since a shift would wait for the multipliers' ports.
func highHalf(v vec.Value) vec.Value {
	if v.Lanes() <= 1 {
		return v.Shr(32)
	}
	return v.View(vec.U32).Reorder(func(lane int) int { return lane ^ 1 }).View(vec.U64)
}

func wordsAt(o *operands) {
	position := o.in(vec.U64)
	x := block{position.Shr(2), position.Shr(34), o.Scalar(1, vec.U64), o.Scalar(2, vec.U64)}
	for _, key := range schedule(o.Scalar(0, vec.U64)) {
		x = x.round(key)
	}
	even := position.And(1).Equal(0)
	o.out(position.And(2).Equal(0).Select(even.Select(x[0], x[1]), even.Select(x[2], x[3])).Convert(vec.U32))
}

// words works on several vectors of blocks at once, to hide the latency of a round.
func words(g *vec.Graph) {
	g = g.Full(vec.U64)
	args := vec.ArgumentsOf[kernel.Args](g)
	scalar := func(i int) vec.Value { return args.Lanes(g, vec.U64, "Scalars", i) }
	blocks, blockBytes := make([]block, min(g.Lanes, g.Target.Registers/8)), 16*g.Lanes
	keys := schedule(scalar(0))
	// The even lanes take the first half of the positions, which lets store keep within blocks of a vector.
	position := args.Lanes(g, vec.U64, "First").Add(g.Listed(vec.U64, func(lane int) uint64 { return uint64(4 * (lane/2 + lane%2*g.Lanes/2)) })).Var()
	offset := g.Word(0).Var()
	at := func(data, bytes int) vec.Address { return args.Word("Data", data).Index(offset, 1).Offset(bytes) }
	g.While(offset.Less(args.Word("N").Mul(4)), func() {
		for i := range blocks {
			blocks[i] = block{position.Shr(2), position.Shr(34), scalar(1), scalar(2)}
			position.Set(position.Add(4 * g.Lanes))
		}
		for round, key := range keys {
			if line := vec.CacheLine * round; line < len(blocks)*blockBytes {
				g.PrefetchFar(at(1, line))
				g.PrefetchFar(at(2, line))
			}
			for i := range blocks {
				blocks[i] = blocks[i].round(key)
			}
		}
		for i, x := range blocks {
			x.store(at(0, i*blockBytes))
		}
		offset.Advance(len(blocks) * blockBytes)
	})
}

func prefetchListed(g *vec.Graph) {
	args := vec.ArgumentsOf[kernel.Args](g)
	if !g.Target.Has(ir.Prefetch, vec.U8, vec.U8) {
		return
	}
	list := args.Word("Data", 0).Var()
	g.Times(args.Word("N"), func() {
		start := g.LoadWord(vec.I64, list.At(0)).Mul(args.Word("First")).Add(args.Word("Data", 1))
		end, place := start.Add(args.Word("Step", 1)), start.And(-vec.CacheLine).Var()
		g.DoWhile(func() vec.Condition {
			g.PrefetchFar(place.At(0))
			place.Advance(vec.CacheLine)
			return place.Less(end)
		})
		list.Advance(8)
	})
}

// store writes the four words of each lane one after another.
func (x block) store(to vec.Address) {
	if x[0].Lanes() == 1 {
		for i, word := range x {
			word.Convert(vec.U32).Store(to.Offset(4 * i))
		}
		return
	}
	// alternate takes the even or the odd words of each block of a, and then those of b.
	alternate := func(a, b vec.Value, odd int) vec.Value {
		a, b = a.View(vec.U32), b.View(vec.U32)
		return a.Shuffle(b, a.Lanes(), func(i int) int { return i/2%2*a.Lanes() + i&^3 + i%2*2 + odd })
	}
	front, back := alternate(x[0], x[1], 0), alternate(x[2], x[3], 0)
	alternate(front, back, 0).Store(to)
	alternate(front, back, 1).Store(to.Offset(4 * front.Lanes()))
}
