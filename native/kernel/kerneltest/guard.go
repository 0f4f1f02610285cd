// Package kerneltest serves the tests of kernels.
package kerneltest

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// Guarded is memory between two pages that fault when touched.
type Guarded []byte

// NewGuarded maps at least size bytes, until the test ends.
func NewGuarded(t testing.TB, size int) Guarded {
	page := os.Getpagesize()
	size = (size/page + 1) * page
	all, err := syscall.Mmap(-1, 0, size+2*page, syscall.PROT_NONE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, syscall.Munmap(all)) })
	inside := all[page : page+size]
	require.NoError(t, syscall.Mprotect(inside, syscall.PROT_READ|syscall.PROT_WRITE))
	return inside
}

// Edge is size bytes that touch the guard after them if atEnd, and otherwise the one before them.
func (g Guarded) Edge(size int, atEnd bool) []byte {
	if atEnd {
		return g[len(g)-size:]
	}
	return g[:size]
}
