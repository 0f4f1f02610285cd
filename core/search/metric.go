package search

import (
	"math"

	"ndops/core/internal/matrix"
	"ndops/core/ops"
	"ndops/native/kernel/scalar"
	"ndops/native/kernel/search/abi"
	"ndops/native/op"
)

// A finish turns sums into a distance.
type finish int

const (
	asSummed finish = iota
	root
	fraction   // of the columns
	ratio      // of the first sum to the second
	similarity // the cosine, from the product and both squares
	dissimilarity
)

// A metric is one or two sums over the columns, and a finish.
type metric struct {
	terms  []abi.Term
	finish finish
	// sign is −1 if a greater value is nearer.
	sign float64
}

var metrics = map[ops.Op]*metric{
	ops.Dot:              {[]abi.Term{abi.Product}, asSummed, -1},
	ops.Manhattan:        {[]abi.Term{abi.AbsoluteDifference}, asSummed, 1},
	ops.Euclidean:        {[]abi.Term{abi.SquaredDifference}, root, 1},
	ops.Sqeuclidean:      {[]abi.Term{abi.SquaredDifference}, asSummed, 1},
	ops.Chebyshev:        {[]abi.Term{abi.LargestDifference}, asSummed, 1},
	ops.CosineSimilarity: {[]abi.Term{abi.Product}, similarity, -1},
	ops.Cosine:           {[]abi.Term{abi.Product}, dissimilarity, 1},
	ops.Jaccard:          {[]abi.Term{abi.AbsoluteDifference, abi.Greater}, ratio, 1},
	ops.Hamming:          {[]abi.Term{abi.Unequal}, fraction, 1},
}

func (m *metric) needsSquares() bool { return m.finish >= similarity }

// inRange reports whether a sum of squares is far from overflow and underflow, or is NaN, which
// scaling would not change. Only float64 data can leave the range with a sum that is not 0.
func inRange(squares float64) bool { return !(squares < 0x1p-500 || squares > 0x1p500) }

// toCosines finishes products in scratch space. It takes one root of both squares, which gives exactly 1 for equal rows.
func (m *measurer) toCosines(products []float64, aSquares float64, bSquares []float64) {
	c := &m.cosines
	c.N, c.X, c.A, c.B, c.Offset, c.Sign = len(products), matrix.Address(products), aSquares, matrix.Address(bSquares), 0, 1
	if m.finish == dissimilarity {
		c.Offset, c.Sign = 1, -1
	}
	m.table.Cosines(c)
}

// rescaled is the Euclidean distance or the cosine of row i of a and row j of b, for values whose
// squares are out of range. It scales them by powers of two, which is exact.
func (m *measurer) rescaled(i, j int) float64 {
	largest, zeros := m.tools.sums[:2], m.spare[2*rescaledAtOnce:]
	clear(largest)
	m.eachPiece(i, j, func(x, y []float64) {
		if m.finish == root {
			m.sumAlong(abi.LargestDifference, x, rowOf(y), largest[:1], true)
			return
		}
		clear(zeros[:len(x)])
		m.sumAlong(abi.LargestDifference, x, rowOf(zeros), largest[:1], true)
		m.sumAlong(abi.LargestDifference, y, rowOf(zeros), largest[1:], true)
	})
	if largest[0] == 0 || m.finish != root && largest[1] == 0 { // duplicates, or a row of zeros
		return scalar.Select(m.finish == root, 0, math.NaN())
	}
	var scale [2]float64
	for side, value := range largest {
		_, exponent := math.Frexp(value)
		scale[side] = math.Ldexp(1, clamp(-exponent, -1000, 1000))
	}
	var product, aSquares, bSquares float64
	m.eachPiece(i, j, func(a, b []float64) {
		for p := range a {
			x, y := scalar.Select(m.finish == root, a[p]-b[p], a[p])*scale[0], b[p]*scale[1]
			product, aSquares, bSquares = product+x*y, aSquares+x*x, bSquares+y*y
		}
	})
	if m.finish == root {
		return math.Sqrt(aSquares) / scale[0]
	}
	sums := m.tools.sums[:]
	sums[0], sums[1] = product, bSquares
	m.toCosines(sums[:1], aSquares, sums[1:])
	return sums[0]
}

const rescaledAtOnce = 256

func rowOf(x []float64) matrix.Matrix { return matrix.Dense(matrix.Address(x), op.Float64, len(x)) }

// eachPiece visits row i of a and row j of b, as float64.
func (m *measurer) eachPiece(i, j int, visit func(x, y []float64)) {
	for done := 0; done < m.width; done += rescaledAtOnce {
		n := min(rescaledAtOnce, m.width-done)
		if m.stopped(4 * n) {
			return
		}
		x, y := m.spare[:n], m.spare[rescaledAtOnce:][:n]
		m.Copy(m.isa, rowOf(x), m.a.At(i, done), 1, n)
		m.Copy(m.isa, rowOf(y), m.b.At(j, done), 1, n)
		visit(x, y)
	}
}

// integerRows is a rows kernel for 64-bit integers that float64 would round: it subtracts them first.
func integerRows[T int64 | uint64](term abi.Term, r *abi.Rows) {
	a, c := run[T](r.A, r.K), run[float64](r.C, r.Count)
	for j := range c {
		sum := scalar.Select(r.Resume, c[j], 0)
		for p, y := range run[T](r.B+uintptr(j*r.BRow), r.K) {
			switch gap := float64(uint64(max(a[p], y) - min(a[p], y))); term {
			case abi.SquaredDifference:
				sum += gap * gap
			case abi.AbsoluteDifference:
				sum += gap
			case abi.LargestDifference:
				sum = max(sum, gap)
			case abi.Unequal:
				sum += min(gap, 1)
			case abi.Greater:
				sum += float64(max(a[p], y))
			}
		}
		c[j] = sum
	}
}
