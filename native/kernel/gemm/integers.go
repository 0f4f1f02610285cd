package gemm

import (
	"ndops/native/kernel"
	"ndops/native/kernel/generated/integers"
	"ndops/native/op"
)

// integerTables wrap around, so they serve unsigned and narrower integers too. Alpha must be 1, and Beta 0 or 1.
// They block and pack as the floats of their size do.
var integerTables = func() [kernel.ISACount][2]Table {
	all := tables
	for isa := range all {
		narrow, wide := &all[isa][0], &all[isa][1]
		narrow.DType, narrow.tiles, narrow.dots = op.Int32, portableTiles[int32](), portableDots[int32]()
		wide.DType, wide.tiles, wide.dots = op.Int64, portableTiles[int64](), portableDots[int64]()
		for i, k := range integers.Tables[isa] {
			if t := &all[isa][i]; k.Lanes > 0 {
				if t.tiles, t.dots = k.Tiles, k.Dots; t.NR != len(k.Tiles)*k.Lanes {
					t.NR, t.packs[1] = len(k.Tiles)*k.Lanes, nil
				}
			}
		}
	}
	return all
}()
