package fuse

import (
	"math/bits"
	"slices"

	"ndops/core/internal/engine"
	"ndops/core/internal/ints"
	"ndops/tad"
)

// Several passes can share one walk over memory, which a reduction leads. Other reductions along the same axes of the
// same shape may join it. If its TADs fit in cache, so may the passes that need its result.

// A set of values has a bit for each.
type set [(maxValues + 63) / 64]uint64

func (s *set) add(v Value)      { s[v>>6] |= 1 << (v & 63) }
func (s *set) has(v Value) bool { return s[v>>6]>>(v&63)&1 != 0 }

func (s *set) join(other *set) {
	for i := range s {
		s[i] |= other[i]
	}
}

// common counts the values that are also in another set.
func (s *set) common(other *set) (count int) {
	for i := range s {
		count += bits.OnesCount64(s[i] & other[i])
	}
	return count
}

// A sharer is the runner's room for finding the passes that can share.
type sharer struct {
	// reach holds, for each step, what it is computed from, as far back as the stored values.
	reach [maxValues]set
	// pending holds the stored values whose passes are yet to be placed.
	pending set
	// large holds the values of several elements, and operands those of them that are stored.
	large, operands set
	// inspected holds the steps that have to be known before a pass that needs them is planned.
	inspected set
	party     party
}

// A party is the passes that share a walk.
type party struct {
	shape []int
	axes  tad.Axes
	// slices says that the TADs fit in cache. Without that, bundles says that other reductions can still join.
	slices, bundles bool

	size, folds, writes int
	members, reach      set
	// usable holds the members that line up with the shape, so that others can use them.
	usable set

	shapeSpace [tad.MaxRank]int
}

// mostArrays leaves the engine a few operands of its own.
const mostArrays = 30

// share reorders the passes so that those which can share a walk follow each other, and marks them.
func (r *runner) share() {
	if len(r.passes) < 2 || !slices.ContainsFunc(r.passes, r.folds) {
		return
	}
	r.pending, r.large, r.operands, r.inspected = set{}, set{}, set{}, set{}
	for i := range Value(len(r.values)) {
		v := &r.values[i]
		if r.reach[i] = (set{}); v.step != nil {
			for _, arg := range v.step.Args {
				r.reachThrough(&r.reach[i], arg)
			}
		}
		for _, mark := range []struct {
			*set
			holds bool
		}{{&r.pending, v.step != nil && v.stored}, {&r.large, v.Len() > 1}, {&r.operands, v.Len() > 1 && v.stored}, {&r.inspected, v.step != nil && v.inspected}} {
			if mark.holds {
				mark.add(i)
			}
		}
	}
	for first := 0; first < len(r.passes); {
		if !r.bringReadyMap(first) && r.folds(r.passes[first]) {
			r.gather(first)
		}
		for _, pass := range r.walk(first) {
			r.pending[pass.value>>6] &^= 1 << (pass.value & 63)
			first++
		}
	}
}

func (r *runner) reachThrough(reach *set, v Value) {
	if reach.add(v); !r.values[v].stored {
		reach.join(&r.reach[v])
	}
}

// reachOf is what a pass reads and computes on the way to its results.
func (r *runner) reachOf(p pass) (reach set) {
	if p.temporary() {
		return r.reach[p.value]
	}
	for i, out := range r.outputs {
		if p.writes(i) {
			r.reachThrough(&reach, out.value)
		}
	}
	return reach
}

// moveUp puts a later pass in a place, and moves those between on by one.
func (r *runner) moveUp(from, to int) {
	p := r.passes[from]
	copy(r.passes[to+1:], r.passes[to:from])
	r.passes[to] = p
}

// bringReadyMap puts in a place the next elementwise temporary that waits for nothing, if there is one.
// Left behind, it would keep those that need it out of a party.
func (r *runner) bringReadyMap(place int) bool {
	for i := place; i < len(r.passes) && r.passes[i].temporary(); i++ {
		if p := r.passes[i]; !r.folds(p) && r.reach[p.value].common(&r.pending) == 0 {
			r.moveUp(i, place)
			return true
		}
	}
	return false
}

// gather forms the party of the reduction in a place. Temporaries join first. Outputs join only if no pass that stays
// outside has to come before them, or needs a member.
func (r *runner) gather(first int) {
	g := &r.party
	if *g = (party{}); !r.found(g, r.passes[first]) {
		return
	}
	for i := first + 1; i < len(r.passes) && r.passes[i].temporary(); i++ {
		if r.admit(g, r.passes[i]) {
			r.moveUp(i, first+g.size-1)
		}
	}
	if rest := r.passes[first+g.size:]; len(rest) > 0 && !rest[0].temporary() {
		larger, outside, joining := *g, set{}, uint64(0)
		for i, p := range rest {
			// One that overwrites an input must not come before one that stays outside.
			if (bits.OnesCount64(joining) == len(rest)-1 || !r.overwrites(p)) && r.admit(&larger, p) {
				joining |= 1 << i
			} else {
				reach := r.reachOf(p)
				outside.join(&reach)
			}
		}
		for i, end := 0, first+g.size; i < len(rest) && outside.common(&larger.members) == 0; i++ {
			if joining>>i&1 != 0 {
				r.moveUp(end+i, first+g.size)
				g.size++
			}
		}
	}
	var needed set
	for _, p := range r.passes[first+g.size:] {
		reach := r.reachOf(p)
		needed.join(&reach)
	}
	for i := range g.size {
		p := &r.passes[first+i]
		p.joined, p.private = i > 0, p.temporary() && !needed.has(p.value)
	}
}

