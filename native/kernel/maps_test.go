package kernel_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"ndops/native/kernel"
	"ndops/native/kernel/generated/array"
	"ndops/native/kernel/kerneltest"
	"ndops/native/op"
)

const longest = 2*kernel.VectorBytes + 3

// samples gives n elements: ordinary values, the borders of the type, and arbitrary bits.
func samples(random *rand.Rand, t op.DType, n int) []byte {
	special := []float64{0, math.Copysign(0, -1), 1, -1, 0.5, 2.5, math.Inf(1), math.Inf(-1), math.NaN(), 1e-40, 5e-324, 88.7, -104, 709.7, 0x1p31, 0x1p63, 1e22}
	t = op.Real(t)
	var data []byte
	for range 2 * n {
		x := random.NormFloat64() * math.Pow(10, float64(random.IntN(5)-2))
		if random.IntN(8) == 0 {
			x = special[random.IntN(len(special))]
		}
		bits := []uint64{uint64(random.Int64N(80) - 10), 1 << (8*t.Size() - 1), 1<<(8*t.Size()-1) - 1, math.MaxUint64, 0, random.Uint64() >> random.IntN(64)}[random.IntN(6)]
		switch {
		case random.IntN(8) == 0 || t.Size() == 2 && op.KindOf(t) == op.KindFloat:
			bits = random.Uint64()
		case t == op.Float32:
			bits = uint64(math.Float32bits(float32(x)))
		case t == op.Float64:
			bits = math.Float64bits(x)
		}
		data = append(data, binary.LittleEndian.AppendUint64(nil, bits)[:t.Size()]...)
	}
	return data
}

// canonical gives all NaNs the same bits.
func canonical(t op.DType, data []byte) []byte {
	t, data = op.Real(t), slices.Clone(data)
	infinity := map[op.DType]uint64{op.Float16: 0x7c00, op.BFloat16: 0x7f80, op.Float32: 0x7f800000, op.Float64: 0x7ff << 52}[t]
	for element := range slices.Chunk(data, t.Size()) {
		var word [8]byte
		copy(word[:], element)
		if infinity != 0 && binary.LittleEndian.Uint64(word[:])&^(1<<(8*t.Size()-1)) > infinity {
			copy(element, bytes.Repeat([]byte{0xff}, 8))
		}
	}
	return data
}

func address(b []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(b))) }

// A mapTester runs maps with every operand against a guard page.
type mapTester struct {
	*testing.T
	random *rand.Rand
	rooms  [kernel.MaxData]kerneltest.Guarded
}

func newMapTester(t *testing.T) *mapTester {
	m := &mapTester{T: t, random: rand.New(rand.NewPCG(1, 2))}
	for i := range m.rooms {
		m.rooms[i] = kerneltest.NewGuarded(t, 32*longest)
	}
	old := debug.SetPanicOnFault(true)
	t.Cleanup(func() { debug.SetPanicOnFault(old) })
	return m
}

// check demands, for each length, table and side, the bits that the portable kernel gives on the longest run.
func (m *mapTester) check(name string, k *kernel.Kernel, inputs []op.DType, output op.DType) {
	values := make([][]byte, len(inputs))
	for i, t := range inputs {
		values[i] = samples(m.random, t, longest)
	}
	run := func(isa kernel.ISA, n int, atEnd, inPlace bool) []byte {
		a := &kernel.Args{N: n}
		out := m.rooms[len(inputs)].Edge(n*output.Size(), atEnd)
		clear(out)
		for i, t := range inputs {
			in := m.rooms[i].Edge(n*t.Size(), atEnd)
			copy(in, values[i])
			a.Data[i], a.Step[i] = address(in), t.Size()
			if inPlace && i == 0 {
				out = in
			}
		}
		a.Data[len(inputs)], a.Step[len(inputs)] = address(out), output.Size()
		before := *a
		k.Run(isa, a)
		if *a != before {
			m.Fatalf("%s on %v changed its arguments", name, isa)
		}
		return out
	}
	raw := slices.Clone(run(kernel.Portable, longest, false, false))
	want := canonical(output, raw)
	for _, isa := range kernel.Supported() {
		for n := range longest + 1 {
			if n > kernel.VectorBytes/output.Size()+1 && n < longest && (isa == kernel.Portable || n > kernel.VectorBytes+1) {
				continue
			}
			for _, atEnd := range []bool{false, true} {
				got := run(isa, n, atEnd, !atEnd && inputs[0].Size() == output.Size())
				if !bytes.Equal(got, raw[:len(got)]) && !bytes.Equal(canonical(output, got), want[:len(got)]) {
					require.Equal(m, want[:len(got)], canonical(output, got), "%s on %v, %d elements of %x", name, isa, n, values)
				}
			}
		}
	}
}

func TestMapsGiveTheSameBitsOnEveryTableAtEveryLength(t *testing.T) {
	m := newMapTester(t)
	for _, info := range array.Ops {
		for _, compute := range op.ByWidth {
			if info == nil || info.Kernels[compute] == nil {
				continue
			}
			inputs := slices.Repeat([]op.DType{compute}, info.Family.Inputs()+len(info.Params))
			if info.Is(op.Selects) {
				inputs = []op.DType{op.Bool, compute, compute}
			}
			m.check(fmt.Sprint(info.Name, " ", compute), info.Kernels[compute], inputs, info.Types.Outcome.Of(compute))
		}
	}
	m.check("order", &array.Order, []op.DType{op.Int64, op.Uint64}, op.Int64)
}

func TestCastsGiveTheSameBitsOnEveryTableAtEveryLength(t *testing.T) {
	m := newMapTester(t)
	for _, from := range op.ByWidth {
		for _, to := range op.ByWidth {
			if from != to {
				m.check(fmt.Sprint(from, " to ", to), &array.Casts[from][to], []op.DType{from}, to)
			}
		}
	}
}
