package main

import (
	"ndops/native/kernel/gemm/abi"
	"ndops/native/vec"
)

// A tile keeps height × width vectors of C in registers.
type tile struct {
	*vec.Graph
	element       vec.Type
	height, width int
	args          vec.Arguments
	sums          []vec.Vars
}

func (t tile) kernel(g *vec.Graph) {
	t.Graph, t.args = g, vec.ArgumentsOf[abi.Tile](g)
	g.DoWhile(func() vec.Condition {
		t.start()
		// Even where parts are cheap, a masked load takes an arithmetic slot.
		if whole := func() { t.accumulate(g.Whole()) }; g.Lanes == 1 {
			whole()
		} else {
			g.IfElse(t.args.Word("Cols").And(g.Lanes-1).Equal(0), whole, func() { t.accumulate(g.First(t.last())) })
		}
		t.finish()
		for _, name := range []string{"A", "B", "C", "Bias"} {
			t.args.Advance(name, t.args.Word(name+"Next"))
		}
		return t.args.Advance("Count", -1).Greater(0)
	})
}

func (t *tile) vectorBytes() int { return t.Lanes * t.element.Size() }

// last counts the elements of a row's last vector.
func (t *tile) last() vec.Word { return t.args.Word("Cols").Sub((t.width - 1) * t.Lanes) }

// part is the lanes of a row's vector j that exist.
func (t *tile) part(j int, last vec.Part) vec.Part {
	if j == t.width-1 {
		return last
	}
	return t.Whole()
}

func (t *tile) each(visit func(sum vec.Var, i, j int)) {
	for i, row := range t.sums {
		for j, sum := range row {
			visit(sum, i, j)
		}
	}
}

// eachOfC visits the vectors of the tile, with their places in C.
func (t *tile) eachOfC(visit func(sum vec.Var, j int, place vec.Address)) {
	c := t.args.Now("C")
	t.each(func(sum vec.Var, i, j int) {
		if i > 0 && j == 0 {
			c = c.Add(t.args.Word("CRow"))
		}
		visit(sum, j, c.At(j*t.vectorBytes()))
	})
}

// start sets the sums to the bias, and asks for C, which arrives while they grow.
func (t *tile) start() {
	t.sums = make([]vec.Vars, t.height)
	for i := range t.height * t.width {
		t.sums[i/t.width] = append(t.sums[i/t.width], t.Unset(t.element))
	}
	if t.height == abi.MR {
		t.eachOfC(func(_ vec.Var, _ int, place vec.Address) { t.Prefetch(place) })
	}
	bias := t.args.Now("Bias")
	byRow := func() {
		t.each(func(sum vec.Var, i, _ int) { sum.Set(t.Broadcast(t.element, bias.At(i*t.element.Size()))) })
	}
	byColumn := func() {
		last := t.First(t.last())
		for j, sum := range t.sums[0] {
			sum.Set(t.part(j, last).Load(t.element, bias.At(j*t.vectorBytes())))
		}
		t.each(func(sum vec.Var, _, j int) { sum.Set(t.sums[0][j]) })
	}
	t.IfElse(bias.Equal(0),
		func() { t.each(func(sum vec.Var, _, _ int) { sum.Set(0) }) },
		func() { t.IfElse(t.args.Word("ColumnBias").Equal(0), byRow, byColumn) })
}

// accumulate adds K outer products, of a column of A and a row of B.
func (t *tile) accumulate(last vec.Part) {
	a, b, k := t.args.Now("A").Var(), t.args.Now("B").Var(), t.args.Word("K").Var()
	column := vec.Rows(a.Word, t.args.Word("ARow"), t.height)
	hot := t.Hot
	if t.element.IsInteger() { // a product needs a register before it is added
		hot = func(body func()) { body() }
	}
	step := func(prefetch bool) {
		hot(func() {
			var row []vec.Value
			for j := range t.width {
				row = append(row, t.part(j, last).Load(t.element, b.At(j*t.vectorBytes())))
			}
			for offset := 0; prefetch && offset < t.width*t.vectorBytes(); offset += vec.CacheLine {
				t.Prefetch(b.Index(t.args.Word("BAhead"), 1).Offset(offset))
			}
			for i, place := range column {
				value := t.Broadcast(t.element, place)
				for j, sum := range t.sums[i] {
					sum.Set(sum.AddProduct(value, row[j]))
				}
			}
		})
		a.Advance(t.args.Word("AStep"))
		b.Advance(t.args.Word("BStep"))
	}
	// Only products of floats in vectors are quick enough to wait for memory.
	quick := t.Lanes > 1 && !t.element.IsInteger()
	wide, unroll := quick && t.width == abi.TileVectors(t.Target) && last.IsWhole(), 1
	if wide {
		t.If(t.args.Word("BAhead").NotEqual(0), func() { t.Steps(k, 1, func() { step(true) }) })
	}
	if wide && t.height == abi.MR {
		unroll = 4
	}
	turn := func() {
		for range unroll {
			step(false)
		}
	}
	if line := vec.CacheLine / t.element.Size(); quick && t.height == abi.MR {
		t.If(t.args.Word("AAhead").NotEqual(0), func() {
			t.Steps(k, line, func() {
				for _, place := range vec.Rows(a.Add(t.args.Word("AAhead")), t.args.Word("ARow"), t.height) {
					t.Prefetch(place)
				}
				t.Times(line/unroll, turn)
			})
		})
	}
	if t.Steps(k, unroll, turn); unroll > 1 {
		t.Steps(k, 1, func() { step(false) })
	}
}

// finish scales the sums, adds the old C and stores the new one.
func (t *tile) finish() {
	t.each(func(sum vec.Var, _, _ int) { sum.Set(scale(t.args, sum.Value)) })
	ifBeta(t.Graph, t.args, func(add func(vec.Var, vec.Value)) {
		last := t.First(t.last())
		t.eachOfC(func(sum vec.Var, j int, place vec.Address) { add(sum, t.part(j, last).Load(t.element, place)) })
	})
	t.Last(t.last(), func(last vec.Part) {
		t.eachOfC(func(sum vec.Var, j int, place vec.Address) { t.part(j, last).Store(sum.Value, place) })
	})
}
