package move_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"ndops/native/kernel"
	"ndops/native/kernel/kerneltest"
	"ndops/native/kernel/move"
)

// strides are in elements.
type strides struct{ row, col int }

// span returns the bytes from a block's lowest element to the end of its highest, and the offset of its first.
func (s strides) span(size, rows, cols int) (length, first int) {
	down, across := (rows-1)*s.row, (cols-1)*s.col
	first = -min(down, 0) - min(across, 0)
	return (first + max(down, 0) + max(across, 0) + 1) * size, first * size
}

func (s strides) block(memory []byte, first, size int) move.Block {
	return move.Block{Address: uintptr(unsafe.Pointer(&memory[first])), Row: s.row * size, Col: s.col * size}
}

// A rig holds guarded memory, so that a block can touch a guard at one end and canaries at the other.
type rig struct {
	t               *testing.T
	source, target  kerneltest.Guarded
	canaries, model []byte
}

const margin = 2 * kernel.VectorBytes

func newRig(t *testing.T) *rig {
	const capacity = 1 << 20
	debug.SetPanicOnFault(true)
	r := &rig{t, kerneltest.NewGuarded(t, capacity), kerneltest.NewGuarded(t, capacity), make([]byte, capacity), make([]byte, capacity)}
	noise := rand.NewChaCha8([32]byte{})
	_, _ = noise.Read(r.source)
	_, _ = noise.Read(r.canaries)
	return r
}

func (r *rig) check(size int, to, from strides, rows, cols int) {
	toLength, toFirst := to.span(size, rows, cols)
	fromLength, fromFirst := from.span(size, rows, cols)
	for _, atEnd := range []bool{false, true} {
		source, target := r.source.Edge(fromLength, atEnd), r.target.Edge(toLength+margin, atEnd)
		first := toFirst
		if atEnd {
			first += margin
		}
		want := r.model[:len(target)]
		copy(want, r.canaries)
		copyBytewise(want, source, first, fromFirst, size, to, from, rows, cols)
		for _, isa := range kernel.Supported() {
			copy(target, r.canaries)
			fault := catch(func() {
				move.Copy(isa, size, to.block(target, first, size), from.block(source, fromFirst, size), rows, cols)
			})
			if fault != nil || !bytes.Equal(want, target) {
				r.t.Fatalf("%v, size %d, %d×%d to %v from %v: wrong bytes or a fault (%v)", isa, size, rows, cols, to, from, fault)
			}
		}
	}
}

//go:norace
func copyBytewise(target, source []byte, toFirst, fromFirst, size int, to, from strides, rows, cols int) {
	for r := range rows {
		for c := range cols {
			for b := range size {
				target[toFirst+(r*to.row+c*to.col)*size+b] = source[fromFirst+(r*from.row+c*from.col)*size+b]
			}
		}
	}
}

func catch(f func()) (fault any) {
	defer func() { fault = recover() }()
	f()
	return nil
}

var sizes = []int{1, 2, 4, 8, 16}

func TestRunsOfEveryLength(t *testing.T) {
	r := newRig(t)
	for _, size := range sizes {
		for n := 1; n <= 4+280/size; n++ {
			for step := -3; step <= 5; step++ {
				r.check(size, strides{0, 1}, strides{0, step}, 1, n)
				if step != 0 {
					r.check(size, strides{step, 0}, strides{1, 0}, n, 1)
				}
			}
		}
	}
}

func TestSkinnyBlocksOfEveryWidth(t *testing.T) {
	r := newRig(t)
	for _, size := range sizes {
		for cols := 2; cols <= 33; cols++ {
			for _, rows := range []int{2, 3, 5, 16/size + 1, 32 / size, 64/size + 3, 71, 200} {
				packed, planes := strides{cols, 1}, strides{1, rows + 3}
				r.check(size, planes, packed, rows, cols)
				for _, from := range []strides{planes, {0, 1}, {1, 0}, {cols + 1, 1}, {cols, -1}, {-cols, 1}} {
					r.check(size, packed, from, rows, cols)
				}
			}
		}
	}
}

