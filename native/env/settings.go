// Package env holds the process-wide settings, and finds their defaults on the machine.
package env

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"ndops/native/host"
	"ndops/native/isa"
	"ndops/native/status"
)

// Setting names one value. The numbers are those of ndops_env.h, and are append-only.
type Setting int32

const (
	MaxThreads Setting = iota
	MaxMasterThreads
	ElementwiseThreshold
	TADThreshold
	Verbose
	Debug
	Profiling
	DetectLeaks
	HelpersAllowed
	ISA
	BLAS
	MaxPrimaryMemory
	MaxSpecialMemory
	MaxDeviceMemory
	HostGroupLimit
	DeviceGroupLimit
	CPUDeviceLimit
	FlushSubnormals
	Compile
	SettingCount
)

// ThreadLimit is the most workers that a setting or a call may ask for.
const ThreadLimit = 1024

type kind int

const (
	count kind = iota
	toggle
	choice
	byteLimit
)

type definition struct {
	name      string
	kind      kind
	low, high int64
	choices   []string
}

var definitions = [SettingCount]definition{
	MaxThreads:           {name: "max_threads", low: 1, high: ThreadLimit},
	MaxMasterThreads:     {name: "max_master_threads", low: 1, high: ThreadLimit},
	ElementwiseThreshold: {name: "elementwise_threshold", low: 1, high: math.MaxInt64},
	TADThreshold:         {name: "tad_threshold", low: 1, high: math.MaxInt64},
	Verbose:              {name: "verbose", kind: toggle},
	Debug:                {name: "debug", kind: toggle},
	Profiling:            {name: "profiling", kind: toggle},
	DetectLeaks:          {name: "detect_leaks", kind: toggle},
	HelpersAllowed:       {name: "helpers_allowed", kind: toggle},
	ISA:                  {name: "isa", kind: choice, choices: isa.Names()},
	BLAS:                 {name: "blas", kind: choice, choices: []string{"native", "gonum", "openblas", "mkl", "auto"}},
	MaxPrimaryMemory:     {name: "max_primary_memory", kind: byteLimit},
	MaxSpecialMemory:     {name: "max_special_memory", kind: byteLimit},
	MaxDeviceMemory:      {name: "max_device_memory", kind: byteLimit},
	HostGroupLimit:       {name: "host_group_limit", kind: byteLimit},
	DeviceGroupLimit:     {name: "device_group_limit", kind: byteLimit},
	CPUDeviceLimit:       {name: "cpu_device_limit", kind: byteLimit},
	FlushSubnormals:      {name: "flush_subnormals", kind: toggle},
	Compile:              {name: "compile", kind: toggle},
}

// Values is plain memory, so that a forked child can read it without this copy of the runtime.
type Values [SettingCount]atomic.Int64

var (
	values   Values
	changing sync.Mutex  // serialises writers; readers take no lock
	watching atomic.Bool // see Watching
)

// Current returns the live values.
func Current() *Values { return &values }

// Inherit copies the values of a parent process.
func Inherit(parent *Values) {
	changing.Lock()
	defer changing.Unlock()
	for s := range SettingCount {
		values[s].Store(parent[s].Load())
	}
	warnings = nil // the parent has given them
	inherited.Store(true)
	refreshWatching()
}

var inherited atomic.Bool

// Forked reports whether this process is a forked child, which has lost the threads of its parent.
func Forked() bool { return inherited.Load() || host.Forked() }

// Watching reports whether calls must leave their fast path: verbose, debug or profiling is on,
// or a warning is waiting.
func Watching() bool { return watching.Load() }

func refreshWatching() {
	watching.Store(Verbose.On() || Debug.On() || Profiling.On() || len(warnings) > 0)
}

// Get returns the value of s.
func (s Setting) Get() int64 { return values[s].Load() }

// On reports whether a toggle is on.
func (s Setting) On() bool { return s.Get() != 0 }

func (s Setting) String() string { return definitions[s].name }

// Set changes s. A bad value is refused, and the old one stays.
func (s Setting) Set(value int64) error {
	changing.Lock()
	defer changing.Unlock()
	if err := s.check(value); err != nil {
		return err
	}
	if s == BLAS && value != BLASNative {
		if err := CheckBLAS(value); err != nil {
			return err
		}
	}
	values[s].Store(value)
	refreshWatching()
	return nil
}

func (s Setting) check(value int64) error {
	d := &definitions[s]
	ok := true
	switch d.kind {
	case count:
		ok = value >= d.low && value <= d.high
	case toggle:
		ok = value == 0 || value == 1
	case choice:
		ok = value >= 0 && value < int64(len(d.choices)) && (s != ISA || isa.Sets[value].Runs())
	}
	if !ok {
		return s.refuse(s.Format(value))
	}
	return nil
}

// choices names the values that s may take here.
func (s Setting) choices() (names []string) {
	for value, name := range definitions[s].choices {
		if s != ISA || isa.Sets[value].Runs() {
			names = append(names, name)
		}
	}
	return names
}

func (s Setting) refuse(value string) error {
	d := &definitions[s]
	var allowed string
	switch d.kind {
	case count:
		allowed = "an integer from " + s.Format(d.low) + " to " + s.Format(d.high)
	case toggle:
		allowed = "true or false (1 or 0)"
	case choice:
		allowed = "one of " + strings.Join(s.choices(), ", ")
	case byteLimit:
		allowed = "a number of bytes, or 0 for no limit"
	}
	if s == ISA {
		allowed += " on this processor"
	}
	return status.Errorf(status.Value, "%s must be %s, not %s", s, allowed, value)
}

// Format returns value as text that Parse reads back.
func (s Setting) Format(value int64) string {
	if names := definitions[s].choices; value >= 0 && value < int64(len(names)) {
		return names[value]
	}
	return strconv.FormatInt(value, 10)
}

// Parse reads a value of s, in any letter case and with any space around it.
func (s Setting) Parse(text string) (int64, error) {
	word := strings.ToLower(strings.TrimSpace(text))
	value, err := strconv.ParseInt(word, 10, 64)
	ok := err == nil
	switch d := &definitions[s]; d.kind {
	case toggle:
		on := slices.Contains([]string{"1", "true", "yes", "on"}, word)
		ok = on || slices.Contains([]string{"0", "false", "no", "off"}, word)
		if value = 0; on {
			value = 1
		}
	case choice:
		value = int64(slices.Index(d.choices, word))
		ok = value >= 0
	}
	if !ok {
		return 0, s.refuse(strconv.Quote(text))
	}
	return value, s.check(value)
}
