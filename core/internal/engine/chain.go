package engine

import (
	"cmp"
	"math"
	"slices"
	"unsafe"

	"ndops/core/internal/ints"
	"ndops/native/jit"
	"ndops/native/kernel"
	"ndops/native/memory"
	"ndops/native/op"
	"ndops/native/vec/loop"
	"ndops/tad"
)

// This file hands a program's nodes to the run-time compiler, and chain_run.go runs what comes back.
// docs/compiler.md has the whole picture.

// A chain is one compiled loop that stands in for the kernels of several nodes.
type chain struct {
	loop       *jit.Loop
	first, end int // its nodes lie between these
	streams    []stream
	folds      bool // it ends in sinks, and so needs a state
}

// A stream is a value that a chain reads from memory, writes there or prefetches.
type stream struct {
	value Value
	kind  jit.Kind
}

// A sink is a reduction whose first pass a chain may take over. Its state starts at a slot of the driver's.
type sink struct {
	op      *op.Info
	compute op.DType
	slot    int
	roots   []Value
}

// A membership says what a node has to do with chains, which count from 1.
type membership struct {
	chain   int16     // that computes it, or 0
	closes  int16     // the chain that can run once this node has its view, or 0
	escapes bool      // it is needed outside its chain, and so has a place in memory
	pace    loop.Pace // of its view
	// steady marks a value that needs no buffer: a load that repeats or steps along each row, or one value for each TAD of Slices.
	steady bool
	stage  int16 // the first of Slices at which it can be had
	step   int16 // between the elements of the array that it is read from or computed into, if that is not a run; or 0
	// link is its number among the values of the chain that is being described, if linked is that chain.
	link, linked int16
}

// inRegisters reports whether the node's value never reaches memory.
func (n *node) inRegisters() bool { return n.chain != 0 && !n.escapes }

// readStep is the step of a load.
func (n *node) readStep() int16 { return either(n.kind == loadNode, n.step, 0) }

// A compiler holds a program's chains. Its slices keep their room from call to call.
type compiler struct {
	eager   bool // see Program.Compile
	request request
	chains  []chain
	steps   []jit.Step
	streams []stream
	links   int16
	width   int // of every block, if the chains rely on that; or 0
	// spillBytes is the most that a chain needs, and longest the most nodes that one spans.
	spillBytes, longest int
}

// A request is a driver's wish to have the nodes below end compiled when they are placed.
type request struct {
	end       int
	sinks     []sink
	wholeRows bool // every block will span its rows, if they are short
	keepRows  bool // the driver relies on the row layout that it has chosen
}

// Compile says that the program will come again, so that it is worth compiling at once. Without it, only maps are
// compiled, whose bits cannot change, and only after they have done enough work.
func (p *Program) Compile() { p.eager = true }

const (
	// A chain ends after so many nodes or so much cost, since compiling takes more than linear time.
	chainNodes, chainCost = 96, 160
	// shortChainRowBytes is shortRowBytes for a chain, which walks rows by itself. If it knows their width,
	// which is up to pieceLength, it is shortKnownRowBytes.
	shortChainRowBytes, shortKnownRowBytes = 160, 24
	// A chain follows steps by itself in rows of at least steppedRowBytes, whose last few elements it takes one by one.
	steppedRowBytes = 1024
	// Arrays of over farBytes are prefetched, up to maxHints of them.
	farBytes, maxHints = 1 << 20, 4
)

// compile turns the nodes that the driver has asked for into chains, if it can and if that pays.
// The block's dimensions and layout are set.
func (p *Program) compile(roots []Value) {
	r, b := p.request, &p.blocks
	if p.request = (request{}); r.end == 0 || !jit.Available(p.call.ISA) {
		return
	}
	layout, computed, short := b.layout, 0, shortChainRowBytes
	known := r.wholeRows && p.length(0) > 1 && p.length(1) <= pieceLength
	if known {
		short = shortKnownRowBytes
	}
	if b.packed() && !r.keepRows && p.loop.Seam.Dim < 0 && p.length(1)*p.widest() >= short {
		b.layout = separateRows
	}
	p.width = either(known && !b.packed(), p.length(1), 0)
	for i := range p.nodes[:r.end] {
		if p.nodes[i].computes() {
			computed++
		}
	}
	// A lone kernel loses nothing, unless it has to be called for each of many short rows, or its arrays have to be copied.
	awkward := b.layout == separateRows && p.length(0) > 1 && p.length(1)*p.widest() < longRun
	for operand := range p.operands {
		awkward = awkward || p.stepOf(operand) != 0
	}
	if computed+len(r.sinks) > 1 || computed == 1 && (awkward || p.recording) {
		if p.chainUp(r.end, roots, r.sinks) || r.sinks != nil && p.chainUp(r.end, roots, nil) {
			p.cost -= computed * 7 / 8 // most of a short kernel's cost is its loads and stores
			return
		}
	}
	b.layout, p.width = layout, 0
}

