package catalogue

import (
	"ndops/native/_gen/vec"
	"ndops/native/op"
)

// A Reduction gives the formulas of an op.Reducer. They name slots of the state by number.
type Reduction struct {
	Passes []Pass
	// Seal, which may be nil, sets slots once the passes over a leaf are done.
	Seal func(g *vec.Graph)
	// Slots are the types of the first slots, which are the ones that outlive a leaf.
	Slots []vec.Type
	// Merge joins those slots of two leaves. The two may come in either order.
	Merge func(a, b []vec.Value) []vec.Value
	// Finish computes the results from them. If it is nil, the slots are the results.
	Finish func(g *vec.Graph, state []vec.Value) []vec.Value
	// Indexed is as in op.Reducer.
	Indexed bool
	// Apply, for a transform along axes, maps an element and the results of its TAD to the output.
	Apply func(x vec.Value, results []vec.Value) vec.Value
}

// A Pass is a fold over a leaf. Before, which may be nil, first sets slots that the fold reads.
type Pass struct {
	Before func(g *vec.Graph)
	vec.Fold
}

// leafLength and parameter are scalars of a reduction's kernels.
func leafLength(g *vec.Graph) vec.Value       { return g.Scalar(op.CountScalar, vec.F64) }
func parameter(g *vec.Graph, i int) vec.Value { return g.Scalar(i, vec.F64) }
