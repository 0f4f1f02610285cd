package machine

import "ndops/native/vec/ir"

// A Lowering picks one processor's instructions, and emits them to its Builder.
type Lowering interface {
	// Lower emits a node other than control, and returns the register of its value. An unset Var only needs a register.
	Lower(n *ir.Node) Operand
	// Branch emits a jump to the label if the test holds.
	Branch(t ir.Test, label int)
}

// A Builder flattens a function: it turns loops and branches into labels and jumps, and variables into registers.
// Rare code goes after the rest, and floating nodes go before the innermost loop that uses them.
type Builder struct {
	Program
	lowering Lowering
	function *ir.Function
	values   map[*ir.Node]Operand
	exits    map[*ir.Node]int
	rare     []*Instruction
	context
}

// A context describes the place where instructions now go.
type context struct {
	weight float64
	hot    bool
	loop   *preheader // nil outside loops, and in rare code
}

// A preheader is the code just before a loop, and the fixed values that it leaves in registers.
type preheader struct {
	context
	code   []*Instruction
	values map[any]Operand
}

// A loop is taken to run so many times, and rare code so many times less often than the code around it.
const turns, rarity = 8, 64

// Build emits the whole function.
func (b *Builder) Build(f *ir.Function, lowering Lowering) {
	b.function, b.lowering, b.weight = f, lowering, 1
	b.values, b.exits = map[*ir.Node]Operand{}, map[*ir.Node]int{}
	// Parameter i is in register i. A spilled one is read from its place again.
	for i := range f.Params {
		b.Move(Operand{Kind: Parameter, Number: i, Bytes: 8}, b.New(Words, 8))
		b.Code[i].fixed = true
	}
	b.block(f.Body)
	b.Emit(Instruction{Flow: Return})
	b.Code = append(b.Code, b.rare...)
}

// Emit adds an instruction.
func (b *Builder) Emit(in Instruction) {
	in.weight, in.hot = b.weight, b.hot
	b.Code = append(b.Code, &in)
}

// Move emits a copy, a load or a store, and returns its destination.
func (b *Builder) Move(from, to Operand) Operand {
	b.Emit(Instruction{Op: Move, Operands: []Operand{from, to}, Writes: true, Folds: 1})
	return to
}

// Place emits a label.
func (b *Builder) Place(label int) { b.Emit(Instruction{Flow: Place, Label: label}) }

// Jump emits a jump that is always taken.
func (b *Builder) Jump(label int) { b.Emit(Instruction{Flow: Jump, Label: label}) }

// Fixed returns a register with a value that never changes. Emit writes the one instruction that makes it, which the
// allocator may repeat elsewhere. Within a loop, equal keys share a register.
func (b *Builder) Fixed(key any, emit func() Operand) Operand {
	make := func() Operand {
		value := emit()
		b.Code[len(b.Code)-1].fixed = true
		return value
	}
	loop := b.loop
	if loop == nil {
		return make()
	}
	if _, found := loop.values[key]; !found {
		loop.code = append(loop.code, b.aside(loop.context, func() { loop.values[key] = make() })...)
	}
	return loop.values[key]
}

// aside returns what emit writes in another context, and leaves it out of the code.
func (b *Builder) aside(c context, emit func()) []*Instruction {
	code, outer := b.Code, b.context
	b.Code, b.context = nil, c
	emit()
	code, b.Code, b.context = b.Code, code, outer
	return code
}

// Value is the register that holds a node's value.
func (b *Builder) Value(n *ir.Node) Operand {
	switch {
	case n.Op == ir.Parameter:
		return Operand{Class: Words, Reg: Reg(n.Number), Bytes: 8}
	case n.Op.Floats():
		return b.Fixed(n, func() Operand { return b.lowering.Lower(n) })
	}
	value, found := b.values[n]
	if !found {
		panic("vec: a " + string(n.Op) + " is used outside the block that made it")
	}
	return value
}

// Values gives the registers of several nodes.
func (b *Builder) Values(nodes []*ir.Node) []Operand {
	registers := make([]Operand, len(nodes))
	for i, n := range nodes {
		registers[i] = b.Value(n)
	}
	return registers
}

// Address is the operand for so many bytes at a node's address.
func (b *Builder) Address(n *ir.Node, bytes int) Operand {
	o := Operand{Kind: Memory, Reg: b.Value(n.At.Base).Reg, Number: n.At.Offset, Bytes: bytes}
	if n.At.Index != nil {
		o.Index, o.Scale = b.Value(n.At.Index).Reg, n.At.Scale
	}
	return o
}

// Own is a register with a node's present value, which nothing else writes and which its caller may overwrite.
func (b *Builder) Own(n *ir.Node) Operand {
	if n.Op.Floats() && n.Op != ir.Parameter {
		return b.lowering.Lower(n)
	}
	value := b.Value(n)
	return b.Move(value, b.New(value.Class, value.Bytes))
}

// Alias is the register of a node whose bits are those of its argument n.
func (b *Builder) Alias(n *ir.Node) Operand {
	if n.Op == ir.Var {
		return b.Own(n)
	}
	return b.Value(n)
}

func (b *Builder) block(block []*ir.Node) {
	for _, n := range block {
		b.node(n)
	}
	for _, n := range block {
		delete(b.values, n)
	}
}

func (b *Builder) node(n *ir.Node) {
	switch n.Op {
	case ir.Var, ir.Copy:
		if len(n.Args) == 0 {
			b.values[n] = b.lowering.Lower(n)
		} else {
			b.values[n] = b.Own(n.Args[0])
		}
	case ir.Set:
		b.Move(b.Own(n.Args[1]), b.Value(n.Args[0]))
	case ir.If:
		b.branch(n)
	case ir.Loop:
		b.exits[n] = b.NewLabel()
		before, start := &preheader{context: context{b.weight, b.hot, nil}, values: map[any]Operand{}}, b.NewLabel()
		body := b.aside(context{b.weight * turns, b.hot, before}, func() {
			b.Place(start)
			b.block(n.Body)
			b.Jump(start)
		})
		b.Code = append(append(b.Code, before.code...), body...)
		b.Place(b.exits[n])
	case ir.Block:
		b.exits[n] = b.NewLabel()
		b.block(n.Body)
		b.Place(b.exits[n])
	case ir.Hot:
		b.Code = append(b.Code, b.aside(context{b.weight, true, b.loop}, func() { b.block(n.Body) })...)
	case ir.Break:
		b.Jump(b.exits[n.Exit])
	case ir.Return:
		for _, result := range n.Args {
			b.Move(b.Value(result), Operand{Kind: Parameter, Number: len(b.function.Params), Bytes: 8})
		}
		b.Emit(Instruction{Flow: Return})
	default:
		b.values[n] = b.lowering.Lower(n)
	}
}

func (b *Builder) branch(n *ir.Node) {
	if len(n.Body) == 1 && n.Body[0].Op == ir.Break {
		b.lowering.Branch(n.Test, b.exits[n.Body[0].Exit])
		b.block(n.Else)
		return
	}
	other, done := b.NewLabel(), b.NewLabel()
	if n.Number != 0 {
		b.lowering.Branch(n.Test, other)
		rare := b.aside(context{weight: b.weight / rarity}, func() {
			b.Place(other)
			b.block(n.Body)
			b.Jump(done)
		})
		b.rare = append(b.rare, rare...)
	} else {
		b.lowering.Branch(n.Test.Not(), other)
		b.block(n.Body)
		b.Jump(done)
		b.Place(other)
	}
	b.block(n.Else)
	b.Place(done)
}
