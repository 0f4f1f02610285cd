// Package accuracy measures the error of the generated kernels against the C library, which computes in
// double for float32 and in long double for float64. Its test checks a sample; sweep.go takes its time.
package accuracy

/*
#cgo CFLAGS: -O2
#cgo LDFLAGS: -lm
#include "errors.h"
*/
import "C"

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"ndops/native/_gen/measured"
	"ndops/native/catalogue"
	"ndops/native/kernel"
	"ndops/native/kernel/generated/array"
	"ndops/native/kernel/scalar"
	"ndops/native/op"
)

const block = C.BLOCK

// Ops lists the elementwise ops that round more than once.
func Ops() []catalogue.Op {
	return slices.DeleteFunc(catalogue.All(), func(o catalogue.Op) bool {
		return o.ULP == 0 || !slices.Contains([]op.Family{op.Transform, op.Binary, op.Ternary}, o.Family)
	})
}

// A Meter keeps the worst error that an op has shown.
type Meter[T scalar.Float] struct {
	Op catalogue.Op
	// Tables must all give the same bits. The last one is measured.
	Tables []kernel.ISA
	// Worst is in ULP, and X and Y are where it arose.
	Worst float64
	X, Y  T

	x, y, w, result, other [block]T
	errors                 [block]C.double
	filled                 int
}

func (m *Meter[T]) dtype() op.DType {
	if unsafe.Sizeof(m.X) == 4 {
		return op.Float32
	}
	return op.Float64
}

// Applies reports whether the op ever computes in T.
func (m *Meter[T]) Applies() bool { return array.Ops[m.Op.Number].Kernels[m.dtype()] != nil }

// Operands counts the op's inputs and parameters.
func (m *Meter[T]) Operands() int { return m.Op.Family.Inputs() + len(m.Op.Params) }

func (m *Meter[T]) add(x, y T) {
	m.x[m.filled], m.y[m.filled] = x, y
	if m.filled++; m.filled == block {
		m.flush()
	}
}

func (m *Meter[T]) run(isa kernel.ISA, result *[block]T) {
	a := kernel.Args{N: m.filled}
	if m.Operands() == 3 { // the last is a parameter, which keeps its default
		for i := range m.w {
			m.w[i] = T(m.Op.Params[len(m.Op.Params)-1].Default)
		}
	}
	for i, operand := range append([]*[block]T{&m.x, &m.y, &m.w}[:m.Operands()], result) {
		a.Data[i], a.Step[i] = uintptr(unsafe.Pointer(operand)), m.dtype().Size()
	}
	array.Ops[m.Op.Number].Kernels[m.dtype()].Run(isa, &a)
}

func bytesOf[T scalar.Float](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0])))
}

// runTables fills in the results, on which the tables must agree.
func (m *Meter[T]) runTables() {
	last := len(m.Tables) - 1
	m.run(m.Tables[last], &m.result)
	for _, isa := range m.Tables[:last] {
		m.run(isa, &m.other)
		if bytes.Equal(bytesOf(m.result[:m.filled]), bytesOf(m.other[:m.filled])) {
			continue
		}
		for i, a := range m.result[:m.filled] {
			if b := m.other[i]; (a == a || b == b) && math.Float64bits(float64(a)) != math.Float64bits(float64(b)) {
				panic(fmt.Sprintf("accuracy: %s(%v, %v) is %v on %v, but %v on %v", m.Op.Name, m.x[i], m.y[i], a, m.Tables[last], b, isa))
			}
		}
	}
}

// judge takes in the errors of the results, and empties the block.
func (m *Meter[T]) judge() {
	if !m.compareWithReference() {
		panic(fmt.Sprintf("accuracy: references.h lacks %s", m.Op.Name))
	}
	for i, e := range m.errors[:m.filled] {
		if float64(e) > m.Worst {
			m.Worst, m.X, m.Y = float64(e), m.x[i], m.y[i]
		}
	}
	m.filled = 0
}

func (m *Meter[T]) flush() {
	m.runTables()
	m.judge()
}

func (m *Meter[T]) compareWithReference() bool {
	name := (*C.char)(unsafe.Pointer(unsafe.StringData(m.Op.Name + "\x00")))
	crossesZero, n := scalar.Select[C.int](slices.Contains(measured.CrossZero, m.Op.Name), 1, 0), C.int(m.filled)
	x, y, result, errors := unsafe.Pointer(&m.x), unsafe.Pointer(&m.y), unsafe.Pointer(&m.result), &m.errors[0]
	if m.dtype() == op.Float32 {
		return C.errors32(name, crossesZero, n, (*C.float)(x), (*C.float)(y), (*C.float)(result), errors) != 0
	}
	return C.errors64(name, crossesZero, n, (*C.double)(x), (*C.double)(y), (*C.double)(result), errors) != 0
}
