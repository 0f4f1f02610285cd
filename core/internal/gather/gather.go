// Package gather reads integer arrays as indices, and copies the elements and rows that they name.
package gather

import (
	"math/bits"
	"unsafe"

	"ndops/core/internal/engine"
	"ndops/core/internal/ints"
	"ndops/native/kernel"
	"ndops/native/kernel/generated/group"
	"ndops/native/kernel/group/abi"
	"ndops/native/kernel/move"
)

// A Source is where the lines of a tile are, whose elements have Size bytes. Length is added to a negative index,
// and is best left 0 if there are none. Indices are not checked.
type Source struct {
	engine.Slab
	Size, Length int
}

// Copy gives element i of each of so many lines of to the element indices[i] of the same line of the source.
// args is room for a kernel's arguments, which must not lie on the stack.
func (s Source) Copy(isa kernel.ISA, args *abi.Rows, to engine.Slab, lanes int, indices []int) {
	bytes := lanes * s.Size
	switch adjacent := s.Across == s.Size && to.Across == s.Size; {
	case len(indices) == 0:
	case adjacent && bytes <= 16 && bytes&(bytes-1) == 0: // a row is as good as one element
		Source{s.Slab, bytes, s.Length}.Line(to, 0, indices)
	case adjacent && bytes <= 32:
		shortRowCopies[bits.Len(uint(bytes-1))-2](s, to, bytes, indices)
	case adjacent && bytes%4 == 0 && group.CopyRows[isa] != nil:
		*args = abi.Rows{
			N: len(indices), Bytes: bytes, Length: s.Length, Indices: uintptr(unsafe.Pointer(&indices[0])),
			From: s.Address, To: to.Address, FromStep: s.Along, ToStep: to.Along,
		}
		group.CopyRows[isa](args)
	case lanes >= 16 && adjacent:
		for i, index := range indices {
			from := s.At(0, index+index>>63&s.Length)
			move.Copy(isa, s.Size, move.Block{Address: to.At(0, i).Address, Col: to.Across}, move.Block{Address: from.Address, Col: s.Across}, 1, lanes)
		}
	case len(indices) < fewIndices || lanes >= 4 && ints.Abs(s.Across) < ints.Abs(s.Along):
		rowCopies[bits.TrailingZeros(uint(s.Size))](s, to, lanes, indices)
	default:
		for lane := range lanes {
			s.Line(to, lane, indices)
		}
	}
}

// fewIndices is the number below which a loop along each line is mostly its own set-up.
const fewIndices = 12

var rowCopies = [...]func(Source, engine.Slab, int, []int){rows[uint8], rows[uint16], rows[uint32], rows[uint64], rows[[2]uint64]}

// rows copies the elements of all lines at one index, and then those at the next.
func rows[T any](s Source, to engine.Slab, lanes int, indices []int) {
	for i, index := range indices {
		row[T](to.At(0, i).Address, to.Across, s.At(0, index+index>>63&s.Length).Address, s.Across, lanes)
	}
}

// row is a function of its own so that its loop keeps all its values in registers.
//
//go:noinline
func row[T any](to uintptr, toStep int, from uintptr, fromStep, n int) {
	for range n {
		*(*T)(kernel.Pointer(to)) = *(*T)(kernel.Pointer(from))
		to, from = to+uintptr(toStep), from+uintptr(fromStep)
	}
}

var shortRowCopies = [...]func(Source, engine.Slab, int, []int){shortRows[uint16], shortRows[uint32], shortRows[uint64], shortRows[[2]uint64]}

// shortRows copies each row as two overlapping values of T: its start and its end.
func shortRows[T any](s Source, to engine.Slab, bytes int, indices []int) {
	var value T
	target, end := to.Address, uintptr(bytes)-unsafe.Sizeof(value)
	for _, index := range indices {
		from := s.Address + uintptr((index+index>>63&s.Length)*s.Along)
		*(*T)(kernel.Pointer(target)), *(*T)(kernel.Pointer(target + end)) = *(*T)(kernel.Pointer(from)), *(*T)(kernel.Pointer(from + end))
		target += uintptr(to.Along)
	}
}

// Line is Copy for one of the lines.
func (s Source) Line(to engine.Slab, lane int, indices []int) {
	Elements(s.Size, to.At(lane, 0).Address, to.Along, s.At(lane, 0).Address, 0, s.Along, s.Length, indices)
}

// Elements copies the element at from + i·fromStep + indices[i]·indexStep to to + i·toStep, for each i.
// Length is added to a negative index.
func Elements(size int, to uintptr, toStep int, from uintptr, fromStep, indexStep, length int, indices []int) {
	switch size {
	case 1:
		elements[uint8](to, toStep, from, fromStep, indexStep, length, indices)
	case 2:
		elements[uint16](to, toStep, from, fromStep, indexStep, length, indices)
	case 4:
		elements[uint32](to, toStep, from, fromStep, indexStep, length, indices)
	case 8:
		elements[uint64](to, toStep, from, fromStep, indexStep, length, indices)
	default:
		elements[[2]uint64](to, toStep, from, fromStep, indexStep, length, indices)
	}
}

func elements[T any](to uintptr, toStep int, from uintptr, fromStep, indexStep, length int, indices []int) {
	// The fewer instructions an element takes, the more cache misses overlap.
	size := unsafe.Sizeof(*new(T))
	switch dense, run := length == 0 && toStep == int(size), Run[T](to, len(indices)); {
	case dense && fromStep == 0 && indexStep == toStep:
		for i, index := range indices {
			run[i] = *(*T)(unsafe.Add(kernel.Pointer(from), uintptr(index)*size))
		}
	case dense && fromStep == toStep:
		for i, index := range indices {
			run[i] = *(*T)(unsafe.Add(kernel.Pointer(from+uintptr(index*indexStep)), uintptr(i)*size))
		}
	default:
		for _, index := range indices {
			*(*T)(kernel.Pointer(to)) = *(*T)(kernel.Pointer(from + uintptr((index+index>>63&length)*indexStep)))
			to, from = to+uintptr(toStep), from+uintptr(fromStep)
		}
	}
}

// Run views n values at an address.
func Run[T any](address uintptr, n int) []T { return unsafe.Slice((*T)(kernel.Pointer(address)), n) }

// Address is where a value lies. It must not be on the stack.
func Address[T any](value *T) uintptr { return uintptr(unsafe.Pointer(value)) }
