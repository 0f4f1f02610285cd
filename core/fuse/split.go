package fuse

import (
	"fmt"
	"unsafe"

	"ndops/core"
	"ndops/core/internal/engine"
	"ndops/core/ops"
	"ndops/native/op"
	"ndops/tad"
)

// People keep coordinates along a last axis, and then take all pairs: (x[:, None] - x).square().sum(-1). Rows of three
// would waste most of a vector. So such a program is rewritten with a value for each coordinate, a part, in place of
// that axis. The reduction along it becomes a few elementwise steps, which join the chain around them.

const (
	// mostParts is the longest axis that is split.
	mostParts = 4
	// Splitting pays if the reduction reads splitElements, and splitRepeats times as many as any array that has to be split.
	splitElements, splitRepeats = 4096, 16
	// splitArrays keeps every pass of the new program within the engine's limits.
	splitArrays = 30
)

// A splitter rewrites a runner's checked program.
type splitter struct {
	program         Program
	inputs, outputs []core.Array
	// sources has the old number and the part of each new input, and then of each new output.
	sources []source

	old    *runner
	count  int // of the parts
	limit  int // on the elements of an array that is split
	failed bool
	// parts and wholes hold the new values of each old one, or none. Until the end, a new input i is the value ^i.
	parts  [maxValues][mostParts]Value
	wholes [maxValues]Value

	steps      [MaxSteps]Step
	args       [MaxSteps][3]Value
	results    [MaxOutputs]Value
	numbers    [2]float64 // 0 and the count
	numberRefs [2]Value
}

type source struct{ array, part int }

const none, whole = Value(maxValues), -1

func (s *splitter) release() {
	clear(s.inputs)
	clear(s.outputs)
	clear(s.program.Steps)
	s.inputs, s.outputs, s.sources, s.program, s.old = s.inputs[:0], s.outputs[:0], s.sources[:0], Program{}, nil
}

// splits reports whether a step is a reduction along a last axis that can be written out, and gives that axis' length.
func (s *splitter) splits(v *value) (count int, can bool) {
	if v.step == nil || v.elementwise() || len(v.step.Args) != 1 {
		return 0, false
	}
	arg := &s.old.values[v.step.Args[0]]
	last := len(arg.Shape) - 1
	if last < 0 || v.step.Axes != 1<<last || arg.DType != v.DType || arg.DType != op.Float32 && arg.DType != op.Float64 {
		return 0, false
	}
	o := v.step.Op
	return arg.Shape[last], o == ops.Sum || o == ops.Mean || o == ops.Max || o == ops.Min || o == ops.Norm2 && arg.DType == op.Float32
}

// split reports whether it has rewritten the program.
func (s *splitter) split(r *runner) bool {
	s.old, s.count = r, 0
	for i := r.inputs; i < len(r.values); i++ {
		if count, can := s.splits(&r.values[i]); can && count > 1 && count <= mostParts && r.values[i].reads >= splitElements {
			s.count, s.limit = count, r.values[i].reads/splitRepeats
			break
		}
	}
	if s.count == 0 {
		return false
	}
	s.failed, s.program, s.numbers, s.numberRefs = false, Program{Steps: s.steps[:0], Outputs: s.results[:0]}, [2]float64{0, float64(s.count)}, [2]Value{none, none}
	for i := range r.values {
		s.parts[i][0], s.wholes[i] = none, none
	}
	var written [MaxOutputs]source
	for i, out := range r.outputs {
		write := func(v Value, part int) {
			if s.failed = s.failed || len(s.outputs) == MaxOutputs; !s.failed {
				written[len(s.outputs)] = source{i, part}
				s.program.Outputs, s.outputs = append(s.program.Outputs, v), append(s.outputs, s.view(out.Array, part))
			}
		}
		if length := lastLength(out.Shape); len(out.Shape) > 0 && (length == s.count || length == 1) {
			for part, v := range s.partsOf(out.value)[:length] {
				write(v, part)
			}
		} else {
			write(s.wholeOf(out.value), whole)
		}
	}
	if s.failed || s.arrays() > splitArrays {
		s.release()
		return false
	}
	s.sources = append(s.sources, written[:len(s.outputs)]...)
	s.renumber()
	return true
}

// arrays bounds those that one pass may come to read and write: the arrays of several elements, and the reductions.
func (s *splitter) arrays() int {
	count := len(s.outputs)
	for _, a := range s.inputs {
		count += min(a.Len()-1, 1)
	}
	for i := s.old.inputs; i < len(s.old.values); i++ {
		if v := &s.old.values[i]; v.Len() > 1 && v.Len() <= smallValue && v.Len()*repeats <= s.limit*splitRepeats {
			count += min(lastLength(v.Shape), s.count)
		}
	}
	return count
}

func lastLength(shape []int) int {
	if len(shape) == 0 {
		return 1
	}
	return shape[len(shape)-1]
}

// renumber puts the inputs first.
func (s *splitter) renumber() {
	s.program.Inputs = len(s.inputs)
	renumber := func(values []Value) {
		for i, v := range values {
			if values[i] = v + Value(len(s.inputs)); v < 0 {
				values[i] = ^v
			}
		}
	}
	renumber(s.program.Outputs)
	for _, step := range s.program.Steps {
		renumber(step.Args)
	}
}

