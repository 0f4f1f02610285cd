package sorting

import (
	"math/bits"
	"slices"

	"ndops/native/kernel"
	"ndops/native/kernel/generated/order"
	"ndops/native/kernel/order/abi"
	"ndops/native/pool"
)

// A Sorter is one worker's means of ordering keys. After Ctrl-C its methods may return with their work undone.
type Sorter struct {
	isa    kernel.ISA
	tables *[2]abi.Table
	worker *pool.Worker
	spare  uintptr // holds a sample, and then a window
}

const (
	largestSample = 512
	largestWindow = 16 * kernel.VectorBytes
	// SorterBytes is the scratch space of a Sorter.
	SorterBytes = 8*largestSample + largestWindow
	// A worker asks about Ctrl-C before each step on at least so many keys.
	longStep = 1 << 16
)

// NewSorter takes SorterBytes from the room.
func NewSorter(isa kernel.ISA, w *pool.Worker, room *Room) Sorter {
	return Sorter{isa, &order.Tables[isa], w, room.Take(SorterBytes)}
}

func (s *Sorter) table(keySize int) *abi.Table { return &s.tables[keySize>>3&1] }

// Sort puts the keys in rising order.
func (s *Sorter) Sort(keys Keys) { s.Select(keys, nil) }

// Select moves the key of each of some ranks, which rise, to its place in the sorted order, with no greater key
// before it and no lesser one after it. Nil stands for all ranks. The outcome depends only on the keys and the ISA.
func (s *Sorter) Select(keys Keys, ranks []int) { s.arrange(keys, 0, whole(keys, 0, 0), ranks) }

// A span is some keys that are where they belong, except for their order among themselves.
type span struct {
	first, end int
	low, high  int64 // no key is outside these
	// grain has low bits that may be left out of order. Keys that differ only there stay side by side.
	grain int64
	// luck is how many more times its pivot may come from a sample. After that its range of keys is halved,
	// which can happen only 64 times. So no input takes more than a multiple of n log n.
	luck int
}

func whole(keys Keys, origin int, grain int64) span {
	high := greatestKey(keys.Size)
	return span{origin, origin + keys.Len, ^high, high, grain, 2 * bits.Len(uint(keys.Len))}
}

func (p *span) len() int { return p.end - p.first }

// isSettled reports whether a span with the given ranks needs no more work.
func (p *span) isSettled(ranks []int) bool {
	return p.len() < 2 || p.low|p.grain == p.high || ranks != nil && len(ranks) == 0
}

// split gives the two sides of a pivot, which has so many keys below it.
func (p *span) split(pivot int64, below int) (left, right span) {
	middle := p.first + below
	return span{p.first, middle, p.low, pivot - 1, p.grain, p.luck - 1}, span{middle, p.end, pivot, p.high, p.grain, p.luck - 1}
}

// splitRanks gives the ranks before a place, and the others.
func splitRanks(ranks []int, place int) (left, right []int) {
	if ranks == nil {
		return nil, nil
	}
	i, _ := slices.BinarySearch(ranks, place)
	return ranks[:i], ranks[i:]
}

// ranksWithin gives the ranks from first up to end.
func ranksWithin(ranks []int, first, end int) []int {
	_, ranks = splitRanks(ranks, first)
	ranks, _ = splitRanks(ranks, end)
	return ranks
}

// arrange is quicksort, which leaves out the spans that hold none of the ranks.
// The keys are all that it may touch. Places and ranks count from origin keys before them.
func (s *Sorter) arrange(keys Keys, origin int, p span, ranks []int) {
	t := s.table(keys.Size)
	for !p.isSettled(ranks) {
		if p.len() <= t.Lanes*t.Rows {
			s.sortFew(keys, p.first-origin, p.end-origin)
			return
		}
		if p.len() >= longStep && s.worker.Stopped() {
			return
		}
		own := keys.Slice(p.first-origin, p.end-origin)
		pivot := s.pivot(own, &p, ranks)
		left, right := p.split(pivot, t.Partition(own.Address, own.Len, int(pivot)))
		leftRanks, rightRanks := splitRanks(ranks, left.end)
		s.arrange(keys, origin, left, leftRanks)
		p, ranks = right, rightRanks
	}
}

