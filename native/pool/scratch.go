package pool

import (
	"bytes"
	"math"

	"ndops/native/env"
	"ndops/native/memory"
	"ndops/native/status"
)

// In debug mode, fresh scratch is all poison (NaN as any float, -1 as an integer), and each region
// is followed by guard bytes.
const (
	poison     = 0xff
	guard      = 0xa5
	guardBytes = memory.Alignment
)

type scratch struct {
	workers, bytesPerWorker int
	private                 block
	pocket                  memory.Pocket // backs private
	shared                  []block
	debug, overrun          bool
}

// block is one allocation, cut into regions of size bytes that start stride bytes apart.
type block struct {
	bytes        []byte
	size, stride int
}

func (b *block) region(i int) []byte { return b.bytes[i*b.stride:][:b.size:b.size] }

// Reserve gives each of the first workers at least bytesPerWorker uninitialised, 64-byte aligned
// bytes in its Scratch, and later runs use no more workers than that. Call it before the first write
// to an output. A second call that asks for more replaces the scratch space, content and all.
func (c *Call) Reserve(workers, bytesPerWorker int) error {
	s := &c.scratch
	if bytesPerWorker < 0 {
		return errScratchSize(workers, bytesPerWorker)
	}
	workers = min(max(workers, s.workers, 1), env.ThreadLimit)
	bytesPerWorker = max(bytesPerWorker, s.bytesPerWorker)
	if bytesPerWorker == 0 || workers == s.workers && bytesPerWorker == s.bytesPerWorker {
		return nil
	}
	c.releasePrivate()
	if err := s.alloc(&s.private, workers, bytesPerWorker, s.pocket.Alloc); err != nil {
		return err
	}
	s.workers, s.bytesPerWorker = workers, bytesPerWorker
	c.addWorkers(workers)
	for i, w := range c.workers[:workers] {
		w.Scratch = s.private.region(i)
	}
	return nil
}

// Alloc returns uninitialised, 64-byte aligned scratch space that all workers may use until End.
func (c *Call) Alloc(bytes int) ([]byte, error) {
	if bytes == 0 {
		return nil, nil
	}
	var b block
	if err := c.scratch.alloc(&b, 1, bytes, memory.Alloc); err != nil {
		return nil, err
	}
	c.scratch.shared = append(c.scratch.shared, b)
	return b.region(0), nil
}

// Briefly runs one of a call's many steps, and then frees what Alloc gave to it.
func (c *Call) Briefly(step func() error) error {
	kept := len(c.scratch.shared)
	err := step()
	c.scratch.releaseShared(kept)
	return err
}

func errScratchSize(regions, size int) error {
	return status.Errorf(status.Memory, "cannot allocate %d × %d bytes: the size is out of range", regions, size)
}

func (s *scratch) alloc(b *block, regions, size int, source func(int) ([]byte, error)) (err error) {
	if size < 0 || size > math.MaxInt/(2*env.ThreadLimit) {
		return errScratchSize(regions, size)
	}
	b.size, b.stride = size, memory.Align(size)
	if s.debug {
		b.stride += guardBytes
	}
	if b.bytes, err = source(regions * b.stride); err != nil || !s.debug {
		return err
	}
	for start := 0; start < len(b.bytes); start += b.stride {
		fill(b.bytes[start:start+size], poison)
		fill(b.bytes[start+size:start+b.stride], guard)
	}
	return nil
}

func fill(b []byte, value byte) {
	for i := range b {
		b[i] = value
	}
}

// retire checks the guards of b, and returns its bytes to be freed.
func (s *scratch) retire(b *block) (retired []byte) {
	for start := 0; s.debug && start < len(b.bytes); start += b.stride {
		gap := b.bytes[start+b.size : start+b.stride]
		s.overrun = s.overrun || bytes.Count(gap, []byte{guard}) != len(gap)
	}
	retired, b.bytes = b.bytes, nil
	return retired
}

func (c *Call) releasePrivate() {
	s := &c.scratch
	if s.workers == 0 {
		return
	}
	for _, w := range c.workers[:s.workers] {
		w.Scratch = nil
	}
	s.pocket.Free(s.retire(&s.private))
	s.workers, s.bytesPerWorker = 0, 0
}

func (c *Call) releaseScratch() {
	c.releasePrivate()
	c.scratch.releaseShared(0)
}

func (s *scratch) releaseShared(kept int) {
	for i := kept; i < len(s.shared); i++ {
		memory.Free(s.retire(&s.shared[i]))
	}
	s.shared = s.shared[:kept]
}
