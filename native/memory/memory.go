// Package memory is the one allocator for scratch space and buffers. It maps pages itself, because
// a full Go heap ends the process, where a failed mmap is only an error.
package memory

import (
	"math/bits"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"ndops/native/status"
)

// Alignment is that of every block: a cache line, and the widest vector.
const Alignment = 64

const (
	smallestClass = 12 // blocks are 2^class bytes, from a page up
	largestClass  = 25 // larger blocks are mapped at their own size, and never cached
	cacheLimit    = 64 << 20
	hugePage      = 2 << 20
	largestBlock  = 1 << 56 // past any address space; keeps sums of sizes from overflowing
)

// heap is the ledger and the cache of free blocks.
var heap struct {
	sync.Mutex
	used   int64
	cached int
	free   [largestClass + 1]unsafe.Pointer // each free block starts with a link to the next
}

// Align rounds n up to a multiple of Alignment.
func Align(n int) int { return (n + Alignment - 1) &^ (Alignment - 1) }

// Slice carves n values off the front of b. If b is aligned, so is rest.
// T must hold no Go pointers. It panics if b is too short.
func Slice[T any](b []byte, n int) (s []T, rest []byte) {
	var zero T
	size := n * int(unsafe.Sizeof(zero))
	front := b[:size:len(b)]
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(front))), n), b[min(Align(size), len(b)):]
}

// Alloc returns size uninitialised bytes, and counts them in the ledger. Free takes them back.
func Alloc(size int) ([]byte, error) {
	if size == 0 {
		return nil, nil
	}
	if size < 0 || size > largestBlock {
		return nil, status.Errorf(status.Memory, "cannot allocate %d bytes: the size is out of range", size)
	}
	class, mapped := classOf(size)

	heap.Lock()
	if err := checkLimits(heap.used, int64(size)); err != nil {
		heap.Unlock()
		return nil, err
	}
	heap.used += int64(size)
	var block unsafe.Pointer
	if class <= largestClass && heap.free[class] != nil {
		block = pop(class)
	}
	heap.Unlock()

	if block == nil {
		var err error
		if block, err = mapPages(mapped); err != nil {
			heap.Lock()
			defer heap.Unlock()
			heap.used -= int64(size)
			return nil, status.Errorf(status.Memory, "cannot allocate %d bytes, with %d in use: %v", size, heap.used, err)
		}
	}
	return unsafe.Slice((*byte)(block), size), nil
}

// Free takes back a slice exactly as Alloc returned it.
func Free(b []byte) {
	if len(b) == 0 {
		return
	}
	block := unsafe.Pointer(unsafe.SliceData(b))
	class, mapped := classOf(len(b))
	if class > largestClass {
		unmapPages(block, mapped)
	}
	heap.Lock()
	heap.used -= int64(len(b))
	if class <= largestClass {
		shrinkCache(cacheLimit - mapped)
		*(*unsafe.Pointer)(block), heap.free[class] = heap.free[class], block
		heap.cached += mapped
	}
	heap.Unlock()
}

func classOf(size int) (class, mapped int) {
	class = max(bits.Len(uint(size-1)), smallestClass)
	if class > largestClass {
		return class, size
	}
	return class, 1 << class
}

func pop(class int) unsafe.Pointer {
	block := heap.free[class]
	heap.free[class] = *(*unsafe.Pointer)(block)
	heap.cached -= 1 << class
	return block
}

// shrinkCache unmaps free blocks, largest first, until at most limit bytes stay.
func shrinkCache(limit int) {
	for class := largestClass; heap.cached > limit; {
		if heap.free[class] == nil {
			class--
			continue
		}
		unmapPages(pop(class), 1<<class)
	}
}

func mapPages(size int) (unsafe.Pointer, error) {
	const access, private = unix.PROT_READ | unix.PROT_WRITE, unix.MAP_PRIVATE | unix.MAP_ANON
	block, err := unix.MmapPtr(-1, 0, nil, uintptr(size), access, private)
	if err != nil {
		heap.Lock()
		shrinkCache(0)
		heap.Unlock()
		block, err = unix.MmapPtr(-1, 0, nil, uintptr(size), access, private)
	}
	if err == nil && size >= hugePage {
		_ = unix.Madvise(unsafe.Slice((*byte)(block), size), unix.MADV_HUGEPAGE) // only a hint
	}
	return block, err
}

func unmapPages(block unsafe.Pointer, size int) {
	_ = unix.MunmapPtr(block, uintptr(size)) // a failure leaves the pages mapped, which harms nobody
}
