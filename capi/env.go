package main

// #include "ndops.h"
import "C"

import (
	"strings"
	"unsafe"

	"ndops/core/env"
	_ "ndops/core/env/nvml"
	settings "ndops/native/env"
	"ndops/native/gpu"
	"ndops/native/memory"
	"ndops/native/pool"
	"ndops/native/status"
)

//export goGetEnvironment
func goGetEnvironment(out *C.ndops_environment) C.int32_t {
	return guarded(func() error {
		if _, err := declaredSize("environment", out); err != nil {
			return err
		}
		e, err := env.Describe()
		if err != nil {
			return err
		}
		out.is_cpu, out.ram, out.free_ram = 1, C.int64_t(e.RAM), C.int64_t(e.FreeRAM)
		out.num_cores, out.num_gpus = C.int32_t(e.NumCores), C.int32_t(len(e.GPUs))
		out.omp_threads, out.blas_threads = C.int32_t(e.OMPThreads), C.int32_t(e.BLASThreads)
		out.blas_major, out.blas_minor, out.blas_patch = C.int32_t(e.BLASMajor), C.int32_t(e.BLASMinor), C.int32_t(e.BLASPatch)
		storeText(out.blas_vendor[:], e.BLASVendor)
		storeText(out.isa[:], e.ISA)
		storeText(out.os[:], e.OS)
		storeText(out.cpu_model[:], e.CPUModel)
		return nil
	})
}

//export goGetGPU
func goGetGPU(index C.int32_t, out *C.ndops_gpu) C.int32_t {
	return guarded(func() error {
		if _, err := declaredSize("gpu", out); err != nil {
			return err
		}
		devices := gpu.Find()
		if index < 0 || int(index) >= len(devices) {
			return status.Errorf(status.Value, "index %d is out of range for %d GPUs", index, len(devices))
		}
		device := devices[index]
		out.major, out.minor = C.int32_t(device.Major), C.int32_t(device.Minor)
		out.total_memory, out.free_memory = C.int64_t(device.TotalMemory), C.int64_t(device.FreeMemory)
		storeText(out.name[:], device.Name)
		return nil
	})
}

//export goMemoryBandwidth
func goMemoryBandwidth(rate *C.int64_t) C.int32_t {
	return storeInt64("bytes_per_second", rate, func() (int64, error) { return env.MemoryBandwidth(), nil })
}

// settingOf leaves out the group and device limits, which have functions of their own.
func settingOf(number C.int32_t) (settings.Setting, error) {
	s := settings.Setting(number)
	if s < 0 || s >= settings.SettingCount || s >= settings.HostGroupLimit && s <= settings.CPUDeviceLimit {
		return 0, status.Errorf(status.Value, "setting must be an NDOPS_SETTING_* number, not %d", number)
	}
	return s, nil
}

//export goGetSetting
func goGetSetting(number C.int32_t, value *C.int64_t) C.int32_t {
	return storeInt64("value", value, func() (int64, error) {
		s, err := settingOf(number)
		return s.Get(), err
	})
}

//export goSetSetting
func goSetSetting(number C.int32_t, value C.int64_t) C.int32_t {
	return guarded(func() error {
		s, err := settingOf(number)
		if err != nil {
			return err
		}
		return s.Set(int64(value))
	})
}

//export goIsDebugAndVerbose
func goIsDebugAndVerbose(both *C.int32_t) C.int32_t {
	return guarded(func() error {
		if both == nil {
			return errNullResult("both")
		}
		if *both = 0; env.DebugAndVerbose() {
			*both = 1
		}
		return nil
	})
}

//export goSetGroupLimit
func goSetGroupLimit(group C.int32_t, bytes C.int64_t) C.int32_t {
	return statusOf(env.SetGroupLimit(env.Group(group), int64(bytes)))
}

//export goGetGroupLimit
func goGetGroupLimit(group C.int32_t, bytes *C.int64_t) C.int32_t {
	return storeInt64("bytes", bytes, func() (int64, error) { return env.GroupLimit(env.Group(group)) })
}

