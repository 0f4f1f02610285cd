package host

import (
	"os"
	"runtime/debug"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAProtectedPageFaultsAndItsNeighbourDoesNot(t *testing.T) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	page := os.Getpagesize()
	pages, err := Map(2 * page)
	require.NoError(t, err)
	defer Unmap(pages)
	assert.Equal(t, make([]byte, 2*page), pages)

	require.NoError(t, Protect(pages[page:], NoAccess))
	assert.NotPanics(t, func() { pages[page-1] = 1 })
	assert.Panics(t, func() { pages[page] = 1 })
	require.NoError(t, Protect(pages[page:], ReadWrite))
	assert.NotPanics(t, func() { pages[page] = 1 })
}

// A lost Wake would hang this.
func TestTwoSleepersTakeTurns(t *testing.T) {
	var turns [2]atomic.Int32
	await := func(word *atomic.Int32) {
		for word.Swap(0) == 0 {
			Sleep(word, 0, Forever)
		}
	}
	pass := func(word *atomic.Int32) {
		word.Store(1)
		Wake(word)
	}
	const rounds = 50
	answers := 0
	go func() {
		for range rounds {
			await(&turns[0])
			answers++
			pass(&turns[1])
		}
	}()
	for range rounds {
		pass(&turns[0])
		await(&turns[1])
	}
	assert.Equal(t, rounds, answers)

	Sleep(&turns[0], 1, Forever) // the word holds another value
	Sleep(&turns[0], 0, time.Millisecond)
}

func TestTheMachineIsDescribed(t *testing.T) {
	found := CountProcessors()
	assert.True(t, 1 <= found.Physical && found.Physical <= found.Logical && found.Quota >= 1, "%+v", found)
	total, free, err := Memory()
	require.NoError(t, err)
	assert.True(t, 0 < free && free <= total && total > 64<<20, "%d of %d", free, total)
}
