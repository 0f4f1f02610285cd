package main

import (
	"math"
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"ndops/native/_gen/emit"
)

const xmmBytes, ymmBytes, zmmBytes = 16, 32, 64

// A machine emits one kernel for one element size and instruction set. Vector registers are
// numbered by hand, from 0 to 15.
type machine struct {
	emit.Kernel

	// The columns of a row, in bytes: all of them, those in whole vectors, and the loop's position.
	bytes, whole, at reg.Register
}

// maskRegister selects the lanes of a row's last, partial vector on AVX2. AVX-512 uses K1.
const maskRegister = 15

func xmm(number int) reg.Register { return emit.Vector(number, xmmBytes) }
func ymm(number int) reg.Register { return emit.Vector(number, ymmBytes) }

func (m *machine) full(number int) reg.Register { return emit.Vector(number, m.VectorBytes) }

// pick chooses by the element type.
func pick[V any](m *machine, single, double V) V {
	if m.Size == 4 {
		return single
	}
	return double
}

func (m *machine) integer(parameter string) reg.Register {
	return m.Load(m.Param(parameter), m.GP64())
}

func (m *machine) address(parameter string) operand.Mem {
	resolved, err := m.Param(parameter).Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}

func (m *machine) broadcast(from operand.Mem, to reg.Register) {
	m.Op(m.Scalar("VBROADCAST"), from, to)
}

func (m *machine) constant(value float64) operand.Mem {
	return m.Splat(pick(m, uint64(math.Float32bits(float32(value)))*(1<<32+1), math.Float64bits(value)))
}

func (m *machine) zero(number int) { m.VXORPS(xmm(number), xmm(number), xmm(number)) }

// measure prepares loops over rows of n elements, which take step bytes at a time.
func (m *machine) measure(step int) {
	m.bytes, m.whole, m.at = m.integer("n"), m.GP64(), m.GP64()
	if m.AVX512() {
		mask := m.GP64()
		m.MOVQ(m.bytes, m.at)
		m.ANDQ(operand.Imm(uint64(step/m.Size-1)), m.at)
		m.MOVQ(operand.I32(-1), mask)
		m.BZHIQ(m.at, mask, mask)
		m.KMOVW(mask.As32(), reg.K1)
	}
	m.SHLQ(operand.Imm(pick[uint64](m, 2, 3)), m.bytes)
	m.MOVQ(m.bytes, m.whole)
	m.ANDQ(operand.I32(-step), m.whole)
}

// A span is the columns that one pass of a loop's body handles.
type span struct {
	*machine
	width  int // in bytes
	masked bool
}

func (s span) reg(number int) reg.Register { return emit.Vector(number, s.width) }

func (s span) in(row reg.Register) operand.Mem { return operand.Mem{Base: row, Index: s.at, Scale: 1} }

func (s span) opcode(stem string) string {
	if s.width == s.Size {
		return s.Scalar(stem)
	}
	return s.Packed(stem)
}

func (s span) move() string {
	if s.width == s.Size {
		return s.opcode("VMOV")
	}
	return "VMOVUPS"
}

// load fills the lanes past the row's end with zeros.
func (s span) load(row reg.Register, to int) {
	switch {
	case !s.masked:
		s.Op(s.move(), s.in(row), s.reg(to))
	case s.AVX512():
		s.LoadMasked(s.in(row), reg.K1, s.reg(to))
	default:
		s.LoadMasked(s.in(row), s.reg(maskRegister), s.reg(to))
	}
}

// source is the row's columns as an operand: in memory if it can be, else in the spare register.
func (s span) source(row reg.Register, spare int) operand.Op {
	if !s.masked {
		return s.in(row)
	}
	s.load(row, spare)
	return s.reg(spare)
}

func (s span) store(from int, row reg.Register) {
	if s.masked {
		s.StoreMasked(s.reg(from), reg.K1, s.in(row))
	} else {
		s.Op(s.move(), s.reg(from), s.in(row))
	}
}

// addProduct emits sum += a·b.
func (s span) addProduct(a operand.Op, b, sum int) {
	s.Update(s.opcode("VFMADD231"), a, s.reg(b), s.reg(sum))
}

// loop repeats body, step bytes at a time, while the position is below end.
func (m *machine) loop(end reg.Register, step int, body func()) {
	again, done := m.NewLabel("again"), m.NewLabel("done")
	m.CMPQ(m.at, end)
	m.JGE(done)
	m.Place(again)
	body()
	m.ADDQ(operand.I32(step), m.at)
	m.CMPQ(m.at, end)
	m.JLT(again)
	m.Place(done)
}

// partial runs body on the columns that are left, if any, as one masked vector.
func (m *machine) partial(width int, body func(span)) {
	done := m.NewLabel("done")
	m.CMPQ(m.at, m.bytes)
	m.JGE(done)
	if !m.AVX512() {
		masks := m.GP64()
		m.LEAQ(m.Data(append(slices.Repeat([]byte{0xff}, ymmBytes), make([]byte, ymmBytes)...)), masks)
		m.SUBQ(m.bytes, masks)
		m.VMOVUPS(operand.Mem{Base: masks, Index: m.at, Scale: 1, Disp: ymmBytes}, emit.Vector(maskRegister, width))
	}
	body(span{m, width, true})
	m.Place(done)
}

func (m *machine) wholeVectors(body func(span)) {
	m.XORQ(m.at, m.at)
	m.loop(m.whole, m.VectorBytes, func() { body(span{m, m.VectorBytes, false}) })
}

// reading runs a body that stores nothing over all columns.
func (m *machine) reading(body func(span)) {
	m.wholeVectors(body)
	m.partial(m.VectorBytes, body)
}

// writing runs a body over all columns. AVX2's masked stores are slow on AMD processors, so its
// tail is half a vector and then single elements.
func (m *machine) writing(body func(span)) {
	m.wholeVectors(body)
	if m.AVX512() {
		m.partial(zmmBytes, body)
		return
	}
	singles := m.NewLabel("singles")
	m.TESTQ(operand.U32(xmmBytes), m.bytes)
	m.JZ(singles)
	body(span{m, xmmBytes, false})
	m.ADDQ(operand.I32(xmmBytes), m.at)
	m.Place(singles)
	m.loop(m.bytes, m.Size, func() { body(span{m, m.Size, false}) })
}

// row is the address of table's row number list[k].
func (m *machine) row(list reg.Register, k int) reg.Register {
	row := m.GP64()
	m.MOVQ(operand.Mem{Base: list, Disp: 8 * k}, row)
	m.IMULQ(m.address("stride"), row)
	m.ADDQ(m.address("table"), row)
	return row
}
