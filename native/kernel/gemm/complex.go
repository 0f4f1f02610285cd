package gemm

import (
	"ndops/native/kernel"
	"ndops/native/op"
)

// complexTables have no microkernels. They lay out and pack complex numbers in the same bytes as the real
// table does their parts, and that table then multiplies the parts.
var complexTables = func() (all [kernel.ISACount][2]Table) {
	for isa := range all {
		for i, t := range [...]op.DType{op.Complex64, op.Complex128} {
			parts := &tables[isa][i]
			all[isa][i] = Table{ISA: parts.ISA, DType: t, Size: t.Size(), Lanes: max(1, parts.Lanes/2), NR: parts.NR / 2, KC: parts.KC, NC: parts.NC / 2}
			all[isa][i].packs[1] = parts.packs[1]
		}
	}
	return all
}()

// Parts is the table for the real and imaginary parts of a complex table's elements.
func (t *Table) Parts() *Table { return &tables[t.ISA][t.Size/16] }
