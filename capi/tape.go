package main

// #include "tape.h"
import "C"

import (
	"unsafe"

	"ndops/core"
	"ndops/native/kernel"
	"ndops/native/pool"
	"ndops/native/tape"
)

// These compile only if C and Go agree.
var (
	_ [unsafe.Sizeof(tape.Tape{})]byte          = [unsafe.Sizeof(C.kernel_tape{})]byte{}
	_ [unsafe.Offsetof(tape.Tape{}.Length)]byte = [unsafe.Offsetof(C.kernel_tape{}.length)]byte{}
	_ [unsafe.Offsetof(kernel.Args{}.Left)]byte = [unsafe.Offsetof(C.kernel_args{}.left)]byte{}
	_ [tape.ScratchBytes]byte                   = [C.TAPE_SCRATCH_BYTES]byte{}
	_ [tape.Expect]byte                         = [C.TAPE_EXPECT]byte{}
)

// tapedOptionsOf is optionsOf for an executor that can write a tape.
func tapedOptionsOf(options *C.ndops_options) *core.Options {
	decoded := optionsOf(options)
	if options != &C.shim_deck.options {
		return decoded
	}
	return (*core.Options)(tape.Begin((*tape.Tape)(unsafe.Pointer(&C.shim_deck.tape)), pool.Options(*decoded)))
}

// goResume finishes a kernel of a tape that has stopped at a hard argument.
//
//export goResume
func goResume(k C.uintptr_t, isa C.int64_t, args C.uintptr_t) {
	tape.Resume((*kernel.Kernel)(kernel.Pointer(uintptr(k))), kernel.ISA(isa), (*kernel.Args)(kernel.Pointer(uintptr(args))))
}
