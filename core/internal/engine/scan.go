package engine

import (
	"math"
	"unsafe"

	"ndops/core/internal/ints"
	"ndops/native/kernel"
	"ndops/native/memory"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/status"
	"ndops/tad"
)

// A scanner is the job that carries a state through each TAD, leaf after leaf, and writes a result for each element.
type scanner struct {
	*Program
	tiling
	kernels   *op.Scanner
	node      Value // of the results
	counter   int   // the operand that yields positions
	scalars   [MaxParams]uint64
	tadLength int
	order     Order

	tilesPerTask int
	relay        relay
}

// scanLanes is the TADs in a tile: so many of the widest values fill a slot.
const scanLanes = kernel.SlotLanes / 2

// Scan runs an op's scanner on some values, along axes of the program's shape, which out has too.
// The order is Forwards or Backwards.
func (p *Program) Scan(o *Op, inputs []Value, axes tad.Axes, order Order, out Array) error {
	s := p.startScan(o, inputs, out)
	// The positions lead, so that the reduced dimensions keep their order.
	s.counter = p.addOperand(p.positions(axes), virtual, 0)
	if p.checkShape() != nil || out.Len() == 0 {
		return p.err
	}
	if err := p.startLoop(p.shape, axes); err != nil {
		return err
	}
	p.planLoop(true, virtual, output)
	if s.order, s.tadLength = order, p.elementsAlong(axes); order == Backwards {
		p.loop.Reverse()
	}
	return s.run(out.Len())
}

// startScan chooses the scanner, and adds the steps from its inputs to the output.
func (p *Program) startScan(o *Op, inputs []Value, out Array) *scanner {
	s := &p.scanner
	s.Program, p.driver, p.cost = p, "scan", p.cost+o.Cost
	p.Fail(out.CheckOutput("z"))
	if len(inputs) >= kernel.MaxData {
		p.failf(status.Value, "a scan reads at most %d arrays, not %d", kernel.MaxData-1, len(inputs))
		return s
	}
	var space [kernel.MaxData - 1]Value
	args, converted := append(space[:0], inputs...), false
	if o.Is(op.Accumulates) {
		args[0], converted = p.accumulated(o, args[0], out.DType)
	}
	signature, ok := p.resolve(o, args)
	if !ok {
		return s
	}
	compute := signature.Compute
	if o.Is(op.Accumulates) && op.KindOf(compute) >= op.KindFloat && compute != out.DType {
		compute = op.Promote(compute, op.Float64) // so that the totals round once
	}
	if o.Scanners[compute] == nil {
		compute = op.Int64 // which holds each of the narrower integers
	}
	for i := range args {
		args[i] = p.Cast(args[i], compute)
	}
	s.kernels, s.node = o.Scanners[compute], p.add(scanNode, o.Types.Outcome.Of(compute), nil, args...)
	defaults := s.kernels.Default != nil
	for i, param := range o.params[:len(o.Params)] {
		s.scalars[i], defaults = math.Float64bits(param.Float()), defaults && param.Float() == o.Params[i].Default
	}
	if defaults {
		s.kernels = s.kernels.Default
	}
	results := s.node
	if converted {
		results = p.Cast(results, out.DType)
	} else if !o.Is(op.Accumulates) {
		results = p.Cast(results, signature.Result)
	}
	p.storeWhole(results, out)
	return s
}

func (s *scanner) run(all int) error {
	const fewLanes, fewRows = 4, 6
	p, form, tads := s.Program, InLanes, all/s.tadLength
	if s.plane = p.choosePlane(true, smallPlane); s.tads < fewLanes || s.along && s.extent >= fewRows {
		form = InRuns
	}
	n := &p.nodes[s.node]
	elements, workers, bytes := s.placeIn(p, form, n.args[:n.arity]), p.workers(p.work(all), tads), 0
	if form == InRuns {
		bytes = s.cutRuns(p, elements, scanLanes)
	} else {
		bytes = s.cutRows(p, elements, s.mostLanes(tads, workers), leafRows, 1, workers)
	}
	bytes += s.stateBytes()
	if s.takesRelay(tads, workers) {
		return s.relay.run(s, workers, bytes+memory.Align(p.blocks.rows*p.blocks.cols*n.dtype.Size()))
	}
	s.tilesPerTask = max(1, p.taskElements()*s.tiles.Tiles/all)
	tasks := ints.CeilDiv(s.tiles.Tiles, s.tilesPerTask)
	workers = min(workers, tasks)
	if err := p.call.Reserve(workers, bytes); err != nil {
		return err
	}
	return p.call.Run(s, tasks, workers)
}

