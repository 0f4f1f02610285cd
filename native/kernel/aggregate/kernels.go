// Package aggregate has the kernels that update rows of tables, and says what each computes.
// Kernels check nothing.
package aggregate

import (
	"math"
	"slices"
	"unsafe"

	"ndops/native/kernel"
	"ndops/native/kernel/aggregate/abi"
	generated "ndops/native/kernel/generated/aggregate"
)

// Float is a type that aggregates compute in.
type Float interface{ float32 | float64 }

// MaxGroup is the most rows that one Learn kernel takes.
const MaxGroup = abi.GroupBytes / 4

// Kernels is the kernel table of one type.
type Kernels[T Float] struct{ table abi.Kernels[T] }

// For returns the kernels of a type and an instruction set.
func For[T Float](isa kernel.ISA) *Kernels[T] {
	table, single := any(&generated.Float32[isa]).(*abi.Kernels[T])
	if !single {
		table = any(&generated.Float64[isa]).(*abi.Kernels[T])
	}
	return (*Kernels[T])(unsafe.Pointer(table))
}

func bitsOf[T Float](x T) uint64 {
	if unsafe.Sizeof(x) == 4 {
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(float64(x))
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
	return math.Float64frombits(uint64(k.table.Dot(len(x), unsafe.SliceData(x), unsafe.SliceData(y))))
}

// Axpy adds alpha·x to y, which is x or apart from it.
func (k *Kernels[T]) Axpy(alpha T, x, y []T) {
	k.table.Axpy(len(x), bitsOf(alpha), unsafe.SliceData(x), unsafe.SliceData(y))
}

// Collect adds alpha times each of the rows to v.
func (k *Kernels[T]) Collect(alpha T, v []T, t Table[T], rows []int) {
	if len(rows) > 0 {
		k.table.Collect(len(v), bitsOf(alpha), unsafe.SliceData(v), t.Data, t.Stride, &rows[0], len(rows))
	}
}

// Spread adds v to each of the rows, as often as it is listed.
func (k *Kernels[T]) Spread(v []T, t Table[T], rows []int) {
	if len(rows) > 0 {
		k.table.Spread(len(v), bitsOf[T](1), unsafe.SliceData(v), t.Data, t.Stride, &rows[0], len(rows))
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
		limit = T(math.NaN()) // which not even an infinity reaches
	}
	skipped := k.table.Learn[len(rows)-1](len(h), unsafe.SliceData(h), unsafe.SliceData(e), r.Data, r.Stride, &rows[0], ahead, uint64(labels), bitsOf(r.Alpha), bitsOf(limit))
	if skipped >= 0 && len(rows) > 1 {
		below := uint(1)<<skipped - 1
		k.Learn(r, h, e, slices.Concat(rows[:skipped], rows[skipped+1:]), labels&below|labels>>1&^below, ahead)
	}
}
