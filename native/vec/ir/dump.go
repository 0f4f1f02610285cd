package ir

import (
	"fmt"
	"strings"
)

// String lists the function a node to a line, for debugging.
func (f *Function) String() string {
	d := dump{names: map[*Node]string{}}
	d.block(f.Body, "")
	return d.text.String()
}

type dump struct {
	text  strings.Builder
	names map[*Node]string
}

func (d *dump) name(n *Node) string {
	if n.Op.Floats() {
		return "(" + d.describe(n) + ")"
	}
	if d.names[n] == "" {
		d.names[n] = fmt.Sprint("v", len(d.names))
	}
	return d.names[n]
}

func (d *dump) describe(n *Node) string {
	words := []string{string(n.Op)}
	add := func(wanted bool, word any) {
		if wanted {
			words = append(words, fmt.Sprint(word))
		}
	}
	add(!n.Op.Acts(), fmt.Sprint(n.Type, "×", n.Lanes))
	add(n.Test.Op != "", n.Test.Op)
	for operand := range n.Operands() {
		add(true, d.name(operand))
	}
	add(n.At.Index != nil, fmt.Sprint("*", n.At.Scale))
	add(n.At.Offset != 0, fmt.Sprintf("%+d", n.At.Offset))
	add(n.Number != 0 || n.Op == Const, fmt.Sprintf("%#x", n.Number))
	add(n.Pattern != nil, n.Pattern)
	if n.Exit != nil {
		add(true, d.name(n.Exit))
	}
	return strings.Join(words, " ")
}

func (d *dump) block(block []*Node, indent string) {
	for _, n := range block {
		fmt.Fprintf(&d.text, "%s%s: %s\n", indent, d.name(n), d.describe(n))
		d.block(n.Body, indent+"\t")
		if len(n.Else) > 0 {
			fmt.Fprintf(&d.text, "%selse\n", indent)
			d.block(n.Else, indent+"\t")
		}
	}
}
