// Package nvml lets env.Describe find NVIDIA GPUs. Import it for its effect:
//
//	import _ "ndops/core/env/nvml"
//
// It is apart from env because it loads the driver's library at run time, so a program that
// imports it is no longer static. Without a driver it finds no GPUs, and says nothing.
package nvml

import (
	"sync"

	"ndops/native/gpu"
	"ndops/native/host/dynlib"
)

const (
	success    = 0
	nameLength = 96 // NVML_DEVICE_NAME_V2_BUFFER_SIZE
)

type memoryInfo struct{ total, free, _ uint64 }

type driver struct {
	start      func() int32
	count      func(count *uint32) int32
	handle     func(index uint32, device *uintptr) int32
	name       func(device uintptr, name *byte, length uint32) int32
	memory     func(device uintptr, info *memoryInfo) int32
	capability func(device uintptr, major, minor *int32) int32
}

func init() { gpu.Find = find }

// load returns nil if there is no working driver.
var load = sync.OnceValue(func() *driver {
	library, err := dynlib.Open("libnvidia-ml.so.1")
	if err != nil {
		return nil
	}
	var d driver
	err = library.Bind(map[string]any{
		"nvmlInit_v2":                        &d.start,
		"nvmlDeviceGetCount_v2":              &d.count,
		"nvmlDeviceGetHandleByIndex_v2":      &d.handle,
		"nvmlDeviceGetName":                  &d.name,
		"nvmlDeviceGetMemoryInfo":            &d.memory,
		"nvmlDeviceGetCudaComputeCapability": &d.capability,
	})
	if err != nil || d.start() != success {
		return nil
	}
	return &d
})

func find() []gpu.Device {
	d := load()
	var count uint32
	if d == nil || d.count(&count) != success {
		return nil
	}
	var devices []gpu.Device
	for index := range count {
		var device uintptr
		if d.handle(index, &device) != success {
			continue // the count includes GPUs that this process may not open
		}
		devices = append(devices, d.describe(device))
	}
	return devices
}

// describe leaves at zero what the driver will not tell, such as the memory of a partitioned GPU.
func (d *driver) describe(device uintptr) (found gpu.Device) {
	var name [nameLength]byte
	if d.name(device, &name[0], nameLength) == success {
		found.Name = dynlib.String(name[:])
	}
	var memory memoryInfo
	if d.memory(device, &memory) == success {
		found.TotalMemory, found.FreeMemory = int64(memory.total), int64(memory.free)
	}
	var major, minor int32
	if d.capability(device, &major, &minor) == success {
		found.Major, found.Minor = int(major), int(minor)
	}
	return found
}
