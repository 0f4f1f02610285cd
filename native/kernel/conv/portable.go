package conv

import (
	"math"
	"unsafe"

	"ndops/native/kernel"
	"ndops/native/kernel/conv/abi"
	"ndops/native/kernel/scalar"
)

const lanes = 4

// portable builds the table in plain Go. I is the integer of T's size.
func portable[T scalar.Float, I int32 | int64]() *abi.Kernels {
	k := &abi.Kernels{Lanes: lanes, Vectors: 1, Largest: largest[T, I], Divide: divide[T], Route: route[T, I], Axpy: axpy[T]}
	for rows := 1; rows <= 2; rows++ {
		k.Broadcast[0][rows-1] = func(t *abi.Tile) { repeat(t, rows, broadcast[T]) }
	}
	k.Lanewise[0][0] = func(t *abi.Tile) { repeat(t, 1, lanewise[T]) }
	return k
}

func at[T any](base uintptr, offset int) *T { return (*T)(kernel.Pointer(base + uintptr(offset))) }

func steps(first, end uintptr) []abi.Step {
	return unsafe.Slice(at[abi.Step](first, 0), (end-first)/unsafe.Sizeof(abi.Step{}))
}

// result is the part of a row of To that counts.
func result[T any](t *abi.Tile, row abi.Row) []T { return unsafe.Slice(at[T](t.To, row.To), t.Last) }

func repeat(t *abi.Tile, rows int, product func(*abi.Tile, []abi.Row)) {
	for ; t.Repeat > 0; t.Repeat-- {
		product(t, unsafe.Slice(at[abi.Row](t.Rows, 0), rows))
		t.Rows += uintptr(t.NextRows)
		t.A += uintptr(t.NextA)
		t.B += uintptr(t.NextB)
		t.To += uintptr(t.NextTo)
		t.Start += uintptr(t.NextStart)
	}
}

func start[T scalar.Float](t *abi.Tile, rows []abi.Row, i int) (a, b, c, d T) {
	var v [lanes]T
	if t.Start != 0 {
		v = *at[[lanes]T](t.Start, i*t.StartRow)
	} else {
		copy(v[:], result[T](t, rows[i]))
	}
	return v[0], v[1], v[2], v[3]
}

// broadcast computes two rows at once; a single row is computed twice.
func broadcast[T scalar.Float](t *abi.Tile, rows []abi.Row) {
	last := len(rows) - 1
	p0, p1, p2, p3 := start[T](t, rows, 0)
	q0, q1, q2, q3 := start[T](t, rows, last)
	first, second, b := t.A+uintptr(rows[0].A), t.A+uintptr(rows[last].A), t.B
	for _, step := range steps(t.Steps, t.StepsEnd) {
		p, q, v := *(*T)(kernel.Pointer(first + uintptr(step.A))), *(*T)(kernel.Pointer(second + uintptr(step.A))), (*[lanes]T)(kernel.Pointer(b+uintptr(step.B)))
		p0, p1, p2, p3 = p0+p*v[0], p1+p*v[1], p2+p*v[2], p3+p*v[3]
		q0, q1, q2, q3 = q0+q*v[0], q1+q*v[1], q2+q*v[2], q3+q*v[3]
	}
	copy(result[T](t, rows[0]), []T{p0, p1, p2, p3})
	copy(result[T](t, rows[last]), []T{q0, q1, q2, q3})
}

func lanewise[T scalar.Float](t *abi.Tile, rows []abi.Row) {
	p0, p1, p2, p3 := start[T](t, rows, 0)
	a, b := t.A+uintptr(rows[0].A), t.B
	for _, step := range steps(t.Steps, t.StepsEnd) {
		u, v := (*[lanes]T)(kernel.Pointer(a+uintptr(step.A))), (*[lanes]T)(kernel.Pointer(b+uintptr(step.B)))
		p0, p1, p2, p3 = p0+u[0]*v[0], p1+u[1]*v[1], p2+u[2]*v[2], p3+u[3]*v[3]
	}
	copy(result[T](t, rows[0]), []T{p0, p1, p2, p3})
}

func largest[T scalar.Float, I int32 | int64](t *abi.Tile) {
	taps := steps(t.Steps, t.StepsEnd)
	for _, row := range unsafe.Slice(at[abi.Row](t.Rows, 0), t.Repeat) {
		to := result[T](t, row)
		for j := range to {
			lane := j * int(unsafe.Sizeof(to[0]))
			best, winner := T(math.Inf(-1)), taps[0].B
			for _, step := range taps {
				if v := *at[T](t.A, row.A+step.A+lane); v > best || v != v {
					best, winner = v, step.B
				}
			}
			to[j] = best
			if t.Start != 0 {
				*at[I](t.Start, row.To+lane) = I(winner)
			}
		}
	}
}

func route[T scalar.Float, I int32 | int64](t *abi.Tile) {
	taps := steps(t.Steps, t.StepsEnd)
	for _, row := range unsafe.Slice(at[abi.Row](t.Rows, 0), t.Repeat) {
		for j, winner := range unsafe.Slice(at[I](t.Start, row.A), t.Last) {
			lane := j * int(unsafe.Sizeof(winner))
			*at[T](t.To, row.To+taps[winner].A+lane) += *at[T](t.A, row.A+lane)
		}
	}
}

func divide[T scalar.Float](t *abi.Tile) {
	for _, row := range unsafe.Slice(at[abi.Row](t.Rows, 0), t.Repeat) {
		to, divisor := result[T](t, row), *(*T)(unsafe.Pointer(&row.A))
		for j := range to {
			to[j] /= divisor
		}
	}
}

func axpy[T scalar.Float](terms uintptr, count, n int) {
	for _, term := range unsafe.Slice(at[abi.Term](terms, 0), count) {
		factor := *(*T)(unsafe.Pointer(&term.Factor))
		for _, step := range steps(term.Steps, term.StepsEnd) {
			to := unsafe.Slice(at[T](term.To, step.A), n)
			for j, v := range unsafe.Slice(at[T](term.From, step.B), n) {
				to[j] += factor * v
			}
		}
	}
}
