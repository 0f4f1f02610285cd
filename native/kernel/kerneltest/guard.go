// Package kerneltest serves the tests of kernels.
package kerneltest

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"ndops/native/host"
)

// Guarded is memory between two pages that fault when touched.
type Guarded []byte

// NewGuarded maps at least size bytes, until the test ends.
func NewGuarded(t testing.TB, size int) Guarded {
	page := os.Getpagesize()
	size = (size/page + 1) * page
	all, err := host.Map(size + 2*page)
	require.NoError(t, err)
	t.Cleanup(func() { host.Unmap(all) })
	require.NoError(t, host.Protect(all, host.NoAccess))
	inside := all[page : page+size]
	require.NoError(t, host.Protect(inside, host.ReadWrite))
	return inside
}

// Edge is size bytes that touch the guard after them if atEnd, and otherwise the one before them.
func (g Guarded) Edge(size int, atEnd bool) []byte {
	if atEnd {
		return g[len(g)-size:]
	}
	return g[:size]
}
