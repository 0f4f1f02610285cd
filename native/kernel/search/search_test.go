package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"ndops/native/kernel"
	"ndops/native/kernel/kerneltest"
	"ndops/native/kernel/scalar"
	"ndops/native/kernel/search/abi"
)

var random = rand.New(rand.NewPCG(1, 2))

// guarded returns small integers, whose sums are exact, just before a page that faults.
func guarded[T scalar.Float | uint32 | uint64](g kerneltest.Guarded, n int) ([]T, uintptr) {
	first := unsafe.Pointer(unsafe.SliceData(g.Edge(max(n, 1)*int(unsafe.Sizeof(T(0))), true)))
	all := unsafe.Slice((*T)(first), n)
	for i := range all {
		all[i] = T(random.IntN(9) - 4)
	}
	return all, uintptr(first)
}

func add(term abi.Term, sum, a, b float64) float64 {
	if term == abi.LargestDifference {
		return max(sum, math.Abs(a-b))
	}
	return sum + [abi.Terms]float64{
		abi.Product: a * b, abi.SquaredDifference: (a - b) * (a - b), abi.AbsoluteDifference: math.Abs(a - b),
		abi.Greater: max(a, b), abi.Unequal: min(math.Abs(a-b), 1), abi.SquareOfA: a * a, abi.SquareOfB: b * b,
	}[term]
}

func TestEveryTail(t *testing.T) {
	var g [4]kerneltest.Guarded
	for i := range g {
		g[i] = kerneltest.NewGuarded(t, 1<<16)
	}
	for _, isa := range kernel.Supported() {
		t.Run(isa.String(), func(t *testing.T) {
			for n := range 70 {
				for term := range abi.Terms {
					testRows[float32](t, Tables[isa].Rows[0][term], term, g, n)
					testRows[float64](t, Tables[isa].Rows[1][term], term, g, n)
					testGrid(t, &Tables[isa], term, g, n%4)
				}
				testFilter[float32](t, &Tables[isa], g, n+1)
				testFilter[float64](t, &Tables[isa], g, n+1)
				testCentre[float32](t, Tables[isa].Centre[0], g, n+1)
				testCentre[float64](t, Tables[isa].Centre[1], g, n+1)
				testBound[float32](t, &Tables[isa], g[0], 3*n)
				testBound[float64](t, &Tables[isa], g[0], 3*n)
				testRanks[float32, uint32](t, Tables[isa].Ranks[0], g, 1+n%9, 1+n)
				testRanks[float64, uint64](t, Tables[isa].Ranks[1], g, 1+n%9, 1+n)
				testRoots(t, &Tables[isa], g[0], n+1)
				testCosines(t, &Tables[isa], g, n+1)
			}
		})
	}
}

// oldSums returns sums for a kernel to replace or to resume, and what the new ones start from.
func oldSums(g kerneltest.Guarded, n int) (sums, start []float64, address uintptr, resume bool) {
	sums, address = guarded[float64](g, n)
	start, resume = make([]float64, n), random.IntN(2) == 0
	for i := range sums {
		if sums[i] += 4; resume {
			start[i] = sums[i]
		}
	}
	return sums, start, address, resume
}

func testRows[T scalar.Float](t *testing.T, rows func(*abi.Rows), term abi.Term, g [4]kerneltest.Guarded, k int) {
	a, aAddress := guarded[float64](g[0], k)
	b, bAddress := guarded[T](g[1], 2*k)
	c, want, cAddress, resume := oldSums(g[2], 2)
	for i, y := range b {
		want[i/k] = add(term, want[i/k], a[i%k], float64(y))
	}
	rows(&abi.Rows{Count: 2, K: k, A: aAddress, B: bAddress, BRow: k * int(unsafe.Sizeof(T(0))), C: cAddress, Resume: resume})
	require.Equal(t, want, c, "term %d, k %d", term, k)
}

func testGrid(t *testing.T, table *Table, term abi.Term, g [4]kerneltest.Guarded, k int) {
	nr, cols := table.NR, 2*table.NR
	a, aAddress := guarded[float64](g[0], abi.GridRows*k)
	b, bAddress := guarded[float64](g[1], cols*k)
	c, want, cAddress, resume := oldSums(g[2], abi.GridRows*cols)
	for index := range want {
		for p, i, j := 0, index/cols, index%cols; p < k; p++ {
			want[index] = add(term, want[index], a[i*k+p], b[(j/nr*k+p)*nr+j%nr])
		}
	}
	table.Grid[term](&abi.Grid{Count: 2, K: k, A: aAddress, ARow: 8 * k, B: bAddress, C: cAddress, CRow: 8 * cols, Resume: resume})
	require.Equal(t, want, c, "term %d, k %d", term, k)
}