// mostLanes makes tiles narrow enough for each worker to get one, unless a relay would keep more of them busy.
func (s *scanner) mostLanes(tads, workers int) int {
	const narrowest = kernel.VectorBytes
	if workers <= 2 || s.kernels.Exact && tads/narrowest < relaySpeed(tads*s.tadLength, workers) {
		return scanLanes
	}
	return min(scanLanes, max(narrowest, ints.RoundUp(tads/workers, narrowest)))
}

func (s *scanner) stateBytes() int { return len(s.kernels.Slots) * kernel.SlotBytes }

// Do scans some whole tiles.
func (s *scanner) Do(w *pool.Worker, task int) {
	var g scanning
	g.start(s, w)
	for tile := task * s.tilesPerTask; tile < min(s.tiles.Tiles, (task+1)*s.tilesPerTask); tile++ {
		g.enter(tile)
		g.reset()
		for leaf := range s.leaves.Tiles {
			if g.e.stopped() {
				return
			}
			g.take(leaf, true)
		}
	}
}

// A scanning is one worker's view of a scanner, for the length of a task.
type scanning struct {
	*scanner
	e     evaluator
	tile  block
	state kernel.State
}

func (g *scanning) start(s *scanner, w *pool.Worker) {
	g.scanner = s
	g.e.start(s.Program, w)
	g.state = kernel.State(unsafe.Pointer(&g.e.spare[0]))
	copy(g.e.args.Scalars[:], s.scalars[:])
	op.SetCount(g.e.args, s.tadLength)
}

func (g *scanning) enter(tile int) {
	g.e.locate(&g.tiles, tile, g.loop.Origins[:], [2]int{g.length(0), g.length(1)})
	copy(g.tile.origins[:len(g.operands)], g.e.origins[:])
	g.tile.extents = g.e.extents
}

// each runs a kernel on the state of each TAD in the tile.
func (g *scanning) each(k *kernel.Kernel) {
	g.e.args.State, g.e.args.N = g.state, g.tile.extents[g.kept]
	k.Run(g.e.isa, g.e.args)
}

// reset makes the state that of no elements.
func (g *scanning) reset() { g.each(&g.kernels.Start) }

// take carries the state through a leaf and, if writing, stores its results.
func (g *scanning) take(leaf int, writing bool) {
	e := &g.e
	e.locate(&g.leaves, leaf, g.tile.origins[:], g.tile.extents)
	for left := e.extents[0]; left > 0; left -= g.blocks.rows {
		e.extents[0] = min(left, g.blocks.rows)
		e.evaluate(0, int(g.node))
		if g.scanBlock(writing); writing {
			e.evaluate(int(g.node)+1, len(g.nodes))
			e.store()
		}
		for operand := range g.operands {
			e.origins[operand] += g.blocks.rows * g.stride(0, operand)
		}
	}
	// Nothing reads the state after the last leaf.
	if g.form == InLanes && g.kernels.Carry != nil && leaf+1 < g.leaves.Tiles {
		g.each(g.kernels.Carry)
	}
}

func (g *scanning) scanBlock(writing bool) {
	e, a, n := &g.e, g.e.args, &g.nodes[g.node]
	a.State, a.Rows, a.N, a.Lane, a.First = g.state, e.extents[0], e.extents[1], 0, e.origins[g.counter]
	if g.order == Backwards {
		a.First = g.tadLength - 1 - a.First
	}
	// The outer kernel goes down the block's columns, so it fetches the block below.
	for i, arg := range n.args[:n.arity] {
		source, from := &g.nodes[arg], &e.views[arg]
		a.Data[i], a.Step[i], a.Ahead[i] = from.Address, from.Row, e.ahead(source, from, a.Rows, a.N)
		if g.form == InLanes && source.inArray {
			a.Ahead[i] = a.Rows * from.Row
		}
	}
	v, last := &e.views[g.node], n.arity
	v.Block = e.home(n)
	a.Data[last], a.Step[last], a.Ahead[last] = v.Address, v.Row, e.aheadOfResult(n, v, a.Rows, a.N)
	if !writing {
		a.Data[last], a.Step[last], a.Ahead[last] = uintptr(g.state)+uintptr(g.stateBytes()), a.N*n.dtype.Size(), 0
	} else if g.form == InLanes && n.inArray {
		a.Ahead[last] = a.Rows * v.Row
	}
	if g.form == InRuns {
		g.kernels.Inner.Run(e.isa, a)
	} else {
		g.kernels.Outer.Run(e.isa, a)
	}
}
