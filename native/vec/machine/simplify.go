package machine

import (
	"cmp"
	"slices"
)

// TidyJumps removes the code that cannot be reached, jumps to the next instruction, and the labels that are left unused.
func (p *Program) TidyJumps() {
	for before := 0; before != len(p.Code); {
		before = len(p.Code)
		used := make([]bool, p.labels+1)
		for _, in := range p.Code {
			used[in.Label] = used[in.Label] || in.Flow != Place
		}
		var code []*Instruction
		reached := true
		for i, in := range p.Code {
			reached = reached || in.Flow == Place && used[in.Label]
			if !reached || in.Flow == Place && !used[in.Label] || in.Flow == Jump && p.FallsTo(i+1, in.Label) {
				continue
			}
			code, reached = append(code, in), in.Flow != Jump && in.Flow != Return
		}
		p.Code = code
	}
}

// FallsTo reports whether a label stands at a place in the code, with only other labels before it.
func (p *Program) FallsTo(place, label int) bool {
	for ; place < len(p.Code) && p.Code[place].Flow == Place; place++ {
		if p.Code[place].Label == label {
			return true
		}
	}
	return false
}

// dropUnused removes instructions whose results nothing reads.
func (p *Program) dropUnused() {
	for before := 0; before != len(p.Code); {
		before = len(p.Code)
		uses := p.usage()
		p.Code = slices.DeleteFunc(p.Code, func(in *Instruction) bool {
			return in.result() != nil && uses[in.result().Reg].reads == 0
		})
	}
}

// foldLoads moves each load that has one reader into that instruction, where nothing between them could change it.
func (p *Program) foldLoads() {
	uses, pending := p.usage(), map[Reg]*Instruction{}
	for _, in := range p.Code {
		for _, o := range in.Operands {
			if load := pending[o.Reg]; o.Kind == Register && load != nil && in.fold(o.Reg, load.Operands[0]) {
				break
			}
		}
		result := in.result()
		for r, load := range pending {
			changed := in.Flow != Next || in.Writes && result == nil && !load.fixed
			for address := range load.reads() {
				changed = changed || result != nil && result.Reg == *address
			}
			if changed {
				delete(pending, r)
			}
		}
		if result != nil && in.isLoad() && uses[result.Reg].writes == 1 && uses[result.Reg].reads == 1 {
			pending[result.Reg] = in
		}
	}
	p.dropUnused()
}

// tie gives each instruction that overwrites a source a copy of that source, in its destination.
// It picks the source so that the copy can vanish: best a variable that is being updated, else a value that ends here.
func (p *Program) tie() {
	after, uses := p.liveness(), p.usage()
	var code []*Instruction
	for i, in := range p.Code {
		best, bestScore := -1, -1
		for k, o := range slices.Backward(in.Operands) {
			if in.Ties>>k&1 == 0 {
				continue
			}
			score := 0
			switch dies := !after[i].has(o.Reg); {
			case dies && uses[o.Reg].writes > 1:
				score = 3
			case dies:
				score = 2
			case uses[o.Reg].writer.fixed: // if it is spilled, the copy is its load
				score = 1
			}
			if score > bestScore {
				best, bestScore = k, score
			}
		}
		if best >= 0 {
			code = append(code, move(in.Operands[best], *in.result(), in))
			in.Operands[best], in.Ties, in.Folds = *in.result(), 1<<best, in.Folds&^(1<<best)
		}
		code = append(code, in)
	}
	p.Code = code
}

// coalesce gives the two sides of a copy one register wherever they do not interfere, the busiest copies first.
func (p *Program) coalesce() {
	for before := 0; before != len(p.Code); {
		before = len(p.Code)
		graph, merged := p.interference(p.liveness()), map[Reg]Reg{}
		find := func(r Reg) Reg {
			for {
				next, found := merged[r]
				if !found {
					return r
				}
				r = next
			}
		}
		copies := slices.DeleteFunc(slices.Clone(p.Code), func(in *Instruction) bool { return !in.isCopy() })
		slices.SortStableFunc(copies, func(a, b *Instruction) int { return cmp.Compare(b.weight, a.weight) })
		for _, in := range copies {
			if from, to := find(in.Operands[0].Reg), find(in.Operands[1].Reg); from != to && !graph[from].has(to) {
				merged[to] = from
				graph[from].join(graph[to])
				for neighbour := range graph[to].all() {
					graph[neighbour].add(from)
				}
			}
		}
		p.renameAll(find)
	}
}

// renameAll changes every register, and removes the copies that then do nothing.
func (p *Program) renameAll(to func(Reg) Reg) {
	p.Code = slices.DeleteFunc(p.Code, func(in *Instruction) bool {
		in.rename(to)
		return in.isCopy() && in.Operands[0].Is(in.Operands[1])
	})
}
