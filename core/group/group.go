// Package group reduces the elements that share a label.
//
// labels is a vector of integers, with one for each position along an axis of x. z has the shape of x, except that
// along that axis it has one place for each group. An element whose label is negative is left out, and a label
// past the last group is an ErrValue. The rules of package core hold for strides, overlap, errors and threads.
//
// Where a group has no element to pick, as for a maximum, its result is NaN, or 0 in a type that has no NaN.
// A position is then −1.
package group

import (
	"slices"
	"unsafe"

	"ndops/core"
	"ndops/core/internal/engine"
	"ndops/core/internal/gather"
	"ndops/core/ops"
	generated "ndops/native/kernel/generated/group"
	"ndops/native/kernel/group/abi"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/status"
	"ndops/tad"
)

// Reduce runs a reduction of one array, such as ops.Sum, ops.Nanstd or ops.Argmax, on each group. Those that take a
// condition are refused. A position counts along the whole axis. If the op has several results, they lie along one
// more dimension of z, the last. z's dtype is of the result's kind or a higher one. Integers are summed or
// multiplied in float64 if z is floating-point.
func Reduce(number ops.Op, x, labels core.Array, axis int, z core.Array, options *core.Options, params ...core.Number) (err error) {
	call := pool.Begin("group_reduce", (*pool.Options)(options))
	defer call.End(&err)
	j := newJob(call, x, labels, z)
	defer j.release()
	if err := j.chooseReduction(number, params); err != nil {
		return err
	}
	return j.run(axis)
}

// A Choice is a way to choose a value from each group by its place, in the order of the axis or of the values.
type Choice int32

// The choices. Those that start with Nan leave NaN out. The numbers are those of the C API.
const (
	First Choice = iota
	Last
	Nanfirst
	Nanlast
	Median
	Nanmedian
)

// Choose finds a value of each group. z's dtype is of x's kind or a higher one, and for a median floating-point.
func Choose(choice Choice, x, labels core.Array, axis int, z core.Array, options *core.Options) (err error) {
	call := pool.Begin("group_reduce", (*pool.Options)(options))
	defer call.End(&err)
	j := newJob(call, x, labels, z)
	defer j.release()
	if err := j.x.CheckInput("x"); err != nil {
		return err
	}
	switch choice {
	case First, Last, Nanfirst, Nanlast:
		j.picker = picker{choice}
		j.statistic, j.result = &j.picker, j.x.DType
		j.tabulate(generated.Ends[choice], j.x.DType)
	case Median, Nanmedian:
		if op.KindOf(j.x.DType) == op.KindComplex {
			return status.Errorf(status.Type, "median does not support dtype %v", j.x.DType)
		}
		j.median.prepare(j.x.DType, choice == Nanmedian)
		j.statistic, j.result = &j.median, op.Float64
	default:
		return status.Errorf(status.Value, "there is no choice number %d", choice)
	}
	j.results = append(j.results, j.result)
	return j.run(axis)
}

// Bincount adds up, for each label, the weights that have it. If weights is the zero Array, it counts them.
// All three are vectors.
func Bincount(labels, weights, z core.Array, options *core.Options) error {
	if weights.DType() == 0 {
		weights, _ = core.FromPointer(unsafe.Pointer(&one), core.Int64, tad.Layout{Shape: labels.Shape(), Strides: noStrides[:len(labels.Shape())]})
	}
	return Reduce(ops.Sum, weights, labels, 0, z, options)
}

var (
	one       int64 = 1
	noStrides [tad.MaxRank]int
)

// mostResults is what a summary has.
const mostResults = 7

// A job is one call. It has two ways to its groups: a walk over the members of one group after another,
// or a table with a record for each group, into which the elements go in their own order.
type job struct {
	call         *pool.Call
	x, labels, z engine.Array
	axis, groups int

	// statistic gives results of these types, which stand for one of the type result.
	statistic statistic
	results   []op.DType
	result    op.DType
	rawState  bool
	// tabulator, unless nil, does the same to x as the type tabulated.
	tabulator *abi.Tabulator
	tabulated op.DType
	params    [op.CountScalar]float64
	// edges, unless nil, make the labels the bins of their own values.
	edges []float64

	outputs []engine.Port
	stored  []op.DType // by the outputs

	folder  folder
	picker  picker
	median  medianFinder
	members members
	walk    walk
	table   table

	resultSpace, storedSpace [mostResults]op.DType
	outputSpace              [mostResults]engine.Port
	shapeSpace               [tad.MaxRank + 1]int
}

var jobs pool.Recycler[job]

func newJob(call *pool.Call, x, labels, z core.Array) *job {
	j := jobs.Get()
	j.call, j.x, j.labels, j.z, j.results = call, engine.View(x), engine.View(labels), engine.View(z), j.resultSpace[:0]
	return j
}

func (j *job) release() {
	*j = job{}
	jobs.Put(j)
}

