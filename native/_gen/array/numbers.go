package main

import (
	"fmt"
	"strings"

	"ndops/native/_gen/emit"
	"ndops/native/catalogue"
	"ndops/native/op"
)

// summary is an op's line in the tables of numbers.
func summary(o catalogue.Op) string {
	var params []string
	for _, p := range o.Params {
		if p.Required {
			params = append(params, p.Name)
		} else {
			params = append(params, fmt.Sprintf("%s = %v", p.Name, p.Default))
		}
	}
	if params == nil {
		return o.Doc
	}
	return fmt.Sprintf("%s. Parameters: %s", o.Doc, strings.Join(params, ", "))
}

// byFamily calls visit for each family, with its ops.
func byFamily(ops []catalogue.Op, visit func(op.Family, []catalogue.Op)) {
	for family := op.Transform; family <= op.Reduce3; family++ {
		var members []catalogue.Op
		for _, o := range ops {
			if o.Family == family {
				members = append(members, o)
			}
		}
		visit(family, members)
	}
}

func writeGoNumbers(ops []catalogue.Op) {
	p := emit.NewPackage("core/ops", "numbers the ops that the executors of package core run.")
	p.Printf("ops", "// An Op identifies an op. Its number is the one in C, and never changes.\ntype Op int32\n")
	byFamily(ops, func(family op.Family, members []catalogue.Op) {
		p.Printf("ops", "\n// The %v ops.\nconst (\n", family)
		for _, o := range members {
			p.Printf("ops", "%s Op = %d // %s\n", camel(o.Name), o.Number, summary(o))
		}
		p.Printf("ops", ")\n")
	})
	p.Write()
}

func writeHeader(ops []catalogue.Op) {
	var text strings.Builder
	fmt.Fprintf(&text, "/* %s */\n\n/* The numbers of the array ops. A number never changes. */\n#ifndef NDOPS_OPS_H\n#define NDOPS_OPS_H\n", emit.Mark)
	byFamily(ops, func(family op.Family, members []catalogue.Op) {
		if members == nil {
			return
		}
		fmt.Fprintf(&text, "\n/* The %v ops. */\nenum {\n", family)
		for _, o := range members {
			fmt.Fprintf(&text, "    NDOPS_OP_%s = %d, /* %s */\n", strings.ToUpper(o.Name), o.Number, summary(o))
		}
		text.WriteString("};\n")
	})
	emit.File("include/ndops_ops.h", text.String()+"\n#endif\n")
}
