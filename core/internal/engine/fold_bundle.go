package engine

import (
	"errors"

	"ndops/native/kernel"
	"ndops/native/op"
	"ndops/tad"
)

// ErrApart says that some reductions cannot share a pass after all. Nothing has been written.
var ErrApart = errors.New("the reductions need passes of their own")

// MaxShared bounds the reductions of one pass.
const MaxShared = kernel.MaxData

// A Member is one of several reductions that share a pass. Its op CanShare, and has one result.
type Member struct {
	Op     *Op
	Inputs [3]Value // as many as the op takes
	Out    Array
}

// A bundle is several reductions that the fold driver takes for one. Their slots, roots and results lie side by side.
type bundle struct {
	op.Reducer
	members []reduction
	isa     kernel.ISA

	memberSpace [MaxShared]reduction
	passes      []op.Pass // their kernels stay from call to call
}

// bundled stands for the op of a bundle, which has no traits.
var bundled = op.Info{Name: "reductions"}

// CanBundle reports whether a reduction that CanShare may be a Member.
func (o *Op) CanBundle(compute op.DType) bool {
	return o.Reducers[compute].Retry == nil && o.Reducers[compute].Apply == nil
}

// ReduceAll is Reduce for several reductions along the same axes of a shape that is not empty, in one pass.
func (p *Program) ReduceAll(members []Member, axes tad.Axes) error {
	f, b := &p.folder, &p.bundle
	f.Program, f.roots, f.sinks, p.driver = p, f.rootSpace[:0], f.sinks[:0], "fold"
	b.reset(p.call.ISA)
	for i, given := range members {
		m := &b.memberSpace[i]
		if !m.prepare(p, given.Op, given.Inputs[:given.Op.Family.Inputs()], given.Out.DType) {
			return p.err
		}
		if len(f.roots)+len(m.roots) > kernel.MaxData {
			return ErrApart
		}
		if i == 0 || m.signature.Compute.Size() > f.signature.Compute.Size() {
			f.signature = m.signature
		}
		b.add(m)
		f.roots, f.sinks = append(f.roots, m.roots...), append(f.sinks, m.sink())
	}
	f.op, f.reducer, f.sources, f.tadLength, f.firstResult = &bundled, &b.Reducer, len(p.nodes), p.elementsAlong(axes), len(p.operands)
	for _, given := range members {
		p.addOperand(Array{given.Out.Data, given.Out.DType, p.Spread("z", given.Out.Layout, ^axes)}, virtual, 0)
	}
	if err := f.plan(axes); err != nil {
		return err
	}
	return f.run()
}

func (b *bundle) reset(isa kernel.ISA) {
	if b.Seal == nil {
		seal := b.kernel(func(r *op.Reducer) *kernel.Kernel { return r.Seal }, ownsNoData)
		b.Seal, b.Merge = &seal, b.kernel(func(r *op.Reducer) *kernel.Kernel { return &r.Merge }, ownsNoData)
		b.Finish = b.kernel(func(r *op.Reducer) *kernel.Kernel { return &r.Finish }, func(*reduction) int { return 1 })
	}
	b.isa, b.members, b.Slots, b.Results, b.Passes = isa, b.memberSpace[:0], b.Slots[:0], b.Results[:0], nil
}

func ownsNoData(*reduction) int  { return 0 }
func ownsRoots(m *reduction) int { return len(m.roots) }

// add takes in the next of memberSpace.
func (b *bundle) add(m *reduction) {
	m.slot, b.members = len(b.Slots), b.members[:len(b.members)+1]
	b.Slots, b.Results = append(b.Slots, m.reducer.Slots...), append(b.Results, m.reducer.Results...)
	for len(b.passes) < len(m.reducer.Passes) {
		index := len(b.passes)
		ofPass := func(pick func(*op.Pass) *kernel.Kernel, data func(*reduction) int) kernel.Kernel {
			return b.kernel(func(r *op.Reducer) *kernel.Kernel {
				if index >= len(r.Passes) {
					return nil
				}
				return pick(&r.Passes[index])
			}, data)
		}
		b.passes = append(b.passes, op.Pass{
			Start: ofPass(func(p *op.Pass) *kernel.Kernel { return &p.Start }, ownsNoData),
			Inner: ofPass(func(p *op.Pass) *kernel.Kernel { return &p.Inner }, ownsRoots),
			Outer: ofPass(func(p *op.Pass) *kernel.Kernel { return &p.Outer }, ownsRoots),
		})
	}
	b.Passes = b.passes[:max(len(b.Passes), len(m.reducer.Passes))]
}

// kernel runs a kernel of each member that has one, on that member's slots and on the entries of Data that it owns.
func (b *bundle) kernel(pick func(*op.Reducer) *kernel.Kernel, owned func(*reduction) int) (all kernel.Kernel) {
	each := func(a *kernel.Args) {
		state, other, data, step, first := a.State, a.Other, a.Data, a.Step, 0
		for i := range b.members {
			m := &b.members[i]
			for k := range owned(m) {
				a.Data[k], a.Step[k] = data[first], step[first]
				first++
			}
			if k := pick(m.reducer); k != nil {
				a.State, a.Other = m.within(state), m.within(other)
				copy(a.Scalars[:], m.scalars[:])
				k.Run(b.isa, a)
			}
		}
		a.State, a.Other, a.Data, a.Step = state, other, data, step
	}
	for isa := range all {
		all[isa] = each
	}
	return all
}
