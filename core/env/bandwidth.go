package env

import (
	"sync"
	"time"

	"ndops/native/pool"
	"ndops/native/status"
)

const (
	copyBytes = 64 << 20 // with its target, more than a core's share of any cache
	copyChunk = 1 << 20
	copyRuns  = 4 // the first one also maps the pages
)

var bandwidth struct {
	sync.Mutex
	bytesPerSecond int64
}

// MemoryBandwidth returns the bytes a second, read plus written, of a large copy on all workers.
// The first call measures it, in 128 MiB of scratch space. While there is no room for that, it is 0.
func MemoryBandwidth() int64 {
	bandwidth.Lock()
	defer bandwidth.Unlock()
	if bandwidth.bytesPerSecond == 0 {
		if best, err := timeCopy(); err == nil {
			bandwidth.bytesPerSecond = int64(2 * copyBytes / best.Seconds())
		}
	}
	return bandwidth.bytesPerSecond
}

type copyJob struct{ from, to []byte }

func (j *copyJob) Do(_ *pool.Worker, task int) {
	copy(j.to[task*copyChunk:][:copyChunk], j.from[task*copyChunk:])
}

func timeCopy() (best time.Duration, err error) {
	// Passing a container's limit is not an error but a kill.
	if e, err := Describe(); err != nil || e.FreeRAM < 4*copyBytes {
		return 0, status.Memory
	}
	c := pool.Begin("memory_bandwidth", nil)
	defer c.End(&err)
	if c.Traced() {
		c.Describe("copy", "uint8(67108864) -> uint8(67108864)", copyRuns*2*copyBytes)
	}
	space, err := c.Alloc(2 * copyBytes)
	if err != nil {
		return 0, err
	}
	job := &copyJob{space[:copyBytes], space[copyBytes:]}
	for run := range copyRuns {
		start := time.Now()
		if err := c.Run(job, copyBytes/copyChunk, c.Workers(copyBytes, 0)); err != nil {
			return 0, err
		}
		// Pages that were never written all share one frame, which stays in cache.
		if elapsed := time.Since(start); run == 1 || elapsed < best {
			best = elapsed
		}
		job.from, job.to = job.to, job.from
	}
	return best, nil
}
