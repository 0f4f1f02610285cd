package search

import (
	"math"
	"math/bits"

	"ndops/core/internal/ints"
	"ndops/native/pool"
)

// An entry is a candidate. Entries are ordered by key and then by index, so no two are equal, and
// the first k do not depend on the order in which they are found.
type entry struct{ key, index uint64 }

// before is 1 if e comes first, and otherwise 0.
func (e entry) before(other entry) uint64 {
	_, borrow := bits.Sub64(e.index, other.index, 0)
	_, borrow = bits.Sub64(e.key, other.key, borrow)
	return borrow
}

const signBit = 1 << 63

// keyOf maps floats to integers in the same order, with NaN last and both zeros equal.
func keyOf(x float64) uint64 {
	if x != x {
		return math.MaxUint64
	}
	b := math.Float64bits(x + 0)
	return b ^ (uint64(int64(b)>>63) | signBit)
}

func valueOf(key uint64) float64 {
	return math.Float64frombits(key ^ (^uint64(int64(key)>>63) | signBit))
}

// A best keeps the first k of the entries that it is offered. A short list is kept in order.
// A long one grows to twice its length, and is then cut back.
type best struct {
	entries []entry
	k       int
	// Nothing from the bar on is among the first k, unless it is in the list. At first it is the last of all entries, a NaN.
	bar entry
}

const longestOrdered = 48

// capacity is the entries that a best needs, to choose k out of n.
func capacity(k, n int) int {
	if k <= longestOrdered {
		return k
	}
	return k + min(k, n-k+1)
}

func newBest(room []entry, k int) best {
	return best{room[:0:len(room)], k, entry{math.MaxUint64, math.MaxUint64}}
}

// offer reports whether the bar has moved.
func (b *best) offer(e entry, w *pool.Worker) bool {
	if e.before(b.bar) == 0 {
		return false
	}
	list := b.entries
	if b.k > longestOrdered {
		if b.entries = append(list, e); len(b.entries) < cap(list) {
			return false
		}
		arrange(b.entries, b.k-1, b.k, w)
		b.entries, b.bar = list[:b.k], b.entries[b.k-1]
		return true
	}
	if len(list) < b.k {
		list = list[:len(list)+1]
		b.entries = list
	}
	insertLast(list, e)
	if len(list) < b.k {
		return false
	}
	b.bar = list[len(list)-1]
	return true
}

// sorted returns the k entries in order.
func (b *best) sorted(w *pool.Worker) []entry {
	if b.k > longestOrdered {
		arrange(b.entries, 0, b.k, w)
	}
	return b.entries[:b.k]
}

// A selection chooses k of n candidates for each of some rows. If the rows are too few to share out,
// the candidates are cut into parts, whose lists are merged at the end.
type selection struct {
	k, n, parts int
	partial     []entry
	// results receives each row's final list.
	results interface{ write(row int, list []entry) }
}

// split decides on the parts, given how many tasks there are without them.
func (s *selection) split(call *pool.Call, rows, tasks, wanted int) error {
	const mostEntries = 1 << 20
	s.parts = max(1, min(ints.CeilDiv(wanted, tasks), s.n/s.k/16, mostEntries/s.k/rows))
	if s.parts == 1 {
		return nil
	}
	var err error
	s.partial, err = pool.Make[entry](call, rows*s.parts*s.k)
	return err
}

// bounds returns the candidates of a part.
func (s *selection) bounds(part int) (first, end int) {
	each, extra := s.n/s.parts, s.n%s.parts
	return part*each + min(part, extra), (part+1)*each + min(part+1, extra)
}

func (s *selection) deliver(w *pool.Worker, row, part int, b *best) {
	if s.parts == 1 {
		s.results.write(row, b.sorted(w))
	} else {
		copy(s.partial[(row*s.parts+part)*s.k:], b.sorted(w))
	}
}

// merge writes the results that deliver has held back.
func (s *selection) merge(call *pool.Call, rows int) error {
	if s.parts == 1 {
		return nil
	}
	return call.Run(s, rows, call.Workers(len(s.partial)*32, 0))
}

func (s *selection) Do(w *pool.Worker, row int) {
	list := s.partial[row*s.parts*s.k:][:s.parts*s.k]
	arrange(list, 0, s.k, w)
	s.results.write(row, list[:s.k])
}
