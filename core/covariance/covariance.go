// Package covariance computes covariance and correlation matrices, with or without missing observations.
//
// The arithmetic is in float64, on deviations from each variable's mean, so a large mean costs no digits.
// The rules of package core hold for strides, overlap, errors and threads.
package covariance

import (
	"math"
	"slices"

	"ndops/core"
	"ndops/core/internal/engine"
	"ndops/core/internal/ints"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/status"
	"ndops/tad"
)

// A Statistic is what Matrix computes. The numbers are those of the C API.
type Statistic int32

const (
	// Covariance is Σ(a − mean a)·(b − mean b) / (count − DDof), for each two variables a and b.
	Covariance Statistic = iota
	// Correlation is Pearson's coefficient, within [−1, 1]. It is NaN where either variable is constant.
	Correlation
	// Comoments are four matrices, from which the statistics of several sets of observations can be merged: for the
	// variables a of the row and b of the column, the count, mean a, Σ(a − mean a)² and Σ(a − mean a)·(b − mean b).
	// With a count of 0 all four are 0.
	Comoments
)

// A Spec says what to compute.
type Spec struct {
	Statistic Statistic
	DDof      float64
	// Pairwise takes NaN and infinities as missing, and uses for each two variables the observations that both have.
	// A covariance or correlation is then NaN if there are fewer than MinCount of those, and a covariance also
	// if there are no more than DDof.
	Pairwise bool
	MinCount int
}

// Matrix computes a statistic for each two variables. x is a real matrix, with a variable in each row and an observation
// in each column. y holds more variables in the same way, or is the zero Array. For p variables in all,
// z is a floating-point matrix of p × p, or for Comoments an array of 4 × p × p.
func Matrix(spec Spec, x, y, z core.Array, options *core.Options) (err error) {
	call := pool.Begin("covariance", (*pool.Options)(options))
	defer call.End(&err)
	j := jobs.Get()
	defer j.release()
	j.call, j.Spec, j.inputs = call, spec, append(j.inputSpace[:0], engine.View(x))
	if y.DType() != 0 {
		j.inputs = append(j.inputs, engine.View(y))
	}
	out := engine.View(z)
	if err := j.check(&out); err != nil || j.variables == 0 {
		return err
	}
	if err := j.allocate(&out); err != nil {
		return err
	}
	if err := j.findShifts(); err != nil {
		return err
	}
	for first := 0; first < j.observations; first += j.chunk {
		if err := j.addChunk(first, min(j.chunk, j.observations-first)); err != nil {
			return err
		}
	}
	if err := j.finish(); err != nil {
		return err
	}
	if err := engine.Copy(call, out, j.results); err != nil || !call.Traced() {
		return err
	}
	engine.Describe(call, "products", out, j.inputs...)
	return nil
}

// A job takes the observations a chunk at a time. It shifts them so that each variable's mean is near 0, and adds up
// the products of those deviations with a matrix product. What is left of the means is taken out at the end.
type job struct {
	Spec
	call                    *pool.Call
	inputs                  []engine.Array
	variables, observations int

	shifts []float64
	// deviations holds a chunk, with so many elements between neighbouring variables and observations.
	deviations             []float64
	chunk                  int
	variableStep, timeStep int
	// products is the last matrix of results. partial holds the products of one chunk, and then its sums.
	results           engine.Array
	products, partial []float64
	// sums is that of each variable's deviations. It serves if none is missing, and gaps does otherwise.
	sums []float64
	gaps gaps

	inputSpace [2]engine.Array
	layouts    [3][4]int
}

var jobs pool.Recycler[job]

func (j *job) release() {
	*j = job{}
	jobs.Put(j)
}

func (j *job) check(z *engine.Array) error {
	if j.Statistic < Covariance || j.Statistic > Comoments {
		return status.Errorf(status.Value, "there is no statistic number %d", j.Statistic)
	}
	for i := range j.inputs {
		a, name := &j.inputs[i], "xy"[i:i+1]
		switch err := a.CheckInput(name); {
		case err != nil:
			return err
		case op.KindOf(a.DType) == op.KindComplex:
			return status.Errorf(status.Type, "a covariance needs real numbers, but %s has dtype %v", name, a.DType)
		case len(a.Shape) != 2:
			return status.Errorf(status.Value, "%s must have 2 dimensions, a row for each variable, not shape %s", name, tad.Format(a.Shape))
		case a.Shape[1] != j.inputs[0].Shape[1]:
			return status.Errorf(status.Value, "x has %d observations, but y has %d", j.inputs[0].Shape[1], a.Shape[1])
		}
		j.variables, j.observations = j.variables+a.Shape[0], a.Shape[1]
	}
	shape := append(j.layouts[0][:0], 4, j.variables, j.variables)
	if j.Statistic != Comoments {
		shape = shape[1:]
	}
	switch err := z.CheckOutput("z"); {
	case err != nil:
		return err
	case op.KindOf(z.DType) != op.KindFloat:
		return status.Errorf(status.Type, "a covariance needs a real floating-point output, not %v", z.DType)
	case !slices.Equal(z.Shape, shape):
		return status.Errorf(status.Value, "z has shape %s, but the result has shape %s", tad.Format(z.Shape), tad.Format(shape))
	}
	return nil
}

func (j *job) allocate(z *engine.Array) (err error) {
	// A chunk should stay in cache, yet be long enough to outweigh the sum of its products with the others'.
	const chunkElements, longChunk = 1 << 16, 2048
	p := j.variables
	if j.results, err = engine.Temporary(j.call, op.Float64, z.Shape); err != nil {
		return err
	}
	j.products = elements(j.results)[j.results.Len()-p*p:]
	longest := max(min(4*p, longChunk), chunkElements/p)
	j.chunk = max(1, ints.CeilDiv(j.observations, max(1, ints.CeilDiv(j.observations, longest))))
	x := &j.inputs[0]
	if j.variableStep, j.timeStep = 1, padded(p); !j.Pairwise && (x.Shape[0] == 1 || ints.Abs(x.Strides[1]) <= ints.Abs(x.Strides[0])) {
		j.variableStep, j.timeStep = padded(j.chunk), 1
	}
	partial := p
	if j.chunk < j.observations {
		partial = p * p
	}
	for _, part := range [...]struct {
		slice  *[]float64
		length int
	}{{&j.shifts, p}, {&j.sums, p}, {&j.partial, partial}, {&j.deviations, max(p*j.variableStep, j.chunk*j.timeStep) + overread}} {
		if *part.slice, err = pool.Make[float64](j.call, part.length); err != nil {
			return err
		}
	}
	if clear(j.sums); j.observations == 0 {
		clear(j.products)
	}
	if j.Pairwise {
		return j.gaps.allocate(j)
	}
	return nil
}

// padded makes a long row an odd number of cache lines, so that a column uses every set of the cache.
func padded(n int) int {
	if n < 64 {
		return n
	}
	return ints.RoundUp(n, 8) | 8
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
