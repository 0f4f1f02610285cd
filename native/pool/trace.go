package pool

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"ndops/native/env"
	"ndops/native/status"
)

// trace is what verbose, debug and profiling keep about a call.
type trace struct {
	on, verbose, profiling bool
	start                  time.Duration
	kernel, operands       string
	bytes, threads         int
}

// Traced reports whether verbose or profiling is on. Only then is Describe worth its arguments.
func (c *Call) Traced() bool { return c.trace.verbose || c.trace.profiling }

// Describe records the path that the call takes, its operands' dtypes and shapes, and the bytes
// that it reads and writes.
func (c *Call) Describe(kernel, operands string, bytes int) {
	c.trace.kernel, c.trace.operands, c.trace.bytes = kernel, operands, bytes
}

func (c *Call) beginTrace() {
	for _, warning := range env.TakeWarnings() {
		env.Logf("%s", warning)
	}
	c.scratch.debug = env.Debug.On()
	c.trace = trace{on: true, verbose: env.Verbose.On(), profiling: env.Profiling.On(), threads: 1, start: now()}
}

func (c *Call) endTrace(err *error) {
	t := c.trace
	elapsed := now() - t.start
	c.releaseScratch()
	if c.scratch.overrun && *err == nil {
		*err = status.Errorf(status.Internal, "%s: internal error: a write went past its scratch space", c.name)
	}
	c.trace, c.scratch.debug, c.scratch.overrun = trace{}, false, false

	switch {
	case t.verbose && *err != nil:
		env.Logf("%s failed: %v", c.name, *err)
	case t.verbose:
		env.Logf("%s %s kernel=%s isa=%s threads=%d time=%v", c.name, t.operands, t.kernel, c.ISA, t.threads, elapsed)
	}
	if t.profiling && *err == nil {
		profile.Lock()
		defer profile.Unlock()
		sum := profile.byOp[c.name]
		profile.byOp[c.name] = OpProfile{c.name, sum.Calls + 1, sum.Time + elapsed, sum.Bytes + int64(t.bytes)}
	}
}

// OpProfile sums the successful calls of one op while profiling was on.
type OpProfile struct {
	Op    string
	Calls int64
	Time  time.Duration
	Bytes int64 // read and written
}

var profile = struct {
	sync.Mutex
	byOp map[string]OpProfile
}{byOp: map[string]OpProfile{}}

// Profile returns a record for each op, the most time first.
func Profile() []OpProfile {
	profile.Lock()
	defer profile.Unlock()
	return slices.SortedFunc(maps.Values(profile.byOp), func(a, b OpProfile) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Op, b.Op))
	})
}

// ResetProfile forgets all records.
func ResetProfile() {
	profile.Lock()
	defer profile.Unlock()
	clear(profile.byOp)
}
