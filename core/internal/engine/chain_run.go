package engine

import (
	"unsafe"

	"ndops/native/jit"
	"ndops/native/kernel"
	"ndops/native/kernel/move"
	"ndops/native/memory"
	"ndops/native/vec/loop"
)

// After a chain has met a hard argument, the kernels take pieceLength elements.
const (
	pieceLength = 64
	pieceBytes  = widestElement * pieceLength
)

// widestElement is the size of a complex128.
const widestElement = 16

// A chainer is a worker's room for running chains.
type chainer struct {
	chainArgs      *loop.ChainArgs
	spills, pieces uintptr
}

// carve takes the room from scratch space, and returns the rest.
func (c *chainer) carve(p *Program, scratch []byte) []byte {
	if len(p.chains) > 0 {
		args, rest := memory.Slice[loop.ChainArgs](scratch, 1)
		c.chainArgs, c.spills = &args[0], uintptr(unsafe.Pointer(&rest[0]))
		c.pieces, c.chainArgs.LaneStep = c.spills+uintptr(p.spillBytes), 1
	}
	return scratch[p.chainBytes():]
}

// runChain computes a chain's nodes on so many rows and columns of the current block, from the given ones on.
// Its sinks, if any, go to the state of the evaluator's arguments.
func (e *evaluator) runChain(number int16, row, col, rows, cols int) {
	c, a := &e.chains[number-1], e.chainArgs
	if c.loop == nil {
		return
	}
	oneRun := e.width == 0 && (!c.folds || a.LaneStep == 0)
	for _, s := range c.streams {
		v := &e.views[s.value]
		if s.kind == jit.Write {
			v.Block = e.home(&e.nodes[s.value])
		}
		oneRun = oneRun && v.Row == cols*v.Col
	}
	if a.State = e.args.State; oneRun {
		rows, cols = 1, rows*cols
	}
	for done, along := 0, 0; done < rows; {
		a.Rows, a.N = either(along == 0, rows-done, 1), cols-along
		for i, s := range c.streams {
			v := &e.views[s.value]
			a.Data[i], a.Step[i] = v.at(row+done, col+along), uintptr(v.Row)
			if s.kind == jit.Prefetch {
				a.Data[i] += uintptr(e.aheadOfChain(s.value, rows, cols))
			}
		}
		if c.loop.Run(e.spills, a) {
			done, along = done+a.Rows, 0
			continue
		}
		done, along = done+a.Row, along+a.Column
		length := min(pieceLength, cols-along)
		e.runPiece(number, row+done, col+along, length)
		if along += length; along == cols {
			done, along = done+1, 0
		}
	}
}

// at is the address of an element.
func (v *view) at(row, col int) uintptr { return v.Address + uintptr(row*v.Row+col*v.Col) }

// runPiece does a chain's work on a few elements of a row with the kernels, which know what to do with hard arguments.
func (e *evaluator) runPiece(number int16, row, col, length int) {
	c, a := &e.chains[number-1], *e.args
	defer func() { *e.args = a }() // a fold may be under way
	piece := func(v Value) move.Block {
		return move.Block{Address: e.pieces + uintptr((kernel.MaxData+int(v)-c.first)*pieceBytes), Col: e.nodes[v].dtype.Size()}
	}
	inView := func(v Value) move.Block { return move.Block{Address: e.views[v].at(row, col), Col: e.views[v].Col} }
	for i := c.first; i < c.end; i++ {
		n := &e.nodes[i]
		if n.chain != number {
			continue
		}
		for k, arg := range n.args[:n.arity] {
			from := piece(arg)
			if e.nodes[arg].chain != number {
				from.Address = e.pieces + uintptr(k*pieceBytes)
				move.Copy(e.isa, from.Col, from, inView(arg), 1, length)
			}
			e.args.Data[k], e.args.Step[k] = from.Address, from.Col
		}
		to := piece(Value(i))
		e.args.N, e.args.Data[n.arity], e.args.Step[n.arity] = length, to.Address, to.Col
		n.kernel.Run(e.isa, e.args)
	}
	for _, s := range c.streams {
		if s.kind == jit.Write {
			move.Copy(e.isa, e.nodes[s.value].dtype.Size(), inView(s.value), piece(s.value), 1, length)
		}
	}
}
