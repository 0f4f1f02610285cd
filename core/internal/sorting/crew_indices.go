package sorting

import (
	"slices"
	"sort"
	"sync/atomic"

	"ndops/core/internal/ints"
)

// piece is how many words a crew gives to a task that streams through them.
const piece = 1 << 15

// Pieces runs a task for each piece of n keys.
func (c *Crew) Pieces(n int, do func(s *Sorter, first, end int)) error {
	return c.Each(ints.CeilDiv(n, piece), func(s *Sorter, task int) { do(s, task*piece, min(n, (task+1)*piece)) })
}

// SelectWords is Sorter.SelectWords.
func (c *Crew) SelectWords(p Packing, words, keys Keys, ranks []int) error {
	return c.selectWords(p, words, keys, ranks, 0)
}

func (c *Crew) selectWords(p Packing, words, keys Keys, ranks []int, origin int) error {
	sorted, err := c.isSorted(words)
	if err == nil && !sorted {
		err = c.arrange(words, origin, ranks, p.grain(ranks))
	}
	if err != nil {
		return err
	}
	if ranks == nil {
		return c.breakTies(p, words, keys)
	}
	for first, end := range p.tiesAt(words, ranks, origin) {
		if err := c.refine(p, words.Slice(first, end), keys, ranksWithin(ranks, origin+first, origin+end), origin+first); err != nil {
			return err
		}
	}
	return nil
}

func (c *Crew) isSorted(words Keys) (bool, error) {
	var descends atomic.Bool
	err := c.Pieces(words.Len, func(s *Sorter, first, end int) {
		if !descends.Load() && !s.isSorted(words.Slice(max(0, first-1), end)) {
			descends.Store(true)
		}
	})
	return !descends.Load(), err
}

// cuts lists where the pieces of sorted words start, and then their end. No piece starts among words that are the same.
// A piece thus takes in the rest of its last run, and may be empty.
func cuts(n int, same func(i, j int) bool) []int {
	list := make([]int, ints.CeilDiv(n, piece)+1)
	for i := 1; i < len(list); i++ {
		if last := min(i*piece, n) - 1; last < list[i-1] {
			list[i] = list[i-1]
		} else {
			list[i] = last + runLength(n-last, func(k int) bool { return same(last, last+k) })
		}
	}
	return list
}

func (c *Crew) breakTies(p Packing, words, keys Keys) error {
	if p.IsExact() {
		return nil
	}
	same := func(i, j int) bool { return (words.At(i)^words.At(j))>>p.indexBits == 0 }
	starts := cuts(words.Len, same)
	// A run that is longer than a piece, and so ends one, waits for the whole crew.
	ends := slices.Clone(starts[1:])
	for i, end := range ends {
		if first := starts[i]; end-first > 2*piece {
			ends[i] = first + sort.Search(end-first, func(k int) bool { return same(first+k, end-1) })
		}
	}
	err := c.Each(len(ends), func(s *Sorter, task int) {
		if own := words.Slice(starts[task], ends[task]); own.Len > 0 {
			s.BreakTies(p, own, keys, own.Len)
		}
	})
	for i := 0; err == nil && i < len(ends); i++ {
		if ends[i] < starts[i+1] {
			err = c.refine(p, words.Slice(ends[i], starts[i+1]), keys, nil, 0)
		}
	}
	return err
}

func (c *Crew) refine(p Packing, words, keys Keys, ranks []int, origin int) error {
	prefix, next := words.At(0)&^p.IndexMask(), p.next()
	if err := c.Pieces(words.Len, func(_ *Sorter, first, end int) { next.repack(words.Slice(first, end), keys) }); err != nil {
		return err
	}
	if err := c.selectWords(next, words, keys, ranks, origin); err != nil {
		return err
	}
	return c.Pieces(words.Len, func(_ *Sorter, first, end int) { p.restore(words.Slice(first, end), prefix) })
}
