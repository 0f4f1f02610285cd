// Package direct computes convolutions and pooling on checked operands, without an im2col matrix.
//
// A task copies the part of the input that a block of output pixels reads into a padded window. A table
// of offsets into that window then drives the indirect kernels of native/kernel/conv. Each result is one
// chain of sums in the order channel, row tap, column tap, so no choice of blocks changes its bits.
//
//	axis.go, window.go   which input pixels a block reads, and their copy in scratch
//	product.go           the loops around a kernel
//	plan.go              the choice of block sizes, and of what the vector lanes hold
//	correlate.go         the convolution and its data gradient
//	gradient.go          the filter gradient
//	average.go, maximum.go, sparse.go, patches.go
package direct

import (
	"unsafe"

	"ndops/native/kernel"
	kernels "ndops/native/kernel/conv"
	"ndops/native/kernel/conv/abi"
	"ndops/native/kernel/move"
	"ndops/native/memory"
	"ndops/native/op"
	"ndops/native/pool"
)

// A View is a batch of images: axes image, channel, row and column, with strides in bytes.
type View struct {
	Address       uintptr
	Shape, Stride [4]int
}

func (v *View) at(n, c, h, w int) uintptr {
	return v.Address + uintptr(n*v.Stride[0]+c*v.Stride[1]+h*v.Stride[2]+w*v.Stride[3])
}

func (v *View) elements() int { return v.Shape[0] * v.Shape[1] * v.Shape[2] * v.Shape[3] }

// part is the view of some channels of a block.
func (v *View) part(b *block, channels interval) View {
	return View{v.at(b.images.first, channels.first, b.rows.first, b.cols.first), [4]int{b.images.n, channels.n, b.rows.n, b.cols.n}, v.Stride}
}

// channelsLast reports whether a pixel's channels lie nearer to each other than to the next pixel's.
func (v *View) channelsLast() bool {
	for axis := 3; axis >= 2; axis-- {
		if v.Shape[axis] > 1 {
			return v.Shape[1] > 1 && abs(v.Stride[1]) < abs(v.Stride[axis])
		}
	}
	return true
}

// interleaved lays images out channels-last, with pixel bytes to a pixel.
func interleaved(address uintptr, shape [4]int, size, pixel int) View {
	return View{address, shape, [4]int{shape[2] * shape[3] * pixel, size, shape[3] * pixel, pixel}}
}

// A Filter is weights whose View is one group: axes output, input, row tap and column tap.
type Filter struct {
	View
	Groups, GroupStride int
}

// transposed exchanges inputs and outputs, as the data gradient does.
func (f Filter) transposed() Filter {
	f.Shape[0], f.Shape[1] = f.Shape[1], f.Shape[0]
	f.Stride[0], f.Stride[1] = f.Stride[1], f.Stride[0]
	return f
}

func (f Filter) part(groups, outs, ins interval) Filter {
	f.Address = f.at(outs.first, ins.first, 0, 0) + uintptr(groups.first*f.GroupStride)
	f.Groups, f.Shape[0], f.Shape[1] = groups.n, outs.n, ins.n
	return f
}

// packed lays out f's shape as [input][row tap][column tap][group][output], with pitch bytes to a tap.
func (f Filter) packed(address uintptr, size, pitch int) Filter {
	return Filter{View{address, f.Shape, [4]int{size, f.taps() * pitch, f.Shape[3] * pitch, pitch}}, f.Groups, f.Shape[0] * size}
}

func (f *Filter) taps() int { return f.Shape[2] * f.Shape[3] }

// depthwise reports whether every channel is a group of its own.
func (f *Filter) depthwise() bool { return f.Shape[0] == 1 && f.Shape[1] == 1 }

// A machine is the kernel table and element size of one call.
type machine struct {
	*abi.Kernels
	isa  kernel.ISA
	size int
}

func machineOf(c *pool.Call, t op.DType) machine {
	return machine{kernels.For(c.ISA, t), c.ISA, t.Size()}
}

func (m *machine) vectorBytes() int { return m.Lanes * m.size }

// bits is an element in the low bytes of a word, as kernels take constants.
func (m *machine) bits(value float64) uint64 {
	if m.size == 4 {
		narrow := float32(value)
		return uint64(*(*uint32)(unsafe.Pointer(&narrow)))
	}
	return *(*uint64)(unsafe.Pointer(&value))
}

// A dim is one axis of a copy, with its two strides.
type dim struct{ n, to, from int }

