package loop

import (
	"ndops/native/kernel/window/abi"
	"ndops/native/vec"
)

// A Window writes, for each element, a result of two states: a suffix of some old rows, and a prefix of the new ones.
// If the old rows are the block before the new ones, the two make a moving window. No element is ever taken out of
// a state, so none can leave a trace. Its methods are the kernels of an abi.Statistic.
type Window struct {
	// Neutral gives the constants of the state of no elements.
	Neutral func(g *vec.Graph) []vec.Value
	// Append and Prepend put one element of each Input at an end of a state. They may also read Position and Scalars.
	// Without Prepend there are no suffixes.
	Append, Prepend func(g *vec.Graph, state []vec.Value) []vec.Value
	// Result may read what Append does. The prefix has the present element, and the suffix starts after the old one.
	Result func(g *vec.Graph, suffix, prefix []vec.Value) vec.Value
	// Merge, which may be nil, is the state of two long runs, one after the other.
	Merge func(earlier, later []vec.Value) []vec.Value
}

// Window is the scan's result for a moving window, in place of all the elements so far.
func (s Scan) Window() Window {
	return Window{
		Neutral: s.Neutral,
		Append:  func(g *vec.Graph, state []vec.Value) []vec.Value { return s.Join(state, s.Lift(g)) },
		Prepend: func(g *vec.Graph, state []vec.Value) []vec.Value { return s.Join(s.Lift(g), state) },
		Result:  func(g *vec.Graph, suffix, prefix []vec.Value) vec.Value { return s.Finish(g, s.Join(suffix, prefix)) },
		Merge:   s.Join,
	}
}

// Slots counts the values of the state.
func (w Window) Slots(target *vec.Target) int { return len(record(target, w.Neutral).Results) }

// A Strips is what all kernels over an abi.Args have: they take a strip of neighbouring lines at a time.
type Strips struct {
	*vec.Graph
	Args vec.Arguments
	// Lane is the first line of the present strip.
	Lane vec.WordVar

	fetched [2]vec.WordVar
	inRun   vec.WordVar
}

// NewStrips starts such a kernel.
func NewStrips(g *vec.Graph) Strips {
	args := vec.ArgumentsOf[abi.Args](g)
	return Strips{g, args, g.Word(0).Var(), [2]vec.WordVar{args.Word("Fetch", 0).Var(), args.Word("Fetch", 1).Var()}, g.Word(0).Var()}
}

// Cursor points to the strip's part of the first row of an array.
func (s Strips) Cursor(t vec.Type, name string, element ...int) vec.WordVar {
	return s.Args.Word(name, element...).Add(s.Lane.Mul(t.Size())).Var()
}

// Scalar is an entry of Args.Scalars, in either float type.
func (s Strips) Scalar(i int, t vec.Type) vec.Value {
	if t == vec.F32 {
		return s.Args.Lanes(s.Graph, t, "Singles", i)
	}
	return s.Args.Lanes(s.Graph, t, "Scalars", i)
}

// Fetch prefetches so many more bytes. It follows the order of memory, which a strip cuts across.
func (s Strips) Fetch(bytes int) {
	if s.Lanes == 1 {
		return
	}
	for _, run := range s.fetched {
		for line := 0; line < bytes; line += vec.CacheLine {
			s.PrefetchFar(run.Index(s.inRun, 1).Offset(line))
		}
	}
	s.inRun.Advance(bytes)
	s.Rarely(s.inRun.GreaterEqual(s.Args.Word("FetchRun")), func() {
		for i, run := range s.fetched {
			s.PrefetchFar(run.Index(s.Args.Word("FetchRun"), 1).Offset(-1))
			run.Advance(s.Args.Word("FetchStep", i))
		}
		s.inRun.Set(0)
	}, nil)
}

// A windowing is the kernel of a Window as it is being written.
type windowing struct {
	Strips
	neutral, appended, prepended, result *vec.Formula
}

// states holds a state for each vector of a strip.
type states []vec.Vars

