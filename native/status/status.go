// Package status defines the kinds of failure that Go, C and Python share.
package status

import (
	"errors"
	"fmt"
)

// Code is a kind of failure. It is an error itself, so errors.Is(err, status.Axis) works.
// The numbers are those of ndops.h, and are append-only.
type Code int32

const (
	OK          Code = 0
	Value       Code = 1  // a wrong shape, parameter, op number or pointer
	Type        Code = 2  // a dtype that the op lacks, or a cast that is not allowed
	Axis        Code = 3  // an axis out of range
	Overflow    Code = 4  // a number that does not fit its type
	Memory      Code = 5  // no memory, or a limit was passed
	Interrupted Code = 6  // the poll function cancelled the call
	Fault       Code = 7  // an operand's memory could not be read or written
	Forked      Code = 8  // the library was loaded by a parent of this process
	Unavailable Code = 9  // an external library that was asked for is absent
	Internal    Code = 10 // a bug in ndops
	Index       Code = 11 // an index out of range
)

var names = [...]string{
	"ok", "bad value", "bad type", "bad axis", "overflow", "out of memory",
	"interrupted", "memory fault", "forked", "unavailable", "internal error", "bad index",
}

func (c Code) Error() string {
	if c < 0 || int(c) >= len(names) {
		return fmt.Sprintf("status %d", int32(c))
	}
	return names[c]
}

type failure struct {
	code    Code
	message string
}

func (f *failure) Error() string { return f.message }
func (f *failure) Unwrap() error { return f.code }

// Errorf returns an error of the given kind whose text is the formatted message alone.
func Errorf(code Code, format string, args ...any) error {
	return &failure{code, fmt.Sprintf(format, args...)}
}

// Of returns the kind of err: OK for nil, and Internal for an error that has none.
func Of(err error) Code {
	if err == nil {
		return OK
	}
	if code, ok := errors.AsType[Code](err); ok {
		return code
	}
	return Internal
}
