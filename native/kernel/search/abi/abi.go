// Package abi holds what the generated search kernels and their callers agree on.
// Addresses are integers, and distances are in bytes. Counts are at least 1, and a kernel may use its arguments up.
package abi

// A Term is what a pair of elements, a and b, adds to a distance. It is computed in float64.
type Term int

const (
	Product Term = iota
	SquaredDifference
	AbsoluteDifference
	// LargestDifference takes the maximum in place of the sum. NaN is the largest.
	LargestDifference
	// Greater is a if either is NaN.
	Greater
	Unequal
	SquareOfA
	SquareOfB
	Terms
)

// GridRows is the height of a Grid.
const GridRows = 4

// Grid holds the arguments of a kernel that sums a term over GridRows rows of A and Count panels of B.
// A panel is K rows of NR columns, and follows the one before it. All elements are float64.
//
//	C[i·CRow + j] = Σ term(A[i·ARow + p], column j of B at p), and the old value too if Resume
type Grid struct {
	Count, K   int
	A, B, C    uintptr
	ARow, CRow int
	Resume     bool
}

// Rows holds the arguments of a kernel that sums a term over one float64 row A and each of Count rows of B.
//
//	C[j] = Σ term(A[p], B[j·BRow + p]), and the old value too if Resume
type Rows struct {
	Count, K int
	A, B, C  uintptr
	BRow     int
	Resume   bool
}

// Filter holds the arguments of a kernel that lists the elements that may be within their limits:
//
//	for i < Rows, j < N: unless X[i·XRow + j]·Scales[i] > Limits[j], append i<<16 | j to Hits
//
// Hits is the address of uint32s, and is left at the end of the list. Limits is read in whole vectors.
// LimitStep is the size of an element, or 0 to repeat the first vector.
type Filter struct {
	Rows, N                 int
	X, Scales, Limits, Hits uintptr
	XRow, LimitStep         int
}

// Bound holds the arguments of a kernel that finds a Value which at least K elements of X·Scale do not
// exceed. It deals the elements out to a fixed number of groups, from K to N, and takes the K-th least of
// their minima. It leaves out NaN and the last, incomplete round, and gives +Inf if too few are left.
type Bound struct {
	N, K         int
	X            uintptr
	Scale, Value float64
	Minima       [64]float32 // room for the kernel
}

// Ranks holds the arguments of a kernel that finds the first K of the N elements in each of Cols columns
// of X: the largest first, ties to the lower row, and NaN last. Their row numbers go to the first K rows of
// Order, as integers as wide as the elements. Both matrices have N rows, Row apart. The kernel works in
// whole vectors, and destroys X. If Integers is set, X holds signed integers.
type Ranks struct {
	N, K, Cols, Row int
	X, Order        uintptr
	Integers        bool
	// Flip has the bits of each element to invert first, so that the smallest can come first.
	Flip int64
}

// Centre holds the arguments of a kernel that subtracts Origin from Count rows, and rounds them to float32.
// It stores each row's sum of squares, as a float32, in Norms. Origin has the rows' type.
// The rows of To are written in whole vectors.
type Centre struct {
	Count, K                int
	From, Origin, To, Norms uintptr
	FromRow, ToRow          int
}

// Roots holds the arguments of a kernel that replaces N float64s by their square roots.
type Roots struct {
	N int
	X uintptr
}

// Cosines holds the arguments of a kernel that turns N float64 products into cosines. NaN stays NaN.
//
//	X[j] = Offset + Sign·clamp(X[j] / √(A·B[j]), −1, 1)
type Cosines struct {
	N               int
	X, B            uintptr
	A, Offset, Sign float64
}

// Kernels is the table of one instruction set. Arguments escape, so keep them in scratch space.
// A pair of kernels is for float32 and float64 data, in that order.
type Kernels struct {
	// NR is the width of a panel of a Grid.
	NR int
	// VectorBytes is the size of a vector, or 16 where there are none.
	VectorBytes int
	Grid        [Terms]func(*Grid)
	Rows        [2][Terms]func(*Rows)
	Filter      [2]func(*Filter)
	Centre      [2]func(*Centre)
	Roots       func(*Roots)
	Cosines     func(*Cosines)
	Ranks       [2]func(*Ranks)
	// Bound holds kernels with a group for each element of two times VectorBytes, and of four times.
	Bound [2][2]func(*Bound)
}
