// Package conv has two-dimensional convolution and pooling, with their gradients.
//
// Images have the axes (N, C, H, W) and weights (O, C/groups, KH, KW), with any strides: channels-last
// data is a view with permuted strides. One image may leave out the axis N. All operands of a call are
// float32, or all float64. The rules of package core hold: the output may overlap an input, a refused call
// has written nothing, and results do not depend on the number of threads.
package conv

import (
	"ndops/core"
	"ndops/core/conv/internal/direct"
	"ndops/native/pool"
	"ndops/native/stats"
)

// Params say how a kernel slides over images. Each pair is for rows, then columns. Start from [Defaults].
type Params struct {
	Stride, Dilation [2]int
	// Padding is the zeros at both ends of an axis, and ExtraPadding further ones at its far end.
	Padding, ExtraPadding [2]int
	// Groups cuts the channels into parts that are convolved apart.
	Groups int
}

// Defaults is a stride and a dilation of 1, no padding and one group.
func Defaults() Params { return Params{Stride: [2]int{1, 1}, Dilation: [2]int{1, 1}, Groups: 1} }

// OutputShape is the shape of the convolution of images of shape x with weights of shape w.
// It has a batch axis, even if x has none.
func (p Params) OutputShape(x, w []int) ([4]int, error) {
	var k checker
	_, shape := k.convolution(&p, "x", x, "w", w)
	return shape, k.err
}

// Forward computes y = x ⋆ w + bias, with the kernel not flipped. bias has shape (O), or is the zero Array.
func Forward(x, w, bias, y core.Array, p Params, o *core.Options) (err error) {
	defer stats.Record(stats.Conv, stats.Now(), &err)
	c := pool.Begin("conv2d", (*pool.Options)(o))
	defer c.End(&err)
	k := floating(c, "y", y)
	defer k.release()
	geometry, shape := k.convolution(&p, "x", x.Shape(), "w", w.Shape())
	k.batchShape("y", y.Shape(), shape[:])
	images, filter, offsets := k.images("x", x), k.filter("w", w, p.Groups), k.bias(bias, shape[1])
	if !k.ready(x, w) {
		return k.err
	}
	return direct.Forward(c, y.DType(), viewOf(k.out), images, filter, offsets, geometry)
}

// BackwardData computes dx, the gradient with respect to x, from dy, that with respect to y.
func BackwardData(dy, w, dx core.Array, p Params, o *core.Options) (err error) {
	defer stats.Record(stats.ConvBackwardData, stats.Now(), &err)
	c := pool.Begin("conv2d_backward_data", (*pool.Options)(o))
	defer c.End(&err)
	k := floating(c, "dx", dx)
	defer k.release()
	geometry, shape := k.convolution(&p, "dx", dx.Shape(), "w", w.Shape())
	k.batchShape("dy", dy.Shape(), shape[:])
	images, filter := k.images("dy", dy), k.filter("w", w, p.Groups)
	if !k.ready(dy, w) {
		return k.err
	}
	return direct.BackwardData(c, dx.DType(), viewOf(k.out), images, filter, geometry)
}

// BackwardFilter computes dw, the gradient with respect to w. The bias's is the sum of dy along axes 0, 2 and 3.
func BackwardFilter(x, dy, dw core.Array, p Params, o *core.Options) (err error) {
	defer stats.Record(stats.ConvBackwardFilter, stats.Now(), &err)
	c := pool.Begin("conv2d_backward_filter", (*pool.Options)(o))
	defer c.End(&err)
	k := floating(c, "dw", dw)
	defer k.release()
	geometry, shape := k.convolution(&p, "x", x.Shape(), "dw", dw.Shape())
	k.batchShape("dy", dy.Shape(), shape[:])
	images, gradients := k.images("x", x), k.images("dy", dy)
	if !k.ready(x, dy) {
		return k.err
	}
	return direct.BackwardFilter(c, dw.DType(), filterOf(viewOf(k.out), p.Groups), images, gradients, geometry)
}
