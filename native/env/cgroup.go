package env

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// cgroupFolders lists the folders whose limits bind this process for one controller: its own
// cgroup and every visible ancestor, in the v1 and v2 hierarchies.
func cgroupFolders(root fs.FS, controller string) []string {
	hasController := func(list string) bool { return slices.Contains(strings.Split(list, ","), controller) }

	groups := map[string]string{} // file system type → this process's cgroup
	for line := range strings.Lines(readText(root, "proc/self/cgroup")) {
		switch fields := strings.SplitN(strings.TrimSpace(line), ":", 3); {
		case len(fields) < 3:
		case fields[1] == "":
			groups["cgroup2"] = fields[2]
		case hasController(fields[1]):
			groups["cgroup"] = fields[2]
		}
	}

	var folders []string
	for line := range strings.Lines(readText(root, "proc/self/mountinfo")) {
		before, after, _ := strings.Cut(line, " - ")
		mount, filesystem := strings.Fields(before), strings.Fields(after)
		if len(mount) < 5 || len(filesystem) < 3 {
			continue
		}
		group, ok := groups[filesystem[0]]
		if !ok || filesystem[0] == "cgroup" && !hasController(filesystem[2]) {
			continue
		}
		// A container often mounts its own cgroup as the top of the hierarchy.
		mountedGroup, mountPoint := mount[3], strings.TrimPrefix(mount[4], "/")
		for below := path.Join("/", strings.TrimPrefix(group, mountedGroup)); ; below = path.Dir(below) {
			folders = append(folders, path.Join(mountPoint, below))
			if below == "/" {
				break
			}
		}
	}
	return folders
}

// cpuQuota returns the tightest CPU quota, rounded up to whole cores.
func cpuQuota(root fs.FS) (cores int, limited bool) {
	for _, folder := range cgroupFolders(root, "cpu") {
		quotaText, periodText, isV2 := strings.Cut(readText(root, folder+"/cpu.max"), " ")
		if !isV2 {
			quotaText = readText(root, folder+"/cpu.cfs_quota_us")
			periodText = readText(root, folder+"/cpu.cfs_period_us")
		}
		quota, _ := strconv.Atoi(quotaText) // "max" and -1 mean none
		period, _ := strconv.Atoi(periodText)
		if quota <= 0 || period <= 0 {
			continue
		}
		if n := (quota + period - 1) / period; !limited || n < cores {
			cores, limited = n, true
		}
	}
	return cores, limited
}

// ContainerMemory caps the machine's total and free bytes by the limits of this process's cgroups.
func ContainerMemory(total, free int64) (int64, int64) { return capMemory(machine, total, free) }

func capMemory(root fs.FS, total, free int64) (int64, int64) {
	layouts := []struct{ limit, usage, cache string }{
		{"memory.max", "memory.current", "inactive_file "},
		{"memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file "},
	}
	for _, folder := range cgroupFolders(root, "memory") {
		for _, files := range layouts {
			limit, err := strconv.ParseInt(readText(root, folder+"/"+files.limit), 10, 64)
			if err != nil {
				continue
			}
			used, _ := strconv.ParseInt(readText(root, folder+"/"+files.usage), 10, 64)
			// The kernel gives back idle page cache on demand, so it counts as free.
			for line := range strings.Lines(readText(root, folder+"/memory.stat")) {
				if text, ok := strings.CutPrefix(line, files.cache); ok {
					cache, _ := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
					used = max(used-cache, 0)
				}
			}
			total, free = min(total, limit), min(free, max(limit-used, 0))
		}
	}
	return total, free
}
