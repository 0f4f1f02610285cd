package engine

import (
	"unsafe"

	"ndops/native/kernel"
	"ndops/native/kernel/generated/array"
	"ndops/native/op"
	"ndops/native/tape"
)

// This file writes what direct.go has just done on a tape. The tape's scratch space stands for Program.constants.

const (
	// slowWork is the cost, in additions, from which a tape takes microseconds.
	slowWork = 32 << 10
	// longestWork keeps a tape, which neither prefetches nor can be interrupted, to arrays that fit in cache.
	longestWork = 256 << 10
	// A tape gathers without SIMD. For more rows, or more single elements, entering Go costs less.
	mostRowsGathered, mostGathered = 128, 512
)

var _ [tape.ScratchBytes - unsafe.Sizeof(Program{}.constants)]struct{}

// Tape makes the program write t, unless that is nil, if it runs directly. The program must be all that its call does.
func (p *Program) Tape(t *tape.Tape) { p.tape = t }

// tapesWhole reports whether a map that is too long to run directly should do so for its tape: no worker would help.
func (p *Program) tapesWhole(elements int) bool {
	return p.tape != nil && p.work(elements) <= longestWork && p.workers(p.work(elements), p.mappedTADs) == 1
}

// tapeInspection makes the tape depend on the value of a load of one element.
func (p *Program) tapeInspection(n *node) {
	if p.tape != nil && n.kind == loadNode {
		p.inspectedLoads |= 1 << n.operand
	}
}

// startTape reports whether the first operands are those of the call that is recorded.
func (p *Program) startTape(operands, elements int) bool {
	t := p.tape
	if t.Operands != operands || t.ISA != int(p.call.ISA) {
		return false
	}
	for i := range operands {
		if t.Addresses[i] != uintptr(p.operands[i].Data) {
			return false
		}
	}
	for i := range operands {
		if t.Bytes[i] = p.operands[i].Len() * p.operands[i].DType.Size(); p.inspectedLoads&(1<<i) != 0 {
			a := kernel.Args{N: t.Bytes[i]}
			copy(slice[byte](uintptr(unsafe.Pointer(&a.Scalars)), a.N), slice[byte](t.Addresses[i], a.N))
			t.Add(tape.Expect, &a, tape.Operand(i))
		}
	}
	if elements <= directLimit {
		t.HeedsThreads = 0
	}
	if p.work(elements) >= slowWork {
		t.Slow = 1
	}
	return true
}

func (p *Program) inScratch(address uintptr) tape.Place {
	return tape.InScratch(int(address - uintptr(unsafe.Pointer(&p.constants))))
}

// tapeMap reports whether it could write all the steps.
func (p *Program) tapeMap(sources []source, elements int) bool {
	t, ok := p.tape, true
	var places [directNodes]tape.Place
	for i := 0; ok && i < len(sources); i++ {
		n, s := &p.nodes[i], &sources[i]
		switch places[i] = p.inScratch(s.address); {
		case s.gather:
			ok = p.tapeGather(int(n.operand), places[i], elements)
		case s.repeat:
			ok = t.Add(tape.Repeat, &kernel.Args{N: n.dtype.Size()}, tape.Operand(int(n.operand)), places[i])
		case n.kind == loadNode:
			places[i] = tape.Operand(int(n.operand))
		case n.kind == constantNode:
			ok = t.Add(tape.Fill, &kernel.Args{Scalars: p.constants[i]}, places[i], places[i])
		default:
			kind, a := tape.Run, kernel.Args{N: elements}
			if i == len(sources)-1 {
				if places[i] = tape.Operand(len(p.operands) - 1); elements*int(s.step) >= longRun {
					kind = tape.RunLong
				}
			}
			var data [kernel.MaxData]tape.Place
			for j, arg := range n.args[:n.arity] {
				data[j], a.Step[j] = places[arg], int(sources[arg].step)
			}
			data[n.arity], a.Step[n.arity] = places[i], int(s.step)
			ok = n.computes() && t.Call(kind, n.kernel, &a, data[:n.arity+1]...)
		}
	}
	return ok
}

func (p *Program) tapeGather(operand int, place tape.Place, elements int) bool {
	in, out := &p.operands[operand], &p.operands[len(p.operands)-1]
	size, cols := in.DType.Size(), out.Shape[len(out.Shape)-1]
	from, to := in.matrix(0, size), out.matrix(0, size)
	inRuns := from.Col == size && to.Col == size
	a := kernel.Args{N: cols, Rows: elements / cols, Lane: size, Step: [kernel.MaxData]int{from.Row, to.Row, from.Col, to.Col}}
	return a.Rows <= mostRowsGathered && (inRuns || elements <= mostGathered) && p.tape.Add(tape.Gather, &a, tape.Operand(operand), place)
}

// tapeFold reports whether it could write all the steps.
func (f *folder) tapeFold() bool {
	t, r, ok := f.tape, f.reducer, f.startTape(f.firstResult+1, f.tadLength)
	t.HeedsThreads = 0 // one leaf is one task
	var inputs [kernel.MaxData]tape.Place
	for i, root := range f.roots {
		inputs[i] = tape.Operand(int(f.nodes[root].operand))
	}
	state := int(f.spare() - uintptr(unsafe.Pointer(&f.constants)))
	a := kernel.Args{N: 1, Rows: 1, State: kernel.State(state)}
	copy(a.Scalars[:], f.scalars[:])
	op.SetCount(&a, f.tadLength)
	whole := a
	whole.N = f.tadLength
	for i := range r.Passes {
		ok = ok && t.Call(tape.Run, &r.Passes[i].Start, &a) && t.Call(tape.Run, &r.Passes[i].Inner, &whole, inputs[:len(f.roots)]...)
	}
	if r.Seal != nil {
		ok = ok && t.Call(tape.Run, r.Seal, &a)
	}
	if r.Retry != nil {
		ok = ok && t.Add(tape.Expect, &kernel.Args{N: 1}, tape.InScratch(state+(len(r.Slots)-1)*kernel.SlotBytes))
	}
	to, from, out := f.operands[f.firstResult].DType, r.Results[0], tape.Operand(f.firstResult)
	if to == from {
		return ok && t.Call(tape.Run, &r.Finish, &a, out)
	}
	cast := kernel.Args{N: 1, Step: [kernel.MaxData]int{from.Size(), to.Size()}}
	return ok && t.Call(tape.Run, &r.Finish, &a, tape.InScratch(0)) && t.Call(tape.Run, &array.Casts[from][to], &cast, tape.InScratch(0), out)
}
