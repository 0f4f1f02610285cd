// Package gpu describes the machine's GPUs. No op runs on them.
package gpu

// Device describes one GPU.
type Device struct {
	Name        string `json:"name"`
	TotalMemory int64  `json:"total_memory"` // bytes
	FreeMemory  int64  `json:"free_memory"`
	Major       int    `json:"major"` // the CUDA compute capability
	Minor       int    `json:"minor"`
}

// Find lists the GPUs. It finds none unless package nvml, which needs a dynamic linker, is imported.
var Find = func() []Device { return nil }
