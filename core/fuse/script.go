package fuse

import (
	"hash/maphash"
	"slices"
	"sync/atomic"
	"unsafe"

	"ndops/core"
	"ndops/core/internal/engine"
	"ndops/native/env"
	"ndops/native/jit"
	"ndops/native/memory"
	"ndops/native/pool"
)

// Checking and planning a small call take several times as long as its work. So when the same program comes twice with
// the same layouts, and its passes are plain compiled maps, they are kept as a script that later calls only repeat.

// A script knows arrays by number: first the inputs, then the outputs, and then its temporaries.
type script struct {
	key     []int
	hash    uint64           // of the key
	strokes []*engine.Stroke // nil if the call cannot be repeated
	spans   []span           // of the inputs and the outputs
	inputs  int
	// touches lists the pairs of an output and another array whose spans met.
	touches []touch
	// inspected holds the inputs whose values shaped the plan.
	inspected []inspection
	// temporaries holds the place of each in scratchBytes.
	temporaries  []int
	scratchBytes int
}

// A span is the bytes of an array, relative to its first element.
type span struct{ low, high int }

type touch struct{ output, other, distance int }

type inspection struct {
	input int
	value string
}

// scriptElements is the most in an output whose planning is worth saving.
const scriptElements = 1 << 18

// scripts holds the last that was made for each hash of a key, and sightings the last hash that found none.
var (
	scripts   [1024]atomic.Pointer[script]
	sightings [len(scripts)]atomic.Uint64
	seed      = maphash.MakeSeed()
)

// A recorder is the runner's room for finding, making and repeating scripts.
type recorder struct {
	key      []int
	hash     uint64
	script   *script // that the call is making, or nil
	novel    bool    // the call is a small one that has not come before, and may never come again
	arrays   []unsafe.Pointer
	repeater engine.Repeater
}

// describe makes the key of a call, and reports whether it may have a script.
func (r *recorder) describe(call *pool.Call, p *Program, inputs, outputs []core.Array) bool {
	if len(p.Steps) > MaxSteps || len(inputs) > MaxInputs || len(outputs) > MaxOutputs || len(outputs) == 0 || outputs[0].Len() > scriptElements {
		return false
	}
	for i := range p.Steps {
		if s := &p.Steps[i]; s.Axes != 0 || len(s.Args) > 3 || len(s.Params) > engine.MaxParams {
			return false
		}
	}
	key := append(r.key[:0], int(call.ISA), int(env.FlushSubnormals.Get()), p.Inputs, len(p.Steps), len(p.Outputs), len(inputs))
	for i := range p.Steps {
		s := &p.Steps[i]
		key = append(key, int(s.Op)<<32|int(s.DType)<<16|len(s.Args)<<8|len(s.Params))
		for _, arg := range s.Args {
			key = append(key, int(arg))
		}
		for _, param := range s.Params {
			t, bits := param.Bits()
			key = append(key, int(t), int(bits))
		}
	}
	for _, v := range p.Outputs[:min(len(p.Outputs), MaxOutputs)] {
		key = append(key, int(v))
	}
	r.arrays = r.arrays[:0]
	for _, arrays := range [...][]core.Array{inputs, outputs} {
		for i := range arrays {
			a := &arrays[i]
			key, r.arrays = append(key, int(a.DType())<<16|len(a.Shape())), append(r.arrays, a.Pointer())
			for dim, length := range a.Shape() {
				key = append(key, length, a.Strides()[dim])
			}
		}
	}
	r.key, r.hash = key, maphash.Bytes(seed, unsafe.Slice((*byte)(unsafe.Pointer(&key[0])), 8*len(key)))
	return true
}

// recall repeats the script of a call, and reports whether that has done the work. If there is none, it may start one.
func (r *recorder) recall(call *pool.Call, p *Program, inputs, outputs []core.Array) (done bool, err error) {
	if r.script, r.hash = nil, 0; env.Watching() || !jit.Available(call.ISA) || !r.describe(call, p, inputs, outputs) {
		return false, nil
	}
	place := r.hash % uint64(len(scripts))
	s := scripts[place].Load()
	if s != nil && slices.Equal(s.key, r.key) {
		if s.strokes == nil || !s.fits(r.arrays) {
			return false, nil
		}
		if s.hold() {
			defer s.release(len(s.strokes))
			return r.repeat(call, s)
		}
	}
	if r.novel = sightings[place].Swap(r.hash) != r.hash; !r.novel {
		r.script = &script{key: slices.Clone(r.key), hash: r.hash, inputs: len(inputs)}
		scripts[place].Store(&script{key: r.script.key}) // until it turns out that the call can be repeated
	}
	return false, nil
}

// A Ticket names a program together with the types and layouts of its arrays. The zero Ticket names none.
type Ticket uint64

