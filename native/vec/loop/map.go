// Package loop puts formulas into the loops of the array ops: maps, folds and scans over a kernel.Args.
// It is written in the kernel language, so each loop serves every target.
package loop

import (
	"slices"

	"ndops/native/kernel"
	"ndops/native/vec"
)

// Map is the kernel that computes a formula for each element.
//
// The last, partial turn goes through the same instructions as the others. Only its loads and stores differ,
// so a value's result does not depend on its position.
func Map(formula func(*vec.Graph)) vec.Kernel {
	return func(g *vec.Graph) {
		f := vec.Record(g.Target, formula)
		if g = g.Fit(f); g != nil {
			newMapping(g, f).run()
		}
	}
}

type mapping struct {
	frame
	formula *vec.Formula
	vectors int // in a turn
	inputs  []vec.Port
	loaded  []map[vec.Port]vec.Var // for each vector
	// pointers holds the place in each of Args.Data.
	pointers map[int]vec.WordVar
	left     vec.WordVar
}

func newMapping(g *vec.Graph, f *vec.Formula) *mapping {
	m := &mapping{frame: newFrame(g), formula: f, vectors: 1, inputs: f.Ports(vec.Data), pointers: map[int]vec.WordVar{}}
	usesState := slices.ContainsFunc(f.Results, func(r vec.Result) bool { return r.Role == vec.State }) || f.Ports(vec.State, vec.Other) != nil
	if g.Lanes > 1 && !usesState && f.Ports(vec.Position) == nil { // a turn takes a cache line, and prefetches it once
		bytes := g.Target.VectorBytes
		for _, p := range slices.Concat(m.inputs, m.outputs()) {
			bytes = max(bytes, g.Lanes*p.Type.Size()) // complex numbers may take two vectors
		}
		m.vectors = g.Unroll(vec.CacheLine / bytes)
	}
	m.left = m.args.Word("N").Var()
	for range m.vectors {
		loaded := map[vec.Port]vec.Var{}
		for _, p := range m.inputs {
			loaded[p] = g.Unset(p.Type)
		}
		m.loaded = append(m.loaded, loaded)
	}
	for _, p := range slices.Concat(m.inputs, m.outputs()) {
		m.pointers[p.Index] = m.args.Word("Data", p.Index).Var()
	}
	return m
}

func (m *mapping) outputs() (ports []vec.Port) {
	for _, r := range m.formula.Results {
		if r.Role == vec.Data {
			ports = append(ports, r.Port)
		}
	}
	return ports
}

func (m *mapping) run() {
	turn, position := m.vectors*m.Lanes, m.counter(m.formula, true)
	strides := map[int]vec.Word{}
	for _, p := range m.inputs {
		strides[p.Index] = m.args.Word("Step", p.Index).Mul(turn)
	}
	for _, p := range m.outputs() {
		strides[p.Index] = m.Word(turn * p.Type.Size())
	}
	m.Loop(func(exit vec.Exit) {
		m.Rarely(m.left.Less(turn), func() {
			if turn == 1 {
				exit.Take()
				return
			}
			exit.If(m.left.LessEqual(0))
			m.loadLast()
		}, m.loadWhole)
		m.unrolled(m.vectors, func() {
			results := m.compute(position, exit)
			m.left.Advance(-turn)
			if turn > 1 {
				m.Rarely(m.left.Less(0), func() {
					m.storeLast(results)
					exit.Take()
				}, nil)
			}
			for v := range m.vectors {
				m.store(m.Whole(), results[v], m.Word(v*m.Lanes))
			}
		})
		for _, p := range slices.Concat(m.inputs, m.outputs()) {
			m.pointers[p.Index].Advance(strides[p.Index])
		}
		m.lane.Advance(m.Lanes)
	})
}

// element is the address of an element after a pointer. An input that repeats one value is as wide as a turn.
func (m *mapping) element(p vec.Port, index vec.Word) vec.Address {
	return m.pointers[p.Index].Index(index, p.Type.Size())
}

