package loop

import "ndops/native/vec"

// These move whole vectors whose elements lie some steps apart, and touch no memory before the first or after the last.

// Up to mostShuffled steps, it is quicker to move whole vectors and shuffle them than to move each element.
const mostShuffled = 4

// loadStepped reads a vector whose first element is at an address.
func loadStepped(g *vec.Graph, t vec.Type, at vec.Address, step int) vec.Value {
	if max(step, -step) > mostShuffled || g.Lanes < mostShuffled {
		return loadEach(g, t, at, step)
	}
	// Windows of a vector's length cover the elements. The last is moved back, so that it ends where they do.
	low, high := min(0, (g.Lanes-1)*step), max(0, (g.Lanes-1)*step)
	var value vec.Value
	place := make([]int, g.Lanes) // of each lane within value
	for first := low; first <= high; first += g.Lanes {
		start := min(first, high-g.Lanes+1)
		window := g.Load(t, at.Offset(start*t.Size()))
		for lane := range place {
			if index := lane * step; index >= first+g.Lanes {
				place[lane] = vec.AnyLane
			} else if index >= first {
				place[lane] = index - start + g.Lanes*min(1, first-low)
			}
		}
		if first == low {
			value = window
		}
		if first > low || first+g.Lanes > high {
			value = value.Shuffle(window, g.Lanes, func(lane int) int { return place[lane] })
			for lane := range place {
				place[lane] = lane
			}
		}
	}
	return value
}

func loadEach(g *vec.Graph, t vec.Type, at vec.Address, step int) vec.Value {
	if half := g.Lanes / 2; g.Lanes*t.Size() > vec.BlockBytes {
		return loadEach(g.WithLanes(half), t, at, step).Join(loadEach(g.WithLanes(half), t, at.Offset(half*step*t.Size()), step))
	}
	value := g.Broadcast(t, at)
	for lane := 1; lane < g.Lanes; lane++ {
		value = value.LoadInto(lane, 1, at.Offset(lane*step*t.Size()))
	}
	return value
}

// storeStepped writes a vector whose first element goes to an address. It leaves the gaps alone.
func storeStepped(v vec.Value, at vec.Address, step int) {
	lanes, size := v.Lanes(), v.Type.Size()
	switch block := min(lanes, vec.BlockBytes/size); {
	case step == -1:
		v.Reorder(func(lane int) int { return lanes - 1 - lane }).Store(at.Offset((1 - lanes) * size))
	case step > 0 && step <= mostShuffled && size >= 4 && v.Graph().Target.CheapParts:
		for first := 0; first <= (lanes-1)*step; first += lanes {
			hits := v.Graph().Listed(v.Type.Unsigned(), func(lane int) uint64 { return uint64((first + lane) % step) }).Equal(0)
			v.Reorder(func(lane int) int { return (first + lane) / step }).StoreWhere(hits, at.Offset(first*size))
		}
	default:
		for first := 0; first < lanes; first += block {
			part := v.Slice(first, block)
			for lane := range block {
				part.StoreLanes(lane, 1, at.Offset((first+lane)*step*size))
			}
		}
	}
}