// Repeat does what the call that gave the ticket did, on other arrays of the very same types and layouts: first the
// inputs, then the outputs. It checks none of that, and so is quicker than Run. Unless it is done, call Run instead.
func (t Ticket) Repeat(arrays []unsafe.Pointer, options *core.Options) (done bool, err error) {
	s := scripts[uint64(t)%uint64(len(scripts))].Load()
	if s == nil || s.hash != uint64(t) || s.strokes == nil || len(arrays) != len(s.spans) || env.Watching() {
		return false, nil
	}
	call := pool.Begin("fused", (*pool.Options)(options))
	defer call.End(&err)
	done = true // if a fault ends the call
	if !jit.Available(call.ISA) || s.key[0] != int(call.ISA) || s.key[1] != int(env.FlushSubnormals.Get()) || !s.fits(arrays) || !s.hold() {
		return false, nil
	}
	defer s.release(len(s.strokes))
	r := runners.Get()
	defer r.release()
	r.arrays = append(r.arrays[:0], arrays...)
	return r.repeat(call, s)
}

// meet reports whether the spans of two arrays do.
func (s *script) meet(arrays []unsafe.Pointer, i, j int) (distance int, meet bool) {
	distance = int(uintptr(arrays[j]) - uintptr(arrays[i]))
	return distance, s.spans[i].low < distance+s.spans[j].high && distance+s.spans[j].low < s.spans[i].high
}

// fits reports whether arrays overlap only as the script's own did, and have the values that it relies on.
func (s *script) fits(arrays []unsafe.Pointer) bool {
	for i := s.inputs; i < len(s.spans); i++ {
		for j := range i {
			if distance, meet := s.meet(arrays, i, j); meet && !slices.Contains(s.touches, touch{i, j, distance}) {
				return false
			}
		}
	}
	for _, seen := range s.inspected {
		if unsafe.String((*byte)(arrays[seen.input]), len(seen.value)) != seen.value {
			return false
		}
	}
	return true
}

// hold keeps the code of all the strokes, or reports that some of it is gone.
func (s *script) hold() bool {
	for i, stroke := range s.strokes {
		if !stroke.Hold() {
			s.release(i)
			return false
		}
	}
	return true
}

func (s *script) release(strokes int) {
	for _, stroke := range s.strokes[:strokes] {
		stroke.Release()
	}
}

// repeat runs a script. After a hard argument the work is not done, but no input has changed.
func (r *recorder) repeat(call *pool.Call, s *script) (done bool, err error) {
	scratch, err := call.Alloc(s.scratchBytes)
	for i := 0; i < len(s.temporaries) && err == nil; i++ {
		r.arrays = append(r.arrays, unsafe.Pointer(&scratch[s.temporaries[i]]))
	}
	for i := 0; i < len(s.strokes) && err == nil; i++ {
		err = r.repeater.Repeat(call, s.strokes[i], r.arrays)
	}
	stopped := r.repeater.Stopped.Load() && r.repeater.Stopped.Swap(false)
	return err != nil || !stopped, err
}

// numberOf is the number by which a script knows a stored value. The temporaries have the first passes.
func (r *runner) numberOf(v Value) int {
	if r.script == nil || int(v) < r.inputs {
		return int(v)
	}
	return r.inputs + len(r.outputs) + slices.IndexFunc(r.passes, func(p pass) bool { return p.value == v })
}

// addStroke extends the script, or gives it up.
func (r *runner) addStroke(stroke *engine.Stroke) {
	if stroke == nil || slices.ContainsFunc(stroke.Inspected, func(array int) bool { return array >= r.inputs }) {
		r.script = nil
		return
	}
	r.script.strokes = append(r.script.strokes, stroke)
	for _, input := range stroke.Inspected {
		v := &r.values[input]
		r.script.inspected = append(r.script.inspected, inspection{input, string(unsafe.Slice((*byte)(v.Data), v.DType.Size()))})
	}
}

// keepScript publishes the script of a call that has gone well, if it has made one.
func (r *runner) keepScript() {
	s := r.script
	if s == nil {
		return
	}
	spanOf := func(a *engine.Array) span {
		low, high := a.Bounds()
		return span{low * a.DType.Size(), (high + 1) * a.DType.Size()}
	}
	for i := range r.inputs {
		s.spans = append(s.spans, spanOf(&r.values[i].Array))
	}
	for i := range r.outputs {
		s.spans = append(s.spans, spanOf(&r.outputs[i].Array))
		for j := range r.inputs + i {
			if distance, meet := s.meet(r.arrays, r.inputs+i, j); meet {
				s.touches = append(s.touches, touch{r.inputs + i, j, distance})
			}
		}
	}
	for _, p := range r.passes {
		if v := &r.values[p.value]; p.temporary() {
			s.temporaries, s.scratchBytes = append(s.temporaries, s.scratchBytes), s.scratchBytes+memory.Align(v.Len()*v.DType.Size())
		}
	}
	// What has been written in place could not be done again, and an inspected value may no longer be what it was.
	if s.touches == nil || s.inspected == nil && !slices.ContainsFunc(s.strokes, (*engine.Stroke).MayStop) {
		scripts[r.hash%uint64(len(scripts))].Store(s)
	}
}
