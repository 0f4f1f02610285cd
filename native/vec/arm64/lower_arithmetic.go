package arm64

import (
	"math"

	"ndops/native/vec/ir"
)

// multipliers finds the broadcasts that serve only as a factor of sums of products. Those instructions can spread
// a lane themselves, and a plain load leaves the vector pipes to them.
func multipliers(f *ir.Function) map[*ir.Node]bool {
	only := map[*ir.Node]bool{}
	ir.Walk(f.Body, func(n *ir.Node) {
		only[n] = n.Op == ir.Load && n.Count == 1 && n.Type.Kind == ir.Float
		for i, a := range n.Args {
			only[a] = only[a] && n.Op == ir.AddProduct && i < 2 && (i == 0 || !only[n.Args[0]])
		}
	})
	return only
}

// plain holds the instructions for an op on floats, on signed and on unsigned integers.
var plain = map[ir.Op][3]string{
	ir.Add: {"fadd", "add", "add"}, ir.Sub: {"fsub", "sub", "sub"}, ir.Mul: {"fmul", "mul", "mul"}, ir.Div: {"fdiv"},
	ir.Min: {"", "smin", "umin"}, ir.Max: {"", "smax", "umax"}, ir.Equal: {"fcmeq", "cmeq", "cmeq"},
	ir.Sqrt: {"fsqrt"}, ir.Round: {"frintn"}, ir.Floor: {"frintm"}, ir.Ceil: {"frintp"}, ir.Trunc: {"frintz"},
	// These ask whether the first is greater.
	ir.Less: {"fcmgt", "cmgt", "cmhi"}, ir.LessEqual: {"fcmge", "cmge", "cmhs"},
}

var bitwise = map[ir.Op]string{ir.And: "and.b", ir.Or: "orr.b", ir.Xor: "eor.b", ir.AndNot: "bic.b", ir.Not: "not.b"}

func (l *lowering) arithmetic(n *ir.Node) operand {
	if n.Op == ir.Mul32 {
		return l.vector("umull.d", l.lowHalves(n.Args[0]), l.lowHalves(n.Args[1]))
	}
	x, t := l.Values(n.Args), n.Args[0].Type
	// A fused product overwrites its addend. Loading a constant one afresh spares the vector pipes a copy.
	if (n.Op == ir.MulAdd || n.Op == ir.NegMulAdd) && n.Args[2].Op == ir.Const {
		x[2] = l.Own(n.Args[2])
	}
	switch n.Op {
	case ir.And, ir.Or, ir.Xor, ir.AndNot, ir.Not:
		return l.vector(bitwise[n.Op], x...)
	case ir.Select:
		return l.blend(n, x)
	case ir.Shl, ir.Shr, ir.ShlBy, ir.ShrBy:
		return l.shift(n, x)
	case ir.AddProduct, ir.MulAdd:
		if l.multipliers[n.Args[0]] {
			return l.update(on("fmla[]", t.Size()), x[1], x[0], x[2])
		}
		return l.update(on(either(l.multipliers[n.Args[1]], "fmla[]", "fmla"), t.Size()), x...)
	case ir.NegMulAdd:
		return l.update(on("fmls", t.Size()), x...)
	case ir.MulSub:
		return l.update(on("fmla", t.Size()), x[0], x[1], l.vector(on("fneg", t.Size()), x[2]))
	case ir.Less, ir.LessEqual:
		x[0], x[1] = x[1], x[0]
	}
	if t.Kind > ir.Uint || plain[n.Op][t.Kind] == "" {
		panic(unsupported(n))
	}
	return l.vector(on(plain[n.Op][t.Kind], t.Size()), x...)
}

func (l *lowering) lowHalves(n *ir.Node) operand {
	if n.Op == ir.Const {
		return l.held(splat(ir.U32, n.Number))
	}
	return l.vector("xtn.s", l.Value(n))
}

// choice names the three instructions that select bits. Which one serves depends on the source that it overwrites.
const choice = "select.b"

func (l *lowering) choose(mask, a, b operand) operand {
	return l.emit(choice, 0b111, mask, a, b, l.newVector())
}

func (l *lowering) blend(n *ir.Node, x []operand) operand {
	switch chosen, otherwise := n.Args[1], n.Args[2]; {
	case otherwise.IsConst(0) && chosen.IsConst(n.Type.Ones()):
		return l.Alias(n.Args[0])
	case otherwise.IsConst(0):
		return l.vector("and.b", x[1], x[0])
	case chosen.IsConst(0):
		return l.vector("bic.b", x[2], x[0])
	}
	return l.choose(x[0], x[1], x[2])
}

func (l *lowering) shift(n *ir.Node, x []operand) operand {
	t, sign := n.Type, either(n.Type.Kind == ir.Int, "s", "u")
	switch count := int(min(n.Number, uint64(t.Bits))); {
	case len(x) == 1 && count == 0:
		return l.Alias(n.Args[0])
	case n.Op == ir.Shl && count == t.Bits:
		return l.Move(splat(t, 0), l.newVector())
	case n.Op == ir.Shl:
		return l.vector(on("shl", t.Size()), x[0], number(count))
	case n.Op == ir.Shr:
		return l.vector(on(sign+"shr", t.Size()), x[0], number(count))
	}
	// The instruction reads a count's low byte as signed, and shifts right if that is negative. So counts stop at 127.
	spare := number(t.Bits - 7)
	count := l.vector(on("ushr", t.Size()), l.vector(on("uqshl", t.Size()), x[1], spare), spare)
	if n.Op == ir.ShrBy {
		count = l.vector(on("neg", t.Size()), count)
	}
	return l.vector(on(sign+"shl", t.Size()), x[0], count)
}

func (l *lowering) convert(n *ir.Node) operand {
	from, to, x := n.Args[0].Type, n.Type, l.Value(n.Args[0])
	isFloat := func(t ir.Type) bool { return t.Kind == ir.Float || t.Kind == ir.Half }
	switch {
	case isFloat(from) && isFloat(to):
		return l.vector(on(either(from.Bits < to.Bits, "fcvtl", "fcvtn"), to.Size()), x)
	case isFloat(to):
		return l.vector(on(either(from.Kind == ir.Int, "scvtf", "ucvtf"), to.Size()), l.resize(x, from, to))
	case isFloat(from):
		// The instruction saturates, where the language gives the smallest integer.
		limit := math.Float64bits(math.Ldexp(1, to.Bits-1))
		if from == ir.F32 {
			limit = uint64(math.Float32bits(0x1p31))
		}
		fits := l.vector(on("facgt", from.Size()), l.held(splat(from, limit)), x)
		x = l.choose(fits, l.vector(on("fcvtzs", from.Size()), x), l.held(splat(from, 1<<(to.Bits-1))))
	}
	return l.resize(x, from, to)
}

// resize extends integers or masks, or keeps their low bits, a factor of two at a time.
func (l *lowering) resize(x operand, from, to ir.Type) operand {
	for size := from.Size(); size < to.Size(); size *= 2 {
		x = l.vector(on(either(from.Kind == ir.Uint, "ushll", "sshll"), 2*size), x, number(0))
	}
	for size := from.Size(); size > to.Size(); size /= 2 {
		x = l.vector(on("xtn", size/2), x)
	}
	return x
}
