// Package tasktest checks how a planner cuts a call into tasks, by watching the memory that each task writes.
package tasktest

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"ndops/native/env"
	"ndops/native/pool"
)

// An Output is the elements that a call should write.
type Output struct {
	memory, poison []byte
	// before is what the memory held as the task began, and result what the tasks have written.
	before, result []byte
	// writers has, for each element, the last task that wrote it. Tasks count from 1, through all of a call's jobs.
	writers []int
}

// Of watches all of data.
func Of[T float32 | float64 | int64](data []T) *Output {
	// Arithmetic changes a signalling NaN, so a task that only adds to an element is seen too.
	poison := binary.NativeEndian.AppendUint64(nil, 0x7ff5a5a5a5a5a5a5)
	if unsafe.Sizeof(data[0]) == 4 {
		poison = binary.NativeEndian.AppendUint32(nil, 0x7fa5a5a5)
	}
	return &Output{memory: unsafe.Slice((*byte)(unsafe.Pointer(&data[0])), len(data)*len(poison)), poison: poison}
}

func (o *Output) reset() {
	o.writers = make([]int, len(o.memory)/len(o.poison))
	o.result = bytes.Repeat(o.poison, len(o.writers))
	o.before = bytes.Clone(o.result)
	copy(o.memory, o.result)
}

// collect notes what a task has written, and poisons it again. It counts what others, from the task first on, wrote too.
func (o *Output) collect(task, first int) (twice int) {
	const stretch = 1024
	size := len(o.poison)
	for start := 0; start < len(o.memory); start += stretch {
		end := min(start+stretch, len(o.memory))
		if bytes.Equal(o.memory[start:end], o.before[start:end]) {
			continue
		}
		for at := start; at < end; at += size {
			now, before := o.memory[at:at+size], o.before[at:at+size]
			if bytes.Equal(now, before) {
				continue
			}
			if o.writers[at/size] >= first {
				twice++
			}
			o.writers[at/size] = task
			copy(o.result[at:], now)
			copy(now, o.poison)
			copy(before, o.poison)
		}
	}
	return twice
}

// Check runs a call one task at a time, and fails unless every element of the outputs is written, and none by
// two tasks of one job. It then runs the call on real workers, which must give the same bits, and leaves
// those in the outputs. It returns the most tasks that a job had.
func Check(t testing.TB, what any, call func() error, outputs ...*Output) (most int) {
	t.Helper()
	require.NoError(t, env.Debug.Set(1)) // poisons and guards the scratch space
	defer func() { require.NoError(t, env.Debug.Set(0)) }()
	for _, o := range outputs {
		o.reset()
	}
	first, twice := 1, 0
	pool.Watch(func(tasks, _ int, do func(int)) {
		for task := range tasks {
			do(task)
			for _, o := range outputs {
				twice += o.collect(first+task, first)
			}
		}
		for _, o := range outputs { // a later job may read these results
			copy(o.memory, o.result)
			copy(o.before, o.result)
		}
		first, most = first+tasks, max(most, tasks)
	})
	err := call()
	pool.Watch(nil)
	require.NoError(t, err, "%+v", what)
	require.Zero(t, twice, "elements that two tasks wrote, in %+v", what)

	var watched [][]byte
	for _, o := range outputs {
		missed := 0
		for at := 0; at < len(o.memory); at += len(o.poison) {
			if bytes.Equal(o.memory[at:][:len(o.poison)], o.poison) {
				missed++
			}
		}
		require.Zero(t, missed, "elements that no task wrote, in %+v", what)
		watched = append(watched, bytes.Clone(o.memory))
		o.reset()
	}
	require.NoError(t, call(), "%+v", what)
	for i, o := range outputs {
		require.True(t, bytes.Equal(watched[i], o.memory), "workers changed the result of %+v", what)
	}
	return most
}

// Workers draws from 1 to 64 workers, mostly few.
func Workers(rng *rand.Rand) int { return 1 + rng.IntN(2<<rng.IntN(6)) }

// Length draws a length from 1 to limit, with all orders of magnitude about as likely.
func Length(rng *rand.Rand, limit int) int {
	return min(limit, int(math.Exp(rng.Float64()*math.Log(float64(limit+1)))))
}
