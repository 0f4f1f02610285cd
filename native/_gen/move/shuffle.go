package main

import (
	"ndops/native/kernel"
	"ndops/native/vec"
)

// masks returns a function that gives each mask of the last parameter. They stay in registers if there are enough.
func (m *mover) masks(count int) func(i int) vec.Value {
	table := m.Param("masks", "*byte")
	load := func(i int) vec.Value { return m.Load(vec.U8, table.At(i*kernel.VectorBytes)) }
	if count > m.Target.Registers*5/8 {
		return load
	}
	held := make([]vec.Value, count)
	for i := range held {
		held[i] = load(i)
	}
	return func(i int) vec.Value { return held[i] }
}

// combine makes one output. It takes from each input the bytes that a mask names.
func combine(inputs []vec.Value, mask func(int) vec.Value, output int) vec.Value {
	result := inputs[0].ShuffleBytes(mask(output * len(inputs)))
	for i := 1; i < len(inputs); i++ {
		result = result.Or(inputs[i].ShuffleBytes(mask(output*len(inputs) + i)))
	}
	return result
}

// deal makes one block of each plane from n blocks of the source. With n = −1 it reads backwards.
func (m *mover) deal(mask func(int) vec.Value, n, planes int) {
	to, from := m.to.Var(), m.from.Var()
	places := vec.Rows(to.Word, m.toStride, planes)
	m.tiles(m.bytes, m.Lanes, []cursor{{to, 1, 1}, {from, n, 1}}, func() {
		m.prefetch(from, n*m.Lanes)
		inputs := make([]vec.Value, max(n, 1))
		for i := range inputs {
			inputs[i] = m.loadBlocks(func(b int) vec.Address { return from.At(block * (b*n + i)) })
		}
		for p, place := range places {
			combine(inputs, mask, p).Store(place)
		}
	})
}

// dealRows deals one plane for each row.
func (m *mover) dealRows(n int) {
	mask := m.masks(max(n, 1))
	m.eachRow(func() { m.deal(mask, n, 1) })
}

// merge makes n blocks of the result from one block of each plane.
func (m *mover) merge(n, planes int) {
	mask, places := m.masks(n*planes), vec.Rows(m.from.Word, m.fromStride, planes)
	m.tiles(m.bytes, m.Lanes, []cursor{{m.to, n, 1}, {m.from, 1, 1}}, func() {
		m.prefetch(m.to, n*m.Lanes)
		var inputs, outputs []vec.Value
		for _, place := range places {
			inputs = append(inputs, m.Load(vec.U8, place))
		}
		for i := range n {
			outputs = append(outputs, combine(inputs, mask, i))
		}
		for i := range n * m.Lanes / block { // in order of address, since stores to one cache line pair up
			outputs[i%n].StoreLanes(i/n*block, block, m.to.At(block*i))
		}
	})
}

func (m *mover) window() {
	half := func(name string) vec.Value { return m.WithLanes(1).Splat(vec.U64, m.Param(name, "uint64")) }
	mask, later := half("low").Join(half("high")).View(vec.U8), m.fromStride.Mul(ahead/block)
	m.eachRow(func() {
		m.Prefetch(m.from.Index(later, 1))
		m.Load(vec.U8, m.from.At(0)).ShuffleBytes(mask).Store(m.to.At(0))
	})
}
