// Command array generates the kernels and tables of the array ops from the catalogue.
package main

import (
	"strings"

	"ndops/native/catalogue"
)

func main() {
	ops := catalogue.All()
	writeKernels(ops)
	writeGoNumbers(ops)
	writeHeader(ops)
	writeDocs(ops)
	writePython(ops)
}

// camel turns leaky_relu into LeakyRelu.
func camel(name string) string {
	words := strings.Split(name, "_")
	for i, word := range words {
		words[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.Join(words, "")
}
