package fuse

import (
	"fmt"
	"slices"
	"strings"

	"ndops/core"
	"ndops/core/internal/engine"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/tad"
)

// A value is an input or the result of a step. Its Array has data only once it is stored.
type value struct {
	engine.Array
	step  *Step // nil for an input
	op    engine.Op
	reads int // the elements that the step goes through
	uses  int
	// stored values get a pass of their own; the others are computed within each pass that needs them.
	stored bool
	// node stands for the value in the pass that is being built, if built has that pass's number.
	node  engine.Value
	built int
}

func (v *value) elementwise() bool {
	return v.op.Family == op.Transform || v.op.Family == op.Binary || v.op.Family == op.Ternary
}

type output struct {
	engine.Array
	value Value
	pass  int // the index of the pass that writes it
}

// A pass is one walk over memory. It computes a value and, if that is elementwise, the outputs of its shape.
type pass struct {
	value     Value
	temporary bool // the result goes to scratch space, for later passes
}

// A runner holds the plan of one call. It is pooled, so that a call allocates nothing.
type runner struct {
	values  []value
	outputs []output
	passes  []pass
	builds  int

	valueSpace  [MaxInputs + MaxSteps]value
	shapeSpace  [MaxSteps][tad.MaxRank]int
	outputSpace [MaxOutputs]output
	passSpace   [MaxSteps + MaxOutputs]pass
}

var runners pool.Recycler[runner]

func (r *runner) release() {
	clear(r.values)
	clear(r.outputs)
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
func (r *runner) plan(p *Program, inputs, outputs []core.Array) error {
	if err := r.check(p, inputs, outputs); err != nil {
		return err
	}
	for _, out := range r.outputs {
		r.values[out.value].uses++
	}
	for i := len(r.values) - 1; i >= p.Inputs; i-- {
		user := &r.values[i]
		if user.uses == 0 {
			continue
		}
		user.stored = user.stored || !user.elementwise()
		for _, arg := range user.step.Args {
			v := &r.values[arg]
			v.uses++
			v.stored = v.stored || v.Len() <= min(smallValue, user.reads/repeats) || v.Len() == 1
		}
	}
	for _, out := range r.outputs {
		// A reduction that only an output needs is written straight there.
		if v := &r.values[out.value]; v.step != nil && v.uses == 1 && v.DType == out.DType && !v.op.Is(op.NeedsNumbers) {
			v.stored = false
		}
	}
	r.passes = r.passSpace[:0]
	for i := p.Inputs; i < len(r.values); i++ {
		if r.values[i].stored {
			r.passes = append(r.passes, pass{Value(i), true})
		}
	}
	for i := range r.outputs {
		out := &r.outputs[i]
		out.pass = slices.IndexFunc(r.passes, func(other pass) bool {
			return !other.temporary && r.maps(other.value) && r.maps(out.value) && slices.Equal(r.values[other.value].Shape, out.Shape)
		})
		if out.pass < 0 {
			out.pass, r.passes = len(r.passes), append(r.passes, pass{value: out.value})
		}
	}
	r.writeInPlaceLast(r.values[:p.Inputs])
	return nil
}

// writeInPlaceLast moves a pass that overwrites an input to the end, which spares a copy of that input.
func (r *runner) writeInPlaceLast(inputs []value) {
	last := len(r.passes) - 1
	for _, out := range r.outputs {
		for i := range inputs {
			if out.pass == last || !tad.SameElements(inputs[i].Region(), out.Region()) {
				continue
			}
			r.passes[out.pass], r.passes[last] = r.passes[last], r.passes[out.pass]
			for j := range r.outputs {
				switch other := &r.outputs[j]; other.pass {
				case out.pass:
					other.pass = last
				case last:
					other.pass = out.pass
				}
			}
			return
		}
	}
}

// maps reports whether a value reaches an output through an elementwise pass.
func (r *runner) maps(v Value) bool { return r.values[v].stored || r.values[v].elementwise() }

func (r *runner) explain() string {
	var text strings.Builder
	for i, pass := range r.passes {
		var steps, sources, targets []string
		seen := map[Value]bool{}
		var visit func(v Value, own bool)
		visit = func(v Value, own bool) {
			if value := &r.values[v]; !seen[v] && value.stored && !own {
				sources = append(sources, r.name(v)+" "+value.Array.String())
			} else if !seen[v] {
				for _, arg := range value.step.Args {
					visit(arg, false)
				}
				steps = append(steps, value.describe())
			}
			seen[v] = true
		}
		if pass.temporary {
			visit(pass.value, true)
			targets = append(targets, r.name(pass.value)+" "+r.values[pass.value].Array.String())
		}
		for j, out := range r.outputs {
			if out.pass == i {
				visit(out.value, false)
				targets = append(targets, fmt.Sprintf("out%d %v", j, out.Array))
			}
		}
		if steps == nil {
			steps = []string{"copy"}
		}
		fmt.Fprintf(&text, "pass %d: %s -> %s -> %s\n", i+1, strings.Join(sources, ", "), strings.Join(steps, ", "), strings.Join(targets, ", "))
	}
	return text.String()
}

func (r *runner) name(v Value) string {
	if r.values[v].step == nil {
		return fmt.Sprint("in", v)
	}
	return fmt.Sprint("t", 1+slices.Index(r.passes, pass{v, true}))
}

func (v *value) describe() string {
	if v.elementwise() {
		return v.op.Name
	}
	var dims []int
	for dim := range tad.MaxRank {
		if v.step.Axes.Has(dim) {
			dims = append(dims, dim)
		}
	}
	return v.op.Name + " along " + tad.Format(dims)
}
