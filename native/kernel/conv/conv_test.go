package conv

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"ndops/native/kernel"
	"ndops/native/kernel/conv/abi"
	"ndops/native/kernel/kerneltest"
	"ndops/native/op"
)

// A bench hands out operands that touch guard pages. Their values are small integers, whose sums are exact.
type bench[T float32 | float64] struct {
	*abi.Kernels
	t     *testing.T
	pages [6]kerneltest.Guarded
	atEnd bool
	rng   *rand.Rand
	size  int
}

func guarded[E any](page kerneltest.Guarded, n int, atEnd bool) ([]E, uintptr) {
	var e E
	first := unsafe.Pointer(&page.Edge(n*int(unsafe.Sizeof(e)), atEnd)[0])
	return unsafe.Slice((*E)(first), n), uintptr(first)
}

func (b *bench[T]) operand(page, n int) ([]T, uintptr) {
	s, address := guarded[T](b.pages[page], n, b.atEnd)
	for i := range s {
		s[i] = T(b.rng.IntN(9) - 4)
	}
	return s, address
}

// tile has three steps, and rows of n elements that follow each other in To.
func (b *bench[T]) tile(rows, n int) (*abi.Tile, []abi.Row) {
	steps, stepsAt := guarded[abi.Step](b.pages[4], 3, b.atEnd)
	table, tableAt := guarded[abi.Row](b.pages[5], rows, b.atEnd)
	for i := range steps {
		steps[i] = abi.Step{A: i * b.size, B: (2 - i) * b.size}
	}
	for r := range table {
		table[r] = abi.Row{A: 3 * r * b.size, To: r * n * b.size}
	}
	return &abi.Tile{Steps: stepsAt, StepsEnd: stepsAt + 3*unsafe.Sizeof(steps[0]), Rows: tableAt, Last: (n-1)%b.Lanes + 1}, table
}

func (b *bench[T]) product(product func(*abi.Tile), rows, vectors, last int, lanewise, resume bool) {
	n, width, lane := (vectors-1)*b.Lanes+last, vectors*b.Lanes, 0
	if lanewise {
		lane = 1
	}
	t, _ := b.tile(2*rows, n)
	var x, y, start, to []T
	x, t.A = b.operand(0, 6*rows+lane*(width-1))
	y, t.B = b.operand(1, width+2)
	to, t.To = b.operand(2, 2*rows*n)
	t.Repeat, t.NextRows = 2, rows*int(unsafe.Sizeof(abi.Row{}))
	if !resume {
		start, t.Start = b.operand(3, width+2*rows-1)
		t.StartRow, t.StartVector, t.NextStart = b.size, b.Lanes*b.size, rows*b.size
	}
	want := slices.Clone(to)
	for i := range want {
		r, j := i/n, i%n
		if !resume {
			want[i] = start[r+j]
		}
		for k := range 3 {
			want[i] += x[3*r+k+lane*j] * y[2-k+j]
		}
	}
	product(t)
	require.True(b.t, slices.Equal(want, to), "%d×%d, last %d, lanewise %v, resume %v", rows, vectors, last, lanewise, resume)
}

func (b *bench[T]) rows(n int) {
	t, table := b.tile(2, n)
	var x, to []T
	x, t.A = b.operand(0, 5+b.Lanes)
	to, t.To = b.operand(1, 2*n)
	_, t.Start = b.operand(2, 2*n)
	t.Repeat = 2
	b.Largest(t)
	want := make([]T, len(to))
	for i := range to {
		window := x[3*(i/n)+i%n:][:3]
		want[i] = slices.Max(window)
		require.EqualValues(b.t, (2-slices.Index(window, want[i]))*b.size, *at[int32](t.Start, i*b.size))
	}
	require.Equal(b.t, want, to)

	for r := range table {
		*(*T)(unsafe.Pointer(&table[r].A)) = T(r + 3)
	}
	for i := range want {
		want[i] /= T(i/n + 3)
	}
	b.Divide(t)
	require.Equal(b.t, want, to)
}

// route has taps that lie outside the pages, and never win.
func (b *bench[T]) route(n int) {
	t, table := b.tile(2, n)
	var gradients, to []T
	gradients, t.A = b.operand(0, 3+b.Lanes)
	to, t.To = b.operand(1, 2*n+1)
	_, t.Start = b.operand(2, len(gradients))
	taps := steps(t.Steps, t.StepsEnd)
	for i, offset := range []int{0, b.size, 8192} {
		taps[i] = abi.Step{A: offset, B: i}
	}
	winners := make([]int, len(gradients))
	for i := range winners {
		winners[i], *at[T](t.Start, i*b.size) = b.rng.IntN(2), 0
		*at[int32](t.Start, i*b.size) = int32(winners[i])
	}
	want := slices.Clone(to)
	for i := range len(table) * n {
		want[i+winners[3*(i/n)+i%n]] += gradients[3*(i/n)+i%n]
	}
	t.Repeat = len(table)
	b.Route(t)
	require.Equal(b.t, want, to)
}

func (b *bench[T]) axpy(n int) {
	t, _ := b.tile(1, n)
	from, fromAt := b.operand(0, n+2)
	to, toAt := b.operand(1, n+2)
	terms, termsAt := guarded[abi.Term](b.pages[2], 2, b.atEnd)
	want := slices.Clone(to)
	for i := range terms {
		terms[i] = abi.Term{To: toAt, From: fromAt, Steps: t.Steps, StepsEnd: t.StepsEnd}
		*(*T)(unsafe.Pointer(&terms[i].Factor)) = T(i + 2)
	}
	for i := range 3 * n {
		want[i/n+i%n] += 5 * from[2-i/n+i%n]
	}
	b.Axpy(termsAt, 2, n)
	require.Equal(b.t, want, to)
}

func testKernels[T float32 | float64](t *testing.T, isa kernel.ISA, dtype op.DType) {
	b := bench[T]{Kernels: For(isa, dtype), t: t, rng: rand.New(rand.NewPCG(1, 2)), size: dtype.Size()}
	for i := range b.pages {
		b.pages[i] = kerneltest.NewGuarded(t, 8192)
	}
	for _, b.atEnd = range []bool{false, true} {
		for last := 1; last <= b.Lanes; last++ {
			for i, family := range []*abi.Products{&b.Broadcast, &b.Lanewise} {
				for v := range family {
					for r, product := range family[v] {
						if product != nil {
							b.product(product, r+1, v+1, last, i == 1, false)
							b.product(product, r+1, v+1, last, i == 1, true)
						}
					}
				}
			}
			b.rows(last)
			b.route(last)
			b.axpy(last)
			b.axpy(2*b.Lanes + last)
		}
	}
}

func TestEveryKernelAtEveryTailBetweenGuardPages(t *testing.T) {
	for _, isa := range kernel.Supported() {
		t.Run(fmt.Sprint(isa, "/float32"), func(t *testing.T) { testKernels[float32](t, isa, op.Float32) })
		t.Run(fmt.Sprint(isa, "/float64"), func(t *testing.T) { testKernels[float64](t, isa, op.Float64) })
	}
}

func at[T any](base uintptr, offset int) *T { return (*T)(kernel.Pointer(base + uintptr(offset))) }

func steps(first, end uintptr) []abi.Step {
	return unsafe.Slice(at[abi.Step](first, 0), (end-first)/unsafe.Sizeof(abi.Step{}))
}
