package search

import (
	"math"
	"slices"

	"ndops/core/internal/ints"
	"ndops/core/internal/matrix"
	"ndops/native/kernel/gemm"
	"ndops/native/kernel/search/abi"
	"ndops/native/op"
)

// A shortlist scores every pair with a float32 product, and measures only those that the score cannot
// rule out. A pair is ruled out if score·scale exceeds its query's limit, and never if any of them is
// NaN. docs/search.md proves that such a pair is behind the bar; the names here are those of the proof.
type shortlist struct {
	gemm    *gemm.Table
	dtype   op.DType // of the base's rows, once converted
	block   int      // rows of the base at a time
	epsilon float64

	queries []float64 // as given
	offsets []float64 // for each query: (1 − ε)·Q for the Euclidean metrics, and otherwise its norm
	limits  []float32
	panels  []float32 // the rounded queries, packed
	origin  []float64 // in the base's dtype

	converted             []float64 // a block of the base, if it cannot be read in place
	rounded               []float32
	norms, biases, scales []float32
	scores                []float32
	hits                  []uint32
}

const (
	// widestShortlist keeps second-order terms out of the bound.
	widestShortlist = 1 << 14
	// Rows with squared norms from leastSquares to mostSquares are safe from underflow and overflow.
	leastSquares, mostSquares = 0x1p-80, 0x1p120
)

func newShortlist(m *measurer, t *gemm.Table, band int, c *carver) shortlist {
	s := shortlist{gemm: t, dtype: floatFor(m.b.DType), epsilon: 4 * float64(m.width+4) * 0x1p-24}
	// The scores and the rounded rows share the first-level cache.
	s.block = clamp(min(3072/band, 4096/m.width)/gemm.MR, 1, 16) * gemm.MR
	s.queries, s.offsets, s.limits = carve[float64](c, band*m.width), carve[float64](c, band), carve[float32](c, band)
	s.panels, s.origin = carve[float32](c, t.PackedBytes(m.width, band)/4), carve[float64](c, m.width)
	if !m.b.HasRows(s.dtype) {
		s.converted = carve[float64](c, s.block*m.width)
	}
	s.rounded = carve[float32](c, s.block*ints.RoundUp(m.width, 16))
	s.norms, s.biases, s.scales = carve[float32](c, s.block), carve[float32](c, s.block), carve[float32](c, s.block)
	s.scores, s.hits = carve[float32](c, s.block*ints.RoundUp(band, 16)), carve[uint32](c, s.block*band)
	return s
}

// search offers the rows of the base from first to end to the lists of the queries from top on.
// It returns false if the call has stopped.
func (s *shortlist) search(m *measurer, lists []best, top, first, end int) bool {
	s.takeQueries(m, top, len(lists))
	stride := ints.RoundUp(len(lists), 16)
	p := gemm.Product{
		N: ints.RoundUp(len(lists), s.gemm.Lanes), K: m.width, Alpha: 1, Bias: matrix.Address(s.biases),
		A: matrix.Dense(matrix.Address(s.rounded), op.Float32, ints.RoundUp(m.width, 16)).Block,
		B: s.gemm.Packed(matrix.Address(s.panels), m.width), C: matrix.Address(s.scores), CRow: 4 * stride,
	}
	for block := range coarseToFine(ints.CeilDiv(end-first, s.block)) {
		start := first + block*s.block
		p.M = min(s.block, end-start)
		rows := s.takeRows(m, start, p.M, p.A.Row)
		s.gemm.Multiply(&p)
		m.filter = abi.Filter{
			Rows: p.M, N: len(lists), X: p.C, XRow: p.CRow, Scales: matrix.Address(s.scales),
			Limits: matrix.Address(s.limits), LimitStep: 4, Hits: matrix.Address(s.hits),
		}
		m.table.Filter[0](&m.filter)
		hits := s.hits[:(m.filter.Hits-matrix.Address(s.hits))/4]
		for _, hit := range hits {
			row, query := int(hit>>16), int(hit&0xffff)
			if s.scores[row*stride+query]*s.scales[row] > s.limits[query] {
				continue // the bar has moved since the filter ran
			}
			distance := m.pair(top+query, s.queries[query*m.width:][:m.width], start+row, rows.At(row, 0))
			if lists[query].offer(entry{keyOf(m.sign * distance), uint64(start + row)}, m.worker) {
				s.limits[query] = s.limit(m.metric, valueOf(lists[query].bar.key), s.offsets[query])
			}
		}
		if m.stopped((p.M*stride/32 + len(hits)) * (m.width + 16)) {
			return false
		}
	}
	return true
}

