package aggregate

import (
	"unsafe"

	"ndops/core"
	"ndops/core/internal/engine"
	"ndops/native/kernel/aggregate"
	"ndops/native/op"
	"ndops/tad"
)

// An argument is a checked Argument, seen as a run of entries: the rows of a table, the matrices of
// a stack, or a value or list for each update. A lone entry has a step of 0.
type argument struct {
	engine.Array
	integer int64
	real    float64

	stacked       bool
	entries, step int // step is in bytes
	// The last axis of an entry, and for a matrix the one before it. Distances are in bytes.
	width, across int
	height, down  int
}

// split sees the array as entries of the given rank.
func (a *argument) split(rank int) {
	size, last := a.DType.Size(), len(a.Shape)-1
	a.stacked, a.entries, a.step = len(a.Shape) > rank, 1, 0
	if a.stacked {
		a.entries, a.step = a.Shape[0], a.Strides[0]*size
	}
	a.width, a.across = 1, size
	if rank > 0 {
		if a.width = a.Shape[last]; a.width > 1 {
			a.across = a.Strides[last] * size
		}
	}
	if rank > 1 {
		a.height, a.down = a.Shape[last-1], a.Strides[last-1]*size
	}
}

func (a *argument) at(entry, column int) unsafe.Pointer {
	return unsafe.Add(a.Data, entry*a.step+column*a.across)
}

// region is the memory of one row.
func (a *argument) region(entry int) tad.Region {
	last := len(a.Shape) - 1
	layout := tad.Layout{Shape: a.Shape[last:], Strides: a.Strides[last:]}
	return tad.Region{Layout: layout, Address: uintptr(a.Data) + uintptr(entry*a.step), ElementSize: a.DType.Size()}
}

func isInteger(t core.DType) bool { return op.KindOf(t) <= op.KindInt }

func isFloat(t core.DType) bool { return t == core.Float32 || t == core.Float64 }

// intAt keeps the bits of a uint64.
func (a *argument) intAt(entry, column int) int {
	if a.DType == 0 {
		return int(a.integer)
	}
	switch p := a.at(entry, column); a.DType {
	case core.Int64, core.Uint64:
		return *(*int)(p)
	case core.Int32:
		return int(*(*int32)(p))
	case core.Uint32:
		return int(*(*uint32)(p))
	case core.Int16:
		return int(*(*int16)(p))
	case core.Uint16:
		return int(*(*uint16)(p))
	case core.Int8:
		return int(*(*int8)(p))
	default:
		return int(*(*uint8)(p))
	}
}

func (a *argument) realAt(entry int) float64 {
	switch a.DType {
	case 0:
		return a.real
	case core.Float32:
		return float64(*(*float32)(a.at(entry, 0)))
	case core.Float64:
		return *(*float64)(a.at(entry, 0))
	case core.Uint64:
		return float64(uint64(a.intAt(entry, 0)))
	}
	return float64(a.intAt(entry, 0))
}

func contiguous[T aggregate.Float](a *argument) bool { return a.across == int(unsafe.Sizeof(T(0))) }

func tableOf[T aggregate.Float](a *argument) aggregate.Table[T] {
	return aggregate.Table[T]{Data: (*T)(a.Data), Stride: a.step}
}

// view is len(room) elements of a row, from a column on: in place if they are contiguous, or else copied to room.
func view[T aggregate.Float](a *argument, row, column int, room []T) []T {
	if contiguous[T](a) && len(room) > 0 {
		return unsafe.Slice((*T)(a.at(row, column)), len(room))
	}
	return gather(a, row, column, room)
}

// commit stores the changes to a view.
func commit[T aggregate.Float](a *argument, row, column int, values []T) {
	if !contiguous[T](a) {
		for i, value := range values {
			*(*T)(a.at(row, column+i)) = value
		}
	}
}

// gather is a view that is always a copy.
func gather[T aggregate.Float](a *argument, row, column int, room []T) []T {
	if contiguous[T](a) && len(room) > 0 {
		copy(room, unsafe.Slice((*T)(a.at(row, column)), len(room)))
		return room
	}
	for i := range room {
		room[i] = *(*T)(a.at(row, column+i))
	}
	return room
}
