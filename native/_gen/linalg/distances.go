package main

import (
	"math"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"ndops/native/_gen/emit"
	"ndops/native/kernel/search/abi"
)

var termNames = [abi.Terms]string{
	"Product", "SquaredDifference", "AbsoluteDifference", "LargestDifference", "Greater", "Unequal", "SquareOfA", "SquareOfB",
}

// writeDistances writes the kernels that sum each term in float64. The rows kernels read B in the target's type.
func writeDistances(p *emit.Package, t emit.Target) {
	wide := t
	wide.Size = 8
	grids, rows := "", ""
	for term, name := range termNames {
		rows += define[abi.Rows](p, "rows", "rows"+name, t, func(w *writer) {
			w.Target = wide
			newSummer(w, abi.Term(term)).rows(t.Size)
		}) + ",\n"
		if t == wide {
			grids += define[abi.Grid](p, "grids", "grid"+name, t, func(w *writer) { newSummer(w, abi.Term(term)).grid() }) + ",\n"
		}
	}
	table := func(kind, entries string) {
		p.Printf("table", "\n// %s%v is indexed by term.\nvar %[1]s%[2]v = [abi.Terms]func(*abi.%[1]s){\n%[3]s}\n", kind, t, entries)
	}
	table("Rows", rows)
	if t == wide {
		table("Grid", grids)
	}
}

// A summer writes the arithmetic of one term.
type summer struct {
	*writer
	term     abi.Term
	constant reg.VecVirtual
}

func newSummer(w *writer, term abi.Term) *summer {
	s := &summer{writer: w, term: term}
	constants := map[abi.Term]uint64{
		abi.AbsoluteDifference: math.MaxInt64, abi.LargestDifference: math.MaxInt64, abi.Unequal: math.Float64bits(1),
	}
	if bits, needed := constants[term]; needed {
		s.constant = w.vector()
		w.VBROADCASTSD(w.Splat(bits), s.constant)
	}
	return s
}

// step adds the term of a and b to sum. Two zeros add nothing, so masked lanes need no care.
func (s *summer) step(a, b, sum reg.VecVirtual) {
	x := s.vector()
	switch s.term {
	case abi.Product:
		s.fma(a, b, sum)
	case abi.SquareOfA:
		s.fma(a, a, sum)
	case abi.SquareOfB:
		s.fma(b, b, sum)
	case abi.SquaredDifference:
		s.VSUBPD(b, a, x)
		s.fma(x, x, sum)
	case abi.AbsoluteDifference, abi.LargestDifference:
		s.VSUBPD(b, a, x)
		s.VANDPD(s.constant, x, x)
		s.merge(x, sum)
	case abi.Greater:
		s.VMAXPD(a, b, x)
		s.merge(x, sum)
	case abi.Unequal:
		const notEqual = U8(4)
		if s.AVX512() {
			differs := s.K()
			s.VCMPPD(notEqual, b, a, differs)
			s.Update("VADDPD", s.constant, sum, differs, sum)
			return
		}
		s.VCMPPD(notEqual, b, a, x)
		s.VANDPD(s.constant, x, x)
		s.merge(x, sum)
	}
}

// merge adds x to sum, or takes the larger. As integers, magnitudes keep their order and NaN is the largest.
func (s *summer) merge(x, sum reg.VecVirtual) {
	switch {
	case s.term != abi.LargestDifference:
		s.VADDPD(x, sum, sum)
	case s.AVX512():
		s.VPMAXSQ(x, sum, sum)
	default:
		larger := s.vector()
		s.VPCMPGTQ(sum, x, larger)
		s.VBLENDVPD(larger, x, sum, sum)
	}
}

func (s *summer) ifResume(body func()) {
	s.CMPB(s.field("Resume"), U8(0))
	s.unless(s.JEQ, body)
}

