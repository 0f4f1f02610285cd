package main

import (
	"ndops/native/kernel/gemm/abi"
	"ndops/native/vec"
)

func zeros(g *vec.Graph, t vec.Type, count int) (sums vec.Vars) {
	for range count {
		sums = append(sums, g.Const(t, 0).Var())
	}
	return sums
}

// step moves an address in the arguments on.
func step(g *vec.Graph, args vec.Arguments, name string, by vec.Word) {
	g.LoadWord(vec.I64, args.At(name)).Add(by).Store(vec.I64, args.At(name))
}

// tile keeps rows × width vectors of C in registers, and adds K outer products to them.
func tile(g *vec.Graph, t vec.Type, rows, width int) {
	args, vectorBytes := vec.ArgumentsOf[abi.Tile](g), g.Lanes*t.Size()
	g.Last(args.Word("Cols").Sub((width-1)*g.Lanes), func(last vec.Part) {
		part := func(j int) vec.Part {
			if j == width-1 {
				return last
			}
			return g.Whole()
		}
		g.Times(args.Word("Count"), func() {
			sums := zeros(g, t, rows*width)
			a, b := g.LoadWord(vec.I64, args.At("A")).Var(), g.LoadWord(vec.I64, args.At("B")).Var()
			column := vec.Rows(a.Word, args.Word("ARow"), rows)
			g.Steps(args.Word("K").Var(), 1, func() {
				row := make([]vec.Value, width)
				for j := range row {
					row[j] = part(j).Load(t, b.At(j*vectorBytes))
				}
				for i, place := range column {
					x := g.Broadcast(t, place)
					for j, y := range row {
						sums[i*width+j].Set(sums[i*width+j].Add(x.Mul(y)))
					}
				}
				a.Advance(args.Word("AStep"))
				b.Advance(args.Word("BStep"))
			})
			eachOfC := func(visit func(sum vec.Var, p vec.Part, place vec.Address)) {
				c := g.LoadWord(vec.I64, args.At("C")).Var()
				for i := range rows {
					for j := range width {
						visit(sums[i*width+j], part(j), c.At(j*vectorBytes))
					}
					c.Advance(args.Word("CRow"))
				}
			}
			g.If(args.Word("Beta").NotEqual(0), func() {
				eachOfC(func(sum vec.Var, p vec.Part, place vec.Address) { sum.Set(sum.Add(p.Load(t, place))) })
			})
			eachOfC(func(sum vec.Var, p vec.Part, place vec.Address) { p.Store(sum.Value, place) })
			for _, name := range []string{"A", "B", "C"} {
				step(g, args, name, args.Word(name+"Next"))
			}
		})
	})
}

// dotBlock takes rows × cols dot products at a time, with vectors that run along K.
func dotBlock(g *vec.Graph, t vec.Type, rows, cols int) {
	args := vec.ArgumentsOf[abi.Dots](g)
	g.Times(g.LoadWord(vec.I64, args.At("Count")), func() {
		sums := zeros(g, t, rows*cols)
		a, b := g.LoadWord(vec.I64, args.At("A")).Var(), args.Word("B").Var()
		ofA, ofB := vec.Rows(a.Word, args.Word("ARow"), rows), vec.Rows(b.Word, args.Word("BCol"), cols)
		g.Over(args.Word("K"), func(p vec.Part) {
			var columns []vec.Value
			for _, place := range ofB {
				columns = append(columns, p.Load(t, place))
			}
			for i, place := range ofA {
				x := p.Load(t, place)
				for j, y := range columns {
					sums[i*cols+j].Set(sums[i*cols+j].Add(x.Mul(y)))
				}
			}
			a.Advance(g.Lanes * t.Size())
			b.Advance(g.Lanes * t.Size())
		})
		c := g.LoadWord(vec.I64, args.At("C")).Var()
		for i := range rows {
			for j, place := range vec.Rows(c.Word, args.Word("CCol"), cols) {
				total := sums[i*cols+j].Across(vec.Value.Add).FirstWord().Var()
				g.If(args.Word("Beta").NotEqual(0), func() { total.Advance(g.LoadWord(t, place)) })
				total.Store(t, place)
			}
			c.Advance(args.Word("CRow"))
		}
		c.Store(vec.I64, args.At("C"))
		step(g, args, "A", args.Word("ARow").Mul(rows))
	})
}
