package machine

import "slices"

// An exile is a value that is kept in memory between its uses: in a slot, or where its fixed writer finds it.
type exile struct {
	Reg
	class  Class
	bytes  int
	home   Operand
	writer *Instruction // to repeat, or nil if it has a slot
}

// A spiller rewrites the code for several exiles in one walk, to the same effect as for one after another.
type spiller struct {
	*Program
	exiles []exile
	ranks  []int // for each register, 1 + its place among the exiles, or 0
	code   []*Instruction
	failed bool
}

// spill keeps values in memory. It reports false if that would move a vector through a slot in hot code.
func (p *Program) spill(victims []Reg) bool {
	for len(victims) > 0 {
		s, uses := spiller{Program: p, ranks: make([]int, len(p.registers)), code: make([]*Instruction, 0, 2*len(p.Code))}, p.usage()
		for ; len(victims) > 0 && !s.isMadeOfExiles(victims[0], uses); victims = victims[1:] {
			s.banish(victims[0], uses)
		}
		for _, in := range p.Code {
			s.rewrite(in, 0)
		}
		if p.Code = s.code; s.failed {
			return false
		}
	}
	return true
}

// isMadeOfExiles reports whether a register's fixed writer needs an exile, and so is about to change.
func (s *spiller) isMadeOfExiles(r Reg, uses []usage) bool {
	if u := uses[r]; u.writes == 1 && u.writer.fixed {
		for base := range u.writer.reads() {
			if s.ranks[*base] != 0 || s.isMadeOfExiles(*base, uses) {
				return true
			}
		}
	}
	return false
}

func (s *spiller) banish(r Reg, uses []usage) {
	u := uses[r]
	e := exile{Reg: r, class: s.registers[r].class, bytes: u.bytes}
	if !s.repeatable(r, uses) {
		e.home = Operand{Kind: Slot, Number: (s.SlotBytes + u.bytes - 1) / u.bytes * u.bytes, Bytes: u.bytes}
		s.SlotBytes = e.home.Number + u.bytes
	} else if e.writer = u.writer; u.writer.isLoad() {
		e.home = u.writer.Operands[0]
	}
	s.exiles = append(s.exiles, e)
	s.ranks[r] = len(s.exiles)
}

// next is the lowest rank above done among an instruction's registers, or 0. It also says whether the instruction reads that one.
func (s *spiller) next(in *Instruction, done int) (rank int, reads bool) {
	isNext := func(r Reg) bool {
		return int(r) < len(s.ranks) && s.ranks[r] > done && (rank == 0 || s.ranks[r] < rank)
	}
	for r := range in.reads() {
		if isNext(*r) {
			rank, reads = s.ranks[*r], true
		}
	}
	if result := in.result(); result != nil && isNext(result.Reg) {
		return s.ranks[result.Reg], false
	}
	return rank, reads
}

// rewrite emits an instruction, with what it needs for the exiles after so many.
func (s *spiller) rewrite(in *Instruction, done int) {
	rank, reads := s.next(in, done)
	if rank == 0 {
		s.code = append(s.code, in)
		return
	}
	e := &s.exiles[rank-1]
	writes := in.result() != nil && in.result().Reg == e.Reg
	switch {
	case e.writer != nil && writes:
	case e.writer == nil && in.hot && e.class != Words:
		s.failed = true
	case writes && in.isCopy():
		s.rewrite(move(in.Operands[0].Sized(e.bytes), e.home, in), rank)
	case !writes && in.fold(e.Reg, e.home):
		s.rewrite(in, rank)
	default:
		brief := s.New(e.class, e.bytes)
		s.registers[brief.Reg].brief = true
		in.rename(func(other Reg) Reg {
			if other == e.Reg {
				return brief.Reg
			}
			return other
		})
		if reads {
			reload := move(e.home, brief, in)
			if e.writer != nil {
				reload.Op, reload.Operands = e.writer.Op, slices.Clone(e.writer.Operands)
				reload.result().Reg = brief.Reg
			}
			s.rewrite(reload, rank)
		}
		if s.rewrite(in, rank); writes {
			s.rewrite(move(brief, e.home, in), rank)
		}
	}
}
