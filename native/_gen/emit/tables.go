package emit

import (
	"fmt"
	"strings"

	"ndops/native/isa"
	"ndops/native/vec"
)

// List is the braces of a composite literal with so many items.
func List(count int, item func(i int) string) string {
	var items []string
	for i := range count {
		items = append(items, item(i))
	}
	if text := strings.Join(items, ", "); len(text) < 200 && !strings.Contains(text, "\n") {
		return "{" + text + "}"
	}
	return "{\n" + strings.Join(items, ",\n") + ",\n}"
}

// A Set is the part of a package for one instruction set.
type Set struct {
	*Package
	Target *vec.Target
}

// Table declares an array that kernel.ISA indexes. Entry gives the Go expression of each element.
func (p *Package) Table(name, doc, elementType string, entry func(Set) string) {
	p.Printf("table", "\n// %s %s\nvar %[1]s = [kernel.ISACount]%[3]s%s\n", name, doc, elementType,
		List(len(isa.Sets), func(i int) string { return entry(Set{p, isa.Sets[i]}) }))
}

// Of compiles a kernel whose vectors are full of a type, which it adds to the name.
func (s Set) Of(t vec.Type, file, name string, k vec.Kernel) string {
	suffix := fmt.Sprint(t)
	return s.Function(file, name+strings.ToUpper(suffix[:1])+suffix[1:], s.Target, func(g *vec.Graph) { k(g.Full(t)) })
}

// Floats is the braces of a pair of expressions, for float32 and for float64.
func Floats(item func(t vec.Type) string) string {
	return List(2, func(i int) string { return item([]vec.Type{vec.F32, vec.F64}[i]) })
}
