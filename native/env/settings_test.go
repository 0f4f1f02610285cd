package env

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"ndops/native/isa"
	"ndops/native/status"
)

type variables map[string]string

func load(t *testing.T, v variables) []string {
	t.Cleanup(func() { Load(os.Getenv) })
	Load(func(name string) string { return v[name] })
	return TakeWarnings()
}

func TestThreadVariables(t *testing.T) {
	cores := int64(usableCores())
	for _, c := range []struct {
		ours, omp string
		want      int64
		warnings  int
	}{
		{"", "", cores, 0}, {" 41 ", "", 41, 0}, {"41,2", "", 41, 0}, {"  ", "37, 2", 37, 0}, {"41", "37", 41, 0},
		{"41", "junk", 41, 0}, {"many", "", cores, 1}, {"0", "", cores, 1}, {"-2", "37", 37, 1},
		{"", "2.5", cores, 1}, {"1025", "", cores, 1}, {"99999999999999999999", "", cores, 1},
	} {
		warnings := load(t, variables{"NDOPS_NUM_THREADS": c.ours, "OMP_NUM_THREADS": c.omp})
		assert.Equal(t, c.want, MaxThreads.Get(), "%+v", c)
		assert.Len(t, warnings, c.warnings, "%+v", c)
		assert.Empty(t, TakeWarnings())
		assert.False(t, Watching())
	}
}

func TestVariablesIgnoreCaseAndSpace(t *testing.T) {
	warnings := load(t, variables{
		"NDOPS_ISA": " Portable\n", "NDOPS_DEBUG": "YES", "NDOPS_HELPERS_ALLOWED": "off",
		"NDOPS_MAX_PRIMARY_MEMORY": "5000000000", "NDOPS_VERBOSE": "loud",
	})
	assert.Equal(t, []string{`NDOPS_VERBOSE is ignored: verbose must be true or false (1 or 0), not "loud"`}, warnings)
	assert.Zero(t, ISA.Get())
	assert.True(t, Debug.On() && Watching())
	assert.False(t, HelpersAllowed.On() || Verbose.On())
	assert.EqualValues(t, 5e9, MaxPrimaryMemory.Get())
}

func TestABadValueLeavesTheOldOne(t *testing.T) {
	load(t, nil)
	for s, bad := range map[Setting]int64{MaxThreads: 0, MaxMasterThreads: 1025, TADThreshold: -1, Debug: 2, ISA: int64(isa.Best()) + 1, BLAS: 5} {
		old := s.Get()
		err := s.Set(bad)
		assert.ErrorIs(t, err, status.Value)
		assert.ErrorContains(t, err, s.String()+" must be ")
		assert.Equal(t, old, s.Get())
	}
	assert.ErrorIs(t, BLAS.Set(BLASMKL), status.Unavailable)
	assert.EqualValues(t, BLASNative, BLAS.Get())
}

func TestVersionMatchesTheHeader(t *testing.T) {
	header, err := os.ReadFile("../../include/ndops.h")
	require.NoError(t, err)
	assert.Contains(t, string(header), fmt.Sprintf(`#define NDOPS_VERSION "%d.%d.%d"`, VersionMajor, VersionMinor, VersionPatch))
}
