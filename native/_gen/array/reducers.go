package main

import (
	"fmt"
	"strings"

	"ndops/native/_gen/emit"
	"ndops/native/catalogue"
	"ndops/native/op"
	"ndops/native/vec"
	"ndops/native/vec/loop"
	"ndops/native/vec/portable"
)

func writeReducers(p *emit.Package, o catalogue.Op) {
	types := computeTypes(o)
	var steps []func(*vec.Graph)
	for _, pass := range o.Reduction(typical(types)).Passes {
		steps = append(steps, func(g *vec.Graph) { setSlots(g, 0, pass.Step(g, pass.Start(g))) })
	}
	p.Printf("table", "\nCost: %d, Reducers: [op.DTypeCount]*op.Reducer{\n", cost(steps...))
	for _, t := range types {
		w := reducerWriter{p: p, file: o.Group, name: lowerCamel(o.Name) + goName(t), Reduction: o.Reduction(t)}
		p.Printf("table", "op.%s: {\n%s},\n", goName(t), w.write(t))
	}
	p.Printf("table", "},")
}

// A reducerWriter writes the kernels of one op for one type, and collects the fields of its op.Reducer.
type reducerWriter struct {
	catalogue.Reduction
	p          *emit.Package
	file, name string
	fields     strings.Builder
	slots      []uint8
}

func setSlots(g *vec.Graph, first int, values []vec.Value) {
	for i, v := range values {
		g.SetState(first+i, v)
	}
}

// kernel writes a map, and notes the slots that it sets.
func (w *reducerWriter) kernel(role string, formula func(*vec.Graph)) string {
	for _, r := range vec.Record(portable.Target, formula).Results {
		if r.Role == vec.State {
			w.slots = append(w.slots, make([]uint8, max(0, r.Index+1-len(w.slots)))...)
			w.slots[r.Index] = max(w.slots[r.Index], uint8(r.Type.Size()))
		}
	}
	return w.p.Kernel(w.file, w.name+role, loop.Map(formula))
}

func (w *reducerWriter) read(from func(int, vec.Type) vec.Value) []vec.Value {
	values := make([]vec.Value, len(w.Slots))
	for slot, t := range w.Slots {
		values[slot] = from(slot, t)
	}
	return values
}

func (w *reducerWriter) printf(format string, args ...any) { fmt.Fprintf(&w.fields, format, args...) }

func (w *reducerWriter) write(t op.DType) string {
	w.printf("Passes: []op.Pass{")
	for i, pass := range w.Passes {
		role := fmt.Sprint("Pass", i+1)
		start := w.kernel(role+"Start", func(g *vec.Graph) {
			if pass.Before != nil {
				pass.Before(g)
			}
			setSlots(g, pass.FirstSlot, pass.Start(g))
		})
		inner, outer := w.p.Kernel(w.file, w.name+role+"Inner", pass.Inner), w.p.Kernel(w.file, w.name+role+"Outer", pass.Outer)
		w.printf("{\nStart: %s,\nInner: %s,\nOuter: %s,\n}, ", start, inner, outer)
	}
	w.printf("},\n")
	if w.Seal != nil {
		w.printf("Seal: &%s,\n", w.kernel("Seal", w.Seal))
	}
	w.printf("Merge: %s,\n", w.kernel("Merge", func(g *vec.Graph) { setSlots(g, 0, w.Merge(w.read(g.State), w.read(g.Other))) }))

	var results []vec.Type
	w.printf("Finish: %s,\n", w.kernel("Finish", func(g *vec.Graph) {
		results = nil
		for i, v := range w.Finish(g, w.read(g.State)) {
			g.Output(i, v)
			results = append(results, v.Type)
		}
	}))
	if w.Apply != nil {
		w.printf("Apply: &%s,\n", w.kernel("Apply", w.ApplyMap(t, results)))
	}
	if w.Short != nil {
		short := reducerWriter{p: w.p, file: w.file, name: w.name + "Short", Reduction: *w.Short}
		w.printf("Short: &op.Reducer{\n%s},\n", short.write(t))
	}
	if w.Retry != nil {
		w.printf("Unit: %d, Retry: &op.Reducer{\n%s},\n", w.Unit, (&reducerWriter{p: w.p, file: w.file, name: w.name + "Retry", Reduction: *w.Retry}).write(t))
	}
	var names []string
	for _, lane := range results {
		names = append(names, "op."+goName(dtypeOf(lane)))
	}
	w.printf("Slots: %s, Results: []op.DType{%s}, Indexed: %v,\n",
		strings.Replace(fmt.Sprintf("%#v", w.slots), "byte", "uint8", 1), strings.Join(names, ", "), w.Indexed)
	return w.fields.String()
}

// dtypeOf is the numeric dtype that is stored as the given lanes.
func dtypeOf(lane vec.Type) op.DType {
	for _, t := range op.ByWidth[1:] {
		if catalogue.Lane(t) == lane {
			return t
		}
	}
	panic(fmt.Sprint("no dtype for ", lane))
}
