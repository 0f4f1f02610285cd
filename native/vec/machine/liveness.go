package machine

import (
	"iter"
	"math/bits"
	"slices"
)

// A set of registers has a bit for each.
type set []uint64

func (p *Program) newSet() set { return make(set, (len(p.registers)+63)/64) }

func (s set) has(r Reg) bool { return s[r>>6]>>(r&63)&1 != 0 }
func (s set) add(r Reg)      { s[r>>6] |= 1 << (r & 63) }
func (s set) remove(r Reg)   { s[r>>6] &^= 1 << (r & 63) }

func (s set) join(other set) {
	for i, word := range other {
		s[i] |= word
	}
}

func (s set) all() iter.Seq[Reg] {
	return func(yield func(Reg) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(Reg(64*i + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// liveness gives, for each instruction, the registers whose values are needed after it.
func (p *Program) liveness() []set {
	words := len(p.newSet())
	storage, after := make(set, words*len(p.Code)), make([]set, len(p.Code))
	atLabel := make([]set, p.labels+1)
	for changed := true; changed; {
		changed = false
		live := p.newSet()
		for i, in := range slices.Backward(p.Code) {
			if in.Flow == Jump || in.Flow == Return {
				clear(live)
			}
			if in.Flow == Jump || in.Flow == Branch {
				live.join(atLabel[in.Label])
			}
			after[i] = storage[i*words:][:words]
			copy(after[i], live)
			if in.Flow == Place && !slices.Equal(live, atLabel[in.Label]) {
				atLabel[in.Label], changed = slices.Clone(live), true
			}
			if result := in.result(); result != nil {
				live.remove(result.Reg)
			}
			for r := range in.reads() {
				live.add(*r)
			}
		}
	}
	return after
}

// interference gives, for each register, those that cannot share its place: one is written while the other is needed.
// A copy may share with its source, since they hold the same.
func (p *Program) interference(after []set) []set {
	words := len(p.newSet())
	storage, graph := make(set, words*len(p.registers)), make([]set, len(p.registers))
	for r := range graph {
		graph[r] = storage[r*words:][:words]
	}
	for i, in := range p.Code {
		result := in.result()
		if result == nil {
			continue
		}
		for r := range after[i].all() {
			if r != result.Reg && p.registers[r].class == result.Class && !(in.isCopy() && r == in.Operands[0].Reg) {
				graph[r].add(result.Reg)
				graph[result.Reg].add(r)
			}
		}
	}
	return graph
}

// A usage sums up how the code uses one register.
type usage struct {
	writes, reads int
	writer        *Instruction // the last
	weight        float64
	bytes         int
}

func (p *Program) usage() []usage {
	all := make([]usage, len(p.registers))
	for _, in := range p.Code {
		for r := range in.reads() {
			all[*r].reads++
			all[*r].weight += in.weight
		}
		if result := in.result(); result != nil {
			u := &all[result.Reg]
			u.writes, u.writer, u.weight, u.bytes = u.writes+1, in, u.weight+in.weight, max(u.bytes, result.Bytes)
		}
	}
	return all
}
