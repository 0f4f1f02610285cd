package engine

import (
	"unsafe"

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
	tilesPerTask int
}

// A scanState is where an evaluator keeps the two totals of each lane.
type scanState struct {
	earlier, current uintptr
	endsLeaf         bool // the current block does
}

// scanLanes is the TADs in a tile: so many of the widest totals fill a slot.
const scanLanes = kernel.SlotLanes / 2

func (p *Program) scan(o *Op, x Value, axes tad.Axes, out Array) error {
	p.driver, p.cost = "scan", p.cost+2
	p.Fail(out.CheckOutput("z"))
	x, converted := p.accumulated(o, x, out.DType)
	signature, ok := p.resolve(o, []Value{x})
	if !ok {
		return p.err
	}
	wide := signature.Compute
	if op.KindOf(wide) >= op.KindFloat {
		wide = op.Promote(wide, op.Float64)
	}
	x = p.Cast(x, wide)
	totals := p.add(scanNode, wide, o.Kernels[wide], x)
	if converted {
		totals = p.Cast(totals, out.DType)
	}
	p.storeWhole(totals, out)
	// The positions lead, so that the reduced dimensions keep their order.
	p.addOperand(p.positions(axes), virtual, 0)
	if p.checkShape() != nil || out.Len() == 0 {
		return p.err
	}
	if err := p.planLoop(p.shape, axes, true, virtual, output); err != nil {
		return err
	}

	s := &p.scanner
	s.Program = p
	kept, reduced := p.chooseDims(true)
	tads, length := p.loop.Dims[kept].Len, p.loop.Dims[reduced].Len
	const fewLanes = 16
	elements := s.orient(p, tads < fewLanes || reduced < kept && length >= fewLanes, kept, reduced, []Value{x})
	workers := p.call.Workers(p.work(out.Len()), 0)
	bytes := s.cut(p, elements, scanLanes, leafRows, workers)
	s.tilesPerTask = max(1, unbuffered*s.tiles.Tiles/out.Len())
	tasks := (s.tiles.Tiles + s.tilesPerTask - 1) / s.tilesPerTask
	workers = min(workers, tasks)
	if err := p.call.Reserve(workers, bytes+2*kernel.SlotBytes); err != nil {
		return err
	}
	return p.call.Run(s, tasks, workers)
}

func (s *scanner) Do(w *pool.Worker, task int) {
	var e evaluator
	e.start(s.Program, w)
	e.scan = scanState{earlier: uintptr(unsafe.Pointer(&e.spare[0])), current: uintptr(unsafe.Pointer(&e.spare[kernel.SlotBytes]))}
	for index := task * s.tilesPerTask; index < min(s.tiles.Tiles, (task+1)*s.tilesPerTask); index++ {
		e.locate(&s.tiles, index, s.loop.Origins[:], [2]int{s.length(0), s.length(1)})
		tile := e.block
		clear(e.spare[:16*s.lanes])
		for leaf := range s.leaves.Tiles {
			if e.stopped() {
				return
			}
			e.locate(&s.leaves, leaf, tile.origins[:], tile.extents)
			clear(e.spare[kernel.SlotBytes:][:16*s.lanes])
			for left := e.extents[0]; left > 0; left -= s.blocks.rows {
				e.extents[0] = min(left, s.blocks.rows)
				e.scan.endsLeaf = left <= s.blocks.rows
				e.evaluate(0, len(s.nodes))
				e.store()
				for operand := range s.operands {
					e.origins[operand] += s.blocks.rows * s.stride(0, operand)
				}
			}
		}
	}
}

// accumulate evaluates a scan node, whose kernel adds.
func (e *evaluator) accumulate(n *node, v *view) {
	from, size := e.views[n.args[0]].Block, n.dtype.Size()
	rows, cols := e.extents[0], e.extents[1]
	v.Block = e.buffer(n)
	add := func(to, x, y uintptr) {
		a := e.args
		a.N, a.Data[0], a.Data[1], a.Data[2] = cols, x, y, to
		a.Step[0], a.Step[1], a.Step[2] = size, size, size
		n.kernel.Run(e.isa, a)
	}
	for r := range rows {
		to, x := v.Address+uintptr(r*v.Row), from.Address+uintptr(r*from.Row)
		switch earlier := e.scan.earlier + uintptr(r*size); {
		case !e.scanner.inner:
			add(e.scan.current, e.scan.current, x)
			add(to, e.scan.earlier, e.scan.current)
		case n.dtype == op.Float64:
			scanRun[float64](to, x, earlier, cols)
		case n.dtype == op.Complex128:
			scanRun[complex128](to, x, earlier, cols)
		default:
			scanRun[int64](to, x, earlier, cols)
		}
	}
	if !e.scanner.inner && e.scan.endsLeaf {
		add(e.scan.earlier, e.scan.earlier, e.scan.current)
	}
}

// scanRun scans one leaf along a run, and adds it to the earlier total. Only one addition in four waits for another.
func scanRun[T float64 | complex128 | int64](target, source, total uintptr, n int) {
	var current T
	earlier, step := slice[T](total, 1)[0], 4*unsafe.Sizeof(current)
	for ; n >= 4; n, target, source = n-4, target+step, source+step {
		to, from := (*[4]T)(kernel.Pointer(target)), (*[4]T)(kernel.Pointer(source))
		one := from[0]
		two := one + from[1]
		three := two + from[2]
		to[0], to[1], to[2] = earlier+(current+one), earlier+(current+two), earlier+(current+three)
		current += three + from[3]
		to[3] = earlier + current
	}
	to := slice[T](target, n)
	for i, x := range slice[T](source, n) {
		current += x
		to[i] = earlier + current
	}
	slice[T](total, 1)[0] = earlier + current
}
