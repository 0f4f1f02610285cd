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
		inner, outer, carry := vec.RunningSum{Element: lane, Total: o.Totals(lane)}.Kernels(p, o.Group, lowerCamel(o.Name)+goName(t))
		p.Printf("table", "op.%s: {\nInner: %s,\nOuter: %s,\nCarry: %s,\n},\n", goName(t), inner, outer, carry)
	}
	p.Printf("table", "},")
}
