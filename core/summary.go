package core

import (
	"math"
	"slices"
	"unsafe"

	"ndops/core/ops"
	"ndops/native/kernel"
	"ndops/native/kernel/generated/array"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/status"
)

// A Summary is the state of a TAD's statistics. Mk is Σ(x − Mean)ᵏ. With a Count of 0, Mean, Min and Max are NaN.
// An Mk is infinite, or 0, only if its true value is beyond float64. What the methods derive from it is then lost too.
type Summary struct {
	Count                      int64
	Mean, M2, M3, M4, Min, Max float64
}

const summaryWords = int(unsafe.Sizeof(Summary{}) / 8)

// Summaries views states as the z of ops.Summary. shape is that of the dimensions which are not reduced.
func Summaries(states []Summary, shape ...int) (Array, error) {
	words := unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(states))), len(states)*summaryWords)
	return Shaped(words, append(slices.Clip(shape), summaryWords)...)
}

// Variance is M2 / (Count − ddof).
func (s Summary) Variance(ddof float64) float64 { return s.M2 / max(float64(s.Count)-ddof, 0) }

// Skewness is the biased sample skewness.
func (s Summary) Skewness() float64 { return s.M3 / s.M2 / math.Sqrt(s.Variance(0)) }

// Kurtosis is the biased excess kurtosis.
func (s Summary) Kurtosis() float64 { return s.M4/s.M2/s.Variance(0) - 3 }

// MergeSummaries makes each of into the summary of its own elements and those of the same entry of from.
func MergeSummaries(into, from []Summary) (err error) {
	if len(into) != len(from) {
		return status.Errorf(status.Value, "cannot merge %d summaries into %d", len(from), len(into))
	}
	call := pool.Begin("merge_summaries", nil)
	defer call.End(&err)
	for i := range into {
		if into[i].Count < 0 || from[i].Count < 0 {
			return status.Errorf(status.Value, "summary %d has a negative count", i)
		}
	}
	// The kernel that merges leaves does the work, so its formulas stand in one place.
	reducer := array.Ops[ops.Summary].Reducers[op.Float64]
	stateBytes := len(reducer.Slots) * kernel.SlotBytes
	scratch, err := call.Alloc(2*stateBytes + int(unsafe.Sizeof(kernel.Args{})))
	if err != nil {
		return err
	}
	a := (*kernel.Args)(unsafe.Pointer(&scratch[2*stateBytes]))
	*a = kernel.Args{State: kernel.State(unsafe.Pointer(&scratch[0])), Other: kernel.State(unsafe.Pointer(&scratch[stateBytes]))}
	for ; len(into) > 0; into, from = into[a.N:], from[a.N:] {
		a.N = min(len(into), kernel.SlotLanes)
		for lane := range a.N {
			unit := max(into[lane].unit(), from[lane].unit())
			*(*float64)(a.State.At(reducer.Unit, 8*lane)) = unit
			into[lane].toState(a.State, lane, unit)
			from[lane].toState(a.Other, lane, unit)
		}
		reducer.Merge.Run(call.ISA, a)
		for lane := range a.N {
			if count := into[lane].Count + from[lane].Count; count > 0 {
				into[lane] = fromState(a.State, lane, count, *(*float64)(a.State.At(reducer.Unit, 8*lane)))
			}
		}
	}
	return nil
}

// unit is a power of two in which s can be merged without overflow or underflow.
func (s Summary) unit() float64 {
	const limit = 1000
	switch peak := max(math.Abs(s.Min), math.Abs(s.Max), math.Abs(s.Mean)); {
	case s.Count == 0 || peak == 0:
		return math.Ldexp(1, -limit)
	case peak > op.PlainPeak || peak < 1/op.PlainPeak:
		return math.Ldexp(1, min(max(math.Ilogb(peak), -limit), limit))
	}
	return 1
}

func (s Summary) toState(state kernel.State, lane int, unit float64) {
	if s.Count == 0 {
		s = Summary{Min: math.Inf(1), Max: math.Inf(-1)}
	}
	for slot, value := range [...]float64{
		op.CountSlot: float64(s.Count), op.AnchorSlot: s.Mean, op.OffsetSlot: 0,
		op.M2Slot: s.M2, op.M3Slot: s.M3, op.M4Slot: s.M4, op.MinSlot: s.Min, op.MaxSlot: s.Max,
	} {
		*(*float64)(state.At(slot, 8*lane)) = op.Rescale(value, slot, 1/unit)
	}
}

// fromState is given the count, since the state holds it rounded to float64.
func fromState(state kernel.State, lane int, count int64, unit float64) Summary {
	raw := func(i int) float64 { return *(*float64)(state.At(i, 8*lane)) }
	slot := func(i int) float64 { return op.Rescale(raw(i), i, unit) }
	return Summary{
		Count: count, Mean: (raw(op.AnchorSlot) + raw(op.OffsetSlot)) * unit,
		M2: slot(op.M2Slot), M3: slot(op.M3Slot), M4: slot(op.M4Slot), Min: slot(op.MinSlot), Max: slot(op.MaxSlot),
	}
}
