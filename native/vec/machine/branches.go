package machine

import (
	"slices"

	"ndops/native/vec/ir"
)

// The Op of a Branch ends in its condition: EQ, NE, LT, GE, GT or LE.

// Comparison gives the condition under which a test of two words holds, and the words in the order in which to
// compare them. One that can be an immediate comes second.
func Comparison(t ir.Test, isImmediate func(*ir.Node) bool) (condition string, a, b *ir.Node) {
	conditions := map[ir.Op][2]string{ir.Equal: {"EQ", "EQ"}, ir.NotEqual: {"NE", "NE"}, ir.Less: {"LT", "GT"}, ir.LessEqual: {"LE", "GE"}}[t.Op]
	if isImmediate(t.A) {
		return conditions[1], t.B, t.A
	}
	return conditions[0], t.A, t.B
}

func opposite(branch string) string {
	stem := len(branch) - 2
	return branch[:stem] + map[string]string{"EQ": "NE", "NE": "EQ", "LT": "GE", "GE": "LT", "GT": "LE", "LE": "GT"}[branch[stem:]]
}

// ShortenLoops saves a jump in each turn of a loop. Compare is the Op that sets the flags for a branch.
func (p *Program) ShortenLoops(compare string) {
	p.rotateLoops(compare)
	p.invertBranches()
	p.TidyJumps()
}

// rotateLoops repeats the test at the top of a loop at its bottom.
func (p *Program) rotateLoops(compare string) {
	for i := 0; i < len(p.Code); i++ {
		jump := p.Code[i]
		if jump.Flow != Jump {
			continue
		}
		top := slices.IndexFunc(p.Code[:i], func(in *Instruction) bool { return in.Flow == Place && in.Label == jump.Label })
		if top < 0 || p.Code[top+1].Op != compare || p.Code[top+2].Flow != Branch {
			continue
		}
		test, branch, body := p.Code[top+1], p.Code[top+2], p.NewLabel()
		jump.Label = branch.Label
		p.Code = slices.Insert(p.Code, i, test, &Instruction{Op: opposite(branch.Op), Flow: Branch, Label: body})
		p.Code = slices.Insert(p.Code, top+3, &Instruction{Flow: Place, Label: body})
		i += 3
	}
}

// invertBranches turns a branch over a jump into the opposite branch.
func (p *Program) invertBranches() {
	for i := 0; i+1 < len(p.Code); i++ {
		if branch, jump := p.Code[i], p.Code[i+1]; branch.Flow == Branch && jump.Flow == Jump && p.FallsTo(i+2, branch.Label) {
			branch.Op, branch.Label = opposite(branch.Op), jump.Label
			p.Code = slices.Delete(p.Code, i+1, i+2)
		}
	}
}