// begin records the formulas. They decide the lanes, which both kernels must agree on.
func (w Window) begin(g *vec.Graph) *windowing {
	f := &windowing{neutral: record(g.Target, w.Neutral)}
	step := func(add func(*vec.Graph, []vec.Value) []vec.Value) *vec.Formula {
		return record(g.Target, func(g *vec.Graph) []vec.Value { return add(g, carried(g, vec.Carried, f.neutral.Results)) })
	}
	if f.appended = step(w.Append); w.Prepend != nil {
		f.prepended = step(w.Prepend)
	}
	f.result = step(func(g *vec.Graph, prefix []vec.Value) []vec.Value {
		return []vec.Value{w.Result(g, carried(g, vec.Partner, f.neutral.Results), prefix)}
	})
	f.Strips = NewStrips(g.Fit(f.appended, f.result))
	return f
}

// Pass is the kernel of that name.
func (w Window) Pass(g *vec.Graph) {
	f := w.begin(g)
	left := f.Args.Word("Lanes").Var()
	// Two vectors hide the latency of a step. The states of both must leave registers for the formulas.
	if vectors := 2; f.Lanes > 1 && 2*vectors*len(f.neutral.Results) <= f.Target.Registers {
		f.Steps(left, vectors*f.Lanes, func() { f.strip(f.Whole(), vectors) })
	}
	f.While(left.Greater(0), func() {
		part := f.Whole()
		if f.Lanes > 1 {
			part = f.First(left.Min(f.Lanes))
		}
		f.strip(part, 1)
		left.Advance(-f.Lanes)
	})
}

// Join is the kernel of that name.
func (w Window) Join(g *vec.Graph) {
	f := w.begin(g)
	merge := recordMerge(g.Target, f.neutral, w.Merge)
	f.While(f.Lane.Less(f.Args.Word("Lanes")), func() {
		earlier, later := f.load("Suffix", 1), f.load("Prefix", 1)
		later[0].Set(merged(merge, earlier[0].Values(), later[0].Values())...)
		f.save("PrefixEnd", later)
		f.Lane.Advance(f.Lanes)
	})
}

// eachSlot visits the values of the state that an argument points to, unless it is 0.
func (f *windowing) eachSlot(name string, all states, visit func(vec.Var, vec.Address)) {
	f.If(f.Args.Word(name).NotEqual(0), func() {
		for v, state := range all {
			for slot, value := range state {
				start, size := f.Args.Word(name).Add(f.Args.Word("Pitch").Mul(slot)), value.Type.Size()
				visit(value, start.Index(f.Lane, size).Offset(v*f.Lanes*size))
			}
		}
	})
}

func (f *windowing) load(name string, vectors int) (all states) {
	for range vectors {
		all = append(all, vec.NewVars(f.Inline(f.neutral, vec.Instance{})[0]...))
	}
	f.eachSlot(name, all, func(v vec.Var, at vec.Address) { v.Set(f.Load(v.Type, at)) })
	return all
}

func (f *windowing) save(name string, all states) {
	f.eachSlot(name, all, func(v vec.Var, at vec.Address) { v.Store(at) })
}

// inTable is the offset of a slot in a row of the table. That of the vector after the last is the row's length.
func (f *windowing) inTable(vector, slot int) int {
	widest := 0
	for _, r := range f.neutral.Results {
		widest = max(widest, r.Type.Size())
	}
	return (vector*len(f.neutral.Results) + slot) * f.Lanes * widest
}

// A walk is a way through the rows of the inputs.
type walk struct {
	part     vec.Part
	cursors  streams
	position counter
	entry    vec.WordVar // the present row of the table
}

// inputs makes a cursor for each input, at the first row of Old or New.
func (f *windowing) inputs(name string) (all streams) {
	for _, p := range f.appended.Ports(vec.Data) {
		all = append(all, stream{p, f.Cursor(p.Type, name, p.Index)})
	}
	return all
}

// counterFrom keeps the Position, in the type that the formulas ask for.
func (f *windowing) counterFrom(first vec.Word, stride int) counter {
	for _, p := range f.appended.Ports(vec.Position) {
		return counter{f.Splat(p.Type.Signed(), first).Convert(p.Type).Var(), stride}
	}
	return counter{}
}