// chainUp divides the nodes below end among chains, and compiles them. The last one ends in the sinks.
// If it reports false, it has left the nodes as they were.
func (p *Program) chainUp(end int, roots []Value, sinks []sink) bool {
	last, members, cost := int16(1), 0, 0
	for i := range p.nodes[:end] {
		switch n := &p.nodes[i]; {
		case n.computes():
			if members == chainNodes || cost > chainCost {
				p.nodes[i-1].closes = last
				last, members, cost = last+1, 0, 0
			}
			n.chain, members, cost = last, members+1, cost+n.cost()
		case n.kind == loadNode && (sinks != nil || !slices.Contains(roots, Value(i))):
			n.pace, n.step = p.paceOf(n), either(n.overwritten && p.outputs() > 1, 0, p.stepOf(int(n.operand)))
			n.steady = n.pace != loop.PerElement || n.step != 0
			continue
		case n.kind == constantNode:
			n.pace = loop.PerBlock
			continue
		}
		p.nodes[i].pace = loop.PerElement
	}
	p.nodes[end-1].closes = last
	p.markEscapes()
	if o := &p.operands[len(p.operands)-1]; o.role == output && p.outputs() == 1 && int(o.value) == end-1 && p.nodes[o.value].computes() {
		p.nodes[o.value].step = p.stepOf(len(p.operands) - 1)
	}
	for _, root := range roots {
		p.nodes[root].escapes = p.nodes[root].escapes || sinks == nil
	}
	for number := int16(1); number <= last; number++ {
		var space [maxHints]Value
		if !p.addChain(either(number == last, sinks, nil), p.farValues(number, number == last, roots, space[:0])) {
			p.dropChains()
			return false
		}
	}
	for i := range p.nodes[:end] {
		p.nodes[i].dense = p.nodes[i].pace == loop.PerElement // no chain reads a splat
	}
	return true
}

