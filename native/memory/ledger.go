package memory

import (
	"sync/atomic"

	"ndops/native/env"
	"ndops/native/status"
)

// Every byte lives on device 0, the CPU, which is in the host group. These limits cover it.
var limits = [...]env.Setting{env.MaxPrimaryMemory, env.MaxDeviceMemory, env.HostGroupLimit, env.CPUDeviceLimit}

var used atomic.Int64

// Used returns the bytes of scratch space and buffers that are in use. Cached blocks do not count.
func Used() int64 { return used.Load() }

// charge adds size to the ledger, unless that would pass a limit.
func charge(size int) error {
	for {
		before := used.Load()
		after := before + int64(size)
		for _, setting := range &limits {
			if limit := setting.Get(); limit > 0 && after > limit {
				return status.Errorf(status.Memory, "%s is %d bytes: %d are in use, and %d more were requested",
					setting, limit, before, size)
			}
		}
		if used.CompareAndSwap(before, after) {
			return nil
		}
	}
}

// refund undoes a charge that the system would not meet, and explains.
func refund(size int, cause error) error {
	return status.Errorf(status.Memory, "cannot allocate %d bytes, with %d in use: %v", size, used.Add(-int64(size)), cause)
}
