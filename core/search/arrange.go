package search

import (
	"math/bits"

	"ndops/native/pool"
)

const (
	fewEntries      = 16
	mostDistributed = 512
)

// insertLast puts e in its place in an ordered list, whose last entry makes way.
func insertLast(list []entry, e entry) {
	i := len(list) - 1
	for ; i > 0 && e.before(list[i-1]) != 0; i-- {
		list[i] = list[i-1]
	}
	list[i] = e
}

// arrange puts in list[from:to] what sorting would put there, with the earlier entries before them
// and the later ones after. It is a quicksort that leaves out the parts that nobody wants.
func arrange(list []entry, from, to int, w *pool.Worker) {
	for random := uint64(len(list)); len(list) > fewEntries; {
		if len(list) <= mostDistributed && arrangeByBuckets(list, from, to, w) {
			return
		}
		if len(list) > 1<<16 && w.Stopped() {
			return
		}
		var sample [3]int
		for i := range sample {
			random = random*6364136223846793005 + 1442695040888963407
			position, _ := bits.Mul64(random, uint64(len(list)))
			sample[i] = int(position)
		}
		middle := partition(list, median(list, sample))
		if middle >= to {
			list = list[:middle]
			continue
		}
		if middle > from {
			arrange(list[:middle], from, middle, w)
		}
		if list, from, to = list[middle+1:], max(from-middle-1, 0), to-middle-1; to == 0 {
			return
		}
	}
	sortByInsertion(list)
}

func sortByInsertion(list []entry) {
	for i := 1; i < len(list); i++ {
		if list[i].key <= list[i-1].key {
			insertLast(list[:i+1], list[i])
		}
	}
}

// arrangeByBuckets is arrange for a list that fits the first-level cache. It returns false if all keys are equal.
func arrangeByBuckets(list []entry, from, to int, w *pool.Worker) bool {
	least, greatest := list[0].key, list[0].key
	for _, e := range list {
		least, greatest = min(least, e.key), max(greatest, e.key)
	}
	if least == greatest {
		return false
	}
	b := buckets{least, uint(max(bits.Len64(greatest-least)-bits.Len(uint(len(list)))-1, 0))}
	b.distribute(list, b.of(greatest)+1)
	// Crowded buckets are arranged apart, so no wanted entry is then more than a few places from its own.
	for i := 0; i < min(to, len(list)-fewEntries); i++ {
		if bucket, end := b.of(list[i].key), i+fewEntries; b.of(list[end].key) == bucket {
			for end < len(list) && b.of(list[end].key) == bucket {
				end++
			}
			if end > from {
				arrange(list[i:end], max(from-i, 0), min(to, end)-i, w)
			}
			i = end - 1
		}
	}
	sortByInsertion(list[max(from-fewEntries, 0):min(to+fewEntries, len(list))])
	return true
}

// buckets cut the keys from the least on into equal ranges, up to four for each entry.
type buckets struct {
	least uint64
	shift uint
}

func (b buckets) of(key uint64) int { return int((key - b.least) >> (b.shift % 64)) }

// distribute orders a list by bucket.
func (b buckets) distribute(list []entry, count int) {
	var next [4 * mostDistributed]uint16
	var spare [mostDistributed]entry
	for _, e := range list {
		next[b.of(e.key)]++
	}
	start := uint16(0)
	for i, n := range next[:count] {
		next[i], start = start, start+n
	}
	for _, e := range list {
		place := &next[b.of(e.key)]
		spare[*place] = e
		*place++
	}
	copy(list, spare[:])
}

func median(list []entry, at [3]int) int {
	a, b, c := list[at[0]], list[at[1]], list[at[2]]
	switch {
	case a.before(b) == b.before(c):
		return at[1]
	case b.before(a) == a.before(c):
		return at[0]
	}
	return at[2]
}

// partition moves an entry to its place, and returns that. Its loop has no branch to mispredict.
func partition(list []entry, position int) int {
	last := len(list) - 1
	pivot, earlier := list[position], 0
	list[position] = list[last]
	for i, e := range list[:last] {
		list[i], list[earlier] = list[earlier], e
		earlier += int(e.before(pivot))
	}
	list[last], list[earlier] = list[earlier], pivot
	return earlier
}
