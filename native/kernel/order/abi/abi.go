// Package abi holds what the generated kernels of order statistics and their callers agree on.
//
// A key is a signed integer of 4 or 8 bytes that stands for an element, so that one set of kernels orders every dtype.
// A row is one vector of keys, and a strip is a list of rows: it holds one line in each lane.
// Addresses are integers, distances are in bytes, and counts are at least 1.
package abi

// A Code turns elements into keys, and back. With the element's bits at the top of the key, it takes these steps:
//
//	key ^= Flip
//	if key < 0 { key ^= Magnitude }
//	key = min(key − Shift, Ceiling)
//	if key == MinusZero { key = Zero }
//
// The subtraction wraps around, which carries negative NaNs to the top. Decoding undoes all but Ceiling and MinusZero.
type Code struct{ Flip, Magnitude, Shift, Ceiling, MinusZero, Zero int64 }

// A Table is the kernels for keys of one size on one instruction set.
type Table struct {
	// Lanes is the keys in a row, and Rows, a power of two, the most rows that a network holds in registers.
	Lanes, Rows int

	// Encode and Decode convert rows × cols elements, and are indexed by log₂ of an element's size. The elements of
	// a row are contiguous, and its vectors of keys lie keyVector apart. They prefetch so many bytes ahead of an element.
	Encode, Decode [4]func(a *Code, keys, elements uintptr, rows, cols, keyRow, keyVector, elementRow, ahead int)

	// Partition moves the keys below the pivot to the front, and counts them. It needs n ≥ Lanes·Rows.
	Partition func(keys uintptr, n, pivot int) int
	// SortWindow sorts the keys of so many vectors: a power of two from 2 to Rows.
	SortWindow func(keys uintptr, vectors int)
	// Swap exchanges two runs that do not overlap.
	Swap func(a, b uintptr, n int)
	// CountAbove counts the keys above a limit.
	CountAbove func(keys uintptr, n, limit int) int
	// Least is the least of key ^ flip, in the low bits of the result.
	Least func(keys uintptr, n, flip int) int
	// Search writes, for each of n keys, how many of a sorted table's are less, or with orEqual not greater.
	// The counts are as wide as keys. It takes whole vectors of both.
	Search func(counts, keys uintptr, n int, table uintptr, length, orEqual int)

	// SortGroups sorts each lane of some groups of rows. The rows of a group, a multiple of 4 up to Rows, lie row apart.
	SortGroups func(keys uintptr, rows, row, groups, next int)
	// Mirror and Halve are passes of a bitonic merge over consecutive blocks of contiguous rows. Mirror takes the first
	// so many stages of merging a block's sorted halves, and Halve log₂ Rows later ones. Each leaves parts of step bytes.
	Mirror func(keys uintptr, stages, step, blocks int)
	Halve  func(keys uintptr, step, blocks int)
	// CountNumbers writes a row for each sorted strip of n rows: how many keys of each lane are at most the limit.
	// It returns 0 if all are.
	CountNumbers func(counts, lastRow uintptr, n, row, strips, next, limit int) int

	// Pack writes an 8-byte word for each of lines × n contiguous keys. Words order as their keys and then their indices do:
	//
	//	((key − least) >> shift << indexBits | first + index) ^ 1<<63
	Pack func(words, keys uintptr, lines, n, first, least, shift, indexBits int)
	// Mask clears the bits of each key that are not in the mask. Like the kernels after it, it is for keys of 8 bytes only.
	Mask func(keys uintptr, n, mask int)
	// Fetch asks for the cache line of the key, of some size, whose index is in the mask of each word.
	Fetch func(words uintptr, n, mask int, keys uintptr, size int)
	// FirstTie is the first i at which keys i and i+1 agree in the bits of the mask, or else n−1.
	FirstTie func(keys uintptr, n, mask int) int
	// FirstDescent is the first i at which key i+1 is less than key i, or else n−1.
	FirstDescent func(keys uintptr, n int) int
	// Blend replaces each float64 of lower by the number that lies a weight, from 0 up to 1, of the way to upper.
	// It takes whole vectors.
	Blend func(lower, upper, weights uintptr, n int)
}
