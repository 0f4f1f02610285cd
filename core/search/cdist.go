package search

import (
	"ndops/core/internal/ints"
	"ndops/core/internal/matrix"
	"ndops/native/op"
	"ndops/native/pool"
)

// A cdistJob has a task for each band of rows of a and each block of rows of b.
type cdistJob struct {
	pairs
	out          matrix.Matrix
	band, blocks int
}

var cdistJobs pool.Recycler[cdistJob]

func (j *cdistJob) release() {
	clear(j.memory[:])
	cdistJobs.Put(j)
}

func (j *cdistJob) run(call *pool.Call) error {
	if j.bRows < min(j.aRows, 32) { // b fills the lanes, and every metric is symmetric
		j.a, j.b, j.aRows, j.bRows, j.out = j.b, j.a, j.bRows, j.aRows, j.out.T()
	}
	j.plan()
	workers := call.Workers(work(j.cycles()), 0)
	j.blocks = ints.CeilDiv(j.bRows, j.bBlock)
	// A band is tall enough to repay the staging of b, and short enough to give each worker several tasks.
	j.band = clamp(ints.RoundUp(ints.CeilDiv(j.aRows, ints.CeilDiv(4*workers, j.blocks)), j.aBlock), j.aBlock, 16*j.aBlock)
	tasks := ints.CeilDiv(j.aRows, j.band) * j.blocks
	var space carver
	j.measurer(nil, &space)
	if err := call.Reserve(min(workers, tasks), space.used); err != nil {
		return err
	}
	return call.Run(j, tasks, workers)
}

func (j *cdistJob) measurer(w *pool.Worker, c *carver) measurer {
	m := newMeasurer(&j.pairs, w, c)
	m.carveBlocks(c)
	return m
}

func (j *cdistJob) Do(w *pool.Worker, task int) {
	m := j.measurer(w, &carver{space: w.Scratch})
	top, left := task/j.blocks*j.band, task%j.blocks*j.bBlock
	cols := min(j.bBlock, j.bRows-left)
	for i, end := top, min(top+j.band, j.aRows); i < end; i += j.aBlock {
		rows := min(j.aBlock, end-i)
		distances := m.block(i, rows, left, cols)
		if distances == nil {
			return
		}
		m.Copy(j.isa, j.out.At(i, left), matrix.Dense(matrix.Address(distances), op.Float64, j.bBlock), rows, cols)
	}
}
