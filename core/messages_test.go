package core_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"ndops/core"
	"ndops/core/ops"
)

func TestAWrongExecutorNamesBothFamilies(t *testing.T) {
	x := core.Vector([]float64{1, 2})
	require.ErrorContains(t, core.Reduce(ops.Argmax, x, nil, x, nil), "is an index reduce op, not a reduce op")
	require.ErrorContains(t, core.IndexReduce(ops.Sum, x, nil, x, nil), "is a reduce op, not an index reduce op")
}
