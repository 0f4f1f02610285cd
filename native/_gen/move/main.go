// Command move generates the kernels that copy blocks between strided layouts.
//
// They work on 16-byte lanes, which a load can place and a store can extract without a shuffle, so
// each is written once for vectors of 16, 32 and 64 bytes. A kernel needs one whole vector of work,
// and ends on a vector that overlaps the one before it: none has a tail, a mask or a scalar loop.
package main

import (
	"fmt"
	"strings"

	"ndops/native/_gen/emit"
)

const lane = 16

var (
	sizes  = []int{1, 2, 4, 8}
	widths = []int{16, 32, 64}
	counts = []int{2, 3, 4}
)

const (
	parameters        = "(to, from uintptr, toStride, fromStride, rows, bytes int)"
	shuffleParameters = "(to, from uintptr, toStride, fromStride, rows, bytes int, masks *byte)"
)

type generator struct{ *emit.Package }

func main() {
	g := generator{emit.NewPackage("native/kernel/generated/move", "holds the SIMD kernels of ndops/native/kernel/move.")}
	g.Printf("table", `// A Kernel writes rows of contiguous bytes. Tables are indexed by the log2 of the element size or by
// the number of planes less 2, and then by vector width: 16, 32 or 64 bytes.
type Kernel = func%s

// A Shuffle takes a table of 64-byte VPSHUFB masks: for each output, one for each input.
type Shuffle = func%s
`, parameters, shuffleParameters)
	g.rowKernels()
	g.transposeKernels()
	g.shuffleKernels()
	g.Write()
}

func (g generator) declare(name, doc, value string) {
	g.Printf("table", "\n// %s %s\nvar %s = %s\n", name, strings.ReplaceAll(doc, "\n", "\n// "), name, value)
}

// list is a composite literal, without its type, of one item for each key.
func list(keys []int, item func(key int) string) string {
	var items []string
	for _, key := range keys {
		items = append(items, item(key))
	}
	return "{\n" + strings.Join(items, ",\n") + ",\n}"
}

// kernel emits a function and returns its name.
func (g generator) kernel(file, name, parameters string, width int, body func(*asm)) string {
	isa := "AVX2"
	if width == 64 {
		isa = "AVX512"
	}
	return g.Asm(file, fmt.Sprint(name, "Width", width, isa), parameters, func(e *emit.Asm) {
		a := newAsm(e, width)
		body(a)
		a.finish()
	})
}

// atEachWidth emits a kernel for each width, and returns their list.
func (g generator) atEachWidth(file, name, parameters string, body func(*asm)) string {
	return list(widths, func(width int) string { return g.kernel(file, name, parameters, width, body) })
}
