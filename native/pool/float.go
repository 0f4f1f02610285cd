package pool

import (
	"runtime"

	"ndops/native/host"
)

// claimThread ties the goroutine to its thread, and gives that the call's floating-point mode. A helper
// always needs this: a thread starts with the mode of its creator, which may be any thread of the host.
func (c *Call) claimThread() (before host.FloatMode) {
	runtime.LockOSThread()
	if c.flushing {
		return host.SwapFloatMode(host.FlushingFloats)
	}
	return host.SwapFloatMode(host.DefaultFloats)
}

// releaseThread undoes claimThread, so that no other goroutine finds the thread flushing.
func (c *Call) releaseThread(mode host.FloatMode) {
	if c.flushing {
		host.SwapFloatMode(mode)
	}
	runtime.UnlockOSThread()
}

// InDefaultMode runs work whose arithmetic must not flush, whatever the call's own does.
func (c *Call) InDefaultMode(work func()) {
	if c.flushing {
		defer host.SwapFloatMode(host.SwapFloatMode(host.DefaultFloats))
	}
	work()
}

// askHost calls the poll function, which is the caller's code and so runs in the caller's mode.
func (c *Call) askHost() (cancel bool) {
	if c.flushing {
		c.releaseThread(c.callerMode)
		defer func() { c.callerMode = c.claimThread() }()
	}
	return c.options.Poll()
}
