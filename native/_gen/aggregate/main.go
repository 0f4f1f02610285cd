// Command aggregate generates the SIMD kernels of the aggregates. Package native/kernel/aggregate
// has the portable kernels, which say what each one computes.
package main

import (
	"fmt"
	"strings"

	"ndops/native/_gen/emit"
)

func main() {
	p := emit.NewPackage("native/kernel/generated/aggregate", "holds the SIMD kernels of the aggregates.")
	p.Printf("table", `// Table is the kernels of one type and instruction set. Learn[k] takes k+1 rows.
type Table[T float32 | float64] struct {
	Dot func%s
	Axpy func%s
	Collect, Spread func%s
	Prefetch func%s
	Learn []func%s
}
`, dotParameters, axpyParameters, rowsParameters, prefetchParameters, learnParameters)
	for _, size := range []int{4, 8} {
		writeTable(p, emit.Target{Size: size, VectorBytes: ymmBytes})
		writeTable(p, emit.Target{Size: size, VectorBytes: zmmBytes})
	}
	p.Write()
}

func writeTable(p *emit.Package, t emit.Target) {
	goType := fmt.Sprint("float", 8*t.Size)
	add := func(name, parameters string, body func(*machine)) string {
		return p.ByHand(goType, name, strings.ReplaceAll(parameters, "T", goType), t, func(k emit.Kernel) { body(&machine{Kernel: k}) })
	}
	p.Printf("table", "\nvar %s = Table[%s]{\n", t, goType)
	p.Printf("table", "Dot: %s,\n", add("dot", dotParameters, dot))
	p.Printf("table", "Axpy: %s,\n", add("axpy", axpyParameters, axpy))
	p.Printf("table", "Collect: %s,\n", add("collect", rowsParameters, func(m *machine) { axpyRows(m, false) }))
	p.Printf("table", "Spread: %s,\n", add("spread", rowsParameters, func(m *machine) { axpyRows(m, true) }))
	p.Printf("table", "Prefetch: %s,\n", add("prefetch", prefetchParameters, prefetchRow))
	p.Printf("table", "Learn: []func%s{\n", strings.ReplaceAll(learnParameters, "T", goType))
	for rows := 1; rows <= ymmBytes/t.Size; rows++ {
		p.Printf("table", "%s,\n", add(fmt.Sprint("learn", rows), learnParameters, func(m *machine) { learn(m, rows) }))
	}
	p.Printf("table", "},\n}\n")
}
