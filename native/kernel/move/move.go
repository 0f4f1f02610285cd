// Package move copies blocks of elements between strided layouts. It is how arrays of any layout
// reach kernels that see only contiguous runs.
package move

import (
	"math/bits"

	"ndops/native/kernel"
	generated "ndops/native/kernel/generated/move"
	"ndops/native/kernel/move/abi"
)

// A Block is the place of a matrix of elements: the address of the first, and the bytes between
// rows and between columns. Strides may be negative, and in a source zero.
type Block struct {
	Address  uintptr
	Row, Col int
}

func (b Block) at(row, col int) uintptr { return b.Address + uintptr(row*b.Row+col*b.Col) }

const (
	lane      = 16 // the bytes of the narrowest vector
	maxPlanes = 4  // that a shuffle kernel takes
	tiny      = 4  // elements that are copied sooner than a kernel is chosen
)

// Copy copies rows × cols elements of size 1, 2, 4, 8 or 16 bytes between blocks that do not
// overlap. It writes no other byte, reads none outside the span from the source's lowest element to
// its highest, and does not allocate.
func Copy(isa kernel.ISA, size int, to, from Block, rows, cols int) {
	if rows*cols <= tiny {
		elementsOf(size, to, from, rows, cols)
		return
	}
	if rows == 1 && to.Col == size && from.Col == size {
		copyBytes(to.Address, from.Address, cols*size)
		return
	}
	var m move // field by field: a literal would be built aside and copied, which stalls on its own stores
	m.isa, m.simd, m.size, m.to, m.from, m.rows, m.cols = isa, generated.Tables[isa], size, to, from, rows, cols
	m.orient()
	m.run()
}

// A move is one copy. The methods that take a part of it change it as they go.
type move struct {
	isa        kernel.ISA
	simd       *abi.Kernels // nil without vectors
	size       int
	to, from   Block
	rows, cols int
}

// orient makes the destination run forwards, fastest along its rows, and makes those as long as possible.
func (m *move) orient() {
	if m.cols == 1 || m.rows > 1 && abs(m.to.Row) < abs(m.to.Col) {
		m.swapAxes()
	}
	if m.to.Col < 0 {
		m.to.Address, m.from.Address = m.to.at(0, m.cols-1), m.from.at(0, m.cols-1)
		m.to.Col, m.from.Col = -m.to.Col, -m.from.Col
	}
	if m.to.Row < 0 {
		m.flipRows()
	}
	if m.to.Row == m.cols*m.to.Col && m.from.Row == m.cols*m.from.Col {
		m.rows, m.cols = 1, m.rows*m.cols
	}
}

func (m *move) swapAxes() {
	m.rows, m.cols = m.cols, m.rows
	m.to.Row, m.to.Col = m.to.Col, m.to.Row
	m.from.Row, m.from.Col = m.from.Col, m.from.Row
}

func (m *move) flipRows() {
	m.to.Address, m.from.Address = m.to.at(m.rows-1, 0), m.from.at(m.rows-1, 0)
	m.to.Row, m.from.Row = -m.to.Row, -m.from.Row
}

// skip drops leading rows and columns.
func (m *move) skip(rows, cols int) {
	m.to.Address, m.from.Address = m.to.at(rows, cols), m.from.at(rows, cols)
	m.rows, m.cols = m.rows-rows, m.cols-cols
}

func (m *move) rowBytes() int { return m.cols * m.size }

// packed reports whether each row of the destination starts where the one before it ends.
func (m *move) packed() bool { return m.to.Row == m.rowBytes() }

// sizeIndex indexes the kernel tables by element size.
func (m *move) sizeIndex() int { return bits.TrailingZeros(uint(m.size)) }

// widthIndex indexes them by the widest vector within so many bytes, which are at least a lane.
func (m *move) widthIndex(bytes int) int { return min(bits.Len(uint(bytes/lane))-1, abi.Widths-1) }

func (m *move) run() {
	switch {
	case m.to.Col != m.size:
		m.plain()
	case m.from.Row == 0 && m.packed() && m.repeatRow():
	case m.from.Col == m.size:
		m.copyRows()
	case m.from.Col == 0:
		m.fillRows()
	case m.simd == nil || m.size == lane:
		m.plain()
	case m.rows > 1 && abs(m.from.Row) == m.size:
		m.transpose()
	case m.rowBytes() >= lane:
		m.gather()
	case !m.window():
		m.plain()
	}
}

// repeatRow writes a short row until it makes a run of whole vectors, and then repeats that run.
func (m *move) repeatRow() bool {
	const leastRun = 4 * kernel.VectorBytes
	bytes := m.rowBytes()
	if m.from.Col == m.size && (bytes >= leastRun || bytes >= lane && m.rows < 128) || m.rows < 8 {
		return false
	}
	group := 1
	for group*bytes < leastRun || bytes < kernel.VectorBytes && group*bytes%kernel.VectorBytes != 0 {
		group *= 2
	}
	if m.rows < 3*group {
		return false
	}
	run := Block{m.to.Address, 0, m.size}
	Copy(m.isa, m.size, m.to, m.from, group, m.cols)
	groups := int(uint(m.rows) >> bits.TrailingZeros(uint(group)))
	Copy(m.isa, m.size, Block{m.to.at(group, 0), group * bytes, m.size}, run, groups-1, group*m.cols)
	Copy(m.isa, m.size, Block{m.to.at(groups*group, 0), 0, m.size}, run, 1, (m.rows-groups*group)*m.cols)
	return true
}

func (m *move) copyRows() {
	switch {
	case m.simd == nil:
		m.plainRows()
	case m.rowBytes() > lane/2 || !m.window():
		m.simd.CopyRows(m.to.Address, m.from.Address, m.to.Row, m.from.Row, m.rows, m.rowBytes())
	}
}

func (m *move) fillRows() {
	switch column := m.rows * m.size; {
	case m.simd == nil || m.size == lane:
		m.plainFill()
	case m.cols <= maxPlanes && m.rowBytes() < lane && m.packed() && m.from.Row == m.size && column >= lane:
		m.simd.Spread[m.cols-2][m.widthIndex(column)](m.to.Address, m.from.Address, 0, 0, 1, column, &m.shuffles(m.cols).spread[0][0])
	default:
		m.simd.FillRows[m.sizeIndex()](m.to.Address, m.from.Address, m.to.Row, m.from.Row, m.rows, m.rowBytes())
	}
}

// gather fills rows of at least a lane from a strided source.
func (m *move) gather() {
	bytes, n := m.rowBytes(), m.from.Col>>m.sizeIndex()
	switch {
	case m.from.Col == -m.size:
		lowest := m.from.Address + uintptr(m.size) - lane
		m.simd.Reverse[m.widthIndex(bytes)](m.to.Address, lowest, m.to.Row, m.from.Row, m.rows, bytes, &reversals[m.sizeIndex()][0])
	case 2 <= n && n <= maxPlanes && n*m.size == m.from.Col && m.from.Col <= lane && bytes > 4*lane:
		// The last element's group ends outside the span.
		bytes -= m.size
		m.simd.Pick[n-2][m.widthIndex(bytes)](m.to.Address, m.from.Address, m.to.Row, m.from.Row, m.rows, bytes, &m.shuffles(n).split[0][0])
		m.skip(0, m.cols-1)
		m.plain()
	default:
		m.simd.Gather[m.sizeIndex()](m.to.Address, m.from.Address, m.to.Row, m.from.Row, m.rows, bytes, m.from.Col)
	}
}

func abs(n int) int { return max(n, -n) }
