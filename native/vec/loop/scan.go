package loop

import (
	"slices"

	"ndops/native/vec"
)

// A Scan writes, for each element, a result of the state of all elements up to it. Its methods are the kernels of an
// op.Scanner. The first slots hold the state of the earlier leaves, and the next ones that of the present leaf so far.
type Scan struct {
	// Neutral gives the constants of the state of no elements.
	Neutral func(g *vec.Graph) []vec.Value
	// Lift is the state of one element of each Input. It may also read Position and Scalars.
	Lift func(g *vec.Graph) []vec.Value
	// Join is the state of two runs of elements, one after the other.
	Join func(earlier, later []vec.Value) []vec.Value
	// Settle, which may be nil, readies a state for more joins. Without it, one can take only a vector's elements.
	Settle func(state []vec.Value) []vec.Value
	// Finish is the result for a state. It may also read what Lift does.
	Finish func(g *vec.Graph, state []vec.Value) vec.Value
}

// extend is Join for a state that is carried on.
func (s Scan) extend(earlier, later []vec.Value) []vec.Value {
	if s.Settle == nil {
		return s.Join(earlier, later)
	}
	return s.Settle(s.Join(earlier, later))
}

// slots reads a state from consecutive slots, which start at a multiple of their number.
func (s Scan) slots(g *vec.Graph, role vec.Role, multiple int) []vec.Value {
	values := s.Neutral(g)
	for i, v := range values {
		values[i] = g.Read(vec.Port{Role: role, Index: multiple*len(values) + i, Type: v.Type})
	}
	return values
}

func setSlots(g *vec.Graph, states ...[]vec.Value) {
	for slot, v := range slices.Concat(states...) {
		g.SetState(slot, v)
	}
}

// Start is the formula that sets the state of no elements.
func (s Scan) Start(g *vec.Graph) { setSlots(g, s.Neutral(g), s.Neutral(g)) }

// Carry is the formula that ends a leaf which Outer took.
func (s Scan) Carry(g *vec.Graph) {
	setSlots(g, s.extend(s.slots(g, vec.State, 0), s.slots(g, vec.State, 1)), s.Neutral(g))
}

// Merge is the formula that appends the other state.
func (s Scan) Merge(g *vec.Graph) {
	setSlots(g, s.extend(s.slots(g, vec.State, 0), s.slots(g, vec.Other, 0)))
}

// A scanning holds what the two forms of a scan share.
type scanning struct {
	frame
	neutral, lift, join, extend, finish *vec.Formula
	output                              vec.Port
	rows, cursors                       streams
	position                            counter
}

func (s Scan) begin(g *vec.Graph) *scanning {
	f := &scanning{neutral: record(g.Target, s.Neutral), lift: record(g.Target, s.Lift)}
	f.join, f.extend = recordMerge(g.Target, f.neutral, s.Join), recordMerge(g.Target, f.neutral, s.extend)
	f.finish = record(g.Target, func(g *vec.Graph) []vec.Value {
		return []vec.Value{s.Finish(g, carried(g, vec.Carried, f.neutral.Results))}
	})
	if g = g.Fit(f.lift, f.extend, f.finish); g == nil {
		return nil
	}
	inputs := f.lift.Ports(vec.Data)
	f.frame, f.output = newFrame(g), vec.Port{Role: vec.Data, Index: len(inputs), Type: f.finish.Results[0].Type}
	f.rows = f.streams(append(inputs, f.output))
	return f
}

// startRow puts the cursors and the position at the start of the present rows.
func (f *scanning) startRow(alongLanes bool) {
	f.cursors, f.position = f.rows.fork(), f.counter(f.lift, alongLanes)
	if f.position.stride == 0 {
		f.position = f.counter(f.finish, alongLanes)
	}
}

// state reads the earlier state, or with a multiple of 1 the present leaf's, by a load or a broadcast.
func (f *scanning) state(multiple int, read func(vec.Type, vec.Address) vec.Value) (values []vec.Value) {
	for i, r := range f.neutral.Results {
		values = append(values, read(r.Type, f.place(multiple, i)))
	}
	return values
}

func (f *scanning) place(multiple, i int) vec.Address {
	return f.slot(vec.Port{Role: vec.State, Index: multiple*len(f.neutral.Results) + i, Type: f.neutral.Results[i].Type}, 0)
}

func (f *scanning) empty() []vec.Value { return f.Inline(f.neutral, vec.Instance{})[0] }

