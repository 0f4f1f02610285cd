package main

import (
	"slices"
	"unsafe"

	"ndops/native/kernel/group/abi"
	"ndops/native/vec"
)

func findGaps(g *vec.Graph) {
	g = g.Full(vec.U64)
	args, vectors := vec.ArgumentsOf[abi.Gaps](g), g.Unroll(4)
	column := g.Word(0).Var()
	g.DoWhile(func() vec.Condition {
		masks := vec.NewVars(slices.Repeat([]vec.Value{g.Const(vec.U64, 0)}, vectors)...)
		row, bit := args.Word("Deviations").Add(column).Var(), g.Const(vec.U64, 1).Var()
		g.Times(args.Word("N"), func() {
			for v, mask := range masks {
				mask.Set(g.Load(vec.U64, row.At(8*v*g.Lanes)).Equal(uint64(abi.Missing)).Select(mask.Or(bit), mask))
			}
			bit.Set(bit.Add(bit))
			row.Advance(args.Word("Step"))
		})
		for v, mask := range masks {
			mask.Store(args.Word("Masks").Index(column, 1).Offset(8 * v * g.Lanes))
		}
		column.Advance(8 * vectors * g.Lanes)
		return column.Less(args.Word("Columns").Mul(8))
	})
}

func addMoments(g *vec.Graph) {
	g = g.Full(vec.F64)
	args, vectors := vec.ArgumentsOf[abi.Moments](g), g.Unroll(4)
	for offset := 0; offset < int(unsafe.Sizeof(abi.Sums{})); offset += vec.CacheLine {
		g.Prefetch(args.Word("Totals").At(offset))
	}
	column := g.Word(0).Var()
	g.DoWhile(func() vec.Condition {
		sums := make([]vec.Vars, vectors)
		for v := range sums {
			zero := g.Const(vec.F64, 0)
			sums[v] = vec.NewVars(zero, zero, zero)
		}
		strip, i := args.Word("Deviations").Add(column), g.Word(0).Var()
		g.While(i.Less(args.Word("N")), func() {
			row := g.LoadWord(vec.I32, args.Word("Rows").Index(i, 4))
			g.Hot(func() {
				for v, s := range sums {
					d := g.Load(vec.F64, strip.Index(row, 1).Offset(8*v*g.Lanes))
					s[0].Set(d.Bits().Equal(uint64(abi.Missing)).Select(s[0], s[0].Add(1)))
					s[1].Set(s[1].Add(d))
					s[2].Set(s[2].AddProduct(d, d))
				}
			})
			i.Advance(1)
		})
		for v, s := range sums {
			for k, sum := range s {
				in := func(field string) vec.Address {
					return args.Word(field).Index(column, 1).Offset(8 * (k*abi.Strip + v*g.Lanes))
				}
				change := g.Load(vec.F64, in("Base")).Add(sum.Mul(args.Lanes(g, vec.F64, "Sign")))
				g.Load(vec.F64, in("Totals")).Add(change).Store(in("Totals"))
			}
		}
		column.Advance(8 * vectors * g.Lanes)
		return column.Less(args.Word("Columns").Mul(8))
	})
}
