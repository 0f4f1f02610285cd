package main

import "ndops/native/vec"

// transposeBlocks transposes the square that 16/size vectors make in each block, and hands over its rows in order.
// Rewind starts the loads. For bytes they happen twice, since that square would need 17 registers.
func transposeBlocks(size int, rewind func() (next func() vec.Value), store func(vec.Value)) {
	if size > 1 {
		next, lines := rewind(), make([]vec.Value, block/size)
		for i := range lines {
			lines[i] = next()
		}
		interleave(size, lines, store)
		return
	}
	for half := range 2 {
		next, pairs := rewind(), make([]vec.Value, block/2)
		for i := range pairs {
			low, high := next().Interleave(next())
			pairs[i] = []vec.Value{low, high}[half]
		}
		interleave(2, pairs, store)
	}
}

// interleave pairs neighbouring lines into elements of twice the size, which leaves two problems of half the size.
func interleave(size int, lines []vec.Value, store func(vec.Value)) {
	if len(lines) == 1 {
		store(lines[0])
		return
	}
	var lows, highs []vec.Value
	for i := 0; i < len(lines); i += 2 {
		low, high := lines[i].View(unsigned(size)).Interleave(lines[i+1].View(unsigned(size)))
		lows, highs = append(lows, low), append(highs, high)
	}
	interleave(2*size, lows, store)
	interleave(2*size, highs, store)
}

// transpose takes as many lines as fill a vector and runs along them, so that their cache misses overlap.
func (m *mover) transpose(size int) {
	side, blocks := block/size, m.Lanes/block
	blockStride := m.fromStride.Mul(side)
	vec.Rows(m.from.Word, blockStride, blocks) // makes the multiples of the stride outside the loops
	m.tiles(m.bytes, m.Lanes, []cursor{{m.to, 1, 1}, {m.from, m.fromStride, size}}, func() {
		to, from := m.to.Var(), m.from.Var()
		m.tiles(m.rows, side, []cursor{{to, m.toStride, 1}, {from, size, 1}}, func() {
			rewind := func() func() vec.Value {
				line := from.Var()
				return func() vec.Value {
					defer line.Advance(m.fromStride)
					return m.loadBlocks(func(b int) vec.Address { return vec.Rows(line.Word, blockStride, blocks)[b] })
				}
			}
			m.Block(func(enough vec.Exit) {
				row, stored := to.Word, 0
				transposeBlocks(size, rewind, func(v vec.Value) {
					v.Store(row.At(0))
					if stored++; 1 < stored && stored < side {
						enough.If(m.rows.Equal(stored))
					}
					row = row.Add(m.toStride)
				})
			})
		})
	})
}

func (m *mover) transposeNarrow(size int) {
	m.tiles(m.rows, block/size, []cursor{{m.to, m.toStride, 1}, {m.from, size, 1}}, func() {
		rewind := func() func() vec.Value {
			line, stride, loaded := m.from.Var(), m.fromStride.Var(), 0
			return func() vec.Value { // past the last line, that one is read again
				v := m.Load(vec.U8, line.At(0))
				loaded += size
				stride.Set(m.bytes.Equal(loaded).Select(0, stride))
				line.Advance(stride)
				return v
			}
		}
		row := m.to.Word
		transposeBlocks(size, rewind, func(v vec.Value) {
			v.Store(row.At(0))
			row = row.Add(m.toStride)
		})
	})
}
