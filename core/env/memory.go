package env

import (
	"fmt"
	"runtime"
	"unsafe"

	"ndops/native/env"
	"ndops/native/memory"
	"ndops/native/status"
)

// Group is a kind of memory, with ND4J's numbers.
type Group int

const (
	HostGroup   Group = 0
	DeviceGroup Group = 10 // accelerators, where ndops allocates nothing
)

// CPU is the number of the one device that ndops allocates on.
const CPU = 0

func (g Group) limit() (env.Setting, error) {
	switch g {
	case HostGroup:
		return env.HostGroupLimit, nil
	case DeviceGroup:
		return env.DeviceGroupLimit, nil
	}
	return 0, status.Errorf(status.Value, "group must be 0 (host) or 10 (device), not %d", g)
}

func checkDevice(device int) error {
	if device != CPU {
		return status.Errorf(status.Value, "device must be 0 (the CPU), not %d", device)
	}
	return nil
}

// SetGroupLimit limits the bytes in use in a group. 0 or less means no limit.
func SetGroupLimit(group Group, bytes int64) error {
	limit, err := group.limit()
	if err != nil {
		return err
	}
	return limit.Set(bytes)
}

// GroupLimit returns what SetGroupLimit set.
func GroupLimit(group Group) (int64, error) {
	limit, err := group.limit()
	if err != nil {
		return 0, err
	}
	return limit.Get(), nil
}

// GroupCounter returns the bytes of scratch space and buffers in use in a group.
func GroupCounter(group Group) (int64, error) {
	if _, err := group.limit(); err != nil || group == DeviceGroup {
		return 0, err
	}
	return memory.Used(), nil
}

// SetDeviceLimit limits the bytes in use on a device. 0 or less means no limit.
func SetDeviceLimit(device int, bytes int64) error {
	if err := checkDevice(device); err != nil {
		return err
	}
	return env.CPUDeviceLimit.Set(bytes)
}

// DeviceLimit returns what SetDeviceLimit set.
func DeviceLimit(device int) (int64, error) {
	if err := checkDevice(device); err != nil {
		return 0, err
	}
	return env.CPUDeviceLimit.Get(), nil
}

// DeviceCounter returns the bytes of scratch space and buffers in use on a device.
func DeviceCounter(device int) (int64, error) {
	if err := checkDevice(device); err != nil {
		return 0, err
	}
	return memory.Used(), nil
}

// Alloc returns size uninitialised, 64-byte aligned bytes, which count against the limits until Free.
// They are outside the Go heap, and must hold no Go pointers.
func Alloc(size int) ([]byte, error) {
	site := ""
	if DetectLeaks.Get() {
		_, file, line, _ := runtime.Caller(1)
		site = fmt.Sprintf("%s:%d", file, line)
	}
	return memory.AllocBuffer(size, site)
}

// Free gives back a buffer from Alloc. A second free, or that of any other slice, is an error.
func Free(buffer []byte) error { return memory.FreeBuffer(unsafe.Pointer(unsafe.SliceData(buffer))) }

// Leak is a buffer that has not been freed.
type Leak struct {
	Address uintptr
	Bytes   int64
	Site    string // file:line
}

// Leaks lists the live buffers that were allocated while DetectLeaks was on, oldest first.
func Leaks() []Leak {
	var leaks []Leak
	for _, b := range memory.Leaks() {
		leaks = append(leaks, Leak{uintptr(unsafe.Pointer(&b.Bytes[0])), int64(len(b.Bytes)), b.Site})
	}
	return leaks
}
