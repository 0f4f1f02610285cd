package random

import (
	"ndops/core"
	"ndops/core/internal/engine"
	"ndops/core/ops"
	"ndops/core/random/internal/draw"
	"ndops/core/search"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/status"
)

func (g *Generator) stream() draw.Stream {
	g = g.orDefault()
	return draw.Stream{Key: g.Key, Position: &g.Position}
}

// Shuffle puts the slices of x along an axis, which may be negative, in a random order, in place.
// Every order is as likely as another. It advances by the length of the axis.
// A cancelled call leaves all the slices whole, in some order.
func (g *Generator) Shuffle(x core.Array, axis int, o *core.Options) error {
	return draw.Shuffle(g.stream(), engine.View(x), axis, (*pool.Options)(o))
}

// Sample fills the integer array z, in C order, with distinct numbers below n, and advances by their number.
// They are the first of the order that Shuffle would give to 0, 1, …, n − 1, so n of them are a permutation.
// Time and memory grow with z, and not with n.
func (g *Generator) Sample(n int, z core.Array, o *core.Options) error {
	return draw.Sample(g.stream(), n, engine.View(z), (*pool.Options)(o))
}

// WeightedSample is Sample for the indices of the vector weights. Each draw picks among the indices that
// are left, with probabilities in proportion to their weights. It advances by the number of weights, unless z is empty.
func (g *Generator) WeightedSample(weights, z core.Array, o *core.Options) (err error) {
	call := pool.Begin("sample", (*pool.Options)(o))
	defer call.End(&err)
	w, out := engine.View(weights), engine.View(z)
	switch err := w.CheckInput("weights"); {
	case err != nil:
		return err
	case op.KindOf(w.DType) == op.KindComplex:
		return status.Errorf(status.Type, "sample: weights must be real, not %v", w.DType)
	case len(w.Shape) != 1:
		return status.Errorf(status.Value, "sample: weights must have one dimension, not %d", len(w.Shape))
	}
	if err := draw.CheckSample(w.Len(), &out); err != nil {
		return err
	}
	k := out.Len()
	scales, err := draw.RaceScales(call, w, k)
	if err != nil || k == 0 {
		return err
	}
	earliest, err := pool.Make[float64](call, k)
	if err != nil {
		return err
	}
	indices, err := pool.Make[int64](call, k)
	if err != nil {
		return err
	}
	times := core.Vector(scales)
	if err := g.Fill(Exponential(times), times, o); err != nil {
		return err
	}
	if err := core.Transform(ops.Negative, times, times, o); err != nil {
		return err
	}
	if err := search.TopK(times, k, 0, core.Vector(earliest), core.Vector(indices), o); err != nil {
		return err
	}
	shaped, err := core.Shaped(indices, out.Shape...)
	if err != nil {
		return err
	}
	return engine.Copy(call, out, engine.View(shaped))
}
