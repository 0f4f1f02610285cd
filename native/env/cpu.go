package env

import (
	"io/fs"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/klauspost/cpuid/v2"
	"golang.org/x/sys/unix"
)

// BestISA returns the highest value of the ISA setting that this processor can run.
func BestISA() int64 {
	switch {
	case runtime.GOARCH != "amd64" || !cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3, cpuid.F16C, cpuid.BMI2):
		return 0
	case !cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512DQ, cpuid.AVX512BW, cpuid.AVX512VL):
		return 1
	}
	return 2
}

var machine = os.DirFS("/")

// UsableCPUs counts the logical CPUs within the affinity mask and the cgroup's quota.
func UsableCPUs() int {
	cpus := len(allowedCPUs())
	if quota, ok := cpuQuota(machine); ok {
		return min(cpus, quota)
	}
	return cpus
}

// usableCores is the default number of workers.
func usableCores() int { return coresFor(machine, allowedCPUs()) }

// coresFor counts the physical cores of one socket, capped by the allowed CPUs and the cgroup's quota.
func coresFor(root fs.FS, allowed []int) int {
	cores := len(allowed)
	topology := "sys/devices/system/cpu/cpu" + strconv.Itoa(allowed[0]) + "/topology/"
	inSocket := countCPUs(readText(root, topology+"core_siblings_list"))
	inCore := countCPUs(readText(root, topology+"thread_siblings_list"))
	if inSocket > 0 && inCore > 0 {
		cores = min(cores, max(inSocket/inCore, 1))
	}
	if quota, ok := cpuQuota(root); ok {
		cores = min(cores, quota)
	}
	return cores
}

func allowedCPUs() []int {
	var mask unix.CPUSet
	known := unix.SchedGetaffinity(0, &mask) == nil // it fails past 1024 CPUs
	total := runtime.NumCPU()
	if known {
		total = mask.Count()
	}
	var cpus []int
	for cpu := 0; len(cpus) < total; cpu++ {
		if !known || mask.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

// countCPUs reads a list such as "0-3,8". It returns 0 for anything else.
func countCPUs(list string) int {
	total := 0
	for span := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(span, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.Atoi(from)
		last, errLast := strconv.Atoi(to)
		if errFirst != nil || errLast != nil {
			return 0
		}
		total += last - first + 1
	}
	return total
}

// readText returns a small file without its line end, or "" if there is none.
func readText(root fs.FS, name string) string {
	text, _ := fs.ReadFile(root, name)
	return strings.TrimSpace(string(text))
}
