package window

import (
	"slices"
	"unsafe"

	"ndops/core/internal/engine"
	"ndops/core/internal/ints"
	"ndops/native/kernel"
	"ndops/native/kernel/window/abi"
	"ndops/native/memory"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/status"
	"ndops/tad"
)

// A job is one call. Each method of computing is a type of its own with the same fields, and an engine.LineJob.
//
// Kernels take lines side by side, a strip of them at a time. Where there are too few lines to fill a vector,
// a strip is made of segments of one line. Each segment then starts by reading some of the one before it.
type job struct {
	call    *pool.Call
	program *engine.Program
	lines   *engine.Lines

	axis, length int
	inputs       int
	values       [2]engine.Value
	arrays       [ports]port
	// dtype is the float type of the kernel, and precision its index in a table.
	dtype     op.DType
	precision int
	statistic *abi.Statistic
	scalars   [abi.Scalars]float64

	// A window has so many places, of which some lie ahead of its result's.
	window, ahead int
	// spacing is the length of a segment, or 0 if the lanes of a strip are whole lines.
	spacing int
	// A strip has up to so many lanes, and a kernel takes up to a piece of its rows at once.
	lanes, piece int

	// These are offsets in a worker's scratch space, of which so many bytes are taken.
	nans, unwanted, table, states, taken int
	// pitch is the bytes of a slot of a state, and stateBytes those of all.
	pitch, stateBytes int

	// seams holds the states of a weighted statistic at both ends of each segment.
	seams  []float64
	warmUp int
}

// The ports of a job are its inputs, and then the output.
const output, ports = 2, 3

type port struct {
	engine.Array
	engine.Port
	// size is that of the kernel's elements, and native says that the array has their type.
	size   int
	native bool
	// stages are room for rows that do not lie as kernels want them, with offsets for addresses.
	stages [2]engine.Slab
}

// An input has a stage for its old rows and one for its new ones.
const oldRows, newRows = 0, 1

var jobs pool.Recycler[job]

func newJob(call *pool.Call) *job {
	j := jobs.Get()
	j.call, j.program = call, engine.New(call)
	return j
}

func (j *job) release() {
	j.program.Release()
	*j = job{}
	jobs.Put(j)
}

func checkReal(name string, a engine.Array) error {
	if a.DType != 0 && op.KindOf(a.DType) == op.KindComplex {
		return status.Errorf(status.Type, "%s has dtype %v, and must be real", name, a.DType)
	}
	return a.CheckInput(name)
}

func normalAxis(axis, rank int) (int, error) {
	if axis < -rank || axis >= rank {
		return 0, status.Errorf(status.Axis, "axis %d is out of bounds for array of dimension %d", axis, rank)
	}
	return (axis + rank) % rank, nil
}

// load checks the operands, and leaves any error in the program.
func (j *job) load(axis int, z engine.Array, inputs ...engine.Array) {
	p := j.program
	j.inputs, j.arrays[output].Array, j.dtype = len(inputs), z, op.Float32
	for i, a := range inputs {
		name := [...]string{"x", "y"}[i]
		p.Fail(checkReal(name, a))
		if j.arrays[i].Array, j.values[i] = a, p.Load(name, a); p.Err() == nil && !op.Holds(op.Float32, a.DType) {
			j.dtype = op.Float64
		}
	}
	axis, err := normalAxis(axis, len(p.Shape()))
	p.Fail(err)
	switch p.Fail(z.CheckOutput("z")); {
	case p.Err() != nil:
	case op.KindOf(z.DType) != op.KindFloat:
		p.Fail(status.Errorf(status.Type, "z has dtype %v, and must be a float", z.DType))
	case !slices.Equal(z.Shape, p.Shape()):
		p.Fail(status.Errorf(status.Value, "z has shape %s, but the result has shape %s", tad.Format(z.Shape), tad.Format(p.Shape())))
	default:
		j.axis, j.length = axis, z.Shape[axis]
		if z.DType == op.Float64 {
			j.dtype = op.Float64
		}
	}
}

// planWindows is plan, once the window is known.
func (j *job) planWindows() (bool, error) {
	if j.window >= 1<<24 { // float32 counts no further
		j.dtype = op.Float64
	}
	return j.plan()
}

// plan hands the arrays to the driver, for kernels of the job's dtype. It reports whether there is work to do.
func (j *job) plan() (bool, error) {
	p := j.program
	j.lines, j.precision = p.Lines(tad.Axes(1)<<j.axis, engine.Forwards), j.dtype.Size()/8
	for i := range j.arrays {
		a, as := &j.arrays[i], j.dtype
		switch {
		case i == output:
			a.Port = j.lines.Output("z", a.Array, as)
		case i < j.inputs:
			a.Port = j.lines.Input(p.Cast(j.values[i], as))
		case a.DType != 0:
			as, j.inputs = op.Float64, 2
			a.Port = j.lines.InputArray("coords", a.Array, as)
		}
		a.size, a.native = as.Size(), a.DType == as
	}
	err := j.lines.Plan()
	return err == nil && j.lines.Count > 0 && j.length > 0, err
}

