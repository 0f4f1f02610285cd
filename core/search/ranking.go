package search

import (
	"math"

	"ndops/core/internal/ints"
	"ndops/core/internal/matrix"
	"ndops/core/ops"
	"ndops/native/kernel"
	"ndops/native/kernel/generated/array"
	"ndops/native/kernel/search/abi"
	"ndops/native/op"
	"ndops/native/pool"
)

// A ranking is the search of a small base by many queries, as in a step of k-means. A list for each query would
// cost more than its distances, so the queries fill the lanes, both to be measured and to be ranked.
// The base is then a, and is one block. A task has some blocks of queries.
type ranking nearestJob

// rankCycles is a rough cost of choosing by ranks, or infinite if the shapes do not suit that.
func (j *nearestJob) rankCycles() float64 {
	const longestRanked, fewestQueries = 128, 16
	if j.n > longestRanked || j.aRows < fewestQueries {
		return math.Inf(1)
	}
	n, k := float64(j.n), float64(j.k)
	return float64(j.aRows) * (n + (3*n+5*k*(n-k/2))/float64(j.table.VectorBytes/8) + 4*k + float64(j.width))
}

func (j *ranking) run(call *pool.Call, workers int) error {
	const blockPairs, mostBlocks = 2048, 16
	j.a, j.b, j.aRows, j.bRows = j.b, j.a, j.bRows, j.aRows // every metric is symmetric
	j.plan()
	j.aBlock = ints.RoundUp(j.n, abi.GridRows)
	j.bBlock = min(j.bBlock, ints.RoundUp(max(blockPairs/j.n, 64), j.table.NR))
	j.band = j.bBlock * clamp(j.bRows/j.bBlock/(4*workers), 1, mostBlocks)
	tasks := ints.CeilDiv(j.bRows, j.band)
	var space carver
	j.work(nil, &space, 0)
	if err := call.Reserve(min(workers, tasks), space.used); err != nil {
		return err
	}
	return call.Run(j, tasks, workers)
}

func (j *ranking) Do(w *pool.Worker, task int) { j.work(w, &carver{space: w.Scratch}, task) }

// work runs a task or, without a worker, only measures its scratch space.
func (j *ranking) work(w *pool.Worker, c *carver, task int) {
	m := newMeasurer(&j.pairs, w, c)
	m.carveBlocks(c)
	pitch := ints.RoundUp(j.bBlock, 8) | 8 // an odd number of lines uses every set of the cache
	keys, order := carve[float64](c, j.n*pitch), carve[int](c, j.n*pitch)
	if w == nil {
		return
	}
	for first := task * j.band; first < min((task+1)*j.band, j.bRows); first += j.bBlock {
		queries := min(j.bBlock, j.bRows-first)
		distances := m.block(0, j.n, first, queries)
		if distances == nil {
			return
		}
		for row := range j.n {
			m.toKeys(keys[row*pitch:], distances[row*j.bBlock:][:queries])
		}
		m.ranks = abi.Ranks{N: j.n, K: j.k, Cols: queries, Row: 8 * pitch, X: matrix.Address(keys), Order: matrix.Address(order)}
		j.table.Ranks[precision(op.Float64)](&m.ranks)
		for place := range j.k {
			rows, nearest := order[place*pitch:][:queries], keys[:queries]
			for query, row := range rows {
				nearest[query] = distances[row*j.bBlock+query] + 0
			}
			m.Copy(j.isa, j.distances.At(first, place).T(), rowOf(nearest), 1, queries)
			m.Copy(j.isa, j.indices.At(first, place).T(), matrix.Dense(matrix.Address(rows), op.Int64, queries), 1, queries)
		}
	}
}

// toKeys makes the nearest distances the largest, which the Ranks kernel puts first.
func (m *measurer) toKeys(keys, distances []float64) {
	if m.sign < 0 {
		copy(keys, distances)
		return
	}
	m.args = kernel.Args{N: len(distances)}
	m.args.Data[0], m.args.Step[0] = matrix.Address(distances), 8
	m.args.Data[1], m.args.Step[1] = matrix.Address(keys), 8
	array.Ops[ops.Negative].Kernels[op.Float64].Run(m.isa, &m.args)
}
