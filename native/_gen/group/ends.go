package main

import (
	"math"

	"ndops/native/catalogue"
	"ndops/native/vec"
	"ndops/native/vec/loop"
)

// end is the reduction to the first value or the last. It is not in the catalogue, since it needs its elements
// and its merges in order, as only a table takes them. Its slots are the value, and 1 once there is one.
func end(lane vec.Type, last, skipNaN bool) catalogue.Reduction {
	merge := func(earlier, later []vec.Value) []vec.Value {
		takesLater := later[1].Greater(earlier[1])
		if last {
			takesLater = later[1].Greater(0)
		}
		return []vec.Value{takesLater.Select(later[0], earlier[0]), earlier[1].Or(later[1])}
	}
	return catalogue.Reduction{
		Passes: []catalogue.Pass{{Fold: loop.Fold{
			Start: func(g *vec.Graph) []vec.Value { return []vec.Value{nothing(g, lane), g.Const(vec.I64, 0)} },
			Step: func(g *vec.Graph, acc []vec.Value) []vec.Value {
				x, present := g.Input(0, lane), g.Const(vec.I64, 1)
				if skipNaN && lane.Kind == vec.Float {
					present = x.Equal(x).Indicator(vec.I64)
				}
				return merge(acc, []vec.Value{x, present})
			},
		}}},
		Slots:  []vec.Type{lane, vec.I64},
		Merge:  merge,
		Finish: func(_ *vec.Graph, state []vec.Value) []vec.Value { return state[:1] },
	}
}

// nothing is the result for a group that has no element to pick.
func nothing(g *vec.Graph, lane vec.Type) vec.Value {
	if lane.Kind == vec.Float {
		return g.Const(lane, math.NaN())
	}
	return g.Const(lane, 0)
}