func (m *mapping) load(part vec.Part, vector int, index vec.Word) {
	for _, p := range m.inputs {
		if m.Lanes*p.Type.Size() > kernel.VectorBytes {
			// A repeated value fills only the first of these two vectors, so the step leads to the second.
			second := m.pointers[p.Index].Index(m.args.Word("Step", p.Index), m.Lanes/2)
			m.loaded[vector][p].Set(part.LoadHalves(p.Type, m.element(p, index), second))
		} else {
			m.loaded[vector][p].Set(part.Load(p.Type, m.element(p, index)))
		}
	}
}

func (m *mapping) loadWhole() {
	for v := range m.vectors {
		m.load(m.Whole(), v, m.Word(v*m.Lanes))
	}
	// Later inputs are mostly parameters, and registers run out.
	streams := m.inputs[:max(0, min(len(m.inputs), 2, 5-len(m.inputs)))]
	if len(m.formula.Results) == 1 && m.formula.Ports(vec.State, vec.Other) == nil {
		streams = slices.Concat(streams, m.outputs())
	}
	for _, p := range streams {
		m.prefetch(p, m.pointers[p.Index].Index(m.args.Word("Ahead", p.Index), 1))
	}
}

// split divides the elements of the last turn into those of whole vectors, and the one or more of its last vector.
func (m *mapping) split(elements vec.Word) (whole, rest vec.Word) {
	if m.vectors == 1 {
		return m.Word(0), elements
	}
	whole = elements.Sub(1).And(-m.Lanes)
	return whole, elements.Sub(whole)
}

// loadLast puts the end of the run in the turn's last vector. Those before it get whole vectors, or else copies of it.
func (m *mapping) loadLast() {
	whole, rest := m.split(m.left.Word)
	last := m.vectors - 1
	m.load(m.First(rest), last, whole)
	for v := range last {
		for _, p := range m.inputs {
			m.loaded[v][p].Set(m.loaded[last][p])
		}
		m.If(whole.Greater(v*m.Lanes), func() { m.load(m.Whole(), v, m.Word(v*m.Lanes)) })
	}
}

func (m *mapping) storeLast(results [][]vec.Value) {
	if m.outputs() == nil {
		return
	}
	whole, rest := m.split(m.left.Add(m.vectors * m.Lanes))
	last := m.vectors - 1
	for v := range last {
		m.If(whole.Greater(v*m.Lanes), func() { m.store(m.Whole(), results[v], m.Word(v*m.Lanes)) })
	}
	if store := func(part vec.Part) { m.store(part, results[last], whole) }; last == 0 {
		store(m.First(rest))
	} else {
		m.Last(rest, store)
	}
}

func (m *mapping) store(part vec.Part, results []vec.Value, index vec.Word) {
	for i, r := range m.formula.Results {
		if r.Role == vec.Data {
			part.Store(results[i], m.element(r.Port, index))
		}
	}
}

// compute takes each vector through the formula, and stores the state. Slots are padded to whole vectors.
func (m *mapping) compute(position counter, exit vec.Exit) [][]vec.Value {
	var instances []vec.Instance
	for _, loaded := range m.loaded {
		instances = append(instances, vec.Instance{
			Source: func(p vec.Port) vec.Value {
				switch p.Role {
				case vec.Data:
					return loaded[p].Value
				case vec.Scalar:
					return m.scalar(p)
				case vec.Position:
					return position.Value
				}
				return m.Load(p.Type, m.slot(p, 0))
			},
			GiveUp: func() {
				m.left.Store(vec.I64, m.args.At("Left"))
				exit.Take()
			},
		})
	}
	results := m.Inline(m.formula, instances...)
	for i, r := range m.formula.Results {
		if results[0][i] = results[0][i].Now(); r.Role == vec.State {
			results[0][i].Store(m.slot(r.Port, 0))
		}
	}
	position.advance()
	return results
}
