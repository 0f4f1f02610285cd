// Package stats counts the matrix and convolution calls of the process, always and without locks.
//
//	func Conv2D(...) (err error) {
//		defer stats.Record(stats.Conv, stats.Now(), &err)
package stats

import (
	"sync/atomic"
	"time"

	"ndops/native/status"
)

// A Kind is a counted op.
type Kind int

const (
	Matmul Kind = iota
	Conv
	ConvBackwardFilter
	ConvBackwardData
	SparseConv
	SparseConvBackwardFilter
	SparseConvBackwardData
	Kinds
)

// A Snapshot holds the counters. Each is read atomically, though not all at the same instant.
type Snapshot struct {
	Calls [Kinds]int64
	Time  [Kinds]time.Duration
	// Failures counts the calls that ran out of memory.
	Failures int64
}

var (
	epoch    = time.Now()
	failures atomic.Int64
	counters [Kinds]struct {
		calls, nanoseconds atomic.Int64
		_                  [48]byte // fills a cache line
	}
)

// Now reads the clock, for Record.
func Now() time.Duration { return time.Since(epoch) }

// Record notes a finished call. One that succeeded counts under its kind, one that ran out of memory
// as a failure, and any other not at all. Defer it before pool's End, so that it sees the final error.
func Record(kind Kind, start time.Duration, err *error) {
	if *err == nil {
		counters[kind].calls.Add(1)
		counters[kind].nanoseconds.Add(int64(Now() - start))
	} else if status.Of(*err) == status.Memory {
		failures.Add(1)
	}
}

// Read returns the counters.
func Read() Snapshot {
	s := Snapshot{Failures: failures.Load()}
	for kind := range counters {
		s.Calls[kind] = counters[kind].calls.Load()
		s.Time[kind] = time.Duration(counters[kind].nanoseconds.Load())
	}
	return s
}

// Reset sets every counter to 0.
func Reset() {
	failures.Store(0)
	for kind := range counters {
		counters[kind].calls.Store(0)
		counters[kind].nanoseconds.Store(0)
	}
}
