package main

// #include "ndops.h"
import "C"

import (
	"sync/atomic"
	"unsafe"

	"ndops/core"
	"ndops/core/fuse"
	"ndops/core/ops"
	"ndops/native/pool"
	"ndops/native/status"
	"ndops/tad"
)

// A fusedCall is a decoded program with its operands. It is pooled, so that decoding allocates nothing.
type fusedCall struct {
	decoder
	program         fuse.Program
	inputs, outputs []core.Array

	steps  [fuse.MaxSteps]fuse.Step
	params [fuse.MaxSteps][paramLimit]core.Number
	arrays [fuse.MaxInputs + fuse.MaxOutputs]core.Array
}

var fusedCalls pool.Recycler[fusedCall]

func (c *fusedCall) decode(program *C.ndops_program, inputs *unsafe.Pointer, inputInfos **C.int64_t, outputs *unsafe.Pointer, outputInfos **C.int64_t) {
	c.err = nil
	if program == nil || uintptr(program.size) < unsafe.Sizeof(*program) {
		c.fail(status.Value, "program is NULL, or its size is not set")
		return
	}
	steps := list[C.ndops_step](&c.decoder, "steps", unsafe.Pointer(program.steps), int(program.n_steps), fuse.MaxSteps)
	for i := range steps {
		s := &steps[i]
		params := list[C.ndops_number](&c.decoder, "a step's params", unsafe.Pointer(&s.params), int(s.n_params), len(s.params))
		c.steps[i] = fuse.Step{
			Op:     ops.Op(s.op),
			Args:   list[fuse.Value](&c.decoder, "a step's args", unsafe.Pointer(&s.args), int(s.n_args), len(s.args)),
			Params: c.numbers(&c.params[i], &s.params[0], C.int32_t(len(params))),
			Axes:   tad.Axes(s.axes), KeepDims: s.keepdims != 0,
		}
		if s.dtype != 0 {
			c.steps[i].DType = c.dtype("a step", int64(s.dtype))
		}
	}
	c.inputs = c.operands("inputs", c.arrays[:0:fuse.MaxInputs], inputs, inputInfos, program.n_inputs)
	c.outputs = c.operands("outputs", c.arrays[fuse.MaxInputs:][:0], outputs, outputInfos, program.n_outputs)
	c.program = fuse.Program{Inputs: len(c.inputs), Steps: c.steps[:len(steps)],
		Outputs: list[fuse.Value](&c.decoder, "the program's outputs", unsafe.Pointer(program.outputs), len(c.outputs), fuse.MaxOutputs)}
}

func (c *fusedCall) operands(name string, arrays []core.Array, data *unsafe.Pointer, infos **C.int64_t, count C.int32_t) []core.Array {
	pointers := list[unsafe.Pointer](&c.decoder, name, unsafe.Pointer(data), int(count), cap(arrays))
	for i, info := range list[*C.int64_t](&c.decoder, name, unsafe.Pointer(infos), len(pointers), cap(arrays)) {
		arrays = append(arrays, c.operand(name, pointers[i], info))
	}
	return arrays
}

// release forgets the caller's pointers, which the collector must not see once their memory is gone.
func (c *fusedCall) release() {
	clear(c.inputs)
	clear(c.outputs)
	clear(c.program.Steps)
	c.program = fuse.Program{}
	fusedCalls.Put(c)
}

//export goFused
func goFused(program *C.ndops_program, inputs *unsafe.Pointer, inputInfos **C.int64_t,
	outputs *unsafe.Pointer, outputInfos **C.int64_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	c := fusedCalls.Get()
	defer c.release()
	if c.decode(program, inputs, inputInfos, outputs, outputInfos); c.err == nil {
		c.err = c.program.Run(c.inputs, c.outputs, optionsOf(options))
	}
	return statusOf(c.err)
}

// goFusedAgain is goFused for a caller whose program and shape-infos never change, and that keeps a word for their
// ticket. The pointers to the outputs follow those to the inputs.
//
//export goFusedAgain
func goFusedAgain(program *C.ndops_program, arrays *unsafe.Pointer, inputInfos, outputInfos **C.int64_t,
	word *C.uint64_t, options *C.ndops_options) (code C.int32_t) {
	defer rescue(guard(), &code)
	pointers, kept := unsafe.Slice(arrays, program.n_inputs+program.n_outputs), (*uint64)(unsafe.Pointer(word))
	if done, err := fuse.Ticket(atomic.LoadUint64(kept)).Repeat(pointers, optionsOf(options)); done {
		return statusOf(err)
	}
	c := fusedCalls.Get()
	defer c.release()
	if c.decode(program, arrays, inputInfos, &pointers[program.n_inputs], outputInfos); c.err != nil {
		return statusOf(c.err)
	}
	ticket, err := c.program.RunForTicket(c.inputs, c.outputs, optionsOf(options))
	atomic.StoreUint64(kept, uint64(ticket))
	return statusOf(err)
}

//export goExplainFused
func goExplainFused(program *C.ndops_program, inputs *unsafe.Pointer, inputInfos **C.int64_t,
	outputs *unsafe.Pointer, outputInfos **C.int64_t, text *C.char, capacity C.int64_t, length *C.int64_t) C.int32_t {
	c := fusedCalls.Get()
	defer c.release()
	return guarded(func() error {
		c.decode(program, inputs, inputInfos, outputs, outputInfos)
		room, needed := list[byte](&c.decoder, "text", unsafe.Pointer(text), int(capacity), listLimit), list[int](&c.decoder, "length", unsafe.Pointer(length), 1, 1)
		if c.err != nil {
			return c.err
		}
		passes, err := c.program.Explain(c.inputs, c.outputs)
		if err != nil {
			return err
		}
		if needed[0] = len(passes); len(room) > 0 {
			room[copy(room[:len(room)-1], passes)] = 0
		}
		return nil
	})
}
