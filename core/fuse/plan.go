package fuse

import (
	"slices"

	"ndops/core"
	"ndops/core/internal/engine"
	"ndops/native/jit"
	"ndops/native/kernel"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/tad"
)

// A value is an input or the result of a step. Its Array has data only once it is stored.
type value struct {
	engine.Array
	step    *Step // nil for an input
	op      engine.Op
	compute op.DType
	reads   int // the elements that the step goes through
	uses    int
	// stored values get a pass of their own; the others are computed within each pass that needs them.
	stored bool
	// inspected marks a value that an op looks at while its pass is planned, as a power does at its exponent.
	inspected bool
	// node stands for the value in the pass that is being built, if built has that pass's number.
	// If inside has it, the pass computes the value, though it is stored.
	node          engine.Value
	built, inside int
}

func (v *value) elementwise() bool {
	return v.step != nil && (v.op.Family == op.Transform || v.op.Family == op.Binary || v.op.Family == op.Ternary)
}

type output struct {
	engine.Array
	value Value
}

// A pass is one walk over memory. It computes a value and, if that is elementwise, the outputs of its shape.
type pass struct {
	value   Value
	outputs uint64 // has a bit for each that it writes. With none, the result goes to scratch space, for later passes.
	// joined says that the pass shares its walk with the one before. See share.go.
	joined bool
	// private says that only those that share its walk need its result.
	private bool
}

func (p pass) temporary() bool { return p.outputs == 0 }

func (p pass) writes(output int) bool { return p.outputs>>output&1 != 0 }

// A runner holds the plan of one call. It is pooled, so that a call allocates nothing.
type runner struct {
	values    []value
	outputs   []output
	passes    []pass
	inputs    int
	compiling bool
	builds    int
	sharer
	splitter splitter
	recorder

	valueSpace  [maxValues]value
	shapeSpace  [MaxSteps][tad.MaxRank]int
	outputSpace [MaxOutputs]output
	passSpace   [MaxSteps + MaxOutputs]pass
}

const maxValues = MaxInputs + MaxSteps

var runners pool.Recycler[runner]

func (r *runner) release() {
	clear(r.values)
	clear(r.outputs)
	r.splitter.release()
	clear(r.arrays)
	r.values, r.outputs, r.script, r.novel = nil, nil, nil, false
	runners.Put(r)
}

// An elementwise value is stored, rather than computed again for each use, if a step broadcasts it
// to at least repeats times its size and it has at most smallValue elements.
const (
	repeats    = 4
	smallValue = 1 << 18
)

// plan checks the program and divides it into passes: first those that fill scratch space, so that
// whatever they can refuse is refused before an output changes.
func (r *runner) plan(isa kernel.ISA, p *Program, inputs, outputs []core.Array) error {
	if err := r.check(p, inputs, outputs); err != nil {
		return err
	}
	if r.compiling = jit.Available(isa); r.compiling && r.splitter.split(r) {
		if s := &r.splitter; r.check(&s.program, s.inputs, s.outputs) != nil {
			s.release()
			_ = r.check(p, inputs, outputs) // it has passed before
		}
	}
	r.chooseStored()
	r.passes = r.passSpace[:0]
	for i := r.inputs; i < len(r.values); i++ {
		if r.values[i].stored {
			r.passes = append(r.passes, pass{value: Value(i)})
		}
	}
	for i, out := range r.outputs {
		index := slices.IndexFunc(r.passes, func(other pass) bool {
			return !other.temporary() && r.maps(other.value) && r.maps(out.value) && slices.Equal(r.values[other.value].Shape, out.Shape)
		})
		if index < 0 {
			index, r.passes = len(r.passes), append(r.passes, pass{value: out.value})
		}
		r.passes[index].outputs |= 1 << i
	}
	// A pass that overwrites an input goes last, which spares a copy of that input.
	if last := len(r.passes) - 1; last > 0 {
		if i := slices.IndexFunc(r.passes[:last], r.overwrites); i >= 0 {
			r.passes[i], r.passes[last] = r.passes[last], r.passes[i]
		}
	}
	r.share()
	return nil
}

func (r *runner) chooseStored() {
	for _, out := range r.outputs {
		r.values[out.value].uses++
	}
	for i := len(r.values) - 1; i >= r.inputs; i-- {
		user := &r.values[i]
		if user.uses == 0 {
			continue
		}
		user.stored = user.stored || !user.elementwise()
		for place, arg := range user.step.Args {
			v := &r.values[arg]
			v.uses++
			if place == 1 && (user.op.Shortcuts != nil && v.Len() == 1 || user.op.Is(op.NaturalExponent) && op.KindOf(user.compute) == op.KindInt) {
				v.inspected = true
			}
			if v.Len() == 1 { // a compiled loop computes it once by itself
				v.stored = v.stored || v.inspected || !r.compiling
			} else {
				v.stored = v.stored || v.Len() <= min(smallValue, user.reads/repeats)
			}
		}
	}
	for _, out := range r.outputs {
		// A reduction that only an output needs is written straight there.
		if v := &r.values[out.value]; v.step != nil && v.uses == 1 && v.DType == out.DType && !v.op.Is(op.NeedsNumbers) {
			v.stored = false
		}
	}
}

// overwrites reports whether one of a pass's outputs is exactly an input.
func (r *runner) overwrites(p pass) bool {
	for i, out := range r.outputs {
		for j := 0; p.writes(i) && j < r.inputs; j++ {
			if tad.SameElements(r.values[j].Region(), out.Region()) {
				return true
			}
		}
	}
	return false
}

// maps reports whether a value reaches an output through an elementwise pass.
func (r *runner) maps(v Value) bool { return r.values[v].stored || r.values[v].elementwise() }

// folds reports whether a pass computes a reduction or a transform along axes.
func (r *runner) folds(p pass) bool {
	return !r.values[p.value].elementwise() && (p.temporary() || !r.values[p.value].stored)
}

// walk lists the passes that share a walk over memory, starting with a given one.
func (r *runner) walk(first int) []pass {
	end := first + 1
	for end < len(r.passes) && r.passes[end].joined {
		end++
	}
	return r.passes[first:end]
}
