package engine

import (
	"unsafe"

	"ndops/core/internal/ints"
	"ndops/native/kernel"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/tad"
)

// A scanner is the job that computes running totals. Each is the total of the earlier leaves plus the
// total so far within its own. That keeps chains of additions short and, unlike a tree, never lets the
// totals of non-negative numbers decrease.
type scanner struct {
	*Program
	tiling
	kernels      *op.Scanner
	totalsBytes  int // of a tile
	tilesPerTask int
}

// scanLanes is the TADs in a tile: so many of the widest totals fill a slot.
const scanLanes = kernel.SlotLanes / 2

func (p *Program) scan(o *Op, x Value, axes tad.Axes, out Array) error {
	p.driver, p.cost = "scan", p.cost+o.Cost
	p.Fail(out.CheckOutput("z"))
	x, converted := p.accumulated(o, x, out.DType)
	signature, ok := p.resolve(o, []Value{x})
	if !ok {
		return p.err
	}
	compute := signature.Compute
	if op.KindOf(compute) >= op.KindFloat && compute != out.DType {
		compute = op.Promote(compute, op.Float64) // so that the totals round once
	}
	x = p.Cast(x, compute)
	totals := p.add(scanNode, compute, nil, x)
	if converted {
		totals = p.Cast(totals, out.DType)
	}
	p.storeWhole(totals, out)
	// The positions lead, so that the reduced dimensions keep their order.
	p.addOperand(p.positions(axes), virtual, 0)
	if p.checkShape() != nil || out.Len() == 0 {
		return p.err
	}
	if err := p.startLoop(p.shape, axes); err != nil {
		return err
	}
	p.planLoop(true, virtual, output)

	s := &p.scanner
	s.Program, s.kernels = p, o.Scanners[compute]
	kept, reduced, along := p.chooseDims(true, smallPlane)
	tads, length := p.loop.Dims[kept].Len, p.loop.Dims[reduced].Len
	const fewLanes, fewRows = 4, 6
	inner := tads < fewLanes || along && length >= fewRows
	elements := s.orient(p, inner, kept, reduced, []Value{x})
	workers := p.call.Workers(p.work(out.Len()), 0)
	bytes := s.cut(p, elements, scanLanes, leafRows, workers)
	s.totalsBytes = s.lanes * 8 * compute.Size() / op.Real(compute).Size()
	s.tilesPerTask = max(1, p.taskElements()*s.tiles.Tiles/out.Len())
	tasks := ints.CeilDiv(s.tiles.Tiles, s.tilesPerTask)
	workers = min(workers, tasks)
	if err := p.call.Reserve(workers, bytes+2*kernel.SlotBytes); err != nil {
		return err
	}
	return p.call.Sweep(s, tasks, workers, p.bytes())
}

func (s *scanner) Do(w *pool.Worker, task int) {
	var e evaluator
	e.start(s.Program, w)
	state := kernel.State(unsafe.Pointer(&e.spare[0]))
	for index := task * s.tilesPerTask; index < min(s.tiles.Tiles, (task+1)*s.tilesPerTask); index++ {
		e.locate(&s.tiles, index, s.loop.Origins[:], [2]int{s.length(0), s.length(1)})
		tile := e.block
		clear(e.spare[:s.totalsBytes])
		clear(e.spare[kernel.SlotBytes:][:s.totalsBytes])
		for leaf := range s.leaves.Tiles {
			if e.stopped() {
				return
			}
			e.locate(&s.leaves, leaf, tile.origins[:], tile.extents)
			if leaf > 0 && !s.inner {
				e.args.State, e.args.N = state, s.lanes
				s.kernels.Carry.Run(e.isa, e.args)
			}
			for left := e.extents[0]; left > 0; left -= s.blocks.rows {
				e.extents[0] = min(left, s.blocks.rows)
				e.evaluate(0, len(s.nodes))
				e.store()
				for operand := range s.operands {
					e.origins[operand] += s.blocks.rows * s.stride(0, operand)
				}
			}
		}
	}
}

// accumulate evaluates a scan node.
func (e *evaluator) accumulate(n *node, v *view) {
	a, source, from := e.args, &e.nodes[n.args[0]], &e.views[n.args[0]]
	v.Block = e.home(n)
	a.State, a.Rows, a.N = kernel.State(unsafe.Pointer(&e.spare[0])), e.extents[0], e.extents[1]
	a.Data[0], a.Step[0], a.Ahead[0] = from.Address, from.Row, e.ahead(source, from, a.Rows, a.N)
	a.Data[1], a.Step[1], a.Ahead[1] = v.Address, v.Row, e.aheadOfResult(n, v, a.Rows, a.N)
	if e.scanner.inner {
		e.scanner.kernels.Inner.Run(e.isa, a)
		return
	}
	// The kernel goes down the block's columns, so it fetches the block below.
	if source.inArray {
		a.Ahead[0] = a.Rows * from.Row
	}
	if n.inArray {
		a.Ahead[1] = a.Rows * v.Row
	}
	e.scanner.kernels.Outer.Run(e.isa, a)
}
