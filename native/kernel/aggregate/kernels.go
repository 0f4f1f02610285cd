// Package aggregate has the kernels that update rows of tables, and the choice among their versions.
// The portable ones say what each computes. Kernels check nothing.
package aggregate

import (
	"math"
	"slices"
	"unsafe"

	"ndops/native/kernel"
	simd "ndops/native/kernel/generated/aggregate"
)

// Float is a type that aggregates compute in.
type Float interface{ float32 | float64 }

// MaxGroup is the most rows that one Learn kernel takes.
const MaxGroup = 8

// Kernels is the kernel table of one type.
type Kernels[T Float] struct{ table simd.Table[T] }

var (
	singles = [kernel.ISACount]Kernels[float32]{{portable[float32]()}, {simd.Float32AVX2}, {simd.Float32AVX512}}
	doubles = [kernel.ISACount]Kernels[float64]{{portable[float64]()}, {simd.Float64AVX2}, {simd.Float64AVX512}}
)

// For returns the kernels of a type and an instruction set.
func For[T Float](isa kernel.ISA) *Kernels[T] {
	if k, ok := any(&singles[isa]).(*Kernels[T]); ok {
		return k
	}
	return any(&doubles[isa]).(*Kernels[T])
}

// A Table is rows of contiguous elements, which start Stride bytes apart.
type Table[T Float] struct {
	Data   *T
	Stride int
}

// Row is the first n elements of a row.
func (t Table[T]) Row(row, n int) []T {
	return unsafe.Slice((*T)(unsafe.Add(unsafe.Pointer(t.Data), row*t.Stride)), n)
}

// Dot is x·y, summed in float64.
func (k *Kernels[T]) Dot(x, y []T) float64 {
	return k.table.Dot(len(x), unsafe.SliceData(x), unsafe.SliceData(y))
}

// Axpy adds alpha·x to y, which is x or apart from it.
func (k *Kernels[T]) Axpy(alpha T, x, y []T) {
	k.table.Axpy(len(x), alpha, unsafe.SliceData(x), unsafe.SliceData(y))
}

// Collect adds alpha times each of the rows to v.
func (k *Kernels[T]) Collect(alpha T, v []T, t Table[T], rows []int) {
	if len(rows) > 0 {
		k.table.Collect(len(v), alpha, unsafe.SliceData(v), t.Data, t.Stride, &rows[0], len(rows))
	}
}

// Spread adds v to each of the rows, as often as it is listed.
func (k *Kernels[T]) Spread(v []T, t Table[T], rows []int) {
	if len(rows) > 0 {
		k.table.Spread(len(v), 1, unsafe.SliceData(v), t.Data, t.Stride, &rows[0], len(rows))
	}
}

// Prefetch starts to bring a row into the cache.
func (k *Kernels[T]) Prefetch(row []T) {
	k.table.Prefetch(len(row)*int(unsafe.Sizeof(row[0])), unsafe.SliceData(row))
}

// SoftmaxLimit is the |h·w| from which hierarchic softmax leaves a row alone. Negative sampling has NoLimit.
const SoftmaxLimit, NoLimit = 6, 0

// A Round is logistic regression of one input row against rows of a table.
type Round[T Float] struct {
	Table[T]
	Alpha, Limit T
}

// Group is how many of the leading rows one call of Learn can take. It stops before a repeat,
// which must see the update of its twin.
func (k *Kernels[T]) Group(rows []int) int {
	rows = rows[:min(len(rows), len(k.table.Learn))]
	var seen uint64
	for i, row := range rows {
		bit := uint64(1) << (row & 63)
		if seen&bit != 0 && slices.Contains(rows[:i], row) {
			return i
		}
		seen |= bit
	}
	return len(rows)
}

// Learn does, for each row w of a Group, with the label in its bit of labels:
//
//	g = (label − σ(h·w))·alpha;  e += g·w;  w += g·h
//
// e may be h, which then changes last. ahead points to as many row numbers, to be fetched into the
// cache for a later call; they need not exist in the table.
func (k *Kernels[T]) Learn(r *Round[T], h, e []T, rows []int, labels uint, ahead *int) {
	limit := r.Limit
	if limit == NoLimit {
		limit = T(math.Inf(1))
	}
	n, input, errors := len(h), unsafe.SliceData(h), unsafe.SliceData(e)
	// A SIMD kernel declines huge and NaN dot products, before it writes.
	if !k.table.Learn[len(rows)-1](n, input, errors, r.Data, r.Stride, &rows[0], ahead, labels, r.Alpha, limit) {
		learn(h, e, r.Table, rows, labels, r.Alpha, limit)
	}
}
