package vec

import "ndops/native/vec/ir"

// A Part is the lanes of a vector that lie inside a run: all of them, or at the end of the run only the first few.
// Code that is written against a Part serves both cases, and never touches memory past the end.
type Part struct {
	*Graph
	count Word
	masks map[Type]Value // nil for a whole vector
}

// Whole is the part that has all lanes.
func (g *Graph) Whole() Part { return Part{Graph: g} }

// First is the part that has the first count lanes, from none to all.
func (g *Graph) First(count Word) Part {
	p := Part{g, count.Now(), map[Type]Value{}}
	// Each mask is made here, outside the loops that may use it. Those that none uses are pruned.
	for _, t := range []Type{U8, U16, U32, U64} {
		if mask := g.maskOf(t); g.Lanes <= g.Target.Lanes(t) {
			p.masks[mask] = g.vector(ir.Node{Op: ir.FirstLanes, Type: mask, Args: []*ir.Node{p.count.node}})
		}
	}
	return p
}

// IsWhole reports whether p came from Whole.
func (p Part) IsWhole() bool { return p.masks == nil }

// Mask is the mask of the lanes of a part from First, fit for lanes of type t.
func (p Part) Mask(t Type) Value { return p.masks[p.maskOf(t)] }

// Select is inside in the part's lanes, and outside in the others.
func (p Part) Select(inside Value, outside any) Value {
	if p.IsWhole() {
		return inside
	}
	return p.Mask(inside.Type).Select(inside, outside)
}

// Load reads the part's lanes, and gives 0 in the others.
func (p Part) Load(t Type, a Address) Value {
	if p.IsWhole() {
		return p.Graph.Load(t, a)
	}
	if t.Kind == Complex {
		return p.loadComplex(t, a)
	}
	return p.vector(ir.Node{Op: ir.LoadWhere, Type: t, At: a.at, Args: []*ir.Node{p.Mask(t).node, p.count.node}})
}

// Store writes the part's lanes of v.
func (p Part) Store(v Value, a Address) {
	switch {
	case p.IsWhole():
		v.Store(a)
	case v.IsComplex():
		p.storeComplex(v, a)
	default:
		p.add(ir.Node{Op: ir.StoreWhere, At: a.at, Args: []*ir.Node{v.node, p.Mask(v.Type).node, p.count.node}})
	}
}

// Last runs body on the last vector of a run, which has count lanes: at least one, and perhaps all.
// Where parts are dear, body is recorded a second time for a whole vector.
func (g *Graph) Last(count Word, body func(Part)) {
	whole, partial := func() { body(g.Whole()) }, func() { body(g.First(count)) }
	switch {
	case g.Lanes == 1:
		whole()
	case g.Target.CheapParts:
		partial()
	default:
		g.IfElse(count.Equal(g.Lanes), whole, partial)
	}
}

// Over runs body on each whole vector of a run of count elements, and then on the rest if there is one.
// Body moves its own addresses on.
func (g *Graph) Over(count any, body func(Part)) {
	left := g.Word(count).Var()
	g.Steps(left, g.Lanes, func() { body(g.Whole()) })
	if g.Lanes > 1 {
		g.If(left.Greater(0), func() { body(g.First(left.Word)) })
	}
}

// OverBy is Over that takes several whole vectors in a turn while it can. Body also gets the vector's place in its turn,
// and skip moves the addresses on by so many elements.
func (g *Graph) OverBy(vectors int, count any, body func(part Part, place int), skip func(elements int)) {
	left := g.Word(count).Var()
	g.Steps(left, vectors*g.Lanes, func() {
		for place := range vectors {
			body(g.Whole(), place)
		}
		skip(vectors * g.Lanes)
	})
	g.Over(left, func(part Part) {
		body(part, 0)
		skip(g.Lanes)
	})
}
