// Package env describes the machine, and holds the settings, memory ledger and profile of the process.
//
// Each setting starts from the variable NDOPS_ plus its name in capitals, such as NDOPS_MAX_THREADS,
// and may be changed while ops run. A bad value is refused, and the old one stays.
package env

import "ndops/native/env"

// Integer is a setting that holds an integer.
type Integer int32

// Toggle is a setting that is on or off.
type Toggle int32

// Choice is a setting that holds one of a few names.
type Choice int32

const (
	// MaxThreads bounds the workers of the process: all calls share MaxThreads-1 helpers.
	MaxThreads = Integer(env.MaxThreads)
	// MaxMasterThreads bounds the workers of one call, the caller included.
	MaxMasterThreads = Integer(env.MaxMasterThreads)
	// ElementwiseThreshold is the least number of elements that is worth a worker.
	ElementwiseThreshold = Integer(env.ElementwiseThreshold)
	// TADThreshold is the least number of TADs that is worth a worker.
	TADThreshold = Integer(env.TADThreshold)

	// MaxPrimaryMemory limits the bytes in use in host memory. 0 or less means no limit.
	MaxPrimaryMemory = Integer(env.MaxPrimaryMemory)
	// MaxSpecialMemory limits the bytes in use in accelerator memory, where ndops allocates nothing.
	MaxSpecialMemory = Integer(env.MaxSpecialMemory)
	// MaxDeviceMemory limits the bytes in use on each device, the CPU included.
	MaxDeviceMemory = Integer(env.MaxDeviceMemory)

	// Verbose writes a line to standard error for each op.
	Verbose = Toggle(env.Verbose)
	// Debug poisons scratch space, and fails an op that writes past it.
	Debug = Toggle(env.Debug)
	// Profiling records calls, time and bytes for Profile.
	Profiling = Toggle(env.Profiling)
	// DetectLeaks records where each buffer is allocated, for Leaks.
	DetectLeaks = Toggle(env.DetectLeaks)
	// HelpersAllowed permits the BLAS setting to choose code other than ndops' own.
	HelpersAllowed = Toggle(env.HelpersAllowed)
	// FlushSubnormals makes arithmetic take subnormal floats for zero, which spares it their cost.
	FlushSubnormals = Toggle(env.FlushSubnormals)
	// Compile lets ndops write machine code at run time, so that several steps become one loop.
	Compile = Toggle(env.Compile)

	// ISA is the kernel table: "portable", "avx2", "avx512" or "neon".
	ISA = Choice(env.ISA)
	// BLAS multiplies matrices: "native", "gonum", "openblas", "mkl" or "auto".
	BLAS = Choice(env.BLAS)
)

// Get returns the value.
func (i Integer) Get() int64 { return env.Setting(i).Get() }

// Set changes the value.
func (i Integer) Set(value int64) error { return env.Setting(i).Set(value) }

// Get reports whether the setting is on.
func (t Toggle) Get() bool { return env.Setting(t).On() }

// Set switches the setting on or off.
func (t Toggle) Set(on bool) {
	var value int64
	if on {
		value = 1
	}
	_ = env.Setting(t).Set(value) // both values are allowed
}

// Get returns the name that is chosen.
func (c Choice) Get() string { return env.Setting(c).Format(env.Setting(c).Get()) }

// Set chooses by name, in any letter case.
func (c Choice) Set(name string) error {
	value, err := env.Setting(c).Parse(name)
	if err != nil {
		return err
	}
	return env.Setting(c).Set(value)
}

// DebugAndVerbose reports whether Debug and Verbose are both on.
func DebugAndVerbose() bool { return Debug.Get() && Verbose.Get() }
