package move

import (
	"unsafe"

	"ndops/native/kernel"
)

// The loops here serve where vectors cannot, and an instruction set that has none.

func (m *move) plain() { m.plainPart(m.rows, m.cols) }

// plainPart copies the leading rows and columns, element by element.
func (m *move) plainPart(rows, cols int) {
	// A short row makes a poor inner loop. Strips keep the other axis in cache while it takes that place.
	const short, strip = 8, 128
	if cols >= short || rows <= cols {
		elementsOf(m.size, m.to, m.from, rows, cols)
		return
	}
	for r := 0; r < rows; r += strip {
		to, from := Block{m.to.at(r, 0), m.to.Col, m.to.Row}, Block{m.from.at(r, 0), m.from.Col, m.from.Row}
		elementsOf(m.size, to, from, cols, min(strip, rows-r))
	}
}

func elementsOf(size int, to, from Block, rows, cols int) {
	switch size {
	case 1:
		elements[[1]byte](to, from, rows, cols)
	case 2:
		elements[[2]byte](to, from, rows, cols)
	case 4:
		elements[[4]byte](to, from, rows, cols)
	case 8:
		elements[[8]byte](to, from, rows, cols)
	default:
		elements[[16]byte](to, from, rows, cols)
	}
}

func elements[T any](to, from Block, rows, cols int) {
	toStep, fromStep := uintptr(to.Col), uintptr(from.Col)
	for ; rows > 0; rows-- {
		t, f, left := to.Address, from.Address, cols
		for ; left >= 4; left -= 4 {
			*pointer[T](t) = *pointer[T](f)
			*pointer[T](t + toStep) = *pointer[T](f + fromStep)
			t, f = t+2*toStep, f+2*fromStep
			*pointer[T](t) = *pointer[T](f)
			*pointer[T](t + toStep) = *pointer[T](f + fromStep)
			t, f = t+2*toStep, f+2*fromStep
		}
		for ; left > 0; left-- {
			*pointer[T](t) = *pointer[T](f)
			t, f = t+toStep, f+fromStep
		}
		to.Address, from.Address = to.Address+uintptr(to.Row), from.Address+uintptr(from.Row)
	}
}

func pointer[T any](address uintptr) *T { return (*T)(kernel.Pointer(address)) }

func copyBytes(to, from uintptr, n int) {
	copy(unsafe.Slice(pointer[byte](to), n), unsafe.Slice(pointer[byte](from), n))
}

// plainRows copies contiguous rows. A short one is a wide element, or two that overlap.
func (m *move) plainRows() {
	bytes := m.rowBytes()
	if bytes >= 2*lane {
		for r := range m.rows {
			copyBytes(m.to.at(r, 0), m.from.at(r, 0), bytes)
		}
		return
	}
	for 2*m.size <= bytes {
		m.size *= 2
	}
	m.cols, m.to.Col, m.from.Col = 2, bytes-m.size, bytes-m.size
	if bytes == m.size {
		m.cols = 1
	}
	m.plain()
}

// plainFill repeats an element along each row, a word at a time where the rows hold several.
func (m *move) plainFill() {
	const word = 8
	bytes := m.rowBytes()
	if m.size >= word || bytes < 2*word {
		m.plain()
		return
	}
	for r := range m.rows {
		var value uint64
		switch from := m.from.at(r, 0); m.size {
		case 1:
			value = uint64(*pointer[uint8](from)) * 0x0101010101010101
		case 2:
			value = uint64(*pointer[uint16](from)) * 0x0001000100010001
		default:
			value = uint64(*pointer[uint32](from)) * 0x0000000100000001
		}
		to := m.to.at(r, 0)
		last := to + uintptr(bytes-word)
		for ; to < last; to += word {
			*pointer[uint64](to) = value
		}
		*pointer[uint64](last) = value
	}
}
