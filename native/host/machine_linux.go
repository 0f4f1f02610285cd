package host

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const name = "Linux"

// machine is the root of /proc and /sys. Tests pass another.
var machine = os.DirFS("/")

func countProcessors() Processors { return processorsOf(machine, allowedCPUs()) }

func processorsOf(root fs.FS, allowed []int) Processors {
	// The CPUs of one core have the same list of siblings. One without a list counts as a core.
	cores := map[string]bool{}
	for _, cpu := range allowed {
		siblings := readText(root, "sys/devices/system/cpu/cpu"+strconv.Itoa(cpu)+"/topology/thread_siblings_list")
		if siblings == "" {
			siblings = strconv.Itoa(cpu)
		}
		cores[siblings] = true
	}
	return Processors{Logical: len(allowed), Physical: len(cores), Quota: cpuQuota(root)}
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

func memory() (total, free int64, err error) { return memoryOf(machine) }

func memoryOf(root fs.FS) (total, free int64, err error) {
	kibibytes := readText(root, "proc/meminfo")
	total, free = numberAfter(kibibytes, "MemTotal:")<<10, numberAfter(kibibytes, "MemAvailable:")<<10
	if total == 0 {
		return 0, 0, errors.New("/proc/meminfo is missing")
	}
	total, free = capMemory(root, total, free)
	return total, free, nil
}

func forked() bool {
	const flagsField, forkedWithoutExec = 6, 0x40 // counted from the end of the command's name; PF_FORKNOEXEC
	stat := readText(machine, "proc/self/stat")
	fields := strings.Fields(stat[strings.LastIndex(stat, ")")+1:])
	if len(fields) <= flagsField {
		return false
	}
	flags, _ := strconv.ParseUint(fields[flagsField], 10, 64)
	return flags&forkedWithoutExec != 0
}

func preferHugePages(pages []byte) {
	const usualHugePage = 2 << 20
	if len(pages) >= usualHugePage {
		_ = unix.Madvise(pages, unix.MADV_HUGEPAGE) // only a hint
	}
}

func writeError(text []byte) { _, _ = unix.Write(unix.Stderr, text) }

// readText returns a small file without its line end, or "" if there is none.
func readText(root fs.FS, name string) string {
	text, _ := fs.ReadFile(root, name)
	return strings.TrimSuffix(string(text), "\n")
}

// numberAfter returns the number on the line that starts with the word key, or 0.
func numberAfter(text, key string) int64 {
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == key {
			number, _ := strconv.ParseInt(words[1], 10, 64)
			return number
		}
	}
	return 0
}
