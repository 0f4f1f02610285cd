package direct

import (
	"unsafe"

	"ndops/core/internal/ints"
	"ndops/native/kernel"
	"ndops/native/kernel/move"
)

// A dim is one axis of a copy, with its two strides.
type dim struct{ n, to, from int }

// simplify drops axes of length 1, sorts by the target's stride, and merges what is contiguous on both sides.
func simplify(dims []dim) []dim {
	sorted := dims[:0]
	for _, d := range dims {
		if d.n == 1 {
			continue
		}
		sorted = append(sorted, d)
		for i := len(sorted) - 1; i > 0 && ints.Abs(sorted[i].to) < ints.Abs(sorted[i-1].to); i-- {
			sorted[i], sorted[i-1] = sorted[i-1], sorted[i]
		}
	}
	merged := sorted[:min(1, len(sorted))]
	for _, d := range sorted[len(merged):] {
		if inner := &merged[len(merged)-1]; d.to == inner.n*inner.to && d.from == inner.n*inner.from {
			inner.n *= d.n
		} else {
			merged = append(merged, d)
		}
	}
	return merged
}

// copy moves elements between two layouts of up to five axes.
func (m *machine) copy(to, from uintptr, dims ...dim) {
	d := [5]dim{{1, m.size, m.size}, {n: 1}, {n: 1}, {n: 1}, {n: 1}}
	copy(d[:], simplify(dims))
	// A transposition pairs the target's nearest axis with the source's.
	for i := 2; i < len(d) && d[0].from != m.size; i++ {
		if d[i].n > 1 && ints.Abs(d[i].from) < ints.Abs(d[1].from) {
			d[1], d[i] = d[i], d[1]
		}
	}
	// A call costs more than a tiny plane does, so a longer axis then takes the second place.
	const tinyPlane = 16
	for i := 2; i < len(d) && d[0].n*d[1].n <= tinyPlane; i++ {
		if d[i].n > d[1].n {
			d[1], d[i] = d[i], d[1]
		}
	}
	for i := range d[4].n {
		for j := range d[3].n {
			for k := range d[2].n {
				move.Copy(m.isa, m.size,
					move.Block{Address: to + uintptr(i*d[4].to+j*d[3].to+k*d[2].to), Row: d[1].to, Col: d[0].to},
					move.Block{Address: from + uintptr(i*d[4].from+j*d[3].from+k*d[2].from), Row: d[1].from, Col: d[0].from},
					d[1].n, d[0].n)
			}
		}
	}
}

func (v *View) dim(axis int, from *View) dim {
	return dim{v.Shape[axis], v.Stride[axis], from.Stride[axis]}
}

// copyView copies as much of from as to has room for.
func (m *machine) copyView(to, from View) {
	m.copy(to.Address, from.Address, to.dim(0, &from), to.dim(1, &from), to.dim(2, &from), to.dim(3, &from))
}

func (m *machine) copyFilter(to, from Filter) {
	m.copy(to.Address, from.Address, dim{to.Groups, to.GroupStride, from.GroupStride},
		to.dim(0, &from.View), to.dim(1, &from.View), to.dim(2, &from.View), to.dim(3, &from.View))
}

// zeros is a vector of zero elements, and is never written.
var zeros [kernel.VectorBytes / 8]uint64

func zerosAddress() uintptr { return uintptr(unsafe.Pointer(&zeros)) }

func (m *machine) zero(v View) { m.copyView(v, View{Address: zerosAddress()}) }
