package op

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
