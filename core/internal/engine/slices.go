package engine

import (
	"math/bits"
	"slices"

	"ndops/core/internal/ints"
	"ndops/native/jit"
	"ndops/native/kernel"
	"ndops/native/memory"
	"ndops/native/op"
	"ndops/native/vec/loop"
	"ndops/tad"
)

// Slices runs a program whose elementwise steps use the results of its own reductions, as a layer norm does.
// It takes a tile of whole TADs through one stage after another, while the tile is in cache. A stage is a chain and
// the reductions in which it ends. Between stages, the kernels compute what there is only one of for each TAD.

const (
	// sliceBytes is the size of a tile's widest value, if its TADs allow. It is never over mostSliceBytes.
	// A tile that stayed in the first-level cache would spend a third of its time between kernels.
	sliceBytes, mostSliceBytes = 64 << 10, 512 << 10
	// A tile across runs is at least sliceRowBytes wide, or memory would deliver it slowly.
	sliceRowBytes = 512
	// Shorter TADs than shortSlice are transposed, if there are fewSlices of them.
	shortSlice, fewSlices = 32, 16
	// A job of over loneSliceElements needs sharedTiles to keep the workers busy.
	loneSliceElements, sharedTiles = 1 << 17, 8
	// termsPart marks the result node that holds what a reducer's Short form keeps of each element.
	termsPart = -1
)

// A slicer is the job of Slices.
type slicer struct {
	*Program
	members []sliced
	stages  int
	tiling
	tilesPerTask int
	stateBytes   int // of all the members of a stage
	depth        int // of the stack of such states
	// perTAD lists the nodes that have one value for each TAD, each of which gets perTADBytes.
	perTAD      []Value
	perTADBytes int
	hints       []hint

	memberSpace [MaxShared]sliced
}

// A sliced reduction is one that Fold has added.
type sliced struct {
	reduction
	stage   int16
	results Value // the first of their nodes
	// A transform along axes has a node for its terms before its results, and one for its Apply after them.
	terms, applied Value
}

// A hint is a node whose view only tells a chain what to prefetch: an operand's part of this tile, or of the next.
type hint struct {
	node    Value
	operand int
	next    bool
}

// Fold adds a reduction that CanShare, as a value of type t that repeats through each TAD. For a transform along axes
// the value is its result. Only Slices can run the program then.
func (p *Program) Fold(o *Op, inputs []Value, t op.DType) Value {
	s := &p.slicer
	if len(s.members) == MaxShared {
		p.Fail(ErrApart)
		return 0
	}
	m := &s.memberSpace[len(s.members)]
	if !m.prepare(p, o, inputs, either(o.Family == op.AlongAxes, 0, t)) {
		return 0
	}
	result := func(t op.DType, part int) Value {
		v := p.add(resultNode, t, nil)
		if p.err == nil {
			p.nodes[v].operand, p.nodes[v].part = int8(len(s.members)), int8(part)
		}
		return v
	}
	var space [kernel.MaxData]Value
	args := append(space[:0], m.roots[0])
	if m.terms = 0; m.reducer.Short != nil {
		m.terms = result(m.signature.Compute, termsPart)
	}
	for i, t := range m.reducer.Results {
		args = append(args, result(t, i))
	}
	m.results, s.members = args[1], s.memberSpace[:len(s.members)+1]
	if m.reducer.Apply == nil {
		return p.Cast(m.results, t)
	}
	if m.applied = p.add(kernelNode, o.Types.Outcome.Of(m.signature.Compute), m.reducer.Apply, args...); p.err == nil {
		p.nodes[m.applied].op, p.nodes[m.applied].formula = o.Info, jit.Apply
	}
	return p.Cast(p.Cast(m.applied, m.signature.Result), t)
}

// StorePerTAD writes a value that has one element for each TAD. out has length 1 along the axes of the TADs.
func (p *Program) StorePerTAD(v Value, out Array) { p.addOperand(out, virtual, p.Cast(v, out.DType)) }

