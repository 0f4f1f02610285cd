// Package philox defines the cipher Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), from which random streams are made.
package philox

// The cipher's constants: the number of rounds, two multipliers, and the steps of the key's halves.
const (
	Rounds      = 10
	Multiplier0 = 0xD2511F53
	Multiplier1 = 0xCD9E8D57
	Bump0       = 0x9E3779B9
	Bump1       = 0xBB67AE85
)

// Granule is the most words that a kernel makes at once.
const Granule = 128

// Block enciphers one counter. The low half of key is the key's first word.
func Block(key uint64, x0, x1, x2, x3 uint32) [4]uint32 {
	k0, k1 := uint32(key), uint32(key>>32)
	for range Rounds {
		p0, p1 := uint64(x0)*Multiplier0, uint64(x2)*Multiplier1
		x0, x1, x2, x3 = uint32(p1>>32)^x1^k0, uint32(p1), uint32(p0>>32)^x3^k1, uint32(p0)
		k0, k1 = k0+Bump0, k1+Bump1
	}
	return [4]uint32{x0, x1, x2, x3}
}
