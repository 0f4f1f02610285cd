package engine

import (
	"slices"
	"unsafe"

	"ndops/core/ops"
	"ndops/native/kernel"
	"ndops/native/kernel/generated/array"
	"ndops/native/op"
	"ndops/native/status"
	"ndops/tad"
)

// longestKept is the longest run whose terms stay in cache until they are applied.
const longestKept = 8 << 10

// Along runs a transform along axes. Unless that is a scan, it reduces each TAD and then maps its elements
// with the results, as softmax does. TADs whose terms can be kept in cache go to the lines driver. Longer ones
// are folded leaf by leaf, and mapped tile by tile.
func (p *Program) Along(o *Op, x Value, axes tad.Axes, out Array) error {
	if o.Is(op.Scans) {
		order := Forwards
		if o.Is(op.Backwards) {
			order = Backwards
		}
		return p.Scan(o, []Value{x}, axes, order, out)
	}
	if ops.Op(o.Number) == ops.Softmax && p.elementsAlong(axes) == 1 && op.KindOf(p.DType(x)) == op.KindFloat {
		zero := p.Apply(&Op{Info: array.Ops[ops.Subtract]}, x, x) // or NaN, unless x is finite
		p.storeWhole(p.Apply(&Op{Info: array.Ops[ops.Add]}, zero, p.constant(op.Scalar{Type: op.Int64, Bits: 1}, p.DType(x))), out)
		return p.Map()
	}
	f := p.startFold(o, []Value{x}, axes, 0)
	if p.err != nil {
		return p.err
	}
	if f.reducer.Short != nil {
		p.add(constantNode, f.signature.Compute, nil) // takes no room, unless it comes to hold the terms
		f.sources++
	}
	var space [kernel.MaxData]Value
	args := append(space[:0], f.roots[0])
	f.firstResult = len(p.operands)
	for _, t := range f.reducer.Results {
		args = append(args, p.addReader(loadNode, Array{DType: t}, virtual))
	}
	if f.reducer.Indexed {
		args = append(args, p.addReader(positionNode, p.positions(axes), virtual))
	}
	p.cost += 2 // it reads again, and writes
	f.applied = p.add(kernelNode, o.Types.Outcome.Of(f.signature.Compute), f.reducer.Apply, args...)
	p.storeWhole(p.Cast(f.applied, f.signature.Result), out)
	if p.err != nil || out.Len() == 0 {
		return p.err
	}
	if err := f.plan(axes); err != nil {
		return err
	}
	for i, t := range f.reducer.Results {
		p.loop.Dims[f.keptDim].Strides[f.firstResult+i] = t.Size() // a tile's results lie in the slots of a state
	}
	if n := f.tadLength; f.reducer.Short != nil && n == f.extent && (n <= leafRows || f.strategy == alongRuns && n <= longestKept) {
		return (*normalizer)(f).run(axes)
	}
	return f.run()
}

// storeWhole is Store for an output that must have the shape of the input, to which the axes refer.
func (p *Program) storeWhole(v Value, out Array) {
	if !slices.Equal(p.shape, out.Shape) {
		p.failf(status.Value, "z has shape %s, but the result has shape %s", tad.Format(out.Shape), tad.Format(p.shape))
	}
	p.Store("z", v, out)
}

// A normalizer is the LineJob of a reducer's Short form. Each tile is one block of the program, so the
// steps before and after the reduction run on it while it is in cache.
type normalizer folder

func (n *normalizer) terms() Value { return Value(n.sources - 1) }

func (n *normalizer) run(axes tad.Axes) error {
	p, f, length := n.Program, (*folder)(n), n.tadLength
	n.reducer, p.nodes[n.terms()].kind = n.reducer.Short, bufferNode
	p.nodes[n.applied].kernel, p.nodes[n.applied].args[0] = n.reducer.Apply, n.terms()

	l := p.Lines(axes, AnyOrder)
	l.Length, l.Count, l.runDim, l.counter = length, f.elements()/length, n.reducedDim, n.firstResult
	l.Workers = p.call.Workers(f.work(l.Count*length), l.Count)
	if n.leafLength = length; n.strategy == alongRuns {
		elements := max(n.placeIn(p, InRuns, n.roots)/2, length)
		n.lanes = min(n.tads, f.mostLanes(elements), elements/length)
		l.evaluatorBytes = p.size(n.lanes, length)
	} else {
		elements := n.placeIn(p, InLanes, n.roots)
		n.lanes = n.width(p, min(f.mostLanes(elements), max(fullLanes/2, elements/length)), l.Workers)
		l.evaluatorBytes = p.size(length, n.lanes)
	}
	l.cutTiles(n.form, n.keptDim, n.lanes)
	l.driverBytes, l.Workers = l.evaluatorBytes, min(l.Workers, l.tasks())
	return l.Run(n, (len(n.reducer.Slots)+len(n.reducer.Results))*kernel.SlotBytes)
}

func (n *normalizer) Do(t *Tile) {
	f, e, a, r := (*folder)(n), &t.e, t.e.args, n.reducer
	copy(e.origins[:len(n.operands)], t.origins[:])
	e.extents = t.extents
	e.evaluate(0, n.sources)
	terms := &e.views[n.terms()]
	if applied := &n.nodes[n.applied]; n.form == InRuns && applied.target != 0 {
		terms.Block = e.home(applied) // they wait where their results go, so that memory works while they are computed
	}

	state := kernel.State(unsafe.Pointer(&t.Scratch[0]))
	copy(a.Scalars[:], n.scalars[:])
	f.runPasses(e.isa, a, state, t.Lanes, n.tadLength, 0, func(pass *op.Pass, index int) {
		f.aim(e, 1)
		a.Data[1], a.Step[1] = terms.Address, terms.Row
		a.Ahead[0] = f.aheadOfPass(e, index, n.form == InLanes && n.lanes < n.tads, a.Rows)
		if n.form == InRuns {
			pass.Inner.Run(e.isa, a)
		} else {
			inBands(a, 2, func() { pass.Outer.Run(e.isa, a) })
		}
	})
	for i, result := range r.Results {
		a.Data[i], a.Step[i], a.Ahead[i] = uintptr(state.At(len(r.Slots)+i, 0)), result.Size(), 0
		e.origins[n.firstResult+i] = int(a.Data[i])
	}
	r.Finish.Run(e.isa, a)
	clear(e.views[n.sources:]) // the last tile's results were at the same addresses
	e.evaluate(n.sources, len(n.nodes))
	e.store()
}
