package env

import (
	"fmt"
	"strings"
	"time"

	"ndops/native/pool"
)

// OpProfile sums the successful calls of one op.
type OpProfile struct {
	Op    string
	Calls int64
	Time  time.Duration
	Bytes int64 // read and written
}

// ProfileTable has a row for each op, the most time first.
type ProfileTable []OpProfile

// Profile returns what was recorded while Profiling was on.
func Profile() ProfileTable {
	var table ProfileTable
	for _, row := range pool.Profile() {
		table = append(table, OpProfile(row))
	}
	return table
}

// ResetProfile forgets what was recorded.
func ResetProfile() { pool.ResetProfile() }

func (t ProfileTable) String() string {
	lines := []string{fmt.Sprintf("%-28s %10s %12s %8s", "op", "calls", "time (ms)", "GB/s")}
	for _, row := range t {
		rate := float64(row.Bytes) / float64(max(row.Time.Nanoseconds(), 1))
		lines = append(lines, fmt.Sprintf("%-28s %10d %12.3f %8.2f", row.Op, row.Calls, row.Time.Seconds()*1e3, rate))
	}
	return strings.Join(lines, "\n")
}
