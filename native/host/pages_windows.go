package host

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// Here the Go runtime handles only the faults of code that is in its own file.
const recoversInNewCode = false

var protections = [...]uint32{
	NoAccess:    windows.PAGE_NOACCESS,
	ReadWrite:   windows.PAGE_READWRITE,
	ReadExecute: windows.PAGE_EXECUTE_READ,
}

func mapPages(size int) (unsafe.Pointer, error) {
	start, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE|windows.MEM_COMMIT, protections[ReadWrite])
	return unsafe.Add(nil, start), err
}

func protectPages(pages []byte, access Access) error {
	if len(pages) == 0 {
		return nil
	}
	var before uint32
	return windows.VirtualProtect(addressOf(pages), uintptr(len(pages)), protections[access], &before)
}

func unmapPages(pages []byte) { _ = windows.VirtualFree(addressOf(pages), 0, windows.MEM_RELEASE) }

func addressOf(pages []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(pages))) }
