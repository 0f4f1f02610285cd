package portable

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"ndops/native/vec/ir"
)

func goType(t ir.Type) string {
	switch t.Kind {
	case ir.Half:
		return "uint16"
	case ir.Word:
		return "int"
	}
	return t.String()
}

// bare drops the parentheses around a whole expression. Only an operator's expression starts with one.
func bare(expression string) string {
	if strings.HasPrefix(expression, "(") {
		return expression[1 : len(expression)-1]
	}
	return expression
}

func (b *body) value(n *ir.Node) string {
	if b.text[n] == "" {
		return b.expression(n)
	}
	return b.text[n]
}

func (b *body) values(nodes []*ir.Node) (texts []string) {
	for _, n := range nodes {
		texts = append(texts, b.value(n))
	}
	return texts
}

func (b *body) address(a ir.Address) string {
	text := b.value(a.Base)
	if a.Index != nil {
		text += " + " + b.value(a.Index) + strings.TrimSuffix(fmt.Sprint("*", a.Scale), "*1")
	}
	if a.Offset != 0 {
		text += fmt.Sprintf(" %+d", a.Offset)
	}
	return text
}

// element is the value of type t at a node's address. It reaches a field of the arguments through their own pointer,
// which stays right if Go moves the stack that they are on.
func (b *body) element(n *ir.Node, t ir.Type) string {
	if base := n.At.Base; base.Op == ir.Parameter && n.At.Index == nil && b.function.Params[base.Number].Type[0] == '*' {
		return fmt.Sprintf("*(*%s)(unsafe.Add(unsafe.Pointer(%s), %d))", goType(t), b.function.Params[base.Number].Name, n.At.Offset)
	}
	return fmt.Sprintf("*(*%s)(unsafe.Add(nil, %s))", goType(t), b.address(n.At))
}

func (b *body) test(t ir.Test) string {
	switch t.Op {
	case ir.Any:
		return b.value(t.A)
	case ir.None:
		return "!" + b.value(t.A)
	}
	return fmt.Sprint(b.value(t.A), " ", operators[t.Op], " ", b.value(t.B))
}

var (
	operators = map[ir.Op]string{
		ir.Add: "+", ir.Sub: "-", ir.Mul: "*", ir.Div: "/", ir.And: "&", ir.Or: "|", ir.Xor: "^", ir.AndNot: "&^",
		ir.Shl: "<<", ir.Shr: ">>", ir.ShlBy: "<<", ir.ShrBy: ">>", ir.Equal: "==", ir.NotEqual: "!=", ir.Less: "<", ir.LessEqual: "<=",
	}
	maskOperators = map[ir.Op]string{ir.And: "&&", ir.Or: "||", ir.Xor: "!=", ir.AndNot: "&& !"}
	mathFunctions = map[ir.Op]string{ir.Sqrt: "Sqrt", ir.Round: "RoundToEven", ir.Floor: "Floor", ir.Ceil: "Ceil", ir.Trunc: "Trunc"}
	templates     = map[ir.Op]string{
		ir.Var: "%s", ir.Copy: "%s", ir.Not: "!%s", ir.FirstLanes: "(%s > 0)", ir.FirstWord: "int(%s)", ir.LaneBits: "scalar.Select(%s, 1, 0)",
		ir.Select: "scalar.Select(%s, %s, %s)", ir.Min: "scalar.Min(%s, %s)", ir.Max: "scalar.Max(%s, %s)", ir.Mul32: "scalar.Mul32(%s, %s)",
		ir.MulAdd: "FMA(%s, %s, %s)", ir.MulSub: "FMA(%s, %s, -(%s))", ir.NegMulAdd: "FMA(-(%s), %s, %s)", ir.AddProduct: "(%s*%s + %s)",
		ir.OnesCount: "bits.OnesCount(uint(%s))", ir.TrailingZeros: "bits.TrailingZeros(uint(%s))",
	}
)