//export goGroupCounter
func goGroupCounter(group C.int32_t, bytes *C.int64_t) C.int32_t {
	return storeInt64("bytes", bytes, func() (int64, error) { return env.GroupCounter(env.Group(group)) })
}

//export goSetDeviceLimit
func goSetDeviceLimit(device C.int32_t, bytes C.int64_t) C.int32_t {
	return statusOf(env.SetDeviceLimit(int(device), int64(bytes)))
}

//export goGetDeviceLimit
func goGetDeviceLimit(device C.int32_t, bytes *C.int64_t) C.int32_t {
	return storeInt64("bytes", bytes, func() (int64, error) { return env.DeviceLimit(int(device)) })
}

//export goDeviceCounter
func goDeviceCounter(device C.int32_t, bytes *C.int64_t) C.int32_t {
	return storeInt64("bytes", bytes, func() (int64, error) { return env.DeviceCounter(int(device)) })
}

//export goAlloc
func goAlloc(bytes C.int64_t, site *C.char, buffer *unsafe.Pointer) C.int32_t {
	return guarded(func() error {
		if buffer == nil {
			return errNullResult("buffer")
		}
		where := ""
		if env.DetectLeaks.Get() {
			if where = C.GoString(site); where == "" {
				where = "an unnamed site"
			}
		}
		b, err := memory.AllocBuffer(int(bytes), where)
		if err == nil {
			// As an integer: the collector's write barrier would read the old, uninitialised value.
			*(*uintptr)(unsafe.Pointer(buffer)) = uintptr(unsafe.Pointer(unsafe.SliceData(b)))
		}
		return err
	})
}

//export goFree
func goFree(buffer unsafe.Pointer) C.int32_t { return statusOf(memory.FreeBuffer(buffer)) }

//export goGetLeaks
func goGetLeaks(leaks *C.ndops_leak, capacity C.int64_t, count *C.int64_t) C.int32_t {
	return storeList("leaks", leaks, capacity, count, env.Leaks(), func(out *C.ndops_leak, leak env.Leak) {
		out.address, out.bytes = C.uint64_t(leak.Address), C.int64_t(leak.Bytes)
		storeText(out.site[:], leak.Site)
	})
}

//export goReportLeaks
func goReportLeaks() {
	for _, leak := range env.Leaks() {
		settings.Logf("left at exit: %d bytes allocated at %s", leak.Bytes, leak.Site)
	}
}

//export goGetProfile
func goGetProfile(ops *C.ndops_op_profile, capacity C.int64_t, count *C.int64_t) C.int32_t {
	return storeList("ops", ops, capacity, count, env.Profile(), func(out *C.ndops_op_profile, row env.OpProfile) {
		out.calls, out.nanoseconds, out.bytes = C.int64_t(row.Calls), C.int64_t(row.Time), C.int64_t(row.Bytes)
		storeText(out.op[:], row.Op)
	})
}

//export goResetProfile
func goResetProfile() C.int32_t {
	env.ResetProfile()
	return C.NDOPS_OK
}

//export goInherit
func goInherit(parent unsafe.Pointer) C.int32_t {
	settings.Inherit((*settings.Values)(parent))
	return C.NDOPS_OK
}

//export goTakeWarnings
func goTakeWarnings(lines *C.char, capacity C.int64_t) C.int32_t {
	storeText(unsafe.Slice(lines, capacity), strings.Join(settings.TakeWarnings(), "\n"))
	return C.NDOPS_OK
}

// goCensus runs all later jobs on their caller, and adds them to the four words of a pool.Census. NULL ends that.
// It is for the benchmark, and no call may be in progress.
//
//export goCensus
func goCensus(totals *C.int64_t) C.int32_t {
	if pool.Watch(nil); totals != nil {
		pool.Watch((*pool.Census)(unsafe.Pointer(totals)).Watch)
	}
	return C.NDOPS_OK
}
