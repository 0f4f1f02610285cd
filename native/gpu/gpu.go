// Package gpu describes the machine's GPUs. No op runs on them.
package gpu

// Device describes one GPU.
type Device struct {
	Name        string
	TotalMemory int64 // bytes
	FreeMemory  int64
	Major       int // the CUDA compute capability
	Minor       int
}

// Find lists the GPUs. It finds none unless package nvml, which needs a dynamic linker, is imported.
var Find = func() []Device { return nil }
