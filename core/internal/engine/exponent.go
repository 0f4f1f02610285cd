package engine

import (
	"unsafe"

	"ndops/core/ops"
	"ndops/native/op"
	"ndops/native/status"
	"ndops/tad"
)

// refuseNegative fails the program if a signed integer value is negative anywhere. It looks at once,
// in a pass of its own, so that nothing has been written when it fails.
func (p *Program) refuseNegative(v Value) {
	p.recording, p.tape = false, nil
	probe := New(p.call)
	defer probe.Release()
	least, err := Find(op.Number(ops.Min), nil)
	p.Fail(err)
	value := probe.adopt(p, v)
	if (tad.Layout{Shape: p.shape}).Len() == 0 {
		return
	}
	found := &probe.constants[maxNodes-1][0]
	p.Fail(probe.Reduce(&least, []Value{value}, tad.Axes(1<<len(probe.shape)-1), Array{Data: unsafe.Pointer(found), DType: op.Int64}))
	if int64(*found) < 0 {
		p.failf(status.Value, "integers to negative integer powers are not allowed, and the exponent reaches %d", int64(*found))
	}
}

// adopt copies the steps that lead to a value of another program.
func (p *Program) adopt(other *Program, v Value) Value {
	var needed [maxNodes]bool
	var copies [maxNodes]Value
	needed[v] = true
	for i := v; i >= 0; i-- {
		for _, arg := range other.nodes[i].args[:other.nodes[i].arity] {
			needed[arg] = needed[arg] || needed[i]
		}
	}
	for i, n := range other.nodes[:v+1] {
		if !needed[i] {
			continue
		}
		if n.kind == loadNode {
			copies[i] = p.Load("the exponent", other.operands[n.operand].Array)
			continue
		}
		for j, arg := range n.args[:n.arity] {
			n.args[j] = copies[arg]
		}
		copies[i] = p.add(n.kind, n.dtype, n.kernel, n.args[:n.arity]...)
		p.constants[copies[i]] = other.constants[i]
	}
	return copies[v]
}
