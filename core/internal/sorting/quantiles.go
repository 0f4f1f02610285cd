package sorting

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"ndops/core/internal/engine"
	"ndops/native/kernel"
	"ndops/native/kernel/move"
	"ndops/native/op"
)

// A Method places a quantile among the sorted elements.
type Method int

// These are NumPy's, and package order describes them.
const (
	Linear Method = iota
	Lower
	Higher
	Midpoint
	Nearest
	InvertedCDF
	AveragedInvertedCDF
	ClosestObservation
	InterpolatedInvertedCDF
	Hazen
	Weibull
	MedianUnbiased
	NormalUnbiased
	MethodCount
)

// Interpolates reports whether a result can lie between two elements.
func (m Method) Interpolates() bool {
	return m != Lower && m != Higher && m != Nearest && m != InvertedCDF && m != ClosestObservation
}

// Place says where the quantile q of n ≥ 1 elements lies: a weight, from 0 up to 1, of the way from a rank to the next.
// It rounds as NumPy does, so that both choose the same element when n·q is close to a whole number.
func (m Method) Place(n int, q float64) (rank int, weight float64) {
	at := float64(float64(n-1) * q)
	if m > Nearest {
		at = m.position(float64(float64(n)*q), q)
	}
	switch {
	case at < 0:
		return 0, 0
	case at >= float64(n-1):
		return n - 1, 0
	}
	rank = int(at)
	weight = at - float64(rank)
	switch m {
	case Lower:
		weight = 0
	case Higher, InvertedCDF:
		weight = math.Ceil(weight)
	case Midpoint:
		weight = math.Ceil(weight) / 2
	case Nearest:
		weight = math.RoundToEven(at) - float64(rank)
	case AveragedInvertedCDF:
		weight = (1 + math.Ceil(weight)) / 2
	case ClosestObservation:
		weight = max(math.Ceil(weight), float64(1-rank&1))
	}
	if weight == 1 {
		return rank + 1, 0
	}
	return rank, weight
}

// position is that of Hyndman and Fan's definitions, counted from 0.
func (m Method) position(nq, q float64) float64 {
	var alpha, beta float64
	switch m {
	case InvertedCDF, AveragedInvertedCDF:
		return nq - 1
	case ClosestObservation:
		return nq - 1 - 0.5
	case InterpolatedInvertedCDF:
		beta = 1
	case Hazen:
		alpha, beta = 0.5, 0.5
	case MedianUnbiased:
		alpha, beta = 1.0/3, 1.0/3
	case NormalUnbiased:
		alpha, beta = 3.0/8, 3.0/8
	}
	return nq + (alpha + float64(q*(1-alpha-beta))) - 1
}

// Quantiles is what is wanted of each line. Kernels read its Code, so it must not be on the stack.
type Quantiles struct {
	Code
	Method Method
	// Without SkipNaN, the quantiles of a line with a NaN are NaN.
	SkipNaN bool
	// Blends says that results are float64. Otherwise each is an element.
	Blends bool
	Wanted []Wanted
}

// A Wanted is a q, and the index of its result. A list of them rises in q.
type Wanted struct {
	Q     float64
	Index int
}

// ListWanted fills a list from as many q, in any order.
func ListWanted(list []Wanted, q []float64) {
	for i := range q {
		list[i] = Wanted{q[i], i}
	}
	slices.SortFunc(list, func(a, b Wanted) int { return cmp.Compare(a.Q, b.Q) })
}

// counted is how many keys of a line take part, or 0 if its quantiles are NaN.
func (q *Quantiles) counted(n, nans int) int {
	if nans > 0 && !q.SkipNaN {
		return 0
	}
	return n - nans
}

// ranks lists those that the quantiles of n keys need, in room for two each.
func (q *Quantiles) ranks(room []int, n int) []int {
	ranks := room[:0]
	for i := 0; n > 0 && i < len(q.Wanted); i++ {
		rank, weight := q.Method.Place(n, q.Wanted[i].Q)
		for last := rank + int(math.Ceil(weight)); rank <= last; rank++ {
			if len(ranks) == 0 || rank > ranks[len(ranks)-1] {
				ranks = append(ranks, rank)
			}
		}
	}
	return ranks
}

