package main

import (
	"ndops/native/kernel/conv/abi"
	"ndops/native/vec"
)

// A row is one of the Repeat rows of a Tile, which is a part of a vector.
type row struct {
	vec.Part
	entry vec.Word // the address of its abi.Row
}

func (r row) offset(name string) vec.Word { return r.LoadWord(vec.I64, at[abi.Row](r.entry, name)) }

func (k kernel) eachRow(body func(r row, to vec.Word)) {
	k.Last(k.args.Word("Last"), func(part vec.Part) {
		entry := k.args.Word("Rows").Var()
		k.Times(k.args.Word("Repeat"), func() {
			r := row{part, entry.Word}
			body(r, r.offset("To").Add(k.args.Word("To")))
			entry.Advance(sizeOf[abi.Row]())
		})
	})
}

func (k kernel) divide() {
	k.eachRow(func(r row, to vec.Word) {
		r.Store(r.Load(k.element, to.At(0)).Div(k.Broadcast(k.element, at[abi.Row](r.entry, "A"))), to.At(0))
	})
}

// tap is a step's B, as an integer of an element's size.
func (k kernel) tap(step vec.WordVar) vec.Value {
	return k.Broadcast(k.element.Signed(), at[abi.Step](step.Word, "B"))
}

func (k kernel) largest() {
	k.eachRow(func(r row, to vec.Word) {
		k.fetch()
		step, a := k.args.Word("Steps").Var(), r.offset("A").Add(k.args.Word("A"))
		load := func() vec.Value { return k.Load(k.element, a.Index(k.stepField(step, "A"), 1)) }
		best, winner := load().Var(), k.tap(step).Var()
		step.Advance(sizeOf[abi.Step]())
		k.If(step.NotEqual(k.args.Word("StepsEnd")), func() {
			k.eachStep(step, func() {
				value := load()
				wins := value.Greater(best).Or(value.IsNaN())
				best.Set(wins.Select(value, best))
				winner.Set(wins.Select(k.tap(step), winner))
			})
		})
		r.Store(best.Value, to.At(0))
		k.If(k.args.Word("Start").NotEqual(0), func() { r.Store(winner.Value, k.args.Word("Start").Index(r.offset("To"), 1)) })
	})
}

func (k kernel) route() {
	k.eachRow(func(r row, to vec.Word) {
		offset, step := r.offset("A"), k.args.Word("Steps").Var()
		gradient, winner := k.Load(k.element, k.args.Word("A").Index(offset, 1)), k.Load(k.element.Signed(), k.args.Word("Start").Index(offset, 1))
		spare := k.args.Pointer("Spare")
		k.eachStep(step, func() {
			won, place := winner.Equal(k.tap(step)), to.Add(k.stepField(step, "A"))
			if !r.IsWhole() {
				won = won.And(r.Mask(k.element))
			} else if !k.Target.CheapParts {
				// This does without masks. A step that wins no lane may lie in the padding, so its zeros go elsewhere.
				place = won.Any().Select(place, spare)
				won.Select(gradient, 0).Add(k.Load(k.element, place.At(0))).Store(place.At(0))
				return
			}
			won.LoadWhere(k.element, place.At(0)).Add(gradient).StoreWhere(won, place.At(0))
		})
	})
}

func axpy(g *vec.Graph, t vec.Type) {
	term, count, n := g.Param("terms", "uintptr").Var(), g.Param("count", "int"), g.Param("n", "int")
	whole := n.And(-g.Lanes)
	rest := g.First(n.Sub(whole))
	field := func(name string) vec.Word { return g.LoadWord(vec.I64, at[abi.Term](term.Word, name)) }
	g.Times(count, func() {
		factor, step := g.Broadcast(t, at[abi.Term](term.Word, "Factor")), field("Steps").Var()
		g.DoWhile(func() vec.Condition {
			to := field("To").Add(g.LoadWord(vec.I64, at[abi.Step](step.Word, "A")))
			from := field("From").Add(g.LoadWord(vec.I64, at[abi.Step](step.Word, "B")))
			i := g.Word(0).Var()
			update := func(part vec.Part) {
				target := to.Index(i, t.Size())
				part.Store(part.Load(t, target).AddProduct(factor, part.Load(t, from.Index(i, t.Size()))), target)
			}
			g.While(i.NotEqual(whole), func() {
				update(g.Whole())
				i.Advance(g.Lanes)
			})
			g.If(whole.NotEqual(n), func() { update(rest) })
			step.Advance(sizeOf[abi.Step]())
			return step.NotEqual(field("StepsEnd"))
		})
		term.Advance(sizeOf[abi.Term]())
	})
}
