package pool

// A Watcher runs a job in place of the pool, by calling do once for each task. So many workers would have shared it.
type Watcher func(tasks, workers int, do func(task int))

var watcher Watcher

// Watch hands every job to w, until it is called with nil. Tests use it to see what each task writes, which
// the race detector cannot see of assembly. Plans stay those for all the workers. No call may be in progress.
func Watch(w Watcher) { watcher = w }

func (c *Call) runWatched(job Job, tasks, workers int) error {
	watcher(tasks, workers, func(task int) { job.Do(c.workers[0], task) })
	return c.err()
}