// SliceTiles cuts so many TADs of some length, with elements of a size, into tiles for Slices. Along says that each is a run,
// and abreast counts those that one tile could span. It gives the form and the TADs in a tile, or 0 if none would do.
func SliceTiles(tads, abreast, length, size int, along bool) (form Form, lanes int) {
	if length < 2 || length > mostSliceBytes || tads == 0 {
		return InRuns, 0
	}
	form, lanes = InRuns, max(1, sliceBytes/(length*max(4, size)))
	if !along || length < shortSlice && abreast >= fewSlices {
		form, lanes = InLanes, max(lanes&^(kernel.VectorBytes-1), ints.RoundUp(sliceRowBytes/size, kernel.VectorBytes))
	}
	lanes = min(lanes, abreast, kernel.SlotLanes)
	switch all := tads * length; {
	case lanes*length*size > mostSliceBytes:
	case form == InLanes && lanes < fewSlices && all > tinyBlock:
	case all > loneSliceElements && tads < sharedTiles*lanes:
	default:
		return form, lanes
	}
	return form, 0
}

// Slices runs a program that Fold has added to. It needs the compiler, and TADs that are one run or stride each and
// that fit in cache. Otherwise it returns ErrApart.
func (p *Program) Slices(axes tad.Axes) error {
	s, all := &p.slicer, p.elementsAlong(^tad.Axes(0))
	s.Program, p.driver, p.eager = p, "slices", true
	if err := p.startLoop(p.shape, axes); err != nil {
		return err
	}
	p.planLoop(false, input, output)
	if !jit.Available(p.call.ISA) || !s.chooseTiles(all, p.elementsAlong(axes)) {
		return ErrApart
	}
	var space [MaxShared * kernel.MaxData]Value
	if !(s.form == InRuns && s.chainStages(true)) && !s.chainStages(false) {
		return ErrApart
	}
	p.place(p.blocks.dims[0], p.blocks.dims[1], separateRows, s.roots(space[:0]), sliceBytes)
	var extents [2]int
	extents[s.kept], extents[s.reduced] = s.lanes, s.extent
	s.perTADBytes, s.depth = memory.Align(s.widest()*s.lanes)+kernel.VectorBytes, bits.Len(uint(ints.CeilDiv(s.extent, s.leafLength)))+1
	bytes := p.size(extents[0], extents[1]) + len(s.perTAD)*s.perTADBytes + s.depth*s.stateBytes

	s.tilesPerTask = max(1, p.taskElements()/(s.lanes*s.extent))
	tasks := ints.CeilDiv(s.tiles.Tiles, s.tilesPerTask)
	workers := min(tasks, p.call.Workers(p.work(all), all/s.extent))
	if err := p.call.Reserve(workers, bytes); err != nil {
		return err
	}
	return p.call.Run(s, tasks, workers)
}

// chooseTiles sets the tiling, and reports whether there is one.
func (s *slicer) chooseTiles(all, length int) bool {
	l := &s.loop
	s.reducedDim, s.keptDim = l.Innermost(true), l.Innermost(false)
	s.tads, s.extent = l.Dims[s.keptDim].Len, l.Dims[s.reducedDim].Len
	if s.extent != length {
		return false
	}
	s.markPerTAD()
	size := 1
	for i := range s.nodes {
		if n := &s.nodes[i]; !n.steady {
			size = max(size, n.dtype.Size())
		}
	}
	form, lanes := SliceTiles(all/length, s.tads, length, size, s.reducedDim < s.keptDim)
	s.blocks.dims[0], s.blocks.dims[1] = s.orient(form)
	s.blocks.layout, s.lanes, s.leafLength = separateRows, lanes, foldBudget/max(4, size)
	for i := range s.members {
		m := &s.members[i]
		if slices.ContainsFunc(m.roots, func(root Value) bool { return s.nodes[root].steady }) {
			return false
		}
		if form == InLanes {
			s.leafLength = min(s.leafLength, m.rowsPerLeaf())
		}
	}
	if lanes == 0 {
		return false
	}
	s.cutGrids(s.Program, 1)
	s.keepTerms()
	return true
}

// markPerTAD makes steady the nodes that do not change within a TAD.
func (s *slicer) markPerTAD() {
	s.perTAD = s.perTAD[:0]
	for i := range s.nodes {
		n := &s.nodes[i]
		switch n.kind {
		case loadNode:
			n.steady = s.loop.Dims[s.reducedDim].Strides[n.operand] == 0
		case resultNode:
			n.steady = n.part != termsPart
		default:
			n.steady = !slices.ContainsFunc(n.args[:n.arity], func(arg Value) bool { return !s.nodes[arg].steady })
		}
		if n.steady && n.kind != constantNode {
			s.perTAD = append(s.perTAD, Value(i))
		}
	}
}

