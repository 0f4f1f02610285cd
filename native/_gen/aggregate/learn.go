package main

import (
	"encoding/binary"
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const learnParameters = "(n int, h, e, table *T, stride int, rows, ahead *int, labels uint, alpha, limit T) bool"

// expRange bounds the dot products that learn takes on. Within it, exp needs no special case.
const expRange = 80

// learn scores h against count rows, and updates them all. Registers 0 to count−1 hold first the
// rows' dot products and then their gradients. In between these share one register, a lane for each
// row, so that a single pass through σ serves them all.
func learn(m *machine, count int) {
	const input, weights, errors = 8, 9, 10
	gradients, ahead := m.AllocLocal(ymmBytes), m.AllocLocal(8*count)
	list := m.integer("ahead")
	for k := range count {
		m.MOVQ(m.row(list, k), ahead.Offset(8*k))
	}
	// Rows are scattered, so the processor cannot foresee them. Asking for the next ones a line at
	// a time, half of them in each loop, keeps the memory busy throughout.
	prefetch := func(s span, parity int) {
		for k := parity; k < count && s.width >= xmmBytes; k += 2 {
			row := m.GP64()
			m.MOVQ(ahead.Offset(8*k), row)
			m.PREFETCHT0(s.in(row))
		}
	}
	m.measure(m.VectorBytes)
	rows := make([]reg.Register, count)
	list = m.integer("rows")
	for k := range rows {
		rows[k] = m.row(list, k)
		m.zero(k)
	}

	h := m.integer("h")
	m.reading(func(s span) {
		s.load(h, input)
		for k, row := range rows {
			s.addProduct(s.source(row, weights), input, k)
		}
		prefetch(s, 1)
	})
	sumLanes(m, count)
	decline := m.NewLabel("decline")
	gradient(m, decline)
	m.VMOVUPS(ymm(0), gradients)
	for k := range rows {
		m.broadcast(gradients.Offset(k*m.Size), m.full(k))
	}

	e := m.integer("e")
	m.writing(func(s span) {
		s.load(h, input)
		for k, row := range rows {
			s.load(row, weights)
			if k == 0 {
				m.Op(s.opcode("VMUL"), s.reg(weights), s.reg(k), s.reg(errors))
			} else {
				s.addProduct(s.reg(weights), k, errors)
			}
			s.addProduct(s.reg(input), k, weights)
			s.store(weights, row)
		}
		m.Op(s.opcode("VADD"), s.source(e, weights), s.reg(errors), s.reg(errors))
		s.store(errors, e)
		prefetch(s, 0)
	})
	finish := func(result uint64) {
		resolved, _ := m.ReturnIndex(0).Resolve()
		m.MOVB(operand.Imm(result), resolved.Addr)
		m.Leave()
	}
	finish(1)
	m.Place(decline)
	finish(0)
}

// sumLanes leaves the sum of register k's lanes in lane k of ymm 0. Lanes past count repeat others.
func sumLanes(m *machine, count int) {
	const spare = 8
	sums := make([]reg.Register, count)
	for k := range sums {
		sums[k] = ymm(k)
		if m.AVX512() {
			m.VEXTRACTF64X4(operand.Imm(1), m.full(k), ymm(spare))
			m.Op(m.Packed("VADD"), ymm(spare), ymm(k), ymm(k))
		}
	}
	last := func(k int) reg.Register { return sums[min(k, len(sums)-1)] }
	// Pairwise within each 128-bit half, until two registers are left; then across the halves.
	for lanes := xmmBytes / m.Size; lanes > 1; lanes /= 2 {
		var merged []reg.Register
		for k := 0; k < len(sums); k += 2 {
			m.Op(m.Packed("VHADD"), last(k+1), sums[k], sums[k])
			merged = append(merged, sums[k])
		}
		sums = merged
	}
	m.VPERM2F128(operand.Imm(0x21), last(1), sums[0], ymm(spare))
	m.VBLENDPS(operand.Imm(0xf0), last(1), sums[0], ymm(0))
	m.Op(m.Packed("VADD"), ymm(spare), ymm(0), ymm(0))
}

// gradient turns each dot product f in ymm 0 into (label − σ(f))·alpha, or 0 if |f| ≥ limit.
// With s = 1 for label 1 and −1 for label 0, that is s·alpha / (1 + exp(s·f)), where nothing cancels.
func gradient(m *machine, decline operand.LabelRef) {
	const less, notLess = 1, 5
	x, magnitude, signs, rate, k, r, p := ymm(0), ymm(1), ymm(2), ymm(3), ymm(4), ymm(5), ymm(6)
	op := func(stem string, operands ...operand.Op) { m.Update(m.Packed(stem), operands...) }
	signBit := m.constant(math.Copysign(0, -1))

	m.VMOVUPS(signBit, signs)
	m.VANDNPS(x, signs, magnitude)
	op("VCMP", operand.Imm(notLess), m.constant(expRange), magnitude, p)
	m.VTESTPS(p, p)
	m.JNZ(decline)

	// Bit k of labels, inverted, becomes the sign of lane k.
	shifts := make([]byte, ymmBytes)
	for lane := range ymmBytes / m.Size {
		binary.LittleEndian.PutUint16(shifts[lane*m.Size:], uint16(8*m.Size-1-lane))
	}
	m.Op(pick(m, "VPBROADCASTD", "VPBROADCASTQ"), m.address("labels"), p)
	m.Op(pick(m, "VPSLLVD", "VPSLLVQ"), m.Data(shifts), p, p)
	m.VANDNPS(signs, p, signs)
	m.VXORPS(signs, x, x)
	m.broadcast(m.address("alpha"), rate)
	m.VXORPS(signs, rate, rate)
	m.broadcast(m.address("limit"), p)
	op("VCMP", operand.Imm(less), p, magnitude, magnitude)

	// x = k·ln 2 + r with |r| ≤ ln 2 / 2. Adding the shifter rounds, and leaves k plus the
	// exponent's bias in the low bits.
	shifter := m.constant(pick(m, 0x1.8p23+127.0, 0x1.8p52+1023.0))
	m.VMOVUPS(shifter, k)
	op("VFMADD231", m.constant(math.Log2E), x, k)
	op("VSUB", shifter, k, r)
	const ln2High = 0x1.62e4p-1 // short, so that its product with k is exact
	op("VFNMADD231", m.constant(ln2High), r, x)
	op("VFNMADD231", m.constant(math.Ln2-ln2High), r, x)
	m.Op(pick(m, "VPSLLD", "VPSLLQ"), operand.Imm(pick[uint64](m, 23, 52)), k, k)

	// exp r by its Taylor series, whose remainder is below a tenth of an ULP. The even and the odd
	// terms are summed side by side.
	degree := pick(m, 7, 13)
	term := func(power int) operand.Mem { return m.constant(1 / math.Round(math.Gamma(float64(power+1)))) }
	odd, even := p, signs
	op("VMUL", x, x, r)
	m.VMOVUPS(term(degree), odd)
	m.VMOVUPS(term(degree-1), even)
	for power := degree - 2; power > 0; power -= 2 {
		op("VFMADD213", term(power), r, odd)
		op("VFMADD213", term(power-1), r, even)
	}
	op("VFMADD213", even, x, p)

	op("VFMADD213", m.constant(1), k, p)
	op("VDIV", p, rate, x)
	m.VANDPS(magnitude, x, x)
}
