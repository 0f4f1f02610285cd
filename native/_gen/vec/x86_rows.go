package vec

import (
	"unsafe"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A stream is an entry of Args.Data that a loop walks.
type stream struct {
	data int
	typ  Type
}

// A rowWalk holds the pointers of a loop over rows or column strips, as folds and scans have.
type rowWalk struct {
	*x86
	streams       []stream
	rows, cursors map[int]reg.Register // by entry of Data: the start of the current row or strip, and the place within it
}

func (x *x86) rowWalk() rowWalk {
	return rowWalk{x86: x, rows: map[int]reg.Register{}, cursors: map[int]reg.Register{}}
}

func (w *rowWalk) follow(data int, t Type) {
	w.streams, w.rows[data] = append(w.streams, stream{data, t}), w.word(w.field(unsafe.Offsetof(layout.Data), data))
}

// rewind sets the cursors to the start of the row.
func (w *rowWalk) rewind() {
	for _, s := range w.streams {
		w.cursors[s.data] = w.word(w.rows[s.data])
	}
}

// skip moves each of the pointers on by a number of elements.
func (w *rowWalk) skip(pointers map[int]reg.Register, elements int) {
	for _, s := range w.streams {
		w.ADDQ(operand.U32(elements*s.typ.Size()), pointers[s.data])
	}
}

func (w *rowWalk) nextRow(pointers map[int]reg.Register) {
	for _, s := range w.streams {
		w.ADDQ(w.field(unsafe.Offsetof(layout.Step), s.data), pointers[s.data])
	}
}
