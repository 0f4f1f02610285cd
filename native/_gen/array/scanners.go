package main

import (
	"fmt"
	"strings"

	"ndops/native/_gen/emit"
	"ndops/native/catalogue"
	"ndops/native/op"
	"ndops/native/vec"
	"ndops/native/vec/loop"
	"ndops/native/vec/portable"
)

func writeScanners(p *emit.Package, o catalogue.Op) {
	p.Printf("table", "\nCost: 2, Scanners: [op.DTypeCount]*op.Scanner{\n")
	for _, t := range computeTypes(o) {
		if op.KindOf(t) < op.KindFloat && t.Size() < 8 {
			continue // the driver widens these, which spares the library kernels for each
		}
		s, name := o.Scan(t), lowerCamel(o.Name)+goName(t)
		var sizes []string
		for _, slot := range vec.Record(portable.Target, s.Start).Results {
			sizes = append(sizes, fmt.Sprint(slot.Type.Size()))
		}
		write := func(role string, k vec.Kernel) string { return p.Kernel(o.Group, name+role, k) }
		p.Printf("table", "op.%s: {\nSlots: []uint8{%s}, Exact: true,\nStart: %s,\nInner: %s,\nOuter: %s,\nCarry: &%s,\nMerge: %s,\n},\n",
			goName(t), strings.Join(sizes, ", "), write("Start", loop.Map(s.Start)), write("Inner", s.Inner), write("Outer", s.Outer),
			write("Carry", loop.Map(s.Carry)), write("Merge", loop.Map(s.Merge)))
	}
	p.Printf("table", "},")
}
