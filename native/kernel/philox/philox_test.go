package philox_test

import (
	"math"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mathext"

	"ndops/native/kernel"
	"ndops/native/kernel/generated/random"
	"ndops/native/kernel/kerneltest"
	"ndops/native/kernel/philox"
	"ndops/native/op"
)

// The answers are those of Random123's kat_vectors, from D. E. Shaw Research.
func TestKnownAnswers(t *testing.T) {
	const ones = math.MaxUint32
	require.Equal(t, [4]uint32{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}, philox.Block(0, 0, 0, 0, 0))
	require.Equal(t, [4]uint32{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}, philox.Block(math.MaxUint64, ones, ones, ones, ones))
	require.Equal(t, [4]uint32{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1},
		philox.Block(0x299f31d0_a4093822, 0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344))
}

// guarded is n values that end at a guard page.
func guarded[T any](t *testing.T, n int) ([]T, uintptr) {
	var zero T
	size := n * int(unsafe.Sizeof(zero))
	first := unsafe.Pointer(unsafe.SliceData(kerneltest.NewGuarded(t, size).Edge(size, true)))
	return unsafe.Slice((*T)(first), n), uintptr(first)
}

func TestKernelsGiveTheWordsOfBlock(t *testing.T) {
	const key, word, attempt = 0xfedcba98_76543210, 0x80000003, 0xfffffffe
	// The runs cross the carry between the counter's words, and the end of the stream.
	for _, first := range []int{0, 1<<34 - 40, -40} {
		for _, n := range []int{1, 3, 4, 7, 9, 31, 33, 127, 128, 129, 300} {
			positions, positionsAddress := guarded[int](t, n)
			want := make([]uint32, n)
			for i := range positions {
				positions[i] = first + i
				p := uint64(first + i)
				want[i] = philox.Block(key, uint32(p/4), uint32(p/4>>32), word, attempt)[p%4]
			}
			for _, isa := range kernel.Supported() {
				a := kernel.Args{N: n, First: first, Scalars: [8]uint64{key, word, attempt}}
				run, address := guarded[uint32](t, (n+philox.Granule-1)/philox.Granule*philox.Granule)
				a.Data[0] = address
				random.Words.Run(isa, &a)
				require.Equal(t, want, run[:n], "%v from %d", isa, first)

				listed, address := guarded[uint32](t, n)
				a.Data[0], a.Data[1], a.Step[0], a.Step[1] = positionsAddress, address, 8, 4
				random.WordsAt.Run(isa, &a)
				require.Equal(t, want, listed, "%v at %d", isa, first)
			}
		}
	}
}

// invert runs an inversion kernel on bits that no test could wait for. It is for float32 if T is, and then takes the upper words.
func invert[T float32 | float64](t *testing.T, isa kernel.ISA, k *[op.DTypeCount]kernel.Kernel, bits []uint64, parameters ...T) []T {
	a, dtype, slot := kernel.Args{N: len(bits)}, op.Float32, 0
	shifts := []int{32}
	if unsafe.Sizeof(T(0)) == 8 {
		dtype, shifts = op.Float64, []int{32, 0}
	}
	for _, shift := range shifts {
		words, address := guarded[uint32](t, len(bits))
		for i := range words {
			words[i] = uint32(bits[i] >> shift)
		}
		a.Data[slot], a.Step[slot], slot = address, 4, slot+1
	}
	for _, parameter := range parameters {
		values, address := guarded[T](t, kernel.VectorBytes)
		for i := range values {
			values[i] = parameter
		}
		a.Data[slot], slot = address, slot+1
	}
	out, address := guarded[T](t, len(bits))
	a.Data[slot], a.Step[slot] = address, dtype.Size()
	k[dtype].Run(isa, &a)
	return out
}

// checkInversions covers each binade of the distance from both ends and from the middle.
func checkInversions[T float32 | float64](t *testing.T, width int, epsilon, reach float64) {
	var bits []uint64
	for shift := 1; shift <= 64; shift++ {
		for i := range uint64(16) {
			near := (1<<63 | i*0x9e3779b97f4a7c15) >> shift
			bits = append(bits, near, ^near, 1<<63+near, 1<<63-1-near)
		}
	}
	for _, isa := range kernel.Supported() {
		normals, exponentials := invert[T](t, isa, &random.Normal, bits, 0, 1), invert[T](t, isa, &random.Exponential, bits, 1)
		for i, b := range bits {
			share := func(b uint64, width int) float64 { return math.Ldexp(float64(b>>(64-width))+0.5, -width) }
			want := math.Copysign(mathext.NormalQuantile(share(min(b, ^b), width)), float64(int64(b^1<<63)))
			if math.Abs(want) < 0.5 {
				want = math.Sqrt2 * math.Erfinv(math.Ldexp(float64(int64(b^1<<63)>>(64-width))+0.5, 1-width))
			}
			require.InEpsilon(t, want, float64(normals[i]), 4*epsilon, "normal of %#x on %v", b, isa)

			if want = -math.Log(share(^b, width-1)); b < 1<<63 {
				want = -math.Log1p(-share(b, width-1))
			}
			require.InEpsilon(t, want, float64(exponentials[i]), 3*epsilon, "exponential of %#x on %v", b, isa)
		}
		ends := []uint64{0, math.MaxUint64}
		extremes := invert[T](t, isa, &random.Normal, ends, 0, 1)
		require.Less(t, extremes[0], T(-reach))
		require.Greater(t, extremes[1], T(reach))
		require.Equal(t, []T{0, T(1 - epsilon/2)}, invert[T](t, isa, &random.Uniform, ends, 0, 1, 1))
	}
}

func TestInversionsAreAccurateIntoTheTails(t *testing.T) {
	checkInversions[float32](t, 32, 0x1p-23, 6.3)
	checkInversions[float64](t, 64, 0x1p-52, 9.1)
}