// keepTerms gives each transform its Short form, if a TAD is one leaf. Otherwise its terms take no room.
func (s *slicer) keepTerms() {
	for i := range s.members {
		switch m := &s.members[i]; {
		case m.terms == 0:
		case s.extent > s.leafLength:
			s.nodes[m.terms].steady, m.terms = true, 0
		default:
			n := &s.nodes[m.applied]
			m.reducer = m.reducer.Short
			n.kernel, n.formula, n.args[0] = m.reducer.Apply, jit.ShortApply, m.terms
		}
	}
}

// schedule gives each reduction the first stage at which its inputs can be had, and each step of the elements the
// last that is early enough. It reports whether the chains are short enough.
func (s *slicer) schedule() bool {
	s.stages = 1
	for i := range s.nodes {
		n := &s.nodes[i]
		n.stage, n.chain, n.linked, n.escapes = 0, 0, 0, false
		args := n.args[:n.arity]
		if n.kind == resultNode {
			args = s.members[n.operand].roots
		}
		for _, arg := range args {
			n.stage = max(n.stage, s.nodes[arg].stage)
		}
		if n.kind == resultNode {
			s.members[n.operand].stage = n.stage
			n.stage++
		}
		if s.stages = max(s.stages, int(n.stage)+1); n.computes() && !n.steady {
			n.chain = MaxShared + 1
		}
	}
	needBy := func(chain int16, values []Value) {
		for _, v := range values {
			s.nodes[v].chain = min(s.nodes[v].chain, chain)
		}
	}
	for i := range s.members {
		needBy(s.members[i].stage+1, s.members[i].roots)
	}
	members, cost := 0, 0
	for i := len(s.nodes) - 1; i >= 0; i-- {
		if n := &s.nodes[i]; n.chain != 0 {
			n.chain, members, cost = min(n.chain, int16(s.stages)), members+1, cost+n.cost()
			needBy(n.chain, n.args[:n.arity])
		}
	}
	return members <= 2*chainNodes && cost <= 2*chainCost
}

// chainStages compiles each stage. With fusing, its chain also takes the first pass of its reductions.
func (s *slicer) chainStages(fusing bool) bool {
	if s.releaseChains(); !s.schedule() {
		return false
	}
	s.markEscapes()
	for i := range s.members {
		m := &s.members[i]
		for _, root := range m.roots {
			n := &s.nodes[root]
			n.escapes = n.escapes || !fusing || !m.readsOnce() || n.chain != m.stage+1
		}
	}
	for i := range s.nodes {
		switch n := &s.nodes[i]; {
		case n.kind == constantNode:
			n.pace = loop.PerBlock
		case n.steady && s.form == InRuns:
			n.pace = loop.PerRow
		default:
			n.pace, n.dense = loop.PerElement, true
		}
	}
	s.stateBytes = 0
	for stage := range int16(s.stages) {
		var sinkSpace [MaxShared]sink
		slots, sinks := 0, sinkSpace[:0]
		for i := range s.members {
			if m := &s.members[i]; m.stage == stage {
				m.slot, slots = slots, slots+len(m.reducer.Slots)
				sinks = append(sinks, m.sink())
			}
		}
		s.stateBytes = max(s.stateBytes, slots*kernel.SlotBytes)
		var space [maxHints]Value
		if !s.addChain(either(fusing && len(sinks) > 0, sinks, nil), s.hintsOf(stage, space[:0])) {
			return false
		}
	}
	return true
}

// roots lists what the reductions read.
func (s *slicer) roots(roots []Value) []Value {
	for i := range s.members {
		roots = append(roots, s.members[i].roots...)
	}
	return roots
}

// hintsOf lists the nodes for a stage to prefetch, so that memory works all the time. The last stage fetches the inputs
// of the next tile, and the one before it the outputs of this one.
func (s *slicer) hintsOf(stage int16, nodes []Value) []Value {
	if stage == 0 {
		s.hints = s.hints[:0]
	}
	for i := range s.operands {
		o := &s.operands[i]
		wanted := o.role == input && int(stage) == s.stages-1 || o.role == output && int(stage) == s.stages-2
		if wanted && len(nodes) < maxHints && len(s.nodes) < maxNodes && s.bytes() > farBytes && s.inPlace(i) && s.stride(0, i) != 0 && s.isFar(i) {
			v := s.add(bufferNode, o.DType, nil)
			s.nodes[v].steady = true
			nodes, s.hints = append(nodes, v), append(s.hints, hint{v, i, o.role == input})
		}
	}
	return nodes
}
