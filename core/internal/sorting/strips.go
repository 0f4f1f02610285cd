package sorting

import (
	"math/bits"

	"ndops/core/internal/engine"
	"ndops/core/internal/ints"
	"ndops/native/kernel"
	"ndops/native/kernel/generated/order"
	"ndops/native/kernel/move"
	"ndops/native/kernel/order/abi"
)

// Strips holds the keys of short lines side by side, so that a sorting network takes a line in each lane.
// A row is one vector of keys, and a strip is the rows of as many lines as a vector has lanes.
type Strips struct {
	Address uintptr
	n, size int
	lanes   int
	// rows counts those of a strip with its padding. They lie row bytes apart, and the strips next bytes apart.
	rows, row, next int
}

// Lanes is how many lines a strip holds.
func Lanes(isa kernel.ISA, keySize int) int { return order.Tables[isa][keySize/8].Lanes }

// SuitsStrips reports whether so many lines of n keys sort faster side by side than one after another.
func SuitsStrips(isa kernel.ISA, keySize, lines, n int) bool {
	t := &order.Tables[isa][keySize/8]
	return 2*lines >= t.Lanes && n <= max(t.Rows, t.Lanes*t.Lanes*t.Rows)
}

// NewStrips takes room for up to so many lines of n keys.
func NewStrips(isa kernel.ISA, room *Room, keySize, lines, n int) Strips {
	t := &order.Tables[isa][keySize/8]
	vector, strips := t.Lanes*keySize, ints.CeilDiv(lines, t.Lanes)
	b := Strips{n: n, size: keySize, lanes: t.Lanes}
	// Odd strides use every set of the cache.
	if n <= t.Rows {
		b.rows, b.row, b.next = ints.RoundUp(n, 4), (strips|1)*vector, vector
		b.Address = room.Take(b.rows * b.row)
	} else {
		b.rows = 1 << bits.Len(uint(n-1))
		b.row, b.next = vector, (b.rows+1)*vector
		b.Address = room.Take(strips * b.next)
	}
	return b
}

func (b *Strips) count(lines int) int {
	return (lines + b.lanes - 1) >> bits.TrailingZeros(uint(b.lanes))
}

// isWide reports whether the same row of all strips is one run.
func (b *Strips) isWide() bool { return b.next == b.lanes*b.size }

// at is the address of a row of a strip.
func (b *Strips) at(strip, row int) uintptr { return b.Address + uintptr(strip*b.next+row*b.row) }

// EncodeStrips fills the strips from elements whose lines lie side by side.
func (s *Sorter) EncodeStrips(c *Code, b *Strips, elements engine.Slab, lines int) {
	b.convert(&s.table(b.size).Encode, c, elements, lines)
}

// DecodeStrips is the reverse of EncodeStrips.
func (s *Sorter) DecodeStrips(c *Code, b *Strips, elements engine.Slab, lines int) {
	b.convert(&s.table(b.size).Decode, c, elements, lines)
}

func (b *Strips) convert(kernels *coders, c *Code, elements engine.Slab, lines int) {
	width := lines * c.DType.Size()
	ahead := ints.CeilDiv(aheadInRun, max(width, kernel.VectorBytes)) * elements.Along
	if ints.CeilDiv(aheadInRun, width)*2 > b.n {
		ahead = width // the same row of the next tile
	}
	kernels[c.kernelIndex()](&c.Code, b.Address, elements.Address, b.n, lines, b.row, b.next, elements.Along, ahead)
}

// SortStrips sorts each of the first so many lines.
func (s *Sorter) SortStrips(b *Strips, lines int) {
	t, strips, vector := s.table(b.size), b.count(lines), b.lanes*b.size
	greatest := move.Block{Address: padding(b.size, 1).Address}
	if b.n <= t.Rows {
		move.Copy(s.isa, b.size, move.Block{Address: b.at(0, b.n), Row: b.row, Col: b.size}, greatest, b.rows-b.n, strips*b.lanes)
		t.SortGroups(b.Address, b.rows, b.row, strips, b.next)
		return
	}
	move.Copy(s.isa, b.size, move.Block{Address: b.at(0, b.n), Row: b.next, Col: b.size}, greatest, strips, (b.rows-b.n)*b.lanes)
	for strip := range strips {
		sortStrip(t, b.at(strip, 0), vector, b.n, b.rows)
	}
}

// sortStrip is a bitonic sort of n rows, which are padded to a power of two. It skips what is all padding.
func sortStrip(t *abi.Table, strip uintptr, row, n, rows int) {
	const cachedBytes = 32 << 10
	if half := rows / 2; rows*row > cachedBytes {
		if sortStrip(t, strip, row, min(n, half), half); n > half {
			sortStrip(t, strip+uintptr(half*row), row, n-half, half)
			merge(t, strip, row, n, log2(rows))
		}
		return
	}
	t.SortGroups(strip, t.Rows, row, (n-1)>>log2(t.Rows)+1, t.Rows*row)
	for level := log2(t.Rows) + 1; 1<<(level-1) < n; level++ {
		merge(t, strip, row, n, level)
	}
}

// merge joins the sorted halves of each block of 2^level rows.
func merge(t *abi.Table, strip uintptr, row, n, level int) {
	atOnce := log2(t.Rows)
	blocks, stages := (n-1<<(level-1)-1)>>level+1, level
	for stages > atOnce {
		stages -= atOnce
	}
	t.Mirror(strip, stages, row<<(level-stages), blocks)
	for n, level = min(n, blocks<<level), level-stages; level > 0; level -= atOnce {
		t.Halve(strip, row<<(level-atOnce), (n-1)>>level+1)
	}
}

func log2(n int) int { return bits.TrailingZeros(uint(n)) }

// SortLines sorts consecutive lines of keys, by way of the strips.
func (s *Sorter) SortLines(keys Keys, b *Strips) {
	lines, group := keys.Len/b.n, b.lanes
	if b.isWide() {
		group = lines
	}
	for first := 0; first < lines; first += group {
		count := min(group, lines-first)
		runs := move.Block{Address: keys.Slice(first*b.n, keys.Len).Address, Row: b.n * b.size, Col: b.size}
		strips := move.Block{Address: b.Address, Row: b.size, Col: b.row}
		move.Copy(s.isa, b.size, strips, runs, count, b.n)
		s.SortStrips(b, count)
		move.Copy(s.isa, b.size, runs, strips, count, b.n)
	}
}

// NewStripsForLines takes the room that SortLines needs for up to so many lines.
func NewStripsForLines(isa kernel.ISA, room *Room, keySize, lines, n int) Strips {
	if t := &order.Tables[isa][keySize/8]; n > t.Rows {
		lines = t.Lanes
	}
	return NewStrips(isa, room, keySize, lines, n)
}
