// Command search generates the kernels of distances and selection. Package ndops/native/kernel/search/abi says what they compute.
package main

import (
	"fmt"
	"strings"

	"ndops/native/_gen/emit"
	gemm "ndops/native/kernel/gemm/abi"
	"ndops/native/kernel/search/abi"
	"ndops/native/vec"
)

func main() {
	p := emit.NewPackage("native/kernel/generated/search", "holds the kernels of distances and selection.", "ndops/native/kernel/search/abi")
	p.Table("Tables", "holds the kernels of each instruction set.", "abi.Kernels", kernels)
	p.Write()
}

func kernels(s emit.Set) string {
	vectorBytes := max(vec.BlockBytes, s.Target.VectorBytes)
	text := fmt.Sprintf("{\nNR: %d, VectorBytes: %d,\n", gemm.TileVectors(s.Target)*s.Target.Lanes(vec.F64), vectorBytes)
	field := func(name, kind, value string) { text += fmt.Sprintf("%s: %s%s,\n", name, kind, value) }
	floats := func(name, file string, kernel func(*vec.Graph, vec.Type)) {
		field(name, "[2]func(*abi."+name+")", emit.Floats(func(t vec.Type) string {
			return s.Of(t, file, strings.ToLower(name), func(g *vec.Graph) { kernel(g, t) })
		}))
	}
	field("Grid", "[abi.Terms]func(*abi.Grid)", emit.List(len(terms), func(i int) string {
		return s.Of(vec.F64, "distances", "grid"+terms[i].name, terms[i].grid)
	}))
	field("Rows", "[2][abi.Terms]func(*abi.Rows)", emit.Floats(func(t vec.Type) string {
		return emit.List(int(abi.Terms), func(i int) string {
			return s.Of(t, "distances", "rows"+terms[i].name, func(g *vec.Graph) { terms[i].rows(g.Full(vec.F64), t) })
		})
	}))
	field("Roots", "", s.Of(vec.F64, "distances", "roots", roots))
	field("Cosines", "", s.Of(vec.F64, "distances", "cosines", cosines))
	floats("Filter", "selection", filter)
	floats("Centre", "selection", centre)
	floats("Ranks", "selection", ranks)
	field("Bound", "[2][2]func(*abi.Bound)", emit.Floats(func(t vec.Type) string {
		return emit.List(2, func(wide int) string {
			groups := 2 << wide * vectorBytes / t.Size()
			return s.Of(t, "selection", fmt.Sprint("bound", groups), func(g *vec.Graph) { bound(g, t, groups) })
		})
	}))
	return text + "}"
}
