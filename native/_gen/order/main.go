// Command order generates the kernels of sorting, selection and ranks. Package native/kernel/order/abi describes them.
package main

import (
	"fmt"
	"strings"

	"ndops/native/_gen/emit"
	"ndops/native/isa"
	"ndops/native/vec"
)

// A keyed graph makes full vectors of one type of key.
type keyed struct {
	*vec.Graph
	key vec.Type
}

func (g keyed) address(name string) vec.Word { return g.Param(name, "uintptr") }
func (g keyed) integer(name string) vec.Word { return g.Param(name, "int") }
func (g keyed) vectorBytes() int             { return g.Lanes * g.key.Size() }

// networkRows is the most vectors that a network sorts at once.
func networkRows(t *vec.Target) int { return t.Registers / 2 }

type entry struct {
	file, field string
	kernel      func(keyed)
}

var forEveryKey = []entry{
	{"runs", "Partition", partition},
	{"networks", "SortWindow", sortWindow},
	{"runs", "Swap", swap},
	{"runs", "CountAbove", countAbove},
	{"runs", "Least", least},
	{"runs", "Search", search},
	{"networks", "SortGroups", sortGroups},
	{"networks", "Mirror", mirror},
	{"networks", "Halve", halve},
	{"networks", "CountNumbers", countNumbers},
	{"codes", "Pack", pack},
}

var forWideKeys = []entry{
	{"codes", "Mask", mask},
	{"runs", "Fetch", fetch},
	{"runs", "FirstTie", firstTie},
	{"runs", "FirstDescent", firstDescent},
	{"codes", "Blend", blend},
}

func writeTable(p *emit.Package, target *vec.Target, key vec.Type) {
	function := func(file, name string, bits int, kernel func(keyed)) string {
		name = fmt.Sprint(strings.ToLower(name[:1]), name[1:], bits)
		return p.Function(file, name, target, func(g *vec.Graph) { kernel(keyed{g.Full(key), key}) })
	}
	entries, elements := forEveryKey, []vec.Type{vec.U8, vec.U16, vec.U32}
	if key == vec.I64 {
		entries, elements = append(entries, forWideKeys...), []vec.Type{vec.U64}
	}
	p.Printf("table", "{\nLanes: %d, Rows: %d,\n", target.Lanes(key), networkRows(target))
	for _, coder := range []struct {
		field  string
		kernel func(keyed, vec.Type)
	}{{"Encode", encode}, {"Decode", decode}} {
		p.Printf("table", "%s: coders{", coder.field)
		for _, element := range elements {
			index := map[int]int{8: 0, 16: 1, 32: 2, 64: 3}[element.Bits]
			p.Printf("table", "%d: %s, ", index, function("codes", coder.field, element.Bits, func(g keyed) { coder.kernel(g, element) }))
		}
		p.Printf("table", "},\n")
	}
	for _, e := range entries {
		p.Printf("table", "%s: %s,\n", e.field, function(e.file, e.field, key.Bits, e.kernel))
	}
	p.Printf("table", "},\n")
}

func main() {
	p := emit.NewPackage("native/kernel/generated/order", "holds the kernels of sorting, selection and ranks.", "ndops/native/kernel/order/abi")
	p.Printf("table", "\ntype coders = [4]func(*abi.Code, uintptr, uintptr, int, int, int, int, int, int)\n")
	p.Printf("table", "\n// Tables holds, for each instruction set, the kernels for keys of 4 bytes and of 8.\n")
	p.Printf("table", "var Tables = [kernel.ISACount][2]abi.Table{\n")
	for _, target := range isa.Sets {
		p.Printf("table", "{\n")
		writeTable(p, target, vec.I32)
		writeTable(p, target, vec.I64)
		p.Printf("table", "},\n")
	}
	p.Printf("table", "}\n")
	p.Write()
}
