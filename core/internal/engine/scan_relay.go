package engine

import (
	"unsafe"

	"ndops/core/internal/ints"
	"ndops/native/kernel"
	"ndops/native/pool"
)

// A relay lets several workers scan one tile. It goes through the leaves in rounds of three steps:
//
//  1. Workers find the state of each leaf alone, and write nothing.
//  2. The caller merges those one after another, which gives the state before each leaf.
//  3. Workers scan the leaves from those states.
//
// The merges form one chain through the whole TAD, so neither the rounds nor the workers change a bit.
//
// An Exact scanner gets the same states by just scanning on. One worker then scans a head of the round during
// the first step, and a tail needs no first step, so that w workers are (w + 1) / 2 times as fast as one.
type relay struct {
	*scanner
	tile int
	// The round has the leaves from first up to end. Those before head are scanned in the first step,
	// and those from there up to tail are taken alone.
	first, head, tail, end int
	workers                int
	writing                bool // the round is in its last step
	// saved holds a state for each leaf of the round and one for its end, without the gaps between slots.
	saved      []byte
	savedBytes int
}

const (
	// relayElements is one worker's part of a round: long enough to pay for waking it, and short enough
	// that the last step finds it in cache.
	relayElements = 128 << 10
	// Leaves below shortestRelayed cost more to merge than to scan.
	shortestRelayed = 64
	// An inexact scanner takes a relay if it has up to fewTADs, each of at least relayElements.
	fewTADs = 4
)

// takesRelay reports whether tiles should be shared. That changes an inexact scanner's bits, so for one of those
// it may not depend on the workers.
func (s *scanner) takesRelay(tads, workers int) bool {
	switch {
	case s.leafLength < shortestRelayed || s.leaves.Tiles < 4:
		return false
	case s.kernels.Exact:
		return s.tiles.Tiles <= relaySpeed(s.tadLength*s.lanes, workers)
	}
	return tads <= fewTADs && s.tadLength >= relayElements
}

// relaySpeed is about how many times as fast as one worker an exact relay takes a tile of so many elements, or 0.
func relaySpeed(elements, workers int) int { return min(workers, elements/relayElements) / 2 }

func (r *relay) run(s *scanner, workers, scratchBytes int) (err error) {
	r.scanner, r.savedBytes = s, 0
	for _, size := range s.kernels.Slots {
		r.savedBytes += s.lanes * int(size)
	}
	each := max(4, relayElements/(s.leafLength*s.lanes))
	r.workers = min(workers, ints.CeilDiv(s.leaves.Tiles, each))
	parts := r.workers
	if s.kernels.Exact {
		parts++
	}
	// Rounds are nearly equal.
	length := ints.CeilDiv(s.leaves.Tiles, max(1, s.leaves.Tiles/(parts*each)))
	if err := s.call.Reserve(r.workers, scratchBytes+s.stateBytes()); err != nil {
		return err
	}
	if r.saved, err = s.call.Alloc((length + 1) * r.savedBytes); err != nil {
		return err
	}
	for r.tile = 0; r.tile < s.tiles.Tiles; r.tile++ {
		for r.first = 0; r.first < s.leaves.Tiles; r.first = r.end {
			if err := r.runRound(min(length, s.leaves.Tiles-r.first)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *relay) runRound(length int) error {
	r.head, r.end = r.first, r.first+length
	if r.tail = r.end; r.kernels.Exact {
		r.head += length / (r.workers + 1)
		r.tail = cutAt(r.head, r.end, r.workers-1, r.workers)
	}
	r.writing = false
	if err := r.call.Run(r, r.workers, r.workers); err != nil {
		return err
	}
	if err := r.call.Run((*relayMerge)(r), 1, 1); err != nil {
		return err
	}
	r.writing = true
	if err := r.call.Run(r, r.workers, r.workers); err != nil {
		return err
	}
	copy(r.before(r.first), r.before(r.end))
	return nil
}

// cutAt is where a part starts, of so many nearly equal ones from first up to end.
func cutAt(first, end, part, parts int) int { return first + (end-first)*part/parts }

// before is the saved state before a leaf. Until the merges, that after a leaf taken alone is the leaf's own.
func (r *relay) before(leaf int) []byte {
	return r.saved[(leaf-r.first)*r.savedBytes:][:r.savedBytes]
}

func (r *relay) Do(w *pool.Worker, part int) {
	var g scanning
	g.start(r.scanner, w)
	g.enter(r.tile)
	switch exact := r.kernels.Exact; {
	case r.writing && exact:
		first, end := cutAt(r.head, r.end, part, r.workers), cutAt(r.head, r.end, part+1, r.workers)
		r.restore(g.state, first)
		if r.scanOn(&g, first, end); part == r.workers-1 {
			r.save(r.end, g.state)
		}
	case r.writing:
		for leaf := cutAt(r.first, r.end, part, r.workers); leaf < cutAt(r.first, r.end, part+1, r.workers); leaf++ {
			r.restore(g.state, leaf)
			g.take(leaf, true)
		}
	case part == 0:
		if g.reset(); r.first > 0 {
			r.restore(g.state, r.first)
		}
		r.scanOn(&g, r.first, r.head)
		if r.save(r.head, g.state); !exact {
			r.takeAlone(&g, 0, r.workers)
		}
	case exact:
		r.takeAlone(&g, part-1, r.workers-1)
	default:
		r.takeAlone(&g, part, r.workers)
	}
}

func (r *relay) scanOn(g *scanning, first, end int) {
	for leaf := first; leaf < end; leaf++ {
		g.take(leaf, true)
	}
}

func (r *relay) takeAlone(g *scanning, part, parts int) {
	for leaf := cutAt(r.head, r.tail, part, parts); leaf < cutAt(r.head, r.tail, part+1, parts); leaf++ {
		g.reset()
		g.take(leaf, false)
		r.save(leaf+1, g.state)
	}
}

// relayMerge is the second step of a round.
type relayMerge relay

func (m *relayMerge) Do(w *pool.Worker, _ int) {
	r, g := (*relay)(m), scanning{}
	g.start(r.scanner, w)
	g.enter(r.tile)
	r.restore(g.state, r.head)
	g.e.args.Other = g.state + kernel.State(r.stateBytes())
	for leaf := r.head + 1; leaf <= r.tail; leaf++ {
		r.restore(g.e.args.Other, leaf)
		g.each(&r.kernels.Merge)
		r.save(leaf, g.state)
	}
}

func (r *relay) save(leaf int, state kernel.State) {
	saved := r.before(leaf)
	for slot, size := range r.kernels.Slots {
		saved = saved[copy(saved, unsafe.Slice((*byte)(state.At(slot, 0)), r.lanes*int(size))):]
	}
}

func (r *relay) restore(state kernel.State, leaf int) {
	saved := r.before(leaf)
	for slot, size := range r.kernels.Slots {
		saved = saved[copy(unsafe.Slice((*byte)(state.At(slot, 0)), r.lanes*int(size)), saved):]
	}
}
