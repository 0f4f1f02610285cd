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
		name := lowerCamel(o.Name) + goName(t)
		fields := scannerFields(p, o.Group, name, o.Scan(t))
		if o.DefaultScan != nil {
			fields += fmt.Sprintf("Default: &op.Scanner{\n%s},\n", scannerFields(p, o.Group, name+"Default", o.DefaultScan(t)))
		}
		p.Printf("table", "op.%s: {\n%s},\n", goName(t), fields)
	}
	p.Printf("table", "},")
}

func scannerFields(p *emit.Package, file, name string, s loop.Scan) string {
	var sizes []string
	for _, slot := range vec.Record(portable.Target, s.Start).Results {
		sizes = append(sizes, fmt.Sprint(slot.Type.Size()))
	}
	write := func(role string, k vec.Kernel) string { return p.Kernel(file, name+role, k) }
	return fmt.Sprintf("Slots: []uint8{%s}, Exact: true,\nStart: %s,\nInner: %s,\nOuter: %s,\nCarry: &%s,\nMerge: %s,\n",
		strings.Join(sizes, ", "), write("Start", loop.Map(s.Start)), write("Inner", s.Inner), write("Outer", s.Outer),
		write("Carry", loop.Map(s.Carry)), write("Merge", loop.Map(s.Merge)))
}
