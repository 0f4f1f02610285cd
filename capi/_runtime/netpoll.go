// build.sh compiles this into the shared library's Go runtime, in place of netpoll_epoll.go.
//
// The runtime waits for timers in its network poller, and the garbage collector sets timers. The usual
// poller holds two descriptors. A host that closes them aborts the runtime, and one that reuses their
// numbers has its files written to. ndops polls no file, so this poller holds none, and sleeps on a futex.
// The runtime's netpoll.go lists what a poller must define.

//go:build linux

package runtime

import "internal/runtime/atomic"

// netpollBroken is 1 from a netpollBreak until the sleeper has seen it.
var netpollBroken uint32

func netpollinit() {}

func netpollIsPollDescriptor(uintptr) bool { return false }

// netpollopen refuses every file, as epoll does an ordinary one. Package os then reads it with blocking calls.
func netpollopen(uintptr, *pollDesc) uintptr {
	const notPermitted = 1 // EPERM
	return notPermitted
}

func netpollclose(uintptr) uintptr { return 0 }

func netpollarm(*pollDesc, int) {}

func netpollBreak() {
	if atomic.Cas(&netpollBroken, 0, 1) {
		futexwakeup(&netpollBroken, 1)
	}
}

// netpoll sleeps for delay nanoseconds, or if that is negative until a break. Only one thread at a time
// sleeps here, and it looks at the timers afterwards, so a break that comes as it wakes is not lost.
func netpoll(delay int64) (ready gList, waiters int32) {
	if delay != 0 {
		futexsleep(&netpollBroken, 0, delay)
		atomic.Store(&netpollBroken, 0)
	}
	return gList{}, 0
}