// takeQueries centres the queries or scales them to length 1, and packs them with the factor of their term.
func (s *shortlist) takeQueries(m *measurer, top, count int) {
	m.Copy(m.isa, matrix.Dense(matrix.Address(s.queries), op.Float64, m.width), m.a.At(top, 0), count, m.width)
	euclidean, nr := m.terms[0] == abi.SquaredDifference, s.gemm.NR
	clear(s.panels[(count-1)/nr*nr*m.width:]) // the last vector is padded, which spares the kernel a mask
	if clear(s.origin); euclidean {
		s.chooseOrigin(count, m.width)
	}
	for i := range count {
		query, column := s.queries[i*m.width:][:m.width], s.panels[i/nr*nr*m.width+i%nr:]
		var squares float64
		if euclidean {
			for p, x := range query {
				rounded := float32(x - s.origin[p])
				column[p*nr], squares = -2*rounded, squares+float64(rounded)*float64(rounded)
			}
			s.offsets[i] = (1 - s.epsilon) * squares
		} else {
			for _, x := range query {
				squares += x * x
			}
			s.offsets[i] = math.Sqrt(squares)
			for p, factor := 0, -1/s.offsets[i]; p < m.width; p++ {
				column[p*nr] = float32(query[p] * factor)
			}
		}
		if s.limits[i] = float32(math.NaN()); !(squares <= mostSquares) || !euclidean && squares < leastSquares {
			s.offsets[i] = math.NaN()
		}
	}
	if s.dtype == op.Float32 {
		narrow := run[float32](matrix.Address(s.origin), m.width)
		for p, x := range s.origin {
			narrow[p] = float32(x)
		}
	}
}

// chooseOrigin takes the median of a few queries, which outliers do not move. The error of a score
// grows with the squared distances from the origin, and the rows that matter lie near the queries.
func (s *shortlist) chooseOrigin(count, width int) {
	for p := range s.origin {
		var sample [7]float64
		for i := range sample {
			sample[i] = s.queries[i*count/len(sample)*width+p]
		}
		slices.Sort(sample[:])
		x := sample[len(sample)/2]
		if s.dtype == op.Float32 {
			x = float64(float32(x))
		}
		if x-x == 0 {
			s.origin[p] = x
		}
	}
}

// takeRows rounds a block of the base, and sets each row's bias and scale. It returns the exact rows.
func (s *shortlist) takeRows(m *measurer, start, count, stride int) matrix.Matrix {
	rows := m.b.At(start, 0)
	if !rows.HasRows(s.dtype) {
		rows = matrix.Dense(matrix.Address(s.converted), s.dtype, m.width)
		m.Copy(m.isa, rows, m.b.At(start, 0), count, m.width)
	}
	m.centre = abi.Centre{
		Count: count, K: m.width, From: rows.Address, FromRow: rows.Row, Origin: matrix.Address(s.origin),
		To: matrix.Address(s.rounded), ToRow: stride, Norms: matrix.Address(s.norms),
	}
	m.table.Centre[precision(s.dtype)](&m.centre)
	epsilon := float32(s.epsilon)
	for i, squares := range s.norms[:count] {
		bias, scale := float32(0), float32(1)
		switch {
		case !(squares <= mostSquares) || m.needsSquares() && squares < leastSquares:
			scale = float32(math.NaN())
		case m.terms[0] == abi.SquaredDifference:
			bias = (1 - epsilon) * squares
		case m.needsSquares():
			scale /= float32(math.Sqrt(float64(squares)))
		default:
			bias = -epsilon * float32(math.Sqrt(float64(squares+leastSquares)))
		}
		s.biases[i], s.scales[i] = bias, scale
	}
	return rows
}

// limit is the score above which a row is behind a query's bar, a distance times the metric's sign.
func (s *shortlist) limit(m *metric, bar, offset float64) float32 {
	var limit float64
	switch {
	case m.finish == root:
		limit = bar*bar - offset
	case m.terms[0] == abi.SquaredDifference:
		limit = bar - offset
	case m.finish == asSummed:
		limit = bar / offset
	case m.finish == similarity:
		limit = bar + s.epsilon + 0*offset
	default:
		limit = bar - 1 + s.epsilon + 0*offset
	}
	// This covers its own rounding to float32, and underflow in the score.
	return float32(limit + math.Abs(limit)*0x1p-22 + 0x1p-120)
}
