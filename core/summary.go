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
			into[lane].toState(a.State, lane)
			from[lane].toState(a.Other, lane)
		}
		reducer.Merge.Run(call.ISA, a)
		for lane := range a.N {
			if count := into[lane].Count + from[lane].Count; count > 0 {
				into[lane] = fromState(a.State, lane, count)
			}
		}
	}
	return nil
}

func (s Summary) toState(state kernel.State, lane int) {
	if s.Count == 0 {
		s = Summary{Min: math.Inf(1), Max: math.Inf(-1)}
	}
	for slot, value := range [...]float64{
		op.CountSlot: float64(s.Count), op.AnchorSlot: s.Mean, op.OffsetSlot: 0,
		op.M2Slot: s.M2, op.M3Slot: s.M3, op.M4Slot: s.M4, op.MinSlot: s.Min, op.MaxSlot: s.Max,
	} {
		*(*float64)(state.At(slot, 8*lane)) = value
	}
}

// fromState is given the count, since the state holds it rounded to float64.
func fromState(state kernel.State, lane int, count int64) Summary {
	slot := func(i int) float64 { return *(*float64)(state.At(i, 8*lane)) }
	return Summary{
		Count: count, Mean: slot(op.AnchorSlot) + slot(op.OffsetSlot),
		M2: slot(op.M2Slot), M3: slot(op.M3Slot), M4: slot(op.M4Slot), Min: slot(op.MinSlot), Max: slot(op.MaxSlot),
	}
}
