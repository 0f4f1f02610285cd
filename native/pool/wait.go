package pool

import (
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

const (
	busySpin  = 20 * time.Microsecond  // a wait keeps its core for this long,
	totalSpin = 200 * time.Microsecond // then offers it to other threads, and after this sleeps

	futexWaitPrivate = 128
	futexWakePrivate = 129
)

// spinUntil waits for ready without sleeping, and gives up after totalSpin.
func spinUntil(ready func() bool) bool {
	if ready() {
		return true
	}
	for start := now(); ; {
		for range 16 {
			relax()
			if ready() {
				return true
			}
		}
		switch waited := now() - start; {
		case waited > totalSpin:
			return false
		case waited > busySpin:
			_, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0)
		}
	}
}

// sleep blocks the thread while word holds value, until wake or the timeout, which may be nil.
// It may also return for no reason.
//
// A channel would do, but the scheduler leaves a goroutine with its waker for a while, expecting
// that one to block. Ours go on working, and a helper then arrives several times later.
//
//go:nosplit
//go:norace
//go:nocheckptr
func sleep(word *atomic.Int32, value int32, timeout *syscall.Timespec) {
	entersyscallblock()
	_, _, _ = syscall.RawSyscall6(syscall.SYS_FUTEX,
		uintptr(unsafe.Pointer(word)), futexWaitPrivate, uintptr(value), uintptr(unsafe.Pointer(timeout)), 0, 0)
	exitsyscall()
}

// wake ends the sleep on word.
func wake(word *atomic.Int32) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWakePrivate, 1)
}

// Unlike syscall.Syscall, this pair hands the sleeper's share of GOMAXPROCS on at once, and not up
// to 20 ms later. The runtime keeps both open to linkname; see go.dev/issue/67401.

//go:linkname entersyscallblock runtime.entersyscallblock
func entersyscallblock()

//go:linkname exitsyscall runtime.exitsyscall
func exitsyscall()
