package tad

// A Region is a layout placed in memory.
type Region struct {
	Layout
	// Address is that of the element at index 0, …, 0, and ElementSize is in bytes.
	Address     uintptr
	ElementSize int
}

func (r Region) bytes() (first, end uintptr) {
	low, high := r.Bounds()
	return r.Address + uintptr(low*r.ElementSize), r.Address + uintptr((high+1)*r.ElementSize)
}

// MayOverlap reports whether two regions may share a byte. It can err only by saying yes, and it
// tells interleaved views and column ranges of one array apart.
func MayOverlap(a, b Region) bool {
	firstA, endA := a.bytes()
	firstB, endB := b.bytes()
	if endA <= firstB || endB <= firstA || a.Len() == 0 || b.Len() == 0 {
		return false
	}
	// Modulo one of the strides, each region covers an interval; the two may be apart.
	for dim, length := range a.Shape {
		if period := abs(a.Strides[dim]) * a.ElementSize; length > 1 && period > 0 {
			gap := (int(firstB-firstA)%period + period) % period
			if gap >= a.reachModulo(period) && gap+b.reachModulo(period) <= period {
				return false
			}
		}
	}
	return true
}

// reachModulo is the bytes that the region spans, leaving out dimensions that step by multiples of period.
func (r Region) reachModulo(period int) int {
	reach := r.ElementSize
	for dim, length := range r.Shape {
		if stride := abs(r.Strides[dim]) * r.ElementSize; length > 1 && stride%period != 0 {
			reach += (length - 1) * stride
		}
	}
	return reach
}

// SameElements reports whether two regions, with their last dimensions aligned, give every index the same bytes.
func SameElements(a, b Region) bool {
	if a.Address != b.Address || a.ElementSize != b.ElementSize {
		return false
	}
	for i := 1; i <= max(len(a.Shape), len(b.Shape)); i++ {
		if a.strideFromEnd(i) != b.strideFromEnd(i) {
			return false
		}
	}
	return true
}

// strideFromEnd is the stride that dimension −i has under broadcasting.
func (l Layout) strideFromEnd(i int) int {
	if dim := len(l.Shape) - i; dim >= 0 && l.Shape[dim] != 1 {
		return l.Strides[dim]
	}
	return 0
}

// MayRepeat reports whether two indices may name the same element. It can err only by saying yes.
func (l Layout) MayRepeat() bool {
	for dim, length := range l.Shape {
		if length <= 1 {
			continue
		}
		// A stride must clear all that the smaller ones reach.
		stride, reach := abs(l.Strides[dim]), 0
		for other, otherLength := range l.Shape {
			if otherStride := abs(l.Strides[other]); other != dim && otherLength > 1 && otherStride <= stride {
				reach += (otherLength - 1) * otherStride
			}
		}
		if stride <= reach {
			return true
		}
	}
	return false
}
