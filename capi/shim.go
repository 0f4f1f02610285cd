// Capi is the shared library: it decodes C arguments, calls the Go API, and turns errors into
// statuses. It is the only package that uses cgo. entry.h shows how to add a function.
package main

/*
#cgo CFLAGS: -I${SRCDIR}/../include
#include <stdlib.h>
#include "shim.h"
*/
import "C"

import (
	"os"
	"runtime"
	"unsafe"

	"ndops/core"
	"ndops/native/env"
	"ndops/native/host"
	"ndops/native/status"
)

func main() {}

// allOptions holds every combination of threads and polling, so that decoding allocates nothing.
var allOptions [env.ThreadLimit + 1]struct{ plain, polled core.Options }

func init() {
	C.shim_restore_file_limit()
	followQuota()
	for threads := range allOptions {
		allOptions[threads].plain = core.Options{Threads: threads}
		allOptions[threads].polled = core.Options{Threads: threads, Poll: poll}
	}
}

// followQuota bounds the runtime's threads by the container's quota. The runtime would do so itself,
// but build.sh forbids that, since it keeps the cgroup's files open and the host may reuse their numbers.
func followQuota() {
	quota := max(host.CountProcessors().Quota, 2) // like the runtime, keep one for the collector
	if os.Getenv("GOMAXPROCS") == "" && quota < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(quota)
	}
}

// poll runs on the caller's thread, where the shim knows the current call.
func poll() bool { return C.shim_poll() != 0 }

// optionsOf decodes options, under a guard. The result is shared: do not change it.
func optionsOf(options *C.ndops_options) *core.Options {
	switch {
	case options == nil:
		return nil
	case uintptr(options.size) < unsafe.Sizeof(*options):
		panic(refusal{status.Errorf(status.Value, "options.size is too small: start from NDOPS_DEFAULT_OPTIONS")})
	case options.threads < 0 || options.threads > env.ThreadLimit:
		panic(refusal{status.Errorf(status.Value, "options.threads must be from 0 to %d", env.ThreadLimit)})
	case options.poll == nil:
		return &allOptions[options.threads].plain
	}
	return &allOptions[options.threads].polled
}

// statusOf returns the status of err, and makes its text this thread's message.
func statusOf(err error) C.int32_t {
	if err == nil {
		return C.NDOPS_OK
	}
	message := err.Error()
	C.shim_set_error((*C.char)(unsafe.Pointer(unsafe.StringData(message))), C.size_t(len(message)))
	return C.int32_t(status.Of(err))
}

// goConfigure reads the variables, and returns the address of the settings, which never move.
//
//export goConfigure
func goConfigure() C.uintptr_t {
	env.Load(func(name string) string {
		cName := C.CString(name)
		defer C.free(unsafe.Pointer(cName))
		return C.GoString(C.getenv(cName))
	})
	return C.uintptr_t(uintptr(unsafe.Pointer(env.Current())))
}
