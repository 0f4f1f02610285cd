// Package ir is the recorded form of a kernel. Package vec writes it, and each back end reads it.
package ir

import (
	"fmt"
	"math"
)

// A Kind is a class of types.
type Kind uint8

// The kinds. A Half can only be converted and reinterpreted, and a Complex is a pair of Floats.
const (
	Float Kind = iota
	Int
	Uint
	Half
	Complex
	// A Mask is the outcome of comparing lanes. It has a width only on a target whose masks are vectors.
	Mask
	// A Word is a single signed integer of 64 bits, such as a count or an address. It has no lanes.
	Word
)

// A Type is the type of one lane of a vector, or of a word.
type Type struct {
	Kind Kind
	Bits int
}

// The types.
var (
	F16, F32, F64     = Type{Half, 16}, Type{Float, 32}, Type{Float, 64}
	I8, I16, I32, I64 = Type{Int, 8}, Type{Int, 16}, Type{Int, 32}, Type{Int, 64}
	U8, U16, U32, U64 = Type{Uint, 8}, Type{Uint, 16}, Type{Uint, 32}, Type{Uint, 64}
	C64, C128         = Type{Complex, 64}, Type{Complex, 128}
	W64               = Type{Word, 64}
)

// String is the type's name in Go, if it has one.
func (t Type) String() string {
	return fmt.Sprint([]string{"float", "int", "uint", "half", "complex", "mask", "word"}[t.Kind], t.Bits)
}

// Size is the width in bytes.
func (t Type) Size() int { return t.Bits / 8 }

// Component is the type of a complex type's two parts, and any other type itself.
func (t Type) Component() Type {
	if t.Kind == Complex {
		return Type{Float, t.Bits / 2}
	}
	return t
}

// Signed is the signed integer type of the same width.
func (t Type) Signed() Type { return Type{Int, t.Bits} }

// Unsigned is the unsigned integer type of the same width.
func (t Type) Unsigned() Type { return Type{Uint, t.Bits} }

// IsInteger reports whether t is a signed or unsigned integer lane.
func (t Type) IsInteger() bool { return t.Kind == Int || t.Kind == Uint }

// Ones is the bit pattern with all of t's bits set.
func (t Type) Ones() uint64 { return math.MaxUint64 >> (64 - t.Bits) }

// MantissaBits counts the stored fraction bits of F32 or F64.
func (t Type) MantissaBits() int {
	if t == F32 {
		return 23
	}
	return 52
}

// ExponentBias is the stored exponent of 1, in F32 or F64.
func (t Type) ExponentBias() int { return 1<<(t.Bits-t.MantissaBits()-2) - 1 }

// Rounder is 1.5·2^mantissa. Adding it to a much smaller float rounds that to a whole number,
// and leaves the number in the low bits of the sum.
func (t Type) Rounder() float64 { return math.Ldexp(1.5, t.MantissaBits()) }

// Pack lays out bit patterns as consecutive lanes in memory.
func (t Type) Pack(lanes ...uint64) string {
	var data []byte
	for _, lane := range lanes {
		for i := range t.Size() {
			data = append(data, byte(lane>>(8*i)))
		}
	}
	return string(data)
}
