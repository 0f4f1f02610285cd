package aggregate

// Draws is a SplitMix64 stream of random numbers, whose state is its seed. A draw costs a few
// cycles, and a stream nothing to set up, which suits updates that need five numbers each.
type Draws uint64

// Next returns 64 random bits.
func (d *Draws) Next() uint64 {
	*d += 0x9e3779b97f4a7c15
	z := uint64(*d)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Split returns the stream with a given number among those that derive from d.
func (d Draws) Split(number int) Draws {
	d = Draws(d.Next() + uint64(number))
	return Draws(d.Next())
}
