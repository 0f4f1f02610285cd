package host

import (
	"math"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

const name = "macOS"

func countProcessors() Processors {
	found := Processors{Logical: runtime.NumCPU(), Physical: runtime.NumCPU(), Quota: math.MaxInt}
	if cores, err := unix.SysctlUint32("hw.physicalcpu"); err == nil && cores > 0 {
		found.Physical = min(int(cores), found.Logical)
	}
	return found
}

func memory() (total, free int64, err error) {
	bytes, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		return 0, 0, err
	}
	pages, err := unix.SysctlUint32("vm.page_free_count")
	return int64(bytes), int64(pages) * int64(os.Getpagesize()), err
}

func forked() bool { return false }

func preferHugePages([]byte) {}

func writeError(text []byte) { _, _ = unix.Write(unix.Stderr, text) }
