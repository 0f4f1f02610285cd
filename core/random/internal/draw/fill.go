// Package draw executes the random ops. A Recipe describes an op; a job checks its arguments and cuts
// the output into tiles; and a block turns the positions of one tile into words, and those into draws.
package draw

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"ndops/core/internal/engine"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/status"
	"ndops/tad"
)

const maxArguments = 3

// An Argument is a Number if that has a type, and otherwise an Array.
type Argument struct {
	Number op.Scalar
	Array  engine.Array
}

// A Request is an op with its arguments.
type Request struct {
	Recipe    *Recipe
	Arguments [maxArguments]Argument
}

// A Stream gives the elements their positions: the next ones, in C order, which advances Position;
// or if Placed, those at Strides from Position, which stays.
type Stream struct {
	Key      uint64
	Position *uint64
	Placed   bool
	Strides  []int
}

// take returns the first position. A placed stream is only read, since its memory may be constant.
func (s *Stream) take(count uint64) uint64 {
	if s.Placed {
		return atomic.LoadUint64(s.Position)
	}
	return atomic.AddUint64(s.Position, count) - count
}

// A job is the state of one call.
type job struct {
	call      *pool.Call
	recipe    *Recipe
	z         engine.Array
	arguments [maxArguments]engine.Array
	numbers   [maxArguments]uint64 // the memory of the arguments that are numbers
	key       uint64
	weights   weightTable

	strides, shape [tad.MaxRank]int
	sweep          sweep
}

var jobs pool.Recycler[job]

func (j *job) release() {
	j.call, j.z, j.arguments, j.weights = nil, engine.Array{}, [maxArguments]engine.Array{}, weightTable{}
	jobs.Put(j)
}

// Fill draws z.
func Fill(r *Request, s Stream, z engine.Array, o *pool.Options) (err error) {
	if r.Recipe == nil {
		return status.Errorf(status.Value, "the distribution is the zero value")
	}
	c := pool.Begin(r.Recipe.name, o)
	defer c.End(&err)
	j := jobs.Get()
	defer j.release()
	if err := j.prepare(c, r, z); err != nil || z.Len() == 0 {
		return err
	}
	strides := j.strides[:len(z.Shape)]
	if s.Placed {
		copy(strides, s.Strides)
	} else {
		for i, stride := len(strides)-1, 1; i >= 0; i-- {
			strides[i], stride = stride, stride*z.Shape[i]
		}
	}
	if err := j.planDraw(strides); err != nil {
		return err
	}
	// Nothing can refuse the call from here on.
	j.key = s.Key
	j.sweep.loop.Origins[positionOperand] += int(s.take(uint64(z.Len())))
	return j.sweep.run()
}

// Line is Fill for the recipes that take an element's index along the first dimension as its position.
func Line(r *Request, z engine.Array, o *pool.Options) error {
	if z.DType != 0 && len(z.Shape) == 0 {
		return status.Errorf(status.Value, "linspace: the output must have a dimension")
	}
	var origin uint64
	strides := [tad.MaxRank]int{1}
	return Fill(r, Stream{Position: &origin, Placed: true, Strides: strides[:]}, z, o)
}

func (j *job) refuse(code status.Code, format string, args ...any) error {
	return status.Errorf(code, j.recipe.name+": "+format, args...)
}

// prepare checks everything, and copies the arguments that writing z would spoil.
func (j *job) prepare(c *pool.Call, r *Request, z engine.Array) error {
	j.call, j.recipe, j.z = c, r.Recipe, z
	if err := z.CheckOutput("the output"); err != nil {
		return err
	}
	if !r.Recipe.outputs.has(z.DType) {
		return j.refuse(status.Type, "the output must be %s, not %v", r.Recipe.outputs.name, z.DType)
	}
	for i, p := range r.Recipe.parameters {
		j.arguments[i] = r.Arguments[i].Array
		if number := r.Arguments[i].Number; number.Type != 0 {
			j.numbers[i] = number.Bits
			j.arguments[i] = engine.Array{Data: unsafe.Pointer(&j.numbers[i]), DType: number.Type}
		}
		if err := j.checkForm(p, &j.arguments[i]); err != nil {
			return err
		}
	}
	if c.Traced() {
		engine.Describe(c, r.Recipe.name, z, j.arguments[:len(r.Recipe.parameters)]...)
	}
	if err := j.checkValues(); err != nil {
		return err
	}
	if r.Recipe.prepare != nil {
		if err := r.Recipe.prepare(j); err != nil {
			return err
		}
	}
	for i, p := range r.Recipe.parameters {
		if a := &j.arguments[i]; p.table || !tad.SameElements(a.Region(), z.Region()) {
			detached, err := engine.Detach(c, *a, z)
			if err != nil {
				return err
			}
			*a = detached
		}
	}
	return nil
}

// checkForm checks an argument's dtype and shape.
func (j *job) checkForm(p parameter, a *engine.Array) error {
	if err := a.CheckInput(p.name); err != nil {
		return err
	}
	switch {
	case p.role == data && !op.SameKind(j.z.DType, a.DType):
		return j.refuse(status.Type, "%s is %v, which an output of %v cannot hold", p.name, a.DType, j.z.DType)
	case p.role == whole && !integers.has(a.DType):
		return j.refuse(status.Type, "%s must be an integer, not %v", p.name, a.DType)
	case p.role != data && !reals.has(a.DType):
		return j.refuse(status.Type, "%s must be real, not %v", p.name, a.DType)
	case p.table && len(a.Shape) != 1:
		return j.refuse(status.Value, "%s must have one dimension, not shape %s", p.name, tad.Format(a.Shape))
	case p.table:
		return nil
	}
	if shape, ok := tad.Broadcast(append(j.shape[:0], j.z.Shape...), a.Shape); !ok || !slices.Equal(shape, j.z.Shape) {
		return j.refuse(status.Value, "%s has shape %s, which does not broadcast to the output's %s", p.name, tad.Format(a.Shape), tad.Format(j.z.Shape))
	}
	return nil
}

// checkValues reads the parameters once before anything is written.
func (j *job) checkValues() error {
	if j.recipe.check == nil {
		return nil
	}
	var types [maxArguments]op.DType
	shape := j.shape[:0]
	for i, p := range j.recipe.parameters {
		if a := &j.arguments[i]; p.role != data && !p.table && a.Len() != 0 {
			types[i] = p.exactType(a.DType)
			shape, _ = tad.Broadcast(shape, a.Shape)
		}
	}
	s := &j.sweep
	s.begin(j, shape, tad.Layout{}, &engine.Array{}, types)
	if err := s.plan((*block).check, 2); err != nil {
		return err
	}
	if err := s.run(); err != nil {
		return err
	}
	for i := range s.workers {
		if err := s.blocks[i].refusal; err != nil {
			return err
		}
	}
	return nil
}

func (j *job) planDraw(positions []int) error {
	var types [maxArguments]op.DType
	for i, p := range j.recipe.parameters {
		switch {
		case p.table:
		case p.role == data || p.role == coefficient:
			types[i] = j.resultType()
		default:
			types[i] = p.exactType(j.arguments[i].DType)
		}
	}
	j.sweep.begin(j, j.z.Shape, tad.Layout{Shape: j.z.Shape, Strides: positions}, &j.z, types)
	return j.sweep.plan((*block).draw, j.recipe.cost)
}

// resultType is the dtype in which the recipe gives its draws.
func (j *job) resultType() op.DType { return j.recipe.result(j) }
