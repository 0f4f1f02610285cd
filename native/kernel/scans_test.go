package kernel_test

import (
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"ndops/native/kernel"
	"ndops/native/kernel/generated/array"
	"ndops/native/kernel/kerneltest"
	"ndops/native/op"
)

// runningSums adds up a matrix of small whole numbers along its rows or down its columns, going over it twice.
func runningSums(dtype op.DType, data []byte, rows, cols int, inner bool) []byte {
	values := unsafe.Slice((*int64)(unsafe.Pointer(&cast(op.Int64, dtype, data, rows*cols)[0])), rows*cols)
	totals, sums := map[int]int64{}, make([]int64, rows*cols)
	for range 2 {
		for i, x := range values {
			lane := map[bool]int{true: i / cols, false: i % cols}[inner]
			totals[lane] += x
			sums[i] = totals[lane]
		}
	}
	return cast(dtype, op.Int64, unsafe.Slice((*byte)(unsafe.Pointer(&sums[0])), 8*len(sums)), len(sums))
}

func TestScansStayInBoundsAndCarryTheirTotalsAtEveryLength(t *testing.T) {
	const rows = 2
	m, states := newMapTester(t), kerneltest.NewGuarded(t, 4*kernel.SlotBytes)
	for _, info := range array.Ops {
		for _, dtype := range op.ByWidth {
			if info == nil || info.Scanners[dtype] == nil {
				continue
			}
			scanner := info.Scanners[dtype]
			for n := 1; n <= kernel.VectorBytes+1; n++ {
				data := smallWholes(m.random, dtype, rows*n)
				for variant := range 4 {
					inner, atEnd := variant&1 != 0, variant&2 != 0
					in, out, state := m.rooms[0].Edge(len(data), atEnd), m.rooms[1].Edge(len(data), atEnd), states.Edge(4*kernel.SlotBytes, atEnd)
					copy(in, data)
					// The other scans must agree with their portable kernels, which come first.
					var want []byte
					if info.Name == "cumsum" {
						want = runningSums(dtype, data, rows, n, inner)
					}
					for _, isa := range kernel.Supported() {
						clear(out)
						a := &kernel.Args{N: n, Rows: rows, State: kernel.State(address(state)),
							Data: [kernel.MaxData]uintptr{address(in), address(out)}, Step: [kernel.MaxData]int{n * dtype.Size(), n * dtype.Size()}}
						a.N = max(n, rows)
						scanner.Start.Run(isa, a)
						a.N = n
						for range 2 {
							if inner {
								scanner.Inner.Run(isa, a)
							} else {
								scanner.Outer.Run(isa, a)
								scanner.Carry.Run(isa, a)
							}
						}
						if want == nil {
							want = slices.Clone(out)
						}
						if !strings.HasSuffix(info.Name, "prod") || op.KindOf(dtype) < op.KindFloat { // whose roundings differ
							require.Equal(t, want, out, "%s of %v on %v, inner %v, length %d", info.Name, dtype, isa, inner, n)
						}
					}
				}
			}
		}
	}
}
