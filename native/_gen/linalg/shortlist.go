package main

import (
	"math"
	"strings"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"ndops/native/_gen/emit"
	"ndops/native/kernel/search/abi"
)

func writeShortlist(p *emit.Package, t emit.Target) {
	export[abi.Filter](p, "Filter", t, (*writer).filter)
	export[abi.Bound](p, "NarrowBound", t, func(w *writer) { w.bound(2) })
	export[abi.Bound](p, "WideBound", t, func(w *writer) { w.bound(4) })
	export[abi.Ranks](p, "Ranks", t, (*writer).ranks)
	export[abi.Centre](p, "Centre", t, (*writer).centre)
	if t.Size == 8 {
		export[abi.Roots](p, "Roots", t, (*writer).roots)
		export[abi.Cosines](p, "Cosines", t, (*writer).cosines)
	}
}

// export adds a variable that holds one kernel.
func export[Args any](p *emit.Package, name string, t emit.Target, body func(*writer)) {
	kernel := define[Args](p, "shortlist", strings.ToLower(name[:1])+name[1:], t, body)
	p.Printf("table", "\n// %s%v is described with its arguments.\nvar %[1]s%[2]v = %[3]s\n", name, t, kernel)
}

func (w *writer) filter() {
	const notGreater = U8(0x1a)
	w.setMask(w.get("N"))
	first, scales, hits, row := w.get("X"), w.get("Scales"), w.get("Hits"), w.GP32()
	w.XORL(row, row)
	w.repeat(w.get("Rows"), 1, func() {
		x, limits, n, position, scale := w.copyOf(first), w.get("Limits"), w.get("N"), w.GP32(), w.vector()
		w.MOVL(row, position)
		w.Op(w.Scalar("VBROADCAST"), Mem{Base: scales}, scale)
		step := func(masked bool) {
			v, found := w.vector(), w.GP32()
			w.load(Mem{Base: x}, v, masked)
			w.Op(w.Packed("VMUL"), scale, v, v)
			if w.AVX512() {
				lanes := w.K()
				w.Op(w.Packed("VCMP"), notGreater, Mem{Base: limits}, v, lanes)
				if masked {
					w.KANDW(w.mask, lanes, lanes)
				}
				w.KMOVW(lanes, found)
			} else {
				w.Op(w.Packed("VCMP"), notGreater, Mem{Base: limits}, v, v)
				if masked {
					w.VANDPS(w.mask, v, v)
				}
				w.Op(w.Packed("VMOVMSK"), v, found)
			}
			w.TESTL(found, found)
			w.unless(w.JEQ, func() { w.appendBits(found, position, hits) })
		}
		w.repeat(n, w.Lanes(), func() {
			step(false)
			w.ADDQ(U8(w.VectorBytes), x)
			w.ADDQ(w.field("LimitStep"), limits)
			w.ADDL(U8(w.Lanes()), position)
		})
		w.unless(w.JEQ, func() { step(true) })
		w.ADDQ(w.field("XRow"), first)
		w.ADDQ(U8(w.Size), scales)
		w.ADDL(U32(1<<16), row)
	})
	w.MOVQ(hits, w.field("Hits"))
}

// appendBits appends to a list the positions of the bits, of which there is at least one.
func (w *writer) appendBits(bits, firstPosition, list reg.GPVirtual) {
	again, x := w.NewLabel("hit"), w.GP32()
	w.Place(again)
	w.BSFL(bits, x)
	w.ADDL(firstPosition, x)
	w.MOVL(x, Mem{Base: list})
	w.ADDQ(U8(4), list)
	w.MOVL(bits, x)
	w.DECL(x)
	w.ANDL(x, bits)
	w.JNE(again)
}

// constant fills a new vector with a value.
func (w *writer) constant(value float64) reg.VecVirtual {
	v, bits := w.vector(), math.Float64bits(value)
	if w.Size == 4 {
		bits = uint64(math.Float32bits(float32(value))) * (1<<32 + 1)
	}
	w.VBROADCASTSD(w.Splat(bits), v)
	return v
}

