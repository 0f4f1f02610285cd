package pool

import (
	"slices"
	"time"
)

// A Census tells how calls would share their work among more cores than the machine has. It adds up their jobs.
type Census struct {
	// Jobs and Tasks count those that would have had several workers, and Work is their time.
	Jobs, Tasks int64
	Work        time.Duration
	// Span is how long they would last, if each task went to the first free worker and took as long as it does alone.
	Span time.Duration
}

// Watch is a Watcher.
func (c *Census) Watch(tasks, workers int, do func(task int)) {
	busy := make([]time.Duration, max(workers, 1))
	start := now()
	for task := range tasks {
		begun := now()
		do(task)
		took := now() - begun
		busy[slices.Index(busy, slices.Min(busy))] += took
	}
	if workers > 1 {
		c.Jobs, c.Tasks, c.Work, c.Span = c.Jobs+1, c.Tasks+int64(tasks), c.Work+now()-start, c.Span+slices.Max(busy)
	}
}
