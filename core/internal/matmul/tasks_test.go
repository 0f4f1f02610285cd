package matmul

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"ndops/core/internal/matrix"
	"ndops/core/internal/tasktest"
	"ndops/native/kernel"
	"ndops/native/op"
	"ndops/native/pool"
)

// A stack is a batch of matrices of small integers, whose products are exact.
type stack struct {
	data           []float32
	item, row, col int
}

func newStack(rng *rand.Rand, items, rows, cols int) stack {
	s := stack{make([]float32, items*rows*cols), rows * cols, cols, 1}
	if rng.IntN(2) == 0 {
		s.row, s.col = 1, rows
	}
	for i := range s.data {
		s.data[i] = float32(rng.IntN(5) - 2)
	}
	return s
}

func (s *stack) at(item, row, col int) *float32 { return &s.data[item*s.item+row*s.row+col*s.col] }

func (s *stack) matrix() matrix.Matrix {
	m := matrix.Dense(matrix.Address(s.data), op.Float32, s.row)
	m.Col = 4 * s.col
	return m
}

func TestTasksWriteEachElementOnce(t *testing.T) {
	tables, split := kernel.Supported(), map[string]int{}
	for seed := range 150 {
		rng, gram := rand.New(rand.NewPCG(uint64(seed), 2)), seed%5 == 0
		var items, m, n, k int
		for items*m*n*k < 1<<17 || items*m*n*k > 1<<22 || items*m*n > 1<<17 || items*(m+n)*k > 1<<19 {
			items, m, n, k = 1, tasktest.Length(rng, 9000), tasktest.Length(rng, 9000), tasktest.Length(rng, 30000)
			if gram {
				n = m
			}
			if seed%3 == 0 {
				items = tasktest.Length(rng, 3000)
			}
		}
		a, b, c := newStack(rng, items, m, k), newStack(rng, items, k, n), newStack(rng, items, m, n)
		if gram {
			b = stack{a.data, a.item, a.col, a.row}
		}
		workers, isa, dtype := tasktest.Workers(rng), tables[rng.IntN(len(tables))], [...]op.DType{op.Float32, op.Float64}[rng.IntN(4)/3]
		what := fmt.Sprintf("seed %d, %d workers, %v, %v: %d of %d × %d × %d", seed, workers, isa, dtype, items, m, k, n)
		var chosen plan
		tasks := tasktest.Check(t, what, func() (err error) {
			call := pool.Begin("matmul", &pool.Options{Threads: workers})
			defer call.End(&err)
			j := Get()
			defer j.Release()
			call.ISA, j.M, j.N, j.K, j.Alpha, j.Beta, j.DType = isa, m, n, k, 1, 0, dtype
			j.A, j.B, j.C = a.matrix(), b.matrix(), c.matrix()
			j.Memory = [3]unsafe.Pointer{unsafe.Pointer(&a.data[0]), unsafe.Pointer(&b.data[0]), unsafe.Pointer(&c.data[0])}
			j.AddBatch(items, 4*a.item, 4*b.item, 4*c.item)
			defer func() { chosen = j.plan }()
			return j.Run(call, nil)
		}, tasktest.Of(c.data))

		want := stack{make([]float32, len(c.data)), c.item, c.row, c.col}
		for i := range items * m * n {
			item, row, col, sum := i/(m*n), i/n%m, i%n, float32(0)
			for p := range k {
				sum += *a.at(item, row, p) * *b.at(item, p, col)
			}
			*want.at(item, row, col) = sum
		}
		require.True(t, slices.Equal(want.data, c.data), what)
		for way, taken := range map[string]bool{
			chosen.method.String(): true, "slices": chosen.slices > 1, "triangle": chosen.triangle, "items": chosen.itemsPerTask > 1, "staged": chosen.stageC,
		} {
			if taken && tasks > 1 {
				split[way]++
			}
		}
	}
	for _, way := range []string{"tiles", "stream", "dots", "slices", "triangle", "items", "staged"} {
		require.GreaterOrEqual(t, split[way], 3, "too few calls were split with %s", way)
	}
}
