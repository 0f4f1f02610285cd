// Command conv generates the kernels of convolution and pooling. Package ndops/native/kernel/conv/abi says what they compute.
package main

import (
	"fmt"
	"reflect"

	"ndops/native/_gen/emit"
	"ndops/native/kernel/conv/abi"
	"ndops/native/vec"
)

func main() {
	p := emit.NewPackage("native/kernel/generated/conv", "holds the kernels of convolution and pooling.", "ndops/native/kernel/conv/abi")
	p.Table("Tables", "holds the kernels for float32 and for float64.", "[2]abi.Kernels", func(s emit.Set) string {
		return emit.Floats(func(t vec.Type) string { return kernels(s, t) })
	})
	p.Write()
}

// shapes gives the width of the fastest tile, and at v−1 the height of the tallest tile of v vectors.
// A tile wider than the fastest gives a product with few rows enough independent sums.
func shapes(target *vec.Target) (fastest int, heights []int) {
	if target.VectorBytes == 0 { // Go needs registers of its own for each row
		return 4, []int{2, 2, 2, 2}
	}
	fastest = target.Registers / 8
	heights = make([]int, 2*fastest)
	for v := 1; v <= fastest; v++ {
		heights[v-1] = min(abi.MaxRows, (target.Registers-v-1)/v)
	}
	heights[2*fastest-1] = 2
	return fastest, heights
}

func kernels(s emit.Set, t vec.Type) string {
	compile := func(file, name string, body func(kernel)) string {
		return s.Of(t, file, name, func(g *vec.Graph) { body(kernel{g, t, vec.ArgumentsOf[abi.Tile](g)}) })
	}
	products := func(name string, heights []int, lanewise bool) string {
		return "abi.Products" + emit.List(len(heights), func(v int) string {
			return emit.List(heights[v], func(r int) string {
				return compile("products", fmt.Sprintf("%s%dx%d", name, r+1, v+1), func(k kernel) { k.product(r+1, v+1, lanewise) })
			})
		})
	}
	fastest, heights := shapes(s.Target)
	return fmt.Sprintf("{\nLanes: %d, Vectors: %d,\nBroadcast: %s,\nLanewise: %s,\nLargest: %s,\nDivide: %s,\nRoute: %s,\nAxpy: %s,\n}",
		s.Target.Lanes(t), fastest, products("broadcast", heights, false), products("lanewise", heights[:1], true),
		compile("rows", "largest", kernel.largest), compile("rows", "divide", kernel.divide), compile("rows", "route", kernel.route),
		s.Of(t, "rows", "axpy", func(g *vec.Graph) { axpy(g, t) }))
}

// A kernel is one that takes an abi.Tile.
type kernel struct {
	*vec.Graph
	element vec.Type
	args    vec.Arguments
}

func sizeOf[T any]() int { return int(reflect.TypeFor[T]().Size()) }

// at is the address of a field of the T that lies at a pointer.
func at[T any](pointer vec.Word, name string) vec.Address { return pointer.At(vec.OffsetOf[T](name)) }

func (k kernel) stepField(step vec.WordVar, name string) vec.Word {
	return k.LoadWord(vec.I64, at[abi.Step](step.Word, name))
}

// eachStep runs body on the Steps from the given one on, of which there is at least one.
func (k kernel) eachStep(step vec.WordVar, body func()) {
	k.DoWhile(func() vec.Condition {
		body()
		step.Advance(sizeOf[abi.Step]())
		return step.NotEqual(k.args.Word("StepsEnd"))
	})
}

// fetch asks for the next FetchLines lines.
func (k kernel) fetch() {
	if k.Lanes == 1 {
		return
	}
	k.If(k.args.Word("FetchLines").NotEqual(0), func() {
		line := k.args.Now("Fetch").Var()
		k.Times(k.args.Word("FetchLines"), func() {
			k.PrefetchFar(line.At(0))
			line.Advance(vec.CacheLine)
		})
		line.Store(vec.I64, k.args.At("Fetch"))
	})
}
