// Package portable is the back end that writes Go. Its vectors have one lane, and it has an entry for every kernel
// that other targets may lack. The code calls package ndops/native/kernel/scalar for the primitives that Go has not.
package portable

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"ndops/native/vec/ir"
)

// Target runs on every processor.
var Target = &ir.Target{
	Name: "portable", Runs: func() bool { return true }, Registers: 16, CheapParts: true, Has: has, Write: write,
}

func has(op ir.Op, _, _ ir.Type) bool {
	switch op {
	case ir.Bitwise3, ir.Scale, ir.ScaleDown, ir.Mantissa, ir.Exponent, ir.Compress, ir.Prefetch:
		return false
	}
	return true
}

// A body is a function as it is being written.
type body struct {
	strings.Builder
	function *ir.Function
	// text holds the expression or the variable for each value.
	text map[*ir.Node]string
	uses map[*ir.Node]int
	// labelled holds the loops and blocks that need a label.
	labelled map[*ir.Node]bool
	// The line that assign is filling.
	operator              string
	assigned, expressions []string
	names                 int
}

func write(f *ir.Function) (ir.Source, error) {
	b := &body{function: f, text: map[*ir.Node]string{}, uses: map[*ir.Node]int{}, labelled: map[*ir.Node]bool{}}
	b.findLabels(f.Body, nil)
	var fields []*ir.Node
	ir.Walk(f.Body, func(n *ir.Node) {
		for operand := range n.Operands() {
			if b.uses[operand]++; operand.Op == ir.Field && b.uses[operand] == 1 {
				fields = append(fields, operand)
			}
		}
	})
	// The arguments are read once, since Go cannot know that no store changes them.
	for _, field := range fields {
		if b.uses[field] > 1 || !usedAtOnce(field, f.Body) {
			b.bind(field, b.expression(field))
		}
	}
	b.block(f.Body)
	b.flush()
	return ir.Source{Text: b.String()}, nil
}

// findLabels notes the loops and blocks that are left from within another.
func (b *body) findLabels(block []*ir.Node, innermost *ir.Node) {
	for _, n := range block {
		inside := innermost
		if n.Op == ir.Loop || n.Op == ir.Block {
			inside = n
		}
		if n.Op == ir.Break && n.Exit != innermost {
			b.labelled[n.Exit] = true
		}
		b.findLabels(n.Body, inside)
		b.findLabels(n.Else, inside)
	}
}

func (b *body) line(format string, args ...any) {
	b.flush()
	fmt.Fprintf(b, format+"\n", args...)
}

// assign writes an assignment or a declaration. Neighbours that do not need each other share a line.
func (b *body) assign(name, operator, expression string) {
	const longest = 160
	needs := func(earlier string) bool {
		return earlier == name || slices.Contains(strings.FieldsFunc(expression, isSeparator), earlier)
	}
	if operator != b.operator || slices.ContainsFunc(b.assigned, needs) || len(strings.Join(b.expressions, ""))+len(expression) > longest {
		b.flush()
	}
	b.operator, b.assigned, b.expressions = operator, append(b.assigned, name), append(b.expressions, bare(expression))
}

func isSeparator(r rune) bool { return r != 'v' && !unicode.IsDigit(r) }

func (b *body) flush() {
	if b.assigned != nil {
		fmt.Fprintln(b, strings.Join(b.assigned, ", "), b.operator, strings.Join(b.expressions, ", "))
	}
	b.assigned, b.expressions = nil, nil
}

func (b *body) name(n *ir.Node, prefix string) string {
	b.names++
	b.text[n] = fmt.Sprint(prefix, b.names)
	return b.text[n]
}

func (b *body) bind(n *ir.Node, expression string) { b.assign(b.name(n, "v"), ":=", expression) }

// block writes a value into the expression that uses it, if that is its only use and comes before the next action.
func (b *body) block(block []*ir.Node) {
	const longest = 80
	for i, n := range block {
		switch {
		case n.Op.Acts():
			b.statement(n)
		case n.Op == ir.Var && len(n.Args) == 0:
			b.line("var %s %s", b.name(n, "v"), goType(n.Type))
		case n.Op == ir.Unless:
			b.bind(n, b.value(n.Args[1]))
			b.line("if %s {\n%s = %s(%s)\n}", b.value(n.Args[0]), b.text[n], n.Data, strings.Join(b.values(n.Args[2:]), ", "))
		default:
			if b.text[n] = b.expression(n); n.Op == ir.Var || b.uses[n] > 1 || len(b.text[n]) > longest || !usedAtOnce(n, block[i+1:]) {
				b.bind(n, b.text[n])
			}
		}
	}
}

func usedAtOnce(n *ir.Node, rest []*ir.Node) bool {
	for _, user := range rest {
		for operand := range user.Operands() {
			if operand == n {
				return true
			}
		}
		if user.Op.Acts() {
			break
		}
	}
	return false
}

func (b *body) statement(n *ir.Node) {
	switch n.Op {
	case ir.Set:
		if variable, value := b.value(n.Args[0]), b.value(n.Args[1]); variable != value { // go vet refuses x = x
			b.assign(variable, "=", value)
		}
	case ir.Store:
		t := n.Args[0].Type
		if t.Kind == ir.Word {
			b.line("%s = %v(%s)", b.element(n, n.From), n.From, bare(b.value(n.Args[0])))
		} else {
			b.line("%s = %s", b.element(n, t), bare(b.value(n.Args[0])))
		}
	case ir.StoreWhere:
		b.line("if %s {\n%s = %s\n}", b.value(n.Args[1]), b.element(n, n.Args[0].Type), b.value(n.Args[0]))
	case ir.If:
		b.line("if %s {", b.test(n.Test))
		b.block(n.Body)
		if last := len(n.Body) - 1; last >= 0 && n.Body[last].Op == ir.Break {
			b.line("}")
			b.block(n.Else)
			return
		}
		if len(n.Else) > 0 {
			b.line("} else {")
			b.block(n.Else)
		}
		b.line("}")
	case ir.Loop, ir.Block:
		if b.labelled[n] {
			b.line("%s:", b.name(n, "exit"))
		}
		b.line(map[ir.Op]string{ir.Loop: "for {", ir.Block: "switch {\ndefault:"}[n.Op])
		b.block(n.Body)
		b.line("}")
	case ir.Hot:
		b.block(n.Body)
	case ir.Break:
		b.line("break %s", b.text[n.Exit])
	case ir.Return:
		b.line("return %s", strings.Join(b.values(n.Args), ""))
	}
}
