package memory

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"unsafe"

	"ndops/native/status"
)

// Buffer is a block that a user holds. Unlike scratch space it is registered, so that a wrong free is caught.
type Buffer struct {
	Bytes []byte
	Site  string // where it was allocated; "" if leaks were not being detected

	serial int64
}

var buffers = struct {
	sync.Mutex
	live   map[uintptr]Buffer
	serial int64
}{live: map[uintptr]Buffer{}}

// AllocBuffer returns a registered block. It starts on a page of its own, so a forked child,
// whose ledger starts empty, can give an inherited one back with munmap.
func AllocBuffer(size int, site string) ([]byte, error) {
	if size < 0 {
		return nil, status.Errorf(status.Value, "the size of a buffer must not be negative, and is %d", size)
	}
	b, err := Alloc(size)
	if len(b) == 0 {
		return nil, err
	}
	buffers.Lock()
	defer buffers.Unlock()
	buffers.serial++
	buffers.live[uintptr(unsafe.Pointer(&b[0]))] = Buffer{b, site, buffers.serial}
	return b, nil
}

// FreeBuffer takes back the buffer that starts at address. It does nothing with nil.
func FreeBuffer(address unsafe.Pointer) error {
	if address == nil {
		return nil
	}
	buffers.Lock()
	buffer, ok := buffers.live[uintptr(address)]
	delete(buffers.live, uintptr(address))
	buffers.Unlock()
	if !ok {
		return status.Errorf(status.Value, "cannot free %p: it was freed already, or ndops did not allocate it", address)
	}
	Free(buffer.Bytes)
	return nil
}

// Leaks lists the live buffers that have a site, oldest first.
func Leaks() []Buffer {
	buffers.Lock()
	defer buffers.Unlock()
	live := slices.SortedFunc(maps.Values(buffers.live), func(a, b Buffer) int { return cmp.Compare(a.serial, b.serial) })
	return slices.DeleteFunc(live, func(b Buffer) bool { return b.Site == "" })
}