func (b *body) expression(n *ir.Node) string {
	args := b.values(n.Args)
	switch n.Op {
	case ir.Const:
		return goConstant(n.Type, n.Number)
	case ir.Parameter:
		p := b.function.Params[n.Number]
		if p.Type[0] == '*' {
			return fmt.Sprintf("int(uintptr(unsafe.Pointer(%s)))", p.Name)
		}
		return fmt.Sprintf("int(%s)", p.Name)
	case ir.Table:
		return fmt.Sprintf("int(uintptr(unsafe.Pointer(unsafe.StringData(%q))))", n.Data)
	case ir.Field, ir.Load:
		return b.load(n)
	case ir.LoadWhere:
		return fmt.Sprintf("scalar.LoadIf[%s](%s, %s)", goType(n.Type), args[0], b.address(n.At))
	case ir.Gather:
		return fmt.Sprintf("*(*%s)(unsafe.Add(nil, %s + int(%s)*%d))", goType(n.Type), b.address(n.At), args[0], n.Type.Size())
	case ir.Choose:
		return fmt.Sprintf("scalar.Select(%s, %s, %s)", b.test(n.Test), args[0], args[1])
	case ir.Call:
		return fmt.Sprintf("%s(%s)", n.Data, strings.Join(args, ", "))
	case ir.Lookup: // a string is the one constant that Go can index at run time
		return fmt.Sprintf("scalar.Lookup%d(%q, int(%s))", n.Type.Bits, n.Data, args[0])
	case ir.As:
		return goReinterpret(n.Args[0].Type, n.Type, args[0])
	case ir.Convert, ir.Splat:
		return goConvert(n.Args[0].Type, n.Type, args[0])
	case ir.Shl, ir.Shr:
		args = append(args, fmt.Sprint(n.Number))
	}
	return arithmetic(n, args)
}

func (b *body) load(n *ir.Node) string {
	if n.Type.Kind == ir.Word && n.From.Bits < 64 {
		return "int(" + b.element(n, n.From) + ")"
	}
	return b.element(n, n.Type)
}

func arithmetic(n *ir.Node, args []string) string {
	switch {
	case n.Args[0].Type.Kind == ir.Mask && maskOperators[n.Op] != "":
		return fmt.Sprintf("(%s %s %s)", args[0], maskOperators[n.Op], args[1])
	case n.Op == ir.Mul && n.Type.Kind == ir.Float: // the conversion stops the compiler from fusing the product into a sum
		return fmt.Sprintf("%v(%s * %s)", n.Type, args[0], args[1])
	case operators[n.Op] != "":
		return fmt.Sprintf("(%s %s %s)", args[0], operators[n.Op], args[1])
	case mathFunctions[n.Op] != "" && n.Type == ir.F32:
		return fmt.Sprintf("float32(math.%s(float64(%s)))", mathFunctions[n.Op], bare(args[0]))
	case mathFunctions[n.Op] != "":
		return fmt.Sprintf("math.%s(%s)", mathFunctions[n.Op], bare(args[0]))
	case templates[n.Op] == "":
		panic(fmt.Sprintf("portable: one lane of %v has no %s", n.Type, n.Op))
	}
	template := templates[n.Op]
	if rest, found := strings.CutPrefix(template, "FMA"); found {
		template = map[ir.Type]string{ir.F32: "scalar.FMA32", ir.F64: "math.FMA"}[n.Type] + rest
	}
	operands := make([]any, len(args))
	for i, a := range args {
		operands[i] = a
	}
	return fmt.Sprintf(template, operands...)
}

func goConstant(t ir.Type, bits uint64) string {
	switch t.Kind {
	case ir.Word:
		return fmt.Sprint(int64(bits))
	case ir.Int:
		return fmt.Sprintf("%s(%d)", goType(t), int64(bits<<(64-t.Bits))>>(64-t.Bits))
	case ir.Float:
		c := math.Float64frombits(bits)
		if t == ir.F32 {
			c = float64(math.Float32frombits(uint32(bits)))
		}
		if c-c != 0 || c == 0 && bits != 0 {
			return fmt.Sprintf("math.Float%dfrombits(%#x)", t.Bits, bits)
		}
		return fmt.Sprintf("%s(%s)", goType(t), strconv.FormatFloat(c, 'g', -1, t.Bits))
	}
	return fmt.Sprintf("%s(%#x)", goType(t), bits)
}

func goReinterpret(from, to ir.Type, x string) string {
	if from.Kind == ir.Float {
		x, from = fmt.Sprintf("math.Float%dbits(%s)", from.Bits, x), from.Unsigned()
	}
	if to.Kind == ir.Float {
		return fmt.Sprintf("math.Float%dfrombits(%s)", to.Bits, goReinterpret(from, to.Unsigned(), x))
	}
	if from == to {
		return x
	}
	return fmt.Sprintf("%s(%s)", goType(to), x)
}

func goConvert(from, to ir.Type, x string) string {
	switch {
	case from == ir.F16:
		return fmt.Sprintf("scalar.FromHalf(%s)", x)
	case to == ir.F16:
		return fmt.Sprintf("scalar.ToHalf(%s)", x)
	case from.Kind == ir.Float && to.IsInteger():
		return fmt.Sprintf("scalar.ToInt%d(float64(%s))", to.Bits, x)
	}
	return fmt.Sprintf("%s(%s)", goType(to), x)
}
