package env

import "ndops/native/host"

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
