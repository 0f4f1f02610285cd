package op

import (
	"math"
	"strconv"
)

// A Scalar is an exact number with no dtype of its own: like a Python number, it adapts to the arrays it meets.
type Scalar struct {
	// Type is Int64, Uint64 or Float64, and Bits is the value in that type.
	Type DType
	Bits uint64
}

// Float is the nearest float64.
func (s Scalar) Float() float64 {
	switch s.Type {
	case Int64:
		return float64(int64(s.Bits))
	case Uint64:
		return float64(s.Bits)
	}
	return math.Float64frombits(s.Bits)
}

func (s Scalar) String() string {
	switch s.Type {
	case Int64:
		return strconv.FormatInt(int64(s.Bits), 10)
	case Uint64:
		return strconv.FormatUint(s.Bits, 10)
	}
	return strconv.FormatFloat(s.Float(), 'g', -1, 64)
}

// Meet is the type in which the scalar and an array of type t are combined.
func (s Scalar) Meet(t DType) DType { return Weak(KindOf(s.Type), t) }

// Fits reports whether t, a type that Meet gave, has room for the scalar.
func (s Scalar) Fits(t DType) bool {
	negative, bits := s.Type == Int64 && int64(s.Bits) < 0, 8*t.Size()
	switch KindOf(t) {
	case KindUint:
		return !negative && s.Bits>>bits == 0
	case KindInt:
		return negative && ^s.Bits>>(bits-1) == 0 || !negative && s.Bits>>(bits-1) == 0
	}
	return true
}

// Value is the parameter's default. A whole number is an integer, so that it leaves integer arrays as they are.
func (p Param) Value() Scalar {
	if p.Default == math.Trunc(p.Default) {
		return Scalar{Int64, uint64(int64(p.Default))}
	}
	return Scalar{Float64, math.Float64bits(p.Default)}
}
