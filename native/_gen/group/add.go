package main

import (
	"math"
	"slices"

	"ndops/native/catalogue"
	"ndops/native/kernel/group/abi"
	"ndops/native/vec"
)

// streamAhead is how many bytes early labels and values are asked for.
const streamAhead = 2048

func locate(g *vec.Graph) {
	g = g.Full(vec.I64)
	args, at, greatest := vec.ArgumentsOf[abi.Labels](g), g.Word(0).Var(), g.Const(vec.I64, -1).Var()
	g.Over(args.Word("N"), func(part vec.Part) {
		g.Prefetch(args.Word("Later", 0).Index(at, 1))
		g.Prefetch(args.Word("Later", 1).Index(at, 1))
		label := part.Select(part.Load(vec.I64, args.Word("Labels").Index(at, 1)), -1).Max(-1)
		greatest.Set(greatest.Max(label))
		part.Store(label.Mul(args.Lanes(g, vec.I64, "RecordBytes")), args.Word("Offsets").Index(at, 1))
		at.Advance(8 * g.Lanes)
	})
	g.If(greatest.GreaterEqual(args.Lanes(g, vec.I64, "Groups")).Any(), func() { g.Word(1).Store(vec.I64, args.At("Flag")) })
}

func keepShare(g *vec.Graph) {
	g = g.Full(vec.I64)
	args, i, kept := vec.ArgumentsOf[abi.Share](g), g.Word(0).Var(), g.Word(0).Var()
	g.Over(args.Word("N"), func(part vec.Part) {
		labels, values := args.Word("Labels").Index(i, 8), args.Word("Values").Index(i, 8)
		g.Prefetch(labels.Offset(streamAhead))
		g.Prefetch(values.Offset(streamAhead))
		label := part.Select(part.Load(vec.I64, labels), -1).Sub(args.Lanes(g, vec.I64, "First"))
		own := label.Bits().Less(args.Lanes(g, vec.U64, "Groups"))
		label.Compress(own).Store(args.Word("KeptLabels").Index(kept, 8))
		part.Load(vec.U64, values).Compress(own).Store(args.Word("KeptValues").Index(kept, 8))
		kept.Advance(own.LaneBits().OnesCount())
		i.Advance(g.Lanes)
	})
	g.Return(kept)
}

// add is the kernel of a pass. It takes one element at a time, since neighbours may have the same label.
func (t *tabulation) add(g *vec.Graph, pass *catalogue.Pass, counts bool) {
	g = g.WithLanes(1)
	args, sums := vec.ArgumentsOf[abi.Table](g), sumsOf(pass) > 0
	step := vec.Record(g.Target, func(g *vec.Graph) {
		acc := pass.Start(g)
		for k := range acc {
			if acc[k] = g.State(pass.FirstSlot+k, acc[k].Type); sums {
				acc[k] = g.Const(vec.F64, math.Copysign(0, -1)) // so that the step gives its term
			}
		}
		for k, v := range pass.Step(g, acc) {
			g.SetState(pass.FirstSlot+k, v)
		}
	})
	// The index runs up to 0, from the ends of the arrays.
	end := func(field string) vec.WordVar { return args.Word(field).Add(args.Word("N").Mul(8)).Var() }
	table, offsets, values, i := args.Word("Table").Var(), end("Offsets"), end("Values"), args.Word("N").Neg().Var()
	take := func() vec.Condition {
		r := record{Graph: g, layout: t.layout, args: args, address: table.Index(g.LoadWord(vec.I64, offsets.Index(i, 8)), 1)}
		switch results := r.compute(step, values.Index(i, 8)); {
		case sums && counts:
			r.accumulate(t.countSlot, slices.Insert(results, 0, g.Const(vec.F64, 1)))
		case sums:
			r.accumulate(pass.FirstSlot, results)
		default:
			for k, v := range results {
				v.Store(r.slot(pass.FirstSlot + k))
			}
			if counts {
				r.count().Add(1).Store(r.slot(t.countSlot))
			}
		}
		i.Advance(1)
		return i.Less(0)
	}
	if g.Target.VectorBytes > 0 {
		g.If(args.Word("Later").NotEqual(0), func() {
			later := end("Later")
			g.DoWhile(func() vec.Condition {
				g.Prefetch(later.Index(i, 8))
				g.Prefetch(values.Index(i, 8).Offset(streamAhead))
				record := table.Index(g.LoadWord(vec.I64, offsets.Index(i, 8).Offset(8*abi.RecordsAhead)), 1)
				if g.Prefetch(record); vec.CacheLine%t.bytes() != 0 {
					g.Prefetch(record.Offset(8 * (t.losses + pass.FirstSlot + len(step.Results) - t.firstSlot - 1)))
				}
				return take()
			})
			g.Return()
		})
	}
	g.DoWhile(take)
}

// accumulate adds terms to the sums from a slot on, and keeps what that rounds off. One label may get any number of terms
// in a row, so nothing else would bound the error. Unlike in Kahan's form, a sum itself stays plain, and may be infinite.
func (r record) accumulate(slot int, terms []vec.Value) {
	losses := len(terms)
	if len(terms) == 2 && r.Target.Lanes(vec.F64) >= 2 {
		terms = []vec.Value{terms[0].Join(terms[1])}
	}
	for k, term := range terms {
		g := term.Graph()
		before := g.Load(vec.F64, r.slot(slot+k))
		after := before.Add(term)
		g.Load(vec.F64, r.loss(k-losses)).Add(term.Sub(after.Sub(before))).Store(r.loss(k - losses))
		after.Store(r.slot(slot + k))
	}
}
