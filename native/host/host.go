// Package host makes every operating-system call of the Go code. No other package imports syscall
// or reads /proc, and a test keeps it so.
//
// This file is all that other packages see. A system supplies the lower-case functions that it calls,
// in files that end in the system's name. Package dynlib, beside it, loads shared libraries.
package host

import (
	"sync/atomic"
	"time"
	"unsafe"
)

// Name is the system's name, as its users write it.
const Name = name

// Access is what may be done with mapped pages. No page is ever both writable and executable.
type Access int

const (
	NoAccess Access = iota
	ReadWrite
	ReadExecute
)

// Map returns size zeroed, writable bytes that start a page, outside the Go heap.
func Map(size int) ([]byte, error) {
	start, err := mapPages(size)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(start), size), nil
}

// Protect sets the access to whole pages from Map. A system may refuse ReadExecute.
func Protect(pages []byte, access Access) error {
	if access == ReadExecute {
		publishCode(pages)
	}
	return protectPages(pages, access)
}

// RecoversInNewCode says that a memory fault becomes a panic even in code that was made at run time.
const RecoversInNewCode = recoversInNewCode

// Unmap gives back all that one call of Map returned. A failure leaves the pages mapped, which harms nobody.
func Unmap(pages []byte) { unmapPages(pages) }

// Forever is the timeout of a Sleep that has none.
const Forever time.Duration = -1

// Sleep blocks while word holds value, until Wake or the timeout. It may also return for no reason.
func Sleep(word *atomic.Int32, value int32, timeout time.Duration) { sleep(word, value, timeout) }

// Wake ends one Sleep on word.
func Wake(word *atomic.Int32) { wake(word) }

// Yield offers this thread's core to other threads.
func Yield() { yield() }

// RoomForThreads reports whether the process has the address space for n more threads.
func RoomForThreads(n int) bool { return roomForThreads(n) }

// Processors counts what this process may run on.
type Processors struct {
	Logical  int // CPUs in the affinity mask
	Physical int // the cores that those belong to, on all sockets
	Quota    int // the container's share of CPU time, rounded up to whole CPUs; math.MaxInt if it has none
}

// CountProcessors looks at the machine as it is now. Each count is at least 1.
func CountProcessors() Processors { return countProcessors() }

// Memory returns the total and free bytes of the machine, within the container's limit.
func Memory() (total, free int64, err error) { return memory() }

// Forked reports whether this process is known to be a copy of its parent, made by a fork with no exec.
func Forked() bool { return forked() }

// WriteError writes to standard error, and ignores a failure. os.Stderr would end the process on a closed pipe.
func WriteError(text []byte) { writeError(text) }
