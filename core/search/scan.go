package search

import (
	"math"
	"unsafe"

	"ndops/core/internal/ints"
	"ndops/core/internal/matrix"
	"ndops/native/kernel/search"
	"ndops/native/op"
	"ndops/native/pool"
)

// longestScan bounds the values of one scan.
const longestScan = 2048

// A scanner offers runs of values to lists. A SIMD filter passes over those that are behind the bar.
type scanner[T float32 | float64] struct {
	worker    *pool.Worker
	table     *search.Table
	tools     *tools
	precision int
	hits      []uint32
	limits    *[limitLanes + 1]T // a vector of the limit, and then the sign
	sign      T
	// integers, if it has a dtype, is the row of 64-bit integers that the values are rounded from.
	integers matrix.Matrix
}

const limitLanes = 16

func newScanner[T float32 | float64](w *pool.Worker, c *carver, t *search.Table, tools *tools, sign T) scanner[T] {
	s := scanner[T]{worker: w, table: t, tools: tools, precision: int(unsafe.Sizeof(sign)) / 8, sign: sign}
	s.hits, s.limits = carve[uint32](c, longestScan), unsafe.SliceData(carve[[limitLanes + 1]T](c, 1))
	return s
}

// scan offers the values, which have indices from first on. seen is how many the list has met before.
func (s *scanner[T]) scan(b *best, values []T, first, seen int) {
	if seen == 0 && s.setBar(b, values) {
		if s.offer(b, values, first, len(values)); len(b.entries) >= b.k {
			return
		}
		*b = newBest(b.entries[:cap(b.entries)], b.k) // the bar was too high
	}
	s.offer(b, values, first, seen)
}

func (s *scanner[T]) offer(b *best, values []T, first, seen int) {
	for len(values) > 0 {
		// The bar moves quickly at first, so runs start short.
		part, hits := values[:min(len(values), max(seen, b.k, 16))], everyPosition[:]
		if hits = hits[:len(part)]; b.bar.key != math.MaxUint64 {
			hits = s.filter(part, s.limit(b.bar, first))
		}
		for _, i := range hits {
			e := entry{keyOf(float64(part[i] * s.sign)), uint64(first) + uint64(i)}
			if s.integers.DType != 0 {
				e.key = s.flip(*at[uint64](s.integers.At(0, int(e.index)).Address))
			}
			b.offer(e, s.worker)
		}
		values, first, seen = values[len(part):], first+len(part), seen+len(part)
	}
}

var everyPosition = func() (all [longestScan]uint32) {
	for i := range all {
		all[i] = uint32(i)
	}
	return all
}()

// setBar gives an empty list a bar that k of the values pass, and usually few more. If k is more than
// the kernel has groups, the bar is a guess from the first values, and fewer may pass.
func (s *scanner[T]) setBar(b *best, values []T) bool {
	groups, wide := s.table.VectorBytes/2>>s.precision, 0
	if 2*b.k > groups && 2*groups <= len(values) {
		groups, wide = 2*groups, 1
	}
	if 2*b.k > len(values) && b.k > groups || groups > len(values) || s.integers.DType != 0 {
		return false
	}
	args := &s.tools.bound
	args.N, args.K, args.X, args.Scale = len(values), b.k, matrix.Address(values), float64(s.sign)
	if b.k > groups {
		// Groups so small that each has up to one of the first k, on average. At most 2/3 of them should then
		// have any, and the margin is two standard deviations.
		each := len(values) / b.k
		lacking := math.Pow(1-float64(b.k)/float64(len(values)), float64(each))
		args.N, args.K = each*groups, min(groups, 1+int(float64(groups)*(1-lacking)+math.Sqrt(float64(groups))))
	}
	if s.table.Bound[s.precision][wide](args); args.Value > math.MaxFloat64 {
		return false
	}
	b.bar = entry{keyOf(args.Value), math.MaxUint64}
	return true
}

// flip turns a 64-bit integer into its key, and back.
func (s *scanner[T]) flip(x uint64) uint64 {
	if s.sign < 0 {
		x = ^x
	}
	if s.integers.DType == op.Int64 {
		return x ^ signBit
	}
	return x
}

// limit is the greatest value, times the sign, that can precede the bar with an index from first on.
func (s *scanner[T]) limit(bar entry, first int) T {
	var limit T
	switch s.integers.DType {
	case op.Int64:
		limit = s.sign * T(int64(s.flip(bar.key)))
	case op.Uint64:
		limit = s.sign * T(s.flip(bar.key))
	default:
		limit = T(valueOf(bar.key))
	}
	if rounded := s.integers.DType != 0 && math.Abs(float64(limit)) >= 1<<53; rounded || uint64(first) < bar.index {
		return limit
	}
	// A tie would lose.
	if single, ok := any(limit).(float32); ok {
		return T(math.Nextafter32(single, float32(math.Inf(-1))))
	}
	return T(math.Nextafter(float64(limit), math.Inf(-1)))
}

func (s *scanner[T]) filter(values []T, limit T) []uint32 {
	for i := range s.limits[:limitLanes] {
		s.limits[i] = limit
	}
	s.limits[limitLanes] = s.sign
	a, hits := &s.tools.filter, matrix.Address(s.hits)
	a.Rows, a.N, a.X, a.Hits, a.LimitStep = 1, len(values), matrix.Address(values), hits, 0
	a.Limits, a.Scales = matrix.Address(s.limits[:]), matrix.Address(s.limits[limitLanes:])
	s.table.Filter[s.precision](a)
	return s.hits[:(a.Hits-hits)/4]
}

// coarseToFine visits each number below n once: a thin sample, a thicker one, and then the rest in
// order. The samples set the bar early, so that sorted data costs little more than shuffled data.
func coarseToFine(n int) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		fine := max(16, ints.CeilDiv(n, 1024))
		coarse := 32 * fine
		for i := 0; i < n; i += coarse {
			if !yield(i) {
				return
			}
		}
		for _, pass := range [...]struct{ step, visited int }{{fine, coarse}, {1, fine}} {
			for i := 0; i < n; i += pass.step {
				if i%pass.visited != 0 && !yield(i) {
					return
				}
			}
		}
	}
}
