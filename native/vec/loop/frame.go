package loop

import (
	"ndops/native/kernel"
	"ndops/native/vec"
)

// A frame is what every loop has: the arguments, and the lane of the state that it has reached.
type frame struct {
	*vec.Graph
	args vec.Arguments
	lane vec.WordVar
}

func newFrame(g *vec.Graph) frame {
	return frame{g, vec.ArgumentsOf[kernel.Args](g), g.Word(0).Var()}
}

func (f frame) scalar(p vec.Port) vec.Value { return f.args.Lanes(f.Graph, p.Type, "Scalars", p.Index) }

// slot is the address of a port of the state or of the other state, some whole vectors after the present lane.
func (f frame) slot(p vec.Port, vector int) vec.Address {
	state := f.args.Word("State")
	if p.Role == vec.Other {
		state = f.args.Word("Other")
	}
	return state.Index(f.lane, p.Type.Size()).Offset(p.Index*kernel.SlotBytes + vector*f.Lanes*p.Type.Size())
}

// prefetch asks for a vector of a port's elements. Complex numbers may take two lines.
func (f frame) prefetch(p vec.Port, a vec.Address) {
	for offset := 0; offset < f.Lanes*p.Type.Size(); offset += vec.CacheLine {
		f.Prefetch(a.Offset(offset))
	}
}

// unrolled records code that takes some vectors at once. Several must fit in the registers, but one may spill.
func (f frame) unrolled(vectors int, body func()) {
	if vectors > 1 {
		f.Hot(body)
	} else {
		body()
	}
}

// A counter keeps the Position of a formula. It has no variable if the formula does not ask.
type counter struct {
	vec.Var
	stride int
}

// counter starts at Args.First, plus the lane's index if the lanes lie along the counted direction.
func (f frame) counter(formula *vec.Formula, alongLanes bool) counter {
	ports := formula.Ports(vec.Position)
	if len(ports) == 0 {
		return counter{}
	}
	first := f.args.Lanes(f.Graph, ports[0].Type, "First")
	if alongLanes {
		return counter{first.Add(f.Iota(ports[0].Type)).Var(), f.Lanes}
	}
	return counter{first.Var(), 1}
}

func (c counter) advance() {
	if c.stride != 0 {
		c.Set(c.Add(c.stride))
	}
}

// Streams are pointers into some of Args.Data, which move together.
type streams []stream

type stream struct {
	vec.Port
	pointer vec.WordVar
}

func (f frame) streams(ports []vec.Port) (all streams) {
	for _, p := range ports {
		all = append(all, stream{p, f.args.Word("Data", p.Index).Var()})
	}
	return all
}

// fork returns streams that start where these are.
func (all streams) fork() (forked streams) {
	for _, s := range all {
		forked = append(forked, stream{s.Port, s.pointer.Var()})
	}
	return forked
}

func (all streams) skip(elements int) {
	for _, s := range all {
		s.pointer.Advance(elements * s.Type.Size())
	}
}

func (all streams) nextRow(args vec.Arguments) {
	for _, s := range all {
		s.pointer.Advance(args.Word("Step", s.Index))
	}
}

// of is the pointer to a port's elements.
func (all streams) of(p vec.Port) vec.WordVar {
	for _, s := range all {
		if s.Index == p.Index {
			return s.pointer
		}
	}
	panic("loop: a port has no stream")
}

// carried reads the values that a loop hands on, or those that they are merged with.
func carried(g *vec.Graph, role vec.Role, like []vec.Result) (values []vec.Value) {
	for i, r := range like {
		values = append(values, g.Read(vec.Port{Role: role, Index: i, Type: r.Type}))
	}
	return values
}

// record records a formula whose results are values to hand on.
func record(target *vec.Target, formula func(*vec.Graph) []vec.Value) *vec.Formula {
	return vec.Record(target, func(g *vec.Graph) {
		for i, v := range formula(g) {
			g.Write(vec.Carried, i, v)
		}
	})
}

// recordMerge records a function that joins two states like the given one.
func recordMerge(target *vec.Target, state *vec.Formula, merge func(a, b []vec.Value) []vec.Value) *vec.Formula {
	return record(target, func(g *vec.Graph) []vec.Value {
		return merge(carried(g, vec.Carried, state.Results), carried(g, vec.Partner, state.Results))
	})
}

// merged inlines a formula from recordMerge, with as many lanes as the states have.
func merged(merge *vec.Formula, a, b []vec.Value) []vec.Value {
	return a[0].Graph().Inline(merge, vec.Instance{Source: func(p vec.Port) vec.Value {
		if p.Role == vec.Carried {
			return a[p.Index]
		}
		return b[p.Index]
	}})[0]
}
