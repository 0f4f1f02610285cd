package main

import (
	"ndops/native/catalogue"
	"ndops/native/op"
	"ndops/native/vec"
)

// A record is the state of one label, as a kernel sees it.
type record struct {
	*vec.Graph
	layout
	args           vec.Arguments
	address, index vec.Word
}

func (r record) count() vec.Value       { return r.Load(vec.F64, r.address.At(0)) }
func (r record) loss(i int) vec.Address { return r.address.At(8 * (r.counts + i)) }
func (r record) slot(i int) vec.Address { return r.loss(r.losses + i) }

func (r record) state(slots []vec.Type) (state []vec.Value) {
	for slot, lane := range slots {
		state = append(state, r.Load(lane, r.slot(slot)))
	}
	return state
}

// compute runs a formula of the catalogue, with the record's own count as the length of its leaf.
func (r record) compute(f *vec.Formula, element vec.Address) []vec.Value {
	return r.Inline(f, vec.Instance{Source: func(p vec.Port) vec.Value {
		switch {
		case p.Role == vec.Data:
			return r.Load(p.Type, element)
		case p.Role == vec.State:
			return r.Load(p.Type, r.slot(p.Index))
		case p.Index == op.CountScalar:
			return r.count()
		case p.Index == op.ShareScalar:
			return r.Const(vec.F64, 1).Div(r.count())
		}
		return r.args.Lanes(r.Graph, p.Type, "Params", p.Index)
	}})[0]
}

// update runs a formula that sets slots, and returns its last result.
func (r record) update(formula func(*vec.Graph)) (last vec.Value) {
	f := vec.Record(r.Target, formula)
	for i, v := range r.compute(f, vec.Address{}) {
		v.Store(r.slot(f.Results[i].Index))
		last = v
	}
	return last
}

func (r record) start(pass *catalogue.Pass, first bool) {
	if first && r.counts > 0 {
		r.Const(vec.F64, 0).Store(r.address.At(0))
	}
	for i := range sumsOf(pass) {
		r.Const(vec.F64, 0).Store(r.loss(i))
	}
	r.update(starting(pass))
}

// accumulate adds a term to a sum, and keeps what that rounds off. One label may get any number of terms in a row,
// so nothing else would bound the error. Unlike in Kahan's form, the sum itself stays plain, and may be infinite.
func (r record) accumulate(slot, loss int, term vec.Value) vec.Value {
	before := r.Load(vec.F64, r.slot(slot))
	after := before.Add(term)
	r.Load(vec.F64, r.loss(loss)).Add(term.Sub(after.Sub(before))).Store(r.loss(loss))
	return after
}

// settle gives the sums of a pass, which may be nil, what they have lost.
func (r record) settle(pass *catalogue.Pass) {
	for i := range sumsOf(pass) {
		sum, loss := r.Load(vec.F64, r.slot(pass.FirstSlot+i)), r.Load(vec.F64, r.loss(i))
		loss.IsFinite().Select(sum.Add(loss), sum).Store(r.slot(pass.FirstSlot + i))
	}
}

func (r record) seal(try *catalogue.Reduction) {
	if try.Seal == nil {
		return
	}
	if doubt := r.update(try.Seal); try.Retry != nil {
		r.If(doubt.NotEqual(0).And(r.count().Greater(0)).Any(), func() { r.Word(1).Store(vec.I64, r.args.At("Flag")) })
	}
}
