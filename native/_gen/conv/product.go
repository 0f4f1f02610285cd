package main

import (
	"ndops/native/kernel/conv/abi"
	"ndops/native/vec"
)

// A product keeps rows × vectors of sums in registers.
type product struct {
	kernel
	sums     []vec.Vars
	lanewise bool
}

func (k kernel) product(rows, vectors int, lanewise bool) {
	k.DoWhile(func() vec.Condition {
		p := product{k, make([]vec.Vars, rows), lanewise}
		for i := range rows * vectors {
			p.sums[i/vectors] = append(p.sums[i/vectors], k.Unset(k.element))
		}
		if lanewise {
			k.fetch()
		}
		start := k.args.Now("Start")
		k.IfElse(start.NotEqual(0), func() { p.begin(start) }, func() {
			p.eachOfTo(k.First(k.args.Word("Last")), func(sum vec.Var, part vec.Part, place vec.Address) { sum.Set(part.Load(k.element, place)) })
		})
		p.accumulate()
		k.Last(k.args.Word("Last"), func(last vec.Part) {
			p.eachOfTo(last, func(sum vec.Var, part vec.Part, place vec.Address) { part.Store(sum.Value, place) })
		})
		for _, name := range []string{"Rows", "A", "B", "To", "Start"} {
			k.args.Advance(name, k.args.Word("Next"+name))
		}
		return k.args.Advance("Repeat", -1).NotEqual(0)
	})
}

func (p product) vectorBytes() int { return p.Lanes * p.element.Size() }

// eachRow visits the rows with their addresses in A or in To.
func (p product) eachRow(operand string, visit func(sums vec.Vars, row vec.Word)) {
	table, base := p.args.Now("Rows"), p.args.Now(operand)
	for r, sums := range p.sums {
		visit(sums, p.LoadWord(vec.I64, at[abi.Row](table, operand).Offset(r*sizeOf[abi.Row]())).Add(base))
	}
}

func (p product) eachOfTo(last vec.Part, visit func(sum vec.Var, part vec.Part, place vec.Address)) {
	p.eachRow("To", func(sums vec.Vars, row vec.Word) {
		for v, sum := range sums {
			part := p.Whole()
			if v == len(sums)-1 {
				part = last
			}
			visit(sum, part, row.At(v*p.vectorBytes()))
		}
	})
}

// begin reads the starting values. The result's lines arrive while the sums are computed.
func (p product) begin(start vec.Word) {
	ahead := 0
	if p.lanewise { // these sums are too short for that, and ask for later lines
		ahead = 8 << 10
	}
	p.eachRow("To", func(sums vec.Vars, row vec.Word) {
		from := start
		for v, sum := range sums {
			if v*p.vectorBytes()%vec.CacheLine == 0 {
				p.Prefetch(row.At(ahead + (v+1)*p.vectorBytes() - 1))
			}
			sum.Set(p.Load(p.element, from.At(0)))
			from = from.Add(p.args.Word("StartVector"))
		}
		start = start.Add(p.args.Word("StartRow"))
	})
}

func (p product) accumulate() {
	var rows []vec.Word
	p.eachRow("A", func(_ vec.Vars, row vec.Word) { rows = append(rows, row) })
	step, b := p.args.Word("Steps").Var(), p.args.Now("B")
	p.Hot(func() {
		p.eachStep(step, func() {
			inA, inB := p.stepField(step, "A"), p.stepField(step, "B")
			var factors []vec.Value
			for v := range p.sums[0] {
				factors = append(factors, p.Load(p.element, b.Index(inB, 1).Offset(v*p.vectorBytes())))
			}
			for r, row := range rows {
				read := p.Broadcast
				if p.lanewise {
					read = p.Load
				}
				a := read(p.element, row.Index(inA, 1))
				for v, sum := range p.sums[r] {
					sum.Set(sum.AddProduct(a, factors[v]))
				}
			}
		})
	})
}
