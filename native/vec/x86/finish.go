package x86

import (
	"slices"
	"strings"

	"ndops/native/vec/ir"
	"ndops/native/vec/machine"
)

type instruction = machine.Instruction

// anyForm stands in the name of a fused multiply-add for 132, 213 or 231.
const anyForm = "___"

// finish turns allocated instructions into ones that the processor has, and shortens the way around loops.
func finish(p *machine.Program, evex bool) {
	for _, in := range p.Code {
		switch {
		case in.Op == machine.Move:
			settleMove(in, evex)
		case strings.Contains(in.Op, anyForm):
			settleForm(in)
		case in.Ties != 0: // the overwritten source is the last, and is not written out
			in.Operands = slices.Delete(in.Operands, len(in.Operands)-2, len(in.Operands)-1)
		case in.Writes && (in.Folds == 0b11 || in.Folds == 0b110):
			settleOrder(in)
		}
	}
	p.ShortenLoops("CMPQ")
	dropComparisons(p)
	nameExits(p)
}

// repeatedWord returns the eight bytes that a constant repeats over the widest vector, if it does.
func repeatedWord(o operand) (word string, repeats bool) {
	if o.Kind != machine.Constant || len(o.Data) != widestVector {
		return "", false
	}
	return o.Data[:8], o.Data[8:] == o.Data[:widestVector-8]
}

func settleMove(in *instruction, evex bool) {
	from, to := in.Operands[0], in.Operands[1]
	register, bytes := either(to.Kind == machine.Register, to, from), min(from.Bytes, to.Bytes)
	word, repeats := repeatedWord(from)
	switch {
	case register.Class == machine.Words:
		in.Op = "MOVQ"
	case register.Class == machine.Masks:
		in.Op = "KMOVQ"
	case word == ir.U64.Pack(0) && repeats:
		to = to.Sized(blockBytes)
		in.Op, in.Operands = either(evex, "VPXORD", "VPXOR"), []operand{to, to, to}
	case repeats && bytes == widestVector: // it might cross a cache line
		in.Op, in.Operands[0] = "VPBROADCASTQ", from.Sized(8)
	case bytes >= blockBytes:
		in.Op, in.Operands = "VMOVUPS", []operand{from.Sized(bytes), to.Sized(bytes)}
	case bytes >= 4:
		in.Op = either(bytes == 4, "VMOVSS", "VMOVSD")
	case from.InMemory():
		in.Op = "VPBROADCAST" + width(8*bytes)
	default:
		in.Op, in.Operands = "VPEXTR"+width(8*bytes), []operand{number(0), from, to}
	}
}

// settleForm picks the form of a·b + c that overwrites the tied source and has any memory operand first.
func settleForm(in *instruction) {
	a, b, c, result := in.Operands[0], in.Operands[1], in.Operands[2], in.Operands[3]
	if in.Ties == 0b10 || in.Ties == 0b100 && a.InMemory() {
		a, b = b, a
	}
	form, operands := "213", []operand{c, b, result}
	if in.Ties == 0b100 {
		form, operands = "231", []operand{b, a, result}
	} else if b.InMemory() {
		form, operands = "132", []operand{b, c, result}
	}
	in.Op, in.Operands = strings.Replace(in.Op, anyForm, form, 1), operands
}

// settleOrder puts the memory operand of a commutative instruction first.
func settleOrder(in *instruction) {
	sources := in.Operands[len(in.Operands)-3:]
	if !sources[1].InMemory() {
		return
	}
	sources[0], sources[1] = sources[1], sources[0]
	if predicate := &in.Operands[0]; predicate.Kind == machine.Immediate && (predicate.Number == less || predicate.Number == lessOrEqual) {
		predicate.Number = either(predicate.Number == less, greater, greaterOrEqual)
	}
}

// dropComparisons removes a comparison with 0 that follows the arithmetic which set the same flags.
// Words are counts and addresses, which do not overflow.
func dropComparisons(p *machine.Program) {
	var code []*instruction
	for i, in := range p.Code {
		if i > 0 && in.Op == "CMPQ" && in.Operands[1] == number(0) {
			before := p.Code[i-1]
			if slices.Contains([]string{"ADDQ", "SUBQ", "ANDQ"}, before.Op) && before.Operands[1].Is(in.Operands[0]) {
				continue
			}
		}
		code = append(code, in)
	}
	p.Code = code
}

// nameExits names the jumps and returns. Before a return it clears the vectors' upper halves, without which
// Go's own SSE code would run slowly.
func nameExits(p *machine.Program) {
	wide := slices.ContainsFunc(p.Code, func(in *instruction) bool {
		return slices.ContainsFunc(in.Operands, func(o operand) bool { return o.Kind == machine.Register && o.Bytes > blockBytes })
	})
	var code []*instruction
	for _, in := range p.Code {
		switch in.Flow {
		case machine.Jump:
			in.Op = "JMP"
		case machine.Return:
			if in.Op = "RET"; wide {
				code = append(code, &instruction{Op: "VZEROUPPER"})
			}
		}
		code = append(code, in)
	}
	p.Code = code
}
