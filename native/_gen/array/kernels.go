package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ndops/native/_gen/emit"
	"ndops/native/catalogue"
	"ndops/native/op"
	"ndops/native/vec"
	"ndops/native/vec/loop"
	"ndops/native/vec/portable"
)

// goName is a dtype's constant in package op, and the suffix of its kernels.
func goName(t op.DType) string { return strings.Replace(camel(t.String()), "Bf", "BF", 1) }

func lowerCamel(name string) string { return name[:1] + camel(name)[1:] }

func writeKernels(ops []catalogue.Op) {
	p := emit.NewPackage("native/kernel/generated/array", "holds the kernels of the array ops, and the table that describes the ops.", "ndops/native/op")
	p.Printf("table", "// Ops holds each op at its number.\nvar Ops = [...]*op.Info{\n")
	for _, o := range ops {
		p.Printf("table", "%d: {Number: %[1]d, Name: %q, Family: %d, Types: %#v, Traits: %#x,", o.Number, o.Name, o.Family, o.Types, o.Traits)
		if o.Params != nil {
			p.Printf("table", "\nParams: %s,", strings.ReplaceAll(fmt.Sprintf("%#v", o.Params), "op.Param{Name", "{Name"))
		}
		var shortcuts []string
		for _, value := range slices.Sorted(maps.Keys(o.Shortcuts)) {
			other := ops[slices.IndexFunc(ops, func(other catalogue.Op) bool { return other.Name == o.Shortcuts[value] })]
			shortcuts = append(shortcuts, fmt.Sprintf("{Scalar: %v, Transform: %d}", value, other.Number))
		}
		if shortcuts != nil {
			p.Printf("table", "\nShortcuts: []op.Shortcut{%s},", strings.Join(shortcuts, ", "))
		}
		switch {
		case o.Formula != nil:
			writeMaps(p, o)
		case o.Reduction != nil:
			writeReducers(p, o)
		case o.Scan != nil:
			writeScanners(p, o)
		}
		p.Printf("table", "\n},\n")
	}
	p.Printf("table", "}\n")
	writeCasts(p)
	p.Write()
}

// computeTypes lists the types for which an op needs kernels.
func computeTypes(o catalogue.Op) []op.DType {
	types := slices.Clone(o.Direct)
	for _, t := range op.ByWidth {
		if compute, _ := o.Types.Resolve(t); compute != 0 {
			types = append(types, compute)
		}
	}
	slices.Sort(types)
	return slices.Compact(types)
}

// cost is the work per element of some formulas. Memory, not arithmetic, bounds a short one.
func cost(formulas ...func(*vec.Graph)) int {
	const division = 12
	primitives := 0
	for _, formula := range formulas {
		f := vec.Record(portable.Target, formula)
		primitives += f.Length() + division*f.Divisions()
	}
	return len(formulas) + primitives/8
}

// A formula of up to shortFormula primitives costs less than converting half floats in passes of
// their own, so it also gets kernels that convert as they read and write.
const shortFormula = 3

func writeMaps(p *emit.Package, o catalogue.Op) {
	types := computeTypes(o)
	formula := o.Map(typical(types))
	short := vec.Record(portable.Target, formula).Length() <= shortFormula && slices.Contains(types, op.Float32) && o.Operands() == o.Family.Inputs() && o.Traits&op.Selects == 0
	if short || o.OfHalfBits != nil {
		types = append(types, op.Float16, op.BFloat16)
	}
	p.Printf("table", "\nCost: %d, Kernels: [op.DTypeCount]*kernel.Kernel{\n", cost(formula))
	for _, t := range types {
		p.Printf("table", "op.%s: %s,\n", goName(t), p.Entries(o.Group, lowerCamel(o.Name)+goName(t), loop.Map(o.Map(t))))
	}
	p.Printf("table", "},")
}

// typical is the type by which an op's cost is judged.
func typical(types []op.DType) op.DType {
	if slices.Contains(types, op.Float32) {
		return op.Float32
	}
	return types[0]
}

func writeCasts(p *emit.Package) {
	p.Printf("table", "\n// Casts holds the map that converts from one dtype to another.\nvar Casts = [op.DTypeCount][op.DTypeCount]kernel.Kernel{\n")
	for _, from := range op.ByWidth {
		p.Printf("table", "op.%s: {\n", goName(from))
		for _, to := range op.ByWidth {
			if to != from {
				p.Printf("table", "op.%s: %s,\n", goName(to), p.Entries("cast", "cast"+goName(from)+"To"+goName(to), loop.Map(catalogue.CastMap(from, to))))
			}
		}
		p.Printf("table", "},\n")
	}
	p.Printf("table", "}\n\n// Order maps an int64 and a uint64 to the int64 sign of their difference.\nvar Order = %s\n",
		p.Kernel("cast", "order", loop.Map(func(g *vec.Graph) { g.Output(2, catalogue.Order(g.Input(0, vec.I64), g.Input(1, vec.U64))) })))
}
