package host

import (
	"io/fs"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

// unescape undoes the octal escapes of the paths in mountinfo.
var unescape = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace

// within reports whether a clean path is top, or lies below it.
func within(name, top string) bool {
	return strings.HasPrefix(name+"/", strings.TrimSuffix(top, "/")+"/")
}

// cgroupFolders lists the folders whose limits bind this process for one controller: its own
// cgroup and every visible ancestor, in the v1 and v2 hierarchies.
func cgroupFolders(root fs.FS, controller string) []string {
	hasController := func(list string) bool { return slices.Contains(strings.Split(list, ","), controller) }

	groups := map[string]string{} // file system type → this process's cgroup
	for line := range strings.Lines(readText(root, "proc/self/cgroup")) {
		switch fields := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3); {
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
		mount, filesystem := strings.Split(before, " "), strings.Split(strings.TrimSpace(after), " ")
		if len(mount) < 5 || len(filesystem) < 3 || !strings.HasPrefix(filesystem[0], "cgroup") {
			continue
		}
		mountedGroup, mountPoint := unescape(mount[3]), strings.TrimPrefix(unescape(mount[4]), "/")
		// A mount hides what earlier ones had there.
		folders = slices.DeleteFunc(folders, func(folder string) bool { return within(folder, mountPoint) })
		group, ok := groups[filesystem[0]]
		if !ok || filesystem[0] == "cgroup" && !hasController(filesystem[2]) {
			continue
		}
		for _, below := range ancestry(group, mountedGroup) {
			folders = append(folders, path.Join(mountPoint, below))
		}
	}
	return folders
}

// ancestry lists the paths of a cgroup and its ancestors within a mount, whose top may be any cgroup:
// a container's own, or one that has nothing to do with this process.
func ancestry(group, mountedGroup string) (paths []string) {
	// Paths start at the top of the cgroup namespace, and leave it by "..".
	if path.Base(mountedGroup) == ".." && !within(group, "/..") {
		return []string{"/"} // the mount's top is an ancestor, but the way down from it has no name
	}
	below := strings.TrimPrefix(group, strings.TrimSuffix(mountedGroup, "/"))
	if !within(group, mountedGroup) || within(below, "/..") {
		return nil
	}
	for below = path.Join("/", below); below != "/"; below = path.Dir(below) {
		paths = append(paths, below)
	}
	return append(paths, "/")
}

// cpuQuota returns the tightest CPU quota, rounded up to whole CPUs.
func cpuQuota(root fs.FS) int {
	cpus := math.MaxInt
	for _, folder := range cgroupFolders(root, "cpu") {
		quotaText, periodText, isV2 := strings.Cut(readText(root, folder+"/cpu.max"), " ")
		if !isV2 {
			quotaText = readText(root, folder+"/cpu.cfs_quota_us")
			periodText = readText(root, folder+"/cpu.cfs_period_us")
		}
		quota, _ := strconv.Atoi(quotaText) // "max" and -1 mean none
		period, _ := strconv.Atoi(periodText)
		if quota > 0 && period > 0 {
			cpus = min(cpus, (quota+period-1)/period)
		}
	}
	return cpus
}

// capMemory caps the machine's total and free bytes by the limits of this process's cgroups.
func capMemory(root fs.FS, total, free int64) (int64, int64) {
	layouts := []struct{ limit, usage, cache string }{
		{"memory.max", "memory.current", "inactive_file"},
		{"memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"},
	}
	for _, folder := range cgroupFolders(root, "memory") {
		for _, files := range layouts {
			limit, err := strconv.ParseInt(readText(root, folder+"/"+files.limit), 10, 64)
			if err != nil {
				continue
			}
			used, _ := strconv.ParseInt(readText(root, folder+"/"+files.usage), 10, 64)
			// The kernel gives back idle page cache on demand, so it counts as free.
			used = max(used-numberAfter(readText(root, folder+"/memory.stat"), files.cache), 0)
			total, free = min(total, limit), min(free, max(limit-used, 0))
		}
	}
	return total, free
}
