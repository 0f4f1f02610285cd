//go:build !linux

package host

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// Without a futex, those who sleep on a word wait for a channel to close.
var (
	alarms     = map[*atomic.Int32]chan struct{}{}
	alarmsLock sync.Mutex
)

func sleep(word *atomic.Int32, value int32, timeout time.Duration) {
	alarmsLock.Lock()
	if word.Load() != value {
		alarmsLock.Unlock()
		return
	}
	alarm := alarms[word]
	if alarm == nil {
		alarm = make(chan struct{})
		alarms[word] = alarm
	}
	alarmsLock.Unlock()

	var expired <-chan time.Time
	if timeout != Forever {
		expired = time.After(timeout)
	}
	select {
	case <-alarm:
	case <-expired:
	}
}

func wake(word *atomic.Int32) {
	alarmsLock.Lock()
	defer alarmsLock.Unlock()
	if alarm := alarms[word]; alarm != nil {
		close(alarm)
		delete(alarms, word)
	}
}

func yield() { runtime.Gosched() }

func roomForThreads(int) bool { return true }
