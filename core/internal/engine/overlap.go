package engine

import (
	"unsafe"

	"ndops/native/memory"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/status"
	"ndops/tad"
)

// Copy broadcasts from into to, converting as NumPy's astype does. The two may overlap.
func Copy(call *pool.Call, to, from Array) error {
	p := New(call)
	defer p.Release()
	p.Store("the copy", p.Cast(p.Load("the source", from), to.DType), to)
	return p.Map()
}

// Zero clears an array.
func Zero(call *pool.Call, to Array) error {
	p := New(call)
	defer p.Release()
	p.Store("the result", p.constant(op.Scalar{Type: op.Int64}, to.DType), to)
	return p.Map()
}

// Temporary is an uninitialised C-order array that lives until the call ends.
func Temporary(call *pool.Call, t op.DType, shape []int) (Array, error) {
	if err := CheckShape(shape); err != nil {
		return Array{}, err
	}
	space, err := call.Alloc(memory.Align(16*len(shape)) + tad.Layout{Shape: shape}.Len()*t.Size())
	if err != nil {
		return Array{}, err
	}
	words, data := memory.Slice[int](space, 2*len(shape))
	a := Array{unsafe.Pointer(unsafe.SliceData(data)), t, tad.Layout{Shape: words[:len(shape)], Strides: words[len(shape):]}}
	for dim, stride := len(shape)-1, 1; dim >= 0; dim-- {
		a.Shape[dim], a.Strides[dim] = shape[dim], stride
		stride *= shape[dim]
	}
	return a, nil
}

var noStrides [tad.MaxRank]int

// Detach returns a, or a copy of it if it may overlap out.
func Detach(call *pool.Call, a, out Array) (Array, error) {
	if !tad.MayOverlap(a.Region(), out.Region()) {
		return a, nil
	}
	// A dimension that only repeats is copied once.
	var space [tad.MaxRank]int
	distinct := append(space[:0], a.Shape...)
	for dim, stride := range a.Strides {
		if stride == 0 {
			distinct[dim] = 1
		}
	}
	copied, err := Temporary(call, a.DType, distinct)
	if err != nil {
		return a, err
	}
	err = Copy(call, copied, Array{a.Data, a.DType, tad.Layout{Shape: copied.Shape, Strides: a.Strides}})
	for dim, stride := range a.Strides {
		if stride == 0 {
			copied.Shape[dim], copied.Strides[dim] = a.Shape[dim], 0
		}
	}
	return copied, err
}

// separate replaces each input that an output would spoil by a copy. An input that is exactly an
// elementwise output stays, since each block is read before it is written.
// This is the first work of every driver, so a rehearsal ends here.
func (p *Program) separate() {
	if p.rehearsing {
		p.Fail(ErrRehearsed)
	}
	for i := range p.operands {
		out := &p.operands[i]
		if out.role == input || out.Data == nil {
			continue
		}
		region := out.Region()
		for j := range p.operands {
			other := &p.operands[j]
			switch {
			case p.err != nil || j == i || other.role == virtual || j < i && other.role == out.role || !tad.MayOverlap(other.Region(), region):
			case other.role != input:
				p.failf(status.Value, "two outputs overlap")
			case out.role == lineOutput && p.lines.inPlace && tad.SameElements(other.Region(), region):
			case out.role == output && tad.SameElements(other.Region(), region):
				p.nodes[other.value].overwritten = true
				p.nodes[out.value].overwrites = true
			default:
				other.Array, p.err = Detach(p.call, other.Array, out.Array)
				p.recording = false
			}
		}
	}
}
