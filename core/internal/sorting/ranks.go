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
	const fewest = 16
	for first < end {
		// The elements up to the next tie have ranks that rise one by one.
		next := end
		if r.Ties != Ordinal {
			for next = first; next+1 < end && next < first+fewest && !r.same(next, next+1); {
				next++
			}
			if next == first+fewest {
				next += s.FirstTie(r.Packing, r.Words.Slice(next, end))
			}
			if next+1 == end {
				next = end
			}
		}
		twice, step := 2*first+2, 1
		if next == first {
			for next++; next < end && r.same(first, next); {
				next++
			}
			twice, step = [TiesCount]int{Average: first + next + 1, Lowest: twice, Highest: 2 * next}[r.Ties], 0
		}
		if r.Ties == Dense {
			twice, distinct = 2*distinct+2, distinct+max(1, step*(next-first))
		}
		if writing && r.Integers {
			scatterRanks(r, first, next, twice/2, step)
		} else if writing {
			scatterRanks(r, first, next, float64(twice)/2, float64(step))
		}
		first = next
	}
	return distinct
}

func scatterRanks[T int | float64](r *Ranking, first, end int, rank, step T) {
	ranks, stride, mask := r.Ranks.Address, r.Ranks.Along, r.IndexMask()
	for _, word := range r.Words.Words()[first:end] {
		*(*T)(kernel.Pointer(ranks + uintptr(int(word&mask)*stride))) = rank
		rank += step
	}
}
