package search

import (
	"math"
	"unsafe"

	"ndops/core/internal/matrix"
	"ndops/native/kernel"
	"ndops/native/kernel/search/abi"
	"ndops/native/memory"
	"ndops/native/op"
)

// A carver cuts a worker's scratch space into slices. The zero carver only adds up their sizes,
// so one function both measures the space and lays it out.
type carver struct {
	space []byte
	used  int
}

// carve returns n values, and leaves room behind them for a kernel that works in whole vectors.
func carve[T any](c *carver, n int) (values []T) {
	if c.space != nil {
		values, _ = memory.Slice[T](c.space[c.used:], n)
	}
	var one T
	const beyondAnyMemory = math.MaxInt64 >> 12
	c.used += memory.Align(min(n, beyondAnyMemory)*int(unsafe.Sizeof(one))) + kernel.VectorBytes
	return values
}

// tools are what would escape to the Go heap if they were local variables.
type tools struct {
	matrix.Converter
	grid    abi.Grid
	rows    abi.Rows
	filter  abi.Filter
	bound   abi.Bound
	ranks   abi.Ranks
	centre  abi.Centre
	roots   abi.Roots
	cosines abi.Cosines
	args    kernel.Args
	sums    [3]float64
}

func carveTools(c *carver) *tools { return unsafe.SliceData(carve[tools](c, 1)) }

func at[T any](address uintptr) *T { return (*T)(kernel.Pointer(address)) }

func run[T any](address uintptr, n int) []T { return unsafe.Slice(at[T](address), n) }

// floatFor is the narrower float that holds t, or float64 if neither does.
func floatFor(t op.DType) op.DType {
	if op.Holds(op.Float32, t) {
		return op.Float32
	}
	return op.Float64
}

// precision indexes the kernels for float32 and float64.
func precision(t op.DType) int { return t.Size() / 8 }

func clamp(n, low, high int) int { return max(low, min(n, high)) }

// work turns a cost in cycles into elements of a cheap op, as the pool counts.
func work(cycles float64) int { return int(min(2*cycles, math.MaxInt64/2)) }
