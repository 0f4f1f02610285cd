package tape

import (
	"runtime"
	"strings"
	"sync"
	"unsafe"
)

var assemblyEntries sync.Map // by wrapper

// assemblyEntry gives the address and the name of the assembly behind a function, or zeros. Go calls assembly through
// a wrapper, which expects the runtime's registers. The assembly itself finds its arguments on the stack.
func assemblyEntry(wrapper uintptr) (entry uintptr, name string) {
	if runtime.GOARCH != "amd64" {
		return 0, ""
	}
	found, known := assemblyEntries.Load(wrapper)
	if !known {
		found = wrapped(wrapper)
		assemblyEntries.Store(wrapper, found)
	}
	if f := found.(*runtime.Func); f != nil {
		return f.Entry(), f.Name()
	}
	return 0, ""
}

// wrapped looks through a wrapper for the distance to a function of the same name that comes from an assembly file.
func wrapped(wrapper uintptr) *runtime.Func {
	const longest = 64
	name := runtime.FuncForPC(wrapper).Name()
	for at := wrapper; at < wrapper+longest; at++ {
		target := at + 4 + uintptr(**(**int32)(unsafe.Pointer(&at)))
		if f := runtime.FuncForPC(target); f != nil && f.Entry() == target && f.Name() == name {
			if file, _ := f.FileLine(target); strings.HasSuffix(file, ".s") {
				return f
			}
		}
	}
	return nil
}