// A demand is what a method asks of the division of the work.
type demand struct {
	// lead is the elements that a segment or a part must read before its own, and unit divides its length.
	lead, unit int
	// kept is the rows of an input, beside those of the piece, that should stay in cache.
	kept int
	// cost is that of an element, in additions.
	cost int
	// inParts says that lines can be cut at any multiple of unit, with no change in the results.
	inParts bool
}

const (
	// narrowLanes fill a vector of float32.
	narrowLanes = kernel.VectorBytes / 4
	// cacheBytes is the share of a second-level cache that the rows of a wide strip may take.
	cacheBytes = 512 << 10
	// A piece that is transposed has at least so many rows, and one of a wide strip at least so few.
	narrowPiece, widePiece = 512, 32
	// shortSegment is long enough to be worth its set-up, and no power of two, whose multiples would share sets of the cache.
	shortSegment = 2100
)

// segment chooses the spacing. It depends on the shape and the layout alone, as the bits of some results do on it.
func (j *job) segment(d demand) {
	lead, l := max(d.lead, 16), j.lines
	if j.spacing = 0; l.Count < 4 && j.length/4 >= lead || l.Count < 2*narrowLanes && l.Along && j.length/128 >= lead {
		j.spacing = ints.RoundUp(min(max(lead, ints.CeilDiv(j.length, narrowLanes)), max(16*lead, shortSegment)), d.unit)
	}
}

// busyLanes is how many lanes of a vector have work, once segment has run.
func (j *job) busyLanes() int {
	lines := j.lines.Count
	if j.spacing > 0 {
		lines = ints.CeilDiv(j.length, j.spacing)
	}
	return min(lines, max(1, j.call.ISA.Target().VectorBytes/j.dtype.Size()))
}

// divide cuts the work into strips, and chooses the piece, a multiple of whole.
func (j *job) divide(d demand, whole int) {
	l := j.lines
	division := engine.Division{Form: engine.InLanes, Lanes: narrowLanes, Work: j.length * d.cost}
	if d.inParts {
		division.MostParts = j.length / 8 / max(d.lead, 64)
	}
	j.piece = ints.RoundUp(narrowPiece, whole)
	switch {
	case j.spacing > 0:
		division.Lanes, division.MostParts, division.PartLength = 1, 0, narrowLanes*j.spacing
	case !l.Along && l.Abreast > narrowLanes:
		j.piece = ints.RoundUp(widePiece, whole)
		most := max(narrowLanes, min(cacheBytes/(d.kept+4*j.piece)/j.dtype.Size(), 1024))
		// Strips are equal, and come in pairs for the workers.
		strips := ints.RoundUp(ints.CeilDiv(l.Abreast, most), 1+min(1, l.Abreast/8/narrowLanes))
		division.Lanes = ints.RoundUp(ints.CeilDiv(l.Abreast, strips), narrowLanes)
	default: // short lines come many at a time
		division.Lanes *= max(1, narrowPiece/2/(j.length+j.window))
	}
	if l.Divide(division); j.spacing > 0 {
		j.lanes = min(narrowLanes, ints.CeilDiv(j.length, j.spacing))
	} else {
		j.lanes = l.Lanes
	}
	j.piece = min(j.piece, ints.RoundUp(j.length+j.ahead, whole))
}

// take sets some scratch space aside, and returns its offset.
func (j *job) take(count, size int) int {
	const beyondAnyMemory = 1 << 50
	offset := j.taken
	j.taken += memory.Align(min(count, beyondAnyMemory/max(1, size)) * size)
	return offset
}

// takeStages lays out what every method needs, with room for so many old rows.
func (j *job) takeStages(old int) {
	j.take(1, int(unsafe.Sizeof(abi.Args{})))
	j.pitch = ints.RoundUp(j.lanes, narrowLanes) * 8
	j.nans, j.unwanted = j.take(1, j.pitch), j.take(1, j.pitch)
	for i := range j.arrays {
		a := &j.arrays[i]
		for stage, rows := range [...]int{oldRows: old, newRows: j.piece} {
			if i < j.inputs || i == output && stage == newRows {
				row := memory.Align(j.lanes * a.size)
				if row > 2*memory.Alignment {
					row |= memory.Alignment // an odd number of cache lines uses every set
				}
				a.stages[stage] = engine.Slab{Address: uintptr(j.take(rows, row)), Across: a.size, Along: row}
			}
		}
	}
}

// takeStates sets aside so many states of the job's statistic, and its table.
func (j *job) takeStates(states, tableRows int) {
	j.stateBytes = j.statistic.Slots * j.pitch
	j.states, j.table = j.take(states, j.stateBytes), j.take(max(1, tableRows), j.statistic.Slots*abi.TableBytes)
}
