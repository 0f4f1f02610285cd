package engine

import (
	"math"

	"ndops/native/kernel"
	"ndops/native/op"
	"ndops/native/status"
)

// A reduction is one use of a reducer within a program.
type reduction struct {
	op        *op.Info
	reducer   *op.Reducer
	signature Signature
	roots     []Value // what the reducer reads
	rootSpace [kernel.MaxData]Value
	scalars   [MaxParams]uint64
	slot      int // the first that it has, in a state that several share
}

// prepare chooses the reducer and converts its inputs. out, unless 0, is the type that gets its results.
// It reports whether all is well.
func (r *reduction) prepare(p *Program, o *Op, inputs []Value, out op.DType) bool {
	if len(inputs) > kernel.MaxData {
		p.failf(status.Value, "a reduction reads at most %d arrays, not %d", kernel.MaxData, len(inputs))
		return false
	}
	r.roots, r.slot = append(r.rootSpace[:0], inputs...), 0
	if o.Is(tests) {
		r.roots[0] = p.test(o, r.roots[0])
	}
	converted := false
	if o.Is(op.Accumulates) {
		r.roots[0], converted = p.accumulated(o, r.roots[0], out)
	}
	s, ok := p.resolve(o, r.roots)
	if !ok || p.checkShape() != nil {
		return false
	}
	if out != 0 && !converted {
		p.checkCast(out, s.Result)
	}
	if o.Reducers[s.Common] != nil {
		s.Compute = s.Common
	}
	for i, v := range r.roots {
		if s.Compute != op.Bool || p.DType(v).Size() != 1 { // kernels take any byte but 0 as true
			r.roots[i] = p.Cast(v, s.Compute)
		}
	}
	r.op, r.signature, r.reducer = o.Info, s, o.Reducers[s.Compute]
	for i, param := range o.params[:len(o.Params)] {
		r.scalars[i] = math.Float64bits(param.Float())
	}
	p.cost += o.Cost
	return p.err == nil
}

// readsOnce reports whether the first pass is all that the reducer needs of its roots, so that a chain can do the whole.
func (r *reduction) readsOnce() bool {
	return len(r.reducer.Passes) == 1 && r.reducer.Retry == nil && r.reducer.Apply == nil && !r.reducer.Indexed
}

func (r *reduction) sink() sink { return sink{r.op, r.signature.Compute, r.slot, r.roots} }

// within is the reduction's part of a shared state.
func (r *reduction) within(state kernel.State) kernel.State {
	return kernel.State(state.At(r.slot, 0))
}

// runPasses makes the state of one leaf of count elements, which fold takes in for each pass. So many passes are done.
func (r *reduction) runPasses(isa kernel.ISA, a *kernel.Args, state kernel.State, lanes, count, done int, fold func(pass *op.Pass, index int)) {
	a.State = state
	op.SetCount(a, count)
	for reducer := r.reducer; reducer != nil; reducer, done = reducer.Next(state, lanes), 0 {
		for i := done; i < len(reducer.Passes); i++ {
			a.N = lanes
			reducer.Passes[i].Start.Run(isa, a)
			fold(&reducer.Passes[i], i)
		}
		if a.N = lanes; reducer.Seal != nil {
			reducer.Seal.Run(isa, a)
		}
	}
}

// rowsPerLeaf is the longest chain of additions across runs.
func (r *reduction) rowsPerLeaf() int {
	if op.Real(r.signature.Compute).Size() >= 8 {
		return leafRows / 4 // no wider type absorbs the rounding
	}
	return leafRows / len(r.reducer.Passes)
}

// CanShare reports whether a reduction, or a transform along axes, may share a pass with others for inputs of a type.
func (o *Op) CanShare(compute op.DType) bool {
	r := o.Reducers[compute]
	return r != nil && !r.Indexed && !o.Is(op.NeedsNumbers|op.RawState) && op.KindOf(compute) != op.KindComplex
}
