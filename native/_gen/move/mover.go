package main

import (
	"cmp"
	"math/bits"

	"ndops/native/vec"
)

// A mover is a kernel whose lanes are bytes, with the parameters that all have.
type mover struct {
	*vec.Graph
	to, from                          vec.WordVar
	toStride, fromStride, rows, bytes vec.Word
}

func newMover(g *vec.Graph) *mover {
	return &mover{
		g, g.Param("to", "uintptr").Var(), g.Param("from", "uintptr").Var(),
		g.Param("toStride", "int"), g.Param("fromStride", "int"), g.Param("rows", "int"), g.Param("bytes", "int"),
	}
}

func unsigned(size int) vec.Type { return vec.Type{Kind: vec.Uint, Bits: 8 * size} }

// loadBlocks fills each block of a vector from its own address.
func (m *mover) loadBlocks(address func(block int) vec.Address) vec.Value {
	v := m.LoadRepeated(vec.U8, block, address(0))
	for b := 1; b < m.Lanes/block; b++ {
		v = v.LoadInto(b*block, block, address(b))
	}
	return v
}

// ahead is how far a kernel prefetches along a stream. The processor's own prefetcher stops at each page.
const ahead = 2048

// prefetch asks for the bytes that a pointer will cover once it has moved on, downwards if they are negative.
// A prefetch never faults, so it may leave the array.
func (m *mover) prefetch(pointer vec.WordVar, bytes int) {
	sign := cmp.Compare(bytes, 0)
	for line := 0; line < sign*bytes; line += vec.CacheLine {
		m.Prefetch(pointer.At(sign * (ahead + line)))
	}
}

// eachRow runs body, and steps to the next row, rows times.
func (m *mover) eachRow(body func()) {
	m.Times(m.rows, func() {
		body()
		m.to.Advance(m.toStride)
		m.from.Advance(m.fromStride)
	})
}

// A cursor is a pointer that a loop moves, by a stride for every `per` of its units. The stride is a Word or an int.
type cursor struct {
	pointer vec.WordVar
	stride  any
	per     int
}

// tiles runs body over total units, step at a time. The last tile steps back to end with the total;
// a total below step gets one tile.
func (m *mover) tiles(total vec.Word, step int, cursors []cursor, body func()) {
	distance := func(c cursor, units any) vec.Word {
		return m.Word(c.stride).Mul(m.Word(units).Shr(bits.TrailingZeros(uint(c.per))))
	}
	var steps []vec.Word
	for _, c := range cursors {
		steps = append(steps, m.Word(c.stride).Mul(step/c.per))
	}
	left := total.Sub(step).Var() // beyond the present tile
	m.Loop(func(exit vec.Exit) {
		body()
		left.Advance(-step)
		m.Rarely(left.Less(0), func() {
			exit.If(left.LessEqual(-step))
			for _, c := range cursors { // left is now minus the overlap
				c.pointer.Advance(distance(c, left))
			}
			left.Set(0)
		}, nil)
		for i, c := range cursors {
			c.pointer.Advance(steps[i])
		}
	})
}
