package engine

import (
	"math"
	"unsafe"

	"ndops/native/jit"
	"ndops/native/kernel"
	"ndops/native/kernel/generated/array"
	"ndops/native/op"
	"ndops/native/status"
)

// MaxParams bounds the parameters of an op.
const MaxParams = 3

// An Op is an op of the catalogue, with all its parameters.
type Op struct {
	*op.Info
	params [MaxParams]op.Scalar
}

// Find looks an op up by number, and fills in the parameters that are left out.
func Find(number op.Number, params []op.Scalar) (Op, error) {
	if number < 0 || int(number) >= len(array.Ops) || array.Ops[number] == nil {
		return Op{}, status.Errorf(status.Value, "there is no op number %d", number)
	}
	o := Op{Info: array.Ops[number]}
	if len(params) > len(o.Params) {
		return o, status.Errorf(status.Value, "%s takes %d parameters, not %d", o.Name, len(o.Params), len(params))
	}
	for i, param := range o.Params {
		switch {
		case i >= len(params) && param.Required:
			return o, status.Errorf(status.Value, "%s needs its parameter %s", o.Name, param.Name)
		case i >= len(params):
			o.params[i] = param.Value()
		case param.Positive && !(params[i].Float() > 0):
			return o, status.Errorf(status.Value, "the parameter %s of %s must be positive, not %v", param.Name, o.Name, params[i])
		default:
			o.params[i] = params[i]
		}
	}
	return o, nil
}

// Param is one of the op's parameters.
func (o *Op) Param(i int) op.Scalar { return o.params[i] }

// A Signature is the types of one use of an op.
type Signature struct {
	// Common is the promoted type of the inputs, and Compute the one that kernels get.
	Common, Compute, Result op.DType
}

// Resolve applies the op's type rule to the types of its inputs.
func (o *Op) Resolve(inputs ...op.DType) (Signature, error) {
	switch {
	case o.Is(op.Logical) || o.Is(tests) && !o.Is(op.Selects):
		inputs = []op.DType{op.Bool}
	case o.Is(op.Passes):
		inputs = inputs[len(inputs)-1:]
	case o.Is(op.Selects) && !o.Is(tests):
		inputs = inputs[1:]
	case o.Is(op.TakesExponent) && op.KindOf(inputs[1]) >= op.KindFloat:
		return Signature{}, status.Errorf(status.Type, "%s needs an exponent of an integer dtype, not %v", o.Name, inputs[1])
	case o.Is(op.TakesExponent):
		inputs = inputs[:1]
	}
	s := Signature{Common: op.Promote(inputs...)}
	if o.Types.Bool == op.ToSmallestFloat {
		// A float that holds each of two integers need not hold their common type.
		s.Common = op.Promote(inputs[0], inputs[len(inputs)-1], max(op.Float16, s.Common))
	}
	if s.Compute, s.Result = o.Types.Resolve(s.Common); s.Compute == 0 {
		return s, status.Errorf(status.Type, "%s does not support dtype %v", o.Name, s.Common)
	}
	if op.KindOf(s.Compute) >= op.KindFloat || len(o.Params) == 0 || o.Is(op.Passes|tests) || o.Kernels[s.Compute] == nil {
		return s, nil
	}
	// Where an elementwise op keeps integers, its parameters count like Python numbers.
	params := o.params[:len(o.Params)]
	for _, param := range params {
		s.Common = param.Meet(s.Common)
	}
	for i, param := range params {
		if param.Fits(s.Common) {
			continue
		}
		if o.Types.Outcome != op.Truth {
			return s, status.Errorf(status.Overflow, "the parameter %s of %s, %v, is out of bounds for %v", o.Params[i].Name, o.Name, param, s.Common)
		}
		s.Common = op.Promote(s.Common, param.Type)
	}
	s.Compute, s.Result = o.Types.Resolve(s.Common)
	return s, nil
}

const tests = op.TestsFirst | op.TestsLast

// resolve is Resolve for values of the program. It reports whether all is well.
func (p *Program) resolve(o *Op, inputs []Value) (Signature, bool) {
	if p.err != nil {
		return Signature{}, false
	}
	var types [kernel.MaxData]op.DType
	for i, v := range inputs {
		types[i] = p.DType(v)
	}
	s, err := o.Resolve(types[:len(inputs)]...)
	p.Fail(err)
	return s, err == nil
}

// Weak is the number s as it meets an array of type t in the op: in that type if it is of the same kind.
func (p *Program) Weak(o *Op, s op.Scalar, t op.DType) Value {
	if p.err != nil {
		return 0
	}
	if o.Is(op.Logical) {
		return p.constant(s, op.Bool) // in t, a tiny number might round to false
	}
	if o.Is(op.TakesExponent) {
		return p.constant(s, s.Type)
	}
	if o.Types.Float == op.ToFloat64 {
		t = op.Promote(t, op.Float64)
	}
	if t = s.Meet(t); !s.Fits(t) {
		// A comparison or a true division has an answer all the same.
		switch _, result := o.Types.Resolve(t); {
		case op.KindOf(result) == op.KindBool:
			t = s.Type
		case op.KindOf(result) == op.KindFloat:
			t = result
		default:
			p.failf(status.Overflow, "the integer %v is out of bounds for %v", s, t)
		}
	}
	return p.constant(s, t)
}

