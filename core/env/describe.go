package env

import (
	"cmp"
	"runtime"

	"github.com/klauspost/cpuid/v2"

	"ndops/native/env"
	"ndops/native/gpu"
	"ndops/native/host"
	"ndops/native/status"
)

// GPU describes one GPU.
type GPU struct {
	Name        string `json:"name"`
	TotalMemory int64  `json:"total_memory"` // bytes
	FreeMemory  int64  `json:"free_memory"`
	Major       int    `json:"major"` // the CUDA compute capability
	Minor       int    `json:"minor"`
}

// Environment is what ndops found. Memory and cores are those of the container, if there is one.
type Environment struct {
	RAM      int64  `json:"ram"` // bytes
	FreeRAM  int64  `json:"free_ram"`
	NumCores int    `json:"num_cores"` // logical CPUs, within the affinity mask and the quota
	OS       string `json:"os"`
	CPUModel string `json:"cpu_model"`
	ISA      string `json:"isa"`    // the kernel table in use
	IsCPU    bool   `json:"is_cpu"` // ops run on the CPU
	GPUs     []GPU  `json:"gpus"`   // empty unless package nvml is imported

	BLASVendor  string `json:"blas_vendor"`
	BLASMajor   int    `json:"blas_major"`
	BLASMinor   int    `json:"blas_minor"`
	BLASPatch   int    `json:"blas_patch"`
	BLASThreads int    `json:"blas_threads"`
	OMPThreads  int    `json:"omp_threads"` // the most workers of an op, under ND4J's name
}

// Describe looks at the machine and the settings as they are now.
func Describe() (Environment, error) {
	ram, free, err := host.Memory()
	if err != nil {
		return Environment{}, status.Errorf(status.Unavailable, "cannot read the size of memory: %v", err)
	}
	threads := int(min(MaxThreads.Get(), MaxMasterThreads.Get()))
	blas, isHelper := env.DescribeBLAS()
	if !isHelper {
		blas = env.BLASInfo{Vendor: "native", Threads: threads}
		blas.Major, blas.Minor, blas.Patch = env.VersionMajor, env.VersionMinor, env.VersionPatch
	}
	gpus := []GPU{}
	for _, device := range gpu.Find() {
		gpus = append(gpus, GPU(device))
	}
	return Environment{
		RAM: ram, FreeRAM: free, NumCores: env.UsableCPUs(), OS: host.Name,
		CPUModel: cmp.Or(cpuid.CPU.BrandName, runtime.GOARCH), ISA: ISA.Get(), IsCPU: true, GPUs: gpus,
		BLASVendor: blas.Vendor, BLASMajor: blas.Major, BLASMinor: blas.Minor, BLASPatch: blas.Patch,
		BLASThreads: blas.Threads, OMPThreads: threads,
	}, nil
}

// Information returns the description under the keys of ND4J's getEnvironmentInformation.
func Information() (map[string]any, error) {
	e, err := Describe()
	if err != nil {
		return nil, err
	}
	devices := []map[string]any{}
	for _, device := range e.GPUs {
		devices = append(devices, map[string]any{
			"cuda.deviceName":  device.Name,
			"cuda.freeMemory":  device.FreeMemory,
			"cuda.totalMemory": device.TotalMemory,
			"cuda.deviceMajor": device.Major,
			"cuda.deviceMinor": device.Minor,
		})
	}
	return map[string]any{
		"backend":                 "CPU",
		"os":                      e.OS,
		"cores":                   e.NumCores,
		"memory.free":             e.FreeRAM,
		"memory.available":        e.RAM,
		"omp.threads":             e.OMPThreads,
		"blas.threads":            e.BLASThreads,
		"blas.vendor":             e.BLASVendor,
		"memoryBandwidth":         MemoryBandwidth(),
		"cuda.availableDevices":   len(devices),
		"cuda.devicesInformation": devices,
	}, nil
}
