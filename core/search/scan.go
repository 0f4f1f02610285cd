package search

import (
	"math"

	"ndops/core/internal/matrix"
	"ndops/native/kernel/search"
	"ndops/native/kernel/search/abi"
	"ndops/native/op"
	"ndops/native/pool"
)

// longestScan bounds the values of one scan.
const longestScan = 2048

// A scanner offers runs of values to lists. A SIMD filter passes over those that are behind the bar.
type scanner[T float32 | float64] struct {
	worker *pool.Worker
	kernel func(*abi.Filter)
	args   *abi.Filter
	hits   []uint32
	limits []T // a vector of the limit, and then the sign
	sign   T
	// integers, if it has a dtype, is the row of 64-bit integers that the values are rounded from.
	// The largest then comes first.
	integers matrix.Matrix
}

const limitLanes = 16

func newScanner[T float32 | float64](w *pool.Worker, c *carver, t *search.Table, args *tools, dtype op.DType, sign T) scanner[T] {
	s := scanner[T]{worker: w, kernel: t.Filter[precision(dtype)], sign: sign}
	s.hits, s.limits = carve[uint32](c, longestScan), carve[T](c, limitLanes+1)
	if args != nil {
		s.args, s.limits[limitLanes] = &args.filter, sign
	}
	return s
}

// scan offers the values, which have indices from first on. seen is how many the list has met before.
func (s *scanner[T]) scan(b *best, values []T, first, seen int) {
	for len(values) > 0 {
		// The bar moves quickly at first, so runs start short.
		part := values[:min(len(values), max(seen, b.k, 16))]
		if b.bar.key == math.MaxUint64 {
			for i, x := range part {
				b.offer(s.entry(x, first+i), s.worker)
			}
		} else {
			for _, i := range s.filter(part, s.limit(b.bar, first)) {
				b.offer(s.entry(part[i], first+int(i)), s.worker)
			}
		}
		values, first, seen = values[len(part):], first+len(part), seen+len(part)
	}
}

// flip turns a 64-bit integer into its key, and back.
func (s *scanner[T]) flip(x uint64) uint64 {
	if s.integers.DType == op.Int64 {
		return ^x ^ signBit
	}
	return ^x
}

func (s *scanner[T]) entry(x T, index int) entry {
	if s.integers.DType != 0 {
		return entry{s.flip(*at[uint64](s.integers.At(0, index).Address)), uint64(index)}
	}
	return entry{keyOf(float64(x * s.sign)), uint64(index)}
}

// limit is the greatest value, times the sign, that can precede the bar with an index from first on.
func (s *scanner[T]) limit(bar entry, first int) T {
	var limit T
	switch s.integers.DType {
	case op.Int64:
		limit = -T(int64(s.flip(bar.key)))
	case op.Uint64:
		limit = -T(s.flip(bar.key))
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
	a, hits := s.args, matrix.Address(s.hits)
	a.Rows, a.N, a.X, a.Hits, a.LimitStep = 1, len(values), matrix.Address(values), hits, 0
	a.Limits, a.Scales = matrix.Address(s.limits), matrix.Address(s.limits[limitLanes:])
	s.kernel(a)
	return s.hits[:(a.Hits-hits)/4]
}

// coarseToFine visits each number below n once: a thin sample, a thicker one, and then the rest in
// order. The samples set the bar early, so that sorted data costs little more than shuffled data.
func coarseToFine(n int) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		fine := max(16, ceilDiv(n, 1024))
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
