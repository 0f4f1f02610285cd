// Package conv chooses the kernels of convolution and pooling. Package abi describes them.
package conv

import (
	"ndops/native/kernel"
	"ndops/native/kernel/conv/abi"
	generated "ndops/native/kernel/generated/conv"
	"ndops/native/op"
)

// For returns the table for float32 or float64.
func For(isa kernel.ISA, t op.DType) *abi.Kernels {
	if t == op.Float32 {
		return &generated.Tables[isa][0]
	}
	return &generated.Tables[isa][1]
}
