package loop

import (
	"slices"

	"ndops/native/vec"
)

// A Fold accumulates elements into consecutive slots of the state.
type Fold struct {
	FirstSlot int
	// Start gives the accumulators' neutral constants.
	Start func(g *vec.Graph) []vec.Value
	// Step takes in one element of each Input, of which there may be any number. It may also read Position, Scalars
	// and other slots of State.
	Step func(g *vec.Graph, acc []vec.Value) []vec.Value
	// Kept, which may be nil, is a value of the step that is also written to the element of Data after the inputs.
	Kept func(g *vec.Graph) vec.Value
	// Merge joins two sets of accumulators, given in either order.
	Merge func(a, b []vec.Value) []vec.Value
	// Rounds says that steps round, so that the accumulators of F64 inputs should start afresh often.
	Rounds bool
}

// A folding holds what the two forms of a fold share.
type folding struct {
	frame
	Fold
	start, step, merge *vec.Formula
	vectors            int // in a turn, each with its own accumulators
	rows, cursors      streams
	position           counter
}

// A chain is a set of accumulators, and the slots of the state that its steps only read.
type chain struct {
	acc   vec.Vars
	state map[vec.Port]vec.Value
}

// A step of up to so many primitives is short, and one of more is long.
const shortStep, longStep = 5, 14

// begin records the formulas. It returns nil if the target cannot compute them.
func (fold Fold) begin(g *vec.Graph, inner bool) *folding {
	f := &folding{Fold: fold, start: record(g.Target, fold.Start)}
	f.merge = recordMerge(g.Target, f.start, fold.Merge)
	f.step = record(g.Target, func(g *vec.Graph) []vec.Value {
		results := fold.Step(g, carried(g, vec.Carried, f.start.Results))
		if fold.Kept != nil {
			results = append(slices.Clone(results), fold.Kept(g))
		}
		return results
	})
	if g = g.Fit(f.step, f.merge); g == nil {
		return nil
	}
	f.frame, f.vectors = newFrame(g), 1
	if g.Lanes > 1 {
		f.vectors = g.Unroll(f.wantedVectors(inner))
	}
	f.rows = f.streams(slices.Concat(f.step.Ports(vec.Data), f.kept()))
	return f
}

// wantedVectors is how many sets of accumulators hide the latency of a step. A short step needs the most.
func (f *folding) wantedVectors(inner bool) int {
	lines, most := 2, 4
	switch length := f.step.Length(); {
	case length > longStep:
		lines = 1
	case length <= shortStep && len(f.start.Results) == 1:
		if lines = 4; inner && f.step.Converts(vec.F32, vec.F64) {
			most = 8
		}
	}
	return min(most, lines*vec.CacheLine/f.Target.VectorBytes)
}

// kept lists the port of the step's result beyond its accumulators, if it has one.
func (f *folding) kept() (ports []vec.Port) {
	for _, r := range f.step.Results[len(f.start.Results):] {
		ports = append(ports, vec.Port{Role: vec.Data, Index: len(f.step.Ports(vec.Data)), Type: r.Type})
	}
	return ports
}

// accumulator is the port of the state that holds an accumulator.
func (f *folding) accumulator(i int) vec.Port {
	return vec.Port{Role: vec.State, Index: f.FirstSlot + i, Type: f.start.Results[i].Type}
}

func (f *folding) fresh() vec.Vars { return vec.NewVars(f.Inline(f.start, vec.Instance{})[0]...) }

// advance takes in a part of a vector for each chain, from the given vector after the cursors on.
// With keep, the lanes outside the part keep their accumulators.
func (f *folding) advance(part vec.Part, keep bool, first int, chains ...chain) {
	var instances []vec.Instance
	for i, c := range chains {
		instances = append(instances, vec.Instance{Source: func(p vec.Port) vec.Value {
			switch p.Role {
			case vec.Carried:
				return c.acc[p.Index].Value
			case vec.Position:
				return f.position.Value
			case vec.Scalar:
				return f.scalar(p)
			case vec.State:
				return c.state[p]
			}
			cursor, offset := f.cursors.of(p), (first+i)*f.Lanes*p.Type.Size()
			if part.IsWhole() && offset%vec.CacheLine == 0 {
				f.prefetch(p, cursor.Index(f.args.Word("Ahead", 0), 1).Offset(offset))
			}
			return part.Load(p.Type, cursor.At(offset))
		}})
	}
	for i, results := range f.Inline(f.step, instances...) {
		for _, p := range f.kept() {
			part.Store(results[len(results)-1], f.cursors.of(p).At((first+i)*f.Lanes*p.Type.Size()))
		}
		for k, acc := range chains[i].acc {
			if keep {
				results[k] = part.Select(results[k], acc)
			}
		}
		chains[i].acc.Set(results...)
	}
}

// turn advances every chain by a vector, and calls after when one is done. It interleaves long steps if it can.
func (f *folding) turn(part vec.Part, chains []chain, after func()) {
	f.unrolled(len(chains), func() {
		if f.step.Length() > longStep && f.step.Ports(vec.Position) == nil {
			f.advance(part, false, 0, chains...)
			return
		}
		for i, c := range chains {
			f.advance(part, false, i, c)
			after()
		}
	})
}

