package engine

import (
	"slices"

	"ndops/core/internal/ints"
	"ndops/native/op"
	"ndops/native/status"
	"ndops/tad"
)

// An Order says how a driver goes through the elements of a TAD.
type Order uint8

const (
	// Forwards is C order over the axes.
	Forwards Order = iota
	// Backwards is the reverse of that, for inputs and outputs alike.
	Backwards
	// AnyOrder lets the driver follow the memory of the first input. Arrays that have the program's shape
	// still agree on which element is which, and the others go forwards.
	AnyOrder
)

// Lines is the driver that gives a worker whole TADs, which it calls lines. A family names the arrays, looks at
// the geometry, says how to divide it, and runs a LineJob on each tile of neighbouring lines:
//
//	x := p.Load("x", array)
//	l := p.Lines(axes, engine.Forwards)
//	job.in, job.out = l.Input(p.Cast(x, op.Float32)), l.Output("z", z, op.Float32)
//	if err := l.Plan(); err != nil {
//		return err
//	}
//	l.Divide(engine.Division{Form: engine.InLanes, Lanes: 64, Piece: l.Length, Work: 10 * l.Length})
//	return l.Run(job, scratchBytes)
//
// Divide and Run may be repeated, for a method of several passes.
type Lines struct {
	// Plan sets these four. Length is the elements in each line of the program's shape, and Count the lines.
	Length, Count int
	// Abreast is how many lines lie evenly spaced in every array. A tile can be wider, at the cost of a copy.
	Abreast int
	// Along says that in the first input the elements of a line lie closer together than neighbouring lines do.
	Along bool

	// Divide sets these three: the most lines in a tile, the parts of each line, and the workers.
	Lanes, Parts, Workers int

	p         *Program
	axes      tad.Axes
	order     Order
	inPlace   bool
	farLanes  bool
	ports     []port
	portSpace [maxPorts]port
	// laneDim is the loop's dimension along which a tile's lines are neighbours, and nextDim the one that
	// continues it, or −1. runDim is the innermost dimension of a line.
	laneDim, nextDim, runDim int
	// counter is the operand that yields each line's number as if it were an address.
	counter int

	division
}

const maxPorts = 16

// A Port is an input or an output of a LineJob.
type Port int

type port struct {
	operand int // of the loop, or −1 if the program computes the value
	value   Value
	dtype   op.DType // that the job sees
	// ownLength says that the array's lines have other lengths than the program's shape.
	ownLength bool
	length    int
	// dims[:rank] are the dimensions of a line, innermost first, and start is where it starts within its array.
	rank, start int
	dims        [tad.MaxRank]struct{ length, stride int }

	direct bool // the job can use the array's own memory
	stage  Slab // with an address that counts from the start of a worker's scratch space
}

// Lines starts the lines driver along axes of the program's shape. It comes after the last Load.
func (p *Program) Lines(axes tad.Axes, order Order) *Lines {
	l := &p.lines
	l.p, l.axes, l.order, l.inPlace, l.ports, l.joined = p, axes, order, false, l.portSpace[:0], false
	l.farLanes, p.driver = false, "lines"
	return l
}

// AllowInPlace promises that the job never reads an element of an input once it, or a job on another part
// of the line, may have written that place of an output. An output that is exactly an input then costs no copy.
func (l *Lines) AllowInPlace() { l.inPlace = true }

// AllowFarLanes says that the job does as well with lines that lie far apart. If the closest lines would make
// tiny tiles, those along the longest dimension then count as neighbours.
func (l *Lines) AllowFarLanes() { l.farLanes = true }

func (l *Lines) addPort(operand int, v Value, dtype op.DType, ownLength bool) Port {
	if len(l.ports) == maxPorts {
		l.p.failf(status.Value, "one pass along lines can read and write at most %d arrays", maxPorts)
		return 0
	}
	l.ports = l.ports[:len(l.ports)+1]
	s := &l.ports[len(l.ports)-1]
	s.operand, s.value, s.dtype, s.ownLength = operand, v, dtype, ownLength
	return Port(len(l.ports) - 1)
}

// Input makes a value of the program readable by the job. It is computed each time that it is read.
func (l *Lines) Input(v Value) Port {
	p, operand := l.p, -1
	if p.err != nil {
		return 0
	}
	n := &p.nodes[v]
	if n.kind == castNode {
		n = &p.nodes[n.args[0]] // a port converts by itself
	}
	if n.kind == loadNode {
		operand = int(n.operand)
	}
	return l.addPort(operand, v, p.DType(v), false)
}

// InputArray adds an input whose lengths along the axes are its own, and which the job reads as the given type.
// It has the rank of the program's shape, and each other length is that shape's, or 1.
func (l *Lines) InputArray(name string, a Array, as op.DType) Port {
	l.p.Fail(a.CheckInput(name))
	return l.addArray(name, a, as, input)
}

// Output adds an output, which the job writes as the given type. It has the program's shape, except that its
// lengths along the axes are its own. Program.Spread puts back the axes that a reduction's output lacks.
func (l *Lines) Output(name string, a Array, as op.DType) Port {
	l.p.Fail(a.CheckOutput(name))
	l.p.checkCast(a.DType, as)
	return l.addArray(name, a, as, lineOutput)
}

func (l *Lines) addArray(name string, a Array, as op.DType, r role) Port {
	p, ownLength := l.p, false
	fits := len(a.Shape) == len(p.shape)
	for dim := 0; fits && dim < len(p.shape); dim++ {
		if differs := a.Shape[dim] != p.shape[dim]; l.axes.Has(dim) {
			ownLength = ownLength || differs
		} else {
			fits = !differs || r == input && a.Shape[dim] == 1
		}
	}
	if !fits {
		p.failf(status.Value, "%s has shape %s, which differs from %s other than along the axes", name, tad.Format(a.Shape), tad.Format(p.shape))
	}
	return l.addPort(p.addOperand(a, r, 0), 0, as, ownLength)
}

