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
			counts := t.counts && number == 1 && i == 0
			fmt.Fprintf(&text, "\n{Start: %s, Add: [kernel.ISACount]func(*abi.Table)%s},",
				t.eachRecord(role+"Start", func(r record) { r.settle(previous); r.start(pass, counts) }),
				p.Entries("add", name+role+"Add", func(g *vec.Graph) { t.add(g, pass, counts) }))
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
		t.counts = t.counts || slices.ContainsFunc(f.Ports(vec.Scalar), func(p vec.Port) bool { return p.Index >= op.CountScalar })
		for _, r := range f.Results {
			t.endSlot = max(t.endSlot, r.Index+1)
		}
	}
	if first := &t.Passes[0]; t.counts {
		t.countSlot = first.FirstSlot - 1
		t.firstSlot, t.losses = min(0, t.countSlot), max(t.losses, 2*sumsOf(first))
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
			body(record{g.WithLanes(1), t.layout, args, args.Word("Table").Add(i.Mul(t.bytes())).At(0), i.Word})
			i.Advance(1)
		})
	})
}

func (t *tabulation) merge(r record) {
	other := r
	other.address = r.args.Word("Other").Add(r.index.Mul(t.bytes())).At(0)
	a, b := r.state(t.Slots), other.state(t.Slots)
	if t.Unit != 0 {
		// A record without elements has no say in the unit, and nothing to rescale.
		own, others := r.count().Greater(0).Select(a[t.Unit], 0), other.count().Greater(0).Select(b[t.Unit], 0)
		unit := own.Max(others).Max(0x1p-1000)
		a, b = append(inUnit(a, own.Div(unit)), unit), append(inUnit(b, others.Div(unit)), unit)
		unit.Store(r.slot(t.Unit))
	}
	for slot, v := range t.Merge(a, b) {
		v.Store(r.slot(slot))
	}
	if t.countSlot < 0 {
		r.count().Add(other.count()).Store(r.slot(t.countSlot))
	}
}

// inUnit is op.Rescale for the slots of a variance.
func inUnit(s []vec.Value, factor vec.Value) []vec.Value {
	return []vec.Value{s[op.CountSlot], s[op.AnchorSlot].Mul(factor), s[op.OffsetSlot].Mul(factor), s[op.M2Slot].Mul(factor).Mul(factor)}
}

func (t *tabulation) writeResult(r record) {
	r.compute(vec.Record(r.Target, t.finish), vec.Address{})[0].Store(r.args.Word("Values").Index(r.index, 8))
}
