// Command linalg generates the kernels of matrix multiplication. Package ndops/native/kernel/gemm/abi says what they compute.
package main

import (
	"fmt"

	"ndops/native/_gen/emit"
	"ndops/native/kernel/gemm/abi"
	"ndops/native/vec"
	"ndops/native/vec/ir"
)

func main() {
	p := emit.NewPackage("native/kernel/generated/linalg", "holds the kernels of matrix multiplication.", "ndops/native/kernel/gemm/abi")
	types := []vec.Type{vec.F32, vec.F64, vec.I32, vec.I64}
	p.Table("Tables", "holds the kernels for float32, float64, int32 and int64.", "[4]abi.Kernels", func(s emit.Set) string {
		return emit.List(len(types), func(i int) string { return kernels(s, types[i]) })
	})
	p.Write()
}

func kernels(s emit.Set, t vec.Type) string {
	vectors, lanes := abi.TileVectors(s.Target), s.Target.Lanes(t)
	if !s.Target.Has(ir.Mul, t, t) { // a product that is built from parts needs registers of its own
		vectors /= 2
	}
	// There is a microkernel for every height and width up to the full tile, so that edges waste no work.
	tiles := emit.List(vectors, func(width int) string {
		return emit.List(abi.MR, func(height int) string {
			return s.Of(t, "tiles", fmt.Sprintf("tile%dx%d", height+1, width+1), tile{element: t, height: height + 1, width: width + 1}.kernel)
		})
	})
	dots := emit.List(vectors, func(cols int) string {
		return emit.List(2, func(full int) string {
			rows := max(1, full*abi.DotRows)
			return s.Of(t, "dots", fmt.Sprintf("dots%dx%d", rows, cols+1), dots(t, rows, cols+1))
		})
	})
	packs := emit.List(2, func(i int) string {
		bytes := []int{abi.MR, vectors * lanes}[i] * t.Size()
		return s.Function("pack", fmt.Sprint("pack", bytes), s.Target, pack(bytes))
	})
	return fmt.Sprintf("{\nLanes: %d, NR: %d,\nTiles: [][abi.MR]func(*abi.Tile)%s,\nDots: [][2]func(*abi.Dots)%s,\nPacks: [2]func(*abi.Pack)%s,\n}",
		lanes, vectors*lanes, tiles, dots, packs)
}

// scale multiplies by the argument Alpha, which for integers is 1.
func scale(args vec.Arguments, v vec.Value) vec.Value {
	if v.Type.IsInteger() {
		return v
	}
	return v.Mul(args.Float(v.Graph(), v.Type, "Alpha"))
}

// ifBeta runs body unless the argument Beta is a zero of either sign. Body gets a function that adds Beta times
// a value to a sum. For integers Beta is then 1.
func ifBeta(g *vec.Graph, args vec.Arguments, body func(add func(sum vec.Var, old vec.Value))) {
	g.If(args.Word("Beta").Shl(1).NotEqual(0), func() {
		body(func(sum vec.Var, old vec.Value) {
			if old.Type.IsInteger() {
				sum.Set(sum.Add(old))
			} else {
				sum.Set(sum.AddProduct(args.Float(old.Graph(), old.Type, "Beta"), old))
			}
		})
	})
}
