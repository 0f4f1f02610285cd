package vec

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

func (t Type) goName() string {
	if t.Kind == Half {
		return "uint16"
	}
	return fmt.Sprint([]string{Float: "float", Int: "int", Uint: "uint", Complex: "complex"}[t.Kind], t.Bits)
}

// A goBody writes graphs as Go statements.
type goBody struct {
	strings.Builder
	variables int
}

func (b *goBody) line(format string, args ...any) { fmt.Fprintf(b, format+"\n", args...) }

func (b *goBody) variable(expression string) string {
	b.variables++
	b.line("v%d := %s", b.variables, expression)
	return fmt.Sprint("v", b.variables)
}

// evaluate writes the statements of g and returns an expression for each result.
// source gives the expression of a port.
func (b *goBody) evaluate(g *Graph, source func(*node) string) []string {
	live, uses := g.live(), map[*node]int{}
	for _, n := range live {
		for _, a := range n.args {
			uses[a]++
		}
	}
	for _, r := range g.results {
		uses[r.node]++
	}
	text := map[*node]string{}
	for _, n := range live {
		args := make([]string, len(n.args))
		for i, a := range n.args {
			args[i] = text[a]
		}
		switch {
		case n.prim == "const":
			text[n] = goConstant(n.typ, n.number)
			continue
		case n.prim == "unless":
			text[n] = b.variable(args[1])
			b.line("if %s {\n%s = %s(%s)\n}", args[0], text[n], n.name, strings.Join(args[2:], ", "))
			continue
		case len(args) == 0:
			text[n] = source(n)
		default:
			text[n] = goExpression(n, args)
		}
		if length := len(text[n]); uses[n] > 1 && length > 4 || length > 70 {
			text[n] = b.variable(text[n])
		}
	}
	results := make([]string, len(g.results))
	for i, r := range g.results {
		results[i] = text[r.node]
	}
	return results
}

func goConstant(t Type, bits uint64) string {
	switch t.Kind {
	case Int:
		return fmt.Sprintf("%s(%d)", t.goName(), int64(bits<<(64-t.Bits))>>(64-t.Bits))
	case Float:
		c := math.Float64frombits(bits)
		if t == F32 {
			c = float64(math.Float32frombits(uint32(bits)))
		}
		if c-c != 0 || c == 0 && bits != 0 {
			return fmt.Sprintf("math.Float%dfrombits(%#x)", t.Bits, bits)
		}
		return fmt.Sprintf("%s(%s)", t.goName(), strconv.FormatFloat(c, 'g', -1, t.Bits))
	}
	return fmt.Sprintf("%s(%#x)", t.goName(), bits)
}

var (
	goOperators = map[string]string{
		"add": "+", "sub": "-", "mul": "*", "div": "/", "and": "&", "or": "|", "xor": "^", "andnot": "&^",
		"shl": "<<", "shr": ">>", "eq": "==", "ne": "!=", "lt": "<", "le": "<=",
	}
	goMaskOperators = map[string]string{"and": "&&", "or": "||", "xor": "!=", "andnot": "&& !"}
	goMath          = map[string]string{"sqrt": "Sqrt", "round": "RoundToEven", "floor": "Floor", "ceil": "Ceil", "trunc": "Trunc"}
	goTemplates     = map[string]string{
		"not": "!(%s)", "select": "scalar.Select(%s, %s, %s)", "min": "scalar.Min(%s, %s)", "max": "scalar.Max(%s, %s)",
		"mul32":  "scalar.Mul32(%s, %s)",
		"muladd": "FMA(%s, %s, %s)", "mulsub": "FMA(%s, %s, -(%s))", "negmuladd": "FMA(-(%s), %s, %s)",
	}
)

func goExpression(n *node, args []string) string {
	if (n.prim == "shl" || n.prim == "shr") && len(args) == 1 {
		args = append(args, fmt.Sprint(n.number))
	}
	switch {
	case n.in.Kind == mask && goMaskOperators[n.prim] != "":
		return fmt.Sprintf("(%s %s %s)", args[0], goMaskOperators[n.prim], args[1])
	case n.prim == "mul" && n.typ.Kind == Float:
		// The conversion stops the compiler from fusing the product into a sum.
		return fmt.Sprintf("%s(%s * %s)", n.typ.goName(), args[0], args[1])
	case goOperators[n.prim] != "":
		return fmt.Sprintf("(%s %s %s)", args[0], goOperators[n.prim], args[1])
	case goMath[n.prim] != "" && n.typ == F32:
		return fmt.Sprintf("float32(math.%s(float64(%s)))", goMath[n.prim], args[0])
	case goMath[n.prim] != "":
		return fmt.Sprintf("math.%s(%s)", goMath[n.prim], args[0])
	case n.prim == "call":
		return fmt.Sprintf("%s(%s)", n.name, strings.Join(args, ", "))
	case n.prim == "lookup":
		// A string is the one constant that Go can index at run time.
		return fmt.Sprintf("scalar.Lookup%d(%q, int(%s))", n.typ.Bits, tableBytes(n.typ, n.table), args[0])
	case n.prim == "as":
		return goReinterpret(n.in, n.typ, args[0])
	case n.prim == "convert":
		return goConvert(n.in, n.typ, args[0])
	}
	template := goTemplates[n.prim]
	if rest, found := strings.CutPrefix(template, "FMA"); found {
		template = map[Type]string{F32: "scalar.FMA32", F64: "math.FMA"}[n.typ] + rest
	}
	for _, a := range args {
		template = strings.Replace(template, "%s", a, 1)
	}
	return template
}

