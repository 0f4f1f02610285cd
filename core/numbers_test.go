package core_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"ndops/core"
	"ndops/core/ops"
)

func TestAScalarKeepsItsDigitsWhereTheOpWidensTheArray(t *testing.T) {
	z := make([]float64, 1)
	require.NoError(t, core.Scalar(ops.FloatPower, core.Vector([]float32{0x1p100}), core.Float(0.1), core.Vector(z), nil))
	require.InEpsilon(t, math.Pow(0x1p100, 0.1), z[0], 1e-14)
}

func TestLdexpTakesOnlyAnIntegerScalar(t *testing.T) {
	x := []float32{3, -0x1p-149}
	require.NoError(t, core.Scalar(ops.Ldexp, core.Vector(x), core.Int(10), core.Vector(x), nil))
	require.Equal(t, []float32{3072, -0x1p-139}, x)
	require.ErrorIs(t, core.Scalar(ops.Ldexp, core.Vector(x), core.Float(2), core.Vector(x), nil), core.ErrType)
}

func TestClosenessHasNumPysDefaultTolerances(t *testing.T) {
	x, y := core.Vector([]float64{1, 0, math.NaN()}), core.Vector([]float64{1 + 9e-6, 2e-8, math.NaN()})
	each := make([]bool, 3)
	require.NoError(t, core.Pairwise(ops.Isclose, x, y, core.Vector(each), nil))
	require.Equal(t, []bool{true, false, false}, each)
	require.NoError(t, core.Pairwise(ops.Isclose, x, y, core.Vector(each), nil, core.Int(0), core.Float(1e-7), core.Int(1)))
	require.Equal(t, []bool{false, true, true}, each)
}