// simplify drops axes of length 1, sorts by the target's stride, and merges what is contiguous on both sides.
func simplify(dims []dim) []dim {
	sorted := dims[:0]
	for _, d := range dims {
		if d.n == 1 {
			continue
		}
		sorted = append(sorted, d)
		for i := len(sorted) - 1; i > 0 && abs(sorted[i].to) < abs(sorted[i-1].to); i-- {
			sorted[i], sorted[i-1] = sorted[i-1], sorted[i]
		}
	}
	merged := sorted[:min(1, len(sorted))]
	for _, d := range sorted[len(merged):] {
		if inner := &merged[len(merged)-1]; d.to == inner.n*inner.to && d.from == inner.n*inner.from {
			inner.n *= d.n
		} else {
			merged = append(merged, d)
		}
	}
	return merged
}

// copy moves elements between two layouts of up to five axes.
func (m *machine) copy(to, from uintptr, dims ...dim) {
	d := [5]dim{{1, m.size, m.size}, {n: 1}, {n: 1}, {n: 1}, {n: 1}}
	copy(d[:], simplify(dims))
	// A transposition pairs the target's nearest axis with the source's.
	for i := 2; i < len(d) && d[0].from != m.size; i++ {
		if d[i].n > 1 && abs(d[i].from) < abs(d[1].from) {
			d[1], d[i] = d[i], d[1]
		}
	}
	for i := range d[4].n {
		for j := range d[3].n {
			for k := range d[2].n {
				move.Copy(m.isa, m.size,
					move.Block{Address: to + uintptr(i*d[4].to+j*d[3].to+k*d[2].to), Row: d[1].to, Col: d[0].to},
					move.Block{Address: from + uintptr(i*d[4].from+j*d[3].from+k*d[2].from), Row: d[1].from, Col: d[0].from},
					d[1].n, d[0].n)
			}
		}
	}
}

func (v *View) dim(axis int, from *View) dim {
	return dim{v.Shape[axis], v.Stride[axis], from.Stride[axis]}
}

// copyView copies as much of from as to has room for.
func (m *machine) copyView(to, from View) {
	m.copy(to.Address, from.Address, to.dim(0, &from), to.dim(1, &from), to.dim(2, &from), to.dim(3, &from))
}

func (m *machine) copyFilter(to, from Filter) {
	m.copy(to.Address, from.Address, dim{to.Groups, to.GroupStride, from.GroupStride},
		to.dim(0, &from.View), to.dim(1, &from.View), to.dim(2, &from.View), to.dim(3, &from.View))
}

// zeros is a row of zero elements, and is never written.
var zeros [512]complex128

func zerosAddress() uintptr { return uintptr(unsafe.Pointer(&zeros)) }

func (m *machine) zero(v View) {
	var none View
	d := [4]dim{{1, m.size, 0}, {n: 1}, {n: 1}, {n: 1}}
	copy(d[:], simplify([]dim{v.dim(0, &none), v.dim(1, &none), v.dim(2, &none), v.dim(3, &none)}))
	for first := 0; first < d[0].n; first += len(zeros) {
		m.copy(v.Address+uintptr(first*d[0].to), zerosAddress(), dim{min(len(zeros), d[0].n-first), d[0].to, m.size}, d[1], d[2], d[3])
	}
}

func addressOf[T any](s []T) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(s))) }

func addressOfValue[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }

func element[T any](address uintptr) *T { return (*T)(kernel.Pointer(address)) }

// A layout adds up the parts of a worker's scratch space.
type layout struct{ bytes int }

// A place is where n values lie in a worker's scratch space.
type place[T any] struct{ offset, n int }

func reserve[T any](l *layout, n int) place[T] {
	var value T
	p := place[T]{l.bytes, n}
	l.bytes += memory.Align(n * int(unsafe.Sizeof(value)))
	return p
}

func (p place[T]) in(w *pool.Worker) []T {
	s, _ := memory.Slice[T](w.Scratch[p.offset:], p.n)
	return s
}

// shared allocates n zero values that all workers see.
func shared[T any](c *pool.Call, n int) ([]T, error) {
	var value T
	bytes, err := c.Alloc(n * int(unsafe.Sizeof(value)))
	if err != nil {
		return nil, err
	}
	clear(bytes)
	s, _ := memory.Slice[T](bytes, n)
	return s, nil
}

func abs(n int) int { return max(n, -n) }

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func roundUp(n, unit int) int { return ceilDiv(n, unit) * unit }

// balanced is the size of the fewest equal parts of n that are about at most limit, in whole units.
func balanced(n, limit, unit int) int {
	units := ceilDiv(n, unit)
	return min(n, ceilDiv(units, ceilDiv(units, max(limit/unit, 1)))*unit)
}

// work turns a count of multiplications into the pool's cheap elements, without overflow.
func work(results, termsEach int) int {
	return int(min(float64(results)*(1+float64(termsEach)/8), 1<<60))
}
