package machine

import (
	"cmp"
	"slices"

	"ndops/native/vec/ir"
)

// Registers lists the real registers of each class, the preferred ones first.
type Registers [classCount][]Reg

// Allocate replaces the virtual registers by real ones. It removes the copies that it can, spills until no
// instruction has more live values than there are registers, and then colours the graph of those that interfere.
func (p *Program) Allocate(real Registers) error {
	p.TidyJumps()
	p.dropUnused()
	p.foldLoads()
	p.tie()
	p.coalesce()
	for {
		after := p.liveness()
		victims := p.relieve(after, real)
		if victims == nil {
			var colours []Reg
			if colours, victims = p.colour(after, real); victims == nil {
				p.renameAll(func(r Reg) Reg { return colours[r] })
				p.TidyJumps()
				return nil
			}
		}
		for _, r := range victims {
			if !p.spill(r) {
				return ir.ErrSpills
			}
		}
	}
}

// repeatable reports whether a register's one writer can be repeated wherever the value is needed.
func (p *Program) repeatable(r Reg, uses []usage) bool {
	u := uses[r]
	if u.writes != 1 || !u.writer.fixed {
		return false
	}
	for base := range u.writer.reads() {
		if p.registers[*base].brief || !p.repeatable(*base, uses) {
			return false
		}
	}
	return true
}

// cost is the price of spilling a register. One that can be repeated needs no store and no slot.
func (p *Program) cost(r Reg, uses []usage) float64 {
	if p.repeatable(r, uses) {
		return uses[r].weight / 16
	}
	return uses[r].weight
}

// relieve picks registers to spill, if some instructions leave more values live than there are registers.
// Each pick is the one that helps the most of those instructions for its cost.
func (p *Program) relieve(after []set, real Registers) (victims []Reg) {
	type crowd struct {
		excess int
		idle   set // those that a spill would take out of it
	}
	var crowds []*crowd
	for i, in := range p.Code {
		var count [classCount]int
		for r := range after[i].all() {
			count[p.registers[r].class]++
		}
		for class, live := range count {
			if live <= len(real[class]) {
				continue
			}
			c := &crowd{live - len(real[class]), p.newSet()}
			for r := range after[i].all() {
				if p.registers[r] == (register{class: Class(class)}) && (in.result() == nil || in.result().Reg != r) {
					c.idle.add(r)
				}
			}
			crowds = append(crowds, c)
		}
	}
	uses := p.usage()
	for len(crowds) > 0 {
		helps := make([]float64, len(p.registers))
		for _, c := range crowds {
			for r := range c.idle.all() {
				helps[r]++
			}
		}
		for r, help := range helps {
			if help > 0 {
				helps[r] /= p.cost(Reg(r), uses)
			}
		}
		victim := Reg(slices.Index(helps, slices.Max(helps)))
		if helps[victim] == 0 {
			panic("vec: one instruction needs more registers than there are")
		}
		victims = append(victims, victim)
		crowds = slices.DeleteFunc(crowds, func(c *crowd) bool {
			if c.idle.has(victim) {
				c.idle.remove(victim)
				c.excess--
			}
			return c.excess == 0
		})
	}
	return victims
}

// colour gives each virtual register a real one, or else names one to spill.
//
// Values that live across a label go first, and pack into the first registers. The others then follow in the order of
// the code, which is the best order for a straight run. One that finds no register goes first in the next try.
func (p *Program) colour(after []set, real Registers) (colours, victims []Reg) {
	graph, uses := p.interference(after), p.usage()
	listed, span := p.newSet(), make([]int, len(p.registers))
	var order []Reg
	for i, in := range p.Code {
		if result := in.result(); result != nil && !listed.has(result.Reg) {
			listed.add(result.Reg)
			order = append(order, result.Reg)
		}
		if in.Flow == Place {
			for r := range after[i].all() {
				span[r]++
			}
		}
	}
	slices.SortStableFunc(order, func(a, b Reg) int { return cmp.Compare(span[b], span[a]) })

	const tries = 32
	colours = make([]Reg, len(p.registers))
	for range tries {
		coloured := p.newSet()
		failed := slices.IndexFunc(order, func(r Reg) bool {
			var taken uint64
			for neighbour := range graph[r].all() {
				if coloured.has(neighbour) {
					taken |= 1 << colours[neighbour]
				}
			}
			choices := real[p.registers[r].class]
			free := slices.IndexFunc(choices, func(c Reg) bool { return taken>>c&1 == 0 })
			colours[r] = choices[max(free, 0)]
			coloured.add(r)
			return free < 0
		})
		if failed < 0 {
			return colours, nil
		}
		order = slices.Concat(order[failed:failed+1], order[:failed], order[failed+1:])
	}
	candidates := slices.DeleteFunc(append(slices.Collect(graph[order[0]].all()), order[0]), func(r Reg) bool { return p.registers[r].brief })
	return nil, []Reg{slices.MinFunc(candidates, func(a, b Reg) int { return cmp.Compare(p.cost(a, uses), p.cost(b, uses)) })}
}

// spill keeps a value in memory between its uses: in a slot, or where its fixed writer finds it.
// It reports false if that would move a vector through a slot in hot code.
func (p *Program) spill(r Reg) bool {
	uses := p.usage()
	u, class, repeatable := uses[r], p.registers[r].class, p.repeatable(r, uses)
	var home Operand
	switch {
	case !repeatable:
		home = Operand{Kind: Slot, Number: (p.SlotBytes + u.bytes - 1) / u.bytes * u.bytes, Bytes: u.bytes}
		p.SlotBytes = home.Number + u.bytes
	case u.writer.isLoad():
		home = u.writer.Operands[0]
	}
	var code []*Instruction
	for _, in := range p.Code {
		reads, writes := false, in.result() != nil && in.result().Reg == r
		for read := range in.reads() {
			reads = reads || *read == r
		}
		switch {
		case !reads && !writes:
			code = append(code, in)
			continue
		case repeatable && writes:
			continue
		case !repeatable && in.hot && class != Words:
			return false
		case writes && in.isCopy():
			code = append(code, move(in.Operands[0].Sized(u.bytes), home, in))
			continue
		case !writes && in.fold(r, home):
			code = append(code, in)
			continue
		}
		brief := p.New(class, u.bytes)
		p.registers[brief.Reg].brief = true
		in.rename(func(other Reg) Reg {
			if other == r {
				return brief.Reg
			}
			return other
		})
		if reads {
			reload := move(home, brief, in)
			if repeatable {
				reload.Op, reload.Operands = u.writer.Op, slices.Clone(u.writer.Operands)
				reload.result().Reg = brief.Reg
			}
			code = append(code, reload)
		}
		if code = append(code, in); writes {
			code = append(code, move(brief, home, in))
		}
	}
	p.Code = code
	return true
}
