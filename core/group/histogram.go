package group

import (
	"ndops/core"
	"ndops/core/internal/bins"
	"ndops/core/internal/engine"
	"ndops/core/ops"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/status"
	"ndops/tad"
)

// Histogram adds up, for each bin, the weights of the elements of x that fall in it. The bins are those of
// core.Histogram, which counts. The weights are real, and broadcast against x. z is a vector with a place for each bin,
// whose dtype is of their kind or a higher one.
func Histogram(x, weights core.Array, edges []float64, z core.Array, options *core.Options) (err error) {
	call := pool.Begin("histogram", (*pool.Options)(options))
	defer call.End(&err)
	j := newJob(call, weights, x, z)
	defer j.release()
	for _, err := range [...]error{j.labels.CheckInput("x"), j.x.CheckInput("weights"), j.z.CheckOutput("z")} {
		if err != nil {
			return err
		}
	}
	if len(z.Shape()) != 1 {
		return status.Errorf(status.Value, "z must be a vector, but has shape %s", tad.Format(z.Shape()))
	}
	if err := bins.Check(edges, z.Len(), x.DType()); err != nil {
		return err
	}
	if op.KindOf(weights.DType()) == op.KindComplex {
		return status.Errorf(status.Type, "histogram does not support weights of dtype %v", weights.DType())
	}
	if j.x.DType == op.Uint64 && op.KindOf(z.DType()) < op.KindFloat {
		j.x.DType = op.Int64 // sums wrap around alike
	}
	if err := j.chooseReduction(ops.Sum, nil); err != nil {
		return err
	}
	if !op.SameKind(z.DType(), weights.DType()) {
		return status.Errorf(status.Type, "cannot cast the result from %v to the output's dtype %v with casting rule 'same_kind'", weights.DType(), z.DType())
	}
	if op.KindOf(weights.DType()) == op.KindUint {
		j.result = op.Uint64
	}
	j.edges, j.groups = edges, z.Len()

	// The whole of x is one line, and z lies along its last dimension.
	p := engine.New(call)
	defer p.Release()
	p.Load("z", engine.Array{DType: op.Int64, Layout: tad.Layout{Shape: append(j.shapeSpace[:0], 1), Strides: noStrides[:1]}})
	binned, values := p.Load("x", j.labels), p.Load("weights", j.x)
	rank, order := len(p.Shape()), engine.AnyOrder
	if p.Shape()[rank-1] == z.Len() {
		order = engine.Forwards // or z might be taken for an array of x's shape, and turned round with it
	}
	l := p.Lines(tad.Axes(1<<rank-1), order)
	j.table.binned, j.table.values = l.Input(p.Cast(binned, op.Float64)), l.Input(p.Cast(values, j.tabulated))
	j.z.Layout = p.NewLayout(rank)
	for dim := range rank {
		j.z.Shape[dim], j.z.Strides[dim] = 1, 0
	}
	j.z.Shape[rank-1], j.z.Strides[rank-1] = z.Len(), z.Strides()[0]
	j.addOutputs(l)
	if err := l.Plan(); err != nil {
		return err
	}
	return j.table.runLines(j, l)
}
