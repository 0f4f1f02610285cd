package env_test

import (
	"encoding/json"
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"ndops/core/env"
	"ndops/native/status"
)

func Example() {
	defer env.MaxPrimaryMemory.Set(0)
	_ = env.MaxPrimaryMemory.Set(1 << 20)

	buffer, _ := env.Alloc(1000)
	defer env.Free(buffer)
	_, err := env.Alloc(1 << 20)
	fmt.Println(err)
	// Output: max_primary_memory is 1048576 bytes: 1000 are in use, and 1048576 more were requested
}

func ExampleChoice_Set() {
	defer env.ISA.Set(env.ISA.Get())
	_ = env.ISA.Set("Portable")
	found, _ := env.Describe()
	fmt.Println(found.ISA, found.IsCPU)
	// Output: portable true
}

func TestLeaksNameTheirSiteAndAWrongFreeIsRefused(t *testing.T) {
	unseen, err := env.Alloc(10)
	require.NoError(t, err)
	env.DetectLeaks.Set(true)
	defer env.DetectLeaks.Set(false)
	_, file, line, _ := runtime.Caller(0)
	seen, err := env.Alloc(200)
	require.NoError(t, err)

	leaks := env.Leaks()
	require.Len(t, leaks, 1)
	assert.EqualValues(t, 200, leaks[0].Bytes)
	assert.Equal(t, fmt.Sprintf("%s:%d", file, line+1), leaks[0].Site)

	assert.ErrorIs(t, env.Free(seen[64:]), status.Value)
	assert.ErrorIs(t, env.Free(make([]byte, 8)), status.Value)
	assert.NoError(t, env.Free(seen))
	assert.ErrorIs(t, env.Free(seen), status.Value)
	assert.Empty(t, env.Leaks())

	for group, want := range map[env.Group]int64{env.HostGroup: 10, env.DeviceGroup: 0} {
		used, err := env.GroupCounter(group)
		assert.NoError(t, err)
		assert.Equal(t, want, used)
	}
	assert.NoError(t, env.Free(unseen))
}

func TestInformationHasND4JsKeysAndTheProfileSeesItsCopy(t *testing.T) {
	env.Profiling.Set(true)
	defer env.Profiling.Set(false)
	information, err := env.Information()
	require.NoError(t, err)
	text, err := json.Marshal(information)
	require.NoError(t, err)
	assert.Contains(t, string(text), `"cuda.availableDevices":0,"cuda.devicesInformation":[]`)
	assert.Len(t, information, 11)
	assert.Positive(t, information["memoryBandwidth"])
	assert.LessOrEqual(t, information["memory.free"], information["memory.available"])
	assert.Regexp(t, `^op +calls +time \(ms\) +GB/s\nmemory_bandwidth +1 +[\d.]+ +[\d.]+$`, env.Profile().String())
}
