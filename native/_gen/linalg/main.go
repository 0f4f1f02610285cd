// Command linalg generates the kernels of matrix multiplication, and those of search, which have the same shapes.
package main

import (
	"ndops/native/_gen/emit"
)

func main() {
	p := emit.NewPackage("native/kernel/generated/linalg", "holds the SIMD kernels of matrix multiplication.", "ndops/native/kernel/gemm/abi")
	for _, t := range emit.Targets {
		writeTiles(p, t)
		writeDots(p, t)
		writePacks(p, t)
	}
	p.Write()

	p = emit.NewPackage("native/kernel/generated/search", "holds the SIMD kernels of distances and selection.", "ndops/native/kernel/search/abi")
	for _, t := range emit.Targets {
		writeDistances(p, t)
		writeShortlist(p, t)
	}
	p.Write()
}
