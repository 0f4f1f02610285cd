// Package conv chooses the kernels of convolution and pooling. Package abi describes them.
package conv

import (
	"ndops/native/kernel"
	"ndops/native/kernel/conv/abi"
	generated "ndops/native/kernel/generated/conv"
	"ndops/native/op"
)

var (
	float32Tables = [kernel.ISACount]*abi.Kernels{portable[float32, int32](), &generated.Float32AVX2, &generated.Float32AVX512}
	float64Tables = [kernel.ISACount]*abi.Kernels{portable[float64, int64](), &generated.Float64AVX2, &generated.Float64AVX512}
)

// For returns the table for float32 or float64.
func For(isa kernel.ISA, t op.DType) *abi.Kernels {
	if t == op.Float32 {
		return float32Tables[isa]
	}
	return float64Tables[isa]
}
