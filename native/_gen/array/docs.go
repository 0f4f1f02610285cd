package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ndops/native/_gen/emit"
	"ndops/native/_gen/measured"
	"ndops/native/catalogue"
	"ndops/native/op"
)

const docsIntroduction = `# The array ops

In Python each op is a function of its name, or a metric of ` + "`distance`; `nansummary` is `summary` with `skipna`.\n" +
	"An op that is a part of a function, such as `mantissa` of `frexp`, says so in its row.\n" +
	"In C it is `NDOPS_OP_` and the name in capitals, and in Go it is a constant of package `core/ops`." + `
σ is the logistic function.

| Column | Meaning |
|---|---|
| ND4J | ND4J's name for the op, where it has another one. |
| dtypes | The kinds of input that the op takes, after NumPy's promotion; any other is a TypeError. An arrow gives the type that a kind is converted to, and "float" there is the smallest one that holds it. float16 and bfloat16 compute in float32. |
| Bound | The greatest error of a real float32 or float64 result, in ULP from the exact value. "exact" means exact, or rounded once. |
| float32, float64 | The greatest error measured. Bold figures cover every float32 input, and the others a sample. |

† marks an op that crosses zero: for x in [−2, 0] its errors count in ULP of ¼ at least.
‡ marks a sum whose terms can cancel: its errors count in ULP of the greatest term at least.
[accuracy.md](accuracy.md) says how the errors are measured.
`

// writeDocs writes docs/ops.md, from the catalogue and the measurements of the sweeps.
func writeDocs(ops []catalogue.Op) {
	found := measured.Read()
	var text strings.Builder
	fmt.Fprintf(&text, "<!-- %s -->\n\n%s", emit.Mark, docsIntroduction)
	byFamily(ops, func(family op.Family, members []catalogue.Op) {
		if members == nil {
			return
		}
		elementwise := slices.Contains([]op.Family{op.Transform, op.Binary, op.Ternary}, family)
		row := func(cells ...string) {
			if !elementwise {
				cells = cells[:5]
			}
			for _, cell := range cells {
				fmt.Fprintf(&text, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
			}
			text.WriteString("|\n")
		}
		fmt.Fprintf(&text, "\n## %s%s\n\n", strings.ToUpper(family.String()[:1]), family.String()[1:])
		row("Op", "Number", "ND4J", "Formula", "dtypes", "Bound", "float32", "float64")
		row(slices.Repeat([]string{"---"}, 8)...)
		for _, o := range members {
			row("`"+o.Name+"`", fmt.Sprint(o.Number), o.ND4J, summary(o)+aliasesCell(o), dtypesCell(o), boundCell(o),
				errorCell(found[measured.Subject{Op: o.Name, DType: "float32"}]),
				errorCell(found[measured.Subject{Op: o.Name, DType: "float64"}]))
		}
	})
	emit.File("docs/ops.md", text.String())
}

func aliasesCell(o catalogue.Op) string {
	if o.Aliases == nil {
		return ""
	}
	return ". In Python also `" + strings.Join(o.Aliases, "`, `") + "`"
}

func dtypesCell(o catalogue.Op) string {
	if o.Traits&op.Logical != 0 {
		return "any; gives bool"
	}
	conversions := map[op.Policy]string{op.ToInt8: "→int8", op.ToSmallestFloat: "→float", op.ToFloat64: "→float64", op.ToWidest: "→64-bit int"}
	var kinds []string
	for i, policy := range []op.Policy{o.Types.Bool, o.Types.Integer, o.Types.Float, o.Types.Complex} {
		if policy != op.Refused {
			kinds = append(kinds, []string{"bool", "int", "float", "complex"}[i]+conversions[policy])
		}
	}
	outcomes := map[op.Outcome]string{op.Truth: "; gives bool", op.Magnitude: "; gives a real", op.Count: "; gives int64",
		op.BitCount: "; gives uint8", op.Exponent: "; gives int32"}
	return strings.Join(kinds, ", ") + outcomes[o.Types.Outcome]
}

func boundCell(o catalogue.Op) string {
	switch {
	case o.ULP == 0:
		return "exact"
	case slices.Contains(measured.CrossZero, o.Name):
		return fmt.Sprint(o.ULP, " †")
	case slices.Contains(measured.Cancel, o.Name):
		return fmt.Sprint(o.ULP, " ‡")
	}
	return fmt.Sprint(o.ULP)
}

func errorCell(m measured.Measurement) string {
	figure := strconv.FormatFloat(m.ULP, 'f', 2, 64)
	switch m.Inputs {
	case "":
		return ""
	case "all":
		return "**" + figure + "**"
	}
	return figure
}
