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

// A Ranking is a line in sorted order, and the place for its ranks.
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
			first, distinct = r.rankTies(first, end, distinct, writing)
		}
	}
	return distinct
}

// rankTies is rank for the next few runs of equal keys. It does not branch on their lengths, and returns where it stopped.
func (r *Ranking) rankTies(first, end, distinct int, writing bool) (int, int) {
	const most = 64
	var starts [most + 1]int
	var runOf [most]uint8
	words, runs := r.Words.Words()[first:min(end, first+most)], 0
	var last int64
	for i, word := range words {
		key := word >> (r.indexBits & 63)
		if !r.IsExact() {
			key = r.Keys.At(int(word & r.IndexMask()))
		}
		starts[runs] = first + i
		if key != last || i == 0 {
			runs++
		}
		runOf[i], last = uint8(runs-1), key
	}
	// The last run may go on. It is left for the next turn, unless it is the only one.
	if starts[runs] = end; runs == 1 {
		starts[1] = first + runLength(end-first, func(k int) bool { return r.same(first, first+k) })
	} else if first+len(words) < end {
		runs--
	}
	if !writing {
		return starts[runs], distinct + runs
	}
	var twice [most]int
	for run := range runs {
		low, high := starts[run]+1, starts[run+1]
		twice[run] = [TiesCount]int{Average: low + high, Lowest: 2 * low, Highest: 2 * high, Dense: 2 * (distinct + run + 1)}[r.Ties]
	}
	if runs == 1 {
		r.scatter(first, starts[1], twice[0], 0)
		return starts[1], distinct + 1
	}
	ranks, stride, mask := r.Ranks.Address, r.Ranks.Along, r.IndexMask()
	for i, word := range words[:starts[runs]-first] {
		rank := uint64(twice[runOf[i]] / 2)
		if !r.Integers {
			rank = math.Float64bits(float64(twice[runOf[i]]) / 2)
		}
		*(*uint64)(kernel.Pointer(ranks + uintptr(int(word&mask)*stride))) = rank
	}
	return starts[runs], distinct + runs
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
	for _, word := range r.Words.Words()[first:end] {
		*(*T)(kernel.Pointer(ranks + uintptr(int(word&mask)*stride))) = rank
		rank += step
	}
}
