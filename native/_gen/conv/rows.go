package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"ndops/native/_gen/emit"
	"ndops/native/kernel/conv/abi"
)

// Predicates of VCMPPS.
const (
	unordered = operand.U8(3)
	greater   = operand.U8(0x1e)
)

// eachRow loops over the Repeat rows of a Tile. body gets the mask of byEdge, the Row, and its address in To.
func (w writer) eachRow(body func(mask, row, to reg.Register)) {
	mask, row, to, count := w.maskIn(0), reg.RBX, reg.RCX, reg.RDX
	w.Load(w.Param("t"), tile)
	if w.AVX512() {
		w.mask(field("Last"), mask, row)
	}
	w.byEdge(mask, row, func(mask reg.Register) {
		w.MOVQ(field("Rows"), row)
		w.MOVQ(field("Repeat"), count)
		next := w.NewLabel("row")
		w.Place(next)
		w.MOVQ(emit.Field[abi.Row](row, "To"), to)
		w.ADDQ(field("To"), to)
		body(mask, row, to)
		w.ADDQ(operand.Imm(uint64(sizeOf[abi.Row]())), row)
		w.DECQ(count)
		w.JNE(next)
	})
}

func (w writer) divide() {
	w.eachRow(func(mask, row, to reg.Register) {
		value, divisor := w.vector(1), w.vector(2)
		w.LoadMasked(at(to, 0), mask, value)
		w.Op(w.Scalar("VBROADCAST"), emit.Field[abi.Row](row, "A"), divisor)
		w.Op(w.Packed("VDIV"), divisor, value, value)
		w.StoreMasked(value, mask, at(to, 0))
	})
}

func (w writer) largest() {
	w.eachRow(func(mask, row, to reg.Register) {
		best, winner, value, tap, above, nan := w.vector(1), w.vector(2), w.vector(3), w.vector(4), w.vector(5), w.vector(6)
		step, a, offset := reg.RSI, reg.RDI, reg.R8
		load := func(value, tap reg.Register) {
			w.MOVQ(emit.Field[abi.Step](step, "A"), offset)
			w.Op("VMOVUPS", operand.Mem{Base: a, Index: offset, Scale: 1}, value)
			w.Op(w.Scalar("VBROADCAST"), emit.Field[abi.Step](step, "B"), tap)
		}
		loop, test, done := w.NewLabel("loop"), w.NewLabel("test"), w.NewLabel("done")
		w.fetch(a, step)
		w.MOVQ(field("Steps"), step)
		w.MOVQ(emit.Field[abi.Row](row, "A"), a)
		w.ADDQ(field("A"), a)
		load(best, winner)
		w.JMP(test)

		w.Place(loop)
		load(value, tap)
		if w.AVX512() {
			w.Op(w.Packed("VCMP"), greater, best, value, reg.K2)
			w.Op(w.Packed("VCMP"), unordered, value, value, reg.K3)
			w.KORW(reg.K2, reg.K3, reg.K2)
			w.Update(w.Packed("VMOVA"), value, reg.K2, best)
			w.Update(w.Packed("VMOVA"), tap, reg.K2, winner)
		} else {
			w.Op(w.Packed("VCMP"), greater, best, value, above)
			w.Op(w.Packed("VCMP"), unordered, value, value, nan)
			w.VORPS(nan, above, above)
			w.VBLENDVPS(above, value, best, best)
			w.VBLENDVPS(above, tap, winner, winner)
		}
		w.Place(test)
		w.ADDQ(operand.Imm(uint64(sizeOf[abi.Step]())), step)
		w.CMPQ(step, field("StepsEnd"))
		w.JNE(loop)

		w.StoreMasked(best, mask, at(to, 0))
		w.MOVQ(field("Start"), to)
		w.TESTQ(to, to)
		w.JEQ(done)
		w.ADDQ(emit.Field[abi.Row](row, "To"), to)
		w.StoreMasked(winner, mask, at(to, 0))
		w.Place(done)
	})
}

