package draw

import (
	"math"
	"unsafe"

	"ndops/core/internal/engine"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/status"
)

// RaceScales turns weights into the scales of exponential waiting times. The order in which those end is
// that of draws without replacement. It refuses weights of which fewer than wanted can ever be drawn.
func RaceScales(c *pool.Call, weights engine.Array, wanted int) ([]float64, error) {
	copied, err := engine.Temporary(c, op.Float64, weights.Shape)
	if err == nil && weights.Len() != 0 {
		err = engine.Copy(c, copied, weights)
	}
	if err != nil {
		return nil, err
	}
	r := &race{scales: unsafe.Slice((*float64)(copied.Data), weights.Len())}
	if err := c.Run(r, 1, 1); err != nil {
		return nil, err
	}
	if r.refusal == nil && r.runners < wanted {
		r.refusal = status.Errorf(status.Value, "sample: cannot take %d values without replacement, since only %d weights are above 0", wanted, r.runners)
	}
	return r.scales, r.refusal
}

type race struct {
	scales  []float64
	runners int // with a finite scale
	refusal error
}

// Do is a task so that the call can be cancelled.
func (r *race) Do(w *pool.Worker, _ int) {
	stopped := func(i int) bool { return uint16(i) == math.MaxUint16 && w.Stopped() }
	largest, runners := math.SmallestNonzeroFloat64, 0
	for i, weight := range r.scales {
		if !(weight >= 0 && weight <= math.MaxFloat64) {
			r.refusal = status.Errorf(status.Value, "sample: weights must be %s, not %v", finiteSize.name, weight)
			return
		}
		if weight > largest {
			largest = weight
		}
		if stopped(i) {
			return
		}
	}
	for i, weight := range r.scales {
		// The power of two keeps the time of a finite scale finite.
		if r.scales[i] = math.Inf(1); weight > 0 {
			r.scales[i] = largest / weight * 0x1p-8
		}
		if r.scales[i] <= math.MaxFloat64 {
			runners++
		}
		if stopped(i) {
			return
		}
	}
	r.runners = runners
}
