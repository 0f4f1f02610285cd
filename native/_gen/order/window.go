package main

import (
	"math/bits"
	"slices"

	"ndops/native/vec"
)

// A window is a power of two of keys in registers, on their way through a bitonic sort.
//
// Each bit of a key's place in the sequence is a bit either of its row's number or of its lane's. A stage compares the
// keys whose places differ in one bit. That is cheap for a bit of the row, so a bit of the lane first trades with one.
type window struct {
	rows []vec.Value
	// rowBits and laneBits say which bit of the place each bit of a row's and a lane's number is.
	rowBits, laneBits []int
}

func sortWindow(g keyed) {
	keys, wanted := g.address("keys"), g.integer("vectors")
	for rows := 2; rows <= networkRows(g.Target); rows *= 2 {
		g.If(wanted.Equal(rows), func() {
			for i, row := range sortAll(g.loadRows(keys, rows)) {
				row.Store(keys.At(i * g.vectorBytes()))
			}
		})
	}
}

func log2(n int) int { return bits.TrailingZeros(uint(n)) }

// sortAll sorts the keys of all rows into one sequence.
func sortAll(rows []vec.Value) []vec.Value {
	w, inRows, inLanes := window{rows: rows}, log2(len(rows)), log2(rows[0].Lanes())
	for bit := range inRows + inLanes {
		if bit < inRows {
			w.rowBits = append(w.rowBits, bit)
		} else {
			w.laneBits = append(w.laneBits, bit)
		}
	}
	sortRows(w.rows)

	// Each merge goes from its top bit down to bit 0. In the end, rows hold the highest bits.
	var needed []int
	for top := inRows; top < inRows+inLanes; top++ {
		for bit := top; bit >= 0; bit-- {
			needed = append(needed, bit)
		}
	}
	stages := len(needed)
	for bit := inLanes; bit < inRows+inLanes; bit++ {
		needed = append(needed, bit)
	}
	for i, bit := range needed[:stages] {
		w.bring(bit, needed[i:])
		if i == 0 || needed[i-1] == 0 {
			w.reverseUpperHalves(bit)
		}
		for r, distance := 0, w.rowDistance(bit); r < len(w.rows); r++ {
			if r&distance == 0 {
				exchange(w.rows, r, r+distance)
			}
		}
	}
	for _, bit := range needed[stages:] {
		w.bring(bit, needed[stages:])
	}
	return w.inOrder()
}

func (w *window) rowDistance(bit int) int { return 1 << slices.Index(w.rowBits, bit) }

// spread moves each bit i of a number to bit to[i].
func spread(number int, to []int) (place int) {
	for i, bit := range to {
		place |= number >> i & 1 << bit
	}
	return place
}

// collect is the inverse of spread.
func collect(place int, from []int) (number int) {
	for i, bit := range from {
		number |= place >> bit & 1 << i
	}
	return number
}

// bring makes a bit one of the row's, in exchange for the one that is needed last.
func (w *window) bring(bit int, needed []int) {
	at := slices.Index(w.laneBits, bit)
	if at < 0 {
		return
	}
	nextUse := func(bit int) uint { return uint(slices.Index(needed, bit)) }
	leaving := w.rowBits[0]
	for _, other := range w.rowBits {
		if nextUse(other) > nextUse(leaving) {
			leaving = other
		}
	}
	// Within a block, processors have one instruction for taking every other lane of two vectors.
	lanes, before := w.rows[0].Lanes(), slices.Clone(w.laneBits)
	for inBlock := min(len(before), log2(vec.BlockBytes/w.rows[0].Type.Size())); at+1 < inBlock; at++ {
		w.laneBits[at] = w.laneBits[at+1]
	}
	w.laneBits[at] = leaving
	distance := w.rowDistance(leaving)
	for r := range w.rows {
		if r&distance != 0 {
			continue
		}
		a, b := w.rows[r], w.rows[r+distance]
		for half := range 2 {
			w.rows[r+half*distance] = a.Shuffle(b, lanes, func(lane int) int {
				place := spread(lane, w.laneBits) | half<<bit
				return place>>leaving&1*lanes + collect(place, before)
			})
		}
	}
	w.rowBits[log2(distance)] = bit
}

// reverseUpperHalves makes each pair of sorted runs, whose places differ in the top bit, rise and then fall.
func (w *window) reverseUpperHalves(top int) {
	before, rowFlip, laneFlip := slices.Clone(w.rows), collect(1<<top-1, w.rowBits), collect(1<<top-1, w.laneBits)
	for r := range w.rows {
		if r&w.rowDistance(top) != 0 {
			w.rows[r] = before[r^rowFlip].Reorder(func(lane int) int { return lane ^ laneFlip })
		}
	}
}

// inOrder lists the rows as they belong in memory, once they hold the highest bits.
func (w *window) inOrder() (rows []vec.Value) {
	for r := range w.rows {
		row := w.rows[collect(r<<len(w.laneBits), w.rowBits)]
		rows = append(rows, row.Reorder(func(lane int) int { return collect(lane, w.laneBits) }))
	}
	return rows
}
