package main

import (
	"ndops/native/_gen/emit"
	"ndops/native/catalogue"
	"ndops/native/vec"
	"ndops/native/vec/loop"
)

func writeScanners(p *emit.Package, o catalogue.Op) {
	p.Printf("table", "\nCost: 2, Scanners: [op.DTypeCount]*op.Scanner{\n")
	for _, t := range computeTypes(o) {
		lane := catalogue.Lane(t)
		name, total := lowerCamel(o.Name)+goName(t), o.Totals(lane)
		s := loop.Scan{
			Neutral: func(g *vec.Graph) []vec.Value { return []vec.Value{g.Const(total, 0)} },
			Lift:    func(g *vec.Graph) []vec.Value { return []vec.Value{g.Input(0, lane).Convert(total)} },
			Join:    func(earlier, later []vec.Value) []vec.Value { return []vec.Value{earlier[0].Add(later[0])} },
			Finish:  func(_ *vec.Graph, sum []vec.Value) vec.Value { return sum[0].Convert(lane) },
		}
		write := func(role string, k vec.Kernel) string { return p.Kernel(o.Group, name+role, k) }
		p.Printf("table", "op.%s: {\nSlots: []uint8{%d, %[2]d}, Exact: true,\nStart: %s,\nInner: %s,\nOuter: %s,\nCarry: &%s,\nMerge: %s,\n},\n",
			goName(t), total.Size(), write("Start", loop.Map(s.Start)), write("Inner", s.Inner), write("Outer", s.Outer),
			write("Carry", loop.Map(s.Carry)), write("Merge", loop.Map(s.Merge)))
	}
	p.Printf("table", "},")
}
