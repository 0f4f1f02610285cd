// Package memory is the one allocator for scratch space and buffers. It maps pages itself, because
// a full Go heap ends the process, where a failed mmap is only an error.
package memory

import (
	"math/bits"
	"sync"
	"unsafe"

	"ndops/native/host"
	"ndops/native/status"
)

// Alignment is that of every block: a cache line, and the widest vector.
const Alignment = 64

const (
	smallestClass = 12 // blocks are 2^class bytes, from a page up
	largestClass  = 25 // larger blocks are mapped at their own size, and never cached
	cacheLimit    = 64 << 20
	pocketBytes   = 256 << 10
	largestBlock  = 1 << 56 // past any address space; keeps sums of sizes from overflowing
)

// cache holds free blocks.
var cache struct {
	sync.Mutex
	bytes int
	free  [largestClass + 1]unsafe.Pointer // each free block starts with a link to the next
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
	if err := charge(size); err != nil {
		return nil, err
	}
	block, err := take(size)
	if err != nil {
		return nil, refund(size, err)
	}
	return unsafe.Slice((*byte)(block), size), nil
}

// Free takes back a slice exactly as Alloc returned it.
func Free(b []byte) {
	if len(b) == 0 {
		return
	}
	used.Add(-int64(len(b)))
	block := unsafe.Pointer(unsafe.SliceData(b))
	class, mapped := classOf(len(b))
	if class > largestClass {
		unmapPages(block, mapped)
		return
	}
	cache.Lock()
	defer cache.Unlock()
	shrinkCache(cacheLimit - mapped)
	*(*unsafe.Pointer)(block), cache.free[class] = cache.free[class], block
	cache.bytes += mapped
}

// Pocket keeps a block for one owner, which spares its small requests the cache and its lock.
type Pocket struct{ block *[pocketBytes]byte }

// Alloc is like the function Alloc, for an owner that holds one slice at a time.
func (p *Pocket) Alloc(size int) ([]byte, error) {
	if size <= 0 || size > pocketBytes {
		return Alloc(size)
	}
	if err := charge(size); err != nil {
		return nil, err
	}
	if p.block == nil {
		block, err := take(pocketBytes)
		if err != nil {
			return nil, refund(size, err)
		}
		p.block = (*[pocketBytes]byte)(block)
	}
	return p.block[:size:size], nil
}

// Free takes back what p.Alloc returned.
func (p *Pocket) Free(b []byte) {
	if len(b) > pocketBytes {
		Free(b)
		return
	}
	used.Add(-int64(len(b)))
}

// take returns a block from the cache, or else from the system.
func take(size int) (unsafe.Pointer, error) {
	class, mapped := classOf(size)
	cache.Lock()
	if class <= largestClass && cache.free[class] != nil {
		defer cache.Unlock()
		return pop(class), nil
	}
	cache.Unlock()
	return mapPages(mapped)
}

func classOf(size int) (class, mapped int) {
	class = max(bits.Len(uint(size-1)), smallestClass)
	if class > largestClass {
		return class, size
	}
	return class, 1 << class
}

func pop(class int) unsafe.Pointer {
	block := cache.free[class]
	cache.free[class] = *(*unsafe.Pointer)(block)
	cache.bytes -= 1 << class
	return block
}

// shrinkCache unmaps free blocks, largest first, until at most limit bytes stay.
func shrinkCache(limit int) {
	for class := largestClass; cache.bytes > limit; {
		if cache.free[class] == nil {
			class--
			continue
		}
		unmapPages(pop(class), 1<<class)
	}
}

func mapPages(size int) (unsafe.Pointer, error) {
	pages, err := host.Map(size)
	if err != nil {
		cache.Lock()
		shrinkCache(0)
		cache.Unlock()
		pages, err = host.Map(size)
	}
	return unsafe.Pointer(unsafe.SliceData(pages)), err
}

func unmapPages(block unsafe.Pointer, size int) { host.Unmap(unsafe.Slice((*byte)(block), size)) }