// test applies the condition in an op's parameters to a value.
func (p *Program) test(o *Op, v Value) Value {
	number := o.params[0]
	if number.Type == op.Float64 || number.Bits >= uint64(len(array.Ops)) || array.Ops[number.Bits] == nil || !array.Ops[number.Bits].Is(op.Condition) {
		p.failf(status.Value, "op number %v is not a condition", number)
		return 0
	}
	condition := Op{Info: array.Ops[number.Bits], params: [MaxParams]op.Scalar{o.params[2]}}
	if condition.Family == op.Transform {
		return p.Apply(&condition, v)
	}
	return p.Apply(&condition, v, p.Weak(&condition, o.params[1], p.DType(v)))
}

// Apply is the result of an elementwise op, in NumPy's result type.
func (p *Program) Apply(o *Op, inputs ...Value) Value {
	s, ok := p.resolve(o, inputs)
	if !ok {
		return 0
	}
	var space [3 + MaxParams]Value
	args, params := space[:0], o.params[:len(o.Params)]
	switch {
	case o.Is(op.Passes):
		return inputs[len(inputs)-1]
	case o.Is(op.TestsFirst):
		args, params = append(args, p.test(o, inputs[0])), nil
	case o.Is(op.TestsLast):
		args, params = append(args, p.test(o, inputs[len(inputs)-1])), nil
	case o.Is(op.Selects):
		args, inputs = append(args, p.Cast(inputs[0], op.Bool)), inputs[1:]
	case o.Is(op.Compares) && s.Common == op.Float64 && p.isInteger(inputs[0]) && p.isInteger(inputs[1]):
		return p.compareMixed(o, inputs[0], inputs[1])
	case o.Is(op.NaturalExponent) && op.KindOf(s.Compute) == op.KindInt && op.KindOf(p.DType(inputs[1])) == op.KindInt:
		p.refuseNegative(inputs[1])
	}
	if transform := p.shortcut(o, inputs, s.Compute); transform != nil {
		o, inputs = &Op{Info: transform}, inputs[:1]
	}
	if s.Compute == op.Float32 && o.Kernels[s.Common] != nil && op.KindOf(s.Common) == op.KindFloat {
		s.Compute = s.Common // a kernel that reads half floats as they are
	}
	for _, v := range inputs {
		args = append(args, p.Cast(v, s.Compute))
	}
	for _, param := range params {
		args = append(args, p.constant(param, s.Compute))
	}
	p.cost += o.Cost
	result := p.add(kernelNode, o.Types.Outcome.Of(s.Compute), o.Kernels[s.Compute], args...)
	if p.err == nil {
		n := &p.nodes[result]
		if n.op, n.formula = o.Info, jit.Map; o.Is(op.Componentwise) {
			n.ofParts = o.Kernels[op.Real(s.Compute)]
		}
	}
	return p.Cast(result, s.Result)
}

// shortcut finds the transform that does what a binary op does with the scalar that it has been given, or nil.
func (p *Program) shortcut(o *Op, inputs []Value, compute op.DType) *op.Info {
	if o.Shortcuts == nil || p.err != nil || op.KindOf(p.DType(inputs[1])) == op.KindComplex {
		return nil
	}
	n, address := &p.nodes[inputs[1]], uintptr(unsafe.Pointer(&p.constants[inputs[1]]))
	if n.kind == loadNode && p.operands[n.operand].Len() == 1 {
		address = uintptr(p.operands[n.operand].Data)
	} else if n.kind != constantNode {
		return nil
	}
	p.noteInspected(n)
	p.tapeInspection(n)
	scalar := (*float64)(unsafe.Pointer(&p.word))
	if n.dtype == op.Float64 {
		scalar = (*float64)(kernel.Pointer(address))
	} else {
		convert(p.call.ISA, &p.args, op.Float64, uintptr(unsafe.Pointer(scalar)), n.dtype, address, 1)
	}
	if op.KindOf(compute) == op.KindComplex && *scalar != math.Trunc(*scalar) {
		return nil // the bits of a complex power are frozen, and a root has others
	}
	for _, shortcut := range o.Shortcuts {
		if transform := array.Ops[shortcut.Transform]; shortcut.Scalar == *scalar && transform.Kernels[compute] != nil {
			return transform
		}
	}
	return nil
}

func (p *Program) isInteger(v Value) bool { return op.KindOf(p.DType(v)) < op.KindFloat }

// compareMixed compares a signed integer with a uint64, which no one type holds, by the sign of their difference.
func (p *Program) compareMixed(o *Op, x, y Value) Value {
	zero := p.constant(op.Scalar{Type: op.Int64}, op.Int64)
	if p.DType(y) == op.Uint64 {
		return p.Apply(o, p.add(kernelNode, op.Int64, &array.Order, p.Cast(x, op.Int64), y), zero)
	}
	return p.Apply(o, zero, p.add(kernelNode, op.Int64, &array.Order, p.Cast(y, op.Int64), x))
}

// Fill is the value that an op which passes its parameter stores in an array of type t.
func (p *Program) Fill(o *Op, t op.DType) Value {
	s := o.params[0]
	if kind := op.KindOf(t); kind == op.KindInt || kind == op.KindUint {
		if whole := math.Trunc(s.Float()); s.Type == op.Float64 && whole >= -0x1p63 && whole < 0x1p63 {
			s = op.Scalar{Type: op.Int64, Bits: uint64(int64(whole))}
		} else if s.Type == op.Float64 && whole > 0 && whole < 0x1p64 {
			s = op.Scalar{Type: op.Uint64, Bits: uint64(whole)}
		}
		if s.Type == op.Float64 || !s.Fits(t) {
			p.failf(status.Overflow, "the value %v is out of bounds for %v", s, t)
		}
	}
	return p.constant(s, t)
}
