package sorting

import (
	"math"
	"math/bits"
	"sort"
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

// fetch asks for the keys of the words from first up to end, or the last word, if they cannot all be in cache.
func (s *Sorter) fetch(p Packing, words, keys Keys, first, end int) {
	if end = min(end, words.Len); p.indexBits > 16 && first < end {
		s.table(8).Fetch(words.Slice(first, end).Address, end-first, int(p.IndexMask()), keys.Address, keys.Size)
	}
}

func (s *Sorter) isSorted(words Keys) bool {
	return s.table(8).FirstDescent(words.Address, words.Len) == words.Len-1
}

// SelectWords is Select for the words of one line, whose keys they were packed from.
func (s *Sorter) SelectWords(p Packing, words, keys Keys, ranks []int) {
	s.selectWords(p, words, keys, ranks, 0)
}

// selectWords has ranks that count from origin words earlier.
func (s *Sorter) selectWords(p Packing, words, keys Keys, ranks []int, origin int) {
	if !s.isSorted(words) {
		s.arrange(words, origin, whole(words, origin, p.grain(ranks)), ranks)
	}
	if ranks == nil {
		s.BreakTies(p, words, keys, words.Len)
		return
	}
	for first, end := range p.tiesAt(words, ranks, origin) {
		s.refine(p, words.Slice(first, end), keys, ranksWithin(ranks, origin+first, origin+end), origin+first)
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
func (p Packing) tiesAt(words Keys, ranks []int, origin int) func(func(int, int) bool) {
	return func(yield func(int, int) bool) {
		first, end := 0, 0
		for _, rank := range ranks {
			if rank-origin < end || p.IsExact() {
				continue
			}
			if first, end = p.tiesAround(words.Words(), rank-origin); end-first > 1 && !yield(first, end) {
				return
			}
		}
	}
}

// tiesAround gives the bounds of the run of equal prefixes that has a place.
func (p Packing) tiesAround(words []int64, place int) (first, end int) {
	same := func(i int) bool { return (words[i]^words[place])>>(p.indexBits&63) == 0 }
	return place + 1 - runLength(place+1, func(k int) bool { return same(place - k) }),
		place + runLength(len(words)-place, func(k int) bool { return same(place + k) })
}

// runLength counts the numbers from 0 up to n that belong to a run. They come first, and 0 is one of them.
func runLength(n int, belongs func(k int) bool) int {
	known := 1
	for 2*known <= n && belongs(2*known-1) {
		known *= 2
	}
	return known + sort.Search(min(known-1, n-known), func(k int) bool { return !belongs(known + k) })
}

// BreakTies finishes the order of sorted words, in consecutive lines of n. Most ties are between equal keys, and are in
// order already. So it reads the keys after a tie in a plain loop, whose cache misses overlap, until one falls.
func (s *Sorter) BreakTies(p Packing, words, keys Keys, n int) {
	const shortest, longest = 2, 256
	for place, line, stretch := 0, 0, shortest; !p.IsExact() && place < words.Len-1; {
		skipped := s.FirstTie(p, words.Slice(place, words.Len))
		if stretch = min(2*stretch, longest); skipped > 16 {
			stretch = shortest
		}
		if place += skipped; place >= line+n {
			line = place - place%n
		}
		own, ownKeys := words.Words()[line:line+n], keys.Slice(line, keys.Len)
		read := own[place-line : min(place-line+stretch, n)]
		rising := p.countRising(read, ownKeys)
		if rising == len(read) {
			place += max(1, rising-1)
			continue
		}
		first, end := p.tiesAround(own, place-line+rising)
		s.refine(p, words.Slice(line+first, line+end), ownKeys, nil, 0)
		if place = line + end; (line+end)>>16 != (line+first)>>16 && s.worker.Stopped() {
			return
		}
	}
}

// countRising counts the words before the first whose key is less than the last one.
func (p Packing) countRising(words []int64, keys Keys) int {
	mask, last := p.IndexMask(), int64(math.MinInt64)
	for i, word := range words {
		key := keys.At(int(word & mask))
		if key < last {
			return i
		}
		last = key
	}
	return len(words)
}

// refine orders words that have one prefix.
func (s *Sorter) refine(p Packing, words, keys Keys, ranks []int, origin int) {
	prefix, next := words.At(0)&^p.IndexMask(), p.next()
	next.repack(words, keys)
	s.selectWords(next, words, keys, ranks, origin)
	p.restore(words, prefix)
}

// next is the packing of the bits after the prefix. Those of the prefix fall off the top, or are the same in all words.
func (p Packing) next() Packing {
	p.shift = max(0, p.shift-(64-p.indexBits))
	return p
}

// repack makes each word anew from its index.
func (p Packing) repack(words, keys Keys) {
	w, mask := words.Words(), p.IndexMask()
	for i, word := range w {
		w[i] = int64(uint64(keys.At(int(word&mask))-p.least)>>(p.shift&63)<<(p.indexBits&63)) | word&mask ^ math.MinInt64
	}
}

func (p Packing) restore(words Keys, prefix int64) {
	w, mask := words.Words(), p.IndexMask()
	for i := range w {
		w[i] = prefix | w[i]&mask
	}
}
