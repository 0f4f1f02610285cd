package env

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
)

type files map[string]string

func rootOf(sets ...files) fstest.MapFS {
	root := fstest.MapFS{}
	for _, set := range sets {
		for name, text := range set {
			root[name] = &fstest.MapFile{Data: []byte(text + "\n")}
		}
	}
	return root
}

var (
	// Two sockets of 8 cores, each with 2 threads.
	server = files{
		"sys/devices/system/cpu/cpu0/topology/core_siblings_list":   "0-7,16-23",
		"sys/devices/system/cpu/cpu0/topology/thread_siblings_list": "0,16",
	}
	v2 = files{
		"proc/self/cgroup":    "0::/pod/app",
		"proc/self/mountinfo": "30 23 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate",
	}
	// A container that sees its own cgroup at the top of each mount.
	v1 = files{
		"proc/self/cgroup": "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n3:memory:/docker/abc",
		"proc/self/mountinfo": "39 30 0:32 /other /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n" +
			"40 30 0:33 /docker/abc /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n" +
			"41 30 0:34 /docker/abc /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory",
	}
)

func v1Quota(quota string) files {
	return files{
		"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us":  quota,
		"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000",
	}
}

func TestDefaultCores(t *testing.T) {
	const own, parent = "sys/fs/cgroup/pod/app/cpu.max", "sys/fs/cgroup/pod/cpu.max"
	for name, c := range map[string]struct {
		root          fstest.MapFS
		allowed, want int
	}{
		"one socket's physical cores": {rootOf(server), 32, 8},
		"affinity":                    {rootOf(server), 3, 3},
		"no topology":                 {rootOf(), 32, 32},
		"v2 without a quota":          {rootOf(server, v2, files{own: "max 100000"}), 32, 8},
		"v2 rounds up":                {rootOf(server, v2, files{own: "250000 100000"}), 32, 3},
		"v2 under one core":           {rootOf(server, v2, files{own: "1000 100000"}), 32, 1},
		"v2 with a tighter parent":    {rootOf(server, v2, files{own: "600000 100000", parent: "100000 50000"}), 32, 2},
		"v2 above the cores":          {rootOf(server, v2, files{own: "6400000 100000"}), 32, 8},
		"v1":                          {rootOf(server, v1, v1Quota("400000")), 32, 4},
		"v1 without a quota":          {rootOf(server, v1, v1Quota("-1")), 32, 8},
	} {
		assert.Equal(t, c.want, coresFor(c.root, make([]int, c.allowed)), name)
	}
}

func TestContainerMemory(t *testing.T) {
	for name, c := range map[string]struct {
		root fstest.MapFS
		want [2]int64
	}{
		"no cgroup":   {rootOf(), [2]int64{9000, 8000}},
		"v2 no limit": {rootOf(v2, files{"sys/fs/cgroup/pod/app/memory.max": "max"}), [2]int64{9000, 8000}},
		"v2 parent, where idle cache is free": {rootOf(v2, files{
			"sys/fs/cgroup/pod/memory.max":     "1000",
			"sys/fs/cgroup/pod/memory.current": "700",
			"sys/fs/cgroup/pod/memory.stat":    "anon 500\ninactive_file 200\nactive_file 0",
		}), [2]int64{1000, 500}},
		"v1": {rootOf(v1, files{
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "2000",
			"sys/fs/cgroup/memory/memory.usage_in_bytes": "300",
		}), [2]int64{2000, 1700}},
		"v1 no limit": {rootOf(v1, files{
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712",
		}), [2]int64{9000, 8000}},
	} {
		total, free := capMemory(c.root, 9000, 8000)
		assert.Equal(t, c.want, [2]int64{total, free}, name)
	}
}
