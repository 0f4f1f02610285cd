package main

import (
	"fmt"
	"slices"
	"strings"

	"ndops/native/_gen/emit"
	"ndops/native/catalogue"
	"ndops/native/kernel/group/abi"
	"ndops/native/op"
	"ndops/native/vec"
	"ndops/native/vec/portable"
)

// A layout places a reduction's state in a record of 8-byte words: the count of its elements, if a formula needs
// that, then what each sum of the present pass has lost to rounding, and then the slots.
type layout struct {
	counts, losses, slots int
}

func (l layout) bytes() int { return 8 * (l.counts + l.losses + l.slots) }

// A tabulation writes the kernels of an abi.Tabulator from the formulas of a catalogue's reduction.
type tabulation struct {
	catalogue.Reduction
	layout
	p             *emit.Package
	name          string
	needsElements bool
}

// writeTabulator returns the Go expression of the abi.Tabulator.
func writeTabulator(p *emit.Package, name string, r catalogue.Reduction, traits op.Traits) string {
	t := tabulation{Reduction: r, p: p, name: name, needsElements: traits&op.NeedsElements != 0}
	t.measure()
	var text strings.Builder
	fmt.Fprintf(&text, "{RecordBytes: %d, Tries: []abi.Try{", t.bytes())
	for try, number := &r, 1; try != nil; try, number = try.Retry, number+1 {
		text.WriteString("{Passes: []abi.Pass{")
		var previous *catalogue.Pass
		for i := range try.Passes {
			pass, role := &try.Passes[i], fmt.Sprintf("Try%dPass%d", number, i+1)
			first := number == 1 && i == 0
			fmt.Fprintf(&text, "\n{Start: %s, Add: [kernel.ISACount]func(*abi.Table)%s},",
				t.eachRecord(role+"Start", func(r record) { r.settle(previous); r.start(pass, first) }),
				p.Entries("add", name+role+"Add", func(g *vec.Graph) { t.add(g, pass, first) }))
			previous = pass
		}
		seal := "nil"
		if try.Seal != nil || sumsOf(previous) > 0 {
			seal = t.eachRecord(fmt.Sprintf("Try%dSeal", number), func(r record) { r.settle(previous); r.seal(try) })
		}
		fmt.Fprintf(&text, "\n}, Seal: %s}, ", seal)
	}
	result := map[vec.Type]string{vec.F64: "Float64", vec.I64: "Int64"}[vec.Record(portable.Target, t.finish).Results[0].Type]
	fmt.Fprintf(&text, "}, Merge: %s, Finish: %s, Result: op.%s}", t.eachRecord("Merge", t.merge), t.eachRecord("Finish", t.writeResult), result)
	return text.String()
}

// measure finds the layout.
func (t *tabulation) measure() {
	formulas := []func(*vec.Graph){t.finish}
	for try := &t.Reduction; try != nil; try = try.Retry {
		for i := range try.Passes {
			formulas, t.losses = append(formulas, starting(&try.Passes[i])), max(t.losses, sumsOf(&try.Passes[i]))
		}
		if try.Seal != nil {
			formulas = append(formulas, try.Seal)
		}
	}
	for _, formula := range formulas {
		f := vec.Record(portable.Target, formula)
		if t.Retry != nil || slices.ContainsFunc(f.Ports(vec.Scalar), func(p vec.Port) bool { return p.Index >= op.CountScalar }) {
			t.counts = 1
		}
		for _, r := range f.Results {
			t.slots = max(t.slots, r.Index+1)
		}
	}
}

// starting is the formula that prepares the slots for a pass.
func starting(pass *catalogue.Pass) func(*vec.Graph) {
	return func(g *vec.Graph) {
		if pass.Before != nil {
			pass.Before(g)
		}
		for i, v := range pass.Start(g) {
			g.SetState(pass.FirstSlot+i, v)
		}
	}
}

// sumsOf counts the accumulators of a pass, if they are sums that round.
func sumsOf(pass *catalogue.Pass) (count int) {
	if pass != nil && pass.Rounds {
		vec.Record(portable.Target, func(g *vec.Graph) {
			if zeros := pass.Start(g); zeros[0].Type == vec.F64 {
				count = len(zeros)
			}
		})
	}
	return count
}

