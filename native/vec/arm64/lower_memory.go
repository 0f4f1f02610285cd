package arm64

import (
	"ndops/native/vec/ir"
	"ndops/native/vec/machine"
)

func (l *lowering) memory(n *ir.Node) operand {
	switch n.Op {
	case ir.Field, ir.Load:
		bytes := max(n.Count, 1) * n.Type.Size()
		if bytes == n.Bytes() || l.multipliers[n] {
			return l.Move(l.Address(n, bytes), l.newVector())
		}
		return l.vector(on("ld1r", bytes), l.Address(n, bytes))
	case ir.LoadInto:
		return l.loadLane(l.Value(n.Args[0]), int(n.Number)/n.Count, l.Address(n, n.Count*n.Type.Size()))
	case ir.Store:
		return l.storeLane(l.Value(n.Args[0]), int(n.Number)/n.Count, l.Address(n, n.Count*n.Args[0].Type.Size()))
	case ir.FirstLanes:
		// Each byte of the constant holds the index of its lane, and is compared with the count.
		indices := make([]byte, vectorBytes)
		for i := range indices {
			indices[i] = byte(i / n.Type.Size())
		}
		return l.vector("cmhi.b", l.vector("dup.b", l.Value(n.Args[0])), l.held(constant(string(indices))))
	case ir.LoadWhere:
		return l.loadWhere(n)
	case ir.StoreWhere:
		return l.storeWhere(n)
	case ir.Gather:
		return l.gather(n, l.Value(n.At.Base))
	case ir.Lookup:
		return l.lookup(n)
	case ir.Prefetch:
		l.Emit(machine.Instruction{Op: "prfm", Operands: []operand{l.Address(n, 8), number(2 * (n.Number - 1))}})
		return operand{}
	}
	panic(unsupported(n))
}

// loadLane replaces a lane that is as wide as the place in memory.
func (l *lowering) loadLane(v operand, lane int, from operand) operand {
	return l.update(on("ld1", from.Bytes), from, number(lane), v)
}

func (l *lowering) storeLane(v operand, lane int, to operand) operand {
	if lane == 0 {
		return l.Move(v, to)
	}
	return l.emit(on("st1", to.Bytes), 0, v, number(lane), to)
}

// NEON has no masked loads or stores, so these take one lane at a time.

// eachChosen emits body for each lane of a mask, and skips it where the mask does not hold.
func (l *lowering) eachChosen(mask, n *ir.Node, body func(lane int, place operand)) {
	x, place := l.Value(mask), l.Address(n, mask.Type.Size())
	for lane := range mask.Lanes {
		skip := l.NewLabel()
		l.jumpIf("EQ", skip, l.scalar(on("umov", place.Bytes), x, number(lane)), number(0))
		body(lane, place)
		l.Place(skip)
		place.Number += place.Bytes
	}
}

// whileBelow emits a loop that runs body while a < b.
func (l *lowering) whileBelow(a, b operand, body func()) {
	again, done := l.NewLabel(), l.NewLabel()
	l.Place(again)
	l.jumpIf("GE", done, a, b)
	body()
	l.Jump(again)
	l.Place(done)
}

// span gives the address of a node, and the one after so many of its lanes.
func (l *lowering) span(n, count *ir.Node, size int) (first, end operand) {
	first = l.scalar("address", l.Address(n, size))
	return first, l.scalar("address", operand{Kind: machine.Memory, Reg: first.Reg, Index: l.Value(count).Reg, Scale: size})
}

func at(address operand, bytes int) operand {
	return operand{Kind: machine.Memory, Reg: address.Reg, Bytes: bytes}
}

func (l *lowering) loadWhere(n *ir.Node) operand {
	v, size := l.Move(splat(ir.U8, 0), l.newVector()), n.Type.Size()
	if len(n.Args) == 1 {
		l.eachChosen(n.Args[0], n, func(lane int, place operand) { l.Move(l.loadLane(v, lane, place), v) })
		return v
	}
	// The last element comes first, and each moves those before it up by a lane.
	first, end := l.span(n, n.Args[1], size)
	l.whileBelow(first, end, func() {
		l.Move(l.scalar("add", end, number(-size)), end)
		l.Move(l.loadLane(l.vector("ext.b", v, v, number(vectorBytes-size)), 0, at(end, size)), v)
	})
	return v
}

func (l *lowering) storeWhere(n *ir.Node) operand {
	v, size := l.Own(n.Args[0]), n.Args[0].Type.Size()
	if len(n.Args) == 2 {
		l.eachChosen(n.Args[1], n, func(lane int, place operand) { l.storeLane(v, lane, place) })
		return operand{}
	}
	next, end := l.span(n, n.Args[2], size)
	l.whileBelow(next, end, func() {
		l.Move(v, at(next, size))
		l.Move(l.vector("ext.b", v, v, number(size)), v)
		l.Move(l.scalar("add", next, number(size)), next)
	})
	return operand{}
}

// gather reads the lanes that a node's argument numbers from base.
func (l *lowering) gather(n *ir.Node, base operand) (v operand) {
	indices, size := l.Value(n.Args[0]), n.Type.Size()
	for lane := range n.Lanes {
		index := l.scalar(on(either(size == 4, "smov", "umov"), size), indices, number(lane))
		from := operand{Kind: machine.Memory, Reg: base.Reg, Index: index.Reg, Scale: size, Bytes: size}
		if lane == 0 {
			v = l.Move(from, l.newVector())
		} else {
			v = l.loadLane(v, lane, from)
		}
	}
	return v
}

func (l *lowering) lookup(n *ir.Node) operand {
	if len(n.Data) > 2*vectorBytes {
		return l.gather(n, l.Fixed(n.Data, func() operand { return l.scalar("adr", constant(n.Data)) }))
	}
	indices := l.byteIndices(l.Value(n.Args[0]), n.Type.Size())
	v := l.vector("tbl.b", l.held(constant(n.Data[:min(len(n.Data), vectorBytes)])), indices)
	if len(n.Data) <= vectorBytes {
		return v
	}
	return l.update("tbx.b", l.held(constant(n.Data[vectorBytes:])), l.vector("sub.b", indices, l.held(splat(ir.U8, vectorBytes))), v)
}
