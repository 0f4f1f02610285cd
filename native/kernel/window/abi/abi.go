// Package abi has the arguments of the kernels for moving windows, which their generator reads too.
//
// The kernels see lines side by side. A row is one element of each line, and is contiguous.
package abi

import "ndops/native/kernel"

// Args are the arguments of every Kernel, which leaves them as they were.
type Args struct {
	// Lanes counts the lines.
	Lanes int
	// A kernel goes through Back rows of Old, and then through Forth rows of New and Out. It does that Blocks times.
	Blocks, Back, Forth int
	// New holds the elements that enter the windows, for each input, and Old those that leave them.
	// A step is the bytes from a row to the next, and may be 0.
	Old, New         [2]uintptr
	OldStep, NewStep [2]int
	Out              uintptr
	OutStep          int
	// Position is that of the first row of New. Old starts Window rows before it.
	Position, Window int

	// A state has a slot for each of its values, Pitch bytes apart, and a slot holds a whole number of vectors.
	// Suffixes and prefixes start from Suffix and Prefix, where 0 is the state of no elements.
	// They end up in SuffixEnd and PrefixEnd, unless those are 0.
	Suffix, SuffixEnd, Prefix, PrefixEnd uintptr
	Pitch                                int
	// Table is the kernel's own memory, and Place is a row of it.
	Table uintptr
	Place int

	// Singles repeats Scalars in float32.
	Scalars [Scalars]float64
	Singles [Scalars]float32

	// While it works, a kernel prefetches from two arrays as many bytes as it writes. Each has runs of FetchRun bytes.
	Fetch     [2]uintptr
	FetchStep [2]int
	FetchRun  int
}

// The entries of Args.Scalars.
const (
	// LeastCount is the fewest numbers that give a result.
	LeastCount = iota
	// Parameter is the ddof, the quantile, the widest gap, or what is added to a position.
	// For a weighted variance it is the least divisor: 1 leaves the bias in, and 0 takes it out.
	Parameter
	// A number multiplies the earlier weights by Decay, and has the weight NewWeight. A NaN multiplies them by GapDecay.
	Decay
	GapDecay
	NewWeight
	Scalars
)

// A Kernel is one routine for each instruction set.
type Kernel [kernel.ISACount]func(*Args)

// A Statistic holds the kernels for one kind of state.
type Statistic struct {
	// Slots counts the values of the state.
	Slots int
	// Pass takes the suffixes of Old into Table, then the prefixes of New, and writes a result for each pair.
	// Table needs Slots·TableBytes for each of the Back rows, and for one at least. Back is 0, or at least Forth.
	Pass Kernel
	// Join sets PrefixEnd to the state of the elements of Suffix, followed by those of Prefix.
	Join Kernel
}

// TableBytes is the most that one slot takes in a row of a Statistic's table.
const TableBytes = 2 * kernel.VectorBytes

// SortedUnroll is the rows that the kernel for quantiles takes in a turn.
const SortedUnroll = 4

// SortedRows is the rows of that kernel's table, each of which has a whole number of vectors.
func SortedRows(window int) int { return window + SortedUnroll + 2 }
