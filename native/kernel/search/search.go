// Package search holds the kernels of distances between rows, and of choosing among them.
// Package abi says what each computes. They allocate nothing and validate nothing.
package search

import (
	"ndops/native/kernel"
	simd "ndops/native/kernel/generated/search"
	"ndops/native/kernel/search/abi"
)

// A Table is the kernels of one instruction set. Arguments escape, so keep them in scratch space.
// A pair of kernels is for float32 and float64 data, in that order.
type Table struct {
	// NR is the width of a panel of a Grid.
	NR int
	// VectorBytes is the LimitStep that gives each column its own limit.
	VectorBytes int
	Grid        [abi.Terms]func(*abi.Grid)
	Rows        [2][abi.Terms]func(*abi.Rows)
	Filter      [2]func(*abi.Filter)
	Centre      [2]func(*abi.Centre)
	Roots       func(*abi.Roots)
	Cosines     func(*abi.Cosines)
	Ranks       [2]func(*abi.Ranks)
	// Bound holds kernels with a group for each lane of two vectors, and of four.
	Bound [2][2]func(*abi.Bound)
}

// Tables is indexed by instruction set.
var Tables = [kernel.ISACount]Table{
	kernel.Portable: portable(),
	kernel.AVX2: {
		8, 32, simd.GridFloat64AVX2, [2][abi.Terms]func(*abi.Rows){simd.RowsFloat32AVX2, simd.RowsFloat64AVX2},
		[2]func(*abi.Filter){simd.FilterFloat32AVX2, simd.FilterFloat64AVX2},
		[2]func(*abi.Centre){simd.CentreFloat32AVX2, simd.CentreFloat64AVX2}, simd.RootsFloat64AVX2, simd.CosinesFloat64AVX2,
		[2]func(*abi.Ranks){simd.RanksFloat32AVX2, simd.RanksFloat64AVX2},
		[2][2]func(*abi.Bound){{simd.NarrowBoundFloat32AVX2, simd.WideBoundFloat32AVX2}, {simd.NarrowBoundFloat64AVX2, simd.WideBoundFloat64AVX2}},
	},
	kernel.AVX512: {
		32, 64, simd.GridFloat64AVX512, [2][abi.Terms]func(*abi.Rows){simd.RowsFloat32AVX512, simd.RowsFloat64AVX512},
		[2]func(*abi.Filter){simd.FilterFloat32AVX512, simd.FilterFloat64AVX512},
		[2]func(*abi.Centre){simd.CentreFloat32AVX512, simd.CentreFloat64AVX512}, simd.RootsFloat64AVX512, simd.CosinesFloat64AVX512,
		[2]func(*abi.Ranks){simd.RanksFloat32AVX512, simd.RanksFloat64AVX512},
		[2][2]func(*abi.Bound){{simd.NarrowBoundFloat32AVX512, simd.WideBoundFloat32AVX512}, {simd.NarrowBoundFloat64AVX512, simd.WideBoundFloat64AVX512}},
	},
}
