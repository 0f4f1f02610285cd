package env

import (
	"fmt"
	"os"
	"strings"

	"ndops/native/host"
	"ndops/native/isa"
)

const (
	defaultElementwiseThreshold = 32768
	defaultTADThreshold         = 1
)

var warnings []string // guarded by changing

func init() { Load(os.Getenv) }

// Load resets every setting to its NDOPS_* variable, or else to its default. The shared library
// calls it again with C's getenv, since os.Getenv misses what the host set after it started.
func Load(getenv func(string) string) {
	changing.Lock()
	defer changing.Unlock()
	warnings = nil
	defaults := [SettingCount]int64{
		MaxThreads:           defaultThreads(getenv),
		MaxMasterThreads:     ThreadLimit,
		ElementwiseThreshold: defaultElementwiseThreshold,
		TADThreshold:         defaultTADThreshold,
		HelpersAllowed:       1,
		Compile:              1,
		ISA:                  int64(isa.Best()),
	}
	for s := range SettingCount {
		variable := "NDOPS_" + strings.ToUpper(s.String())
		value, ok := parseVariable(s, variable, getenv(variable))
		if !ok {
			value = defaults[s]
		}
		values[s].Store(value)
	}
	refreshWatching()
}

func defaultThreads(getenv func(string) string) int64 {
	for _, variable := range []string{"NDOPS_NUM_THREADS", "OMP_NUM_THREADS"} {
		// OpenMP takes a list, with one count for each level of nesting.
		outermost, _, _ := strings.Cut(getenv(variable), ",")
		if threads, ok := parseVariable(MaxThreads, variable, outermost); ok {
			return threads
		}
	}
	return int64(min(usableCores(), ThreadLimit))
}

func parseVariable(s Setting, variable, text string) (value int64, ok bool) {
	if strings.TrimSpace(text) == "" {
		return 0, false
	}
	value, err := s.Parse(text)
	if err != nil {
		warnings = append(warnings, fmt.Sprintf("%s is ignored: %v", variable, err))
	}
	return value, err == nil
}

// TakeWarnings returns, once, what Load had to say about bad variables.
// If the host does not take them, the first call logs them.
func TakeWarnings() []string {
	changing.Lock()
	defer changing.Unlock()
	taken := warnings
	warnings = nil
	refreshWatching()
	return taken
}

// Logf writes a line to standard error. A lost line does not fail the call.
func Logf(format string, args ...any) {
	host.WriteError(append(fmt.Appendf([]byte("ndops: "), format, args...), '\n'))
}
