package host

import (
	"math"
	"runtime"
	"unsafe"

	"golang.org/x/sys/windows"
)

const name = "Windows"

var (
	kernel32             = windows.NewLazySystemDLL("kernel32.dll")
	memoryStatus         = kernel32.NewProc("GlobalMemoryStatusEx")
	processorInformation = kernel32.NewProc("GetLogicalProcessorInformation")
)

func countProcessors() Processors {
	const relationCore = 0
	var records [512]struct { // SYSTEM_LOGICAL_PROCESSOR_INFORMATION, for the cores and caches of up to 64 CPUs
		mask     uintptr
		relation int32
		_        [2]uint64
	}
	size, cores := uint32(unsafe.Sizeof(records)), 0
	if ok, _, _ := processorInformation.Call(uintptr(unsafe.Pointer(&records)), uintptr(unsafe.Pointer(&size))); ok != 0 {
		for _, record := range records[:uintptr(size)/unsafe.Sizeof(records[0])] {
			if record.relation == relationCore {
				cores++
			}
		}
	}
	logical := runtime.NumCPU()
	if cores == 0 {
		cores = logical
	}
	return Processors{Logical: logical, Physical: min(cores, logical), Quota: math.MaxInt}
}

func memory() (total, free int64, err error) {
	var status struct { // MEMORYSTATUSEX
		size, _     uint32
		total, free int64
		_           [5]uint64
	}
	status.size = uint32(unsafe.Sizeof(status))
	if ok, _, err := memoryStatus.Call(uintptr(unsafe.Pointer(&status))); ok == 0 {
		return 0, 0, err
	}
	return status.total, status.free, nil
}

func forked() bool { return false }

func writeError(text []byte) { _, _ = windows.Write(windows.Stderr, text) }
