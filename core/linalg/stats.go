package linalg

import (
	"time"

	"ndops/native/stats"
)

// A Counter holds the calls of one op that succeeded, and the time that they took.
type Counter struct {
	Calls int64
	Time  time.Duration
}

// Stats covers the matrix and convolution calls of the whole process. The counters are always on.
type Stats struct {
	// Matmul counts Matmul, Gemm and Gram.
	Matmul                                                       Counter
	Conv, ConvBackwardFilter, ConvBackwardData                   Counter
	SparseConv, SparseConvBackwardFilter, SparseConvBackwardData Counter
	// Failures counts the calls that ran out of memory.
	Failures int64
}

// ReadStats returns the counters. Each is read atomically, though not all at the same instant.
func ReadStats() Stats {
	s := stats.Read()
	of := func(kind stats.Kind) Counter { return Counter{s.Calls[kind], s.Time[kind]} }
	return Stats{
		of(stats.Matmul),
		of(stats.Conv), of(stats.ConvBackwardFilter), of(stats.ConvBackwardData),
		of(stats.SparseConv), of(stats.SparseConvBackwardFilter), of(stats.SparseConvBackwardData),
		s.Failures,
	}
}

// ResetStats sets every counter to 0.
func ResetStats() { stats.Reset() }
