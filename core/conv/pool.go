package conv

import (
	"ndops/core"
	"ndops/core/conv/internal/direct"
	"ndops/core/internal/engine"
	"ndops/native/pool"
	"ndops/native/status"
	"ndops/tad"
)

// PoolParams describe the windows of max or average pooling. Each pair is for rows, then columns.
// Start from [Tiling].
type PoolParams struct {
	// Padding is at most half of Kernel. An average needs a Dilation of 1.
	Kernel, Stride, Padding, Dilation [2]int
	// CeilMode adds a last window that hangs over the end, if it starts within the image.
	CeilMode bool
	// ExcludePadding divides the sum of a window by its real pixels alone.
	ExcludePadding bool
	// Divisor, unless 0, is what every sum is divided by.
	Divisor int
}

// Tiling is windows of the given size that neither overlap nor leave gaps.
func Tiling(height, width int) PoolParams {
	return PoolParams{Kernel: [2]int{height, width}, Stride: [2]int{height, width}, Dilation: [2]int{1, 1}}
}

// OutputShape is the shape of pooled images of shape x. It has a batch axis, even if x has none.
func (p PoolParams) OutputShape(x []int) ([4]int, error) {
	var k checker
	_, shape := k.pooling(&p, "x", x)
	return shape, k.err
}

func (k *checker) pooling(p *PoolParams, name string, shape []int) (geometry [2]direct.Axis, y [4]int) {
	x := k.batch(name, shape)
	if k.err != nil {
		return geometry, y
	}
	geometry, out := k.slide(&Params{Stride: p.Stride, Padding: p.Padding, Dilation: p.Dilation}, [2]int(x[2:]), p.Kernel, p.CeilMode)
	if p.Padding[0] > p.Kernel[0]/2 || p.Padding[1] > p.Kernel[1]/2 {
		k.fail(status.Value, "padding (%d, %d) is more than half of the kernel size (%d, %d)", p.Padding[0], p.Padding[1], p.Kernel[0], p.Kernel[1])
	}
	if x[2] == 0 || x[3] == 0 {
		k.fail(status.Value, "%s has shape %s, and images without pixels cannot be pooled", name, tad.Format(shape))
	}
	return geometry, [4]int{x[0], x[1], out[0], out[1]}
}

func (k *checker) divisor(p *PoolParams) direct.Divisor {
	if p.Dilation != [2]int{1, 1} {
		k.fail(status.Value, "dilation is (%d, %d), but average pooling has none", p.Dilation[0], p.Dilation[1])
	}
	return direct.Divisor{Fixed: p.Divisor, CountPadding: !p.ExcludePadding}
}

// MaxPool computes the largest element y of each window of x: the first of equals, or the last NaN. indices
// is the zero Array, or int64 of y's shape, and then receives row·W + column of each of those elements.
func MaxPool(x, y, indices core.Array, p PoolParams, o *core.Options) (err error) {
	c := pool.Begin("max_pool2d", (*pool.Options)(o))
	defer c.End(&err)
	k := floating(c, "y", y)
	defer k.release()
	geometry, shape := k.pooling(&p, "x", x.Shape())
	k.batchShape("y", y.Shape(), shape[:])
	places := k.indices(indices)
	images := k.images("x", x)
	if !k.ready(x) {
		return k.err
	}
	defer k.describe(x)
	return direct.Maximum(c, y.DType(), viewOf(k.out), places, images, geometry)
}

func (k *checker) indices(indices core.Array) direct.View {
	if indices.DType() == 0 {
		return direct.View{}
	}
	if indices.DType() != core.Int64 {
		k.fail(status.Type, "indices is %v, but must be int64", indices.DType())
	}
	k.second = engine.View(indices)
	if k.shape("indices", indices.Shape(), k.out.Shape); k.err == nil {
		k.err = k.second.CheckOutput("indices")
	}
	if k.err == nil && tad.MayOverlap(k.out.Region(), k.second.Region()) {
		k.fail(status.Value, "y and indices overlap")
	}
	if k.err != nil {
		return direct.View{}
	}
	return viewOf(k.second)
}

// MaxPoolBackward computes dx, the gradient with respect to x: each element of dy goes to the pixel that MaxPool chose.
func MaxPoolBackward(x, dy, dx core.Array, p PoolParams, o *core.Options) (err error) {
	c := pool.Begin("max_pool2d_backward", (*pool.Options)(o))
	defer c.End(&err)
	k := floating(c, "dx", dx)
	defer k.release()
	geometry, shape := k.pooling(&p, "x", x.Shape())
	k.batchShape("dy", dy.Shape(), shape[:])
	k.shape("dx", dx.Shape(), x.Shape())
	images, gradients := k.images("x", x), k.images("dy", dy)
	if !k.ready(x, dy) {
		return k.err
	}
	defer k.describe(x, dy)
	return direct.MaximumBackward(c, dx.DType(), viewOf(k.out), images, gradients, geometry)
}

// AvgPool computes the average y of each window of x.
func AvgPool(x, y core.Array, p PoolParams, o *core.Options) (err error) {
	c := pool.Begin("avg_pool2d", (*pool.Options)(o))
	defer c.End(&err)
	k := floating(c, "y", y)
	defer k.release()
	geometry, shape := k.pooling(&p, "x", x.Shape())
	k.batchShape("y", y.Shape(), shape[:])
	divisor, images := k.divisor(&p), k.images("x", x)
	if !k.ready(x) {
		return k.err
	}
	defer k.describe(x)
	return direct.Average(c, y.DType(), viewOf(k.out), images, geometry, divisor)
}

// AvgPoolBackward computes dx, the gradient with respect to the input of AvgPool.
func AvgPoolBackward(dy, dx core.Array, p PoolParams, o *core.Options) (err error) {
	c := pool.Begin("avg_pool2d_backward", (*pool.Options)(o))
	defer c.End(&err)
	k := floating(c, "dx", dx)
	defer k.release()
	geometry, shape := k.pooling(&p, "dx", dx.Shape())
	k.batchShape("dy", dy.Shape(), shape[:])
	divisor, gradients := k.divisor(&p), k.images("dy", dy)
	if !k.ready(dy) {
		return k.err
	}
	return direct.AverageBackward(c, dx.DType(), viewOf(k.out), gradients, geometry, divisor)
}