func (s *summer) grid() {
	b, c, width := s.get("B"), s.get("C"), tileVectors(s.Target)
	ofC := s.rowsOf(c, s.get("CRow"), abi.GridRows)
	place := func(i int) Mem { return ofC[i/width].Offset(i % width * s.VectorBytes) }
	s.repeat(s.get("Count"), 1, func() {
		sums := s.zeros(abi.GridRows * width)
		s.ifResume(func() {
			for i, sum := range sums {
				s.VMOVUPS(place(i), sum)
			}
		})
		a := s.get("A")
		ofA := s.rowsOf(a, s.get("ARow"), abi.GridRows)
		s.repeat(s.get("K"), 1, func() {
			row := s.vectors(width)
			for j := range row {
				s.VMOVUPS(Mem{Base: b, Disp: j * s.VectorBytes}, row[j])
			}
			for i, from := range ofA {
				value := s.vector()
				s.VBROADCASTSD(from, value)
				for j := range row {
					s.step(value, row[j], sums[i*width+j])
				}
			}
			s.ADDQ(U8(8), a)
			s.ADDQ(U32(width*s.VectorBytes), b)
		})
		for i, sum := range sums {
			s.VMOVUPS(sum, place(i))
		}
		s.ADDQ(U32(width*s.VectorBytes), c)
	})
}

func (s *summer) rows(sizeOfB int) {
	s.setMask(s.get("K"))
	var halfMask reg.VecVirtual
	if sizeOfB == 4 && !s.AVX512() {
		halfMask = s.XMM()
		s.VEXTRACTF128(U8(1), s.mask, halfMask)
		s.VPACKSSDW(halfMask, s.mask.(reg.VecVirtual).AsX(), halfMask)
	}
	first, c, bytesOfB := s.get("B"), s.get("C"), s.Lanes()*sizeOfB
	s.repeat(s.get("Count"), 1, func() {
		a, b, k, sums := s.get("A"), s.copyOf(first), s.get("K"), s.zeros(4)
		step := func(i int, masked bool) {
			x, y, from := s.vector(), s.vector(), Mem{Base: b, Disp: i * bytesOfB}
			s.load(Mem{Base: a, Disp: i * s.VectorBytes}, x, masked)
			switch {
			case sizeOfB == 8:
				s.load(from, y, masked)
			case !masked:
				s.VCVTPS2PD(from, y)
			case s.AVX512():
				s.Op("VMOVUPS.Z", from, s.mask, y.AsY())
				s.VCVTPS2PD(y.AsY(), y)
			default:
				s.VMASKMOVPS(from, halfMask, y.AsX())
				s.VCVTPS2PD(y.AsX(), y)
			}
			s.step(x, y, sums[i])
		}
		for _, unroll := range []int{len(sums), 1} {
			s.repeat(k, unroll*s.Lanes(), func() {
				for i := range unroll {
					step(i, false)
				}
				s.ADDQ(U32(unroll*s.VectorBytes), a)
				s.ADDQ(U32(unroll*bytesOfB), b)
			})
		}
		s.unless(s.JEQ, func() { step(0, true) })
		s.merge(sums[1], sums[0])
		s.merge(sums[3], sums[2])
		s.merge(sums[2], sums[0])
		s.mergeLanes(sums[0])
		s.ifResume(func() {
			s.VBROADCASTSD(Mem{Base: c}, sums[1])
			s.merge(sums[1], sums[0])
		})
		s.VMOVSD(sums[0].AsX(), Mem{Base: c})
		s.ADDQ(U8(8), c)
		s.ADDQ(s.field("BRow"), first)
	})
}

func (s *summer) mergeLanes(v reg.VecVirtual) {
	other := s.vector()
	if s.AVX512() {
		s.VSHUFF64X2(U8(0b01_00_11_10), v, v, other)
		s.merge(other, v)
	}
	s.VPERMPD(U8(0b01_00_11_10), v, other)
	s.merge(other, v)
	s.VUNPCKHPD(v, v, other)
	s.merge(other, v)
}
