package sorting

import (
	"ndops/core/internal/ints"
	"ndops/native/pool"
)

// A Crew orders one long run of keys in place, on all workers.
//
// It takes the first levels of quicksort in rounds. In a round each long span is cut into blocks, each block is partitioned
// by itself, and then the keys that are on the wrong side of the span's border are swapped. The short spans that remain
// are a task each.
type Crew struct {
	call    *pool.Call
	workers int
	spares  []byte
	spans   []span
	blocks  []block
	swaps   []swap

	keys  Keys
	ranks []int
}

type block struct {
	span, first, end, below int
	pivot                   int64
}

type swap struct{ a, b, n int }

const (
	// No kernel gets more keys than longestBlock at once, so that Ctrl-C is prompt.
	shortestBlock, longestBlock = 1 << 15, 1 << 22
	// fixedBlock serves a selection, whose outcome must not depend on the workers.
	fixedBlock = 1 << 17
)

// NewCrew takes the scratch space for runs of up to n keys, so that nothing is refused once the work has begun.
func NewCrew(call *pool.Call, workers, n int) (c *Crew, err error) {
	c = &Crew{call: call, workers: workers}
	most := 8*n/shortestBlock + 64
	if c.spares, err = call.Alloc(workers * SorterBytes); err != nil {
		return nil, err
	}
	if c.spans, err = pool.Make[span](call, most); err != nil {
		return nil, err
	}
	if c.blocks, err = pool.Make[block](call, most); err != nil {
		return nil, err
	}
	c.swaps, err = pool.Make[swap](call, 3*most)
	return c, err
}

// Each runs some tasks on the crew's workers.
func (c *Crew) Each(tasks int, do func(s *Sorter, task int)) error {
	return c.call.Run(&crewJob{c, do}, tasks, c.workers)
}

type crewJob struct {
	*Crew
	do func(s *Sorter, task int)
}

func (j *crewJob) Do(w *pool.Worker, task int) {
	s := j.sorter(w)
	j.do(&s, task)
}

func (c *Crew) sorter(w *pool.Worker) Sorter {
	room := RoomIn(c.spares[w.Index*SorterBytes:])
	return NewSorter(c.call.ISA, w, &room)
}

// Select is Sorter.Select.
func (c *Crew) Select(keys Keys, ranks []int) error { return c.arrange(keys, 0, ranks, 0) }

func (c *Crew) arrange(keys Keys, origin int, ranks []int, grain int64) error {
	c.spans, c.ranks = append(c.spans[:0], whole(keys, origin, grain)), ranks
	c.keys = keys.Slice(-origin, keys.Len) // so that places count as ranks do
	longestTask := fixedBlock
	if ranks == nil {
		longestTask = min(max(keys.Len/c.workers/3, shortestBlock), longestBlock)
	}
	if ranks == nil && c.workers == 1 {
		longestTask = longestBlock
	}
	for c.cutBlocks(longestTask); len(c.blocks) > 0; c.cutBlocks(longestTask) {
		if err := c.round(); err != nil {
			return err
		}
	}
	return c.Each(len(c.spans), func(s *Sorter, task int) {
		p := c.spans[task]
		s.arrange(c.keys.Slice(p.first, p.end), p.first, p, c.ranksOf(&p))
	})
}

func (c *Crew) ranksOf(p *span) []int { return ranksWithin(c.ranks, p.first, p.end) }

// cutBlocks lists the blocks of the spans that are too long for one task, and chooses their pivots.
func (c *Crew) cutBlocks(longestTask int) {
	isLong := func(p *span) bool { return p.len() > longestTask && !p.isSettled(c.ranksOf(p)) }
	length, total := fixedBlock, 0
	for i := range c.spans {
		if isLong(&c.spans[i]) {
			total += c.spans[i].len()
		}
	}
	if c.ranks == nil { // a span that is about one worker's share needs no swaps
		length = min(max((total+total/8)/c.workers, shortestBlock), longestBlock)
	}
	c.blocks = c.blocks[:0]
	s := c.sorter(&pool.Worker{})
	for i, spans := 0, len(c.spans); i < len(c.spans) && spans < cap(c.spans); i++ {
		if p := &c.spans[i]; isLong(p) {
			pivot, count := s.pivot(c.keys.Slice(p.first, p.end), p, c.ranksOf(p)), ints.CeilDiv(p.len(), length)
			each := ints.CeilDiv(p.len(), count)
			for first := p.first; first < p.end; first += each {
				c.blocks = append(c.blocks, block{i, first, min(first+each, p.end), 0, pivot})
			}
			spans++
		}
	}
}

func (c *Crew) round() error {
	err := c.Each(len(c.blocks), func(s *Sorter, task int) {
		b := &c.blocks[task]
		b.below = s.partition(c.keys.Slice(b.first, b.end), b.pivot)
	})
	if err != nil {
		return err
	}
	c.swaps = c.swaps[:0]
	for rest := c.blocks; len(rest) > 0; {
		count, below := 0, 0
		for ; count < len(rest) && rest[count].span == rest[0].span; count++ {
			below += rest[count].below
		}
		p := &c.spans[rest[0].span]
		left, right := p.split(rest[0].pivot, below)
		c.listSwaps(rest[:count], left.end)
		*p, c.spans, rest = left, append(c.spans, right), rest[count:]
	}
	return c.Each(len(c.swaps), func(s *Sorter, task int) {
		w := c.swaps[task]
		s.table(c.keys.Size).Swap(c.keys.Slice(w.a, w.b).Address, c.keys.Slice(w.b, w.b).Address, w.n)
	})
}

// listSwaps pairs the high keys before a span's border with the low ones after it.
func (c *Crew) listSwaps(blocks []block, border int) {
	low, lowEnd, next := 0, 0, 0
	for _, b := range blocks {
		for high, highEnd := b.first+b.below, min(b.end, border); high < highEnd; {
			for ; low >= lowEnd; next++ {
				low, lowEnd = max(blocks[next].first, border), blocks[next].first+blocks[next].below
			}
			n := min(highEnd-high, lowEnd-low, shortestBlock)
			c.swaps = append(c.swaps, swap{high, low, n})
			high, low = high+n, low+n
		}
	}
}
