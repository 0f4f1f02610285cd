package engine

import (
	"math/bits"
	"unsafe"

	"ndops/native/kernel"
	"ndops/native/kernel/move"
	"ndops/native/op"
	"ndops/native/pool"
)

// A slicing is one worker's view of a slicer, for the length of a task.
type slicing struct {
	*slicer
	e      evaluator
	width  int // the TADs in the tile
	states uintptr
}

func (s *slicer) Do(w *pool.Worker, task int) {
	t := slicing{slicer: s}
	e := &t.e
	e.start(s.Program, w)
	room := uintptr(unsafe.Pointer(unsafe.SliceData(e.spare)))
	for _, v := range s.perTAD {
		size := s.nodes[v].dtype.Size()
		e.views[v].Block = either(s.form == InRuns, move.Block{Address: room, Row: size}, move.Block{Address: room, Col: size})
		room += uintptr(s.perTADBytes)
	}
	t.states = room
	for tile := task * s.tilesPerTask; tile < min(s.tiles.Tiles, (task+1)*s.tilesPerTask); tile++ {
		e.locate(&s.tiles, tile, s.loop.Origins[:], [2]int{s.length(0), s.length(1)})
		t.width = e.extents[s.kept]
		t.load()
		for stage := range int16(s.stages) {
			t.computePerTAD(stage)
			if int(stage) < s.stages-1 {
				t.fold(stage)
			}
		}
		e.runChain(int16(s.stages), 0, 0, e.extents[0], e.extents[1])
		e.store()
		t.storePerTAD()
	}
}

// load gives a view to all that is not computed.
func (t *slicing) load() {
	e := &t.e
	for i := range t.nodes {
		switch n, v := &t.nodes[i], &e.views[i]; {
		case n.kind == loadNode && n.steady:
			move.Copy(e.isa, n.dtype.Size(), t.lanesOf(Value(i)), t.perTADIn(int(n.operand)), 1, t.width)
		case n.kind == loadNode || n.kind == constantNode:
			e.evaluate(i, i+1)
		case n.kind == resultNode && !n.steady:
			v.Block = e.buffer(n)
		}
	}
	for _, h := range t.hints {
		v := &e.views[h.node]
		if v.Block = e.memory(h.operand); h.next {
			v.Address += uintptr(t.width * t.stride(t.kept, h.operand))
		}
	}
}

// lanesOf is a value that has one element for each TAD, as a row.
func (t *slicing) lanesOf(v Value) move.Block {
	view := &t.e.views[v]
	return move.Block{Address: view.Address, Col: view.Row + view.Col}
}

// perTADIn is the tile's part of an operand that has one element for each TAD, as a row.
func (t *slicing) perTADIn(operand int) move.Block {
	return move.Block{Address: uintptr(t.e.origins[operand]), Col: t.stride(t.kept, operand)}
}

func (t *slicing) computePerTAD(stage int16) {
	a := t.e.args
	for _, v := range t.perTAD {
		if n := &t.nodes[v]; n.stage == stage && n.computes() {
			for i, arg := range n.args[:n.arity] {
				from := t.lanesOf(arg)
				a.Data[i], a.Step[i] = from.Address, from.Col
			}
			a.N, a.Data[n.arity], a.Step[n.arity] = t.width, t.e.views[v].Address, n.dtype.Size()
			n.kernel.Run(t.e.isa, a)
		}
	}
}

func (t *slicing) storePerTAD() {
	for i := range t.operands {
		if o := &t.operands[i]; o.role == virtual {
			move.Copy(t.e.isa, o.DType.Size(), t.perTADIn(i), t.lanesOf(o.value), 1, t.width)
		}
	}
}

func (t *slicing) state(depth int) kernel.State {
	return kernel.State(t.states + uintptr(depth*t.stateBytes))
}

// each calls do for the reductions of a stage, with the arguments set for that reduction's part of a state.
func (t *slicing) each(stage int16, depth, count int, do func(m *sliced)) {
	a := t.e.args
	for i := range t.members {
		if m := &t.members[i]; m.stage == stage {
			copy(a.Scalars[:], m.scalars[:])
			op.SetCount(a, count)
			a.State, a.Other, a.N = m.within(t.state(depth)), m.within(t.state(depth+1)), t.width
			do(m)
		}
	}
}

// fold takes the tile through a stage leaf by leaf. The leaves merge like the carries of a binary counter.
func (t *slicing) fold(stage int16) {
	isa, a, depth := t.e.isa, t.e.args, 0
	for leaf := 0; leaf*t.leafLength < t.extent; leaf++ {
		first := leaf * t.leafLength
		t.foldLeaf(stage, depth, first, min(t.leafLength, t.extent-first))
		waiting := either(first+t.leafLength < t.extent, bits.OnesCount(uint(leaf+1)), 1)
		for depth++; depth > waiting; depth-- {
			t.each(stage, depth-2, t.extent, func(m *sliced) { m.reducer.Join(isa, a) })
		}
	}
	t.each(stage, 0, t.extent, func(m *sliced) {
		for i, result := range m.reducer.Results {
			a.Data[i], a.Step[i] = t.e.views[m.results+Value(i)].Address, result.Size()
		}
		m.reducer.Finish.Run(isa, a)
	})
}

func (t *slicing) foldLeaf(stage int16, depth, first, length int) {
	e, a, done := &t.e, t.e.args, 0
	var start, extents [2]int
	start[t.reduced], extents[t.reduced], extents[t.kept] = first, length, t.width
	if t.chains[stage].folds {
		t.each(stage, depth, length, func(m *sliced) { m.reducer.Passes[0].Start.Run(e.isa, a) })
		a.State, done = t.state(depth), 1
	}
	e.runChain(stage+1, start[0], start[1], extents[0], extents[1])
	t.each(stage, depth, length, func(m *sliced) {
		m.runPasses(e.isa, a, a.State, t.width, length, done, func(pass *op.Pass, _ int) {
			streams := len(m.roots)
			for i, root := range m.roots {
				a.Data[i], a.Step[i] = e.views[root].at(start[0], start[1]), e.views[root].Row
			}
			if m.terms != 0 {
				a.Data[streams], a.Step[streams] = e.views[m.terms].Address, e.views[m.terms].Row
				streams++
			}
			a.Rows, a.N, a.First, a.Lane = extents[0], extents[1], 0, 0
			if t.form == InRuns {
				pass.Inner.Run(e.isa, a)
			} else {
				inBands(a, streams, func() { pass.Outer.Run(e.isa, a) })
			}
		})
	})
}
