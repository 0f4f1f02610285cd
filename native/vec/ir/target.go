package ir

import "errors"

// A Target is an instruction set: what it can do, and the back end that compiles for it.
// Kernels ask about its capabilities, and never which one it is.
type Target struct {
	// Name is how users choose it, and Suffix ends the names of its generated kernels.
	Name, Suffix string
	// Arch is the GOARCH that its code needs, or empty for Go source.
	Arch string
	// Runs reports whether this processor has it.
	Runs func() bool
	// Fallback serves for the kernels that it lacks. It runs wherever this target does.
	Fallback *Target

	// VectorBytes is the size of a vector, or 0 if every vector has one lane.
	VectorBytes int
	// Registers counts the vectors that it can hold at once.
	Registers int
	// VectorMasks says that a mask is a vector, whose lanes have all bits set or none.
	VectorMasks bool
	// CheapParts says that loading or storing some lanes of a vector costs no more than all of them.
	CheapParts bool
	// Has reports whether the back end lowers a primitive from one type to another.
	Has func(op Op, from, to Type) bool

	// Write compiles a function to text, ahead of time.
	Write func(*Function) (Source, error)
	// Encode compiles a function to machine code, at run time. A target that writes Go has none.
	Encode func(*Function) (Code, error)
}

// Lanes is the number of lanes of a type that fill a vector.
func (t *Target) Lanes(lane Type) int { return max(1, t.VectorBytes/lane.Size()) }

// Source is the text of a function after its name: a body in Go, or the rest of a TEXT block in Go's assembly.
type Source struct {
	Text string
	// Preamble is what a file of assembly needs before its functions. It is the same for all of a target.
	Preamble string
	// Symbols holds the bytes of each constant that assembly names.
	Symbols map[string]string
}

// Code is a function that runs at any address that is a multiple of 64. It follows Go's internal calling convention.
// Before its own parameters it takes the address of ScratchBytes, where it spills: it has no stack frame,
// since Go could not recover from a fault in one that it does not know.
type Code struct {
	Bytes        []byte
	ScratchBytes int
}

// ErrSpills is the error for a Hot block whose vectors do not fit in the registers.
var ErrSpills = errors.New("a hot loop needs more vector registers than the target has")
