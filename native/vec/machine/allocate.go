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
		if !p.spill(victims) {
			return ir.ErrSpills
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
	var spillable [classCount]set
	classes := p.classes()
	for class := range spillable {
		spillable[class] = slices.Clone(classes[class])
	}
	for r, register := range p.registers {
		if register.brief {
			spillable[register.class].remove(Reg(r))
		}
	}
	var crowds []crowd
	helps := make([]int, len(p.registers))
	for i, in := range p.Code {
		for class := range classes {
			excess := after[i].common(classes[class]) - len(real[class])
			if excess <= 0 {
				continue
			}
			idle := slices.Clone(after[i])
			if idle.keep(spillable[class]); in.result() != nil {
				idle.remove(in.result().Reg)
			}
			for r := range idle.all() {
				helps[r]++
			}
			crowds = append(crowds, crowd{excess, idle})
		}
	}
	if crowds == nil {
		return nil
	}
	uses, costs := p.usage(), make([]float64, len(p.registers))
	for r, help := range helps {
		if help > 0 {
			costs[r] = p.cost(Reg(r), uses)
		}
	}
	for len(crowds) > 0 {
		victim, best := Reg(0), 0.0
		for r, help := range helps {
			if help > 0 && float64(help)/costs[r] > best {
				victim, best = Reg(r), float64(help)/costs[r]
			}
		}
		if best == 0 {
			panic("vec: one instruction needs more registers than there are")
		}
		victims, helps[victim] = append(victims, victim), 0
		left := crowds[:0]
		for _, c := range crowds {
			if c.idle.has(victim) {
				c.idle.remove(victim)
				c.excess--
			}
			if c.excess > 0 {
				left = append(left, c)
				continue
			}
			for r := range c.idle.all() {
				helps[r]--
			}
		}
		crowds = left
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
