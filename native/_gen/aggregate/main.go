// Command aggregate generates the kernels of the aggregates. Package ndops/native/kernel/aggregate says what they compute.
package main

import (
	"fmt"

	"ndops/native/_gen/emit"
	"ndops/native/kernel/aggregate/abi"
	"ndops/native/vec"
)

func main() {
	p := emit.NewPackage("native/kernel/generated/aggregate", "holds the kernels of the aggregates.", "ndops/native/kernel/aggregate/abi")
	for _, t := range []vec.Type{vec.F32, vec.F64} {
		p.Table(fmt.Sprint("Float", t.Bits), "holds the kernels for its type.", fmt.Sprintf("abi.Kernels[%v]", t), func(s emit.Set) string {
			add := func(file, name string, body func(kernel)) string {
				return s.Of(t, file, name, func(g *vec.Graph) { body(kernel{g, t}) })
			}
			return fmt.Sprintf("{\nDot: %s,\nAxpy: %s,\nCollect: %s,\nSpread: %s,\nPrefetch: %s,\nLearn: []func(int, *%v, *%[6]v, *%[6]v, int, *int, *int, uint64, uint64, uint64) int%s,\n}",
				add("vectors", "dot", kernel.dot), add("vectors", "axpy", kernel.axpy),
				add("vectors", "collect", func(k kernel) { k.axpyRows(false) }), add("vectors", "spread", func(k kernel) { k.axpyRows(true) }),
				add("vectors", "prefetch", kernel.prefetch), t,
				emit.List(abi.GroupBytes/t.Size(), func(i int) string {
					return add("learn", fmt.Sprint("learn", i+1), func(k kernel) { k.learn(i + 1) })
				}))
		})
	}
	p.Write()
}