func either[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

// cost is the work of a node that computes, in additions.
func (n *node) cost() int {
	if n.op == nil {
		return 1
	}
	return n.op.Cost
}

// paceOf says how a chain sees a load. One that is slower than the elements is read where it lies.
func (p *Program) paceOf(n *node) loop.Pace {
	switch operand := int(n.operand); {
	case p.stride(1, operand) != 0 || p.loop.Seam.Breaks(operand) || n.overwritten:
	case p.stride(0, operand) == 0:
		return loop.PerBlock
	case !p.blocks.packed():
		return loop.PerRow
	}
	return loop.PerElement
}

// stepOf is the elements between an operand's neighbours in a row, if a chain should go through them where they lie; or 0.
// What repeats from row to row is better copied once, and what runs across the rows is better transposed.
func (p *Program) stepOf(operand int) int16 {
	row, col := p.stride(0, operand), p.stride(1, operand)
	step := col / p.operands[operand].DType.Size()
	if step == 1 || ints.Abs(step) > math.MaxInt16 || p.length(1)*p.widest() < steppedRowBytes || p.loop.Seam.Dim >= 0 || p.blocks.packed() ||
		p.length(0) > 1 && ints.Abs(row) < ints.Abs(col) || p.operands[operand].role == virtual || op.KindOf(p.operands[operand].DType) == op.KindComplex {
		return 0
	}
	return int16(step)
}

// markEscapes notes the values that an output or a node of another chain needs.
func (p *Program) markEscapes() {
	for i := range p.nodes {
		n := &p.nodes[i]
		for _, arg := range n.args[:n.arity] {
			p.nodes[arg].escapes = p.nodes[arg].escapes || p.nodes[arg].chain != n.chain
		}
	}
	for i := range p.operands {
		if o := &p.operands[i]; o.role == output {
			p.nodes[o.value].escapes = true
		}
	}
}

// dropChains releases the chains, and leaves their nodes to the kernels.
func (p *Program) dropChains() {
	for i := range p.nodes {
		p.nodes[i].membership = membership{}
	}
	p.releaseChains()
}

func (c *compiler) releaseChains() {
	for i := range c.chains {
		if l := c.chains[i].loop; l != nil {
			l.Release()
		}
	}
	c.chains, c.streams, c.spillBytes, c.longest = c.chains[:0], c.streams[:0], 0, 0
}

// addChain describes the next chain to the compiler, and reports whether it has a loop for it.
// The loop prefetches ahead of the views of the hints.
func (p *Program) addChain(sinks []sink, hints []Value) bool {
	number, firstStream := int16(len(p.chains)+1), len(p.streams)
	c := chain{first: len(p.nodes), folds: sinks != nil}
	p.steps, p.links = p.steps[:0], 0
	for i := range p.nodes {
		n := &p.nodes[i]
		if n.chain != number {
			continue
		}
		if n.op == nil && n.kind != castNode {
			return false // its kernel is no op's
		}
		c.first, c.end = min(c.first, i), i+1
		s := jit.Step{Kind: jit.Cast, DType: n.dtype, Result: n.dtype}
		if n.kind != castNode {
			s.Kind, s.Op, s.DType = n.formula, int16(n.op.Number), p.nodes[n.args[either(n.formula == jit.Map, n.arity-1, 0)]].dtype
		}
		p.addStep(s, number, n.args[:n.arity]...)
		n.link, n.linked, p.links = p.links, number, p.links+1
	}
	for i := c.first; i < c.end; i++ {
		if n := &p.nodes[i]; n.chain == number && n.escapes {
			p.addStep(jit.Step{Kind: jit.Write, Number: cmp.Or(n.step, 1)}, number, Value(i))
			p.streams = append(p.streams, stream{Value(i), jit.Write})
		}
	}
	for _, s := range sinks {
		p.addStep(jit.Step{Kind: jit.Fold, Op: int16(s.op.Number), DType: s.compute, Number: int16(s.slot)}, number, s.roots...)
	}
	if len(p.steps) == 0 { // a stage of Slices may have nothing to compute
		p.chains = append(p.chains, c)
		return true
	}
	if p.width != 0 {
		p.steps = append(p.steps, jit.Step{Kind: jit.Width, Number: int16(p.width)})
	}
	for _, v := range hints {
		p.steps, p.streams = append(p.steps, jit.Step{Kind: either(p.nodes[v].kind == bufferNode, jit.PrefetchFar, jit.Prefetch), DType: p.nodes[v].dtype}), append(p.streams, stream{v, jit.Prefetch})
	}
	if c.streams = p.streams[firstStream:]; len(c.streams) > loop.MaxStreams {
		return false
	}
	if c.loop = jit.Find(p.call, p.steps, either(p.eager, jit.Worthwhile, p.work(p.elementsAlong(^tad.Axes(0))))); c.loop == nil {
		return false
	}
	p.spillBytes, p.longest = max(p.spillBytes, memory.Align(c.loop.ScratchBytes())), max(p.longest, c.end-c.first)
	p.chains = append(p.chains, c)
	return true
}

// addStep appends a step to the description of a chain, after one that reads each argument that is new to it.
func (p *Program) addStep(s jit.Step, chain int16, args ...Value) {
	for i, arg := range args {
		n := &p.nodes[arg]
		if n.linked != chain {
			p.steps, p.streams = append(p.steps, jit.Step{Kind: jit.Read, DType: n.dtype, Result: n.dtype, Pace: n.pace, Number: cmp.Or(n.readStep(), 1)}), append(p.streams, stream{arg, jit.Read})
			n.link, n.linked, p.links = p.links, chain, p.links+1
		}
		s.Args[i] = n.link
	}
	s.Arity = uint8(len(args))
	p.steps = append(p.steps, s)
}

// farValues lists the first few values in large arrays that a chain reads or writes. The last chain reads the roots.
func (p *Program) farValues(chain int16, last bool, roots, values []Value) []Value {
	if p.bytes() <= farBytes {
		return nil
	}
	consider := func(v Value) {
		n := &p.nodes[v]
		far := n.kind == loadNode && n.pace == loop.PerElement && p.isFar(int(n.operand)) || n.chain == chain && n.escapes && roots == nil
		if n.step == 0 && far && len(values) < maxHints && !slices.Contains(values, v) {
			values = append(values, v)
		}
	}
	for i := range p.nodes {
		if n := &p.nodes[i]; n.chain == chain {
			consider(Value(i))
			for _, arg := range n.args[:n.arity] {
				consider(arg)
			}
		}
	}
	for _, root := range either(last, roots, nil) {
		consider(root)
	}
	return values
}

// isFar reports whether an operand is large, and is not just behind another that will have fetched its elements.
func (p *Program) isFar(operand int) bool {
	o := &p.operands[operand]
	bytes := o.Len() * o.DType.Size()
	for i := range p.operands {
		other := &p.operands[i]
		if lead := int(uintptr(other.Data)) - int(uintptr(o.Data)); other.role == input && lead > 0 && lead < bytes/2 {
			return false
		}
	}
	return bytes > farBytes/maxHints
}

const chainArgsBytes = (int(unsafe.Sizeof(loop.ChainArgs{})) + memory.Alignment - 1) &^ (memory.Alignment - 1)

// chainBytes is the scratch space that a worker needs for the chains.
func (p *Program) chainBytes() int {
	if len(p.chains) == 0 {
		return 0
	}
	return chainArgsBytes + p.spillBytes + (p.longest+kernel.MaxData)*pieceBytes
}
