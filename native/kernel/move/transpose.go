package move

// transpose copies a source whose columns are contiguous lines.
func (m *move) transpose() {
	if m.from.Row < 0 {
		m.flipRows()
	}
	row, line := m.rowBytes(), m.rows*m.size
	switch {
	case m.cols <= maxPlanes && m.packed() && line >= lane && row%lane != 0:
		m.simd.Merge[m.cols-2][m.widthIndex(line)](m.to.Address, m.from.Address, 0, m.from.Col, 1, line, &m.shuffles(m.cols).merge[0][0])
	case row < lane:
		m.transposeNarrow()
	case m.rows <= maxPlanes && m.from.Col == line && line < lane:
		m.simd.Split[m.rows-2][m.widthIndex(row)](m.to.Address, m.from.Address, m.to.Row, 0, 1, row, &m.shuffles(m.rows).split[0][0])
	case line < lane:
		m.transposeShortLines()
	default:
		m.transposeTiles(m.cols)
	}
}

func (m *move) transposeTiles(cols int) {
	bytes := cols * m.size
	m.simd.Transpose[m.sizeIndex()][m.widthIndex(bytes)](m.to.Address, m.from.Address, m.to.Row, m.from.Col, m.rows, bytes)
}

// transposeShortLines reads a whole lane at each line, except at the highest ones, where that would leave the span.
func (m *move) transposeShortLines() {
	highest := spilling(m.rows*m.size, abs(m.from.Col))
	cols := m.cols - highest
	switch {
	case cols*m.size < lane:
		m.plain()
	case m.from.Col > 0:
		m.transposeTiles(cols)
		m.skip(0, cols)
		m.plain()
	default:
		m.plainPart(m.rows, highest)
		m.skip(0, highest)
		m.transposeTiles(cols)
	}
}

// transposeNarrow writes a whole lane at each row, which only a packed destination allows, and not in its last rows.
func (m *move) transposeNarrow() {
	bytes := m.rowBytes()
	if rows := m.rows - spilling(bytes, bytes); m.packed() && rows*m.size >= lane {
		m.simd.TransposeNarrow[m.sizeIndex()](m.to.Address, m.from.Address, bytes, m.from.Col, rows, bytes)
		m.skip(rows, 0)
	}
	m.plain()
}

// spilling counts the last of a series of runs, each of so many bytes, from which a lane would reach past the series.
func spilling(bytes, stride int) int {
	count := 0
	for ; bytes < lane; bytes += stride {
		count++
	}
	return count
}
