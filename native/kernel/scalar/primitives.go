// Package scalar holds the hand-written functions that portable kernels call: the vector
// primitives that Go has no operator for, and the ops that no vector formula expresses.
package scalar

import (
	"encoding/binary"
	"math"
	"math/bits"
	"runtime"
	"unsafe"
)

// Integer is any fixed-width integer.
type Integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// Float is float32 or float64.
type Float interface{ float32 | float64 }

// Select is a if the condition holds, else b.
func Select[T any](condition bool, a, b T) T {
	if condition {
		return a
	}
	return b
}

// Min is a if a < b, else b.
func Min[T Integer | Float](a, b T) T {
	if a < b {
		return a
	}
	return b
}

// Max is a if a > b, else b.
func Max[T Integer | Float](a, b T) T {
	if a > b {
		return a
	}
	return b
}

// Mul32 multiplies the low halves of a and b.
func Mul32(a, b uint64) uint64 { return uint64(uint32(a)) * uint64(uint32(b)) }

// MulHigh is the upper half of the full product of a and b.
func MulHigh(a, b uint64) uint64 {
	high, _ := bits.Mul64(a, b)
	return high
}

// FMA32 is a·b + c, rounded once.
func FMA32(a, b, c float32) float32 {
	if runtime.GOARCH == "arm64" {
		return a*b + c // the compiler fuses this
	}
	product := float64(a) * float64(b) // exact
	sum := product + float64(c)
	bits := math.Float64bits(sum)
	// A second rounding can go wrong only from halfway between two float32, normal or not.
	if bits&(1<<28-1) == 0 {
		other := sum - product
		if lost := (product - (sum - other)) + (float64(c) - other); lost > 0 || lost < 0 {
			sum = math.Float64frombits(Select(lost > 0 == (sum > 0), bits+1, bits-1))
		}
	}
	return float32(sum)
}

// ToInt32 truncates x. NaN and values out of range give the smallest int32, on every processor.
func ToInt32(x float64) int32 { return Select(x > -0x1p31 && x < 0x1p31, int32(x), math.MinInt32) }

// ToInt64 truncates x. NaN and values out of range give the smallest int64, on every processor.
func ToInt64(x float64) int64 { return Select(x > -0x1p63 && x < 0x1p63, int64(x), math.MinInt64) }

// FromHalf widens the bits of a float16.
func FromHalf(h uint16) float32 {
	sign, rest := uint32(h>>15)<<31, uint32(h&0x7fff)<<13
	if rest >= 0x7c00<<13 {
		return math.Float32frombits(sign | 0x7f800000 | rest)
	}
	if rest < 0x400<<13 {
		// A subnormal float16 is a normal float32. None may arise on the way, where flush_subnormals would lose it.
		return math.Float32frombits(sign | math.Float32bits(float32(h&0x3ff)*0x1p-24))
	}
	return math.Float32frombits(sign | (rest + 112<<23))
}

// ToHalf rounds x to the bits of the nearest float16.
func ToHalf(x float32) uint16 {
	bits := math.Float32bits(x)
	sign, rest := uint16(bits>>31)<<15, bits&0x7fffffff
	switch size := math.Float32frombits(rest); {
	case size != size:
		return sign | 0x7e00 | uint16(rest>>13)&0x3ff
	case size >= 65520:
		return sign | 0x7c00
	case size < 0x1p-14:
		// In [0.5, 1) a float32 has the spacing of a subnormal float16.
		return sign | uint16(math.Float32bits(size+0.5))
	}
	return sign | uint16((rest-112<<23+0xfff+rest>>13&1)>>13)
}

// Lookup32 is entry i of a table of little-endian float32.
func Lookup32(table string, i int) float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32([]byte(table[4*i : 4*i+4])))
}

// Lookup64 is entry i of a table of little-endian float64.
func Lookup64(table string, i int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64([]byte(table[8*i : 8*i+8])))
}

// LoadIf is the value at an address if the condition holds. Otherwise it is 0, and the address is not touched.
func LoadIf[T any](condition bool, address int) (value T) {
	if condition {
		value = **(**T)(unsafe.Pointer(&address))
	}
	return value
}