// Picks holds, for each of some results, the keys on both sides of it and the weight of the upper one.
type Picks struct {
	lower, upper, counts                       Keys
	weights, results, uppers, ranks, converter uintptr
}

// NewPicks takes room for all quantiles of so many lines.
func NewPicks(room *Room, q *Quantiles, lines int) (p Picks) {
	n := len(q.Wanted)*lines + kernel.VectorBytes/4
	p.lower, p.upper, p.counts = room.Keys(n, q.KeySize), room.Keys(n, q.KeySize), room.Keys(lines+kernel.VectorBytes/4, q.KeySize)
	p.weights, p.results, p.uppers = room.Take(8*n), room.Take(8*n), room.Take(8*n)
	p.ranks, p.converter = room.Take(16*len(q.Wanted)), room.Take(int(unsafe.Sizeof(engine.Converter{})))
	return p
}

func (p *Picks) set(at int, lower, upper int64, weight float64) {
	p.lower.Set(at, lower)
	p.upper.Set(at, upper)
	*(*float64)(kernel.Pointer(p.weights + uintptr(8*at))) = weight
}

// fill makes the picks of one of some lines, of which n keys count, from a function that gives the key of a rank.
func (p *Picks) fill(q *Quantiles, line, lines, n int, key func(rank int) int64) {
	for _, w := range q.Wanted {
		if n == 0 {
			p.set(w.Index*lines+line, q.NaN, q.NaN, 0)
			continue
		}
		rank, weight := q.Method.Place(n, w.Q)
		p.set(w.Index*lines+line, key(rank), key(rank+int(math.Ceil(weight))), weight)
	}
}

// Pick finds the quantiles of a line, which is one of so many. It changes the order of the keys. Only floats may have none.
func (s *Sorter) Pick(q *Quantiles, keys Keys, p *Picks, line, lines int) {
	n := 0
	if keys.Len > 0 {
		n = q.counted(keys.Len, s.CountNaN(&q.Code, keys))
	}
	s.Select(keys, q.ranks(run[int](p.ranks, 2*len(q.Wanted)), n))
	p.fill(q, line, lines, n, keys.At)
}

// PickStrips finds the quantiles of sorted strips.
func (s *Sorter) PickStrips(q *Quantiles, b *Strips, p *Picks, lines int) {
	strips := b.count(lines)
	if q.HasNaN() && s.table(b.size).CountNumbers(p.counts.Address, b.at(0, b.n-1), b.n, b.row, strips, b.next, int(q.LastNumber)) != 0 {
		for _, w := range q.Wanted {
			if b.size == 4 {
				pickLanes[int32](q, b, p, w, lines)
			} else {
				pickLanes[int64](q, b, p, w, lines)
			}
		}
		return
	}
	// All lines need the same rows.
	for _, w := range q.Wanted {
		rank, weight := q.Method.Place(b.n, w.Q)
		at := w.Index * lines
		if s.copyRow(p.lower.Slice(at, at+lines), b, rank); q.Blends {
			s.copyRow(p.upper.Slice(at, at+lines), b, rank+int(math.Ceil(weight)))
			first := p.weights + uintptr(8*at)
			*(*float64)(kernel.Pointer(first)) = weight
			move.Copy(s.isa, 8, move.Block{Address: first + 8, Col: 8}, move.Block{Address: first}, 1, lines-1)
		}
	}
}

func (s *Sorter) copyRow(to Keys, b *Strips, row int) {
	whole := to.Len / b.lanes
	move.Copy(s.isa, b.size, move.Block{Address: to.Address, Row: b.lanes * b.size, Col: b.size},
		move.Block{Address: b.at(0, row), Row: b.next, Col: b.size}, whole, b.lanes)
	to.Slice(whole*b.lanes, to.Len).copyFrom(Keys{b.at(whole, row), to.Len % b.lanes, b.size})
}

