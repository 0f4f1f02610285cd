package core

import (
	"math"
	"sort"
	"unsafe"

	"ndops/core/internal/engine"
	"ndops/native/kernel"
	"ndops/native/memory"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/status"
)

// Histogram counts the elements of x in each bin: counts[i] gets those in [edges[i], edges[i+1]),
// and the last bin includes its upper edge. Other elements, and NaN, are not counted.
// The edges must not fall; the ends may be infinite. Elements are compared as float64, and equal bins are fastest.
func Histogram(x Array, edges []float64, counts []int64, options *Options) (err error) {
	call := pool.Begin("histogram", (*pool.Options)(options))
	defer call.End(&err)
	if len(counts) == 0 || len(edges) != len(counts)+1 {
		return status.Errorf(status.Value, "%d edges do not bound %d bins, of which there must be at least one", len(edges), len(counts))
	}
	for i, edge := range edges {
		if math.IsNaN(edge) || i > 0 && edge < edges[i-1] {
			return status.Errorf(status.Value, "edges must be numbers that do not fall, but edges[%d] is %v", i, edge)
		}
	}
	if op.KindOf(x.DType()) == op.KindComplex {
		return status.Errorf(status.Type, "histogram does not support dtype %v", x.DType())
	}
	p := engine.New(call)
	defer p.Release()
	b := binners.Get()
	defer func() { b.edges = nil; binners.Put(b) }()
	b.edges = edges
	const cost = 8
	tallies, stride, err := p.Visit(p.Cast(p.Load("x", x.view), op.Float64), cost, b, 8*len(counts))
	if err != nil {
		return err
	}
	clear(counts)
	for ; len(tallies) > 0; tallies = tallies[stride:] {
		tally, _ := memory.Slice[int64](tallies, len(counts))
		for bin, count := range tally {
			counts[bin] += count
		}
	}
	return nil
}

type binner struct{ edges []float64 }

var binners pool.Recycler[binner]

// Visit guesses each bin as if all were equal, and searches only if the edges say otherwise.
func (b *binner) Visit(scratch []byte, address uintptr, n int) {
	edges, last := b.edges, len(b.edges)-2
	counts, _ := memory.Slice[int64](scratch, last+1)
	low, high := edges[0], edges[last+1]
	scale := float64(last+1) / (high - low)
	for _, x := range unsafe.Slice((*float64)(kernel.Pointer(address)), n) {
		if !(x >= low && x <= high) {
			continue
		}
		bin := int(min(uint(int((x-low)*scale)), uint(last)))
		if x < edges[bin] || x >= edges[bin+1] {
			bin = sort.Search(last, func(i int) bool { return edges[i+1] > x })
		}
		counts[bin]++
	}
}