func TestRandomLayouts(t *testing.T) {
	r, random := newRig(t), rand.New(rand.NewPCG(1, 2))
	choose := func(values ...int) int { return values[random.IntN(len(values))] }
	layout := func(rows, cols int) strides { // in which no two elements coincide
		step, gap := choose(1, 1, 1, 1, 1, 2, 3, 4, 7), choose(0, 0, 0, 1, 2, 9)
		s := strides{cols*step + gap, step}
		if random.IntN(2) == 0 {
			s = strides{step, rows*step + gap}
		}
		return strides{s.row * choose(1, 1, 1, -1), s.col * choose(1, 1, 1, -1)}
	}
	for range 12000 {
		rows, cols := 1+random.IntN(choose(4, 20, 100)), 1+random.IntN(choose(4, 8, 20, 80))
		if cols <= 8 {
			rows *= choose(1, 3)
		}
		from := layout(rows, cols)
		switch random.IntN(8) {
		case 0:
			from.row = 0
		case 1:
			from.col = 0
		case 2: // sliding windows
			from = strides{random.IntN(9) - 4, random.IntN(9) - 4}
		}
		r.check(choose(sizes...), layout(rows, cols), from, rows, cols)
	}
}

// A complex64 is 8 bytes with the alignment of 4, and in a record its strides need not be whole elements.
func TestStridesAndAddressesOffTheElementSize(t *testing.T) {
	r := newRig(t)
	const size, count = 8, 50
	for _, isa := range kernel.Supported() {
		for _, step := range []int{0, 8, 12, 20} {
			from := move.Block{Address: uintptr(unsafe.Pointer(&r.source[4])), Col: step}
			move.Copy(isa, size, move.Block{Address: uintptr(unsafe.Pointer(&r.target[4])), Col: size}, from, 1, count)
			for i := range count {
				require.Equal(t, r.source[4+i*step:][:size], r.target[4+i*size:][:size], "%v, step %d", isa, step)
			}
		}
	}
}

func TestEmptyBlocksTouchNothing(t *testing.T) {
	nowhere := move.Block{Row: 4, Col: 4}
	for _, isa := range kernel.Supported() {
		require.NotPanics(t, func() {
			move.Copy(isa, 4, nowhere, nowhere, 0, 100)
			move.Copy(isa, 4, nowhere, nowhere, 100, 0)
		})
	}
}

type sample struct {
	name       string
	to, from   strides
	rows, cols int
}

// samples are blocks of about 8 KiB, and a few tiny ones.
func samples(size int) []sample {
	n := 8192 / size
	all := []sample{
		{"tiny3", strides{0, 1}, strides{0, 2}, 1, 3},
		{"tiny16", strides{0, 1}, strides{0, 1}, 1, 16},
		{"tiny4x4", strides{4, 1}, strides{1, 4}, 4, 4},
		{"splats", strides{64 / size, 1}, strides{1, 0}, 128, 64 / size},
		{"square", strides{64, 1}, strides{1, 200}, n / 64, 64},
		{"scatter2", strides{0, 2}, strides{0, 1}, 1, n},
		{"flip3", strides{3, 1}, strides{3, -1}, n / 3, 3},
	}
	for _, step := range []int{1, -1, 2, 3, 5} {
		all = append(all, sample{fmt.Sprint("step", step), strides{0, 1}, strides{0, step}, 1, n})
	}
	for _, k := range []int{2, 3, 4, 5, 10, 31} {
		packed, planes := strides{k, 1}, strides{1, (n/k + 63) &^ 63}
		all = append(all,
			sample{fmt.Sprint("rows", k), packed, strides{k + 1, 1}, n / k, k},
			sample{fmt.Sprint("repeatRow", k), packed, strides{0, 1}, n / k, k},
			sample{fmt.Sprint("repeatColumn", k), packed, strides{1, 0}, n / k, k},
			sample{fmt.Sprint("toPlanes", k), planes, packed, n / k, k},
			sample{fmt.Sprint("fromPlanes", k), packed, planes, n / k, k})
	}
	return all
}

func (s sample) runner(isa kernel.ISA, size int, target, source []byte) func() {
	_, first := s.from.span(size, s.rows, s.cols)
	to, from := s.to.block(target, 0, size), s.from.block(source, first, size)
	return func() { move.Copy(isa, size, to, from, s.rows, s.cols) }
}

func TestNoAllocation(t *testing.T) {
	r := newRig(t)
	for _, isa := range kernel.Supported() {
		for _, s := range samples(2) {
			require.Zero(t, testing.AllocsPerRun(2, s.runner(isa, 2, r.target, r.source)), s.name)
		}
	}
}

func BenchmarkCopy(b *testing.B) {
	target, source := kerneltest.NewGuarded(b, 1<<20), kerneltest.NewGuarded(b, 1<<20)
	clear(source)
	for _, size := range sizes[:4] {
		for _, s := range samples(size) {
			for _, isa := range kernel.Supported() {
				b.Run(fmt.Sprintf("%s/size%d/%v", s.name, size, isa), func(b *testing.B) {
					run := s.runner(isa, size, target[2048:], source)
					b.SetBytes(int64(s.rows * s.cols * size))
					for range b.N {
						run()
					}
				})
			}
		}
	}
}
