package sorting

import (
	"math"
	"math/bits"
	"slices"
	"sort"
	"sync/atomic"
	"unsafe"
)

// A Sieve finds the quantiles of a line that is too long to copy, by reading it once or a few times.
//
// A sorted sample tells which ranges of keys, called buckets, probably hold the wanted ranks. A pass through the line counts
// the keys of every bucket, and keeps those of the likely ones. A rank in a kept bucket is then selected there. For any other,
// the next pass keeps its bucket or divides it. The sample decides only how long all that takes.
//
//	fill v.Sample, and call s.Start
//	until v.Done: s.Feed with all keys, v.Tally, s.Harvest with each share, and v.Replan
//	v.Pick
//
// Workers may feed one sieve together, and harvest different shares. It lives in scratch space.
type Sieve struct {
	Sample Keys
	Done   bool

	n, counted     int
	kept           Keys
	buckets, spare []bucket
	nans           atomic.Int64
	// ranks is nil until the first pass ends. The key of each is in found, unless it is still missing.
	ranks, rankRoom []int
	found           []int64
	missing         []bool
}

// A bucket has the keys from low up to the next bucket's low. The first room of them are kept from start on.
type bucket struct {
	low         int64
	count       int64
	start, room int
	below       int // how many keys the earlier buckets have
}

// A SievePlan is the sizes of the sieves for lines of one length.
type SievePlan struct {
	n, keySize, quantiles int
	// The sample is cut into cells, whose edges may become those of buckets.
	sample, cells, kept int
}

const (
	// deviations is the margin around each estimate from the sample.
	deviations = 4
	// A bucket that is too large to keep is divided into so many.
	divisions = 64
)

// PlanSieve sizes the sieves for lines of n keys, which keep at most so many bytes.
// A huge line gets more, up to a sixteenth of it with many quantiles, so that its passes stay few.
func PlanSieve(q *Quantiles, n, mostBytes int) SievePlan {
	p := SievePlan{n: n, keySize: q.KeySize, quantiles: len(q.Wanted)}
	p.sample = min(max(1<<(2*bits.Len(uint(n))/3-1), 2048), 1<<18)
	p.cells = min(p.sample/8, 2048)
	each := deviations*math.Sqrt(float64(p.sample)) + float64(3*p.sample/p.cells)
	share := min(1, float64(p.quantiles)*each/float64(p.sample)) * 1.5
	p.kept = min(int(share*float64(n)), max(mostBytes/q.KeySize, n/(1<<14)*min(p.quantiles, 1<<10), 1))
	return p
}

// SampleLen is how many keys a sample has.
func (p *SievePlan) SampleLen() int { return p.sample }

// Sampled is the index in the line of key i of the sample.
func (p *SievePlan) Sampled(i int) int {
	step := p.n / p.sample
	first := i*step + i*(p.n%p.sample)/p.sample
	return first + scatter(i, max(1, step))
}

// Chunk is how many keys are best fed at once.
func (p *SievePlan) Chunk() int { return min(max(512*p.quantiles, 4096), 1<<16) }

// Bytes is the scratch space of one sieve.
func (p *SievePlan) Bytes() int {
	var room Room
	p.carve(&room)
	return room.Bytes()
}

func (p *SievePlan) mostBuckets() int { return 2*p.cells + 8*divisions }

func (p *SievePlan) carve(room *Room) (at [8]uintptr) {
	buckets, ranks := p.mostBuckets()*int(unsafe.Sizeof(bucket{})), 2*p.quantiles
	for i, bytes := range [...]int{int(unsafe.Sizeof(Sieve{})), p.sample * p.keySize, p.kept * p.keySize, buckets, buckets, 8 * ranks, 8 * ranks, ranks} {
		at[i] = room.Take(bytes)
	}
	return at
}

