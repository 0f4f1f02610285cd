package main

import (
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"ndops/native/_gen/emit"
	"ndops/native/kernel/conv/abi"
)

// product emits the kernel for a tile of rows × vectors.
func (w writer) product(rows, vectors int, lanewise bool) {
	rowA := []reg.Register{reg.R8, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13, reg.R14, reg.R15}
	step, end, baseB, offsetA, b := reg.RBX, reg.RCX, reg.RDX, reg.RSI, reg.RDI
	// Outside the loop over steps, the same registers walk the table of rows.
	table, base, address := step, end, offsetA
	sum := func(r, v int) reg.Register { return w.vector(r*vectors + v) }
	spare := func(i int) reg.Register { return w.vector(rows*vectors + i) }
	eachRow := func(origin, offset string, body func(r int)) {
		w.MOVQ(field("Rows"), table)
		w.MOVQ(field(origin), base)
		for r := range rows {
			to := reg.Register(address)
			if offset == "A" {
				to = rowA[r]
			}
			w.MOVQ(emit.Field[abi.Row](table, offset).Offset(r*sizeOf[abi.Row]()), to)
			w.ADDQ(base, to)
			body(r)
		}
	}
	last, mask := vectors-1, w.maskIn(rows*vectors)
	// The result's lines arrive while the sums are computed. Lanewise sums are too short, and ask for later ones.
	ahead := 0
	if lanewise {
		ahead = 8 << 10
	}
	again, resume, started, loop := w.NewLabel("again"), w.NewLabel("resume"), w.NewLabel("started"), w.NewLabel("loop")

	w.Load(w.Param("t"), tile)
	if w.AVX512() {
		w.mask(field("Last"), mask, b)
	}
	w.Place(again)
	if lanewise {
		w.fetch(address, b)
	}
	w.MOVQ(field("Start"), b)
	w.TESTQ(b, b)
	w.JEQ(resume)
	w.MOVQ(field("StartVector"), baseB)
	eachRow("To", "To", func(r int) {
		w.MOVQ(b, rowA[0])
		for v := range vectors {
			if v*w.VectorBytes%64 == 0 {
				w.PREFETCHT0(at(address, ahead+(v+1)*w.VectorBytes-1))
			}
			w.Op("VMOVUPS", at(rowA[0], 0), sum(r, v))
			if v < last {
				w.ADDQ(baseB, rowA[0])
			}
		}
		w.ADDQ(field("StartRow"), b)
	})
	w.JMP(started)

	w.Place(resume)
	if !w.AVX512() {
		w.mask(field("Last"), mask, b)
	}
	eachRow("To", "To", func(r int) {
		for v := range last {
			w.Op("VMOVUPS", at(address, v*w.VectorBytes), sum(r, v))
		}
		w.LoadMasked(at(address, last*w.VectorBytes), mask, sum(r, last))
	})

	w.Place(started)
	eachRow("A", "A", func(int) {})
	w.MOVQ(field("Steps"), step)
	w.MOVQ(field("StepsEnd"), end)
	w.MOVQ(field("B"), baseB)
	w.Instruction(&ir.Instruction{Opcode: "PCALIGN", Operands: []operand.Op{operand.U8(32)}})
	w.Place(loop)
	w.MOVQ(emit.Field[abi.Step](step, "A"), offsetA)
	w.MOVQ(emit.Field[abi.Step](step, "B"), b)
	for v := range vectors {
		w.Op("VMOVUPS", operand.Mem{Base: baseB, Index: b, Scale: 1, Disp: v * w.VectorBytes}, spare(v))
	}
	for r := range rows {
		a := operand.Mem{Base: rowA[r], Index: offsetA, Scale: 1}
		if lanewise {
			w.Update(w.Packed("VFMADD231"), a, spare(0), sum(r, 0))
			continue
		}
		w.Op(w.Scalar("VBROADCAST"), a, spare(vectors))
		for v := range vectors {
			w.Update(w.Packed("VFMADD231"), spare(vectors), spare(v), sum(r, v))
		}
	}
	w.ADDQ(operand.Imm(uint64(sizeOf[abi.Step]())), step)
	w.CMPQ(step, end)
	w.JNE(loop)

	w.byEdge(mask, b, func(mask reg.Register) {
		eachRow("To", "To", func(r int) {
			for v := range last {
				w.Op("VMOVUPS", sum(r, v), at(address, v*w.VectorBytes))
			}
			w.StoreMasked(sum(r, last), mask, at(address, last*w.VectorBytes))
		})
	})
	for _, name := range []string{"Rows", "A", "B", "To", "Start"} {
		w.MOVQ(field("Next"+name), b)
		w.ADDQ(b, field(name))
	}
	w.DECQ(field("Repeat"))
	w.JNE(again)
}
