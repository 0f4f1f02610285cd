// Package engine runs array ops on arrays of any layout, on all cores. A family builds a Program, a short
// list of loads, kernels and stores, and hands it to one of four drivers. A single op and a fused expression
// differ only in the length of the list.
//
//   - map (Map, Visit) computes each element by itself.
//   - fold (Reduce) turns each TAD into a few results.
//   - scan (Scan) carries a state through each TAD, and writes a result for each element.
//   - lines (Lines) hands whole TADs to a job of the family's own.
//
// Each driver is in the files that start with its name. docs/engine.md defines the terms. Steps may be compiled into
// chains, and then Slices can join folds and maps in one pass: docs/compiler.md describes both.
package engine

import (
	"errors"
	"slices"
	"unsafe"

	"ndops/core/internal/walk"
	"ndops/native/jit"
	"ndops/native/kernel"
	"ndops/native/kernel/generated/array"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/status"
	"ndops/native/tape"
	"ndops/tad"
)

// maxNodes bounds the steps of a Program: loads, constants, conversions and ops.
const maxNodes = 1024

// A Value is the outcome of one step of a Program.
type Value int16

type nodeKind uint8

const (
	loadNode     nodeKind = iota // reads an operand
	constantNode                 // is one number
	kernelNode                   // maps earlier values
	castNode                     // is a kernelNode that converts one
	positionNode                 // counts through each TAD in C order
	scanNode                     // is written by the scan driver
	bufferNode                   // is room that a driver fills
	resultNode                   // comes from a reduction within the program
)

type node struct {
	kind    nodeKind
	dtype   op.DType
	arity   uint8
	operand int8 // that a load reads, or the reduction that a result comes from
	part    int8 // which of its results that is
	args    [kernel.MaxData - 1]Value
	kernel  *kernel.Kernel
	ofParts *kernel.Kernel // does to each part of a complex number what kernel does to the whole, or is nil
	// op and formula name the kernel's formula in the catalogue. A cast has no op.
	op      *op.Info
	formula jit.Kind
	placement
	membership
	origin int16 // 1 + the number by which a Stroke knows its array, or 0
}

// computes reports whether the node is the result of a map kernel.
func (n *node) computes() bool { return n.kind == kernelNode || n.kind == castNode }

// An operand is an array that the program reads or writes.
type operand struct {
	Array
	role   role
	value  Value // that an output receives
	origin int16 // of an output, as for a node
}

type role uint8

const (
	input      role = iota
	output          // gets an elementwise value
	lineOutput      // is written by a LineJob
	virtual         // has no elementwise memory of the caller's: a reduction's output, a position
)

// A Program computes elementwise values over the broadcast shape of its operands.
// It is pooled, so that building and running one allocates nothing.
type Program struct {
	// constants comes first, so that each row is one cache line. A masked move from a row that
	// reached into an untouched page would take as long as a whole small call.
	constants [maxNodes][kernel.VectorBytes / 8]uint64

	call       *pool.Call
	nodes      []node
	operands   []operand
	shape      []int
	driver     string // for the log
	cost       int    // per element
	mappedTADs int    // that a map should count against tad_threshold, or 0
	err        error

	rehearsing     bool
	tape           *tape.Tape
	inspectedLoads uint8 // a bit for each operand on whose value the tape depends

	loop    walk.Loop
	blocks  blockPlan
	mapper  mapper
	folder  folder
	scanner scanner
	lines   Lines
	bundle  bundle
	slicer  slicer
	compiler
	recorder

	nodeSpace    [maxNodes]node
	operandSpace [walk.MaxOperands]operand
	shapeSpace   [tad.MaxRank]int
	layoutSpace  [walk.MaxOperands][2 * tad.MaxRank]int
	args         kernel.Args // for conversions while building
	word         uint64
}

var programs pool.Recycler[Program]

// New starts a program within a call. Follow it with `defer p.Release()`.
// A step that fails is remembered, makes the later ones do nothing, and is reported by the driver.
func New(call *pool.Call) *Program {
	p := programs.Get()
	p.call, p.cost, p.mappedTADs, p.err, p.rehearsing, p.args.Left = call, 0, 0, nil, false, 0
	p.nodes, p.operands, p.shape = p.nodeSpace[:0], p.operandSpace[:0], p.shapeSpace[:0]
	return p
}

// Release returns the program to the pool.
func (p *Program) Release() {
	clear(p.operands)
	p.releaseChains()
	p.eager, p.width, p.request, p.recorder, p.slicer.members = false, 0, request{}, recorder{}, nil
	p.call, p.mapper.visitor, p.lines.job, p.tape, p.inspectedLoads = nil, nil, nil, nil, 0
	programs.Put(p)
}

// ErrRehearsed is what a driver returns, after Rehearse, in place of doing work that it accepts.
var ErrRehearsed = errors.New("the program was only rehearsed")

// Rehearse makes the driver stop once it has made all its checks.
func (p *Program) Rehearse() { p.rehearsing = true }