func (w writer) route() {
	w.eachRow(func(mask, row, to reg.Register) {
		gradient, winner, value, won := w.vector(1), w.vector(2), w.vector(3), w.vector(4)
		step, offset, loop := reg.RSI, reg.RDI, w.NewLabel("loop")
		load := func(name string, v reg.Register) {
			w.MOVQ(emit.Field[abi.Row](row, "A"), offset)
			w.ADDQ(field(name), offset)
			w.Op("VMOVUPS", at(offset, 0), v)
		}
		load("A", gradient)
		load("Start", winner)
		w.MOVQ(field("Steps"), step)

		w.Place(loop)
		equal, place := map[int]string{4: "VPCMPEQD", 8: "VPCMPEQQ"}[w.Size], operand.Mem{Base: to, Index: offset, Scale: 1}
		w.Op(w.Scalar("VBROADCAST"), emit.Field[abi.Step](step, "B"), value)
		if w.AVX512() {
			won = reg.K2
			w.Op(equal, value, winner, mask, won)
		} else {
			w.Op(equal, value, winner, won)
			if mask != nil {
				w.VANDPS(mask, won, won)
			}
		}
		w.MOVQ(emit.Field[abi.Step](step, "A"), offset)
		if mask == nil {
			w.ADDQ(to, offset)
			w.addToWinners(gradient, won, offset, value)
		} else {
			w.LoadMasked(place, won, value)
			w.Op(w.Packed("VADD"), gradient, value, value)
			w.StoreMasked(value, won, place)
		}
		w.ADDQ(operand.Imm(uint64(sizeOf[abi.Step]())), step)
		w.CMPQ(step, field("StepsEnd"))
		w.JNE(loop)
	})
}

// addToWinners does without masks. A step that wins no lane may lie in the padding, so its zeros go to the stack.
func (w writer) addToWinners(gradient, won, address, sum reg.Register) {
	nowhere := reg.R8
	w.LEAQ(w.AllocLocal(w.VectorBytes), nowhere)
	w.VPTEST(won, won)
	w.CMOVQEQ(nowhere, address)
	w.VANDPS(gradient, won, sum)
	w.Op(w.Packed("VADD"), at(address, 0), sum, sum)
	w.VMOVUPS(sum, at(address, 0))
}

func (w writer) axpy() {
	term, count, whole, rest, to, from, i := reg.RAX, reg.RBX, reg.RCX, reg.RDX, reg.RSI, reg.RDI, reg.R8
	step, nextStep := reg.R9, w.NewLabel("step")
	mask, factor, sum, value := w.maskIn(0), w.vector(1), w.vector(2), w.vector(3)
	next, loop, test, done := w.NewLabel("term"), w.NewLabel("loop"), w.NewLabel("test"), w.NewLabel("done")
	target, source := operand.Mem{Base: to, Index: i, Scale: uint8(w.Size)}, operand.Mem{Base: from, Index: i, Scale: uint8(w.Size)}
	lanes := operand.Imm(uint64(w.Lanes()))
	w.Load(w.Param("terms"), term)
	w.Load(w.Param("count"), count)
	w.Load(w.Param("n"), whole)
	w.MOVQ(whole, rest)
	w.ANDQ(operand.Imm(uint64(w.Lanes()-1)), rest)
	w.SUBQ(rest, whole)
	w.mask(rest, mask, i)

	w.Place(next)
	w.Op(w.Scalar("VBROADCAST"), emit.Field[abi.Term](term, "Factor"), factor)
	w.MOVQ(emit.Field[abi.Term](term, "Steps"), step)
	w.Place(nextStep)
	w.MOVQ(emit.Field[abi.Term](term, "To"), to)
	w.ADDQ(emit.Field[abi.Step](step, "A"), to)
	w.MOVQ(emit.Field[abi.Term](term, "From"), from)
	w.ADDQ(emit.Field[abi.Step](step, "B"), from)
	w.XORQ(i, i)
	w.JMP(test)
	w.Place(loop)
	w.Op("VMOVUPS", target, sum)
	w.Update(w.Packed("VFMADD231"), source, factor, sum)
	w.Op("VMOVUPS", sum, target)
	w.ADDQ(lanes, i)
	w.Place(test)
	w.CMPQ(i, whole)
	w.JNE(loop)
	w.TESTQ(rest, rest)
	w.JEQ(done)
	w.LoadMasked(target, mask, sum)
	w.LoadMasked(source, mask, value)
	w.Update(w.Packed("VFMADD231"), value, factor, sum)
	w.StoreMasked(sum, mask, target)
	w.Place(done)
	w.ADDQ(operand.Imm(uint64(sizeOf[abi.Step]())), step)
	w.CMPQ(step, emit.Field[abi.Term](term, "StepsEnd"))
	w.JNE(nextStep)
	w.ADDQ(operand.Imm(uint64(sizeOf[abi.Term]())), term)
	w.DECQ(count)
	w.JNE(next)
}
