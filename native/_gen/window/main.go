// Command window generates the kernels of package core/window.
package main

import (
	"fmt"
	"strings"

	"ndops/native/_gen/emit"
	"ndops/native/catalogue"
	"ndops/native/op"
	"ndops/native/vec"
	"ndops/native/vec/portable"
)

func main() {
	p := emit.NewPackage("native/kernel/generated/window", "has the kernels for moving windows, each for float32 and then for float64.",
		"ndops/native/kernel/window/abi")
	// table declares a variable with an entry for each float type.
	table := func(name, goType, doc string, entry func(function string, t op.DType) string) {
		p.Printf("table", "\n// %s %s\nvar %[1]s = [2]abi.%[3]s{\n", name, doc, goType)
		for _, t := range []op.DType{op.Float32, op.Float64} {
			p.Printf("table", "%s,\n", entry(fmt.Sprint(strings.ToLower(name[:1]), name[1:], "Float", 8*t.Size()), t))
		}
		p.Printf("table", "}\n")
	}
	for _, m := range catalogue.Movings() {
		table(m.Name, "Statistic", "is the catalogue's statistic of that name.", func(function string, t op.DType) string {
			w := m.Window(t)
			entry := fmt.Sprintf("{\nSlots: %d,\nPass: abi.Kernel%s,\n", w.Slots(portable.Target), p.Entries("states", function, w.Pass))
			if w.Merge != nil {
				entry += fmt.Sprintf("Join: abi.Kernel%s,\n", p.Entries("states", function+"Join", w.Join))
			}
			return entry + "}"
		})
	}
	ordering := func(k func(vec.Type) vec.Kernel) func(string, op.DType) string {
		return func(function string, t op.DType) string { return p.Entries("order", function, k(catalogue.Lane(t))) }
	}
	table("Quantile", "Kernel", "keeps each window sorted in Table, with its quantile at Place. It starts afresh if Prefix is 0.", ordering(quantile))
	table("Rank", "Kernel", "compares each row of New with Window rows of Old, from the row of the same number on.", ordering(rank))
	p.Write()
}
