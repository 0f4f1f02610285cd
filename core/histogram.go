package core

import (
	"slices"

	"ndops/core/internal/bins"
	"ndops/core/internal/engine"
	"ndops/core/internal/gather"
	"ndops/native/memory"
	"ndops/native/op"
	"ndops/native/pool"
)

// Histogram counts the elements of x in each bin: counts[i] gets those in [edges[i], edges[i+1]),
// and the last bin includes its upper edge. Other elements, and NaN, are not counted.
// The edges must not fall; the ends may be infinite. Elements are compared as float64, and equal bins are fastest.
func Histogram(x Array, edges []float64, counts []int64, options *Options) (err error) {
	call := pool.Begin("histogram", (*pool.Options)(options))
	defer call.End(&err)
	if err := bins.Check(edges, len(counts), x.DType()); err != nil {
		return err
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

func (b *binner) Visit(scratch []byte, address uintptr, n int) {
	var found [256]int
	counts, _ := memory.Slice[int64](scratch, len(b.edges)-1)
	for values := range slices.Chunk(gather.Run[float64](address, n), len(found)) {
		bins.Find(b.edges, values, found[:])
		for _, bin := range found[:len(values)] {
			if bin >= 0 {
				counts[bin]++
			}
		}
	}
}