// New makes a sieve at the start of its scratch space.
func (p *SievePlan) New(room Room) *Sieve {
	at, ranks := p.carve(&room), 2*p.quantiles
	clear(run[byte](at[0], int(unsafe.Sizeof(Sieve{})))) // the collector must not see stale bytes as pointers
	v := SieveAt(Room{at[0]})
	v.n, v.Sample, v.kept = p.n, Keys{at[1], p.sample, p.keySize}, Keys{at[2], p.kept, p.keySize}
	v.buckets, v.spare = run[bucket](at[3], p.mostBuckets())[:0], run[bucket](at[4], p.mostBuckets())
	v.rankRoom, v.found, v.missing = run[int](at[5], ranks), run[int64](at[6], ranks), run[bool](at[7], ranks)
	return v
}

// SieveAt is the sieve that New made in the same room.
func SieveAt(room Room) *Sieve { return &run[Sieve](room.Address, 1)[0] }

// cut starts a new bucket at a key, unless the last one starts there or later.
func (v *Sieve) cut(low int64) {
	if len(v.buckets) == 0 || low > v.buckets[len(v.buckets)-1].low && low <= greatestKey(v.kept.Size) {
		v.buckets = append(v.buckets, bucket{low: low})
	}
}

// width is the greatest key that bucket i may have, less the least.
func (v *Sieve) width(buckets []bucket, i int) uint64 {
	if i+1 == len(buckets) {
		return uint64(greatestKey(v.kept.Size) - buckets[i].low)
	}
	return uint64(buckets[i+1].low - 1 - buckets[i].low)
}

// Start sorts the sample, and chooses the buckets of the first pass.
func (s *Sorter) Start(q *Quantiles, p *SievePlan, v *Sieve) {
	s.Sort(v.Sample)
	numbers, each := float64(v.Sample.Len-s.CountNaN(&q.Code, v.Sample)), p.sample/p.cells
	likely, marked := run[bool](addressOf(&v.spare[0]), p.cells+1), 0
	clear(likely)
	for _, w := range q.Wanted {
		at, margin := w.Q*numbers, deviations*math.Sqrt(w.Q*(1-w.Q)*numbers)+2
		for cell := max(0, int(at-margin)/each); cell <= min(int(at+margin)/each, p.cells-1); cell++ {
			if !likely[cell] {
				likely[cell], marked = true, marked+1
			}
		}
	}
	// If the likely cells are too large to keep, the pass only counts, with a bucket for each.
	fits := 1.2*float64(marked)/float64(p.cells)*float64(v.n) <= float64(v.kept.Len)
	v.cut(^greatestKey(p.keySize))
	for cell := range p.cells {
		first, follows := v.Sample.At(cell*each), cell > 0 && likely[cell-1]
		switch common := first == v.Sample.At((cell+1)*each-1); {
		case common && (follows || likely[cell] || likely[cell+1]): // a bucket of one key needs no keeping
			v.cut(first)
			v.cut(first + q.Unit())
		case likely[cell] && cell > 0 && (!follows || !fits || marked > p.cells/4 && cell%(p.cells/16) == 0):
			v.cut(first)
		case follows && !likely[cell]:
			v.cut(first + q.Unit())
		}
	}
	if fits {
		v.makeRoom(likely, each, q.Unit())
	}
}

// makeRoom gives each bucket that meets a likely cell as much room as its share of the sample suggests.
func (v *Sieve) makeRoom(likely []bool, each int, unit int64) {
	used, first := 0, 0
	for i := range v.buckets {
		b, width := &v.buckets[i], v.width(v.buckets, i)
		end := sort.Search(v.Sample.Len, func(k int) bool { return v.Sample.At(k) > b.low+int64(width) })
		if width >= uint64(unit) && slices.Contains(likely[first/each:max(first, end-1)/each+1], true) {
			sampled := float64(end - first)
			wanted := (sampled + deviations*(math.Sqrt(sampled)+2)) * float64(v.n) / float64(v.Sample.Len)
			b.start, b.room = used, min(int(wanted), v.kept.Len-used)
			used += b.room
		}
		first = end
	}
}

// Feed counts some of the line's keys, whose order it changes.
func (s *Sorter) Feed(q *Quantiles, v *Sieve, keys Keys) {
	if v.ranks == nil {
		if nans := s.CountNaN(&q.Code, keys); nans > 0 {
			v.nans.Add(int64(nans))
		}
	}
	s.distribute(v, v.buckets, keys)
}

