// Command move generates the kernels that copy blocks between strided layouts.
// Package ndops/native/kernel/move/abi says what they do.
//
// They work on the 16-byte blocks of a vector, which a load can place and a store can extract without a shuffle, so
// each is written once for vectors of 16, 32 and 64 bytes. A kernel needs one whole vector of work,
// and ends on a vector that overlaps the one before it: none has a tail, a mask or a scalar loop.
package main

import (
	"fmt"
	"strings"

	"ndops/native/_gen/emit"
	"ndops/native/kernel/move/abi"
	"ndops/native/vec"
)

const block = vec.BlockBytes

func main() {
	p := emit.NewPackage("native/kernel/generated/move", "holds the kernels of ndops/native/kernel/move.", "ndops/native/kernel/move/abi")
	p.Table("Tables", "holds the kernels of each instruction set that has vectors.", "*abi.Kernels", func(s emit.Set) string {
		if s.Target.VectorBytes == 0 {
			return "nil"
		}
		return generator{s}.kernels()
	})
	p.Write()
}

type generator struct{ emit.Set }

func (s generator) kernels() string {
	text := "{\n"
	field := func(name, kind, value string) { text += fmt.Sprintf("%s: %s%s,\n", name, kind, value) }
	bySize := func(sizes int, item func(size int) string) string {
		return emit.List(sizes, func(i int) string { return item(1 << i) })
	}
	byPlanes := func(name string, body func(m *mover, planes int)) {
		field(name, "[3][abi.Widths]abi.Shuffle", emit.List(3, func(i int) string {
			return s.byWidth("shuffle", fmt.Sprint(strings.ToLower(name), i+2), func(m *mover) { body(m, i+2) })
		}))
	}
	widest := s.Target.VectorBytes
	field("CopyRows", "", s.kernel("rows", "copyRows", widest, (*mover).copyRows))
	field("FillRows", "[4]abi.Kernel", bySize(4, func(size int) string {
		return s.kernel("rows", fmt.Sprint("fillRows", size), widest, func(m *mover) { m.fillRows(size) })
	}))
	field("Gather", "[4]abi.Gather", bySize(4, func(size int) string {
		return s.kernel("rows", fmt.Sprint("gather", size), block, func(m *mover) { m.gather(size) })
	}))
	field("Transpose", "[4][abi.Widths]abi.Kernel", bySize(4, func(size int) string {
		return s.byWidth("transpose", fmt.Sprint("transpose", size), func(m *mover) { m.transpose(size) })
	}))
	field("TransposeNarrow", "[2]abi.Kernel", bySize(2, func(size int) string {
		return s.kernel("transpose", fmt.Sprint("transposeNarrow", size), block, func(m *mover) { m.transposeNarrow(size) })
	}))
	byPlanes("Split", func(m *mover, n int) { m.deal(m.masks(n*n), n, n) })
	byPlanes("Pick", func(m *mover, n int) { m.dealRows(n) })
	byPlanes("Merge", func(m *mover, n int) { m.merge(n, n) })
	byPlanes("Spread", func(m *mover, n int) { m.merge(n, 1) })
	field("Reverse", "[abi.Widths]abi.Shuffle", s.byWidth("shuffle", "reverse", func(m *mover) { m.dealRows(-1) }))
	field("Window", "", s.kernel("shuffle", "window", block, (*mover).window))
	return text + "}"
}

// kernel compiles for vectors of so many bytes. It leaves narrow ones to a fallback that has them.
func (s generator) kernel(file, name string, width int, body func(*mover)) string {
	return s.Function(file, fmt.Sprint(name, "Width", width), s.Target, func(g *vec.Graph) {
		if g.Target.Fallback.VectorBytes >= width {
			g.Decline()
			return
		}
		body(newMover(g.WithLanes(width)))
	})
}

func (s generator) byWidth(file, name string, body func(*mover)) string {
	return emit.List(abi.Widths, func(i int) string { return s.kernel(file, name, min(block<<i, s.Target.VectorBytes), body) })
}
