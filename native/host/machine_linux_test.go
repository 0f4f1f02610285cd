package host

import (
	"fmt"
	"math"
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

// topology describes a machine whose CPUs c, c+cores and so on are the threads of one core.
func topology(sockets, cores, threads int) files {
	set := files{}
	for cpu := range cores * threads {
		siblings := fmt.Sprint(cpu % cores)
		for thread := 1; thread < threads; thread++ {
			siblings += fmt.Sprint(",", cpu%cores+thread*cores)
		}
		folder := fmt.Sprintf("sys/devices/system/cpu/cpu%d/topology/", cpu)
		set[folder+"thread_siblings_list"] = siblings
		set[folder+"physical_package_id"] = fmt.Sprint(cpu % cores / (cores / sockets))
	}
	return set
}

func TestPhysicalCores(t *testing.T) {
	eight := []int{0, 1, 2, 3, 4, 5, 6, 7}
	for name, c := range map[string]struct {
		machine files
		allowed []int
		want    int
	}{
		"two sockets":             {topology(2, 4, 2), eight, 4},
		"a socket for each CPU":   {topology(8, 8, 1), eight, 8},
		"one thread of each core": {topology(2, 4, 2), []int{0, 1, 6}, 3},
		"the threads of one core": {topology(2, 4, 2), []int{1, 5}, 1},
		"no topology":             {nil, eight, 8},
	} {
		want := Processors{Logical: len(c.allowed), Physical: c.want, Quota: math.MaxInt}
		assert.Equal(t, want, processorsOf(rootOf(c.machine), c.allowed), name)
	}
}

func TestCPUQuota(t *testing.T) {
	const own, parent, none = "sys/fs/cgroup/pod/app/cpu.max", "sys/fs/cgroup/pod/cpu.max", math.MaxInt
	for name, c := range map[string]struct {
		root fstest.MapFS
		want int
	}{
		"v2 without a quota":       {rootOf(v2, files{own: "max 100000"}), none},
		"v2 rounds up":             {rootOf(v2, files{own: "250000 100000"}), 3},
		"v2 under one core":        {rootOf(v2, files{own: "1000 100000"}), 1},
		"v2 with a tighter parent": {rootOf(v2, files{own: "600000 100000", parent: "100000 50000"}), 2},
		"v1":                       {rootOf(v1, v1Quota("400000")), 4},
		"v1 without a quota":       {rootOf(v1, v1Quota("-1")), none},
	} {
		assert.Equal(t, c.want, cpuQuota(c.root), name)
	}
}

func TestCgroupFolders(t *testing.T) {
	for name, c := range map[string]struct {
		group  string
		mounts []string // the mounted cgroup, and the mount point
		want   []string
	}{
		"the whole hierarchy":        {"/a/b", []string{"/ /cg"}, []string{"cg/a/b", "cg/a", "cg"}},
		"an ancestor":                {"/a/b", []string{"/a /cg"}, []string{"cg/b", "cg"}},
		"escapes":                    {`/a b\x2d/c`, []string{`/a\040b\134x2d /my\040c\011g`}, []string{"my c\tg/c", "my c\tg"}},
		"another's cgroup":           {"/a", []string{"/ /cg", "/other /mnt"}, []string{"cg/a", "cg"}},
		"a name that ours starts":    {"/ab", []string{"/a /mnt"}, nil},
		"a descendant":               {"/a", []string{"/a/b /mnt"}, nil},
		"another's, on top of ours":  {"/a", []string{"/ /cg", "/other /cg"}, nil},
		"a mount above a namespace":  {"/a", []string{"/../.. /cg"}, []string{"cg"}},
		"a mount beside a namespace": {"/", []string{"/../other /cg"}, nil},
		"moved out of a namespace":   {"/../other", []string{"/ /cg"}, nil},
	} {
		mountinfo := ""
		for _, mount := range c.mounts {
			mountinfo += "30 23 0:26 " + mount + " rw - cgroup2 none rw\n"
		}
		root := rootOf(files{"proc/self/cgroup": "0::" + c.group, "proc/self/mountinfo": mountinfo})
		assert.ElementsMatch(t, c.want, cgroupFolders(root, "cpu"), name)
	}
}

func TestMachineMemory(t *testing.T) {
	total, free, err := memoryOf(rootOf(files{"proc/meminfo": "MemTotal:   9 kB\nMemFree:   1 kB\nMemAvailable:   5 kB"}))
	assert.NoError(t, err)
	assert.Equal(t, [2]int64{9216, 5120}, [2]int64{total, free})
	_, _, err = memoryOf(rootOf())
	assert.Error(t, err)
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
