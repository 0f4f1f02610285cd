package sorting

import (
	"math"
	"math/bits"
	"slices"
	"sort"
	"sync/atomic"

	"ndops/core/internal/ints"
)

// A Packing makes a word of 8 bytes from a key and its index, so that sorting words is a stable argsort.
//
// The index takes the low bits. If the key does not fit above it, the word has only the key's leading bits, its prefix.
// Words with the same prefix then end up side by side, and are ordered again by the bits that were left out.
type Packing struct {
	least            int64
	shift, indexBits int
}

// NewPacking serves lines of n keys within the given bounds.
func NewPacking(least, greatest int64, n int) Packing {
	indexBits := bits.Len(uint(n - 1))
	return Packing{least, max(0, bits.Len64(uint64(greatest-least))+indexBits-64), indexBits}
}

// PackingOf serves lines of n of the given keys.
func (s *Sorter) PackingOf(keys Keys, n int) Packing {
	if keys.Size == 4 && n <= 1<<32 {
		return NewPacking(math.MinInt32, math.MaxInt32, n)
	}
	least, greatest := s.Bounds(keys)
	return NewPacking(least, greatest, n)
}

// IsExact reports whether a prefix is the whole key.
func (p Packing) IsExact() bool { return p.shift == 0 }

// IndexMask has the bits of a word that hold the index.
func (p Packing) IndexMask() int64 { return 1<<p.indexBits - 1 }

// Pack makes the words of consecutive lines of n keys. Their indices count from first.
func (s *Sorter) Pack(p Packing, words, keys Keys, n, first int) {
	s.table(keys.Size).Pack(words.Address, keys.Address, keys.Len/n, n, first, int(p.least), p.shift, p.indexBits)
}

// Unpack leaves only the indices.
func (s *Sorter) Unpack(p Packing, words Keys) {
	s.table(8).Mask(words.Address, words.Len, int(p.IndexMask()))
}

// FirstTie is the first place at which a word has the same prefix as the next one, or else the last place.
func (s *Sorter) FirstTie(p Packing, words Keys) int {
	return s.table(8).FirstTie(words.Address, words.Len, int(^p.IndexMask()))
}

func (s *Sorter) isSorted(words Keys) bool {
	return s.table(8).FirstDescent(words.Address, words.Len) == words.Len-1
}

// SelectWords is Select for the words of one line, whose keys they were packed from.
func (s *Sorter) SelectWords(p Packing, words, keys Keys, ranks []int) {
	if s.isSorted(words) && p.IsExact() {
		return
	}
	if s.arrange(words, 0, whole(words, p.grain(ranks)), ranks); ranks == nil {
		s.BreakTies(p, words, keys, words.Len)
		return
	}
	for first, end := range p.tiesAt(words, ranks) {
		s.refine(p, words.Slice(first, end), keys)
	}
}

// grain lets a selection leave the words of one prefix side by side.
func (p Packing) grain(ranks []int) int64 {
	if ranks == nil || p.IsExact() {
		return 0
	}
	return p.IndexMask()
}

// tiesAt yields the bounds of the runs of equal prefixes that hold the ranks.
func (p Packing) tiesAt(words Keys, ranks []int) func(func(int, int) bool) {
	return func(yield func(int, int) bool) {
		w, end := words.Words(), 0
		for _, first := range ranks {
			if first < end || p.IsExact() {
				continue
			}
			end = p.endOfTies(w, first)
			for first > 0 && (w[first-1]^w[first])>>p.indexBits == 0 {
				first--
			}
			if end-first > 1 && !yield(first, end) {
				return
			}
		}
	}
}

func (p Packing) endOfTies(words []int64, first int) (end int) {
	for end = first + 1; end < len(words) && (words[end]^words[first])>>(p.indexBits&63) == 0; {
		end++
	}
	return end
}

// BreakTies finishes the order of sorted words, in consecutive lines of n.
func (s *Sorter) BreakTies(p Packing, words, keys Keys, n int) {
	for first, line := 0, 0; !p.IsExact(); {
		if first += s.FirstTie(p, words.Slice(first, words.Len)); first >= words.Len-1 {
			return
		}
		if first >= line+n {
			line = first - first%n
		}
		end := p.endOfTies(words.Words()[:line+n], first)
		if s.refine(p, words.Slice(first, end), keys.Slice(line, keys.Len)); end == words.Len {
			return
		}
		first = end
	}
}

// refine sorts words that have one prefix.
func (s *Sorter) refine(p Packing, words, keys Keys) {
	prefix, next := words.At(0)&^p.IndexMask(), p.next()
	if !next.repack(words, keys) || !next.IsExact() {
		s.Sort(words)
		s.BreakTies(next, words, keys, words.Len)
	}
	p.restore(words, prefix)
}

// next is the packing of the bits after the prefix. Those of the prefix fall off the top, or are the same in all words.
func (p Packing) next() Packing {
	p.shift = max(0, p.shift-(64-p.indexBits))
	return p
}

// repack makes each word anew from its index, and reports whether they then rise.
func (p Packing) repack(words, keys Keys) (rising bool) {
	w, mask, last, descents := words.Words(), p.IndexMask(), int64(math.MinInt64), 0
	for i, word := range w {
		word = int64(uint64(keys.At(int(word&mask))-p.least)>>(p.shift&63)<<(p.indexBits&63)) | word&mask ^ math.MinInt64
		if word < last {
			descents++
		}
		w[i], last = word, word
	}
	return descents == 0
}

func (p Packing) restore(words Keys, prefix int64) {
	w, mask := words.Words(), p.IndexMask()
	for i := range w {
		w[i] = prefix | w[i]&mask
	}
}

// piece is how many words a crew gives to a task that streams through them.
const piece = 1 << 15

// Pieces runs a task for each piece of n keys.
func (c *Crew) Pieces(n int, do func(s *Sorter, first, end int)) error {
	return c.Each(ints.CeilDiv(n, piece), func(s *Sorter, task int) { do(s, task*piece, min(n, (task+1)*piece)) })
}

// SelectWords is Sorter.SelectWords.
func (c *Crew) SelectWords(p Packing, words, keys Keys, ranks []int) error {
	if sorted, err := c.isSorted(words); err != nil {
		return err
	} else if !sorted {
		err = c.arrange(words, ranks, p.grain(ranks))
		if err != nil {
			return err
		}
	}
	if ranks == nil {
		return c.breakTies(p, words, keys)
	}
	for first, end := range p.tiesAt(words, ranks) {
		if err := c.refine(p, words.Slice(first, end), keys); err != nil {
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
			list[i] = last + sort.Search(n-last, func(k int) bool { return !same(last, last+k) })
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
	// A run that is longer than a piece waits for the whole crew.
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
			err = c.refine(p, words.Slice(ends[i], starts[i+1]), keys)
		}
	}
	return err
}

func (c *Crew) refine(p Packing, words, keys Keys) error {
	prefix, next := words.At(0)&^p.IndexMask(), p.next()
	if err := c.Pieces(words.Len, func(_ *Sorter, first, end int) { next.repack(words.Slice(first, end), keys) }); err != nil {
		return err
	}
	if err := c.SelectWords(next, words, keys, nil); err != nil {
		return err
	}
	return c.Pieces(words.Len, func(_ *Sorter, first, end int) { p.restore(words.Slice(first, end), prefix) })
}
