// Command integers writes the microkernels of integer matrix products. Package abi says what they compute.
// They wrap around, take Alpha to be 1 and Beta to be 0 or 1, and have no bias.
package main

import (
	"fmt"
	"strings"

	"ndops/native/_gen/emit"
	"ndops/native/isa"
	"ndops/native/kernel/gemm/abi"
	"ndops/native/vec"
	"ndops/native/vec/ir"
)

func main() {
	p := emit.NewPackage("native/kernel/generated/integers", "holds the microkernels of integer matrix products.", "ndops/native/kernel/gemm/abi")
	p.Printf("table", `// Kernels are those for one type on one instruction set. A set without vectors has none.
type Kernels struct {
	Lanes int
	// Tiles is indexed by vectors − 1 and rows − 1.
	Tiles [][abi.MR]func(*abi.Tile)
	// Dots is indexed by columns − 1, and holds the kernels for one row and for a full block.
	Dots [][2]func(*abi.Dots)
}

// Tables is indexed by instruction set, and holds the kernels for int32 and for int64.
var Tables = [kernel.ISACount][2]Kernels{
`)
	for _, target := range isa.Sets {
		p.Printf("table", "{%s, %s},\n", kernels(p, target, vec.I32), kernels(p, target, vec.I64))
	}
	p.Printf("table", "}\n")
	p.Write()
}

func kernels(p *emit.Package, target *vec.Target, t vec.Type) string {
	if target.VectorBytes == 0 {
		return "{}"
	}
	widest := target.Registers / 8
	if !target.Has(ir.Mul, t, t) { // a product that is built from parts needs registers of its own
		widest /= 2
	}
	var tiles, dots strings.Builder
	for width := 1; width <= widest; width++ {
		define := func(kind string, body func(*vec.Graph, vec.Type, int, int), heights ...int) string {
			var names []string
			for _, rows := range heights {
				name := fmt.Sprintf("%s%dx%dInt%d", kind, rows, width, t.Bits)
				names = append(names, p.Function(kind, name, target, func(g *vec.Graph) { body(g.Full(t), t, rows, width) }))
			}
			return "{" + strings.Join(names, ", ") + "},\n"
		}
		var heights []int
		for rows := range abi.MR {
			heights = append(heights, rows+1)
		}
		tiles.WriteString(define("tile", tile, heights...))
		dots.WriteString(define("dots", dotBlock, 1, abi.DotRows))
	}
	return fmt.Sprintf("{%d, [][abi.MR]func(*abi.Tile){\n%s}, [][2]func(*abi.Dots){\n%s}}", target.Lanes(t), &tiles, &dots)
}
