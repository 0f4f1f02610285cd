package vec

import (
	"slices"

	"ndops/native/vec/ir"
)

// A Var is a vector that can be set. Used as a Value, it means whatever it holds at that point of the kernel.
type Var struct{ Value }

// Var makes a variable that starts at v.
func (v Value) Var() Var { return Var{v.lanewise(ir.Node{Op: ir.Var, Type: v.Type})} }

// Unset makes a variable that must be set before it is used.
func (g *Graph) Unset(t Type) Var { return Var{g.vector(ir.Node{Op: ir.Var, Type: t})} }

// Set gives the variable a new value, which is an operand as for Add.
func (v Var) Set(to any) { v.lanewise(ir.Node{Op: ir.Set}, v.Const(to)) }

// Now is what v holds at this point. Later Sets do not change it.
func (v Value) Now() Value {
	if v.IsComplex() {
		return v.EachPart(Value.Now)
	}
	if v.node.Op != ir.Var {
		return v
	}
	return v.lanewise(ir.Node{Op: ir.Copy, Type: v.Type})
}

// Vars is a list of variables that are set together.
type Vars []Var

// NewVars makes a variable for each value.
func NewVars(values ...Value) (vars Vars) {
	for _, v := range values {
		vars = append(vars, v.Var())
	}
	return vars
}

// Values lists the variables as Values.
func (vars Vars) Values() (values []Value) {
	for _, v := range vars {
		values = append(values, v.Value)
	}
	return values
}

// Set sets all the variables at once, so a value may be another of them.
func (vars Vars) Set(values ...Value) {
	values = slices.Clone(values[:len(vars)])
	for i, v := range values {
		values[i] = v.Now()
	}
	for i, v := range vars {
		v.Set(values[i])
	}
}

// A WordVar is a word that can be set. Used as a Word, in an Address or in a Condition, it means whatever it holds
// when that is used.
type WordVar struct{ Word }

// Var makes a variable that starts at w.
func (w Word) Var() WordVar { return WordVar{w.in.word(ir.Node{Op: ir.Var}, w.node)} }

// Set gives the variable a new value.
func (w WordVar) Set(to any) { w.in.word(ir.Node{Op: ir.Set}, w.node, w.in.Word(to).node) }

// Advance adds to the variable.
func (w WordVar) Advance(by any) { w.Set(w.Add(by)) }

// Now is what w holds at this point. Later Sets do not change it.
func (w Word) Now() Word {
	if w.node.Op != ir.Var {
		return w
	}
	return w.in.word(ir.Node{Op: ir.Copy}, w.node)
}

// within records body into a block. The values made there cannot be used after it.
func (r *recording) within(block *[]*ir.Node, body func()) {
	if body == nil {
		return
	}
	outer := r.block
	r.block, r.known = block, append(r.known, map[nodeKey]*ir.Node{})
	body()
	r.block, r.known = outer, r.known[:len(r.known)-1]
}

func (g *Graph) branch(n ir.Node, then, otherwise func()) {
	added := g.add(n)
	g.within(&added.Body, then)
	g.within(&added.Else, otherwise)
}

// If runs then if c holds.
func (g *Graph) If(c Condition, then func()) { g.IfElse(c, then, nil) }

// IfElse runs then if c holds, and otherwise the other.
func (g *Graph) IfElse(c Condition, then, otherwise func()) {
	g.branch(ir.Node{Op: ir.If, Test: c.test}, then, otherwise)
}

// Rarely is IfElse for a condition that seldom holds. Its code is kept out of the way, and otherwise may be nil.
func (g *Graph) Rarely(c Condition, then, otherwise func()) {
	g.branch(ir.Node{Op: ir.If, Test: c.test, Number: 1}, then, otherwise)
}

// An Exit leaves a Loop or a Block, from any depth within it.
type Exit struct {
	graph *Graph
	node  *ir.Node
}

// Take leaves.
func (e Exit) Take() { e.graph.add(ir.Node{Op: ir.Break, Exit: e.node}) }

// If leaves if c holds.
func (e Exit) If(c Condition) { e.graph.If(c, e.Take) }

func (g *Graph) enclose(op ir.Op, body func(Exit)) {
	n := g.add(ir.Node{Op: op})
	g.within(&n.Body, func() { body(Exit{g, n}) })
}

// Loop runs body until it takes the exit.
func (g *Graph) Loop(body func(exit Exit)) { g.enclose(ir.Loop, body) }

// Block runs body once. It may take the exit to skip its own rest.
func (g *Graph) Block(body func(exit Exit)) { g.enclose(ir.Block, body) }

// Hot marks code that must keep every vector in a register, constants aside. If it cannot, compiling fails.
func (g *Graph) Hot(body func()) { g.enclose(ir.Hot, func(Exit) { body() }) }

// DoWhile runs body, and again as long as the condition that it returns holds.
func (g *Graph) DoWhile(body func() Condition) { g.Loop(func(exit Exit) { exit.If(body().Not()) }) }

// While runs body as long as c holds. Only a variable in c can change from turn to turn.
func (g *Graph) While(c Condition, body func()) {
	g.If(c, func() { g.DoWhile(func() Condition { body(); return c }) })
}

// Times runs body count times, which is at least once.
func (g *Graph) Times(count any, body func()) {
	left := g.Word(count).Var()
	g.DoWhile(func() Condition {
		body()
		left.Advance(-1)
		return left.Greater(0)
	})
}

// Steps runs body once for each whole step that left holds, and leaves the remainder in it. Body must not read left.
func (g *Graph) Steps(left WordVar, step int, body func()) {
	left.Advance(-step)
	g.While(left.GreaterEqual(0), func() {
		body()
		left.Advance(-step)
	})
	left.Advance(step)
}

// Return leaves the kernel. A kernel that returns a word, which is an int in Go, must do so on every path.
func (g *Graph) Return(result ...any) {
	n := ir.Node{Op: ir.Return}
	for _, r := range result {
		n.Args, g.Returns = append(n.Args, g.Word(r).node), true
	}
	g.add(n)
}

// Filled makes so many variables that start at the same constant.
func (g *Graph) Filled(count int, t Type, constant any) (vars Vars) {
	for range count {
		vars = append(vars, g.Const(t, constant).Var())
	}
	return vars
}