func tableBytes(t Type, table []uint64) (data []byte) {
	for _, entry := range table {
		for i := range t.Size() {
			data = append(data, byte(entry>>(8*i)))
		}
	}
	return data
}

func goReinterpret(from, to Type, x string) string {
	if from.Kind == Float {
		x, from = fmt.Sprintf("math.Float%dbits(%s)", from.Bits, x), from.Unsigned()
	}
	if to.Kind == Float {
		return fmt.Sprintf("math.Float%dfrombits(%s)", to.Bits, goReinterpret(from, to.Unsigned(), x))
	}
	if from == to {
		return x
	}
	return fmt.Sprintf("%s(%s)", to.goName(), x)
}

func goConvert(from, to Type, x string) string {
	switch {
	case from == F16:
		return fmt.Sprintf("scalar.FromHalf(%s)", x)
	case to == F16:
		return fmt.Sprintf("scalar.ToHalf(%s)", x)
	case from.Kind == Float && to.IsInteger():
		return fmt.Sprintf("scalar.ToInt%d(float64(%s))", to.Bits, x)
	case from.Kind != Complex && to.Kind == Complex:
		return fmt.Sprintf("complex(float%d(%s), 0)", to.Bits/2, x)
	}
	return fmt.Sprintf("%s(%s)", to.goName(), x)
}

// goElement is the expression of a port's element. data is its byte offset in Data[index], with # for the index.
func goElement(prim string, index int, t Type, data, lane, position string) string {
	switch prim {
	case "data":
		return fmt.Sprintf("*(*%s)(kernel.Pointer(a.Data[%d] + uintptr(%s)))", t.goName(), index, strings.ReplaceAll(data, "#", fmt.Sprint(index)))
	case "state":
		return fmt.Sprintf("*(*%s)(a.State.At(%d, %s*%d))", t.goName(), index, lane, t.Size())
	case "other":
		return fmt.Sprintf("*(*%s)(a.Other.At(%d, %s*%d))", t.goName(), index, lane, t.Size())
	case "scalar":
		return fmt.Sprintf("*(*%s)(unsafe.Pointer(&a.Scalars[%d]))", t.goName(), index)
	case "position":
		return fmt.Sprintf("%s(a.First + %s)", t.goName(), position)
	}
	return fmt.Sprint(prim, index)
}

func portableMap(g *Graph) string {
	var b goBody
	element := func(prim string, index int, t Type) string { return goElement(prim, index, t, "i*a.Step[#]", "i", "i") }
	b.line("for i := range a.N {")
	values := b.evaluate(g, func(n *node) string { return element(n.prim, int(n.number), n.typ) })
	var targets []string
	for _, r := range g.results {
		targets = append(targets, element(r.prim, r.index, r.Type))
	}
	b.assign(targets, "=", values)
	b.line("}")
	return b.String()
}

func (b *goBody) assign(targets []string, operator string, values []string) {
	b.line("%s %s %s", strings.Join(targets, ", "), operator, strings.Join(values, ", "))
}

// names lists one variable for each accumulator; slots lists their places in the state.
func (f foldGraphs) names(prefix string) (names []string) {
	for i := range f.start.results {
		names = append(names, fmt.Sprint(prefix, i))
	}
	return names
}

func (f foldGraphs) slots(lane string) (slots []string) {
	for i, r := range f.start.results {
		slots = append(slots, goElement("state", f.firstSlot+i, r.Type, "", lane, ""))
	}
	return slots
}

// stepOnce advances the variables acc0, acc1, … by element i of row r.
func (b *goBody) stepOnce(f foldGraphs, lane, position string) {
	element := func(prim string, index int, t Type) string {
		return goElement(prim, index, t, fmt.Sprintf("r*a.Step[#] + i*%d", t.Size()), lane, position)
	}
	targets := f.names("acc")
	for _, r := range f.kept() {
		targets = append(targets, element(r.prim, r.index, r.Type))
	}
	b.assign(targets, "=", b.evaluate(f.step, func(n *node) string { return element(n.prim, int(n.number), n.typ) }))
}

func portableInner(f foldGraphs) string {
	var b goBody
	// Short chains keep the rounding of a sum near that of the SIMD forms, which have many lanes.
	b.line("for r := range a.Rows {\nfor first := 0; first < a.N; first += 64 {")
	b.assign(f.names("acc"), ":=", b.evaluate(f.start, nil))
	b.line("for i := first; i < min(first+64, a.N); i++ {")
	b.stepOnce(f, "r", "i")
	b.line("}")
	slots := f.slots("r")
	b.assign(slots, "=", b.evaluate(f.merge, func(n *node) string {
		if n.prim == "partner" {
			return slots[n.number]
		}
		return fmt.Sprint("acc", n.number)
	}))
	b.line("}\n}")
	return b.String()
}

func portableOuter(f foldGraphs) string {
	var b goBody
	b.line("for i := range a.N {\nlane := a.Lane + i")
	b.assign(f.names("acc"), ":=", f.slots("lane"))
	b.line("for r := range a.Rows {")
	b.stepOnce(f, "lane", "r")
	b.line("}")
	b.assign(f.slots("lane"), "=", f.names("acc"))
	b.line("}")
	return b.String()
}
