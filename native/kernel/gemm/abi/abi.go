// Package abi holds what the generated matrix kernels and their callers agree on.
// Addresses are integers, and distances are in bytes.
package abi

import "ndops/native/vec/ir"

// MR is the height of a full tile.
const MR = 6

// TileVectors is the width of a full tile: as many vectors as leave registers for a row of B and a value of A.
func TileVectors(target *ir.Target) int { return (target.Registers - 1) / (MR + 1) }

// Kernels is the table for one element type and instruction set.
type Kernels struct {
	// Lanes is the elements of a vector, and NR the width of a full tile.
	Lanes, NR int
	// Tiles is indexed by vectors − 1 and rows − 1.
	Tiles [][MR]func(*Tile)
	// Dots is indexed by columns − 1, and holds the kernels for one row and for a full block.
	Dots [][2]func(*Dots)
	// Packs holds the kernels for panels of MR and of NR elements. Without vectors there are none.
	Packs [2]func(*Pack)
}

// Tile holds the arguments of a microkernel, which has a fixed number of rows and of vectors a row:
//
//	repeat Count times, adding each Next to its address:
//		for i < rows, j < Cols:
//			sum = bias, or 0
//			for p < K: sum += A[i·ARow + p·AStep] · B[p·BStep + j]
//			C[i·CRow + j] = Alpha·sum + Beta·C[i·CRow + j]
//
// It reads C only if Beta is not 0, and touches no element but those named. Count is at least 1.
// The kernel uses Count and the four addresses up.
type Tile struct {
	Count, K, Cols                int
	A, B, C, Bias                 uintptr
	ARow, AStep, BStep, CRow      int
	ANext, BNext, CNext, BiasNext int
	Alpha, Beta                   float64
	// AAhead, unless 0, makes a tile of full height prefetch what lies so far beyond A's rows, which are contiguous.
	// BAhead does that for a tile of full width and the rows of B.
	AAhead, BAhead int
	// Bias, unless 0, is contiguous: a value for each row, or for each column if ColumnBias is set.
	ColumnBias bool
}

// Dots holds the arguments of a kernel that multiplies a fixed number of rows of A by a fixed number
// of columns of B, all contiguous:
//
//	repeat Count times, moving A and C down by that many rows:
//		C[i·CRow + j·CCol] = Alpha·(A[i·ARow:][:K] · B[j·BCol:][:K]) + Beta·C[i·CRow + j·CCol]
//
// It reads C only if Beta is not 0. Count is at least 1, and the kernel uses Count, A and C up.
type Dots struct {
	Count, K               int
	A, B, C                uintptr
	ARow, BCol, CRow, CCol int
	Alpha, Beta            float64
}

// DotRows is the height of a full block of dot products.
const DotRows = 4

// Pack holds the arguments of a kernel that cuts Rows contiguous rows into Panels pieces of a fixed
// width, and stores each panel densely, ToNext after the one before it. Both counts are at least 1.
type Pack struct {
	Rows, Panels    int
	From, To        uintptr
	FromRow, ToNext int
}
