package gemm

import (
	"ndops/native/kernel"
	"ndops/native/kernel/gemm/abi"
	"ndops/native/op"
)

// integerTables wrap around, so they serve unsigned and narrower integers too. Alpha is 1, and Beta is 0 or 1.
var integerTables = func() (all [kernel.ISACount][2]Table) {
	for isa := range all {
		all[isa] = [2]Table{
			{kernel.ISA(isa), op.Int32, 4, 8, 8, 256, 128, portableTiles[int32](), portableDots[int32](), [2]func(*abi.Pack){}},
			{kernel.ISA(isa), op.Int64, 8, 8, 8, 256, 64, portableTiles[int64](), portableDots[int64](), [2]func(*abi.Pack){}},
		}
	}
	return all
}()
