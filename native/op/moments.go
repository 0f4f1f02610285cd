package op

import (
	"bytes"
	"unsafe"

	"ndops/native/kernel"
)

// The slots of the reducers of moments, which a variance has up to M2Slot. The mean is anchor + offset: in two parts
// it stays precise enough for the difference between two leaves' means, however far the data lie from zero.
const (
	CountSlot = iota
	AnchorSlot
	OffsetSlot
	M2Slot
	M3Slot
	M4Slot
	MinSlot
	MaxSlot
)

// PlainPeak bounds the data whose moments have the unit 1: their greatest |x| lies between it and its inverse.
const PlainPeak = 0x1p140

// Rescale multiplies the value of a slot by the power of factor in which that slot is counted.
func Rescale(value float64, slot int, factor float64) float64 {
	for range [MaxSlot + 1]int{AnchorSlot: 1, OffsetSlot: 1, M2Slot: 2, M3Slot: 3, M4Slot: 4}[slot] {
		value *= factor // the power alone may be out of range
	}
	return value
}

// Join merges a.Other, which it may change, into a.State.
func (r *Reducer) Join(isa kernel.ISA, a *kernel.Args) {
	units := func(s kernel.State) []byte { return unsafe.Slice((*byte)(s.At(r.Unit, 0)), 8*a.N) }
	if r.Unit != 0 && !bytes.Equal(units(a.State), units(a.Other)) {
		for lane := range a.N {
			switch own, other := *(*float64)(a.State.At(r.Unit, 8*lane)), *(*float64)(a.Other.At(r.Unit, 8*lane)); {
			case own < other:
				r.changeUnit(a.State, lane, other)
			case other < own:
				r.changeUnit(a.Other, lane, own)
			}
		}
	}
	r.Merge.Run(isa, a)
}

func (r *Reducer) changeUnit(state kernel.State, lane int, to float64) {
	unit := (*float64)(state.At(r.Unit, 8*lane))
	for slot, size := range r.Slots[:r.Unit] {
		for part := 0; part < int(size); part += 8 { // a complex mean has two
			value := (*float64)(state.At(slot, lane*int(size)+part))
			*value = Rescale(*value, slot, *unit/to)
		}
	}
	*unit = to
}
