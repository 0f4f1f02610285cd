package conv

import (
	"ndops/core"
	"ndops/core/conv/internal/direct"
	"ndops/core/internal/engine"
	"ndops/native/pool"
	"ndops/native/status"
	"ndops/tad"
)

// Im2Col copies the pixels that a kernel would read of x, with zeros for the padding. patches has
// shape (N, C, KH, KW, OH, OW) and x's dtype, which may be any. p.Groups is ignored.
func Im2Col(x, patches core.Array, p Params, o *core.Options) (err error) {
	c := pool.Begin("im2col", (*pool.Options)(o))
	defer c.End(&err)
	k := anyType(c, "patches", patches)
	defer k.release()
	geometry := k.patches(&p, x.Shape(), patches.Shape())
	images := k.images("x", x)
	if !k.ready(x) {
		return k.err
	}
	return direct.Im2Col(c, x.DType(), patchesOf(k.out), images, geometry)
}

// Col2Im is the adjoint of Im2Col: each pixel of x becomes the sum of the elements of patches that stand for it.
func Col2Im(patches, x core.Array, p Params, o *core.Options) (err error) {
	c := pool.Begin("col2im", (*pool.Options)(o))
	defer c.End(&err)
	k := floating(c, "x", x)
	defer k.release()
	geometry := k.patches(&p, x.Shape(), patches.Shape())
	in := k.input("patches", patches)
	if !k.ready(patches) {
		return k.err
	}
	return direct.Col2Im(c, x.DType(), viewOf(k.out), patchesOf(in), geometry)
}

func (k *checker) patches(p *Params, xShape, patches []int) [2]direct.Axis {
	x := k.batch("x", xShape)
	if len(patches) != 5 && len(patches) != 6 {
		k.fail(status.Value, "patches has shape %s, but needs the axes (N, C, KH, KW, OH, OW), or all but N", tad.Format(patches))
	}
	if k.err != nil {
		return [2]direct.Axis{}
	}
	kernel := [2]int(patches[len(patches)-4:])
	geometry, out := k.slide(p, [2]int(x[2:]), kernel, false)
	k.batchShape("patches", patches, []int{x[0], x[1], kernel[0], kernel[1], out[0], out[1]})
	return geometry
}

func patchesOf(a engine.Array) direct.Patches {
	taps := a.Strides[len(a.Strides)-4:]
	return direct.Patches{View: viewOf(a), Taps: [2]int{taps[0] * a.DType.Size(), taps[1] * a.DType.Size()}}
}
