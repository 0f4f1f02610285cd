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
//	slices.go            its sum over the batch, in an order that workers do not change
//	average.go           average pooling, as a correlation; maximum.go is max pooling
//	reduction.go         pooling of large windows, by the engine's reductions
//	spreading.go         the gradient of an average over large windows
//	csr.go, sparse.go, patches.go
package direct

import (
	"unsafe"

	"ndops/core/internal/ints"
	"ndops/native/kernel"
	kernels "ndops/native/kernel/conv"
	"ndops/native/kernel/conv/abi"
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

// rows is the view of the rows from first to end.
func (v View) rows(first, end int) View {
	v.Address, v.Shape[2] = v.at(0, 0, first, 0), end-first
	return v
}

// channelsLast reports whether a pixel's channels lie nearer to each other than to the next pixel's.
func (v *View) channelsLast() bool {
	for axis := 3; axis >= 2; axis-- {
		if v.Shape[axis] > 1 {
			return v.Shape[1] > 1 && ints.Abs(v.Stride[1]) < ints.Abs(v.Stride[axis])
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

// balanced is the size of the fewest equal parts of n that are about at most limit, in whole units.
func balanced(n, limit, unit int) int {
	units := ints.CeilDiv(n, unit)
	return min(n, ints.CeilDiv(units, ints.CeilDiv(units, max(limit/unit, 1)))*unit)
}

// work turns a count of multiplications into the pool's cheap elements, without overflow.
func work(results, termsEach int) int {
	return int(min(float64(results)*(1+float64(termsEach)/8), 1<<60))
}
