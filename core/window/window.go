// Package window computes moving windows, exponentially weighted statistics, interpolations and differences
// along one axis of an array.
//
// An axis may be negative. Inputs may have any strides and any real dtype, and a NaN stands for a missing value.
// The output z has the shape of x and a float dtype. Sums are kept in float64, whatever the dtypes.
// An output that overlaps an input costs a copy of that input.
//
// Running totals and fills, such as ops.Cumprod and ops.Ffill, are ops of core.TransformAlong.
package window

import (
	"math"

	"ndops/core"
	"ndops/core/internal/engine"
	kernels "ndops/native/kernel/generated/window"
	"ndops/native/kernel/window/abi"
	"ndops/native/pool"
	"ndops/native/status"
)

// A Statistic is what is computed from the numbers in a window.
type Statistic int32

// The statistics. Their numbers never change.
const (
	Sum Statistic = iota + 1
	Mean
	Var
	Std
	Min
	Max
	// Argmin and Argmax count back from the window's last place to the latest extreme.
	Argmin
	Argmax
	Median
	// Quantile interpolates linearly, as NumPy's does by default.
	Quantile
	// Rank places the element itself among the others of its window, from −1 for the least to 1 for the greatest.
	Rank
	// Count counts the numbers.
	Count
	// Cov and Corr take the places where both x and y have a number.
	Cov
	Corr
)

var statistics = [...]struct {
	name             string
	moving, weighted *[2]abi.Statistic
}{
	Sum: {"sum", &kernels.Sum, nil}, Mean: {"mean", &kernels.Mean, &kernels.WeightedMean},
	Var: {"var", &kernels.Var, &kernels.WeightedVar}, Std: {"std", &kernels.Std, &kernels.WeightedStd},
	Min: {"min", &kernels.Min, nil}, Max: {"max", &kernels.Max, nil},
	Argmin: {"argmin", &kernels.Argmin, nil}, Argmax: {"argmax", &kernels.Argmax, nil},
	Median: {name: "median"}, Quantile: {name: "quantile"}, Rank: {name: "rank"},
	Count: {"count", &kernels.Count, nil}, Cov: {"cov", &kernels.Cov, nil}, Corr: {"corr", &kernels.Corr, nil},
}

func (s Statistic) check() error {
	if s < Sum || int(s) >= len(statistics) {
		return status.Errorf(status.Value, "there is no statistic number %d", s)
	}
	return nil
}

// The names of calls are made once, so that a call allocates nothing.
var movingNames, weightedNames = callNames("move_"), callNames("ewm_")

func callNames(prefix string) (names [len(statistics)]string) {
	for i, s := range statistics {
		names[i] = prefix + s.name
	}
	return names
}

// A Window says which elements give each result. It may reach past the ends of the axis, where it finds nothing.
type Window struct {
	// Length counts its places. It ends at the result's own place.
	Length int
	// Center moves it (Length − 1) / 2 places on, as in pandas.
	Center bool
	// MinCount, from 0 to Length, is the fewest numbers that give a result other than NaN.
	MinCount int
	// Ddof is taken from the count to give the divisor of Var, Std and Cov.
	Ddof float64
	// Q, from 0 to 1, is the quantile of Quantile.
	Q float64
}

func (w Window) check(s Statistic) error {
	switch {
	case w.Length < 1:
		return status.Errorf(status.Value, "window is %d, and must be at least 1", w.Length)
	case w.MinCount < 0 || w.MinCount > w.Length:
		return status.Errorf(status.Value, "min_count is %d, and must be from 0 to the window, %d", w.MinCount, w.Length)
	case s == Quantile && !(w.Q >= 0 && w.Q <= 1):
		return status.Errorf(status.Value, "q is %v, and must be from 0 to 1", w.Q)
	case w.Ddof-w.Ddof != 0:
		return status.Errorf(status.Value, "ddof is %v, and must be finite", w.Ddof)
	}
	return nil
}

// Move sets each element of z to a statistic of its window in x, which depends on no element outside that window.
// The cost of an element does not grow with the window, except by its logarithm for Median, Quantile and Rank.
func Move(s Statistic, x core.Array, w Window, axis int, z core.Array, o *core.Options) error {
	if s == Cov || s == Corr {
		return status.Errorf(status.Value, "%s needs y", movingNames[s])
	}
	return moving(s, w, axis, engine.View(z), o, engine.View(x))
}

