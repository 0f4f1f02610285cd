// Package fuse runs a whole expression of array ops in few passes over memory. Intermediate values
// live only as blocks in cache, and elementwise results have the same bits as the separate ops give.
package fuse

import (
	"ndops/core"
	"ndops/core/ops"
	"ndops/native/kernel"
	"ndops/native/pool"
	"ndops/tad"
)

// The limits of a Program. One pass can also read and write no more than 32 arrays of several elements.
const (
	MaxInputs  = 128
	MaxSteps   = 256
	MaxOutputs = 16
)

// A Value names an array within a Program: its inputs count from 0, and the steps follow.
type Value int32

// A Step applies an op to earlier values.
type Step struct {
	Op     ops.Op
	Args   []Value
	Params []core.Number
	// Axes is a bit mask, not the number of a dimension: bit i stands for dimension i of a reduction or of a
	// transform along axes. So 1<<1 is dimension 1, 0b101 is dimensions 0 and 2, and 0 is none, which makes
	// each element a TAD of its own. tad.NewAxes makes the mask from a list.
	Axes tad.Axes
	// KeepDims leaves a reduction's axes in its shape, with length 1.
	KeepDims bool
	// DType, unless 0, is the type of the result: the target of ops.Astype, or a reduction's dtype.
	DType core.DType
}

// A Program is an expression as plain data. It fits inputs of any shapes and types that its ops take.
type Program struct {
	Inputs  int
	Steps   []Step
	Outputs []Value
}

// Add appends a step, and returns its value.
func (p *Program) Add(step Step) Value {
	p.Steps = append(p.Steps, step)
	return Value(p.Inputs + len(p.Steps) - 1)
}

// Apply appends an elementwise op that needs no parameters.
func (p *Program) Apply(op ops.Op, args ...Value) Value { return p.Add(Step{Op: op, Args: args}) }

// Run computes the outputs. Each must have its value's shape, and a type of its kind or a higher one.
// An output may overlap inputs, but not another output.
func (p *Program) Run(inputs, outputs []core.Array, options *core.Options) (err error) {
	_, err = p.RunForTicket(inputs, outputs, options)
	return err
}

// RunForTicket is Run, for a caller that will make the same small call again and again.
func (p *Program) RunForTicket(inputs, outputs []core.Array, options *core.Options) (_ Ticket, err error) {
	call := pool.Begin("fused", (*pool.Options)(options))
	defer call.End(&err)
	r := runners.Get()
	defer r.release()
	if done, err := r.recall(call, p, inputs, outputs); done {
		return Ticket(r.hash), err
	}
	if err := r.plan(call.ISA, p, inputs, outputs); err != nil {
		return 0, err
	}
	if err := r.run(call, 0); err != nil {
		return 0, err
	}
	r.keepScript()
	return Ticket(r.hash), nil
}

// Explain describes the passes that Run would make, a line for each.
func (p *Program) Explain(inputs, outputs []core.Array) (string, error) {
	r := runners.Get()
	defer r.release()
	if err := r.plan(kernel.Active(), p, inputs, outputs); err != nil {
		return "", err
	}
	return r.explain(), nil
}
