package loop

import (
	"math"
	"slices"

	"ndops/native/kernel"
	"ndops/native/vec"
)

// A turn takes some vectors through a chain.
type turn struct {
	*chaining
	parts  []part
	values map[piece]vec.Value
}

// A part is a vector of a turn, of which so many lanes lie within the row.
type part struct {
	vec.Part
	count vec.Word
}

// A piece is one of the vectors, of so many lanes, that hold a link's elements.
type piece struct{ link, lanes, number int }

func (c *chaining) first(count vec.Word) part { return part{c.First(count), count} }

func (c *chaining) wholes(vectors int) []part {
	return slices.Repeat([]part{{Part: c.Whole()}}, vectors)
}

func (c *chaining) newTurn(parts ...part) *turn { return &turn{c, parts, map[piece]vec.Value{}} }

func (t *turn) address(s Stream, lane vec.Type, vector int) vec.Address {
	index := t.column.Word
	if s.Step != 1 {
		index = index.Mul(s.Step)
	}
	return t.pointers[s.Index].Index(index, lane.Size()).Offset(vector * t.Lanes * s.Step * lane.Size())
}

func (t *turn) load(s Stream, lane vec.Type, vector int) vec.Value {
	switch at, part := t.address(s, lane, vector), t.parts[vector]; {
	case t.stepped && !part.IsWhole():
		return t.Broadcast(lane, at)
	case s.Step != 1:
		return loadStepped(t.Graph, lane, at, s.Step)
	default:
		return part.Load(lane, at)
	}
}

func (t *turn) store(s Stream, v vec.Value, vector int) {
	switch at, part := t.address(s, v.Type, vector), t.parts[vector]; {
	case t.stepped && !part.IsWhole():
		v.StoreLanes(0, 1, at)
	case s.Step != 1:
		storeStepped(v, at, s.Step)
	case part.IsWhole() || t.Target.CheapParts || t.chain.Width != 0:
		part.Store(v, at)
	default:
		t.Last(part.count, func(p vec.Part) { p.Store(v, at) })
	}
}

// piece regroups the vectors in which a link was computed. It reads a stream when that is first needed.
func (t *turn) piece(index, lanes, number int) vec.Value {
	l := &t.links[index]
	value, found := t.values[piece{index, lanes, number}]
	switch {
	case found:
	case l.Pace != PerElement:
		value = l.steady[lanes]
	case lanes > l.lanes:
		value = t.piece(index, lanes/2, 2*number).Join(t.piece(index, lanes/2, 2*number+1))
	case lanes == l.lanes:
		value = t.load(l.Stream, l.Type, number)
	default:
		value = t.piece(index, l.lanes, number*lanes/l.lanes).Slice(number*lanes%l.lanes, lanes)
	}
	t.values[piece{index, lanes, number}] = value
	return value
}

func (t *turn) run() {
	for i, l := range t.links {
		if l.Pace == PerElement && l.Formula != nil {
			t.compute(i, l)
		}
	}
	for _, s := range t.sinks {
		t.fold(s)
	}
	var results []vec.Value
	for _, o := range t.outlets {
		for v := range len(t.parts) {
			results = append(results, t.piece(o.Link, t.Lanes, v))
		}
	}
	for i, v := range results {
		t.store(t.outlets[i/len(t.parts)].Stream, v, i%len(t.parts))
	}
}

func (t *turn) compute(index int, l link) {
	instances := make([]vec.Instance, len(t.parts)*t.Lanes/l.lanes)
	for i := range instances {
		instances[i] = vec.Instance{GiveUp: t.giveUp, Source: func(p vec.Port) vec.Value { return t.piece(l.Args[p.Index], l.lanes, i).As(p.Type) }}
	}
	for i, results := range t.WithLanes(l.lanes).Inline(l.Formula, instances...) {
		t.values[piece{index, l.lanes, i}] = results[0]
	}
}

