package pool

import (
	"time"

	"ndops/native/host"
)

const (
	busySpin  = 20 * time.Microsecond  // a wait keeps its core for this long,
	totalSpin = 200 * time.Microsecond // then offers it to other threads, and after this sleeps
)

// spinUntil waits for ready without sleeping, and gives up after totalSpin.
func spinUntil(ready func() bool) bool {
	if ready() {
		return true
	}
	for start := now(); ; {
		for range 16 {
			host.Relax()
			if ready() {
				return true
			}
		}
		switch waited := now() - start; {
		case waited > totalSpin:
			return false
		case waited > busySpin:
			host.Yield()
		}
	}
}
