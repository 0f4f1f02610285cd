// Package abi holds what the generated kernels of the aggregates and their callers agree on.
package abi

// Kernels is the table of one type and instruction set. The methods of package aggregate say what each computes.
// A stride is in bytes, and a float is passed as its bits.
type Kernels[T float32 | float64] struct {
	Dot             func(n int, x, y *T) int
	Axpy            func(n int, alpha uint64, x, y *T)
	Collect, Spread func(n int, alpha uint64, v, table *T, stride int, rows *int, count int)
	Prefetch        func(bytes int, row *T)
	// Learn[k] takes k+1 rows, and returns −1. If a dot product is infinite and reaches the limit, it
	// returns the place of the first such row instead, and writes nothing.
	Learn []func(n int, h, e, table *T, stride int, rows, ahead *int, labels, alpha, limit uint64) int
}

// GroupBytes is the size of the vector that holds a value for each row of a Learn kernel.
const GroupBytes = 32
