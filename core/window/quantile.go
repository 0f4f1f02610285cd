package window

import (
	"math"
	"unsafe"

	"ndops/core/internal/engine"
	"ndops/core/internal/ints"
	kernels "ndops/native/kernel/generated/window"
	"ndops/native/kernel/window/abi"
)

// sorting is the job that keeps short windows sorted, a vector of lines at a time.
type sorting job

// longestSorted is about the longest window for which the kernel beats the heaps. A lone lane is the dearest.
func longestSorted(lanes int) int { return 140*lanes - 90 }

func (j *job) quantiles() error {
	if ok, err := j.planWindows(); !ok {
		return err
	}
	d := demand{lead: j.window, unit: 1, kept: 2 * j.window, cost: 4 + j.window/4, inParts: true}
	if j.segment(d); j.window > longestSorted(j.busyLanes()) {
		j.divideSingly(200)
		j.takeStages(j.piece)
		j.table = j.take(j.window, heapBytes)
		return j.lines.Run((*heaping)(j), j.taken)
	}
	j.divide(d, 1)
	j.takeStages(j.piece)
	j.table = j.take(abi.SortedRows(j.window), ints.RoundUp(j.lanes, narrowLanes)*j.dtype.Size())
	return j.lines.Run((*sorting)(j), j.taken)
}

// divideSingly is divide for a method that takes one line at a time.
func (j *job) divideSingly(cost int) {
	j.lines.Divide(engine.Division{Form: engine.InLanes, Work: j.length * cost, MostParts: j.length / 4 / j.window})
	j.spacing, j.lanes, j.piece = 0, 1, narrowPiece
}

// slide fills the first window, and moves it through the strip. Each step gets some rows that enter, and those that leave.
func (s *strip) slide(step func(first, n int)) {
	s.low = max(s.low, s.first+s.ahead-s.window+1)
	for row, end := s.low, s.end+s.ahead; row < end && !s.stopped(); {
		n := upTo(row, s.piece, s.first+s.ahead, s.low+s.window, s.high, end) - row
		s.readOld(row-s.window, n)
		s.readNew(row, n)
		step(row-s.ahead, n)
		row += n
	}
}

func (j *sorting) Do(t *engine.Tile) {
	s := (*job)(j).open(t, 1)
	s.args.Place = int(float64(s.window-1) * s.scalars[abi.Parameter])
	s.slide(func(first, n int) {
		s.args.Forth = n
		s.produce(&kernels.Quantile[s.precision], first, n)
		s.args.Prefix = s.args.Table
	})
}

// heaping is the job that keeps a long window in two heaps, which meet at the quantile.
type heaping job

func (j *heaping) Do(t *engine.Tile) {
	s := (*job)(j).open(t, 1)
	h, a, slot := newHeaps(s.args.Table, s.window), s.args, 0
	s.slide(func(first, n int) {
		leaving, entering := engine.Slab{Address: a.Old[0], Along: a.OldStep[0]}, engine.Slab{Address: a.New[0], Along: a.NewStep[0]}
		out := s.target(first, n)
		for i := range n {
			h.replace(slot, s.value(leaving, i), s.value(entering, i)+0)
			if slot++; slot == s.window {
				slot = 0
			}
			s.setValue(out, i, h.quantile(s.scalars[abi.Parameter], s.scalars[abi.LeastCount]))
		}
		s.write(out, first, n)
	})
}

// A node is a number of the window, and the slot that it has as long as it is there.
type node struct {
	key  float64
	slot int
}

// heaps has the lower numbers, negated, and the upper ones. Both have their least key on top.
type heaps struct {
	sides [2][]node
	// places has, for each slot, twice the index of its node, plus its side.
	places []int
}

const (
	lower, upper = 0, 1
	heapBytes    = 2*int(unsafe.Sizeof(node{})) + 8
	// Each node has so many children, which share a cache line.
	fanOut = 4
)

func newHeaps(address uintptr, window int) heaps {
	nodes := unsafe.Slice(at[node](address), 2*window)
	places := unsafe.Slice(at[int](address+uintptr(len(nodes))*unsafe.Sizeof(node{})), window)
	return heaps{[2][]node{nodes[:0:window], nodes[window:window]}, places}
}

// settle puts a node in its place, starting from a hole.
func (h *heaps) settle(side, hole int, n node) {
	nodes := h.sides[side]
	for hole > 0 && n.key < nodes[(hole-1)/fanOut].key {
		nodes[hole] = nodes[(hole-1)/fanOut]
		h.places[nodes[hole].slot], hole = 2*hole+side, (hole-1)/fanOut
	}
	for first := fanOut*hole + 1; first < len(nodes); first = fanOut*hole + 1 {
		least := first
		for child := first + 1; child < min(first+fanOut, len(nodes)); child++ {
			if nodes[child].key < nodes[least].key {
				least = child
			}
		}
		if nodes[least].key >= n.key {
			break
		}
		nodes[hole] = nodes[least]
		h.places[nodes[hole].slot], hole = 2*hole+side, least
	}
	nodes[hole], h.places[n.slot] = n, 2*hole+side
}

func (h *heaps) push(side int, n node) {
	h.sides[side] = append(h.sides[side], n)
	h.settle(side, len(h.sides[side])-1, n)
}

func (h *heaps) remove(side, i int) (removed node) {
	nodes := h.sides[side]
	removed, h.sides[side] = nodes[i], nodes[:len(nodes)-1]
	if i < len(nodes)-1 {
		h.settle(side, i, nodes[len(nodes)-1])
	}
	return removed
}

func (n node) negated() node { return node{-n.key, n.slot} }

// replace gives a slot another value. Either may be NaN, which has no node.
func (h *heaps) replace(slot int, leaving, entering float64) {
	side, n := upper, node{entering, slot}
	switch place := h.places[slot]; {
	case leaving == leaving && entering == entering:
		if side = place % 2; side == lower {
			n = n.negated()
		}
		h.settle(side, place/2, n)
	case leaving == leaving:
		h.remove(place%2, place/2)
	case len(h.sides[lower]) > 0 && entering < -h.sides[lower][0].key:
		h.push(lower, n.negated())
	case entering == entering:
		h.push(upper, n)
	}
	if low, high := h.sides[lower], h.sides[upper]; len(low) > 0 && len(high) > 0 && -low[0].key > high[0].key {
		greatestLow, leastHigh := low[0], high[0]
		h.settle(lower, 0, leastHigh.negated())
		h.settle(upper, 0, greatestLow.negated())
	}
}

// quantile moves a number across if the count has changed, and interpolates between the tops as the kernel does.
func (h *heaps) quantile(q, leastCount float64) float64 {
	count := len(h.sides[lower]) + len(h.sides[upper])
	if count == 0 {
		return math.NaN()
	}
	position := float64(float64(count-1) * q)
	below := int(position)
	for len(h.sides[lower]) <= below {
		h.push(lower, h.remove(upper, 0).negated())
	}
	for len(h.sides[lower]) > below+1 {
		h.push(upper, h.remove(lower, 0).negated())
	}
	a, share := -h.sides[lower][0].key, position-float64(below)
	if float64(count) < leastCount {
		return math.NaN()
	} else if share == 0 {
		return a
	}
	b := h.sides[upper][0].key
	if delta := b - a; delta-delta == 0 && share != 0.5 {
		return float64(delta*share) + a
	}
	return float64(b*share) + float64(a*(1-share))
}