// MovePair is Move for Cov and Corr. x and y broadcast to the shape of z.
func MovePair(s Statistic, x, y core.Array, w Window, axis int, z core.Array, o *core.Options) error {
	if s != Cov && s != Corr {
		return status.Errorf(status.Value, "statistic number %d takes no y", s)
	}
	return moving(s, w, axis, engine.View(z), o, engine.View(x), engine.View(y))
}

func moving(s Statistic, w Window, axis int, z engine.Array, o *core.Options, inputs ...engine.Array) (err error) {
	if err := s.check(); err != nil {
		return err
	}
	call := pool.Begin(movingNames[s], (*pool.Options)(o))
	defer call.End(&err)
	j := newJob(call)
	defer j.release()
	j.program.Fail(w.check(s))
	if j.load(axis, z, inputs...); j.program.Err() != nil {
		return j.program.Err()
	}

	// A window is cut to the places that can hold an element.
	ahead, reach := 0, max(0, j.length-1)
	if w.Center {
		ahead = (w.Length - 1) / 2
	}
	j.ahead = min(ahead, reach)
	j.window = min(w.Length-1-ahead, reach) + 1 + j.ahead
	least := float64(w.MinCount)
	if s != Sum && s != Count {
		least = max(least, 1)
	}
	switch s {
	case Var, Std, Cov:
		least, j.scalars[abi.Parameter] = max(least, math.Floor(w.Ddof)+1), w.Ddof
	case Argmin, Argmax:
		j.scalars[abi.Parameter] = float64(ahead - j.ahead)
	case Median:
		j.scalars[abi.Parameter] = 0.5
	case Quantile:
		j.scalars[abi.Parameter] = w.Q
	}
	switch j.scalars[abi.LeastCount] = least; s {
	case Median, Quantile:
		return j.quantiles()
	case Rank:
		return j.ranks()
	}
	return (*merging)(j).run(statistics[s].moving)
}

// A Decay gives the numbers up to each place their weights, as pandas' ewm documents them.
type Decay struct {
	// Alpha is above 0 and at most 1. Each place further back has 1 − Alpha times the weight.
	Alpha float64
	// Unadjusted is pandas' adjust=False: a new number has the weight Alpha, and all before it had 1 together.
	Unadjusted bool
	// IgnoreNaN counts only numbers as places.
	IgnoreNaN bool
	// MinCount is the fewest numbers that give a result other than NaN.
	MinCount int
	// Biased leaves out the correction of Var and Std for the number of elements.
	Biased bool
}

// Weighted sets each element of z to the exponentially weighted Mean, Var or Std of x up to its place.
func Weighted(s Statistic, x core.Array, d Decay, axis int, z core.Array, o *core.Options) (err error) {
	if err := s.check(); err != nil {
		return err
	}
	call := pool.Begin(weightedNames[s], (*pool.Options)(o))
	defer call.End(&err)
	switch {
	case statistics[s].weighted == nil:
		return status.Errorf(status.Value, "%s has no exponentially weighted form", statistics[s].name)
	case !(d.Alpha > 0 && d.Alpha <= 1):
		return status.Errorf(status.Value, "alpha is %v, and must be above 0 and at most 1", d.Alpha)
	case d.MinCount < 0:
		return status.Errorf(status.Value, "min_periods is %d, and must not be negative", d.MinCount)
	}
	j := newJob(call)
	defer j.release()
	if j.load(axis, engine.View(z), engine.View(x)); j.program.Err() != nil {
		return j.program.Err()
	}
	return (*decaying)(j).run(statistics[s].weighted, d)
}

// Interpolate copies x to z, and fills each run of NaNs that has a number on both sides by the line between those two.
//
// coords has a rising coordinate for each place along the axis, or is the zero Array for 0, 1, 2 and so on.
// A run stays NaN if the coordinates of its two numbers are more than maxGap apart, which may be +Inf.
func Interpolate(x, coords core.Array, maxGap float64, axis int, z core.Array, o *core.Options) (err error) {
	call := pool.Begin("interpolate", (*pool.Options)(o))
	defer call.End(&err)
	if !(maxGap >= 0) {
		return status.Errorf(status.Value, "max_gap is %v, and must be 0 or more", maxGap)
	}
	j := newJob(call)
	defer j.release()
	if j.load(axis, engine.View(z), engine.View(x)); j.program.Err() != nil {
		return j.program.Err()
	}
	j.scalars[abi.Parameter] = maxGap
	return (*interpolating)(j).run(engine.View(coords))
}
