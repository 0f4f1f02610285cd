package pool

import (
	"math"
	"unsafe"

	"ndops/native/memory"
)

// Make is Call.Alloc for n uninitialised values, which must hold no Go pointers.
func Make[T any](c *Call, n int) ([]T, error) {
	var value T
	size := int(unsafe.Sizeof(value))
	if n < 0 || n > math.MaxInt/size {
		return nil, errScratchSize(n, size)
	}
	space, err := c.Alloc(n * size)
	if err != nil {
		return nil, err
	}
	values, _ := memory.Slice[T](space, n)
	return values, nil
}
