package main

import (
	"ndops/native/kernel/search/abi"
	"ndops/native/vec"
)

// keyOf turns floats into signed integers in the same order, with both zeros equal and NaN the least.
func keyOf(x vec.Value) vec.Value {
	t := x.Type.Signed()
	bits := x.IsNaN().Select(-1, x.Add(0).As(t)) // the next step makes all ones the least integer
	return bits.Xor(bits.Less(0).Select(bits.Const(t.Ones()>>1), 0))
}

// ranks is an insertion sort with a column in each lane, of which only K places are kept. The keys
// take the place of the rows that have been read.
func ranks(g *vec.Graph, float vec.Type) {
	args, t := vec.ArgumentsOf[abi.Ranks](g), float.Signed()
	row, this, number := args.Word("Row"), g.Word(0).Var(), g.Const(t, 0).Var()
	most := args.Word("K").Mul(row)
	g.Times(args.Word("N"), func() {
		filled, x, order := this.Min(most), args.Word("X").Var(), args.Word("Order").Var()
		g.Steps(args.Word("Cols").Add(g.Lanes-1).Var(), g.Lanes, func() {
			key, place := g.Load(t, x.Index(this, 1)).Xor(args.Lanes(g, t, "Flip")).Var(), g.Word(0).Var()
			g.If(args.Word("Integers").Equal(0), func() { key.Set(keyOf(key.As(float))) })
			carried, lists := vec.NewVars(key.Value, number.Value), []vec.Address{x.Index(place, 1), order.Index(place, 1)}
			g.While(place.Less(filled), func() {
				old := []vec.Value{g.Load(t, lists[0]), g.Load(t, lists[1])}
				beats := key.Greater(old[0])
				for i, list := range lists {
					beats.Select(carried[i], old[i]).Store(list)
					carried[i].Set(beats.Select(old[i], carried[i]))
				}
				place.Advance(row)
			})
			for i, list := range lists {
				carried[i].Store(list)
			}
			x.Advance(g.Lanes * t.Size())
			order.Advance(g.Lanes * t.Size())
		})
		number.Set(number.Add(1))
		this.Advance(row)
	})
}
