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

// keep removes the registers that another set lacks.
func (s set) keep(other set) {
	for i, word := range other {
		s[i] &= word
	}
}

// common counts the registers that another set has too.
func (s set) common(other set) (count int) {
	for i, word := range other {
		count += bits.OnesCount64(s[i] & word)
	}
	return count
}

// classes gives the registers of each class.
func (p *Program) classes() (classes [classCount]set) {
	for class := range classes {
		classes[class] = p.newSet()
	}
	for r, register := range p.registers {
		classes[register.class].add(Reg(r))
	}
	return classes
}

// newSets gives so many empty sets. Those of the last call with the same room are gone.
func (p *Program) newSets(count int, room *set) []set {
	words, sets := len(p.newSet()), make([]set, count)
	if cap(*room) < words*count {
		*room = make(set, 2*words*count)
	}
	clear((*room)[:words*count])
	for i := range sets {
		sets[i] = (*room)[i*words:][:words]
	}
	return sets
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
	after, atLabel := p.newSets(len(p.Code), &p.livenessRoom), make([]set, p.labels+1)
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
	graph, classes, rivals := p.newSets(len(p.registers), &p.graphRoom), p.classes(), p.newSet()
	for i, in := range p.Code {
		result := in.result()
		if result == nil {
			continue
		}
		copy(rivals, after[i])
		rivals.keep(classes[result.Class])
		if rivals.remove(result.Reg); in.isCopy() {
			rivals.remove(in.Operands[0].Reg)
		}
		graph[result.Reg].join(rivals)
		for r := range rivals.all() {
			graph[r].add(result.Reg)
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
