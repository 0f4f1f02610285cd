// Package op describes element types and array ops: what the catalogue says about them at run time.
package op

import (
	"fmt"
	"slices"
)

// A DType is the type of an array's elements. The zero value is no type.
type DType uint8

// The element types. Their numbers are part of the Go API.
const (
	Bool DType = iota + 1
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float16
	BFloat16
	Float32
	Float64
	Complex64
	Complex128
	// DTypeCount sizes an array that a DType indexes.
	DTypeCount
)

// A Kind groups types, in the order in which a result may be cast without changing kind downwards.
type Kind uint8

// The kinds.
const (
	KindBool Kind = iota
	KindUint
	KindInt
	KindFloat
	KindComplex
)

// Bits of the flags word of shape-info that qualify a type.
const (
	unsignedFlag = 8388608
	complexFlag  = 512
	emptyFlag    = 8
)

var dtypes = [DTypeCount]struct {
	name  string
	kind  Kind
	size  uint8
	flags int64
}{
	Bool:       {"bool", KindBool, 1, 524288},
	Int8:       {"int8", KindInt, 1, 32768},
	Int16:      {"int16", KindInt, 2, 65536},
	Int32:      {"int32", KindInt, 4, 131072},
	Int64:      {"int64", KindInt, 8, 262144},
	Uint8:      {"uint8", KindUint, 1, 32768 + unsignedFlag},
	Uint16:     {"uint16", KindUint, 2, 65536 + unsignedFlag},
	Uint32:     {"uint32", KindUint, 4, 131072 + unsignedFlag},
	Uint64:     {"uint64", KindUint, 8, 262144 + unsignedFlag},
	Float16:    {"float16", KindFloat, 2, 4096},
	BFloat16:   {"bfloat16", KindFloat, 2, 2048},
	Float32:    {"float32", KindFloat, 4, 8192},
	Float64:    {"float64", KindFloat, 8, 16384},
	Complex64:  {"complex64", KindComplex, 8, 8192 + complexFlag},
	Complex128: {"complex128", KindComplex, 16, 16384 + complexFlag},
}

// Valid reports whether t is one of the element types.
func Valid(t DType) bool { return t >= Bool && t < DTypeCount }

// String is NumPy's name for the type.
func (t DType) String() string {
	if !Valid(t) {
		return fmt.Sprintf("dtype(%d)", uint8(t))
	}
	return dtypes[t].name
}

// Size is the number of bytes in one element.
func (t DType) Size() int { return int(dtypes[t].size) }

// KindOf is the type's kind.
func KindOf(t DType) Kind { return dtypes[t].kind }

// Flags is the type's flags word in shape-info.
func Flags(t DType) int64 { return dtypes[t].flags }

// FromFlags is the type that a flags word of shape-info names, or 0.
func FromFlags(flags int64) DType {
	for t := DTypeCount - 1; t >= Bool; t-- {
		if dtypes[t].flags == flags&^emptyFlag {
			return t
		}
	}
	return 0
}

// Holds reports whether NumPy calls a cast from one type to the other safe.
func Holds(to, from DType) bool {
	if to == from || from == Bool {
		return true
	}
	fromKind, toKind, size := KindOf(from), KindOf(to), to.Size()
	if toKind == KindComplex && fromKind != KindComplex {
		toKind, size = KindFloat, size/2
		if fromKind == KindFloat {
			return size >= from.Size()
		}
	}
	return toKind >= fromKind && (size > from.Size() || toKind == KindFloat && size == 8)
}

// ByWidth lists the types so that each comes before those that hold it.
var ByWidth = [...]DType{Bool, Int8, Uint8, Int16, Uint16, Int32, Uint32, Int64, Uint64, Float16, BFloat16, Float32, Float64, Complex64, Complex128}

// Promote is NumPy's common type: the first that holds all the given ones.
func Promote(types ...DType) DType {
	if !slices.ContainsFunc(types, func(t DType) bool { return t != types[0] }) {
		return types[0]
	}
	for _, common := range ByWidth {
		if !slices.ContainsFunc(types, func(t DType) bool { return !Holds(common, t) }) {
			return common
		}
	}
	return Complex128
}

// Weak is the type in which a number of the given kind, which has no type of its own, is combined with an array
// of type t. As for Python's numbers in NumPy, it is t unless the number is of a higher kind.
func Weak(number Kind, t DType) DType {
	switch array := KindOf(t); {
	case number == KindComplex && array >= KindFloat:
		return Promote(t, Complex64)
	case number == KindComplex:
		return Complex128
	case number == KindFloat && array < KindFloat:
		return Float64
	case t == Bool:
		return Int64
	}
	return t
}

// SameKind reports whether NumPy's same_kind rule lets a result be stored in an array of type to.
func SameKind(to, from DType) bool { return KindOf(to) >= KindOf(from) }
