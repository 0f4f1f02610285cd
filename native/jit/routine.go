// Package jit runs machine code that was compiled at run time.
package jit

import (
	"unsafe"

	"ndops/native/host"
	"ndops/native/vec/ir"
)

// A Routine is machine code in executable memory.
type Routine struct {
	entry uintptr // first, since a Go func is a pointer to the address of its code
	pages []byte
	// ScratchBytes is how much space a call needs for the values that it spills.
	ScratchBytes int
}

// Load copies code into pages of its own, which are never writable and executable at once.
func Load(code ir.Code) (*Routine, error) {
	pages, err := host.Map(len(code.Bytes))
	if err != nil {
		return nil, err
	}
	copy(pages, code.Bytes)
	if err := host.Protect(pages, host.ReadExecute); err != nil {
		host.Unmap(pages)
		return nil, err
	}
	return &Routine{uintptr(unsafe.Pointer(&pages[0])), pages, code.ScratchBytes}, nil
}

// Call runs the routine with up to three parameters. The result means nothing unless the kernel returns one.
func (r *Routine) Call(scratch, a, b, c uintptr) int {
	return (*(*func(scratch, a, b, c uintptr) int)(unsafe.Pointer(&r)))(scratch, a, b, c)
}

// Free releases the pages. No call may be in progress.
func (r *Routine) Free() { host.Unmap(r.pages) }