// extent is the shape that a step goes through.
func (r *runner) extent(v *value, shape []int) []int {
	for _, arg := range v.step.Args {
		shape, _ = tad.Broadcast(shape, r.values[arg].Shape)
	}
	return shape
}

// found starts a party, and reports whether the reduction can lead one.
func (r *runner) found(g *party, leader pass) bool {
	v := &r.values[leader.value]
	if !v.op.CanShare(v.compute) {
		return false
	}
	g.shape, g.axes, g.bundles = r.extent(v, g.shapeSpace[:0]), v.step.Axes, v.op.CanBundle(v.compute)
	length := 1
	for dim := range g.shape {
		if g.axes.Has(dim) {
			length *= g.shape[dim]
		}
	}
	if length < 2 || v.reads == 0 {
		return false
	}
	g.slices = r.compiling && r.fitsCache(g, leader.value, length)
	r.enrol(g, leader, r.reachOf(leader))
	return true
}

// fitsCache foresees whether the engine can run the party as slices. The reduction's largest array decides the order of the walk.
func (r *runner) fitsCache(g *party, leader Value, length int) bool {
	v, order := &r.values[leader], tad.Layout{}
	for i := range r.inputs {
		if a := &r.values[i]; r.reach[leader].has(Value(i)) && a.Len() == v.reads && len(a.Shape) == len(g.shape) {
			order = a.Layout
		}
	}
	inner := -1
	for dim, n := range g.shape {
		if n > 1 && (inner < 0 || order.Strides == nil || order.Strides[dim] == 0 || order.Strides[inner] == 0 ||
			ints.Abs(order.Strides[dim]) <= ints.Abs(order.Strides[inner])) {
			inner = dim
		}
	}
	tads := v.reads / length
	_, lanes := engine.SliceTiles(tads, tads, length, v.compute.Size(), g.axes.Has(inner))
	return lanes > 0
}

// linesUp reports whether a shape is the party's or, if perTAD, has one element for each of its TADs.
func (g *party) linesUp(shape []int, perTAD bool) bool {
	missing := len(g.shape) - len(shape)
	for dim, want := range g.shape {
		got := 1
		if dim >= missing {
			got = shape[dim-missing]
		}
		if perTAD && g.axes.Has(dim) {
			want = 1
		}
		if got != want {
			return false
		}
	}
	return missing == 0 || missing > 0 && perTAD
}

// admit adds a pass to the party if it fits, and reports whether it did.
func (r *runner) admit(g *party, p pass) bool {
	v, reach := &r.values[p.value], r.reachOf(p)
	needs, all := reach.common(&r.pending), g.reach
	if all.join(&reach); needs != reach.common(&g.usable) || needs > 0 && (!g.slices || reach.common(&r.inspected) > 0) ||
		all.common(&r.operands)+g.writes+max(1, bits.OnesCount64(p.outputs)) > mostArrays {
		return false
	}
	shared := g.reach
	shared.join(&g.members)
	for i := range shared {
		shared[i] &= r.large[i]
	}
	if needs == 0 && reach.common(&shared) == 0 {
		return false // there is no work to share
	}
	if r.folds(p) {
		var space [tad.MaxRank]int
		if g.folds == engine.MaxShared || v.step.Axes != g.axes || !slices.Equal(r.extent(v, space[:0]), g.shape) || !v.op.CanShare(v.compute) ||
			!g.slices && !(g.bundles && v.op.CanBundle(v.compute)) {
			return false
		}
	} else if !g.slices || !g.linesUp(v.Shape, false) && (needs == 0 || !g.linesUp(v.Shape, true)) {
		return false
	}
	r.enrol(g, p, reach)
	return true
}

func (r *runner) enrol(g *party, p pass, reach set) {
	g.reach.join(&reach)
	g.size, g.writes = g.size+1, g.writes+max(1, bits.OnesCount64(p.outputs))
	if r.folds(p) {
		g.folds++
	}
	if shape := r.values[p.value].Shape; p.temporary() {
		if g.members.add(p.value); g.linesUp(shape, false) || g.linesUp(shape, true) {
			g.usable.add(p.value)
		}
	}
}
