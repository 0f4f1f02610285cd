package fuse

import (
	"fmt"
	"slices"
	"strings"

	"ndops/tad"
)

func (r *runner) explain() string {
	var text strings.Builder
	var temporaries []Value
	name := func(v Value) string {
		if r.values[v].step == nil {
			return fmt.Sprint("in", r.splitter.inputName(int(v)), " ", r.values[v].Array)
		}
		return fmt.Sprint("t", 1+slices.Index(temporaries, v), " ", r.values[v].Array)
	}
	for first, number := 0, 1; first < len(r.passes); first, number = first+len(r.walk(first)), number+1 {
		var steps, sources, targets []string
		seen := map[Value]bool{}
		var visit func(v Value, own bool)
		visit = func(v Value, own bool) {
			if value := &r.values[v]; !seen[v] && value.stored && !own {
				sources = append(sources, name(v))
			} else if !seen[v] {
				for _, arg := range value.step.Args {
					visit(arg, false)
				}
				steps = append(steps, value.describe())
			}
			seen[v] = true
		}
		for _, pass := range r.walk(first) {
			if pass.temporary() {
				visit(pass.value, true)
			}
			if pass.temporary() && !pass.private {
				temporaries = append(temporaries, pass.value)
				targets = append(targets, name(pass.value))
			}
			for i, out := range r.outputs {
				if pass.writes(i) {
					visit(out.value, false)
					targets = append(targets, fmt.Sprint("out", r.splitter.outputName(i), " ", out.Array))
				}
			}
		}
		if steps == nil {
			steps = []string{"copy"}
		}
		fmt.Fprintf(&text, "pass %d: %s -> %s -> %s\n", number, strings.Join(sources, ", "), strings.Join(steps, ", "), strings.Join(targets, ", "))
	}
	return text.String()
}

func (v *value) describe() string {
	if v.elementwise() {
		return v.op.Name
	}
	var dims []int
	for dim := range tad.MaxRank {
		if v.step.Axes.Has(dim) {
			dims = append(dims, dim)
		}
	}
	return v.op.Name + " along " + tad.Format(dims)
}