// apply inlines a formula for each vector of the present row.
func (f *windowing) apply(formula *vec.Formula, w walk, all states) [][]vec.Value {
	var instances []vec.Instance
	for v, state := range all {
		instances = append(instances, vec.Instance{Source: func(p vec.Port) vec.Value {
			switch p.Role {
			case vec.Carried:
				return state[p.Index].Value
			case vec.Partner:
				return f.Load(p.Type, w.entry.At(f.inTable(v, p.Index)))
			case vec.Position:
				return w.position.Value
			case vec.Scalar:
				return f.Scalar(p.Index, p.Type)
			}
			return w.part.Load(p.Type, w.cursors.of(p).At(v*f.Lanes*p.Type.Size()))
		}})
	}
	return f.Inline(formula, instances...)
}

func (f *windowing) step(formula *vec.Formula, w walk, all states) {
	for v, next := range f.apply(formula, w, all) {
		all[v].Set(next...)
	}
}

// strip takes the next lines through all blocks: some whole vectors of them, or a part of one.
func (f *windowing) strip(part vec.Part, vectors int) {
	result := f.result.Results[0].Type
	cursors, out, done := f.inputs("New"), f.Cursor(result, "Out"), f.Word(0).Var()
	f.Times(f.Args.Word("Blocks"), func() {
		if f.prepended != nil {
			f.suffixes(part, vectors, done.Word)
		}
		prefix := f.load("Prefix", vectors)
		w := walk{part, cursors, f.counterFrom(f.Args.Word("Position").Add(done), 1), f.Args.Word("Table").Var()}
		entryStep := f.Args.Word("Back").Min(1).Mul(f.inTable(vectors, 0))
		f.If(f.Args.Word("Forth").Greater(0), func() {
			f.Times(f.Args.Word("Forth"), func() {
				f.step(f.appended, w, prefix)
				for v, results := range f.apply(f.result, w, prefix) {
					part.Store(results[0], out.At(v*f.Lanes*result.Size()))
				}
				for _, c := range cursors {
					c.pointer.Advance(f.Args.Word("NewStep", c.Index))
				}
				if out.Advance(f.Args.Word("OutStep")); f.prepended != nil {
					w.entry.Advance(entryStep)
				}
				w.position.advance()
				f.Fetch(vectors * f.Lanes * result.Size())
			})
		})
		f.save("PrefixEnd", prefix)
		done.Advance(f.Args.Word("Forth"))
	})
	f.Lane.Advance(vectors * f.Lanes)
}

// suffixes fills the table, from the last old row of the block that starts after so many. Each entry is the state of
// the rows after its own. With no old rows, the first entry serves for all.
func (f *windowing) suffixes(part vec.Part, vectors int, done vec.Word) {
	suffix, back, entryBytes := f.load("Suffix", vectors), f.Args.Word("Back"), f.inTable(vectors, 0)
	last := done.Add(back).Sub(1)
	position := f.counterFrom(f.Args.Word("Position").Sub(f.Args.Word("Window")).Add(last), -1)
	w := walk{part, f.inputs("Old"), position, f.Args.Word("Table").Add(back.Sub(1).Max(0).Mul(entryBytes)).Var()}
	for _, c := range w.cursors {
		c.pointer.Advance(last.Mul(f.Args.Word("OldStep", c.Index)))
	}
	keep := func() {
		for v, state := range suffix {
			for slot, value := range state {
				value.Store(w.entry.At(f.inTable(v, slot)))
			}
		}
	}
	f.IfElse(back.Equal(0), keep, func() {
		f.Times(back, func() {
			keep()
			f.step(f.prepended, w, suffix)
			for _, c := range w.cursors {
				c.pointer.Set(c.pointer.Sub(f.Args.Word("OldStep", c.Index)))
			}
			w.entry.Advance(-entryBytes)
			w.position.advance()
		})
	})
	f.save("SuffixEnd", suffix)
}
