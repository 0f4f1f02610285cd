package fuse

import (
	"slices"

	"ndops/core"
	"ndops/core/internal/engine"
	"ndops/native/op"
	"ndops/native/status"
	"ndops/tad"
)

func errValue(format string, args ...any) error { return status.Errorf(status.Value, format, args...) }

// check validates the program, and works out the shape and the type of every value.
func (r *runner) check(p *Program, inputs, outputs []core.Array) error {
	switch {
	case p.Inputs > MaxInputs || len(p.Steps) > MaxSteps || len(p.Outputs) > MaxOutputs:
		return errValue("a fused program may have %d inputs, %d steps and %d outputs, not %d, %d and %d",
			MaxInputs, MaxSteps, MaxOutputs, p.Inputs, len(p.Steps), len(p.Outputs))
	case len(inputs) != p.Inputs || len(outputs) != len(p.Outputs):
		return errValue("the program has %d inputs and %d outputs, but got %d and %d", p.Inputs, len(p.Outputs), len(inputs), len(outputs))
	}
	clear(r.values)
	clear(r.outputs)
	r.values, r.outputs, r.inputs = r.valueSpace[:0], r.outputSpace[:0], p.Inputs
	for _, a := range inputs {
		view := engine.View(a)
		if err := view.CheckInput("an input"); err != nil {
			return err
		}
		r.values = append(r.values, value{Array: view, stored: true})
	}
	for i := range p.Steps {
		if err := r.checkStep(&p.Steps[i], r.shapeSpace[i][:0]); err != nil {
			return status.Errorf(status.Of(err), "step %d: %v", i, err)
		}
	}
	for i, a := range outputs {
		if err := r.checkOutput(p.Outputs[i], engine.View(a)); err != nil {
			return status.Errorf(status.Of(err), "output %d: %v", i, err)
		}
	}
	return nil
}

func (r *runner) checkValue(v Value) error {
	if v < 0 || int(v) >= len(r.values) {
		return errValue("value %d is neither an input nor an earlier step", v)
	}
	return nil
}

func (r *runner) checkStep(step *Step, shape []int) error {
	var paramSpace [engine.MaxParams + 1]op.Scalar
	params := paramSpace[:0]
	for _, param := range step.Params {
		t, bits := param.Bits()
		params = append(params, op.Scalar{Type: t, Bits: bits})
	}
	o, err := engine.Find(op.Number(step.Op), params)
	if err != nil {
		return err
	}
	if len(step.Args) != o.Family.Inputs() {
		return errValue("%s has %d inputs, not %d", o.Name, o.Family.Inputs(), len(step.Args))
	}
	var types [3]op.DType
	for i, arg := range step.Args {
		if err := r.checkValue(arg); err != nil {
			return err
		}
		var fits bool
		if shape, fits = tad.Broadcast(shape, r.values[arg].Shape); !fits {
			return errValue("the shapes %s and %s could not be broadcast together for %s", tad.Format(shape), tad.Format(r.values[arg].Shape), o.Name)
		}
		types[i] = r.values[arg].DType
	}
	signature, err := o.Resolve(types[:len(step.Args)]...)
	if err != nil {
		return err
	}
	v := value{step: step, op: o, compute: signature.Compute, Array: engine.Array{DType: signature.Result}}
	if err := engine.CheckShape(shape); err != nil {
		return err
	}
	v.reads = tad.Layout{Shape: shape}.Len()
	if step.DType != 0 {
		if !op.Valid(step.DType) || !o.Is(op.CastsFreely|op.Accumulates) && !op.SameKind(step.DType, v.DType) {
			return status.Errorf(status.Type, "%s cannot give %v from %v", o.Name, step.DType, signature.Common)
		}
		v.DType = step.DType
	}
	if v.Shape, err = v.resultShape(shape, signature); err != nil {
		return err
	}
	r.values = append(r.values, v)
	return nil
}

// resultShape turns the shape of a step's inputs into that of its result, in place.
func (v *value) resultShape(shape []int, signature engine.Signature) ([]int, error) {
	o, axes := &v.op, v.step.Axes
	switch reducer := o.Reducers[signature.Compute]; {
	case o.Is(op.Passes) && len(o.Params) > 0 || reducer != nil && reducer.Apply == nil && len(reducer.Results) > 1:
		return nil, errValue("%s cannot be fused", o.Name)
	case v.elementwise():
		return shape, nil
	case uint64(axes)>>len(shape) != 0:
		return nil, status.Errorf(status.Axis, "the axes %#b of %s are out of bounds for array of dimension %d", axes, o.Name, len(shape))
	case o.Family == op.AlongAxes:
		return shape, nil
	}
	kept := shape[:0]
	for dim, length := range shape {
		switch {
		case !axes.Has(dim):
			kept = append(kept, length)
		case length == 0 && o.Is(op.NeedsElements):
			return nil, errValue("%s of an empty slice has no value", o.Name)
		case v.step.KeepDims:
			kept = append(kept, 1)
		}
	}
	return kept, nil
}

func (r *runner) checkOutput(v Value, out engine.Array) error {
	if err := r.checkValue(v); err != nil {
		return err
	}
	switch result := &r.values[v]; {
	case out.CheckOutput("it") != nil:
		return out.CheckOutput("it")
	case !slices.Equal(out.Shape, result.Shape):
		return errValue("it has shape %s, but the result has shape %s", tad.Format(out.Shape), tad.Format(result.Shape))
	case !op.SameKind(out.DType, result.DType):
		return status.Errorf(status.Type, "cannot cast the result from %v to %v with casting rule 'same_kind'", result.DType, out.DType)
	case slices.ContainsFunc(r.outputs, func(other output) bool { return tad.MayOverlap(other.Region(), out.Region()) }):
		return errValue("it overlaps another output")
	}
	r.outputs = append(r.outputs, output{Array: out, value: v})
	return nil
}
