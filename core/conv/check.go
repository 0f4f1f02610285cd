package conv

import (
	"math"
	"slices"
	"unsafe"

	"ndops/core"
	"ndops/core/conv/internal/direct"
	"ndops/core/internal/engine"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/status"
	"ndops/tad"
)

// limit bounds strides, padding and the reach of a kernel, so that sums of their products cannot overflow.
const limit = math.MaxInt32

// A checker validates the arguments of one call, and keeps the first error.
type checker struct {
	call    *pool.Call
	out     engine.Array
	outName string
	// second is another output, or the zero Array.
	second engine.Array
	err    error
	// The executors keep bare addresses. These pointers, on the heap, hold the memory alive and in place.
	held   [5]unsafe.Pointer
	inputs int
}

var checkers pool.Recycler[checker]

func (k *checker) release() {
	*k = checker{}
	checkers.Put(k)
}

// anyType starts the checks with the call's output. Release the checker when the call is over.
func anyType(c *pool.Call, name string, out core.Array) *checker {
	k := checkers.Get()
	k.call, k.out, k.outName = c, engine.View(out), name
	k.err = k.out.CheckOutput(name)
	return k
}

// floating also refuses an output that is neither float32 nor float64.
func floating(c *pool.Call, name string, out core.Array) *checker {
	k := anyType(c, name, out)
	if t := out.DType(); t != op.Float32 && t != op.Float64 {
		k.fail(status.Type, "%s is %v, but convolution and pooling take float32 or float64", name, t)
	}
	return k
}

func (k *checker) fail(code status.Code, format string, args ...any) {
	if k.err == nil {
		k.err = status.Errorf(code, format, args...)
	}
}

func (k *checker) rank(name string, shape []int, rank int, axes string) bool {
	if len(shape) != rank || slices.Min(shape) < 0 {
		k.fail(status.Value, "%s has shape %s, but needs the %d axes %s", name, tad.Format(shape), rank, axes)
	}
	return k.err == nil
}

func (k *checker) shape(name string, shape, want []int) {
	if k.err == nil && !slices.Equal(shape, want) {
		k.fail(status.Value, "%s has shape %s, but the other arguments need %s", name, tad.Format(shape), tad.Format(want))
	}
}

// batch checks the shape of images, and gives a lone image a batch axis.
func (k *checker) batch(name string, shape []int) [4]int {
	if len(shape) != 3 && len(shape) != 4 || slices.Min(shape) < 0 {
		k.fail(status.Value, "%s has shape %s, but needs the axes (N, C, H, W) or (C, H, W)", name, tad.Format(shape))
		return [4]int{}
	}
	batch := [4]int{1}
	copy(batch[4-len(shape):], shape)
	return batch
}

// batchShape is shape for an operand that may leave out a batch axis of length 1.
func (k *checker) batchShape(name string, shape, want []int) {
	if len(shape) == len(want)-1 && want[0] == 1 {
		want = want[1:]
	}
	k.shape(name, shape, want)
}

func (k *checker) pair(name string, values [2]int, least int) {
	if min(values[0], values[1]) < least || max(values[0], values[1]) > limit {
		k.fail(status.Value, "%s is (%d, %d), but must be from %d to %d", name, values[0], values[1], least, limit)
	}
}

// slide checks how a kernel moves over an image, and returns the output's height and width.
// With roundUp, a last window may hang over the padding's end if it starts before the padding.
func (k *checker) slide(p *Params, image, kernel [2]int, roundUp bool) (geometry [2]direct.Axis, out [2]int) {
	k.pair("the kernel size", kernel, 1)
	k.pair("stride", p.Stride, 1)
	k.pair("dilation", p.Dilation, 1)
	k.pair("padding", p.Padding, 0)
	k.pair("the extra padding", p.ExtraPadding, 0)
	var padded, reach [2]int
	for i := range geometry {
		geometry[i] = direct.Axis{Taps: kernel[i], Stride: p.Stride[i], Padding: p.Padding[i], Dilation: p.Dilation[i]}
		padded[i], reach[i] = image[i]+2*p.Padding[i]+p.ExtraPadding[i], (kernel[i]-1)*p.Dilation[i]+1
	}
	k.pair("the size of the dilated kernel", reach, 1)
	for i := 0; i < len(out) && k.err == nil; i++ {
		room := padded[i] - reach[i]
		if roundUp {
			room += p.Stride[i] - 1
		}
		if room < 0 {
			k.fail(status.Value, "the kernel spans %d×%d pixels, and is larger than the padded image of %d×%d", reach[0], reach[1], padded[0], padded[1])
		}
		if out[i] = room/p.Stride[i] + 1; roundUp && (out[i]-1)*p.Stride[i] >= image[i]+p.Padding[i] {
			out[i]--
		}
	}
	return geometry, out
}