func (t *tabulation) finish(g *vec.Graph) {
	var state []vec.Value
	for slot, lane := range t.Slots {
		state = append(state, g.State(slot, lane))
	}
	result := t.Finish(g, state)[0]
	if t.needsElements {
		result = g.Scalar(op.CountScalar, vec.F64).Greater(0).Select(result, nothing(g, result.Type))
	}
	g.Output(0, result)
}

// eachRecord writes a loop over the records. It moves Other and Values along too.
func (t *tabulation) eachRecord(role string, body func(record)) string {
	return t.p.Function("records", t.name+role, portable.Target, func(g *vec.Graph) {
		args, i := vec.ArgumentsOf[abi.Table](g), g.Word(0).Var()
		g.Times(args.Word("N"), func() {
			body(record{g.WithLanes(1), t.layout, args, args.Word("Table").Add(i.Mul(t.bytes())), i.Word})
			i.Advance(1)
		})
	})
}

// add is the kernel of a pass. It has one lane, since neighbouring elements may have the same label.
func (t *tabulation) add(g *vec.Graph, pass *catalogue.Pass, first bool) {
	g = g.WithLanes(1)
	args, i := vec.ArgumentsOf[abi.Table](g), g.Word(0).Var()
	table, labels, values, groups := args.Word("Table").Var(), args.Word("Labels").Var(), args.Word("Values").Var(), args.Word("Groups").Var()
	count := args.Word("N").Var()
	step := vec.Record(g.Target, func(g *vec.Graph) {
		acc := pass.Start(g)
		for k := range acc {
			if sumsOf(pass) == 0 { // a sum starts from zero, and so gives its term
				acc[k] = g.State(pass.FirstSlot+k, acc[k].Type)
			}
		}
		for k, v := range pass.Step(g, acc) {
			g.SetState(pass.FirstSlot+k, v)
		}
	})
	g.DoWhile(func() vec.Condition {
		label := g.LoadWord(vec.I64, labels.Index(i, 8))
		g.Rarely(label.GreaterEqual(groups), func() {
			g.Word(1).Store(vec.I64, args.At("Flag"))
			g.Return()
		}, nil)
		r := record{g, t.layout, args, table.Add(label.Or(label.Shr(63)).Mul(t.bytes())), i.Word}
		for k, v := range r.compute(step, values.Index(i, 8)) {
			if sumsOf(pass) > 0 {
				v = r.accumulate(pass.FirstSlot+k, k, v)
			}
			v.Store(r.slot(pass.FirstSlot + k))
		}
		if first && t.counts > 0 {
			r.count().Add(1).Store(r.address.At(0))
		}
		i.Advance(1)
		return i.Less(count)
	})
}

func (t *tabulation) merge(r record) {
	other := r
	other.address = r.args.Word("Other").Add(r.index.Mul(t.bytes()))
	a, b := r.state(t.Slots), other.state(t.Slots)
	if t.Unit != 0 {
		// A record without elements has no say in the unit, and nothing to rescale.
		own, others := r.count().Greater(0).Select(a[t.Unit], 0), other.count().Greater(0).Select(b[t.Unit], 0)
		unit := own.Max(others).Max(0x1p-1000)
		a, b = inUnit(a[:t.Unit], own.Div(unit)), inUnit(b[:t.Unit], others.Div(unit))
		a, b = append(a, unit), append(b, unit)
		unit.Store(r.slot(t.Unit))
	}
	for slot, v := range t.Merge(a, b) {
		v.Store(r.slot(slot))
	}
	if t.counts > 0 {
		r.count().Add(other.count()).Store(r.address.At(0))
	}
}

// inUnit is op.Rescale for the slots of a variance.
func inUnit(s []vec.Value, factor vec.Value) []vec.Value {
	return []vec.Value{s[op.CountSlot], s[op.AnchorSlot].Mul(factor), s[op.OffsetSlot].Mul(factor), s[op.M2Slot].Mul(factor).Mul(factor)}
}

func (t *tabulation) writeResult(r record) {
	r.compute(vec.Record(r.Target, t.finish), vec.Address{})[0].Store(r.args.Word("Values").Index(r.index, 8))
}
