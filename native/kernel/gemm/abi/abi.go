// Package abi holds what the generated matrix kernels and their callers agree on.
// Addresses are integers, and distances are in bytes.
package abi

// MR is the height of a full tile.
const MR = 6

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
	// Bias, unless 0, is contiguous: a value for each row, or for each column if ColumnBias is set.
	ColumnBias bool
}
