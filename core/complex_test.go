package core_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"ndops/core"
	"ndops/core/ops"
)

func TestComplexRootsPartsAndOrder(t *testing.T) {
	below := complex(-4, float32(math.Copysign(0, -1)))
	x := shaped(t, []complex64{-4, below, 3 + 4i, 3 + 5i}, 4)

	roots, parts, greatest := make([]complex64, 4), make([]float32, 4), make([]complex64, 1)
	require.NoError(t, core.Transform(ops.Sqrt, x, shaped(t, roots, 4), nil))
	require.Equal(t, []complex64{2i, -2i, 2 + 1i}, roots[:3])
	require.NoError(t, core.Transform(ops.Imag, x, shaped(t, parts, 4), nil))
	require.Equal(t, []float32{0, 0, 4, 5}, parts)
	require.NoError(t, core.Reduce(ops.Max, x, core.AllDims(), shaped(t, greatest), nil))
	require.Equal(t, complex64(3+5i), greatest[0])
}