// convolution checks the shapes of images and weights against each other, and returns that of the result.
func (k *checker) convolution(p *Params, xName string, xShape []int, wName string, w []int) (geometry [2]direct.Axis, y [4]int) {
	x := k.batch(xName, xShape)
	switch {
	case !k.rank(wName, w, 4, "(O, C/groups, KH, KW)"):
		return geometry, y
	case p.Groups < 1:
		k.fail(status.Value, "groups is %d, but must be at least 1", p.Groups)
	case x[1]%p.Groups != 0 || w[0]%p.Groups != 0:
		k.fail(status.Value, "%d groups do not divide both the %d input and the %d output channels", p.Groups, x[1], w[0])
	case x[1]/p.Groups != w[1]:
		k.fail(status.Value, "%s has shape %s, which with groups=%d needs %d channels in %s, but that has shape %s",
			xName, tad.Format(xShape), p.Groups, x[1]/p.Groups, wName, tad.Format(w))
	}
	geometry, out := k.slide(p, [2]int(x[2:]), [2]int(w[2:]), false)
	return geometry, [4]int{x[0], w[0], out[0], out[1]}
}

// input checks an operand of the output's type.
func (k *checker) input(name string, a core.Array) engine.Array {
	if a.DType() != k.out.DType && a.DType() != 0 {
		k.fail(status.Type, "%s is %v, but %s is %v", name, a.DType(), k.outName, k.out.DType)
	}
	return k.apart(name, a)
}

// apart returns an operand, or a copy if it overlaps an output.
func (k *checker) apart(name string, a core.Array) engine.Array {
	in := engine.View(a)
	k.held[k.inputs] = in.Data
	k.inputs++
	if k.err == nil {
		k.err = in.CheckInput(name)
	}
	if k.err == nil {
		in, k.err = engine.Detach(k.call, in, k.out)
	}
	if k.err == nil && k.second.DType != 0 {
		in, k.err = engine.Detach(k.call, in, k.second)
	}
	return in
}

// images views an input whose shape has been checked.
func (k *checker) images(name string, a core.Array) direct.View {
	if in := k.input(name, a); k.err == nil {
		return viewOf(in)
	}
	return direct.View{}
}

func (k *checker) filter(name string, a core.Array, groups int) direct.Filter {
	return filterOf(k.images(name, a), max(groups, 1))
}

func (k *checker) bias(a core.Array, outputs int) direct.View {
	if a.DType() == 0 {
		return direct.NoBias()
	}
	k.shape("bias", a.Shape(), []int{outputs})
	if in := k.input("bias", a); k.err == nil {
		return direct.View{Address: uintptr(in.Data), Stride: [4]int{1: in.Strides[0] * in.DType.Size()}}
	}
	return direct.View{}
}

// ready reports whether all checks passed, and describes the call to the log and the profile.
func (k *checker) ready(inputs ...core.Array) bool {
	k.describe(inputs...)
	return k.err == nil
}

// describe is deferred by a pooling too, since the engine may have described its own part of the work.
func (k *checker) describe(inputs ...core.Array) {
	if k.err == nil && k.call.Traced() {
		views := make([]engine.Array, len(inputs))
		for i, a := range inputs {
			views[i] = engine.View(a)
		}
		engine.Describe(k.call, "direct", k.out, views...)
	}
}

// viewOf takes the first two and the last two axes. Images and patches of odd rank have no batch axis, and get one.
func viewOf(a engine.Array) direct.View {
	v, rank := direct.View{Address: uintptr(a.Data), Shape: [4]int{1}}, len(a.Shape)
	for i, axis := range [4]int{0 - rank%2, 1 - rank%2, rank - 2, rank - 1} {
		if axis >= 0 {
			v.Shape[i], v.Stride[i] = a.Shape[axis], a.Strides[axis]*a.DType.Size()
		}
	}
	return v
}

func filterOf(v direct.View, groups int) direct.Filter {
	v.Shape[0] /= groups
	return direct.Filter{View: v, Groups: groups, GroupStride: v.Shape[0] * v.Stride[0]}
}
