package vec

import (
	"fmt"

	"ndops/native/_gen/emit"
	"ndops/native/kernel"
)

// A RunningSum keeps totals of Data[0] in lanes of type Total, which are 64 bits wide or complex, and
// writes each to Data[1]. op.Scanner describes its kernels.
type RunningSum struct{ Element, Total Type }

// The slots of a running sum's state.
const earlierSlot, currentSlot = 0, 1

// scanGraphs holds a RunningSum's formulas as recorded for one instruction set.
type scanGraphs struct {
	RunningSum
	term, result *Graph
}

func (s RunningSum) trace(isa kernel.ISA) scanGraphs {
	g := scanGraphs{s, newGraph(isa), newGraph(isa)}
	g.term.Output(0, g.term.Input(0, s.Element).Convert(s.Total))
	g.result.Output(1, g.result.read("acc", earlierSlot, s.Total).Add(g.result.read("acc", currentSlot, s.Total)).Convert(s.Element))
	return g
}

// Kernels writes the kernels of an op.Scanner, and returns the Go expressions of their kernel.Kernels.
func (s RunningSum) Kernels(p *emit.Package, file, name string) (inner, outer, carry string) {
	portable := s.trace(kernel.Portable)
	inners := []string{p.Func(file, name+"Inner", parameters, portable.portableInner())}
	outers := []string{p.Func(file, name+"Outer", parameters, portable.portableOuter())}
	for _, target := range targets {
		g := s.trace(target.isa)
		if !vectorisable(g.term) {
			inners, outers = append(inners, "nil"), append(outers, "nil")
			continue
		}
		inners = append(inners, p.Asm(file, name+"Inner"+target.suffix, parameters, func(a *emit.Asm) { newX86(a, g.term).innerScan(g) }))
		outers = append(outers, p.Asm(file, name+"Outer"+target.suffix, parameters, func(a *emit.Asm) { newX86(a, g.term).outerScan(g) }))
	}
	return literal(inners), literal(outers), Map(p, file, name+"Carry", func(g *Graph) {
		g.SetState(earlierSlot, g.State(earlierSlot, s.Total).Add(g.State(currentSlot, s.Total)))
		g.SetState(currentSlot, g.Const(s.Total, 0))
	})
}

func (s scanGraphs) element(data int) string {
	return goElement("data", data, s.Element, fmt.Sprintf("r*a.Step[#] + i*%d", s.Element.Size()), "", "")
}

func (s scanGraphs) slot(slot int, lane string) string {
	return goElement("state", slot, s.Total, "", lane, "")
}

// step adds element i of row r to a variable, and writes the result for the two totals.
func (s scanGraphs) step(b *goBody, variable string, totals ...string) {
	b.line("%s += %s", variable, b.evaluate(s.term, func(*node) string { return s.element(0) })[0])
	b.line("%s = %s", s.element(1), b.evaluate(s.result, func(n *node) string { return totals[n.number] })[0])
}

func (s scanGraphs) portableInner() string {
	var b goBody
	// Short chains keep the rounding near that of the SIMD forms.
	b.line("for r := range a.Rows {\nearlier, current := %s, %s(0)", s.slot(earlierSlot, "r"), s.Total.goName())
	b.line("for first := 0; first < a.N; first += 64 {\nvar chain %s", s.Total.goName())
	b.line("for i := first; i < min(first+64, a.N); i++ {")
	s.step(&b, "chain", "earlier", "(current + chain)")
	b.line("}\ncurrent += chain\n}\n%s = earlier + current\n}", s.slot(earlierSlot, "r"))
	return b.String()
}

func (s scanGraphs) portableOuter() string {
	var b goBody
	b.line("for i := range a.N {\nearlier, current := %s, %s", s.slot(earlierSlot, "i"), s.slot(currentSlot, "i"))
	b.line("for r := range a.Rows {")
	s.step(&b, "current", "earlier", "current")
	b.line("}\n%s = current\n}", s.slot(currentSlot, "i"))
	return b.String()
}
