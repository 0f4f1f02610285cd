package env

import (
	"runtime"

	"github.com/klauspost/cpuid/v2"

	"ndops/native/host"
)

// BestISA returns the highest value of the ISA setting that this processor can run.
func BestISA() int64 {
	switch {
	case runtime.GOARCH != "amd64" || !cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3, cpuid.F16C, cpuid.BMI2):
		return 0
	case !cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512DQ, cpuid.AVX512BW, cpuid.AVX512VL):
		return 1
	}
	return 2
}

// UsableCPUs counts the logical CPUs within the affinity mask and the container's quota.
func UsableCPUs() int {
	found := host.CountProcessors()
	return min(found.Logical, found.Quota)
}

// usableCores is the default number of workers. A core's second thread adds little to a SIMD kernel.
func usableCores() int {
	found := host.CountProcessors()
	return min(found.Physical, found.Quota)
}
