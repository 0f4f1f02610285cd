package search

import (
	"bytes"
	"math"

	"ndops/core/internal/ints"
	"ndops/core/internal/matrix"
	"ndops/native/kernel/scalar"
	"ndops/native/op"
)

// A tiny element is not 0, and is under 2⁻⁴⁸⁰ in size. Other elements that differ do so by at least 2⁻⁵³², whose
// square is not 0. So without tiny elements, a sum of squares of 0 is exact, and the rows need not be rescaled.
const leastNotTiny = 0x1p-480

// tinyRows remembers, for each place in a block, one more than the number of the last row that was
// searched there for tiny elements, negated if it has one. Many pairs of equal rows then cost one look at each row.
type tinyRows []int

// lacks reports whether a row of x, at the given place in the block, has no tiny element.
func (t tinyRows) lacks(m *measurer, x *matrix.Matrix, place, row int) bool {
	if ints.Abs(t[place]) != row+1 {
		t[place] = scalar.Select(m.hasTiny(x.At(row, 0)), -row-1, row+1)
	}
	return t[place] > 0
}

func (m *measurer) hasTiny(row matrix.Matrix) bool {
	const stretch = 1 << 16
	for done := 0; done < m.width && row.DType == op.Float64 && (done == 0 || !m.stopped(stretch)); done += stretch {
		address := row.At(0, done).Address
		for range min(stretch, m.width-done) {
			// The shift drops the sign, and the subtraction makes 0 the greatest.
			if *at[uint64](address)<<1-1 < math.Float64bits(leastNotTiny)<<1-1 {
				return true
			}
			address += uintptr(row.Col)
		}
	}
	return false
}

// sameBytes reports whether row i of a and row j of b are contiguous and the same.
func (m *measurer) sameBytes(i, j int) bool {
	return m.a.HasRows(op.Float64) && m.b.HasRows(op.Float64) &&
		bytes.Equal(run[byte](m.a.At(i, 0).Address, 8*m.width), run[byte](m.b.At(j, 0).Address, 8*m.width))
}

// mendRoots measures again those Euclidean distances in a row of the block whose squares were out of range.
func (m *measurer) mendRoots(distances []float64, row, i, j int) {
	least, most := math.Float64bits(0x1p-250), math.Float64bits(0x1p250) // inRange, in one comparison
	plain, known := false, m.bTiny[:len(distances)]
	for c, d := range distances {
		if math.Float64bits(d)-least <= most-least || d == 0 && plain && known[c] == j+c+1 {
			continue
		}
		// With few rows on one side, a look at a row serves few pairs, and a comparison is quicker.
		if inRange(d*d) || m.byRows && d == 0 && m.sameBytes(i, j+c) {
			continue
		}
		if plain = m.aTiny.lacks(m, &m.a, row, i); d != 0 || !plain || !m.bTiny.lacks(m, &m.b, c, j+c) {
			distances[c] = m.rescaled(i, j+c)
		}
	}
}

// mendCosines is mendRoots for the cosines, given the squares of row i.
func (m *measurer) mendCosines(cosines []float64, aSquares float64, row, i, j int) {
	zeros := aSquares == 0 && m.aTiny.lacks(m, &m.a, row, i)
	for c, bSquares := range m.bSquares[:len(cosines)] {
		switch {
		case inRange(aSquares) && inRange(bSquares):
		case zeros || bSquares == 0 && m.bTiny.lacks(m, &m.b, c, j+c):
			cosines[c] = math.NaN() // a row of zeros has no direction
		default:
			cosines[c] = m.rescaled(i, j+c)
		}
	}
}
