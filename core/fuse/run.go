package fuse

import (
	"errors"
	"slices"

	"ndops/core/internal/engine"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/tad"
)

// run carries out the passes from one on.
func (r *runner) run(call *pool.Call, first int) error {
	for guarded := false; first < len(r.passes); first += len(r.walk(first)) {
		walk := r.walk(first)
		if !walk[len(walk)-1].temporary() && !guarded {
			if err := r.guard(call, first); err != nil {
				return err
			}
			guarded = true
		}
		if len(walk) == 1 {
			if err := r.runPass(call, walk[0], true); err != nil {
				return err
			}
			continue
		}
		r.script = nil
		if err := r.runShared(call, walk); errors.Is(err, engine.ErrApart) {
			for i := range walk {
				walk[i].joined, walk[i].private = false, false
			}
			return r.run(call, first)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// guard comes before the first walk that writes an output. The engine guards the inputs of one walk against its outputs.
// Before one writes where another must still read, and before it writes at all if a later one may be refused, there is more to do.
func (r *runner) guard(call *pool.Call, first int) (err error) {
	last := len(r.passes) - 1
	for r.passes[last].joined {
		last--
	}
	for _, p := range r.passes[first:last] {
		for i, out := range r.outputs {
			for j := 0; p.writes(i) && j < r.inputs && err == nil; j++ {
				v := &r.values[j]
				if tad.MayOverlap(v.Region(), out.Region()) {
					v.Array, err = engine.Detach(call, v.Array, out.Array)
					r.script = nil
				}
			}
		}
	}
	for i := first + len(r.walk(first)); i < len(r.passes) && err == nil; i++ {
		if err = r.runPass(call, r.passes[i], false); errors.Is(err, engine.ErrRehearsed) {
			err = nil
		}
	}
	return err
}

func (r *runner) newProgram(call *pool.Call) *engine.Program {
	p := engine.New(call)
	if !r.novel {
		p.Compile()
	}
	r.builds++
	return p
}

// target is the array for a pass that has one result: its output, or new scratch space.
func (r *runner) target(call *pool.Call, pass pass) (target engine.Array, err error) {
	for i, out := range r.outputs {
		if pass.writes(i) {
			return out.Array, nil
		}
	}
	v := &r.values[pass.value]
	if v.Data == nil {
		if target, err = engine.Temporary(call, v.DType, v.Shape); err == nil {
			v.Array = target
		}
	}
	return v.Array, err
}

// runPass builds the engine's program for a pass and runs it, or else only checks it.
func (r *runner) runPass(call *pool.Call, pass pass, forReal bool) error {
	p := r.newProgram(call)
	defer p.Release()
	if !forReal {
		p.Rehearse()
	} else if r.script != nil {
		p.Record()
	}
	v := &r.values[pass.value]
	target, err := r.target(call, pass)
	if err != nil {
		return err
	}
	if r.folds(pass) {
		args := r.buildInputs(p, v)
		if r.script = nil; v.op.Family == op.AlongAxes {
			return p.Along(&v.op, args[0], v.step.Axes, target)
		}
		return p.Reduce(&v.op, args[:len(v.step.Args)], v.step.Axes, target)
	}
	if pass.temporary() {
		p.Store("a temporary", r.compute(p, v), target)
		p.OriginOfOutput(r.numberOf(pass.value))
	}
	for i, out := range r.outputs {
		if pass.writes(i) {
			p.Store("an output", r.build(p, out.value, false), out.Array)
			p.OriginOfOutput(r.inputs + i)
		}
	}
	if err = p.Map(); err == nil && r.script != nil {
		r.addStroke(p.Stroke())
	}
	return err
}

// runShared runs passes that share a walk. If they cannot, it returns engine.ErrApart and has written nothing.
func (r *runner) runShared(call *pool.Call, walk []pass) error {
	if !slices.ContainsFunc(walk, func(p pass) bool { return !r.isIndependent(p, walk) }) {
		return r.runBundle(call, walk)
	}
	p := r.newProgram(call)
	defer p.Release()
	axes, reads := r.values[walk[0].value].step.Axes, r.values[walk[0].value].reads
	store := func(index Value, to engine.Array) {
		v := r.build(p, index, false)
		if to.Len() == reads {
			p.Store("an output", v, to)
			return
		}
		if value := &r.values[index]; value.inside == r.builds && !value.elementwise() || !r.maps(index) {
			to.Layout = p.Spread("an output", to.Layout, ^axes)
		}
		p.StorePerTAD(v, to)
	}
	for _, pass := range walk {
		if pass.temporary() {
			r.values[pass.value].inside = r.builds
			r.build(p, pass.value, false)
		}
		if pass.temporary() && !pass.private {
			target, err := r.target(call, pass)
			if err != nil {
				return err
			}
			store(pass.value, target)
		}
		for i, out := range r.outputs {
			if pass.writes(i) {
				store(out.value, out.Array)
			}
		}
	}
	if p.Err() != nil {
		return engine.ErrApart // one by one, the passes may keep within the limits, or else will fail in the same way
	}
	return p.Slices(axes)
}

// isIndependent reports whether a pass is a reduction that can be bundled, and that needs no other of its walk.
func (r *runner) isIndependent(p pass, walk []pass) bool {
	v := &r.values[p.value]
	return r.folds(p) && v.op.CanBundle(v.compute) && !slices.ContainsFunc(walk, func(other pass) bool { return r.reach[p.value].has(other.value) })
}

func (r *runner) runBundle(call *pool.Call, walk []pass) error {
	p := r.newProgram(call)
	defer p.Release()
	var members [engine.MaxShared]engine.Member
	for i, pass := range walk {
		v := &r.values[pass.value]
		target, err := r.target(call, pass)
		if err != nil {
			return err
		}
		members[i] = engine.Member{Op: &v.op, Inputs: r.buildInputs(p, v), Out: target}
	}
	if p.Err() != nil {
		return engine.ErrApart
	}
	return p.ReduceAll(members[:len(walk)], r.values[walk[0].value].step.Axes)
}

// build adds a value to the pass, once. As an op's input, a lone element becomes a constant, which costs no operand.
func (r *runner) build(p *engine.Program, index Value, asInput bool) engine.Value {
	v := &r.values[index]
	switch stored := v.stored && v.inside != r.builds; {
	case stored && v.Len() == 1 && !asInput:
		return r.load(p, index, p.Load("a value", v.Array))
	case v.built == r.builds:
	case stored && v.Len() == 1:
		v.node = r.load(p, index, p.LoadConstant("a value", v.Array))
	case stored:
		v.node = r.load(p, index, p.Load("a value", v.Array))
	default:
		v.node = r.compute(p, v)
	}
	v.built = r.builds
	return v.node
}

// load tells a script where a node comes from.
func (r *runner) load(p *engine.Program, index Value, node engine.Value) engine.Value {
	p.Origin(node, r.numberOf(index))
	return node
}

// buildInputs adds the arguments of a step. A fold cannot read a constant, and what an op merely passes on may end up in one.
func (r *runner) buildInputs(p *engine.Program, v *value) (args [3]engine.Value) {
	for i, arg := range v.step.Args {
		args[i] = r.build(p, arg, v.elementwise() && !v.op.Is(op.Passes))
	}
	return args
}

func (r *runner) compute(p *engine.Program, v *value) engine.Value {
	inputs := r.buildInputs(p, v)
	args := inputs[:len(v.step.Args)]
	if !v.elementwise() {
		return p.Fold(&v.op, args, v.DType)
	}
	return p.Cast(p.Apply(&v.op, args...), v.DType)
}
