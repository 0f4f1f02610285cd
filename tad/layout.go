// Package tad is the geometry of arrays: shape-info, broadcasting, tensors along dimensions
// and overlap. It never touches an element.
package tad

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unsafe"
)

// MaxRank is the most dimensions that an array may have.
const MaxRank = 32

// maxReach bounds the elements of an array, and its span in elements, so that byte counts cannot overflow.
const maxReach = math.MaxInt64 >> 5

// A Layout places the elements of an array. Strides count elements, and may be negative or zero.
type Layout struct {
	Shape, Strides []int
}

// Contiguous is the C-order layout of a shape.
func Contiguous(shape ...int) Layout {
	strides, stride := make([]int, len(shape)), 1
	for i := len(shape) - 1; i >= 0; i-- {
		strides[i] = stride
		stride *= max(shape[i], 1)
	}
	return Layout{shape, strides}
}

// Len is the number of elements.
func (l Layout) Len() int {
	n := 1
	for _, length := range l.Shape {
		n *= length
	}
	return n
}

// Check reports a layout that no array can have. Every other function of the package expects checked layouts.
func (l Layout) Check() error {
	if len(l.Shape) > MaxRank {
		return rankError(int64(len(l.Shape)))
	}
	if len(l.Strides) != len(l.Shape) {
		return fmt.Errorf("shape %s has %d strides", Format(l.Shape), len(l.Strides))
	}
	elements, empty := uint64(1), false
	for _, length := range l.Shape {
		if length < 0 {
			return fmt.Errorf("shape %s has a negative length", Format(l.Shape))
		}
		empty = empty || length == 0
		if elements = product(elements, uint64(max(length, 1))); elements > maxReach {
			return fmt.Errorf("shape %s has too many elements", Format(l.Shape))
		}
	}
	for i, span := 0, uint64(0); i < len(l.Shape) && !empty; i++ {
		if span += product(uint64(l.Shape[i]-1), uint64(abs(l.Strides[i]))); span > maxReach {
			return fmt.Errorf("strides %s of shape %s reach too far", Format(l.Strides), Format(l.Shape))
		}
	}
	return nil
}

// product is a·b, or just over maxReach if that is less.
func product(a, b uint64) uint64 {
	if high, low := bits.Mul64(a, b); high == 0 && low <= maxReach {
		return low
	}
	return maxReach + 1
}

func abs(n int) int { return max(n, -n) }

func rankError(rank int64) error { return fmt.Errorf("rank %d is outside 0 to %d", rank, MaxRank) }

// Bounds gives the least and the greatest offset of an element, in a layout that is not empty.
func (l Layout) Bounds() (low, high int) {
	for i, length := range l.Shape {
		if reach := (length - 1) * l.Strides[i]; reach < 0 {
			low += reach
		} else {
			high += reach
		}
	}
	return low, high
}

// Format writes a shape as Python does: (2, 3), (5,) or ().
func Format(shape []int) string {
	lengths := make([]string, len(shape))
	for i, length := range shape {
		lengths[i] = strconv.Itoa(length)
	}
	if len(shape) == 1 {
		return "(" + lengths[0] + ",)"
	}
	return "(" + strings.Join(lengths, ", ") + ")"
}

// ShapeInfoLen is the number of words in the shape-info of an array of the given rank.
func ShapeInfoLen(rank int64) (int, error) {
	if rank < 0 || rank > MaxRank {
		return 0, rankError(rank)
	}
	return int(2*rank + 4), nil
}

// ParseShapeInfo reads ND4J's shape-info: rank, shape, strides, type flags and two hints, which
// are ignored. The layout is checked, and shares memory with info.
func ParseShapeInfo(info []int64) (l Layout, flags int64, err error) {
	if len(info) == 0 {
		return l, 0, errors.New("shape-info is empty")
	}
	words, err := ShapeInfoLen(info[0])
	if err != nil {
		return l, 0, err
	}
	if len(info) < words {
		return l, 0, fmt.Errorf("shape-info of rank %d needs %d words, not %d", info[0], words, len(info))
	}
	const _ = uint(unsafe.Sizeof(int(0)) - 8) // 64-bit processors only
	rank := int(info[0])
	both := unsafe.Slice((*int)(unsafe.Pointer(&info[1])), 2*rank)
	l = Layout{both[:rank:rank], both[rank:]}
	return l, info[1+2*rank], l.Check()
}

// ShapeInfo writes the layout as ND4J's shape-info, with the given type flags.
func (l Layout) ShapeInfo(flags int64) []int64 {
	info := []int64{int64(len(l.Shape))}
	for _, part := range [][]int{l.Shape, l.Strides} {
		for _, word := range part {
			info = append(info, int64(word))
		}
	}
	if l.Len() == 0 {
		flags |= 8
	}
	order, stride := 'c', l.evenStride(len(l.Shape)-1, -1)
	if fortran := l.evenStride(0, 1); stride == 0 && fortran != 0 {
		order, stride = 'f', fortran
	}
	return append(info, flags, int64(stride), int64(order))
}

// evenStride is the one positive stride that visits all elements, fastest along dimension first; or 0.
func (l Layout) evenStride(first, direction int) int {
	stride, passed := 1, 1
	for i := first; i >= 0 && i < len(l.Shape); i += direction {
		if l.Shape[i] <= 1 {
			continue
		}
		if passed == 1 {
			stride = l.Strides[i]
		}
		if stride <= 0 || l.Strides[i] != stride*passed {
			return 0
		}
		passed *= l.Shape[i]
	}
	return stride
}

// Broadcast widens shape, in place as far as its capacity goes, so that it also covers other under
// NumPy's rules. If the two do not fit together it returns shape as it was, and false.
func Broadcast(shape, other []int) ([]int, bool) {
	for i := 1; i <= min(len(shape), len(other)); i++ {
		if a, b := shape[len(shape)-i], other[len(other)-i]; a != b && a != 1 && b != 1 {
			return shape, false
		}
	}
	if extra := len(other) - len(shape); extra > 0 {
		shape = append(shape, other[:extra]...)
		copy(shape[extra:], shape)
		copy(shape, other[:extra])
	}
	for i, length := range other {
		if length != 1 {
			shape[len(shape)-len(other)+i] = length
		}
	}
	return shape, true
}