func (s *Sorter) distribute(v *Sieve, buckets []bucket, keys Keys) {
	for len(buckets) > 1 && keys.Len > 0 {
		half := len(buckets) / 2
		below := s.partition(keys, buckets[half].low)
		s.distribute(v, buckets[:half], keys.Slice(0, below))
		buckets, keys = buckets[half:], keys.Slice(below, keys.Len)
	}
	if b := &buckets[0]; keys.Len > 0 {
		if end := int(atomic.AddInt64(&b.count, int64(keys.Len))); end <= b.room {
			v.kept.Slice(b.start+end-keys.Len, b.start+end).copyFrom(keys)
		}
	}
}

// Tally ends a pass.
func (v *Sieve) Tally(q *Quantiles) {
	if v.ranks == nil {
		v.counted = q.counted(v.n, int(v.nans.Load()))
		v.ranks = q.ranks(v.rankRoom, v.counted)
		for i := range v.ranks {
			v.missing[i] = true
		}
	}
	below := 0
	for i := range v.buckets {
		v.buckets[i].below, below = below, below+int(v.buckets[i].count)
	}
}

// ranksIn gives the bounds in v.ranks of those that a bucket holds, or none if they are all found.
func (v *Sieve) ranksIn(b *bucket) (first, end int) {
	first, _ = slices.BinarySearch(v.ranks, b.below)
	end, _ = slices.BinarySearch(v.ranks, b.below+int(b.count))
	if !slices.Contains(v.missing[first:end], true) {
		return 0, 0
	}
	return first, end
}

// Harvest finds the keys that the last pass has brought within reach, in one of some shares of the buckets.
func (s *Sorter) Harvest(q *Quantiles, v *Sieve, share, shares int) {
	for i := range v.buckets {
		b := &v.buckets[i]
		isKept, isOneKey := int(b.count) <= b.room, v.width(v.buckets, i) < uint64(q.Unit())
		if i/2%shares != share || !isKept && !isOneKey { // every other bucket is often unwanted
			continue
		}
		first, end := v.ranksIn(b)
		keys := v.kept.Slice(b.start, b.start+int(b.count))
		if !isOneKey {
			s.arrange(keys, b.below, whole(keys, b.below, 0), v.ranks[first:end])
		}
		for k := first; k < end; k++ {
			if v.found[k], v.missing[k] = b.low, false; !isOneKey {
				v.found[k] = keys.At(v.ranks[k] - b.below)
			}
		}
	}
}

// Replan sets Done, or else chooses the buckets of the next pass. One that there is no room to keep is divided,
// or else waits for a later pass.
func (v *Sieve) Replan(q *Quantiles) {
	old, used := v.buckets, 0
	v.buckets, v.spare, v.Done = v.spare[:0], old, true
	v.cut(old[0].low)
	for i := range old {
		b := &old[i]
		if first, end := v.ranksIn(b); first == end {
			continue
		}
		v.Done = false
		v.cut(b.low)
		if count := int(b.count); count <= v.kept.Len-used {
			last := &v.buckets[len(v.buckets)-1]
			last.start, last.room, used = used, count, used+count
		} else if len(v.buckets)+divisions+len(old)-i <= cap(v.buckets) {
			width := v.width(old, i)
			step := (width/divisions)&-uint64(q.Unit()) + uint64(q.Unit())
			for part := uint64(1); part < divisions && part*step <= width; part++ {
				v.cut(b.low + int64(part*step))
			}
		}
		if i+1 < len(old) {
			v.cut(old[i+1].low)
		}
	}
}

// Pick is Sorter.Pick, for a sieve that is done.
func (v *Sieve) Pick(q *Quantiles, p *Picks, line, lines int) {
	p.fill(q, line, lines, v.counted, func(rank int) int64 {
		i, _ := slices.BinarySearch(v.ranks, rank)
		return v.found[i]
	})
}
