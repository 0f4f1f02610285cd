// Package aggregate runs thousands of small updates to rows of tables in one call.
//
// An [Item] is an op and its named arguments. With single values it is one update. Give an array in
// place of a row number, a rate or any other value, and it is one update for each element.
//
// Tables are float32 or float64, of one type within an item, with any strides. Within an update,
// inputs that overlap an output are read first. In the formulas σ is the logistic function.
package aggregate

import "ndops/core"

// An Op is a kind of update. The numbers are those of ndops_aggregate.h.
type Op int32

const (
	// Dot sets Out to X·Y, summed in float64.
	Dot Op = iota + 1
	// Axpy adds Alpha·X to Y.
	Axpy
	// Gemm sets C to Alpha·A·B + Beta·C. If Beta is 0, C is not read.
	Gemm
	// HierarchicSoftmax does nothing if |H·W| ≥ 6. Otherwise, with g = (1 − Code − σ(H·W))·Alpha,
	// it adds g·W to E, and then g·H to W unless Inferring.
	HierarchicSoftmax
	// NegativeSampling makes the same two updates with g = (Label − σ(H·W))·Alpha.
	NegativeSampling
	// SkipGram takes h from Row of Syn0, or else from Inference. With an error e that starts at 0, it
	// runs HierarchicSoftmax on the Points of Syn1 with their Codes, and then NegativeSampling on
	// Syn1Neg: on Target with label 1, and with label 0 on each of Negative draws from Noise that is
	// not Target. Then it adds e to h. With Inference, nothing else is written.
	SkipGram
	// CBOW runs the same rounds on the mean of the Context rows of Syn0, and of Inference if given.
	// Then it adds e to Inference alone, or else to each of those rows: to the last NumLabels of
	// them if FreezeWords. It does nothing if there is nothing to take the mean of.
	CBOW
)

// A Name says what an argument is for. The numbers are those of ndops_aggregate.h.
type Name int32

// Each vector or matrix may instead be a stack of them, with one more axis. The name after it then
// gives the index into the stack. Without that, update i takes entry i.
const (
	X Name = iota + 1
	XIndex
	Y
	YIndex
	A
	AIndex
	B
	BIndex
	C
	CIndex
	H
	HIndex
	W
	WIndex
	E
	EIndex
	Inference
	InferenceIndex

	Out   // float32 or float64, with an element for each update
	Alpha // real
	Beta  // real
	Code  // 0 or 1
	Label // 0 or 1

	Syn0          // the table of input rows
	Syn1          // the table of output rows for hierarchic softmax
	Syn1Neg       // the table of output rows for negative sampling
	Row           // a row of Syn0
	Context       // a list of rows of Syn0, or a matrix with a list for each update
	ContextLength // how much of Context counts; all of it by default
	Points        // a list of rows of Syn1, or a matrix with a list for each update
	Codes         // 0 or 1 for each of Points
	CodeLength    // how much of Points and Codes counts; all of them by default
	Target        // a row of Syn1Neg
	Noise         // a list of rows of Syn1Neg, each as often as it should be drawn
	// Seed starts a SplitMix64 stream, whose each number r draws Noise[⌊r·len(Noise)/2⁶⁴⌋].
	// If one value serves many updates, update i uses Seed + i.
	Seed
	NumLabels // 0 by default

	// These are one integer for the whole item, 0 by default.
	Negative    // at most MaxNegative
	Inferring   // 0 or 1
	FreezeWords // 0 or 1

	nameCount
)

// MaxNegative is the most noise rows that one update may draw.
const MaxNegative = 1 << 16

// An Argument is an array, or else a number: Real for Alpha and Beta, and Integer for other names.
type Argument struct {
	Name    Name
	Array   core.Array
	Integer int64
	Real    float64
}

// Array gives the argument a table, a list, or a value for each update.
func (n Name) Array(a core.Array) Argument { return Argument{Name: n, Array: a} }

// Int gives the argument one integer.
func (n Name) Int(value int) Argument {
	return Argument{Name: n, Integer: int64(value), Real: float64(value)}
}

// Real gives Alpha or Beta one number.
func (n Name) Real(value float64) Argument { return Argument{Name: n, Real: value} }

// An Item is an op with its arguments, in any order.
type Item struct {
	Op        Op
	Arguments []Argument
}

// A Batch is a sequence of items, which it may make on demand. Item may append the arguments to
// room. It is called more than once for each i, and concurrently.
type Batch interface {
	Len() int
	Item(i int, room []Argument) (Item, error)
}

// Items is a Batch that is held in memory.
type Items []Item

// Len is the number of items.
func (items Items) Len() int { return len(items) }

// Item returns items[i].
func (items Items) Item(i int, _ []Argument) (Item, error) { return items[i], nil }

// A Mode is how the updates of a batch are scheduled.
type Mode int32

const (
	// InOrder runs one update after another, on one worker.
	InOrder Mode = iota
	// LockFree runs updates on all workers, in no order and without locks. Two that write the same
	// row at once may lose part of either, so results vary from run to run. The race detector reports it.
	LockFree
)
