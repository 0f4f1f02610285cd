package conv

import (
	"ndops/core"
	"ndops/core/conv/internal/direct"
	"ndops/core/internal/engine"
	"ndops/native/pool"
	"ndops/native/stats"
	"ndops/native/status"
	"ndops/tad"
)

// SparseImages is a batch as a CSR matrix with a row for each image. Pixel (c, h, w) is column (c·H + h)·W + w.
// A row's columns may come in any order, and repeated ones add up. A pixel that is not stored takes no
// part in any sum, so it does not turn an infinite factor into NaN as a stored zero does.
type SparseImages struct {
	// Shape is (N, C, H, W).
	Shape [4]int
	// Image i has the entries from Offsets[i] up to Offsets[i+1] of Columns and Values. All three
	// are vectors, the first two of int32 or int64.
	Offsets, Columns, Values core.Array
}

// ForwardSparse is Forward for a sparse x.
func ForwardSparse(x SparseImages, w, bias, y core.Array, p Params, o *core.Options) (err error) {
	defer stats.Record(stats.SparseConv, stats.Now(), &err)
	c := pool.Begin("conv2d_sparse", (*pool.Options)(o))
	defer c.End(&err)
	k := floating(c, "y", y)
	defer k.release()
	geometry, shape := k.convolution(&p, "x", x.Shape[:], "w", w.Shape())
	k.batchShape("y", y.Shape(), shape[:])
	images, filter, offsets := k.sparse("x", &x), k.filter("w", w, p.Groups), k.bias(bias, shape[1])
	if !k.ready(x.Values, w) {
		return k.err
	}
	return direct.SparseForward(c, y.DType(), viewOf(k.out), images, filter, offsets, geometry)
}

// BackwardDataSparse is BackwardData for a sparse dy.
func BackwardDataSparse(dy SparseImages, w, dx core.Array, p Params, o *core.Options) (err error) {
	defer stats.Record(stats.SparseConvBackwardData, stats.Now(), &err)
	c := pool.Begin("conv2d_backward_data_sparse", (*pool.Options)(o))
	defer c.End(&err)
	k := floating(c, "dx", dx)
	defer k.release()
	geometry, shape := k.convolution(&p, "dx", dx.Shape(), "w", w.Shape())
	k.batchShape("dy", dy.Shape[:], shape[:])
	images, filter := k.sparse("dy", &dy), k.filter("w", w, p.Groups)
	if !k.ready(dy.Values, w) {
		return k.err
	}
	return direct.SparseBackwardData(c, dx.DType(), viewOf(k.out), images, filter, geometry)
}

// BackwardFilterSparseX is BackwardFilter for a sparse x.
func BackwardFilterSparseX(x SparseImages, dy, dw core.Array, p Params, o *core.Options) error {
	return backwardFilterSparse(&x, dy, true, dw, &p, o)
}

// BackwardFilterSparseDY is BackwardFilter for a sparse dy.
func BackwardFilterSparseDY(x core.Array, dy SparseImages, dw core.Array, p Params, o *core.Options) error {
	return backwardFilterSparse(&dy, x, false, dw, &p, o)
}

func backwardFilterSparse(sparse *SparseImages, dense core.Array, isX bool, dw core.Array, p *Params, o *core.Options) (err error) {
	defer stats.Record(stats.SparseConvBackwardFilter, stats.Now(), &err)
	c := pool.Begin("conv2d_backward_filter_sparse", (*pool.Options)(o))
	defer c.End(&err)
	x, dy, sparseName, denseName := sparse.Shape[:], dense.Shape(), "x", "dy"
	if !isX {
		x, dy, sparseName, denseName = dy, x, denseName, sparseName
	}
	k := floating(c, "dw", dw)
	defer k.release()
	geometry, shape := k.convolution(p, "x", x, "dw", dw.Shape())
	k.batchShape("dy", dy, shape[:])
	entries, images := k.sparse(sparseName, sparse), k.images(denseName, dense)
	if !k.ready(sparse.Values, dense) {
		return k.err
	}
	return direct.SparseBackwardFilter(c, dw.DType(), filterOf(viewOf(k.out), p.Groups), entries, images, isX, geometry)
}

// sparse checks every offset and column.
func (k *checker) sparse(name string, s *SparseImages) (x direct.Sparse) {
	var strides [4]int
	if err := (tad.Layout{Shape: s.Shape[:], Strides: strides[:]}).Check(); err != nil {
		k.fail(status.Value, "%s: %v", name, err)
	}
	x.Shape = s.Shape
	x.Offsets = k.indexVector(name, "offsets", k.apart("offsets", s.Offsets))
	x.Columns = k.indexVector(name, "columns", k.apart("columns", s.Columns))
	x.Values = k.vector(name, "values", k.input("values", s.Values))
	if k.err != nil {
		return x
	}
	x.Entries = s.Values.Len()
	if s.Offsets.Len() != s.Shape[0]+1 || s.Columns.Len() != x.Entries {
		k.fail(status.Value, "%s has %d images, %d offsets, %d columns and %d values, but needs an offset more than images, and a column for each value",
			name, s.Shape[0], s.Offsets.Len(), s.Columns.Len(), x.Entries)
		return x
	}
	k.err = x.Check(k.call, name)
	return x
}

func (k *checker) indexVector(name, part string, a engine.Array) direct.Indices {
	if a.DType != core.Int32 && a.DType != core.Int64 {
		k.fail(status.Type, "the %s of %s are %v, but must be int32 or int64", part, name, a.DType)
	}
	return k.vector(name, part, a)
}

func (k *checker) vector(name, part string, a engine.Array) direct.Indices {
	if len(a.Shape) != 1 {
		k.fail(status.Value, "the %s of %s have shape %s, but must be a vector", part, name, tad.Format(a.Shape))
	}
	if k.err != nil {
		return direct.Indices{}
	}
	return direct.Indices{Address: uintptr(a.Data), Stride: a.Strides[0] * a.DType.Size(), Size: a.DType.Size()}
}
