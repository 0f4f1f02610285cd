package main

import (
	gemm "ndops/native/kernel/gemm/abi"
	"ndops/native/kernel/search/abi"
	"ndops/native/vec"
)

// A term takes a pair of elements into a sum. Two zeros add nothing, so the lanes past a row's end need no care.
type term struct {
	name  string
	step  func(sum, a, b vec.Value) vec.Value
	merge func(vec.Value, any) vec.Value
}

var add = vec.Value.Add

// larger compares magnitudes as integers, which keeps their order and makes NaN the largest.
func larger(a vec.Value, b any) vec.Value {
	return a.As(vec.I64).Max(a.Const(b).As(vec.I64)).As(vec.F64)
}

var terms = [abi.Terms]term{
	abi.Product:            {"Product", func(sum, a, b vec.Value) vec.Value { return sum.AddProduct(a, b) }, add},
	abi.SquareOfA:          {"SquareOfA", func(sum, a, _ vec.Value) vec.Value { return sum.AddProduct(a, a) }, add},
	abi.SquareOfB:          {"SquareOfB", func(sum, _, b vec.Value) vec.Value { return sum.AddProduct(b, b) }, add},
	abi.SquaredDifference:  {"SquaredDifference", func(sum, a, b vec.Value) vec.Value { return sum.AddProduct(a.Sub(b), a.Sub(b)) }, add},
	abi.AbsoluteDifference: {"AbsoluteDifference", func(sum, a, b vec.Value) vec.Value { return sum.Add(a.Sub(b).Abs()) }, add},
	abi.LargestDifference:  {"LargestDifference", func(sum, a, b vec.Value) vec.Value { return larger(sum, a.Sub(b).Abs()) }, larger},
	abi.Greater:            {"Greater", func(sum, a, b vec.Value) vec.Value { return sum.Add(b.Max(a)) }, add},
	abi.Unequal:            {"Unequal", func(sum, a, b vec.Value) vec.Value { return sum.Add(a.NotEqual(b).Indicator(vec.F64)) }, add},
}

func (t term) grid(g *vec.Graph) {
	args := vec.ArgumentsOf[abi.Grid](g)
	b, c, width, vectorBytes := args.Word("B").Var(), args.Word("C").Var(), gemm.TileVectors(g.Target), 8*g.Lanes
	ofC := vec.Rows(c.Word, args.Word("CRow"), abi.GridRows)
	place := func(i int) vec.Address { return ofC[i/width].Offset(i % width * vectorBytes) }
	g.Times(args.Word("Count"), func() {
		sums, a := g.Filled(abi.GridRows*width, vec.F64, 0), args.Word("A").Var()
		g.If(args.Word("Resume").NotEqual(0), func() {
			for i, sum := range sums {
				sum.Set(g.Load(vec.F64, place(i)))
			}
		})
		ofA := vec.Rows(a.Word, args.Word("ARow"), abi.GridRows)
		g.Steps(args.Word("K").Var(), 1, func() {
			var row []vec.Value
			for j := range width {
				row = append(row, g.Load(vec.F64, b.At(j*vectorBytes)))
			}
			for i, from := range ofA {
				value := g.Broadcast(vec.F64, from)
				for j, sum := range sums[i*width:][:width] {
					sum.Set(t.step(sum.Value, value, row[j]))
				}
			}
			a.Advance(8)
			b.Advance(width * vectorBytes)
		})
		for i, sum := range sums {
			sum.Store(place(i))
		}
		c.Advance(width * vectorBytes)
	})
}

func (t term) rows(g *vec.Graph, ofB vec.Type) {
	args := vec.ArgumentsOf[abi.Rows](g)
	first, c := args.Word("B").Var(), args.Word("C").Var()
	g.Times(args.Word("Count"), func() {
		a, b, sums := args.Word("A").Var(), first.Var(), g.Filled(4, vec.F64, 0)
		g.OverBy(len(sums), args.Word("K"), func(part vec.Part, i int) {
			x, y := part.Load(vec.F64, a.At(i*g.Lanes*8)), part.Load(ofB, b.At(i*g.Lanes*ofB.Size()))
			sums[i].Set(t.step(sums[i].Value, x, y.Convert(vec.F64)))
		}, func(elements int) {
			a.Advance(elements * 8)
			b.Advance(elements * ofB.Size())
		})
		total := t.merge(t.merge(sums[0].Value, sums[1]), t.merge(sums[2].Value, sums[3])).Across(t.merge).Var()
		g.If(args.Word("Resume").NotEqual(0), func() { total.Set(t.merge(total.Value, total.Graph().Load(vec.F64, c.At(0)))) })
		total.Store(c.At(0))
		c.Advance(8)
		first.Advance(args.Word("BRow"))
	})
}

// replace changes N elements of X in place. Change gets the offset of the part in bytes.
func replace(g *vec.Graph, args vec.Arguments, change func(part vec.Part, offset vec.Word, x vec.Value) vec.Value) {
	offset := g.Word(0).Var()
	g.Over(args.Word("N"), func(part vec.Part) {
		place := args.Word("X").Index(offset, 1)
		part.Store(change(part, offset.Word, part.Load(vec.F64, place)), place)
		offset.Advance(8 * g.Lanes)
	})
}

func roots(g *vec.Graph) {
	replace(g, vec.ArgumentsOf[abi.Roots](g), func(_ vec.Part, _ vec.Word, x vec.Value) vec.Value { return x.Sqrt() })
}

func cosines(g *vec.Graph) {
	args := vec.ArgumentsOf[abi.Cosines](g)
	field := func(name string) vec.Value { return args.Lanes(g, vec.F64, name) }
	replace(g, args, func(part vec.Part, offset vec.Word, x vec.Value) vec.Value {
		lengths := part.Load(vec.F64, args.Word("B").Index(offset, 1)).Mul(field("A")).Sqrt()
		return field("Offset").AddProduct(x.Div(lengths).Clamp(-1, 1), field("Sign"))
	})
}
