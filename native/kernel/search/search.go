// Package search holds the kernels of distances between rows, and of choosing among them.
// Package abi says what each computes. They allocate nothing and validate nothing.
package search

import (
	generated "ndops/native/kernel/generated/search"
	"ndops/native/kernel/search/abi"
)

// A Table is the kernels of one instruction set.
type Table = abi.Kernels

// Tables is indexed by instruction set.
var Tables = &generated.Tables
