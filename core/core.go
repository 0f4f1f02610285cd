// Package core runs array ops on memory that the caller owns, with SIMD kernels on all cores.
//
// There is one executor for each family of ops, and package ops has the op numbers. An executor
// takes its inputs, then its output z, which must have the result's shape and a dtype of the
// result's kind or a higher one. Arrays may have any strides, and z may overlap an input: the
// result is as if the inputs had been copied first. A refused call has written nothing, and results
// do not depend on the number of threads. All functions may be called concurrently.
package core

import "ndops/native/status"

// Options steer one call. A nil *Options means the defaults.
type Options struct {
	// Threads is the number of workers, whatever the limits, thresholds and cores. 0 lets ndops choose.
	Threads int
	// Poll is called on the caller's goroutine about every 50 ms. Returning true cancels the call.
	Poll func() bool
}

// The kinds of error, for errors.Is.
var (
	ErrValue       error = status.Value       // a wrong shape, parameter, op number or pointer
	ErrType        error = status.Type        // a dtype that the op lacks, or a cast that is not allowed
	ErrAxis        error = status.Axis        // an axis out of range
	ErrIndex       error = status.Index       // an index out of range
	ErrOverflow    error = status.Overflow    // a number that does not fit its type
	ErrMemory      error = status.Memory      // no memory for scratch space, or a limit was passed
	ErrInterrupted error = status.Interrupted // Options.Poll cancelled the call; z may be partly written
	ErrFault       error = status.Fault       // an operand's memory was not there; z may be partly written
	ErrUnavailable error = status.Unavailable // an external library that was asked for is absent
)
