package core

import (
	"errors"
	"sync/atomic"

	"ndops/core/internal/engine"
	"ndops/core/ops"
	"ndops/native/host"
	"ndops/native/op"
	"ndops/native/status"
	"ndops/tad"
)

// AllDims, as the dims of an executor, stands for every dimension. No dims at all reduce nothing.
func AllDims() []int { return []int{tad.AllDims} }

// axesOf reads dims against the shape of the arrays loaded so far.
func axesOf(p *engine.Program, dims []int) tad.Axes {
	axes, err := tad.NewAxes(dims, len(p.Shape()))
	if errors.Is(err, tad.ErrAxis) {
		p.Fail(status.Errorf(status.Axis, "%v", err))
	} else if err != nil {
		p.Fail(status.Errorf(status.Value, "%v", err))
	}
	return axes
}

func reduce(number ops.Op, family op.Family, x Array, dims []int, z Array, options *Options, params []Number) error {
	return execute(number, family, options, params, func(p *engine.Program, o engine.Op) error {
		values := []engine.Value{p.Load("x", x.view)}
		return p.Reduce(&o, values, axesOf(p, dims), z.view)
	})
}

// Reduce reduces each TAD of x along dims. z has the shape of the other dimensions, with or without
// ones in place of dims; for ops.Minmax it has one more dimension, of length 2, at the end.
//
// Results are rounded once, to z's type. For sums, means and products z may be of any kind: as with
// NumPy's dtype=, x is converted to z's type if that is not of the result's kind.
func Reduce(number ops.Op, x Array, dims []int, z Array, options *Options, params ...Number) error {
	return reduce(number, op.Reduce, x, dims, z, options, params)
}

// IndexReduce finds a position, in C order, within each TAD of x along dims. z is as for Reduce.
// If ops.Nanargmax or ops.Nanargmin meets a TAD of NaNs, the error comes after z is written, with −1 there.
func IndexReduce(number ops.Op, x Array, dims []int, z Array, options *Options, params ...Number) error {
	return reduce(number, op.IndexReduce, x, dims, z, options, params)
}

// SummaryStats computes a variance or a standard deviation of each TAD of x along dims. z is as for
// Reduce. For ops.Summary and ops.Nansummary, z is what Summaries gives.
func SummaryStats(number ops.Op, x Array, dims []int, z Array, options *Options, params ...Number) error {
	return reduce(number, op.SummaryStats, x, dims, z, options, params)
}

// Reduce3 reduces each pair of TADs along dims, after x and y have been broadcast together. z is as for Reduce.
func Reduce3(number ops.Op, x, y Array, dims []int, z Array, options *Options, params ...Number) error {
	return execute(number, op.Reduce3, options, params, func(p *engine.Program, o engine.Op) error {
		values := []engine.Value{p.Load("x", x.view), p.Load("y", y.view)}
		return p.Reduce(&o, values, axesOf(p, dims), z.view)
	})
}

var warnedOfNilDims atomic.Bool

// TransformAlong transforms each TAD of x along dims as a whole, as ops.Softmax does. z has the shape of x.
//
// With no dims each element is a TAD of its own, so softmax gives ones whatever x holds. That is seldom meant:
// the first such call with nil dims writes a warning to standard error. An empty slice that is not nil is silent.
func TransformAlong(number ops.Op, x Array, dims []int, z Array, options *Options, params ...Number) error {
	return execute(number, op.AlongAxes, options, params, func(p *engine.Program, o engine.Op) error {
		value := p.Load("x", x.view)
		if dims == nil && !o.Is(op.Accumulates) && len(p.Shape()) > 0 && !warnedOfNilDims.Swap(true) {
			host.WriteError([]byte("ndops: " + o.Name + " with nil dims transforms each element alone: " +
				"pass []int{-1} for the last dimension, or core.AllDims() for the whole array\n"))
		}
		return p.Along(&o, value, axesOf(p, dims), z.view)
	})
}
