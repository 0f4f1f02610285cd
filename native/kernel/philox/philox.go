// Package philox is the portable form of Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), and
// the rule by which a position in a random stream finds its words.
package philox

import (
	"unsafe"

	"ndops/native/kernel"
)

// The cipher's constants: the number of rounds, two multipliers, and the steps of the key's halves.
const (
	Rounds      = 10
	Multiplier0 = 0xD2511F53
	Multiplier1 = 0xCD9E8D57
	Bump0       = 0x9E3779B9
	Bump1       = 0xBB67AE85
)

// Granule is the most words that a Run kernel makes at once.
const Granule = 128

// Block enciphers one counter. The low half of key is the key's first word.
func Block(key uint64, x0, x1, x2, x3 uint32) [4]uint32 {
	x0, x1, x2, x3 = encipher(key, x0, x1, x2, x3)
	return [4]uint32{x0, x1, x2, x3}
}

// encipher returns its words apart, which keeps them in registers.
func encipher(key uint64, x0, x1, x2, x3 uint32) (_, _, _, _ uint32) {
	k0, k1 := uint32(key), uint32(key>>32)
	for range Rounds {
		p0, p1 := uint64(x0)*Multiplier0, uint64(x2)*Multiplier1
		x0, x1, x2, x3 = uint32(p1>>32)^x1^k0, uint32(p1), uint32(p0>>32)^x3^k1, uint32(p0)
		k0, k1 = k0+Bump0, k1+Bump1
	}
	return x0, x1, x2, x3
}

// Run is the portable kernel for consecutive positions. It writes one word for each of N positions
// to Data[0], from the position First, which is a multiple of 4. Scalars holds the key, the word's
// number and the attempt. Unlike other kernels, it may write on up to a multiple of Granule.
//
// A SIMD form also prefetches 4·N bytes from each of Data[1] and Data[2], which may be any address:
// the cipher touches no memory, so it can hide the cache misses of the kernel that follows.
func Run(a *kernel.Args) {
	blocks := unsafe.Slice((*[4]uint32)(kernel.Pointer(a.Data[0])), (a.N+3)/4)
	for i := range blocks {
		position, x := uint64(a.First+4*i), &blocks[i]
		x[0], x[1], x[2], x[3] = encipher(a.Scalars[0], uint32(position>>2), uint32(position>>34), uint32(a.Scalars[1]), uint32(a.Scalars[2]))
	}
}