// bound has a group for each lane of some vectors.
func (w *writer) bound(vectors int) {
	const less, lessOrEqual = U8(1), U8(2)
	x, scale, v, least := w.get("X"), w.splat("Scale"), w.vector(), w.Packed("VMIN")
	var minima []reg.VecVirtual
	for range vectors {
		minima = append(minima, w.constant(math.Inf(1)))
	}
	w.repeat(w.get("N"), vectors*w.Lanes(), func() {
		for i, m := range minima {
			w.Op(w.Packed("VMUL"), Mem{Base: x, Disp: i * w.VectorBytes}, scale, v)
			w.Op(least, m, v, m) // keeps m if v is NaN
		}
		w.ADDQ(U32(vectors*w.VectorBytes), x)
	})

	// Each lane counts the minima that do not exceed its own.
	ranks, one, left := w.zeros(vectors), w.constant(1), w.GP64()
	w.LEAQ(w.field("Minima"), x)
	for i, m := range minima {
		w.VMOVUPS(m, Mem{Base: x, Disp: i * w.VectorBytes})
	}
	w.MOVQ(U32(vectors*w.Lanes()), left)
	w.repeat(left, 1, func() {
		w.Op(w.Scalar("VBROADCAST"), Mem{Base: x, Index: left, Scale: uint8(w.Size)}, v)
		for i, m := range minima {
			if w.AVX512() {
				lanes := w.K()
				w.Op(w.Packed("VCMP"), lessOrEqual, m, v, lanes)
				w.Update(w.Packed("VADD"), one, ranks[i], lanes, ranks[i])
			} else {
				lanes := w.vector()
				w.Op(w.Packed("VCMP"), lessOrEqual, m, v, lanes)
				w.VANDPS(one, lanes, lanes)
				w.Op(w.Packed("VADD"), lanes, ranks[i], ranks[i])
			}
		}
	})

	k, bound := w.zeros(1)[0], w.constant(math.Inf(1))
	w.Op(w.Scalar("VCVTSI2")+"Q", w.field("K"), k.AsX(), k.AsX())
	w.Op(w.Scalar("VBROADCAST"), k.AsX(), k)
	for i, m := range minima {
		if w.AVX512() {
			lanes := w.K()
			w.Op(w.Packed("VCMP"), lessOrEqual, ranks[i], k, lanes)
			w.Update(least, m, bound, lanes, bound)
		} else {
			w.Op(w.Packed("VCMP"), less, k, ranks[i], v)
			w.Op(w.Packed("VBLENDV"), v, bound, m, m)
			w.Op(least, m, bound, bound)
		}
	}
	w.foldLanes("VMIN", bound)
	if w.Size == 4 {
		w.VCVTSS2SD(bound.AsX(), bound.AsX(), bound.AsX())
	}
	w.VMOVSD(bound.AsX(), w.field("Value"))
}

func (w *writer) centre() {
	w.setMask(w.get("K"))
	// float64 rows fill half a vector.
	narrow := func(v reg.VecVirtual) reg.Register {
		if w.Size == 4 {
			return v
		} else if w.AVX512() {
			return v.AsY()
		}
		return v.AsX()
	}
	norms := w.get("Norms")
	w.repeat(w.get("Count"), 1, func() {
		from, origin, to, k, sums := w.get("From"), w.get("Origin"), w.get("To"), w.get("K"), w.zeros(2)
		step := func(i int, masked bool) {
			v, c := w.vector(), w.vector()
			w.load(Mem{Base: from, Disp: i * w.VectorBytes}, v, masked)
			w.load(Mem{Base: origin, Disp: i * w.VectorBytes}, c, masked)
			w.Op(w.Packed("VSUB"), c, v, v)
			if w.Size == 8 {
				w.Op(map[bool]string{true: "VCVTPD2PS", false: "VCVTPD2PSY"}[w.AVX512()], v, narrow(v))
			}
			w.VMOVUPS(narrow(v), Mem{Base: to, Disp: i * w.Lanes() * 4})
			w.VFMADD231PS(narrow(v), narrow(v), narrow(sums[i]))
		}
		for _, unroll := range []int{len(sums), 1} {
			w.repeat(k, unroll*w.Lanes(), func() {
				for i := range unroll {
					step(i, false)
				}
				w.ADDQ(U32(unroll*w.VectorBytes), from)
				w.ADDQ(U32(unroll*w.VectorBytes), origin)
				w.ADDQ(U32(unroll*w.Lanes()*4), to)
			})
		}
		w.unless(w.JEQ, func() { step(0, true) })
		w.VADDPS(sums[1], sums[0], sums[0])
		single := *w
		single.Size = 4
		single.foldLanes("VADD", sums[0])
		w.VMOVSS(sums[0].AsX(), Mem{Base: norms})
		w.ADDQ(U8(4), norms)
		w.ADDQ(w.get("FromRow"), w.field("From"))
		w.ADDQ(w.get("ToRow"), w.field("To"))
	})
}

// replace changes N elements of X in place. It moves the other addresses along.
func (w *writer) replace(change func(v reg.VecVirtual, masked bool), others ...reg.GPVirtual) {
	w.setMask(w.get("N"))
	x, v := w.get("X"), w.vector()
	step := func(masked bool) {
		w.load(Mem{Base: x}, v, masked)
		change(v, masked)
		w.store(v, Mem{Base: x}, masked)
	}
	w.repeat(w.get("N"), w.Lanes(), func() {
		step(false)
		for _, address := range append(others, x) {
			w.ADDQ(U8(w.VectorBytes), address)
		}
	})
	w.unless(w.JEQ, func() { step(true) })
}

func (w *writer) roots() { w.replace(func(v reg.VecVirtual, _ bool) { w.VSQRTPD(v, v) }) }

func (w *writer) cosines() {
	b, a, offset, sign, one, minusOne := w.get("B"), w.splat("A"), w.splat("Offset"), w.splat("Sign"), w.constant(1), w.constant(-1)
	w.replace(func(v reg.VecVirtual, masked bool) {
		lengths := w.vector()
		w.load(Mem{Base: b}, lengths, masked)
		w.VMULPD(a, lengths, lengths)
		w.VSQRTPD(lengths, lengths)
		w.VDIVPD(lengths, v, v)
		w.VMINPD(v, one, v) // keeps v if it is NaN
		w.VMAXPD(v, minusOne, v)
		w.VFMADD213PD(offset, sign, v)
	}, b)
}
