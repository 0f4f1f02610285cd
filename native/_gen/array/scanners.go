package main

import (
	"ndops/native/_gen/catalogue"
	"ndops/native/_gen/emit"
	"ndops/native/_gen/vec"
)

func writeScanners(p *emit.Package, o catalogue.Op) {
	p.Printf("table", "\nCost: 2, Scanners: [op.DTypeCount]*op.Scanner{\n")
	for _, t := range computeTypes(o) {
		lane := catalogue.Lane(t)
		name, total := lowerCamel(o.Name)+goName(t), o.Totals(lane)
		inner, outer, carry := vec.RunningSum{Element: lane, Total: total}.Kernels(p, o.Group, name)
		// Slot 0 is the total of the earlier leaves. Slot 1, the total within a leaf, is zero between leaves.
		start := vec.Map(p, o.Group, name+"Start", func(g *vec.Graph) { setSlots(g, 0, []vec.Value{g.Const(total, 0), g.Const(total, 0)}) })
		merge := vec.Map(p, o.Group, name+"Merge", func(g *vec.Graph) { g.SetState(0, g.State(0, total).Add(g.Other(0, total))) })
		p.Printf("table", "op.%s: {\nSlots: []uint8{%d, %[2]d}, Exact: true,\nStart: %s,\nInner: %s,\nOuter: %s,\nCarry: &%s,\nMerge: %s,\n},\n",
			goName(t), total.Size(), start, inner, outer, carry, merge)
	}
	p.Printf("table", "},")
}
