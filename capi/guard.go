package main

// #include "ndops.h"
import "C"

import (
	"runtime/debug"

	"ndops/native/pool"
)

// guard makes a memory fault a panic, and returns the setting to put back. A pool.Call has a guard
// of its own, but decoding follows the caller's pointers before it begins. So an entry point runs
// its body in guarded, or starts with `defer rescue(guard(), &code)`.
func guard() (outer bool) { return debug.SetPanicOnFault(true) }

// rescue must be deferred directly. It turns a panic into a status.
func rescue(outer bool, code *C.int32_t) {
	debug.SetPanicOnFault(outer)
	switch cause := recover().(type) {
	case nil:
	case refusal:
		*code = statusOf(cause.error)
	default:
		*code = statusOf(pool.PanicError("reading the arguments", cause))
	}
}

// A refusal is a panic that rescue reports as an ordinary error.
type refusal struct{ error }

func guarded(body func() error) (code C.int32_t) {
	defer rescue(guard(), &code)
	return statusOf(body())
}
