// Command group generates the kernels of grouped reductions, gathers and covariances.
package main

import (
	"fmt"
	"slices"

	"ndops/native/_gen/emit"
	"ndops/native/catalogue"
	"ndops/native/op"
)

// tabulated names the reductions that get a table of records. The others reach their groups through an index.
var tabulated = []string{
	"sum", "nansum", "mean", "nanmean", "prod", "nanprod", "nancount", "min", "max", "nanmin", "nanmax", "var", "std", "nanvar", "nanstd",
}

func main() {
	p := emit.NewPackage("native/kernel/generated/group", "holds the kernels of grouped reductions, gathers and covariances.",
		"ndops/native/op", "ndops/native/kernel/group/abi")

	p.Printf("table", "// Tabulators holds, by op number, a reduction of int64 values and one of float64 values. Either may be nil.\n")
	p.Printf("table", "var Tabulators = [...]*[2]*abi.Tabulator{\n")
	for _, o := range catalogue.All() {
		if !slices.Contains(tabulated, o.Name) {
			continue
		}
		integers := "nil"
		if compute, _ := o.Types.Resolve(op.Int64); compute == op.Int64 {
			integers = writeTabulator(p, o.Name+"Int64", o.Reduction(op.Int64), o.Traits)
		}
		p.Printf("table", "%d: {%s, %s},\n", o.Number, integers, writeTabulator(p, o.Name+"Float64", o.Reduction(op.Float64), o.Traits))
	}
	p.Printf("table", "}\n\n// Ends is as Tabulators, for the first value, the last, the first number and the last number.\n")
	p.Printf("table", "var Ends = [...]*[2]*abi.Tabulator{\n")
	for i, name := range []string{"first", "last", "nanfirst", "nanlast"} {
		write := func(t op.DType) string {
			return writeTabulator(p, fmt.Sprint(name, t), end(catalogue.Lane(t), i%2 == 1, i >= 2), 0)
		}
		p.Printf("table", "{%s, %s},\n", write(op.Int64), write(op.Float64))
	}
	p.Printf("table", "}\n\n// Locate is the kernel of abi.Labels.\nvar Locate = [kernel.ISACount]func(*abi.Labels)%s\n", p.Entries("add", "locate", locate))
	p.Printf("table", "\n// KeepShare is the kernel of abi.Share.\nvar KeepShare = [kernel.ISACount]func(*abi.Share) int%s\n", p.Entries("add", "keepShare", keepShare))
	p.Printf("table", "\n// CopyRows is the kernel of abi.Rows.\nvar CopyRows = [kernel.ISACount]func(*abi.Rows)%s\n", p.Entries("rows", "copyRows", copyRows))
	p.Printf("table", "\n// AddMoments is the kernel of abi.Moments.\nvar AddMoments = [kernel.ISACount]func(*abi.Moments)%s\n",
		p.Entries("moments", "addMoments", addMoments))
	p.Printf("table", "\n// FindGaps is the kernel of abi.Gaps.\nvar FindGaps = [kernel.ISACount]func(*abi.Gaps)%s\n", p.Entries("moments", "findGaps", findGaps))
	p.Write()
}
