package search

import (
	"math"

	"ndops/core/internal/ints"
	"ndops/core/internal/matrix"
	"ndops/native/kernel/gemm"
	"ndops/native/kernel/search/abi"
	"ndops/native/op"
	"ndops/native/pool"
)

// A nearestJob has a task for each band of queries and each part of the base.
type nearestJob struct {
	pairs
	selection
	distances, indices matrix.Matrix
	band               int
	// gemm is set if a shortlist spares most of the measuring.
	gemm *gemm.Table
	// ranked is set if the job runs as a ranking.
	ranked bool
}

const longestBand = 512

var nearestJobs pool.Recycler[nearestJob]

func (j *nearestJob) release() {
	clear(j.memory[:])
	nearestJobs.Put(j)
}

func (j *nearestJob) method() string {
	switch {
	case j.ranked:
		return "ranks"
	case j.gemm != nil:
		return "shortlist"
	}
	return j.form()
}

func (j *nearestJob) run(call *pool.Call, k int) error {
	j.k, j.n, j.results, j.gemm = k, j.bRows, j, nil
	j.plan()
	cycles, band := j.cycles(), 256
	ranked := cycles + j.rankCycles()
	if j.ranked = ranked < min(cycles, j.shortlistCycles())+j.listCycles(); j.ranked {
		return (*ranking)(j).run(call, call.Workers(work(ranked), 0))
	}
	if fewer := j.shortlistCycles(); fewer < cycles {
		j.gemm = gemm.For(call.ISA, op.Float32)
		cycles, band = fewer, clamp(j.gemm.KC*j.gemm.NC/j.width, 64, longestBand)
	}
	workers := call.Workers(work(cycles+100*float64(j.aRows)*float64(k)), 0)
	// Sharing out the queries is best, since each part of the base has to find its own bar.
	bands := ints.CeilDiv(j.aRows, clamp((128<<10)/k, 1, band))
	if even := ints.RoundUp(bands, workers); j.aRows/even >= 48 || j.n/k < 32 {
		bands = even
	}
	j.band = ints.CeilDiv(j.aRows, bands)
	bands = ints.CeilDiv(j.aRows, j.band)
	if err := j.split(call, j.aRows, bands, workers); err != nil {
		return err
	}
	var space carver
	j.work(nil, &space, 0)
	if err := call.Reserve(min(workers, bands*j.parts), space.used); err != nil {
		return err
	}
	if err := call.Run(j, bands*j.parts, workers); err != nil {
		return err
	}
	return j.merge(call, j.aRows)
}

// listCycles is a rough cost of starting, filling and writing each query's list.
func (j *nearestJob) listCycles() float64 { return float64(j.aRows) * (250 + 70*float64(j.k)) }

// shortlistCycles is a rough cost of the search with a shortlist, or infinite if there can be none.
func (j *nearestJob) shortlistCycles() float64 {
	if term := j.terms[0]; term != abi.SquaredDifference && term != abi.Product || j.staged != op.Float64 || j.width < 1 || j.width > widestShortlist {
		return math.Inf(1)
	}
	m, n, k, width := float64(j.aRows), float64(j.n), float64(j.k), float64(j.width)
	measured := k * (1 + math.Log(n/k)) // so many of a shuffled base pass the bar
	return (m+36)*n*(width/32+0.3) + m*(measured*(100+width/4)+8*width)
}

func (j *nearestJob) Do(w *pool.Worker, task int) { j.work(w, &carver{space: w.Scratch}, task) }

// work runs a task or, without a worker, only measures its scratch space.
func (j *nearestJob) work(w *pool.Worker, c *carver, task int) {
	m, each := newMeasurer(&j.pairs, w, c), capacity(j.k, j.n)
	entries := carve[entry](c, j.band*each)
	var short shortlist
	var scanner scanner[float64]
	if j.gemm != nil {
		short = newShortlist(&m, j.gemm, j.band, c)
	} else {
		m.carveBlocks(c)
		scanner = newScanner(w, c, j.table, m.tools, j.sign)
	}
	if w == nil {
		return
	}
	top, part := task/j.parts*j.band, task%j.parts
	var room [longestBand]best
	lists := room[:min(j.band, j.aRows-top)]
	for i := range lists {
		lists[i] = newBest(entries[i*each:][:each], j.k)
	}
	first, end := j.bounds(part)
	if j.gemm != nil && !short.search(&m, lists, top, first, end) || j.gemm == nil && !measureAll(&m, &scanner, lists, top, first, end) {
		return
	}
	for i := range lists {
		j.deliver(w, top+i, part, &lists[i])
	}
}

// measureAll offers the rows of the base from first to end to the lists of the queries from top on.
// It returns false if the call has stopped.
func measureAll(m *measurer, s *scanner[float64], lists []best, top, first, end int) bool {
	seen := 0
	for block := range coarseToFine(ints.CeilDiv(end-first, m.bBlock)) {
		start := first + block*m.bBlock
		cols := min(m.bBlock, end-start)
		for i := 0; i < len(lists); i += m.aBlock {
			rows := min(m.aBlock, len(lists)-i)
			distances := m.block(top+i, rows, start, cols)
			if distances == nil {
				return false
			}
			for r := range rows {
				s.scan(&lists[i+r], distances[r*m.bBlock:][:cols], start, seen)
			}
		}
		seen += cols
	}
	return true
}

func (j *nearestJob) write(row int, list []entry) {
	for i, e := range list {
		*at[uint64](j.indices.At(row, i).Address) = e.index
		if place, distance := j.distances.At(row, i).Address, j.sign*valueOf(e.key)+0; j.distances.DType == op.Float32 {
			*at[float32](place) = float32(distance)
		} else {
			*at[float64](place) = distance
		}
	}
}