// pickLanes finds one quantile of lines that differ in their NaNs.
func pickLanes[K int32 | int64](q *Quantiles, b *Strips, p *Picks, w Wanted, lines int) {
	// Lines mostly share a few counts, so the places of the last ones are kept. A count is kept plus one.
	var known [64]struct {
		count, lower, upper int
		weight              float64
	}
	at := w.Index * lines
	lower, upper := run[K](p.lower.Address, at+lines)[at:], run[K](p.upper.Address, at+lines)[at:]
	weights, shift := run[float64](p.weights, at+lines)[at:], log2(b.lanes)&63
	for line, count := range run[K](p.counts.Address, lines) {
		place := &known[count&63]
		if place.count != int(count)+1 {
			rank, weight := b.n-1, 0.0 // which is a NaN
			if n := q.counted(b.n, b.n-int(count)); n > 0 {
				rank, weight = q.Method.Place(n, w.Q)
			}
			place.count, place.lower, place.upper, place.weight = int(count)+1, rank*b.row, (rank+int(math.Ceil(weight)))*b.row, weight
		}
		lane := b.Address + uintptr(line>>shift*b.next+line&(b.lanes-1)*b.size)
		lower[line], upper[line] = *(*K)(kernel.Pointer(lane + uintptr(place.lower))), *(*K)(kernel.Pointer(lane + uintptr(place.upper)))
		weights[line] = place.weight
	}
}

// Results turns the picks of so many lines into their quantiles, which are float64 if q.Blends, and otherwise elements.
func (s *Sorter) Results(q *Quantiles, p *Picks, lines int) engine.Slab {
	n, size := len(q.Wanted)*lines, q.DType.Size()
	if !q.Blends {
		s.Decode(&q.Code, p.lower.Slice(0, n), p.results)
		return engine.Slab{Address: p.results, Across: size, Along: lines * size}
	}
	s.widen(q, p, p.results, p.lower.Slice(0, n))
	s.widen(q, p, p.uppers, p.upper.Slice(0, n))
	s.table(8).Blend(p.results, p.uppers, p.weights, n)
	if q.DType == op.Int64 || q.DType == op.Uint64 {
		blendLarge(run[float64](p.results, n), p, q.DType == op.Int64)
	}
	return engine.Slab{Address: p.results, Across: 8, Along: lines * 8}
}

// widen decodes keys, in place unless they are float64's, and converts the elements to float64.
func (s *Sorter) widen(q *Quantiles, p *Picks, to uintptr, keys Keys) {
	if q.DType == op.Float64 {
		s.Decode(&q.Code, keys, to)
		return
	}
	s.Decode(&q.Code, keys, keys.Address)
	converter := (*engine.Converter)(kernel.Pointer(p.converter))
	converter.Convert(s.isa, move.Block{Address: to, Col: 8}, op.Float64, move.Block{Address: keys.Address, Col: q.DType.Size()}, q.DType, 1, keys.Len)
}

// blendLarge mends the results between 64-bit integers that float64 does not hold. The picks are elements by now.
func blendLarge(results []float64, p *Picks, signed bool) {
	const exact = 1 << 53
	weights := run[float64](p.weights, len(results))
	for i, weight := range weights {
		a, b := p.lower.At(i), p.upper.At(i)
		if weight == 0 || uint64(a+exact) <= 2*exact && uint64(b+exact) <= 2*exact && (signed || a|b >= 0) {
			continue
		}
		low, high, middle := float64(uint64(a)), float64(uint64(b)), mean(uint64(a), uint64(b))
		if signed {
			low, high, middle = float64(a), float64(b), signedMean(a, b)
		}
		switch gap := float64(uint64(b - a)); {
		case weight < 0.5:
			results[i] = min(low+float64(gap*weight), middle)
		case weight > 0.5:
			results[i] = max(high-float64(gap*(1-weight)), middle)
		default:
			results[i] = middle
		}
	}
}

// mean is correctly rounded.
func mean(a, b uint64) float64 {
	sum, carry := bits.Add64(a, b, 0)
	if carry == 0 {
		return float64(sum) / 2
	}
	return float64(1<<63 | sum>>1 | sum&1)
}

func signedMean(a, b int64) float64 {
	switch {
	case a >= 0:
		return mean(uint64(a), uint64(b))
	case b <= 0:
		return -mean(uint64(-a), uint64(-b))
	}
	return float64(a+b) / 2
}
