// Command conv generates the AVX2 and AVX-512 kernels of convolution and pooling.
// Package ndops/native/kernel/conv/abi says what they compute.
package main

import (
	"fmt"
	"strings"

	"ndops/native/_gen/emit"
	"ndops/native/kernel/conv/abi"
)

func main() {
	p := emit.NewPackage("native/kernel/generated/conv", "holds the SIMD kernels of convolution and pooling.", "ndops/native/kernel/conv/abi")
	for _, size := range []int{4, 8} {
		// rows[v−1] is the height of the tallest tile of v vectors. Tiles wider than the fastest
		// one give a product with few rows enough independent sums.
		table(p, emit.Target{Size: size, VectorBytes: 32}, 2, []int{8, 6, 0, 2})
		table(p, emit.Target{Size: size, VectorBytes: 64}, 4, []int{8, 8, 8, 6, 0, 0, 0, 2})
	}
	p.Write()
}

func table(p *emit.Package, t emit.Target, fastest int, rows []int) {
	kernel := func(name, parameters string, body func(writer)) string {
		return p.ByHand(strings.ToLower(t.ISA()), name, parameters, t, func(k emit.Kernel) {
			body(writer{k})
			k.Leave()
		})
	}
	products := func(name string, rows []int, lanewise bool) string {
		text := "abi.Products{\n"
		for i, tallest := range rows {
			text += "{"
			for height := 1; height <= tallest; height++ {
				text += kernel(fmt.Sprintf("%s%dx%d", name, height, i+1), "(t *abi.Tile)", func(w writer) { w.product(height, i+1, lanewise) }) + ", "
			}
			text += "},\n"
		}
		return text + "}"
	}
	p.Printf("table", "// %s is the table for float%d on %s.\nvar %[1]s = abi.Kernels{\nLanes: %[4]d, Vectors: %d,\nBroadcast: %s,\nLanewise: %s,\nLargest: %s,\nDivide: %s,\nRoute: %s,\nAxpy: %s,\n}\n\n",
		t, 8*t.Size, t.ISA(), t.Lanes(), fastest,
		products("broadcast", rows, false), products("lanewise", []int{abi.MaxRows}, true),
		kernel("largest", "(t *abi.Tile)", writer.largest), kernel("divide", "(t *abi.Tile)", writer.divide),
		kernel("route", "(t *abi.Tile)", writer.route),
		kernel("axpy", "(terms uintptr, count, n int)", writer.axpy))
}
