//go:build linux || darwin

package host

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	anonymous         = unix.MAP_PRIVATE | unix.MAP_ANON
	recoversInNewCode = true
)

var protections = [...]int{
	NoAccess:    unix.PROT_NONE,
	ReadWrite:   unix.PROT_READ | unix.PROT_WRITE,
	ReadExecute: unix.PROT_READ | unix.PROT_EXEC,
}

func mapPages(size int) (unsafe.Pointer, error) {
	start, err := unix.MmapPtr(-1, 0, nil, uintptr(size), protections[ReadWrite], anonymous)
	if err == nil {
		preferHugePages(unsafe.Slice((*byte)(start), size))
	}
	return start, err
}

func protectPages(pages []byte, access Access) error {
	return unix.Mprotect(pages, protections[access])
}

func unmapPages(pages []byte) {
	_ = unix.MunmapPtr(unsafe.Pointer(unsafe.SliceData(pages)), uintptr(len(pages)))
}
