package kernel_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"ndops/native/kernel"
	"ndops/native/kernel/generated/array"
	"ndops/native/kernel/kerneltest"
	"ndops/native/op"
)

// smallWholes gives n elements from 1 to 3, whose sums are exact in any order.
func smallWholes(random *rand.Rand, t op.DType, n int) []byte {
	values := make([]int64, n)
	for i := range values {
		values[i] = 1 + random.Int64N(3)
	}
	data := unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), 8*n)
	return cast(t, op.Int64, data, n)
}

func cast(to, from op.DType, data []byte, n int) []byte {
	if to == from {
		return data
	}
	converted := make([]byte, n*to.Size()+32)
	sink = [2][]byte{data, converted}
	array.Casts[from][to].Run(kernel.Portable, &kernel.Args{N: n,
		Data: [kernel.MaxData]uintptr{address(data), address(converted)}, Step: [kernel.MaxData]int{from.Size(), to.Size()}})
	return converted[:n*to.Size()]
}

// sink keeps slices on the heap, where their addresses hold still.
var sink [2][]byte

// A foldTester reduces small matrices that lie against a guard page.
type foldTester struct {
	*mapTester
	state kerneltest.Guarded
}

func (f *foldTester) reduce(r *op.Reducer, t op.DType, inputs [][]byte, isa kernel.ISA, inner, atEnd bool, n int) []float64 {
	const rows = 2
	lanes, length := n, rows
	if inner {
		lanes, length = rows, n
	}
	a := &kernel.Args{State: kernel.State(address(f.state.Edge(len(r.Slots)*kernel.SlotBytes, atEnd))), Rows: rows, Ahead: [kernel.MaxData]int{64}}
	a.Scalars[0] = math.Float64bits(0.5)
	op.SetCount(a, length)
	for i, values := range inputs {
		in := f.rooms[i].Edge(rows*n*t.Size(), atEnd)
		copy(in, values)
		a.Data[i], a.Step[i] = address(in), n*t.Size()
	}
	if len(inputs) == 1 { // for the terms that a pass keeps
		a.Data[1], a.Step[1] = address(f.rooms[1].Edge(rows*n*t.Size(), atEnd)), n*t.Size()
	}
	for try := r; try != nil; try = try.Next(a.State, lanes) {
		for _, pass := range try.Passes {
			a.N = lanes
			pass.Start.Run(isa, a)
			if a.N = n; inner {
				pass.Inner.Run(isa, a)
			} else {
				pass.Outer.Run(isa, a)
			}
		}
		if a.N = lanes; try.Seal != nil {
			try.Seal.Run(isa, a)
		}
	}
	a.Other = a.State
	r.Merge.Run(isa, a)
	for i, result := range r.Results {
		a.Data[i], a.Step[i] = address(f.rooms[i].Edge(lanes*result.Size(), atEnd)), result.Size()
	}
	r.Finish.Run(isa, a)
	var results []float64
	for i, result := range r.Results {
		data := f.rooms[i].Edge(lanes*result.Size(), atEnd)
		if result != op.Float64 {
			data = cast(op.Float64, result, data, lanes)
		}
		results = append(results, unsafe.Slice((*float64)(unsafe.Pointer(&data[0])), lanes)...)
	}
	return results
}

func TestFoldsStayInBoundsAndAgreeOnEveryTableAtEveryLength(t *testing.T) {
	f := &foldTester{newMapTester(t), kerneltest.NewGuarded(t, 16*kernel.SlotBytes)}
	for _, info := range array.Ops {
		for _, dtype := range op.ByWidth {
			if info == nil || info.Reducers[dtype] == nil {
				continue
			}
			var inputs [][]byte
			for range info.Family.Inputs() {
				inputs = append(inputs, smallWholes(f.random, dtype, 2*longest))
			}
			for r := info.Reducers[dtype]; r != nil; r = r.Short {
				f.check(fmt.Sprint(info.Name, " ", dtype), r, dtype, inputs)
			}
			if r := info.Reducers[dtype]; r.Retry != nil {
				for i := range len(inputs[0]) / 8 {
					*(*float64)(unsafe.Pointer(&inputs[0][8*i])) *= 0x1p200
				}
				f.check(fmt.Sprint(info.Name, " of huge ", dtype), r, dtype, inputs)
			}
		}
	}
}

func (f *foldTester) check(name string, r *op.Reducer, dtype op.DType, inputs [][]byte) {
	for n := 1; n <= 2*kernel.VectorBytes+1; n++ {
		for _, inner := range []bool{true, false} {
			want := f.reduce(r, dtype, inputs, kernel.Portable, inner, n%2 == 0, n)
			for _, isa := range kernel.Supported()[1:] {
				for _, atEnd := range []bool{false, true} {
					got := f.reduce(r, dtype, inputs, isa, inner, atEnd, n)
					if !slices.EqualFunc(got, want, agree) {
						require.Equal(f, want, got, "%s on %v, inner %v, length %d", name, isa, inner, n)
					}
				}
			}
		}
	}
}

func agree(got, want float64) bool {
	return got == want || math.IsNaN(got) && math.IsNaN(want) || math.Abs(got-want) <= 1e-6*max(1, math.Abs(want))
}
