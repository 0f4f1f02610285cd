package sorting

import (
	"math"
	"sort"

	"ndops/core/internal/engine"
	"ndops/native/kernel"
)

// Ties says which rank the members of a run of equal elements get.
type Ties int

// Package order describes these.
const (
	Average Ties = iota
	Lowest
	Highest
	Dense
	Ordinal
	TiesCount
)

// A Ranking is a line in sorted order, and the place for its ranks. Each rank may take the place of its own key.
type Ranking struct {
	*Rule
	Packing
	Words, Keys Keys
	Ranks       engine.Slab
}

// A Rule says how to rank. What has no rank gets NaN, or 0 if the ranks are int64 and not float64.
type Rule struct {
	Ties Ties
	// Without SkipNaN, no element of a line with a NaN has a rank.
	SkipNaN, Integers bool
	LastNumber        int64
}

func (r *Ranking) key(place int) int64 { return r.Keys.At(int(r.Words.At(place) & r.IndexMask())) }

func (r *Ranking) same(i, j int) bool {
	return (r.Words.At(i)^r.Words.At(j))>>(r.indexBits&63) == 0 && (r.IsExact() || r.key(i) == r.key(j))
}

// ranked counts the elements that have a rank.
func (r *Ranking) ranked() int {
	switch n := r.Words.Len; {
	case r.key(n-1) <= r.LastNumber:
		return n
	case r.SkipNaN:
		return sort.Search(n, func(place int) bool { return r.key(place) > r.LastNumber })
	}
	return 0
}

// Rank writes the ranks of a line.
func (s *Sorter) Rank(r *Ranking) {
	ranked := r.ranked()
	s.rank(r, 0, ranked, 0, true)
	r.leaveOut(ranked, r.Words.Len)
}

// Rank is Sorter.Rank.
func (c *Crew) Rank(r *Ranking) error {
	ranked, same := r.ranked(), r.same
	if r.Ties == Ordinal {
		same = func(i, j int) bool { return i == j }
	}
	starts := cuts(ranked, same)
	distinct := make([]int, len(starts))
	if r.Ties == Dense {
		err := c.Each(len(starts)-1, func(s *Sorter, i int) { distinct[i+1] = s.rank(r, starts[i], starts[i+1], 0, false) })
		if err != nil {
			return err
		}
		for i := range distinct[1:] {
			distinct[i+1] += distinct[i]
		}
	}
	if err := c.Each(len(starts)-1, func(s *Sorter, i int) { s.rank(r, starts[i], starts[i+1], distinct[i], true) }); err != nil {
		return err
	}
	return c.Pieces(r.Words.Len-ranked, func(_ *Sorter, first, end int) { r.leaveOut(ranked+first, ranked+end) })
}

func (r *Ranking) leaveOut(first, end int) {
	if r.Integers {
		scatterRanks(r, first, end, 0, 0)
	} else {
		scatterRanks(r, first, end, math.NaN(), 0)
	}
}

// rank goes through the places from first up to end, and adds their distinct keys to those that come before.
func (s *Sorter) rank(r *Ranking, first, end, distinct int, writing bool) int {
	for first < end {
		// The elements before the next tie have ranks that rise one by one.
		next := end
		if r.Ties != Ordinal {
			if next = first + s.FirstTie(r.Packing, r.Words.Slice(first, end)); next == end-1 {
				next = end
			}
		}
		if rank := first + 1; writing {
			if r.Ties == Dense {
				rank = distinct + 1
			}
			r.scatter(first, next, 2*rank, 1)
		}
		if distinct, first = distinct+next-first, next; first < end {
			s.fetch(r.Packing, r.Words, r.Keys, first+64, first+128)
			first, distinct = r.rankTies(first, end, distinct, writing)
		}
	}
	return distinct
}

// rankTies is rank for the next few runs of equal keys. It does not branch on their lengths, and returns where it stopped.
func (r *Ranking) rankTies(first, end, distinct int, writing bool) (int, int) {
	const most = 64
	var keys, twice [most]int64
	words, mask := r.Words.Words()[first:min(end, first+most)], r.IndexMask()
	for i, word := range words {
		if keys[i] = word &^ mask; !r.IsExact() {
			keys[i] = r.Keys.At(int(word & mask))
		}
	}
	n := len(words)
	if keys[0] == keys[n-1] {
		next := first + n - 1 + runLength(end-first-n+1, func(k int) bool { return r.same(first, first+n-1+k) })
		if writing {
			r.scatter(first, next, int(r.Ties.twice(int64(first+1), int64(next), int64(distinct+1))), 0)
		}
		return next, distinct + 1
	}
	// The last run may go on, so it is left for the next turn.
	for first+len(words) < end && keys[n-1] == keys[len(words)-1] {
		n--
	}
	low, high, dense, last := int64(0), int64(0), int64(distinct), ^keys[0]
	for i, key := range keys[:n] {
		starts := differ(key, last)
		low, dense, last = max(low, int64(first+i+1)&starts), dense-starts, key
		twice[i] = r.Ties.twice(low, 0, dense)
	}
	for i, last := n-1, ^keys[n-1]; i >= 0; i, last = i-1, keys[i] {
		high ^= (high ^ int64(first+i+1)) & differ(keys[i], last)
		twice[i] += r.Ties.twice(0, high, 0)
	}
	if writing && r.Integers {
		scatterHalves[int](r, words[:n], twice[:n])
	} else if writing {
		scatterHalves[float64](r, words[:n], twice[:n])
	}
	return first + n, int(dense)
}

// differ has all bits set if a ≠ b, and otherwise none.
func differ(a, b int64) int64 { return ((a ^ b) | -(a ^ b)) >> 63 }

var shares = [TiesCount]struct{ low, high, dense int64 }{Average: {1, 1, 0}, Lowest: {2, 0, 0}, Highest: {0, 2, 0}, Dense: {0, 0, 2}}

// twice is twice the rank of a run, from its lowest and highest ordinal ranks and its dense one.
func (t Ties) twice(low, high, dense int64) int64 {
	s := &shares[t]
	return s.low*low + s.high*high + s.dense*dense
}

//go:noinline
func scatterHalves[T int | float64](r *Ranking, words, twice []int64) {
	ranks, stride, mask := r.Ranks.Address, r.Ranks.Along, r.IndexMask()
	for i, word := range words {
		*(*T)(kernel.Pointer(ranks + uintptr(int(word&mask)*stride))) = T(twice[i]) / 2
	}
}

// scatter writes ranks that start at half of twice.
func (r *Ranking) scatter(first, end, twice, step int) {
	if r.Integers {
		scatterRanks(r, first, end, twice/2, step)
	} else {
		scatterRanks(r, first, end, float64(twice)/2, float64(step))
	}
}

//go:noinline
func scatterRanks[T int | float64](r *Ranking, first, end int, rank, step T) {
	ranks, stride, mask := r.Ranks.Address, r.Ranks.Along, r.IndexMask()
	target := func(word int64) *T { return (*T)(kernel.Pointer(ranks + uintptr(int(word&mask)*stride))) }
	words := r.Words.Words()[first:end]
	for ; len(words) >= 4; words, rank = words[4:], rank+4*step {
		a, b, c, d := target(words[0]), target(words[1]), target(words[2]), target(words[3])
		*a, *b, *c, *d = rank, rank+step, rank+2*step, rank+3*step
	}
	for _, word := range words {
		*target(word) = rank
		rank += step
	}
}
