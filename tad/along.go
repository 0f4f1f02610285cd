package tad

import (
	"errors"
	"fmt"
	"math"
)

// AllDims, as the only entry of a list of dimensions, stands for every dimension.
const AllDims = math.MaxInt32

// ErrAxis is the kind of error for a dimension that is out of range.
var ErrAxis = errors.New("out of bounds")

// Axes is a set of dimensions, with bit i for dimension i.
type Axes uint32

// NewAxes reads a list of dimensions, which may be unsorted or negative, for an array of the given rank.
func NewAxes(dims []int, rank int) (Axes, error) {
	if len(dims) == 1 && dims[0] == AllDims {
		return Axes(1<<rank - 1), nil
	}
	var axes Axes
	for _, dim := range dims {
		if dim < -rank || dim >= rank {
			return 0, fmt.Errorf("axis %d is %w for array of dimension %d", dim, ErrAxis, rank)
		}
		if dim < 0 {
			dim += rank
		}
		if axes.Has(dim) {
			return 0, fmt.Errorf("duplicate value %d in axis %s", dim, Format(dims[:min(len(dims), MaxRank+1)]))
		}
		axes |= 1 << dim
	}
	return axes, nil
}

// Has reports whether the set holds dimension dim.
func (a Axes) Has(dim int) bool { return a>>dim&1 != 0 }

// Along splits a layout into tensors along dimensions (TADs): sub-arrays in which the given axes
// vary and the other indices are fixed. each is the layout of one TAD, and across places their
// first elements: TAD i starts at across.Offset(i).
func (l Layout) Along(axes Axes) (each, across Layout) {
	for dim, length := range l.Shape {
		part := &across
		if axes.Has(dim) {
			part = &each
		}
		part.Shape, part.Strides = append(part.Shape, length), append(part.Strides, l.Strides[dim])
	}
	return each, across
}

// Offset is the offset of the element that comes i-th in C order.
func (l Layout) Offset(i int) int {
	offset := 0
	for dim := len(l.Shape) - 1; dim >= 0; dim-- {
		offset += i % l.Shape[dim] * l.Strides[dim]
		i /= l.Shape[dim]
	}
	return offset
}
