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
		for _, isa := range []string{"AVX2", "AVX512"} {
			writeTable(p, size, isa)
		}
	}
	p.Write()
}

func writeTable(p *emit.Package, size int, isa string) {
	goType, suffix := fmt.Sprint("float", 8*size), fmt.Sprint("Float", 8*size, isa)
	add := func(name, parameters string, body func(*machine)) string {
		return p.Asm(goType, name+suffix, strings.ReplaceAll(parameters, "T", goType), func(a *emit.Asm) {
			body(&machine{Asm: a, size: size, avx512: isa == "AVX512"})
		})
	}
	p.Printf("table", "\nvar %s = Table[%s]{\n", suffix, goType)
	p.Printf("table", "Dot: %s,\n", add("dot", dotParameters, dot))
	p.Printf("table", "Axpy: %s,\n", add("axpy", axpyParameters, axpy))
	p.Printf("table", "Collect: %s,\n", add("collect", rowsParameters, func(m *machine) { axpyRows(m, false) }))
	p.Printf("table", "Spread: %s,\n", add("spread", rowsParameters, func(m *machine) { axpyRows(m, true) }))
	p.Printf("table", "Prefetch: %s,\n", add("prefetch", prefetchParameters, prefetchRow))
	p.Printf("table", "Learn: []func%s{\n", strings.ReplaceAll(learnParameters, "T", goType))
	for rows := 1; rows <= ymmBytes/size; rows++ {
		p.Printf("table", "%s,\n", add(fmt.Sprint("learn", rows), learnParameters, func(m *machine) { learn(m, rows) }))
	}
	p.Printf("table", "},\n}\n")
}
