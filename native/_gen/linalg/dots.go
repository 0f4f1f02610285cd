package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"ndops/native/_gen/emit"
	"ndops/native/kernel/gemm/abi"
)

// writeDots writes the kernels for products with few columns, whose vectors run along K.
func writeDots(p *emit.Package, t emit.Target) {
	table := ""
	for cols := 1; cols <= tileVectors(t); cols++ {
		table += "{"
		for _, rows := range []int{1, abi.DotRows} {
			table += define[abi.Dots](p, "dots", fmt.Sprintf("dots%dx%d", rows, cols), t, func(w *writer) { w.dots(rows, cols) }) + ", "
		}
		table += "},\n"
	}
	p.Printf("table", "\n// Dots%v is indexed by columns − 1, and holds the kernels for one row and for a full block.\n"+
		"var Dots%[1]v = [][2]func(*abi.Dots){\n%s}\n", t, table)
}

func (w *writer) dots(rows, cols int) {
	w.setMask(w.get("K"))
	next := w.NewLabel("block")
	w.Place(next)
	sums := w.zeros(rows * cols)
	a, b, k, aRow := w.get("A"), w.get("B"), w.get("K"), w.get("ARow")
	ofA, ofB := w.rowsOf(a, aRow, rows), w.rowsOf(b, w.get("BCol"), cols)
	step := func(masked bool) {
		columns := w.vectors(cols)
		for j, place := range ofB {
			w.load(place, columns[j], masked)
		}
		for i, place := range ofA {
			row := w.vector()
			w.load(place, row, masked)
			for j, column := range columns {
				w.fma(row, column, sums[i*cols+j])
			}
		}
	}
	// With one column the kernel only waits for A, so it asks for the next block as it goes.
	// Two blocks of long rows would not fit in the first-level cache, so it then looks along the rows.
	const longestAhead = 4096
	prefetches, below := cols == 1 && rows > 1, w.GP64()
	if prefetches {
		w.LEAQ(Mem{Base: a, Index: aRow, Scale: uint8(rows)}, below)
		w.CMPQ(k, U32(longestAhead/w.Size))
		w.unless(w.JLE, func() { w.LEAQ(Mem{Base: a, Disp: 512}, below) })
	}
	w.repeat(k, w.Lanes(), func() {
		step(false)
		if prefetches {
			for _, place := range ofA {
				w.PREFETCHT0(Mem{Base: below, Index: place.Index, Scale: place.Scale})
			}
			w.ADDQ(U8(w.VectorBytes), below)
		}
		w.ADDQ(U8(w.VectorBytes), a)
		w.ADDQ(U8(w.VectorBytes), b)
	})
	w.unless(w.JEQ, func() { step(true) })
	w.IMUL3Q(U8(rows), aRow, aRow)
	w.ADDQ(aRow, w.field("A"))

	alpha := w.splat("Alpha").AsX()
	for _, sum := range sums {
		w.foldLanes("VADD", sum)
		w.Op(w.Scalar("VMUL"), alpha, sum.AsX(), sum.AsX())
	}
	eachOfC := func(visit func(sum reg.Register, place Mem)) reg.GPVirtual {
		c := w.get("C")
		places := w.rowsOf(c, w.get("CCol"), cols)
		for i := range rows {
			for j, place := range places {
				visit(sums[i*cols+j].AsX(), place)
			}
			w.ADDQ(w.field("CRow"), c)
		}
		return c
	}
	w.ifBeta(func(beta reg.VecVirtual) {
		eachOfC(func(sum reg.Register, place Mem) { w.Update(w.Scalar("VFMADD231"), place, beta.AsX(), sum) })
	})
	w.MOVQ(eachOfC(func(sum reg.Register, place Mem) { w.Op(w.Scalar("VMOV"), sum, place) }), w.field("C"))
	w.DECQ(w.field("Count"))
	w.JGT(next)
}

// foldLanes combines the lanes of a vector into the first.
func (w *writer) foldLanes(opcode string, v reg.VecVirtual) {
	upper, fold := w.vector(), w.Packed(opcode)
	if w.AVX512() {
		w.VEXTRACTF64X4(U8(1), v, upper.AsY())
		w.Op(fold, upper.AsY(), v.AsY(), v.AsY())
		w.VEXTRACTF32X4(U8(1), v.AsY(), upper.AsX())
	} else {
		w.VEXTRACTF128(U8(1), v, upper.AsX())
	}
	w.Op(fold, upper.AsX(), v.AsX(), v.AsX())
	w.VUNPCKHPD(v.AsX(), v.AsX(), upper.AsX())
	w.Op(fold, upper.AsX(), v.AsX(), v.AsX())
	if w.Size == 4 {
		w.VMOVSHDUP(v.AsX(), upper.AsX())
		w.Op(w.Scalar(opcode), upper.AsX(), v.AsX(), v.AsX())
	}
}