// view is an array, or one part of it, which lacks the last axis.
func (s *splitter) view(a engine.Array, part int) core.Array {
	if last := len(a.Shape) - 1; part != whole {
		s.failed = s.failed || a.Shape[last] > 1 && a.Len() > s.limit || a.Len() == 0
		if !s.failed {
			a.Data = unsafe.Add(a.Data, part*a.Strides[last]*a.DType.Size())
		}
		a.Layout = tad.Layout{Shape: a.Shape[:last], Strides: a.Strides[:last]}
	}
	view, err := core.FromPointer(a.Data, a.DType, a.Layout)
	s.failed = s.failed || err != nil
	return view
}

func (s *splitter) input(a core.Array, from source) Value {
	s.inputs, s.sources = append(s.inputs, a), append(s.sources, from)
	return ^Value(len(s.inputs) - 1)
}

// number is an input that holds one of the numbers.
func (s *splitter) number(index int) Value {
	if s.numberRefs[index] == none {
		s.numberRefs[index] = s.input(s.view(engine.Array{Data: unsafe.Pointer(&s.numbers[index]), DType: op.Float64}, whole), source{-1, index})
	}
	return s.numberRefs[index]
}

// add appends a step like the given one, with other arguments.
func (s *splitter) add(like Step, args ...Value) Value {
	index := len(s.program.Steps)
	if s.failed = s.failed || index == MaxSteps; s.failed {
		return 0
	}
	like.Args = append(s.args[index][:0], args...)
	s.program.Steps = append(s.program.Steps, like)
	return Value(index)
}

// wholeOf is a value as it was.
func (s *splitter) wholeOf(index Value) Value {
	v := &s.old.values[index]
	switch count, can := s.splits(v); {
	case s.wholes[index] != none:
	case v.step == nil:
		s.wholes[index] = s.input(s.view(v.Array, whole), source{int(index), whole})
	case can && count == s.count && !v.step.KeepDims:
		s.wholes[index] = s.writeOut(v)
	default:
		var args [3]Value
		for i, arg := range v.step.Args {
			args[i] = s.wholeOf(arg)
		}
		// What keeps the short axis would have the work done twice.
		s.failed = s.failed || lastLength(v.Shape) == s.count && v.Len() > s.limit
		s.wholes[index] = s.add(*v.step, args[:len(v.step.Args)]...)
	}
	return s.wholes[index]
}

// partsOf is a value at each index of its last axis, and without that axis. If it repeats along it, its parts are all one.
func (s *splitter) partsOf(index Value) *[mostParts]Value {
	v, parts := &s.old.values[index], &s.parts[index]
	if parts[0] != none {
		return parts
	}
	length := lastLength(v.Shape)
	count, can := s.splits(v)
	var space [tad.MaxRank]int
	switch {
	case len(v.Shape) == 0:
		parts[0] = s.wholeOf(index)
	case v.step == nil:
		for part := range length {
			parts[part] = s.input(s.view(v.Array, part), source{int(index), part})
			if length > 1 { // as a step, it gets a contiguous copy of its own
				parts[part] = s.add(Step{Op: ops.Astype}, parts[part])
			}
		}
	case can && count == s.count && v.step.KeepDims:
		parts[0] = s.writeOut(v)
	case !v.elementwise() && v.step.Axes.Has(len(s.old.extent(v, space[:0]))-1):
		s.failed, parts[0] = true, 0
	default:
		for part := range length {
			var args [3]Value
			for i, arg := range v.step.Args {
				args[i] = s.partsOf(arg)[part]
			}
			parts[part] = s.add(*v.step, args[:len(v.step.Args)]...)
		}
	}
	for part := length; part < mostParts; part++ {
		parts[part] = parts[0]
	}
	return parts
}

// writeOut is a reduction as steps on the parts of its argument. Like the reduction, it adds in float64, from 0.
func (s *splitter) writeOut(v *value) Value {
	apply := func(o ops.Op, args ...Value) Value { return s.add(Step{Op: o}, args...) }
	parts := s.partsOf(v.step.Args[0])[:s.count]
	if o := v.step.Op; o == ops.Max || o == ops.Min {
		best := parts[0]
		for _, part := range parts[1:] {
			if o == ops.Max {
				best = apply(ops.Maximum, best, part)
			} else {
				best = apply(ops.Minimum, best, part)
			}
		}
		return best
	}
	total := s.number(0)
	for _, part := range parts {
		if part = s.add(Step{Op: ops.Astype, DType: op.Float64}, part); v.step.Op == ops.Norm2 {
			part = apply(ops.Square, part)
		}
		total = apply(ops.Add, total, part)
	}
	switch v.step.Op {
	case ops.Mean:
		total = apply(ops.Divide, total, s.number(1))
	case ops.Norm2:
		total = apply(ops.Sqrt, total)
	}
	return s.add(Step{Op: ops.Astype, DType: v.DType}, total)
}

// name gives the old number of one of the sources, for Explain.
func (s *splitter) name(index, plain int) string {
	switch {
	case len(s.sources) == 0:
		return fmt.Sprint(plain)
	case s.sources[index].array < 0:
		return fmt.Sprintf("(%v)", s.numbers[s.sources[index].part])
	case s.sources[index].part == whole:
		return fmt.Sprint(s.sources[index].array)
	}
	return fmt.Sprintf("%d[..., %d]", s.sources[index].array, s.sources[index].part)
}

func (s *splitter) inputName(i int) string  { return s.name(i, i) }
func (s *splitter) outputName(i int) string { return s.name(len(s.inputs)+i, i) }
