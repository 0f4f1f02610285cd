package memory

import (
	"ndops/native/env"
	"ndops/native/status"
)

// Every byte lives on device 0, the CPU, which is in the host group. These limits cover it.
var limits = [...]env.Setting{env.MaxPrimaryMemory, env.MaxDeviceMemory, env.HostGroupLimit, env.CPUDeviceLimit}

func checkLimits(used, request int64) error {
	for _, setting := range limits {
		if limit := setting.Get(); limit > 0 && used+request > limit {
			return status.Errorf(status.Memory, "%s is %d bytes: %d are in use, and %d more were requested",
				setting, limit, used, request)
		}
	}
	return nil
}

// Used returns the bytes of scratch space and buffers that are in use. Cached blocks do not count.
func Used() int64 {
	heap.Lock()
	defer heap.Unlock()
	return heap.used
}
