package group

import (
	"ndops/core/internal/engine"
	"ndops/core/internal/gather"
	"ndops/native/kernel"
	"ndops/native/op"
)

// A picker is the statistic that takes a group's first value or its last.
type picker struct{ choice Choice }

func (p *picker) needs(w *walk) (bytes, cost, lanes int) { return 8 * w.lanes, 1, kernel.SlotLanes }

func (p *picker) reduce(v *visit, members span) {
	if members.n == 0 {
		v.fillNothing(v.targets[0], v.x.DType)
		return
	}
	next, step := 0, 1
	if p.choice == Last || p.choice == Nanlast {
		next, step = members.n-1, -1
	}
	v.collect(engine.Slab{Address: v.targets[0], Across: v.Size, Along: v.Size}, span{first: members.at(next), n: 1})
	if p.choice < Nanfirst {
		return
	}
	switch v.x.DType {
	case op.Float16:
		replaceNaNs(v, members, next, step, func(bits uint16) bool { return bits&0x7fff > 0x7c00 })
	case op.BFloat16:
		replaceNaNs(v, members, next, step, func(bits uint16) bool { return bits&0x7fff > 0x7f80 })
	case op.Float32:
		replaceNaNs(v, members, next, step, isNaN[float32])
	case op.Float64:
		replaceNaNs(v, members, next, step, isNaN[float64])
	case op.Complex64:
		replaceNaNs(v, members, next, step, isNaN[complex64])
	case op.Complex128:
		replaceNaNs(v, members, next, step, isNaN[complex128])
	}
}

func isNaN[T comparable](x T) bool { return x != x }

// replaceNaNs goes on through the members for those lines whose result is still NaN.
func replaceNaNs[T any](v *visit, members span, next, step int, isNaN func(T) bool) {
	results, open := gather.Run[T](v.targets[0], v.lines), gather.Run[int](v.own, v.lines)
	for lane := range open {
		open[lane] = lane
	}
	for ; len(open) > 0 && next >= 0 && next < members.n && !v.stopped(1); next += step {
		row, still := v.At(0, members.at(next)), open[:0]
		for _, lane := range open {
			if results[lane] = *(*T)(kernel.Pointer(row.At(lane, 0).Address)); isNaN(results[lane]) {
				still = append(still, lane)
			}
		}
		open = still
	}
}