// partition moves the keys below the pivot to the front, and counts them.
func (s *Sorter) partition(keys Keys, pivot int64) (below int) {
	if t := s.table(keys.Size); keys.Len >= t.Lanes*t.Rows {
		return t.Partition(keys.Address, keys.Len, int(pivot))
	}
	for i := range keys.Len {
		key := keys.At(i)
		keys.Set(i, keys.At(below))
		if keys.Set(below, key); key < pivot {
			below++
		}
	}
	return below
}

// sortFew sorts a span that fits in the registers. The window that it sorts may take in neighbours:
// that moves no key across the border of a span.
func (s *Sorter) sortFew(keys Keys, first, end int) {
	const fewest = 3
	t, n := s.table(keys.Size), end-first
	if n <= fewest {
		sortThree(keys.Slice(first, end))
		return
	}
	width := max(2*t.Lanes, 1<<bits.Len(uint(n-1)))
	vectors := width >> bits.TrailingZeros(uint(t.Lanes))
	if width <= keys.Len {
		t.SortWindow(keys.Address+uintptr(min(first, keys.Len-width)*keys.Size), vectors)
		return
	}
	window, few := Keys{s.spare + 8*largestSample, width, keys.Size}, keys.Slice(first, end)
	window.copyFrom(padding(keys.Size, width))
	window.copyFrom(few)
	t.SortWindow(window.Address, vectors)
	few.copyFrom(window)
}

// sortThree sorts two keys or three.
func sortThree(keys Keys) {
	a, b, c := keys.At(0), keys.At(keys.Len/2), keys.At(keys.Len-1)
	keys.Set(keys.Len/2, medianOfThree(a, b, c))
	keys.Set(0, min(a, b, c))
	keys.Set(keys.Len-1, max(a, b, c))
}

func medianOfThree(a, b, c int64) int64 { return max(min(a, b), min(max(a, b), c)) }

// pivot chooses from a span's keys. It is above the span's low and not above its high, so both sides get a narrower range.
func (s *Sorter) pivot(keys Keys, p *span, ranks []int) (key int64) {
	const leastSampled = 4096
	switch n := p.len(); {
	case p.luck <= 0:
		key = p.low + int64(uint64(p.high-p.low)>>1) + 1
	case n >= leastSampled:
		key = s.sampledPivot(keys, p, ranks)
	default:
		step := n / 9
		at := keys.Slice(scatter(n+p.first, step), n)
		key = medianOfThree(medianOfThree(at.At(0), at.At(3*step), at.At(6*step)),
			medianOfThree(at.At(step), at.At(4*step), at.At(7*step)), medianOfThree(at.At(2*step), at.At(5*step), at.At(8*step)))
	}
	return max(key&^p.grain, p.low+p.grain+1)
}

// sampledPivot takes the middle of a sample or, if all ranks are on one side of that, a key just past them.
func (s *Sorter) sampledPivot(keys Keys, p *span, ranks []int) int64 {
	n := p.len()
	size := min(largestSample, 1<<(bits.Len(uint(n))/2-1))
	sample, step := Keys{s.spare, size, keys.Size}, n/size
	for i := range size {
		sample.Set(i, keys.At(i*step+scatter(n+p.first+i, step)))
	}
	place := [1]int{size / 2}
	if ranks != nil {
		margin := 1 << (bits.Len(uint(size)) / 2)
		place[0] = min(max(place[0], (ranks[0]-p.first)/step-margin), (ranks[len(ranks)-1]-p.first)/step+margin)
	}
	s.Select(sample, place[:])
	return sample.At(place[0])
}

// scatter turns a seed into a number below n that looks random.
func scatter(seed, n int) int {
	const golden = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(uint64(seed+1)*golden, golden)
	scaled, _ := bits.Mul64(high^low, uint64(n))
	return int(scaled)
}

var paddings struct {
	narrow [largestWindow / 4]int32
	wide   [largestWindow / 8]int64
}

func init() {
	for size := 4; size <= 8; size *= 2 {
		for i := range largestWindow / size {
			padding(size, 0).Set(i, greatestKey(size))
		}
	}
}

// padding is up to a window of the greatest key.
func padding(size, n int) Keys {
	if size == 4 {
		return Keys{addressOf(&paddings.narrow), n, size}
	}
	return Keys{addressOf(&paddings.wide), n, size}
}
