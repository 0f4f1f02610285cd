package accuracy

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"ndops/native/kernel/scalar"
	"ndops/native/op"
)

// borders are where a function or a formula changes its ways, in either type.
var borders = []float64{
	0, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 4, 6, 10, 20, 25, 45, 120, 800, 1e22, math.Inf(1), math.NaN(),
	math.Pi / 4, math.Pi / 2, math.Pi, math.Ln2 / 4, math.Ln2 / 2, math.Ln2,
	0x1p19, 0x1p23, 0x1p24, 0x1p32, 0x1p40, 0x1p52, 0x1p53, 0x1p60, 0x1p64, 0x1p230, 0x1p512,
	math.SmallestNonzeroFloat32, 0x1p-126, math.MaxFloat32, math.SmallestNonzeroFloat64, 0x1p-1022, math.MaxFloat64,
	// exp and cosh overflow, and exp turns subnormal and then 0
	128 * math.Ln2, 129 * math.Ln2, 126 * math.Ln2, 150 * math.Ln2, 1024 * math.Ln2, 1025 * math.Ln2, 1022 * math.Ln2, 1075 * math.Ln2,
	// erfc and the two gelus reach 0
	10.0542, 27.226, 14.356, 38.58, 10.77, 21.54,
	// the floats closest to a multiple of π/2
	16367173 * 0x1p72, 6381956970095103 * 0x1p797,
}

// step moves x by a number of floats, away from 0.
func (m *Meter[T]) step(x T, floats int) T {
	if m.dtype() == op.Float32 {
		return T(math.Float32frombits(math.Float32bits(float32(x)) + uint32(floats)))
	}
	return T(math.Float64frombits(math.Float64bits(float64(x)) + uint64(floats)))
}

// isAlpha reports whether the second operand scales the result, and so its error too.
func (m *Meter[T]) isAlpha() bool {
	return strings.HasPrefix(m.Op.Name, "elu") || m.Op.Name == "scaled_tanh"
}

// Specials measures the borders and their neighbours, with both signs and in all pairs.
func (m *Meter[T]) Specials() {
	var values []T
	for _, border := range borders {
		for floats := -1; floats <= 1; floats++ {
			x := m.step(T(border), floats)
			values = append(values, x, -x)
		}
	}
	for _, x := range values {
		for _, y := range scalar.Select(m.Operands() == 1 || m.isAlpha(), []T{1}, values) {
			m.add(x, y)
		}
	}
	m.flush()
}

// draw mixes arbitrary bits, sizes that data have, and the surroundings of the borders and of the zeros of sin and cos.
func (m *Meter[T]) draw(random *rand.Rand) T {
	sign := T(1 - 2*random.IntN(2))
	switch random.IntN(8) {
	case 0:
		return sign * m.step(0, int(random.Uint64()))
	case 1:
		return sign * m.step(T(borders[random.IntN(len(borders))]), int(random.NormFloat64()*math.Ldexp(1, random.IntN(6*m.dtype().Size()))))
	case 2:
		return sign * T(math.Round(math.Exp2(42*random.Float64()))*math.Pi/2)
	case 3:
		return sign * T(math.Exp2(140*random.Float64()-70))
	case 4:
		return sign * T(math.Ldexp(random.Float64(), 3+random.IntN(8)))
	}
	return sign * T(math.Ldexp(random.Float64(), random.IntN(4)-1))
}

// Sample measures n random inputs, the same ones each time.
func (m *Meter[T]) Sample(n int) {
	random := rand.New(rand.NewPCG(uint64(m.Op.Number), 1))
	for i := range n {
		x, y := m.draw(random), T(0)
		switch {
		case m.isAlpha():
			y = T(2 * random.Float64())
		case strings.Contains(m.Op.Name, "power") && i%2 == 0:
			// Most pairs overflow or underflow. These spread the result over the whole range.
			x = max(x, -x)
			y = T((2*random.Float64() - 1) * scalar.Select(m.dtype() == op.Float32, 150.0, 1075.0) / math.Log2(float64(x)))
		case strings.HasPrefix(m.Op.Name, "gammainc") && i%4 != 0:
			// These lie from a fraction of a deviation to hundreds of them away from the peak of the density.
			x = T(math.Exp2(math.Abs(random.NormFloat64())*float64(2*(i%4)*(i%4)) - 3))
			y = T(math.Abs(float64(x) + random.NormFloat64()*math.Ldexp(math.Sqrt(float64(x)+1), random.IntN(8)-1)))
		case slices.Contains([]string{"hypot", "relative_error"}, m.Op.Name) && i%2 == 0:
			y = x * T(random.NormFloat64())
		case m.Operands() == 2:
			y = m.draw(random)
		}
		m.add(x, y)
	}
	m.flush()
}

// Every measures every float32, for an op of one operand.
func Every(m *Meter[float32]) {
	for first := 0; first < 1<<32; first += block {
		for i := range m.x {
			m.x[i] = math.Float32frombits(uint32(first + i))
		}
		m.filled = block
		m.runTables()
		if isPlain(&m.x, &m.result) {
			m.x[1], m.result[1], m.filled = m.x[block-1], m.result[block-1], 2
		}
		m.judge()
	}
}

// isPlain reports whether the error over a run of neighbours peaks at one of its ends: the results are all
// one value, or the inputs themselves, and x is too small or too large for a function to turn there.
// Most runs are so, and the reference is the slow part of a sweep.
func isPlain(x, result *[block]float32) bool {
	if size := max(x[0], -x[0]); size > 0x1p-10 && size < 16 {
		return false
	}
	return bytes.Equal(bytesOf(result[1:]), bytesOf(result[:block-1])) || bytes.Equal(bytesOf(result[:]), bytesOf(x[:])) ||
		!slices.ContainsFunc(result[:], func(z float32) bool { return z == z })
}
