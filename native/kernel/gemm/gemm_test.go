package gemm

import (
	"math"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"ndops/native/kernel"
	"ndops/native/kernel/kerneltest"
	"ndops/native/kernel/move"
	"ndops/native/kernel/scalar"
	"ndops/native/op"
)

// guarded holds small integers, whose sums of products are exact, next to a page that faults.
type guarded[T scalar.Float] struct {
	memory kerneltest.Guarded
	random *rand.Rand
}

func newGuarded[T scalar.Float](t *testing.T, seed uint64) guarded[T] {
	return guarded[T]{kerneltest.NewGuarded(t, 1<<17), rand.New(rand.NewPCG(seed, 0))}
}

func (g guarded[T]) values(n int) ([]T, uintptr) {
	first := unsafe.Pointer(unsafe.SliceData(g.memory.Edge(max(n, 1)*int(unsafe.Sizeof(T(0))), g.random.IntN(4) > 0)))
	values := unsafe.Slice((*T)(first), n)
	for i := range values {
		values[i] = T(g.random.IntN(17) - 8)
	}
	return values, uintptr(first)
}

func eachTable(t *testing.T, test32, test64 func(*testing.T, *Table)) {
	for _, isa := range kernel.Supported() {
		t.Run(isa.String()+"/float32", func(t *testing.T) { test32(t, For(isa, op.Float32)) })
		t.Run(isa.String()+"/float64", func(t *testing.T) { test64(t, For(isa, op.Float64)) })
	}
}

func TestMultiplyEveryTile(t *testing.T) { eachTable(t, testMultiply[float32], testMultiply[float64]) }

func testMultiply[T scalar.Float](t *testing.T, table *Table) {
	forA, forB, forC, forBias, forPanels := newGuarded[T](t, 1), newGuarded[T](t, 2), newGuarded[T](t, 3), newGuarded[T](t, 4), newGuarded[T](t, 5)
	random, size := rand.New(rand.NewPCG(6, 0)), table.Size
	for _, m := range []int{1, 2, 3, 4, 5, 6, 13, 50} {
		for n := 1; n <= 2*table.NR+1; n++ {
			k := random.IntN(scalar.Select(m > 13, 36, 11))
			a, aAddress := forA.values(m * k)
			b, bAddress := forB.values(k * n)
			c, cAddress := forC.values(m * n)
			p := Product{
				M: m, N: n, K: k, A: move.Block{Address: aAddress, Row: k * size, Col: size}, B: table.InPlace(bAddress, n*size),
				C: cAddress, CRow: n * size, Alpha: 2, Beta: float64(random.IntN(3) - 1), ColumnBias: random.IntN(2) == 0,
			}
			if random.IntN(2) == 0 {
				_, panels := forPanels.values(table.PackedBytes(k, n) / size)
				p.B = table.Pack(panels, move.Block{Address: bAddress, Row: n * size, Col: size}, k, n)
			}
			var bias []T
			if random.IntN(2) == 0 {
				bias, p.Bias = forBias.values(scalar.Select(p.ColumnBias, n, m))
			}
			want := make([]T, m*n)
			for index := range want {
				i, j, sum := index/n, index%n, T(0)
				if bias != nil {
					sum = bias[scalar.Select(p.ColumnBias, j, i)]
				}
				for q := range k {
					sum += a[i*k+q] * b[q*n+j]
				}
				want[index] = 2*sum + T(p.Beta)*c[index]
				if p.Beta == 0 {
					c[index] = T(math.NaN())
				}
			}
			if bias == nil && random.IntN(2) == 0 {
				table.Stream(&p)
			} else {
				table.Multiply(&p)
			}
			require.Equal(t, want, c, "%+v", p)
		}
	}
}

func TestDotsEveryTail(t *testing.T) { eachTable(t, testDots[float32], testDots[float64]) }

func testDots[T scalar.Float](t *testing.T, table *Table) {
	forA, forB, forC, size := newGuarded[T](t, 1), newGuarded[T](t, 2), newGuarded[T](t, 3), table.Size
	for k := range 2*table.Lanes + 2 {
		for n := 1; n <= 6; n++ {
			m, beta := 1+(k+3*n)%10, T(k%2)
			a, aAddress := forA.values(m * k)
			b, bAddress := forB.values(n * k)
			c, cAddress := forC.values(m * n)
			want := make([]T, m*n)
			for index := range want {
				want[index] = beta * c[index]
				for q := range k {
					want[index] += 2 * a[index/n*k+q] * b[index%n*k+q]
				}
				if beta == 0 {
					c[index] = T(math.NaN())
				}
			}
			table.Dots(m, n, k, 2, move.Block{Address: aAddress, Row: k * size, Col: size}, move.Block{Address: bAddress, Row: size, Col: k * size},
				float64(beta), move.Block{Address: cAddress, Row: n * size, Col: size})
			require.Equal(t, want, c, "m %d, n %d, k %d", m, n, k)
		}
	}
}

func TestPackRows(t *testing.T) { eachTable(t, testPackRows[float32], testPackRows[float64]) }

func testPackRows[T scalar.Float](t *testing.T, table *Table) {
	forA, forGroups, size := newGuarded[T](t, 1), newGuarded[T](t, 2), table.Size
	for m := 1; m <= 3*MR; m++ {
		for k := 1; k <= 18; k++ {
			a, address := forA.values(m * k)
			groups, to := forGroups.values((m + MR - 1) / MR * MR * k)
			packed, next := table.PackRows(to, move.Block{Address: address, Row: size, Col: m * size}, m, k)
			got := make([]T, m*k)
			for index := range got {
				i, q := index%m, index/m
				got[index] = groups[(i/MR*next+i%MR*packed.Row+q*packed.Col)/size]
			}
			require.Equal(t, a, got, "m %d, k %d", m, k)
		}
	}
}
