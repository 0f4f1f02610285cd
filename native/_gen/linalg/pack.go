package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"ndops/native/_gen/emit"
	"ndops/native/kernel/gemm/abi"
)

// writePacks writes the kernels that cut contiguous rows into panels: of MR elements for A, and of NR for B.
func writePacks(p *emit.Package, t emit.Target) {
	var names []any
	for _, width := range []int{abi.MR, tileVectors(t) * t.Lanes()} {
		names = append(names, define[abi.Pack](p, "pack", fmt.Sprint("pack", width), t, func(w *writer) { w.pack(width * t.Size) }))
	}
	p.Printf("table", "\n// Packs%v holds the kernels for panels of MR and of NR elements.\nvar Packs%[1]v = [2]func(*abi.Pack){%s, %s}\n", t, names[0], names[1])
}

// pack reads several rows side by side, which keeps more of them on their way from memory, and fills whole lines of each panel.
func (w *writer) pack(bytes int) {
	rows, stride := w.get("Rows"), w.get("FromRow")
	for _, together := range []int{8, 1} {
		w.repeat(rows, together, func() {
			from, to, panels := w.get("From"), w.get("To"), w.get("Panels")
			places := w.rowsOf(from, stride, together)
			w.repeat(panels, 1, func() {
				for i, place := range places {
					w.copyBytes(Mem{Base: to, Disp: i * bytes}, place, bytes)
				}
				w.ADDQ(U32(bytes), from)
				w.ADDQ(w.field("ToNext"), to)
			})
			w.IMUL3Q(U8(together), stride, from)
			w.ADDQ(from, w.field("From"))
			w.ADDQ(U32(together*bytes), w.field("To"))
		})
	}
}

// copyBytes copies a multiple of 8 bytes, at least 16, with the widest moves that fit. The last may overlap the one before it.
func (w *writer) copyBytes(to, from Mem, bytes int) {
	for done := 0; done < bytes; {
		v := w.vector()
		var part reg.Register = v
		if left := bytes - done; left < 32 {
			part, done = v.AsX(), min(done, bytes-16)
		} else if left < 64 {
			part = v.AsY()
		}
		w.VMOVUPS(from.Offset(done), part)
		w.VMOVUPS(part, to.Offset(done))
		done += int(part.Size())
	}
}
