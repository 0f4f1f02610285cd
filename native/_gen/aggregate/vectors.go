package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A stride is in bytes.
const (
	dotParameters      = "(n int, x, y *T) float64"
	axpyParameters     = "(n int, alpha T, x, y *T)"
	rowsParameters     = "(n int, alpha T, v, table *T, stride int, rows *int, count int)"
	prefetchParameters = "(bytes int, row *T)"
)

// dot sums in float64, in four registers so that additions do not wait for each other.
func dot(m *machine) {
	const sums, left, right = 4, 4, 5
	step := m.VectorBytes * m.Size / 8
	x, y := m.integer("x"), m.integer("y")
	m.measure(step)
	add := func(s span, offset, sum int) {
		for i, row := range []reg.Register{x, y} {
			from := s.source(row, left+i)
			if memory, ok := from.(operand.Mem); ok {
				from = memory.Offset(offset)
			}
			m.Op(pick(m, "VCVTPS2PD", "VMOVUPS"), from, m.full(left+i))
		}
		m.VFMADD231PD(m.full(left), m.full(right), m.full(sum))
	}
	for sum := range sums {
		m.zero(sum)
	}
	unrolled := m.GP64()
	m.MOVQ(m.bytes, unrolled)
	m.ANDQ(operand.I32(-sums*step), unrolled)
	m.XORQ(m.at, m.at)
	m.loop(unrolled, sums*step, func() {
		for sum := range sums {
			add(span{m, step, false}, sum*step, sum)
		}
	})
	m.loop(m.whole, step, func() { add(span{m, step, false}, 0, 0) })
	m.partial(step, func(s span) { add(s, 0, 1) })

	m.VADDPD(m.full(1), m.full(0), m.full(0))
	m.VADDPD(m.full(3), m.full(2), m.full(2))
	m.VADDPD(m.full(2), m.full(0), m.full(0))
	if m.AVX512() {
		m.VEXTRACTF64X4(operand.Imm(1), m.full(0), ymm(1))
		m.VADDPD(ymm(1), ymm(0), ymm(0))
	}
	m.VEXTRACTF128(operand.Imm(1), ymm(0), xmm(1))
	m.VADDPD(xmm(1), xmm(0), xmm(0))
	m.VHADDPD(xmm(0), xmm(0), xmm(0))
	m.VZEROUPPER()
	m.Store(xmm(0), m.ReturnIndex(0))
	m.RET()
}

// addScaled emits y += alpha·x, with alpha in register 0.
func addScaled(m *machine, x, y reg.Register) {
	m.writing(func(s span) {
		s.load(y, 1)
		s.addProduct(s.source(x, 2), 0, 1)
		s.store(1, y)
	})
}

func axpy(m *machine) {
	m.measure(m.VectorBytes)
	m.broadcast(m.address("alpha"), m.full(0))
	addScaled(m, m.integer("x"), m.integer("y"))
	m.Leave()
}

// axpyRows adds alpha·v to each of at least one row, or alpha times each row to v.
func axpyRows(m *machine, toRows bool) {
	m.measure(m.VectorBytes)
	m.broadcast(m.address("alpha"), m.full(0))
	v, rows, count, next := m.integer("v"), m.integer("rows"), m.integer("count"), m.NewLabel("row")
	m.Place(next)
	if row := m.row(rows, 0); toRows {
		addScaled(m, v, row)
	} else {
		addScaled(m, row, v)
	}
	m.ADDQ(operand.Imm(8), rows)
	m.DECQ(count)
	m.JNZ(next)
	m.Leave()
}

func prefetchRow(m *machine) {
	const cacheLine = 64
	row, bytes := m.integer("row"), m.integer("bytes")
	m.at = m.GP64()
	m.XORQ(m.at, m.at)
	m.loop(bytes, cacheLine, func() { m.PREFETCHT0(operand.Mem{Base: row, Index: m.at, Scale: 1}) })
	m.PREFETCHT0(operand.Mem{Base: row, Index: bytes, Scale: 1, Disp: -1})
	m.RET()
}