func testFilter[T scalar.Float](t *testing.T, table *Table, g [4]kerneltest.Guarded, n int) {
	size := int(unsafe.Sizeof(T(0)))
	x, xAddress := guarded[T](g[0], 3*n)
	limits, limitsAddress := guarded[T](g[1], (n+15)/16*16)
	scales, scalesAddress := guarded[T](g[2], 3)
	x[random.IntN(3*n)], limits[random.IntN(n)] = T(math.NaN()), T(math.NaN())
	want := []uint32{}
	for i, value := range x {
		if !(value*scales[i/n] > limits[i%n]) {
			want = append(want, uint32(i/n<<16|i%n))
		}
	}
	hits, hitsAddress := guarded[uint32](g[3], len(want))
	args := abi.Filter{Rows: 3, N: n, X: xAddress, XRow: n * size, Scales: scalesAddress, Limits: limitsAddress, LimitStep: size, Hits: hitsAddress}
	table.Filter[size/8](&args)
	require.Equal(t, want, hits)
	require.Equal(t, hitsAddress+uintptr(4*len(want)), args.Hits)
}

func testCentre[T scalar.Float](t *testing.T, centre func(*abi.Centre), g [4]kerneltest.Guarded, k int) {
	stride := (k + 15) / 16 * 16
	from, fromAddress := guarded[T](g[0], 2*k)
	origin, originAddress := guarded[T](g[1], k)
	to, toAddress := guarded[float32](g[2], 2*stride)
	norms, normsAddress := guarded[float32](g[3], 2)
	centre(&abi.Centre{
		Count: 2, K: k, From: fromAddress, FromRow: k * int(unsafe.Sizeof(T(0))), Origin: originAddress, To: toAddress, ToRow: 4 * stride, Norms: normsAddress,
	})
	for i, norm := range norms {
		want, squares := make([]float32, k), float32(0)
		for p := range want {
			want[p] = float32(from[i*k+p] - origin[p])
			squares += want[p] * want[p]
		}
		require.Equal(t, want, to[i*stride:][:k])
		require.Equal(t, squares, norm)
	}
}

func testBound[T scalar.Float](t *testing.T, table *Table, g kerneltest.Guarded, extra int) {
	size := int(unsafe.Sizeof(T(0)))
	for i, bound := range table.Bound[size/8] {
		groups := (2 << i) * table.VectorBytes / size
		x, address := guarded[T](g, groups+extra)
		minima := slices.Repeat([]float64{math.Inf(1)}, groups)
		for j := range x {
			if x[j] *= T(random.IntN(30)); x[j] == 0 {
				x[j] = T(math.NaN())
			} else if j < len(x)/groups*groups {
				minima[j%groups] = min(minima[j%groups], -float64(x[j]))
			}
		}
		slices.Sort(minima)
		args := abi.Bound{N: len(x), K: 1 + random.IntN(groups), X: address, Scale: -1}
		bound(&args)
		require.Equal(t, minima[args.K-1], args.Value)
	}
}

func testRanks[T scalar.Float, I uint32 | uint64](t *testing.T, ranks func(*abi.Ranks), g [4]kerneltest.Guarded, n, cols int) {
	row, k := (cols+15)/16*16, 1+random.IntN(n)
	x, xAddress := guarded[T](g[0], n*row)
	order, orderAddress := guarded[I](g[1], len(x))
	for i := range x {
		x[i] *= T([]float64{1, -1, math.Inf(1)}[random.IntN(3)]) // which makes −0 and NaN too
	}
	before := slices.Clone(x)
	ranks(&abi.Ranks{N: n, K: k, Cols: cols, Row: row * int(unsafe.Sizeof(T(0))), X: xAddress, Order: orderAddress})
	for col := range cols {
		var want []int
		for i := range n {
			want = append(want, i)
		}
		slices.SortStableFunc(want, func(i, j int) int { return cmp.Compare(before[j*row+col], before[i*row+col]) })
		for place, i := range want[:k] {
			require.Equal(t, I(i), order[place*row+col])
		}
	}
}

func testRoots(t *testing.T, table *Table, g kerneltest.Guarded, n int) {
	x, address := guarded[float64](g, n)
	for i := range x {
		x[i] += 4
	}
	want := slices.Clone(x)
	for i := range x {
		x[i] *= x[i]
	}
	table.Roots(&abi.Roots{N: n, X: address})
	require.Equal(t, want, x)
}

func testCosines(t *testing.T, table *Table, g [4]kerneltest.Guarded, n int) {
	x, xAddress := guarded[float64](g[0], n)
	b, bAddress := guarded[float64](g[1], n)
	want := make([]float64, n)
	for j := range x {
		want[j] = 1 - max(-1, min(1, x[j]/math.Abs(2*b[j]))) // NaN for 0/0
		b[j] *= b[j]
	}
	table.Cosines(&abi.Cosines{N: n, X: xAddress, A: 4, B: bAddress, Offset: 1, Sign: -1})
	require.Zero(t, slices.Compare(want, x), "%v, not %v", x, want)
}
