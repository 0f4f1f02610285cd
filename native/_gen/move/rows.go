package main

import "ndops/native/vec"

// A source gives the n bytes that belong at an offset, and a constant more, in the present row.
type source func(n int, offset any, more int) vec.Value

func (m *mover) copyRows() {
	m.writeRows(1, func() source {
		return func(n int, offset any, more int) vec.Value {
			return m.WithLanes(n).Load(vec.U8, m.from.Index(offset, 1).Offset(more))
		}
	})
}

func (m *mover) fillRows(size int) {
	m.writeRows(size, func() source {
		v := m.LoadRepeated(vec.U8, size, m.from.At(0))
		return func(n int, _ any, _ int) vec.Value { return v.Slice(0, n) }
	})
}

// writeRows picks a loop by the length of a row. A row of n bytes, a power of 2, takes one store, and
// one below 2n takes two that overlap.
func (m *mover) writeRows(size int, begin func() source) {
	put := func(row source, n int, offset any, more int) {
		row(n, offset, more).Store(m.to.Index(offset, 1).Offset(more))
	}
	rowsIf := func(c vec.Condition, rows func()) {
		m.If(c, func() {
			rows()
			m.Return()
		})
	}
	// Between its first and its last vector, a long row is stored at aligned addresses.
	rowsIf(m.bytes.GreaterEqual(2*m.Lanes), func() {
		end := m.bytes.Sub(m.Lanes)
		m.eachRow(func() {
			row, offset := begin(), m.to.Neg().And(m.Lanes-size).Var()
			put(row, m.Lanes, 0, 0)
			m.DoWhile(func() vec.Condition {
				put(row, m.Lanes, offset, 0)
				offset.Advance(m.Lanes)
				return offset.Less(end)
			})
			put(row, m.Lanes, end, 0)
		})
	})
	for n := m.Lanes; n >= size; n /= 2 {
		rowsIf(m.bytes.Equal(n), func() { m.eachRow(func() { put(begin(), n, 0, 0) }) })
		if n == size {
			break
		}
		rowsIf(m.bytes.Greater(n), func() {
			later := m.fromStride.Mul(min(ahead/n, 64))
			m.eachRow(func() {
				m.Prefetch(m.from.Index(later, 1))
				row := begin()
				put(row, n, 0, 0)
				put(row, n, m.bytes, -n)
			})
		})
	}
}

// gather inserts elements one by one. That is as quick as the gather instructions at their best, and
// does not depend on the microcode, which makes those several times slower on many processors.
func (m *mover) gather(size int) {
	step := m.Param("step", "int")
	vec.Rows(m.from.Word, step, 4) // makes the multiples of the step outside the loops
	later, fourSteps := step.Mul(128), step.Mul(4)
	m.eachRow(func() {
		to, from := m.to.Var(), m.from.Var()
		m.tiles(m.bytes, block, []cursor{{to, 1, 1}, {from, step, size}}, func() {
			m.Prefetch(from.Index(later, 1))
			v, base := m.LoadRepeated(vec.U8, size, from.At(0)), from.Word
			for i := 1; i < block/size; i++ {
				if i%4 == 0 {
					base = base.Add(fourSteps)
				}
				v = v.LoadInto(i*size, size, vec.Rows(base, step, 4)[i%4])
			}
			v.Store(to.At(0))
		})
	})
}
