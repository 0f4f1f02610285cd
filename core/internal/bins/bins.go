// Package bins finds the bins of a histogram that values fall in.
package bins

import (
	"math"
	"sort"

	"ndops/native/op"
	"ndops/native/status"
)

// Check refuses edges that do not bound so many bins, and values of a type that has no order.
func Check(edges []float64, bins int, values op.DType) error {
	if bins == 0 || len(edges) != bins+1 {
		return status.Errorf(status.Value, "%d edges do not bound %d bins, of which there must be at least one", len(edges), bins)
	}
	for i, edge := range edges {
		if math.IsNaN(edge) || i > 0 && edge < edges[i-1] {
			return status.Errorf(status.Value, "edges must be numbers that do not fall, but edges[%d] is %v", i, edge)
		}
	}
	if op.KindOf(values) == op.KindComplex {
		return status.Errorf(status.Type, "histogram does not support dtype %v", values)
	}
	return nil
}

// Find sets found[i] to the bin of values[i], or to −1. The last bin includes its upper edge.
// It guesses each bin as if all were equal, and searches only if the edges say otherwise.
func Find(edges, values []float64, found []int) {
	last := len(edges) - 2
	low, high := edges[0], edges[last+1]
	scale := float64(last+1) / (high - low)
	found = found[:len(values)]
	for i, x := range values {
		if !(x >= low && x <= high) {
			found[i] = -1
			continue
		}
		bin := int(min(uint(int((x-low)*scale)), uint(last)))
		if x < edges[bin] || x >= edges[bin+1] {
			bin = sort.Search(last, func(i int) bool { return edges[i+1] > x })
		}
		found[i] = bin
	}
}
