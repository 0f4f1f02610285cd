package fuse

import (
	"errors"

	"ndops/core/internal/engine"
	"ndops/native/op"
	"ndops/native/pool"
)

func (r *runner) run(call *pool.Call) (err error) {
	first := 0
	for ; first < len(r.passes) && r.passes[first].temporary && err == nil; first++ {
		err = r.runPass(call, first, true)
	}
	// The engine guards the inputs of one pass against its outputs. Before one pass writes where
	// another must still read, and before it writes at all if a later one may be refused, there is more to do.
	for i := range r.values {
		for _, out := range r.outputs {
			if v := &r.values[i]; v.step == nil && out.pass < len(r.passes)-1 && err == nil {
				v.Array, err = engine.Detach(call, v.Array, out.Array)
			}
		}
	}
	for i := first + 1; i < len(r.passes) && err == nil; i++ {
		if err = r.runPass(call, i, false); errors.Is(err, engine.ErrRehearsed) {
			err = nil
		}
	}
	for i := first; i < len(r.passes) && err == nil; i++ {
		err = r.runPass(call, i, true)
	}
	return err
}

// runPass builds the engine's program for a pass and runs it, or else only checks it.
func (r *runner) runPass(call *pool.Call, index int, forReal bool) error {
	p := engine.New(call)
	defer p.Release()
	if !forReal {
		p.Rehearse()
	}
	p.Compile()
	r.builds++
	pass := r.passes[index]
	v := &r.values[pass.value]
	var target engine.Array
	if pass.temporary {
		var err error
		if target, err = engine.Temporary(call, v.DType, v.Shape); err != nil {
			return err
		}
		defer func() { v.Array = target }()
	}
	maps := r.maps(pass.value)
	if pass.temporary {
		if maps = v.elementwise(); maps {
			p.Store("a temporary", r.compute(p, v), target)
		}
	}
	for _, out := range r.outputs {
		if out.pass == index && maps {
			p.Store("an output", r.build(p, out.value, false), out.Array)
		} else if out.pass == index {
			target = out.Array
		}
	}
	var space [3]engine.Value
	args := space[:0]
	if !maps {
		for _, arg := range v.step.Args {
			args = append(args, r.build(p, arg, false))
		}
	}
	switch {
	case maps:
		return p.Map()
	case v.op.Family == op.AlongAxes:
		return p.Along(&v.op, args[0], v.step.Axes, target)
	}
	return p.Reduce(&v.op, args, v.step.Axes, target)
}

// build adds a value to the pass, once. As an op's input, a lone element becomes a constant, which costs no operand.
func (r *runner) build(p *engine.Program, index Value, asInput bool) engine.Value {
	v := &r.values[index]
	switch {
	case v.stored && v.Len() == 1 && !asInput:
		return p.Load("a value", v.Array)
	case v.built == r.builds:
	case v.stored && v.Len() == 1:
		v.node = p.LoadConstant("a value", v.Array)
	case v.stored:
		v.node = p.Load("a value", v.Array)
	default:
		v.node = r.compute(p, v)
	}
	v.built = r.builds
	return v.node
}

func (r *runner) compute(p *engine.Program, v *value) engine.Value {
	var args [3]engine.Value
	for i, arg := range v.step.Args {
		// What an op merely passes on may end up in a fold, which cannot read a constant.
		args[i] = r.build(p, arg, !v.op.Is(op.Passes))
	}
	return p.Cast(p.Apply(&v.op, args[:len(v.step.Args)]...), v.DType)
}
