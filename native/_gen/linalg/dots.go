package main

import (
	"ndops/native/kernel/gemm/abi"
	"ndops/native/vec"
)

// dots is the kernel for a product with few columns, whose vectors run along K.
func dots(t vec.Type, rows, cols int) vec.Kernel {
	return func(g *vec.Graph) {
		args := vec.ArgumentsOf[abi.Dots](g)
		g.DoWhile(func() vec.Condition {
			var totals vec.Vars
			for _, sum := range products(g, args, t, rows, cols) {
				totals = append(totals, scale(args, sum.Across(vec.Value.Add)).Var())
			}
			eachOfC := func(visit func(total vec.Var, place vec.Address)) {
				c := args.Now("C")
				for i := range rows {
					for j, place := range vec.Rows(c, args.Word("CCol"), cols) {
						visit(totals[i*cols+j], place)
					}
					c = c.Add(args.Word("CRow"))
				}
			}
			ifBeta(g, args, func(add func(vec.Var, vec.Value)) {
				eachOfC(func(total vec.Var, place vec.Address) { add(total, g.WithLanes(1).Load(t, place)) })
			})
			eachOfC(func(total vec.Var, place vec.Address) { total.Store(place) })
			args.Advance("A", args.Word("ARow").Mul(rows))
			args.Advance("C", args.Word("CRow").Mul(rows))
			return args.Advance("Count", -1).Greater(0)
		})
	}
}

// products sums each row's products with each column, lane by lane.
func products(g *vec.Graph, args vec.Arguments, t vec.Type, rows, cols int) vec.Vars {
	sums, a, b := g.Filled(rows*cols, t, 0), args.Now("A").Var(), args.Word("B").Var()
	ofA, ofB := vec.Rows(a.Word, args.Word("ARow"), rows), vec.Rows(b.Word, args.Word("BCol"), cols)
	// With one column the kernel only waits for A, so it asks for the next block as it goes.
	// Two blocks of long rows would not fit in the first-level cache, so it then looks along the rows.
	const longRow, along = 4096, 512
	below := a.Add(args.Word("K").Greater(longRow/t.Size()).Select(along, args.Word("ARow").Mul(rows))).Var()
	later := vec.Rows(below.Word, args.Word("ARow"), rows)
	g.Over(args.Word("K"), func(part vec.Part) {
		var columns []vec.Value
		for _, place := range ofB {
			columns = append(columns, part.Load(t, place))
		}
		for i, place := range ofA {
			row := part.Load(t, place)
			for j, column := range columns {
				sums[i*cols+j].Set(sums[i*cols+j].AddProduct(row, column))
			}
			if cols == 1 && rows > 1 && part.IsWhole() {
				g.Prefetch(later[i])
			}
		}
		for _, pointer := range []vec.WordVar{a, b, below} {
			pointer.Advance(g.Lanes * t.Size())
		}
	})
	return sums
}
