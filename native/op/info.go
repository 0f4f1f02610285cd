package op

import (
	"bytes"
	"math"
	"unsafe"

	"ndops/native/kernel"
)

// A Number identifies an op for good.
type Number int32

// A Family is the set of ops that one executor runs.
type Family uint8

// The families.
const (
	Transform Family = iota + 1
	AlongAxes        // transforms that look at a whole TAD
	Binary
	Ternary
	Reduce
	IndexReduce
	SummaryStats
	Reduce3
)

func (f Family) String() string {
	return [...]string{"", "transform", "transform along axes", "binary", "ternary", "reduce", "index reduce", "summary stats", "reduce3"}[f]
}

// Inputs is the number of arrays that the family's ops read.
func (f Family) Inputs() int {
	switch f {
	case Binary, Reduce3:
		return 2
	case Ternary:
		return 3
	}
	return 1
}

// A Param is a number that an op takes beside its arrays.
type Param struct {
	Name     string
	Default  float64
	Required bool
	Positive bool
}

// Traits are the ways in which an op departs from "promote the inputs, run the kernel, cast the result".
type Traits uint32

// The traits.
const (
	// Passes has no kernel: the result is its last input, or its parameter if it has one.
	Passes Traits = 1 << iota
	// CastsFreely stores its result in any type, not only one of the same kind.
	CastsFreely
	// Compares orders two values, and so is exact for int64 against uint64.
	Compares
	// Condition marks an op that can be the condition of another.
	Condition
	// TestsFirst and TestsLast take a condition, a value and an eps as parameters, and apply it to that
	// input. An elementwise op gets the answer before its inputs; a reduction gets it in their place.
	TestsFirst
	TestsLast
	// Selects takes its first input as a truth value, which has no part in the common type.
	Selects
	// Logical takes every input as a truth value.
	Logical
	// NaturalExponent refuses a negative integer as its second input.
	NaturalExponent
	// Accumulates converts its input to the output's type when that is of another kind, like NumPy's dtype=.
	Accumulates
	// NeedsElements refuses an empty TAD.
	NeedsElements
	// NeedsNumbers refuses a TAD that is all NaN.
	NeedsNumbers
	// Scans carries a state through each TAD, and has a result for each element.
	Scans
	// Picks gives one of a TAD's elements, or that element's position.
	Picks
	// Settles has its result as soon as one element has changed the state, which is one byte.
	Settles
	// Componentwise treats the real and the imaginary parts of complex numbers alike, and apart.
	Componentwise
	// RawState writes its results, each of 8 bytes, as they are into a float64 output.
	RawState
	// SkipsNaN marks an op that accumulates and leaves NaN out, which a conversion of its input must not hide.
	SkipsNaN
	// TakesExponent needs an integer as its second input, which has no part in the common type.
	TakesExponent
	// Backwards marks a scan that goes from the end of each TAD.
	Backwards
)

// Info is what the catalogue says about an op.
type Info struct {
	Number Number
	Name   string
	Family Family
	Types  Types
	Traits Traits
	Params []Param
	// Cost is the work per element, in units of an addition.
	Cost int
	// Kernels holds an elementwise op's map for each compute type, and perhaps for half floats.
	// Its Data are the inputs, the
	// parameters and then the output.
	Kernels   [DTypeCount]*kernel.Kernel
	Shortcuts []Shortcut
	// Reducers holds a reduction for each compute type, and for other types that it reads directly.
	Reducers [DTypeCount]*Reducer
	// Scanners holds a scan for each compute type.
	Scanners [DTypeCount]*Scanner
}

// A Shortcut is a transform that stands in for a binary op whose second input is the given scalar.
type Shortcut struct {
	Scalar    float64
	Transform Number
}

// Is reports whether the op has any of the traits.
func (i *Info) Is(traits Traits) bool { return i.Traits&traits != 0 }

// A Reducer turns leaves, which are pieces of TADs that fit in cache, into states that can be merged.
type Reducer struct {
	// Slots is the size in bytes of each slot's values.
	Slots []uint8
	// Passes run over a leaf in turn.
	Passes []Pass
	// Seal, if not nil, then prepares the state for merging.
	Seal *kernel.Kernel
	// Merge joins Other into State, if they have the same unit. Join sees to that.
	Merge kernel.Kernel
	// Unit, unless 0, is the slot of the power of two in which moments are counted.
	Unit int
	// Finish computes the results from a state: Data[i] has type Results[i].
	Finish  kernel.Kernel
	Results []DType
	// Indexed says that slot 0 is an int64 position within the leaf once it is sealed, to be turned
	// into one within the TAD before any merge. Negative means none.
	Indexed bool
	// Apply, for a transform along axes, maps an element, each result and, if Indexed,
	// the element's position to the output.
	Apply *kernel.Kernel
	// Short, if not nil, is a quicker way to the same results for TADs that fit in one block. Its last pass
	// writes a term for each element to Data[1], and its Apply takes that in place of the element.
	Short *Reducer
	// Retry, if not nil, has slower passes and a seal for data that these cannot take. It goes over a leaf again
	// if Seal has left a 1 in any lane of the last slot, and corrects the state of those lanes.
	Retry *Reducer
}

// Next is the reducer that must go over the leaf that r has just sealed, or nil.
func (r *Reducer) Next(state kernel.State, lanes int) *Reducer {
	if r.Retry == nil || bytes.IndexByte(unsafe.Slice((*byte)(state.At(len(r.Slots)-1, 0)), lanes), 1) < 0 {
		return nil
	}
	return r.Retry
}

// CountScalar is the entry of Args.Scalars that holds a length, as a float64: the TAD's for Finish, and the
// leaf's for the other kernels. ShareScalar holds its inverse. Earlier entries hold the op's parameters, as float64.
const CountScalar, ShareScalar = 3, 4

// SetCount puts a length where a reducer's kernels look for it.
func SetCount(a *kernel.Args, count int) {
	a.Scalars[CountScalar], a.Scalars[ShareScalar] = math.Float64bits(float64(count)), math.Float64bits(1/float64(count))
}

// A Pass prepares some slots, and then folds a leaf into them in either form.
type Pass struct{ Start, Inner, Outer kernel.Kernel }

// A Scanner is a fold that also writes a result for each element. Its kernels read the inputs from the first of
// Args.Data, and write the results to the next. Args.First is how many elements of the TAD came before, and
// Args.Scalars are as for a Reducer's Finish.
type Scanner struct {
	// Slots is the size in bytes of each slot's values.
	Slots []uint8
	// Start sets the state of no elements.
	Start kernel.Kernel
	// Inner takes a whole leaf along each row, and Outer some of a leaf's rows. Steps are as for a fold.
	Inner, Outer kernel.Kernel
	// Carry, if not nil, ends a leaf that Outer took.
	Carry *kernel.Kernel
	// Merge appends Other, the state of one leaf alone, to State. It lets several workers share a long TAD.
	Merge kernel.Kernel
	// Exact says that Merge gives the very bits that scanning on through the leaf would. Without it, a few long
	// TADs are read twice even by a lone worker, so that the number of workers changes no bit.
	Exact bool
	// Default, if not nil, is a quicker scanner for when the op's parameters have their defaults.
	Default *Scanner
}
