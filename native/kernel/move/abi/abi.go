// Package abi holds what the generated copying kernels and their callers agree on. Strides are in bytes.
package abi

type (
	// A Kernel writes rows of contiguous bytes.
	Kernel = func(to, from uintptr, toStride, fromStride, rows, bytes int)
	// A Gather also takes the distance between the elements of a row.
	Gather = func(to, from uintptr, toStride, fromStride, rows, bytes, step int)
	// A Shuffle takes a table of 64-byte masks for vec's ShuffleBytes: for each output, one for each input.
	Shuffle = func(to, from uintptr, toStride, fromStride, rows, bytes int, masks *byte)
)

// Widths counts the widths of vectors: 16, 32 and 64 bytes. An instruction set that lacks one repeats its widest.
const Widths = 3

// Kernels is the table of one instruction set. Its arrays are indexed by the log2 of the element size or by the
// number of planes less 2, and then by width.
type Kernels struct {
	// CopyRows copies rows of any length.
	CopyRows Kernel
	// FillRows repeats the element at from + r·fromStride along row r.
	FillRows [4]Kernel
	// Gather fills rows of at least 16 bytes with elements that lie step bytes apart.
	Gather [4]Gather
	// Transpose sets element c of row r to element r of the line at from + c·fromStride.
	// It reads at least 16 bytes of each line, however few the rows.
	Transpose [4][Widths]Kernel
	// TransposeNarrow is Transpose for rows below 16 bytes and lines of at least 16.
	// It writes 16 bytes at each row, in order, so that a row repairs what the one before it spilled.
	TransposeNarrow [2]Kernel
	// Split deals packed groups of n elements to n planes of so many bytes, toStride apart.
	Split [3][Widths]Shuffle
	// Pick fills each row with the first of each group of n elements. It reads the last group whole.
	Pick [3][Widths]Shuffle
	// Merge packs n planes of so many bytes, fromStride apart, into groups of n elements.
	Merge [3][Widths]Shuffle
	// Spread writes each element of so many bytes n times.
	Spread [3][Widths]Shuffle
	// Reverse fills each row from the 16 bytes at from, then from the 16 below them, and so on.
	Reverse [Widths]Shuffle
	// Window reads 16 bytes, shuffles them by the mask in low and high, and writes 16, once for each row.
	Window func(to, from uintptr, toStride, fromStride, rows, bytes int, low, high uint64)
}
