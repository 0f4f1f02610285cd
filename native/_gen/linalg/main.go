// Command linalg generates the kernels of matrix multiplication.
package main

import (
	"ndops/native/_gen/emit"
)

func main() {
	p := emit.NewPackage("native/kernel/generated/linalg", "holds the SIMD kernels of matrix multiplication.", "ndops/native/kernel/gemm/abi")
	for _, t := range targets {
		writeTiles(p, t)
		writeDots(p, t)
		writePacks(p, t)
	}
	p.Write()
}
