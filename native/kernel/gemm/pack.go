package gemm

import (
	"ndops/native/kernel/gemm/abi"
	"ndops/native/kernel/move"
)

// Panels is the place of a matrix whose rows are contiguous within each panel of NR columns.
// Step is the bytes between rows, and Next the bytes between panels.
type Panels struct {
	Address    uintptr
	Step, Next int
}

// InPlace views a matrix with contiguous rows, step bytes apart, as panels.
func (t *Table) InPlace(address uintptr, step int) Panels {
	return Panels{address, step, t.NR * t.Size}
}

// Packed is the layout that Pack gives to a matrix of k rows: one panel after another.
func (t *Table) Packed(address uintptr, k int) Panels {
	return Panels{address, t.NR * t.Size, k * t.NR * t.Size}
}

// PackedBytes is the room that a packed matrix of k × n elements needs.
func (t *Table) PackedBytes(k, n int) int { return k * ((n + t.NR - 1) / t.NR * t.NR) * t.Size }

// Pack copies k × n elements with any strides to the address to, which is best aligned to 64 bytes.
func (t *Table) Pack(to uintptr, from move.Block, k, n int) Panels {
	t.pack(t.packs[1], t.NR, to, from, k, n)
	return t.Packed(to, k)
}

// PackRows copies an m × k matrix into groups of MR rows, each stored column by column, and returns a
// Product's A and ANext. That pays when the elements of a row lie far apart. Leave room for whole groups.
func (t *Table) PackRows(to uintptr, from move.Block, m, k int) (a move.Block, next int) {
	t.pack(t.packs[0], MR, to, move.Block{Address: from.Address, Row: from.Col, Col: from.Row}, k, m)
	return move.Block{Address: to, Row: t.Size, Col: MR * t.Size}, k * MR * t.Size
}

func (t *Table) pack(contiguous func(*abi.Pack), width int, to uintptr, from move.Block, k, n int) {
	step, done := width*t.Size, 0
	if contiguous != nil && from.Col == t.Size && n >= width && k > 0 {
		args := abi.Pack{Rows: k, Panels: n / width, From: from.Address, To: to, FromRow: from.Row, ToNext: k * step}
		done = args.Panels * width
		contiguous(borrowed(&args))
	}
	for ; done < n; done += width {
		move.Copy(t.ISA, t.Size, move.Block{Address: to + uintptr(done*k*t.Size), Row: step, Col: t.Size},
			move.Block{Address: from.Address + uintptr(done*from.Col), Row: from.Row, Col: from.Col}, k, min(n-done, width))
	}
}