// fold deals whole vectors to the sink's sets of accumulators in turn. A part goes straight to the row's total.
func (t *turn) fold(s *sink) {
	for i := range len(t.parts) * t.Lanes / s.Lanes {
		acc := s.total
		if t.parts[0].IsWhole() {
			acc = s.sets[i%len(s.sets)]
		}
		results := s.Inline(s.step, vec.Instance{Source: func(p vec.Port) vec.Value {
			if p.Role == vec.Carried {
				return acc[p.Index].Value
			}
			return t.piece(s.Args[p.Index], s.Lanes, i).As(p.Type)
		}})[0]
		if !t.parts[0].IsWhole() {
			inside := s.First(t.parts[0].count.Sub(i * s.Lanes).Max(0).Min(s.Lanes))
			for k := range results {
				results[k] = inside.Select(results[k], acc[k])
			}
		}
		acc.Set(results...)
	}
}

// A sink is a Sink while its kernel is recorded.
type sink struct {
	Sink
	*vec.Graph
	start, step, merge *vec.Formula
	total              vec.Vars   // of the row so far
	sets               []vec.Vars // of the whole turns in progress
}

// newSink records the formulas of one of so many sinks. It returns nil if the target cannot compute them.
func (c *chaining) newSink(given Sink, among int) *sink {
	s := &sink{Sink: given, start: record(c.Target, given.Start)}
	s.merge = recordMerge(c.Target, s.start, given.Merge)
	s.step = record(c.Target, func(g *vec.Graph) []vec.Value { return given.Step(g, carried(g, vec.Carried, s.start.Results)) })
	fit := c.Fit(s.step, s.merge)
	if fit == nil {
		return nil
	}
	if len(s.step.Ports(vec.Scalar, vec.State, vec.Position)) > 0 || given.Kept != nil {
		c.Decline()
		return nil
	}
	s.Graph = c.WithLanes(min(fit.Lanes, c.Lanes))
	// Accumulators get a quarter of the registers.
	sets := c.vectors * c.Lanes / s.Lanes
	for sets > 1 && sets*len(s.start.Results)*among > c.Target.Registers/4 {
		sets /= 2
	}
	s.sets = make([]vec.Vars, sets)
	return s
}

func (s *sink) fresh() vec.Vars { return vec.NewVars(s.Inline(s.start, vec.Instance{})[0]...) }

// begin starts the sets afresh, and returns how many turns of so many elements they may take.
func (s *sink) begin(width int) (turns int) {
	const additions = 16 // that an accumulator takes, if no wider type absorbs its rounding
	for i := range s.sets {
		s.sets[i] = s.fresh()
	}
	if !s.Rounds || s.step.Ports(vec.Data)[0].Type.Component() != vec.F64 {
		return math.MaxInt
	}
	return max(1, additions*len(s.sets)*s.Lanes/width)
}

// end merges the sets in pairs, and then into the total.
func (s *sink) end() {
	for half := len(s.sets) / 2; half > 0; half /= 2 {
		for k, set := range s.sets[:half] {
			set.Set(merged(s.merge, set.Values(), s.sets[half+k].Values())...)
		}
	}
	s.total.Set(merged(s.merge, s.total.Values(), s.sets[0].Values())...)
}

// deliver merges the row's total into a lane of a state.
func (s *sink) deliver(state, lane vec.Word) {
	total := vec.Across(s.total.Values(), func(lower, upper []vec.Value) []vec.Value { return merged(s.merge, lower, upper) })
	places, earlier := make([]vec.Address, len(total)), make([]vec.Value, len(total))
	for i, v := range total {
		places[i] = state.Index(lane, v.Type.Size()).Offset((s.FirstSlot + i) * kernel.SlotBytes)
		earlier[i] = s.WithLanes(1).Load(v.Type, places[i])
	}
	for i, v := range merged(s.merge, total, earlier) {
		v.Store(places[i])
	}
}
