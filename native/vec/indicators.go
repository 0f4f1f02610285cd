package vec

import "ndops/native/vec/ir"

// A formula hands a truth value to the next as an indicator, 1 or 0. Where both are in one kernel, the mask behind
// the indicator serves in its place.

// maskBehind is the mask of which v is the Indicator in U8.
func (v Value) maskBehind() (mask Value, found bool) {
	n := v.node
	if n.Op != ir.Select || n.Type != U8 || !n.Args[1].IsConst(1) || !n.Args[2].IsConst(0) || n.Args[0].Op == ir.Var {
		return Value{}, false
	}
	mask, _ = Value{n.Args[0].Type, v.in, n.Args[0]}.from(ir.Convert)
	return mask, true
}

// from is the value of which op has made v, or else v itself.
func (v Value) from(op ir.Op) (source Value, found bool) {
	if n := v.node; n.Op == op && n.Args[0].Op != ir.Var {
		return Value{n.Args[0].Type, v.in, n.Args[0]}, true
	}
	return v, false
}

// inverted is Not for a mask, which undoes an earlier one.
func (v Value) inverted() Value {
	if source, found := v.from(ir.Not); found {
		return source
	}
	return v.Not()
}

// overMasks finds a shorter way to the value of a step whose first argument is an indicator, or a resized mask.
func overMasks(step *ir.Node, args []Value) (v Value, found bool) {
	if args[0].IsMask() {
		switch mask, resized := args[0].from(ir.Convert); {
		case resized && step.Op == ir.Convert:
			return mask.resize(step.Type), true
		case step.Op == ir.Not:
			return mask.inverted().resize(step.Type), true
		}
		return Value{}, false
	}
	mask, found := args[0].maskBehind()
	switch op := step.Op; {
	case !found:
	case op == ir.Min && args[1].node.IsConst(1):
		return args[0], true
	case op == ir.NotEqual && args[1].node.IsConst(0):
		return mask.resize(step.Type), true
	case op == ir.Equal && args[1].node.IsConst(0):
		return mask.inverted().resize(step.Type), true
	case op == ir.Convert:
		return mask.Indicator(step.Type), true
	case op == ir.And || op == ir.Or || op == ir.Xor:
		if other, found := args[1].maskBehind(); found {
			return mask.bitwise(op, other).Indicator(U8), true
		}
	}
	return Value{}, false
}