// Fail makes err, unless it is nil or comes second, the program's error.
func (p *Program) Fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// Err is the error of the first step that has failed, or nil.
func (p *Program) Err() error { return p.err }

func (p *Program) failf(code status.Code, format string, args ...any) {
	p.Fail(status.Errorf(code, format, args...))
}

// Shape is the broadcast shape of the arrays loaded so far.
func (p *Program) Shape() []int { return p.shape }

// DType is the type of a value, or 0 once a step has failed.
func (p *Program) DType(v Value) op.DType {
	if p.err != nil {
		return 0
	}
	return p.nodes[v].dtype
}

func (p *Program) add(kind nodeKind, dtype op.DType, k *kernel.Kernel, args ...Value) Value {
	if len(p.nodes) == maxNodes {
		p.failf(status.Value, "the expression needs more than %d steps", maxNodes)
	}
	if p.err != nil {
		return 0
	}
	p.nodes = append(p.nodes, node{kind: kind, dtype: dtype, kernel: k, arity: uint8(len(args))})
	copy(p.nodes[len(p.nodes)-1].args[:], args)
	return Value(len(p.nodes) - 1)
}

func (p *Program) addOperand(a Array, r role, v Value) int {
	if len(p.operands) == walk.MaxOperands {
		p.failf(status.Value, "one pass can read and write at most %d arrays", walk.MaxOperands)
		return 0
	}
	p.operands = append(p.operands, operand{Array: a, role: r, value: v})
	return len(p.operands) - 1
}

// addReader adds an operand, and a node of the given kind that reads it.
func (p *Program) addReader(kind nodeKind, a Array, r role) Value {
	v := p.add(kind, a.DType, nil)
	if operand := p.addOperand(a, r, v); p.err == nil {
		p.nodes[v].operand = int8(operand)
	}
	return v
}

// NewLayout is space for the layout of the next operand, valid until Release.
func (p *Program) NewLayout(rank int) tad.Layout {
	space := &p.layoutSpace[min(len(p.operands), walk.MaxOperands-1)]
	return tad.Layout{Shape: space[:rank], Strides: space[tad.MaxRank:][:rank]}
}

// Load reads an array, which broadcasts against the others. name is for messages.
func (p *Program) Load(name string, a Array) Value {
	p.admit(name, &a)
	return p.addReader(loadNode, a, input)
}

// LoadConstant is Load for an array of one element, which it reads at once.
func (p *Program) LoadConstant(name string, a Array) Value {
	p.admit(name, &a)
	return p.splat(a.DType, a.DType, uintptr(a.Data))
}

func (p *Program) admit(name string, a *Array) {
	p.Fail(a.CheckInput(name))
	var fits bool
	if p.shape, fits = tad.Broadcast(p.shape, a.Shape); !fits {
		p.failf(status.Value, "operands could not be broadcast together: %s has shape %s, and what comes before it %s",
			name, tad.Format(a.Shape), tad.Format(p.shape))
	}
}

// constant is the number s, converted to type t.
func (p *Program) constant(s op.Scalar, t op.DType) Value {
	p.word = s.Bits
	return p.splat(t, s.Type, uintptr(unsafe.Pointer(&p.word)))
}

// splat adds a constant of type t, from one element at an address.
func (p *Program) splat(t, from op.DType, address uintptr) Value {
	v := p.add(constantNode, t, nil)
	if p.err != nil {
		return 0
	}
	splat := unsafe.Slice((*byte)(unsafe.Pointer(&p.constants[v])), kernel.VectorBytes)
	if from == t {
		copy(splat, slice[byte](address, t.Size()))
	} else {
		convert(p.call.ISA, &p.args, t, uintptr(unsafe.Pointer(&splat[0])), from, address, 1)
	}
	for filled := t.Size(); filled < len(splat); filled *= 2 {
		copy(splat[filled:], splat[:filled])
	}
	return v
}

// Cast converts a value as NumPy's astype does.
func (p *Program) Cast(v Value, to op.DType) Value {
	from := p.DType(v)
	if from == to || p.err != nil {
		return v
	}
	p.cost++
	return p.add(castNode, to, &array.Casts[from][to], v)
}

// Store writes a value to out, whose type must be of the value's kind or a higher one.
// The inputs broadcast to the shape of out, which all outputs share.
func (p *Program) Store(name string, v Value, out Array) {
	p.Fail(out.CheckOutput(name))
	p.checkCast(out.DType, p.DType(v))
	p.shape, _ = tad.Broadcast(p.shape, out.Shape)
	if p.err == nil && !slices.Equal(p.shape, out.Shape) {
		p.failf(status.Value, "%s has shape %s, but the result has shape %s", name, tad.Format(out.Shape), tad.Format(p.shape))
	}
	p.addOperand(out, output, p.Cast(v, out.DType))
}

func (p *Program) checkCast(to, from op.DType) {
	if p.err == nil && !op.SameKind(to, from) {
		p.failf(status.Type, "cannot cast the result from %v to the output's dtype %v with casting rule 'same_kind'", from, to)
	}
}