// Inner is the kernel that reduces each row to one lane of the state.
func (fold Fold) Inner(g *vec.Graph) {
	f := fold.begin(g, true)
	if f == nil {
		return
	}
	f.While(f.lane.Less(f.args.Word("Rows")), func() {
		row := chain{f.fresh(), map[vec.Port]vec.Value{}}
		for _, p := range f.step.Ports(vec.State) {
			row.state[p] = f.Broadcast(p.Type, f.slot(p, 0))
		}
		f.cursors, f.position = f.rows.fork(), f.counter(f.step, true)
		left := f.args.Word("N").Sub(f.vectors * f.Lanes).Var()
		f.If(left.GreaterEqual(0), func() { f.wholeTurns(row, left) })
		left.Advance(f.vectors * f.Lanes)
		f.rest(row, left)

		total := vec.Across(row.acc.Values(), func(lower, upper []vec.Value) []vec.Value { return merged(f.merge, lower, upper) })
		earlier := make([]vec.Value, len(total))
		for i := range earlier {
			earlier[i] = f.WithLanes(1).Load(total[i].Type, f.slot(f.accumulator(i), 0))
		}
		for i, v := range merged(f.merge, total, earlier) {
			v.Store(f.slot(f.accumulator(i), 0))
		}
		f.rows.nextRow(f.args)
		f.lane.Advance(1)
	})
}

// wholeTurns goes on until left, which it counts down, is negative.
func (f *folding) wholeTurns(row chain, left vec.WordVar) {
	// run takes turns until stop says so, and joins the other chains into the first.
	run := func(first chain, stop func(vec.Exit)) {
		chains := []chain{first}
		for len(chains) < f.vectors {
			chains = append(chains, chain{f.fresh(), row.state})
		}
		f.Loop(func(exit vec.Exit) {
			f.turn(f.Whole(), chains, f.position.advance)
			f.cursors.skip(f.vectors * f.Lanes)
			left.Advance(-f.vectors * f.Lanes)
			exit.If(left.Less(0))
			stop(exit)
		})
		for half := len(chains) / 2; half > 0; half /= 2 { // in pairs, which wait less
			for k, c := range chains[:half] {
				c.acc.Set(merged(f.merge, c.acc.Values(), chains[half+k].acc.Values())...)
			}
		}
	}
	if !f.Rounds || f.Lanes > 1 && f.step.Ports(vec.Data)[0].Type.Component() != vec.F64 {
		run(row, func(vec.Exit) {})
		return
	}
	// Each accumulator takes only so many additions between fresh starts. A single lane has no others to share the work.
	additions := max(16, 64/f.Lanes)
	f.DoWhile(func() vec.Condition {
		segment, turns := chain{f.fresh(), row.state}, f.Word(additions).Var()
		run(segment, func(exit vec.Exit) {
			turns.Advance(-1)
			exit.If(turns.Equal(0))
		})
		row.acc.Set(merged(f.merge, row.acc.Values(), segment.acc.Values())...)
		return left.GreaterEqual(0)
	})
}

// rest takes in the elements after the last whole turn, a vector at a time.
func (f *folding) rest(row chain, left vec.WordVar) {
	one := func(part vec.Part) {
		f.advance(part, true, 0, row)
		f.position.advance()
		f.cursors.skip(f.Lanes)
	}
	if f.vectors > 2 && !f.Target.CheapParts {
		f.Steps(left, f.Lanes, func() { one(f.Whole()) })
	}
	if f.Lanes > 1 {
		f.While(left.Greater(0), func() {
			one(f.First(left.Min(f.Lanes)))
			left.Advance(-f.Lanes)
		})
	}
}

// Outer is the kernel that reduces each column to one lane of the state. It goes down a strip of columns at a time.
func (fold Fold) Outer(g *vec.Graph) {
	f := fold.begin(g, false)
	if f == nil {
		return
	}
	f.If(f.args.Word("Rows").Greater(0), func() {
		f.lane.Set(f.args.Word("Lane"))
		left := f.args.Word("N").Var()
		f.Steps(left, f.vectors*f.Lanes, func() { f.strip(f.Whole(), f.vectors) })
		if f.Lanes > 1 {
			f.While(left.Greater(0), func() {
				f.strip(f.First(left.Min(f.Lanes)), 1)
				left.Advance(-f.Lanes)
			})
		}
	})
}

// strip takes in all rows of the next columns: some whole vectors of them, or a part of one.
func (f *folding) strip(part vec.Part, vectors int) {
	chains := make([]chain, vectors)
	for v := range chains {
		chains[v].state = map[vec.Port]vec.Value{}
		for i, r := range f.start.Results {
			chains[v].acc = append(chains[v].acc, f.Load(r.Type, f.slot(f.accumulator(i), v)).Var())
		}
		for _, p := range f.step.Ports(vec.State) {
			chains[v].state[p] = f.Load(p.Type, f.slot(p, v))
		}
	}
	f.cursors, f.position = f.rows.fork(), f.counter(f.step, false)
	f.Times(f.args.Word("Rows"), func() {
		f.turn(part, chains, func() {})
		f.position.advance()
		f.cursors.nextRow(f.args)
	})
	for v, c := range chains {
		for i, acc := range c.acc {
			part.Store(acc.Value, f.slot(f.accumulator(i), v)) // the next lanes may be in use
		}
	}
	f.rows.skip(vectors * f.Lanes)
	f.lane.Advance(vectors * f.Lanes)
}
