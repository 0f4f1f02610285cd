// Package abi is what the convolution kernels, their generator and their callers agree on.
//
// The kernels are indirect: tables of byte offsets say where the operands of each multiplication
// lie. One kernel thus serves every stride, dilation and layout, and both gradients.
package abi

// The largest tile of any table.
const (
	MaxRows    = 8
	MaxVectors = 8
)

// A Step is one term of a sum: the offsets of its two factors.
type Step struct{ A, B int }

// A Row is one row of a tile: its offsets from Tile.A and from Tile.To.
type Row struct{ A, To int }

// A Tile holds the arguments of a kernel. A product kernel of r rows and v vectors computes, for
// each row, and each element j of the v vectors,
//
//	sum := Start[row·StartRow + j/lanes·StartVector + j%lanes]   or, if Start is 0, To[row.To + j]
//	for each step { sum += A[row.A + step.A] · B[step.B + j] }
//	To[row.To + j] = sum
//
// A lanewise product reads A[row.A + step.A + j] instead. Of the last vector, only Last elements of To
// are touched; A, B and Start are read in whole vectors. All offsets count bytes.
type Tile struct {
	Steps, StepsEnd       uintptr // a table of at least one Step
	Rows                  uintptr // a table of Row
	A, B, To, Start       uintptr
	StartRow, StartVector int
	Last                  int
	// The kernel runs Repeat times, at least once, and after each adds these to its fields.
	Repeat                                    int
	NextRows, NextA, NextB, NextTo, NextStart int
	// Each time, a lanewise product or Largest also prefetches FetchLines cache lines from Fetch on, and moves it.
	Fetch      uintptr
	FetchLines int
	// Spare is room for a vector that Route must store somewhere, on a target whose masked stores are dear.
	Spare [32]byte
}

// A Term is the updates To[step.A + j] += Factor · From[step.B + j] of the Axpy kernel, for at least one step.
type Term struct {
	To, From        uintptr
	Steps, StepsEnd uintptr
	Factor          uint64 // an element, in the low bytes
}

// Products holds the product kernels, indexed by vectors − 1 and rows − 1.
type Products [MaxVectors][MaxRows]func(*Tile)

// Kernels is the table for one element type and instruction set.
type Kernels struct {
	// Lanes is the number of elements in a vector.
	Lanes int
	// Vectors is the width of the fastest tile of Broadcast.
	Vectors int
	// Broadcast and Lanewise have a kernel for each tile that fits in the registers.
	Broadcast, Lanewise Products
	// Largest takes Repeat rows of one vector, of which Last elements count. It stores the largest
	// A[row.A + step.A + j] in To[row.To + j]: the first of equals, or the last NaN. If Start is not 0,
	// Start[row.To + j] gets that step's B, as an integer of an element's size.
	Largest func(*Tile)
	// Divide takes the same rows, and divides To[row.To + j] by the element in the low bytes of row.A.
	Divide func(*Tile)
	// Route is the gradient of Largest, and takes such rows too. It adds A[row.A + j] to To[row.To + step.A + j]
	// for the step numbered Start[row.A + j], and touches nothing for the others. Each step's B is its number.
	Route func(*Tile)
	// Axpy applies count terms in order, each to n elements. Both are at least 1.
	Axpy func(terms uintptr, count, n int)
}
