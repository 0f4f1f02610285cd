// Package abi holds what the generated kernels for groups, gathers and covariances agree on with their callers.
// Addresses are integers, and distances are in bytes.
package abi

import (
	"ndops/native/kernel"
	"ndops/native/op"
)

// A Tabulator is a reduction whose states lie in a table, with one record for each label.
// It reads values of 8 bytes, float64 or int64, and gives results of 8 bytes.
type Tabulator struct {
	RecordBytes int
	// Tries holds the passes of the reduction and then those of each of its retries, as in op.Reducer.
	Tries []Try
	// Merge joins N records at Other, whose elements came later, into those at Table.
	Merge func(*Table)
	// Finish writes a result for each of N records to Values.
	Finish func(*Table)
	Result op.DType
}

// A Try goes over the elements once for each pass. Its Seal then sets Flag if some record needs the next try.
type Try struct {
	Passes []Pass
	Seal   func(*Table)
}

// A Pass has a Start for N records, and an Add that takes each of N values into the record at its offset from Table.
// Unless Later is 0, Add also prefetches N words from there, the values to come, and the record that is RecordsAhead on.
type Pass struct {
	Start func(*Table)
	Add   [kernel.ISACount]func(*Table)
}

// RecordsAhead is how many offsets past the last one Add may read.
const RecordsAhead = 24

// Table holds the arguments of a Tabulator's kernels. N is at least 1.
type Table struct {
	N                                    int
	Table, Other, Offsets, Values, Later uintptr
	Params                               [op.CountScalar]float64
	Flag                                 int
}

// Labels holds the arguments of the kernel that turns N labels into the offsets of their records, which all negative
// labels share with −1. It sets Flag if a label is Groups or more. Meanwhile it prefetches as many bytes from each of Later.
type Labels struct {
	N, Groups, RecordBytes int
	Labels, Offsets        uintptr
	Later                  [2]uintptr
	Flag                   int
}

// Share holds the arguments of the kernel that copies those of N labels which lie among so many Groups from First on,
// less First, and their values. It returns how many it kept, and may write a vector past them.
type Share struct {
	N, First, Groups                       int
	Labels, Values, KeptLabels, KeptValues uintptr
}

// Rows holds the arguments of the kernel that copies rows, of which there is at least one:
//
//	for i < N: copy Bytes from From + Indices[i]·FromStep to To + i·ToStep
//
// Length is added to a negative index. Bytes is a multiple of 4. The portable table has no such kernel.
type Rows struct {
	N, Bytes, Length  int
	Indices, From, To uintptr
	FromStep, ToStep  int
}

// Missing is the bits of −0, which stands for a missing observation among deviations. It adds nothing to any sum.
const Missing = 1 << 63

// Strip is how many variables the kernel of Moments takes at once.
const Strip = 32

// Gaps holds the arguments of the kernel that finds the Missing deviations in N rows, from 1 to 64, which lie Step apart.
// For each variable of a Strip it writes a uint64 to Masks, with bit i set for row i. Columns is as for Moments.
type Gaps struct {
	N, Columns, Step  int
	Deviations, Masks uintptr
}

// Sums holds, for a strip of variables, the number of deviations that are not Missing, their sum, and that of their squares.
type Sums [3][Strip]float64

// Moments holds the arguments of the kernel that takes the Sums of N rows of deviations, and adds Base + Sign·those to Totals.
// Rows holds their offsets from Deviations, as int32. The first Columns of the strip count, but it may read all of it.
type Moments struct {
	N, Columns                     int
	Rows, Deviations, Base, Totals uintptr
	Sign                           float64
}
