package main

import (
	"ndops/native/kernel/group/abi"
	"ndops/native/vec"
)

// rowsAhead is how many rows early the start of a row is asked for. The processor cannot guess where it lies.
const rowsAhead = 8

func copyRows(g *vec.Graph) {
	if g = g.Full(vec.U32); g.Lanes == 1 {
		g.Decline() // Go's own copy is quicker
		return
	}
	args := vec.ArgumentsOf[abi.Rows](g)
	row := func(i vec.Word) vec.Word {
		index := g.LoadWord(vec.I64, args.Word("Indices").Index(i, 8))
		return args.Word("From").Add(index.Add(index.Shr(63).And(args.Word("Length"))).Mul(args.Word("FromStep")))
	}
	bytes, last := 4*g.Lanes, args.Word("N").Sub(1)
	whole := args.Word("Bytes").Sub(1).And(-bytes)
	tail := g.First(args.Word("Bytes").Sub(whole).Shr(2))
	i, to := g.Word(0).Var(), args.Word("To").Var()
	g.DoWhile(func() vec.Condition {
		from, later, at := row(i.Word), row(i.Add(rowsAhead).Min(last)), g.Word(0).Var()
		g.While(at.Less(whole), func() {
			g.Prefetch(later.Index(at, 1))
			g.Load(vec.U32, from.Index(at, 1)).Store(to.Index(at, 1))
			at.Advance(bytes)
		})
		g.Prefetch(later.Index(whole, 1))
		g.Prefetch(later.Index(args.Word("Bytes"), 1).Offset(-1))
		tail.Store(tail.Load(vec.U32, from.Index(whole, 1)), to.Index(whole, 1))
		to.Advance(args.Word("ToStep"))
		i.Advance(1)
		return i.LessEqual(last)
	})
}
