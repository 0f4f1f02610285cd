package host

// A FloatMode is the value of a thread's floating-point control register: MXCSR on x86-64, FPCR on arm64.
// In DefaultFloats the thread rounds to nearest, keeps subnormals and masks all traps. FlushingFloats
// differs in that arithmetic reads a subnormal as zero, and gives zero in place of one.
type FloatMode uint64

// SwapFloatMode sets this thread's mode, and returns the one before. Until a mode other than the default
// is swapped back, the goroutine must be locked to the thread.
func SwapFloatMode(mode FloatMode) (before FloatMode) { return swapFloatMode(mode) }

// Relax tells the processor that this is a spin loop.
func Relax() { relax() }