// step takes in a part of a vector and writes its results. Extend turns the elements' own states into whole ones.
func (f *scanning) step(part vec.Part, extend func(own []vec.Value) []vec.Value) {
	loaded := map[vec.Port]vec.Value{}
	for _, s := range f.cursors {
		f.prefetch(s.Port, s.pointer.Index(f.args.Word("Ahead", s.Index), 1))
		if s.Port != f.output {
			loaded[s.Port] = part.Load(s.Type, s.pointer.At(0))
		}
	}
	var state []vec.Value
	instance := vec.Instance{Source: func(p vec.Port) vec.Value {
		switch p.Role {
		case vec.Carried:
			return state[p.Index]
		case vec.Position:
			return f.position.Value
		case vec.Scalar:
			return f.scalar(p)
		}
		return loaded[p]
	}}
	state = extend(f.Inline(f.lift, instance)[0])
	part.Store(f.Inline(f.finish, instance)[0][0], f.cursors.of(f.output).At(0))
	f.position.advance()
}

// prefixes gives each lane the state of the lanes up to it, by Sklansky's method: in ever larger groups, the upper half
// joins the last of the lower. Unlike shifted sums, it cannot round a total below the one before it.
func (f *scanning) prefixes(state []vec.Value) []vec.Value {
	for half := 1; half < f.Lanes; half *= 2 {
		lower := f.empty()
		for i, v := range state {
			lower[i] = v.Shuffle(lower[i], f.Lanes, func(lane int) int {
				if lane&half == 0 {
					return f.Lanes + lane
				}
				return lane&^(2*half-1) + half - 1
			})
		}
		state = merged(f.join, lower, state)
	}
	return state
}

// Inner is the kernel that takes a whole leaf along each row.
func (s Scan) Inner(g *vec.Graph) {
	f := s.begin(g)
	if f == nil {
		return
	}
	f.Times(f.args.Word("Rows"), func() {
		earlier, current := f.state(0, f.Broadcast), vec.NewVars(f.empty()...)
		f.startRow(true)
		if f.Lanes == 1 {
			f.inChains(earlier, current)
		} else {
			f.inVectors(earlier, current)
		}
		for i, v := range merged(f.extend, earlier, current.Values()) {
			v.StoreLanes(0, 1, f.place(0, i))
		}
		f.rows.nextRow(f.args)
		f.lane.Advance(1)
	})
}

func (f *scanning) inVectors(earlier []vec.Value, current vec.Vars) {
	f.Over(f.args.Word("N"), func(part vec.Part) {
		var last []vec.Value
		f.step(part, func(own []vec.Value) []vec.Value {
			for i, neutral := range f.empty() {
				own[i] = part.Select(own[i], neutral)
			}
			own = f.prefixes(own)
			for _, v := range own {
				last = append(last, v.Spread(f.Lanes-1, f.Lanes))
			}
			return merged(f.join, earlier, merged(f.join, current.Values(), own))
		})
		current.Set(merged(f.extend, current.Values(), last)...)
		f.cursors.skip(f.Lanes)
	})
}

// inChains serves a single lane. Short chains keep its rounding near that of vectors.
func (f *scanning) inChains(earlier []vec.Value, current vec.Vars) {
	const length = 64
	left := f.args.Word("N").Var()
	f.While(left.Greater(0), func() {
		chain := vec.NewVars(f.empty()...)
		f.Times(left.Min(length), func() {
			f.step(f.Whole(), func(own []vec.Value) []vec.Value {
				chain.Set(merged(f.extend, chain.Values(), own)...)
				return merged(f.join, earlier, merged(f.join, current.Values(), chain.Values()))
			})
			f.cursors.skip(1)
		})
		current.Set(merged(f.extend, current.Values(), chain.Values())...)
		left.Advance(-length)
	})
}

// Outer is the kernel that takes some rows of a leaf, with a column in each lane.
func (s Scan) Outer(g *vec.Graph) {
	f := s.begin(g)
	if f == nil {
		return
	}
	f.Over(f.args.Word("N"), func(part vec.Part) {
		earlier, current := f.state(0, f.Load), vec.NewVars(f.state(1, f.Load)...)
		f.startRow(false)
		f.Times(f.args.Word("Rows"), func() {
			f.step(part, func(own []vec.Value) []vec.Value {
				current.Set(merged(f.extend, current.Values(), own)...)
				return merged(f.join, earlier, current.Values())
			})
			f.cursors.nextRow(f.args)
		})
		for i, v := range current {
			v.Store(f.place(1, i))
		}
		f.rows.skip(f.Lanes)
		f.lane.Advance(f.Lanes)
	})
}
