package aggregate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"ndops/native/kernel"
	"ndops/native/kernel/kerneltest"
)

func onEveryTable(t *testing.T, single func(*testing.T, *Kernels[float32]), double func(*testing.T, *Kernels[float64])) {
	for _, isa := range kernel.Supported() {
		t.Run(fmt.Sprint(isa, "/float32"), func(t *testing.T) { single(t, For[float32](isa)) })
		t.Run(fmt.Sprint(isa, "/float64"), func(t *testing.T) { double(t, For[float64](isa)) })
	}
}

func epsilon[T Float]() float64 {
	if unsafe.Sizeof(T(0)) == 4 {
		return 0x1p-23
	}
	return 0x1p-52
}

// guarded fills n elements that touch a guard page, and returns a float64 copy too.
func guarded[T Float](g kerneltest.Guarded, n int, atEnd bool, rng *rand.Rand) ([]T, []float64) {
	values := unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(g.Edge(n*int(unsafe.Sizeof(T(0))), atEnd)))), n)
	wide := make([]float64, n)
	for i := range values {
		values[i] = T(rng.Float64() - 0.5)
		wide[i] = float64(values[i])
	}
	return values, wide
}

func requireClose[T Float](t *testing.T, want []float64, got []T, what string, n int) {
	for i := range want {
		if !(math.Abs(want[i]-float64(got[i])) <= 8*epsilon[T]()) {
			t.Fatalf("%s, length %d: element %d is %v, not %v", what, n, i, got[i], want[i])
		}
	}
}

func TestEveryTailAgainstGuardPages(t *testing.T) { onEveryTable(t, tails[float32], tails[float64]) }

func tails[T Float](t *testing.T, k *Kernels[T]) {
	rng := rand.New(rand.NewPCG(1, 1))
	first, second, third := kerneltest.NewGuarded(t, 1<<13), kerneltest.NewGuarded(t, 1<<13), kerneltest.NewGuarded(t, 1<<13)
	for pass := range 2 * 70 {
		n, atEnd := pass/2, pass%2 == 0
		h, wantH := guarded[T](first, n, atEnd, rng)
		e, wantE := guarded[T](second, n, atEnd, rng)
		w, wantW := guarded[T](third, MaxGroup*n, atEnd, rng)
		table := Table[T]{unsafe.SliceData(w), n * int(unsafe.Sizeof(T(0)))}
		check := func(what string) {
			requireClose(t, wantH, h, what, n)
			requireClose(t, wantE, e, what, n)
			requireClose(t, wantW, w, what, n)
		}

		sum := 0.0
		for i := range n {
			sum += wantH[i] * wantE[i]
			wantE[i] += 0.25 * wantH[i]
		}
		require.InDelta(t, sum, k.Dot(h, e), 2e-15, "dot of length %d", n)
		k.Axpy(0.25, h, e)
		check("axpy")

		rows := []int{7, 0, 7}
		for _, row := range rows {
			for i := range n {
				wantE[i] += 0.125 * wantW[row*n+i]
			}
		}
		k.Collect(0.125, e, table, rows)
		for _, row := range rows {
			for i := range n {
				wantW[row*n+i] += wantH[i]
			}
		}
		k.Spread(h, table, rows)
		k.Prefetch(h)
		check("collect and spread")

		order, ahead := []int{7, 0, 3, 5, 1, 6, 2, 4}, slices.Repeat([]int{-1 << 40}, MaxGroup)
		for count := 1; count <= k.Group(order); count++ {
			labels, round := rng.Uint(), Round[T]{Table: table, Alpha: 0.125, Limit: T(count % 2)}
			for bit, row := range order[:count] {
				w, f := wantW[row*n:][:n], 0.0
				for i := range w {
					f += wantH[i] * w[i]
				}
				g := (float64(labels>>bit&1) - 1/(1+math.Exp(-f))) * 0.125
				for i := 0; i < n && (round.Limit == NoLimit || math.Abs(f) < 1); i++ {
					wantE[i] += g * w[i]
					w[i] += g * wantH[i]
				}
			}
			k.Learn(&round, h, e, order[:count], labels, &ahead[0])
			check(fmt.Sprint("learn ", count))
		}
	}
}

func TestGradientIsAccurateEverywhere(t *testing.T) {
	onEveryTable(t, gradients[float32], gradients[float64])
}

func gradients[T Float](t *testing.T, k *Kernels[T]) {
	for f := T(-85); f < 85; f += 0.0371 {
		for label := range uint(2) {
			// With h = (f, 0) and w = (1, 1), the second element of e is g.
			h, w, e, rows := []T{f, 0}, []T{1, 1}, []T{0, 0}, []int{0}
			k.Learn(&Round[T]{Table: Table[T]{Data: &w[0]}, Alpha: 1}, h, e, rows, label, &rows[0])
			want := -1 / (1 + math.Exp(-float64(f)))
			if label == 1 {
				want = 1 / (1 + math.Exp(float64(f)))
			}
			if !(math.Abs(float64(e[1])/want-1) <= 3*epsilon[T]()) {
				t.Fatalf("f = %v, label %d: g is %v, not %v", f, label, e[1], want)
			}
		}
	}
}

func TestGroupStopsBeforeARepeat(t *testing.T) {
	k := For[float32](kernel.Portable)
	require.Equal(t, 3, k.Group([]int{1, 65, 2, 65, 3}))
	require.Equal(t, MaxGroup, k.Group([]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 0}))
}

func TestDrawsAreSplitMix64(t *testing.T) {
	draws := Draws(1234567)
	require.Equal(t, []uint64{6457827717110365317, 3203168211198807973}, []uint64{draws.Next(), draws.Next()})
}
