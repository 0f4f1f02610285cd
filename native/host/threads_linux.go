package host

import (
	"math"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

const (
	futexWaitPrivate = 128
	futexWakePrivate = 129

	mallocArena    = 64 << 20 // what glibc reserves for a thread, beside its stack
	unlimitedStack = 32 << 20 // the most that glibc gives a thread when `ulimit -s` is unlimited
)

func sleep(word *atomic.Int32, value int32, timeout time.Duration) {
	if timeout == Forever {
		futexWait(word, value, nil)
		return
	}
	limit := syscall.NsecToTimespec(int64(timeout))
	futexWait(word, value, &limit)
}

//go:nosplit
//go:norace
//go:nocheckptr
func futexWait(word *atomic.Int32, value int32, timeout *syscall.Timespec) {
	entersyscallblock()
	_, _, _ = syscall.RawSyscall6(syscall.SYS_FUTEX,
		uintptr(unsafe.Pointer(word)), futexWaitPrivate, uintptr(value), uintptr(unsafe.Pointer(timeout)), 0, 0)
	exitsyscall()
}

// Unlike syscall.Syscall, this pair hands the sleeper's share of GOMAXPROCS on at once, and not up
// to 20 ms later. The runtime keeps both open to linkname; see go.dev/issue/67401.

//go:linkname entersyscallblock runtime.entersyscallblock
func entersyscallblock()

//go:linkname exitsyscall runtime.exitsyscall
func exitsyscall()

func wake(word *atomic.Int32) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWakePrivate, 1)
}

func yield() { _, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) }

// roomForThreads tries to reserve what the threads would, if `ulimit -v` is set.
func roomForThreads(n int) bool {
	var space, stack syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &space) != nil || space.Cur > math.MaxInt64 {
		return true
	}
	if syscall.Getrlimit(syscall.RLIMIT_STACK, &stack) != nil || stack.Cur > space.Cur {
		stack.Cur = unlimitedStack
	}
	probe, err := syscall.Mmap(-1, 0, n*(int(stack.Cur)+mallocArena), syscall.PROT_NONE, anonymous)
	return err == nil && syscall.Munmap(probe) == nil
}
