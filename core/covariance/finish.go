package covariance

import (
	"math"
	"unsafe"

	"ndops/core/internal/ints"
	"ndops/core/internal/matrix"
	"ndops/native/kernel/move"
	"ndops/native/op"
	"ndops/native/pool"
)

// A pair is the moments of two variables, over the observations that they share. Squares and product are about the means.
type pair struct {
	count, product float64
	mean, squares  [2]float64
}

// block is the side of a square of results that stays in cache, with its mirror image.
const block = 32

// finish turns the products into the results.
func (j *job) finish() error {
	const pairCost = 16
	for i := range j.variables {
		j.partial[i] = j.products[i*j.variables+i]
	}
	workers := j.call.Workers(pairCost*j.variables*j.variables, 0)
	if err := j.call.Reserve(workers, int(unsafe.Sizeof(recount{}))); err != nil {
		return err
	}
	return j.call.RunInOrder(j, ints.CeilDiv(j.variables, block), workers)
}

// Do finishes some rows, from the diagonal on, and the same columns.
func (j *job) Do(w *pool.Worker, task int) {
	p, results := j.variables, elements(j.results)
	top, products := task*block, matrix.Dense(matrix.Address(j.products), op.Float64, p)
	var m pair
	for left := top; left < p && !w.Stopped(); left += block {
		for a := top; a < min(p, top+block); a++ {
			for b := max(a, left); b < min(p, left+block); b++ {
				if !j.moments(&m, a, b) {
					(*recount)(unsafe.Pointer(&w.Scratch[0])).run(j, w, &m, a, b)
				}
				if j.products[a*p+b] = j.statistic(&m); left == top {
					j.products[b*p+a] = j.products[a*p+b]
				}
				for side := 0; side < 2 && j.Statistic == Comoments; side++ {
					at := [2]int{a*p + b, b*p + a}[side]
					results[at], results[p*p+at], results[2*p*p+at] = m.count, m.mean[side], m.squares[side]
				}
			}
		}
		if left != top {
			move.Copy(j.call.ISA, 8, products.At(left, top).Block, products.T().At(left, top).Block, min(block, p-left), block)
		}
	}
}

// moments takes the means out of the sums of two variables. It reports false if that left too few digits, as
// it does when the observations that they share lie far from the others.
func (j *job) moments(m *pair, a, b int) (exact bool) {
	const mostLoss = 0x1p-10
	count, sumA, sumB, squaresA, squaresB := float64(j.observations), j.sums[a], j.sums[b], j.partial[a], j.partial[b]
	var sizeA, sizeB float64
	if j.Pairwise {
		_, sumA, squaresA, sizeA = j.gaps.of(a, b)
		count, sumB, squaresB, sizeB = j.gaps.of(b, a)
	}
	if count == 0 {
		*m = pair{}
		return true
	}
	offsetA, offsetB := sumA/count, sumB/count
	m.count, m.product = count, j.products[a*j.variables+b]-offsetA*sumB
	m.mean[0], m.mean[1] = offsetA-j.shifts[a], offsetB-j.shifts[b]
	m.squares[0], m.squares[1] = squaresA-offsetA*sumA, squaresB-offsetB*sumB
	if a == b {
		m.product = m.squares[0]
	} else if !isFinite(sumA) || !isFinite(sumB) {
		m.product = math.NaN() // no deviation from an infinite mean has a value
	}
	isUsed := j.Statistic == Comoments || count >= float64(j.MinCount)
	return !j.Pairwise || !isUsed || m.squares[0] >= mostLoss*sizeA && m.squares[1] >= mostLoss*sizeB
}

func (j *job) statistic(m *pair) float64 {
	switch {
	case j.Statistic == Comoments:
		return m.product
	case m.count == 0 || j.Pairwise && m.count < float64(j.MinCount):
		return math.NaN()
	case j.Statistic == Correlation:
		// One root gives exactly 1 for equal variables, but the product under it may be out of range.
		scale := math.Sqrt(m.squares[0] * m.squares[1])
		if !(scale > 0x1p-500 && scale < 0x1p500) {
			if scale = math.Sqrt(m.squares[0]) * math.Sqrt(m.squares[1]); scale == 0 {
				return math.NaN()
			}
		}
		r := m.product / scale
		if math.Abs(r) > 1 {
			return math.Copysign(1, r)
		}
		return r
	case m.count > j.DDof:
		return m.product / (m.count - j.DDof)
	case j.Pairwise:
		return math.NaN()
	}
	return m.product * math.Inf(1) // as NumPy's division by 0
}

// A recount is a worker's room for going over the observations of one pair again.
type recount struct {
	values    [2][512]float64
	converter matrix.Converter
}

// run takes the means, counted from the first shared observation, and then the deviations from those.
func (r *recount) run(j *job, w *pool.Worker, m *pair, a, b int) {
	var origin, offset [2]float64
	*m = pair{}
	r.eachBlock(j, w, a, b, func(x, y []float64) {
		if m.count == 0 && len(x) > 0 {
			origin = [2]float64{x[0], y[0]}
		}
		var sumX, sumY float64
		for i := range x {
			sumX, sumY = sumX+(x[i]-origin[0]), sumY+(y[i]-origin[1])
		}
		m.count, offset[0], offset[1] = m.count+float64(len(x)), offset[0]+sumX, offset[1]+sumY
	})
	offset[0], offset[1] = offset[0]/m.count, offset[1]/m.count
	m.mean = [2]float64{origin[0] + offset[0], origin[1] + offset[1]}
	r.eachBlock(j, w, a, b, func(x, y []float64) {
		var xx, yy, xy float64
		for i := range x {
			dx, dy := x[i]-origin[0]-offset[0], y[i]-origin[1]-offset[1]
			xx, yy, xy = xx+dx*dx, yy+dy*dy, xy+dx*dy
		}
		m.squares[0], m.squares[1], m.product = m.squares[0]+xx, m.squares[1]+yy, m.product+xy
	})
}

// eachBlock hands on the observations that two variables share, some at a time.
func (r *recount) eachBlock(j *job, w *pool.Worker, a, b int, use func(x, y []float64)) {
	x, y := &r.values[0], &r.values[1]
	for first := 0; first < j.observations && (first%(1<<16) != 0 || !w.Stopped()); first += len(x) {
		n, shared := min(len(x), j.observations-first), 0
		for side, variable := range [2]int{a, b} {
			input := &j.inputs[0]
			if variable >= input.Shape[0] {
				input, variable = &j.inputs[1], variable-input.Shape[0]
			}
			r.converter.Copy(j.call.ISA, matrix.Dense(matrix.Address(r.values[side][:]), op.Float64, n), matrix.Of(input).At(variable, first), 1, n)
		}
		for i := range n {
			if isFinite(x[i]) && isFinite(y[i]) {
				x[shared], y[shared] = x[i], y[i]
				shared++
			}
		}
		use(x[:shared], y[:shared])
	}
}