// Plan makes the last checks and works out the geometry. Nothing has been written when it fails.
func (l *Lines) Plan() error {
	p := l.p
	// Positions lead, so that the dimensions of a line keep their order.
	counter := Array{DType: op.Int64}
	if l.order != AnyOrder && l.axes&(l.axes-1) != 0 {
		counter = p.positions(l.axes)
	}
	l.counter = p.addOperand(counter, virtual, 0)
	if err := p.checkShape(); err != nil {
		return err
	}
	l.Length, l.Count = p.elementsAlong(l.axes), p.elementsAlong(^l.axes)
	var space [tad.MaxRank]int
	shape := append(space[:0], p.shape...)
	for dim := range shape {
		if l.Count == 0 || l.Length == 0 && l.axes.Has(dim) {
			shape[dim] = 1 // empty lines may still have results
		}
	}
	if err := p.startLoop(shape, l.axes); err != nil {
		return err
	}
	loop := &p.loop
	for i := range l.ports {
		for dim := 0; l.ports[i].ownLength && dim < loop.Rank; dim++ {
			if loop.Dims[dim].Reduced {
				loop.Dims[dim].Strides[l.ports[i].operand] = 0
			}
		}
	}
	p.planLoop(l.order != AnyOrder, virtual, input, lineOutput)
	if l.order == Backwards {
		loop.Reverse()
	}
	l.chooseDims()
	for i := range l.ports {
		l.measure(&l.ports[i])
	}
	return nil
}

// chooseDims makes those lines neighbours which lie closest together in the first input, and numbers all lines.
func (l *Lines) chooseDims() {
	loop := &l.p.loop
	l.runDim = loop.Innermost(true)
	loop.Innermost(false)
	leader := 0
	if len(l.ports) > 0 {
		leader = max(0, l.ports[0].operand)
	}
	gap := func(dim int) uint { return uint(ints.Abs(loop.Dims[dim].Strides[leader]) - 1) } // repeats come last
	var space [tad.MaxRank + 2]int
	kept := space[:0]
	for dim := range loop.Rank {
		if loop.Dims[dim].Strides[l.counter] = 0; !loop.Dims[dim].Reduced {
			at := slices.IndexFunc(kept, func(other int) bool { return gap(dim) < gap(other) })
			if at < 0 {
				at = len(kept)
			}
			kept = slices.Insert(kept, at, dim)
		}
	}
	if l.farLanes && loop.Dims[kept[0]].Len*l.Length < tinyBlock {
		longest := slices.Index(kept, slices.MaxFunc(kept, func(a, b int) int { return loop.Dims[a].Len - loop.Dims[b].Len }))
		kept[0], kept[longest] = kept[longest], kept[0]
	}
	loop.Origins[l.counter] = 0
	lines := 1
	for _, dim := range kept {
		loop.Dims[dim].Strides[l.counter], lines = lines, lines*loop.Dims[dim].Len
	}
	if l.laneDim, l.nextDim = kept[0], -1; len(kept) > 1 {
		l.nextDim = kept[1]
	}
	l.Abreast, l.Along = loop.Dims[l.laneDim].Len, gap(l.runDim) <= gap(l.laneDim)
}

// measure finds the dimensions of a port's lines.
func (l *Lines) measure(s *port) {
	s.rank, s.start, s.length = 0, 0, 1
	if s.operand < 0 {
		s.length = l.Length
		return
	}
	add := func(length, stride int) {
		s.length *= length
		if last := s.rank - 1; last >= 0 && s.dims[last].length*s.dims[last].stride == stride {
			s.dims[last].length *= length
		} else if length != 1 {
			s.dims[s.rank].length, s.dims[s.rank].stride = length, stride
			s.rank++
		}
	}
	a, loop := &l.p.operands[s.operand], &l.p.loop
	if s.ownLength {
		for dim, length := range slices.Backward(a.Shape) {
			if stride := a.Strides[dim] * a.DType.Size(); l.axes.Has(dim) && l.order == Backwards {
				s.start += (length - 1) * stride
				add(length, -stride)
			} else if l.axes.Has(dim) {
				add(length, stride)
			}
		}
	} else {
		for dim := range loop.Rank {
			if d := &loop.Dims[dim]; d.Reduced {
				add(d.Len, d.Strides[s.operand])
			}
		}
		s.length = l.Length
	}
	if s.rank == 0 {
		s.rank, s.dims[0].length, s.dims[0].stride = 1, 1, a.DType.Size()
	}
}

// Len is the number of elements in each line of a port. It comes after Plan.
func (l *Lines) Len(p Port) int { return l.ports[p].length }

// IsRun reports whether each line of a port is already a contiguous run of the type that the job sees.
func (l *Lines) IsRun(p Port) bool {
	s := &l.ports[p]
	return l.isMatrix(s) && s.dims[0].stride == s.dtype.Size()
}

// Adjoin reports whether neighbouring lines of a port's array lie side by side, with no gaps.
func (l *Lines) Adjoin(p Port) bool {
	s := &l.ports[p]
	return l.isMatrix(s) && l.p.loop.Dims[l.laneDim].Strides[s.operand] == s.dtype.Size()
}

// isMatrix reports whether a port's array has the job's type, and one stride along its lines.
func (l *Lines) isMatrix(s *port) bool {
	return s.operand >= 0 && s.rank == 1 && l.p.operands[s.operand].DType == s.dtype
}
