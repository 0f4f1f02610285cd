// Package move copies blocks of elements between strided layouts. It is how arrays of any layout
// reach kernels that see only contiguous runs.
package move

import "ndops/native/kernel"

// A Block is the place of a matrix of elements: the address of the first, and the bytes between
// rows and between columns. Strides may be negative, and in a source zero.
type Block struct {
	Address  uintptr
	Row, Col int
}

// Copy copies rows × cols elements of size 1, 2, 4, 8 or 16 bytes between blocks that do not
// overlap. It touches no other byte and does not allocate.
func Copy(isa kernel.ISA, size int, to, from Block, rows, cols int) {
	switch size {
	case 1:
		elements[[1]byte](to, from, rows, cols)
	case 2:
		elements[[2]byte](to, from, rows, cols)
	case 4:
		elements[[4]byte](to, from, rows, cols)
	case 8:
		elements[[8]byte](to, from, rows, cols)
	default:
		elements[[16]byte](to, from, rows, cols)
	}
}

func elements[T any](to, from Block, rows, cols int) {
	for r := range rows {
		for c := range cols {
			*(*T)(kernel.Pointer(to.Address + uintptr(r*to.Row+c*to.Col))) = *(*T)(kernel.Pointer(from.Address + uintptr(r*from.Row+c*from.Col)))
		}
	}
}