func (j *job) chooseReduction(number ops.Op, params []core.Number) error {
	var space [engine.MaxParams + 1]op.Scalar
	scalars := space[:0]
	for _, param := range params {
		t, bits := param.Bits()
		scalars = append(scalars, op.Scalar{Type: t, Bits: bits})
	}
	o, err := engine.Find(op.Number(number), scalars)
	if o.Info != nil && (o.Family != op.Reduce && o.Family != op.IndexReduce && o.Family != op.SummaryStats || o.Is(op.TestsFirst)) {
		return status.Errorf(status.Value, "%s cannot reduce groups: that takes a reduction of one array, without a condition", o.Name)
	} else if err != nil {
		return err
	}
	if err := j.x.CheckInput("x"); err != nil {
		return err
	}
	input := j.x.DType
	if o.Is(op.Accumulates) && op.KindOf(input) < op.KindFloat && op.KindOf(j.z.DType) >= op.KindFloat {
		input = op.Float64 // as integers, their sums might wrap around
	}
	s, err := o.Resolve(input)
	if err != nil {
		return err
	}
	for i := range o.Params {
		j.params[i] = o.Param(i).Float()
	}
	if int(number) < len(generated.Tabulators) && !o.Is(op.Logical) {
		j.tabulate(generated.Tabulators[number], s.Compute)
	}
	if o.Reducers[s.Common] != nil {
		s.Compute = s.Common
	}
	j.folder = folder{o.Info, o.Reducers[s.Compute], s.Compute}
	j.statistic, j.result, j.results, j.rawState = &j.folder, s.Result, append(j.results, j.folder.Results...), o.Is(op.RawState)
	return nil
}

// tabulate chooses the tabulator for values of a type, if there is one that can hold them.
func (j *job) tabulate(tabulators *[2]*abi.Tabulator, t op.DType) {
	switch {
	case tabulators == nil || op.KindOf(t) == op.KindComplex:
	case op.KindOf(t) == op.KindFloat:
		j.tabulator, j.tabulated = tabulators[1], op.Float64
	case j.x.DType != op.Uint64:
		j.tabulator, j.tabulated = tabulators[0], op.Int64
	}
}

func (j *job) check(axis int) (err error) {
	for _, err := range [...]error{gather.CheckIntegers("labels", &j.labels), j.z.CheckOutput("z")} {
		if err != nil {
			return err
		}
	}
	if j.axis, err = gather.Axis(axis, len(j.x.Shape)); err != nil {
		return err
	}
	if len(j.labels.Shape) != 1 || j.labels.Shape[0] != j.x.Shape[j.axis] {
		return status.Errorf(status.Value, "labels has shape %s, but must have one label for each of the %d elements along axis %d",
			tad.Format(j.labels.Shape), j.x.Shape[j.axis], j.axis)
	}
	if j.axis < len(j.z.Shape) {
		j.groups = j.z.Shape[j.axis]
	}
	shape := append(j.shapeSpace[:0], j.x.Shape...)
	if shape[j.axis] = j.groups; len(j.results) > 1 {
		shape = append(shape, len(j.results))
	}
	switch {
	case !slices.Equal(shape, j.z.Shape):
		return status.Errorf(status.Value, "z has shape %s, but the result for %d groups has shape %s", tad.Format(j.z.Shape), j.groups, tad.Format(shape))
	case j.rawState && j.z.DType != op.Float64:
		return status.Errorf(status.Type, "a summary is raw state, so z must be float64, not %v", j.z.DType)
	case !op.SameKind(j.z.DType, j.result):
		return status.Errorf(status.Type, "cannot cast the result from %v to the output's dtype %v with casting rule 'same_kind'", j.result, j.z.DType)
	}
	return nil
}

// checkLabels refuses a label past the last group.
func (j *job) checkLabels() error {
	if j.labels.Len() == 0 {
		return nil
	}
	_, greatest, err := gather.Range(j.call, j.labels)
	if err == nil && greatest >= j.groups {
		return status.Errorf(status.Value, "label %d is out of range for %d groups", greatest, j.groups)
	}
	return err
}

// refuseLabels is the error for a bad label that a pass has met.
func (j *job) refuseLabels() error {
	if err := j.checkLabels(); err != nil {
		return err
	}
	return status.Errorf(status.Value, "the labels changed while they were read")
}

func (j *job) run(axis int) (err error) {
	if err := j.check(axis); err != nil {
		return err
	}
	// As an int, a huge uint64 would pass for a negative label.
	if j.z.Len() == 0 || j.labels.DType == op.Uint64 {
		if err := j.checkLabels(); err != nil || j.z.Len() == 0 {
			return err
		}
	}
	if j.labels, err = engine.Detach(j.call, j.labels, j.z); err != nil {
		return err
	}
	j.walk.plan(j)
	// A table needs no index, and so serves a few long lines best, unless their groups are long runs.
	useTable := j.tabulator != nil && j.walk.form == engine.InRuns && j.labels.Len() > 0
	if useTable && !j.hasLongRuns() {
		return j.table.run(j)
	}
	if err := j.members.count(j); err != nil {
		return err
	}
	if useTable && !j.members.sorted {
		return j.table.run(j)
	}
	if err := j.members.list(); err != nil {
		return err
	}
	return j.walk.run()
}

// addOutputs makes a port of each result's part of z, with the shape that the lines driver expects.
func (j *job) addOutputs(l *engine.Lines) {
	j.outputs, j.stored = j.outputSpace[:0], j.storedSpace[:0]
	for i, t := range j.results {
		part := j.z
		if last := len(part.Shape) - 1; len(j.results) > 1 {
			part.Data = unsafe.Add(part.Data, i*part.Strides[last]*part.DType.Size())
			part.Shape, part.Strides = part.Shape[:last], part.Strides[:last]
		}
		if j.rawState {
			part.DType = t
		}
		j.outputs, j.stored = append(j.outputs, l.Output("z", part, part.DType)), append(j.stored, part.DType)
	}
}
