package main

import (
	"ndops/native/catalogue"
	"ndops/native/op"
	"ndops/native/vec"
)

// A layout places a reduction's state in a record of 8-byte words: what the sums of the present pass have lost
// to rounding, and then the slots from firstSlot up to endSlot.
type layout struct {
	losses, firstSlot, endSlot int
	// counts says that some formula asks for the length of its leaf. The first pass then counts each record's elements,
	// in the slot before its own, which may be −1. That is where a variance has its count anyway.
	counts    bool
	countSlot int
}

func (l layout) bytes() int { return 8 * (l.losses + l.endSlot - l.firstSlot) }

// A record is the state of one label, as a kernel sees it.
type record struct {
	*vec.Graph
	layout
	args    vec.Arguments
	address vec.Address
	index   vec.Word
}

func (r record) slot(i int) vec.Address { return r.address.Offset(8 * (r.losses + i - r.firstSlot)) }
func (r record) count() vec.Value       { return r.Load(vec.F64, r.slot(r.countSlot)) }

// loss is the place of what a pass's last sum has lost, for −1, or of what those before it have.
func (r record) loss(i int) vec.Address { return r.slot(r.firstSlot + i) }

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

func (r record) start(pass *catalogue.Pass, counts bool) {
	if counts {
		r.Const(vec.F64, 0).Store(r.slot(r.countSlot))
	}
	for i := range r.losses {
		r.Const(vec.F64, 0).Store(r.loss(-1 - i))
	}
	r.update(starting(pass))
}

// settle gives the sums of a pass, which may be nil, what they have lost.
func (r record) settle(pass *catalogue.Pass) {
	for i := range sumsOf(pass) {
		sum, loss := r.Load(vec.F64, r.slot(pass.FirstSlot+i)), r.Load(vec.F64, r.loss(i-sumsOf(pass)))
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
