// Package walk plans how several arrays are visited together, and cuts the plan into tiles.
package walk

import (
	"cmp"

	"ndops/core/internal/ints"
	"ndops/tad"
)

// MaxOperands is the most arrays that one Loop walks.
const MaxOperands = 32

// A Dim is one dimension of a Loop.
type Dim struct {
	Len int
	// Reduced marks the dimensions of a TAD. They never merge with the others.
	Reduced bool
	// Strides holds each operand's stride, in that operand's unit.
	Strides [MaxOperands]int
}

// A Loop walks several operands together, through as few and as long dimensions as their layouts
// allow. Call Reset, then Add for each operand, then Plan. A Loop can be reused, and never allocates.
type Loop struct {
	// Dims[:Rank] are the dimensions, innermost first.
	Rank int
	Dims [tad.MaxRank + 2]Dim
	// Origins[:Operands] is where each operand starts, in its own unit.
	Operands int
	Origins  [MaxOperands]int
	Seam     Seam

	source [tad.MaxRank]int // the dimension behind each Dim, counted from the end of the shape
}

// Reset starts a loop over a shape that is not empty, and drops its dimensions of length 1.
func (l *Loop) Reset(shape []int, reduced tad.Axes) {
	l.Rank, l.Operands = 0, 0
	l.ClearSeam()
	for dim := len(shape) - 1; dim >= 0; dim-- {
		if shape[dim] != 1 {
			l.Dims[l.Rank].Len, l.Dims[l.Rank].Reduced = shape[dim], reduced.Has(dim)
			l.source[l.Rank] = len(shape) - dim
			l.Rank++
		}
	}
}

// Add broadcasts an operand to the loop's shape, and returns its index. unit multiplies its strides:
// with an element size and an address as origin, the loop yields addresses.
func (l *Loop) Add(layout tad.Layout, origin, unit int) int {
	operand := l.Operands
	l.Operands++
	l.Origins[operand] = origin
	for i := range l.Rank {
		l.Dims[i].Strides[operand] = 0
		if dim := len(layout.Shape) - l.source[i]; dim >= 0 && layout.Shape[dim] != 1 {
			l.Dims[i].Strides[operand] = layout.Strides[dim] * unit
		}
	}
	return operand
}

// Nest adds an innermost dimension, and returns it for its strides to be set. It comes between Add and Plan.
func (l *Loop) Nest(length int) *Dim {
	copy(l.Dims[1:], l.Dims[:l.Rank])
	l.Dims[0].Len, l.Dims[0].Reduced = length, false
	l.Rank++
	return &l.Dims[0]
}

// Plan orders and merges the dimensions. The operands listed in leaders decide the order, the earlier
// first. Unless ordered, the walk along a reduced dimension may run backwards.
func (l *Loop) Plan(leaders []int, ordered bool) {
	l.flip(leaders, ordered)
	l.sort(leaders)
	l.merge()
}

// flip turns a dimension around if the first leader that moves along it goes backwards.
func (l *Loop) flip(leaders []int, ordered bool) {
	for i := range l.Rank {
		d := &l.Dims[i]
		stride := 0
		for _, leader := range leaders {
			stride = cmp.Or(stride, d.Strides[leader])
		}
		if stride < 0 && !(ordered && d.Reduced) {
			l.turn(d)
		}
	}
}

func (l *Loop) turn(d *Dim) {
	for operand := range l.Operands {
		l.Origins[operand] += (d.Len - 1) * d.Strides[operand]
		d.Strides[operand] = -d.Strides[operand]
	}
}

// Reverse makes the loop go through each TAD from its end. It comes after Plan.
func (l *Loop) Reverse() {
	for i := range l.Rank {
		if l.Dims[i].Reduced {
			l.turn(&l.Dims[i])
		}
	}
}

// Innermost is the index of the first reduced dimension, or of the first kept one. If there is none, it adds one.
func (l *Loop) Innermost(reduced bool) int {
	for i := range l.Rank {
		if l.Dims[i].Reduced == reduced {
			return i
		}
	}
	return l.Pad(reduced)
}

// sort puts small strides inside. Where no leader moves along both of two dimensions, C order stands.
func (l *Loop) sort(leaders []int) {
	inside := func(a, b *Dim) bool {
		for _, leader := range leaders {
			if x, y := ints.Abs(a.Strides[leader]), ints.Abs(b.Strides[leader]); x != 0 && y != 0 && x != y {
				return x < y
			}
		}
		return false
	}
	for i := 1; i < l.Rank; i++ {
		for j := i; j > 0 && inside(&l.Dims[j], &l.Dims[j-1]); j-- {
			l.Dims[j], l.Dims[j-1] = l.Dims[j-1], l.Dims[j]
		}
	}
}

// merge joins neighbours that every operand crosses with one stride.
func (l *Loop) merge() {
	last := 0
	for i := 1; i < l.Rank; i++ {
		inner, outer := &l.Dims[last], &l.Dims[i]
		joins := inner.Reduced == outer.Reduced
		for operand := 0; joins && operand < l.Operands; operand++ {
			joins = outer.Strides[operand] == inner.Strides[operand]*inner.Len
		}
		if joins {
			inner.Len *= outer.Len
		} else if last++; last != i {
			l.Dims[last] = *outer
		}
	}
	l.Rank = min(l.Rank, last+1)
}

// A Seam marks a dimension that was joined from two which some operands cannot cross with one stride.
// Its Strides hold within each run of Period elements, and Jumps lead from the start of a run to the next.
type Seam struct {
	Dim, Period int
	Jumps       [MaxOperands]int
	breaks      uint32
}

// Breaks reports whether an operand's stride fails to hold across the seam.
func (s *Seam) Breaks(operand int) bool { return s.breaks>>uint(operand)&1 != 0 }

// ClearSeam forgets the seam, for a caller that has put back the dimensions which Join changed.
func (l *Loop) ClearSeam() { l.Seam.Dim, l.Seam.breaks = -1, 0 }

// Join makes outer run through inner too, which is left with length 1. A loop can have one seam.
func (l *Loop) Join(inner, outer int) {
	in, out := &l.Dims[inner], &l.Dims[outer]
	l.Seam.Dim, l.Seam.Period = outer, in.Len
	for operand := range l.Operands {
		l.Seam.Jumps[operand] = out.Strides[operand]
		if out.Strides[operand] != in.Strides[operand]*in.Len {
			l.Seam.breaks |= 1 << operand
		}
		out.Strides[operand] = in.Strides[operand]
	}
	in.Len, out.Len = 1, in.Len*out.Len
}

// Chunk is the length nearest below the wanted one, or else the least, in which a dimension can be cut.
func (l *Loop) Chunk(dim, wanted int) int {
	if dim != l.Seam.Dim {
		return wanted
	}
	return max(1, wanted/l.Seam.Period) * l.Seam.Period
}

// Pad appends a dimension of length 1, and returns its index.
func (l *Loop) Pad(reduced bool) int {
	d := &l.Dims[l.Rank]
	d.Len, d.Reduced = 1, reduced
	clear(d.Strides[:l.Operands])
	l.Rank++
	return l.Rank - 1
}

// A Grid cuts some dimensions of a Loop into tiles, and numbers the tiles innermost first.
type Grid struct {
	// Tiles is the number of tiles.
	Tiles int

	loop *Loop
	rank int
	axes [tad.MaxRank + 2]struct{ dim, chunk, count int }
}

// Reset starts a grid of one tile, which spans no dimension.
func (g *Grid) Reset(loop *Loop) { g.loop, g.rank, g.Tiles = loop, 0, 1 }

// Cut adds a dimension, outside those that the grid has, in chunks of a length that Loop.Chunk allows.
func (g *Grid) Cut(dim, chunk int) {
	if length := g.loop.Dims[dim].Len; chunk < length {
		axis := &g.axes[g.rank]
		axis.dim, axis.chunk, axis.count = dim, chunk, ints.CeilDiv(length, chunk)
		g.Tiles *= axis.count
		g.rank++
	}
}

// Locate moves origins to the first element of a tile, and shortens the extents of the tile's two
// dimensions where the grid cuts them. They come in as the dimensions' whole lengths.
func (g *Grid) Locate(tile int, origins []int, dims [2]int, extents *[2]int) {
	for _, axis := range g.axes[:g.rank] {
		index := tile
		if tile = 0; index >= axis.count {
			tile, index = index/axis.count, index%axis.count
		}
		d, start := &g.loop.Dims[axis.dim], index*axis.chunk
		steps, strides := start, &d.Strides
		if seam := &g.loop.Seam; axis.dim == seam.Dim {
			steps, strides = start/seam.Period, &seam.Jumps
		}
		for operand := range origins {
			origins[operand] += steps * strides[operand]
		}
		for i, dim := range dims {
			if dim == axis.dim {
				extents[i] = min(axis.chunk, d.Len-start)
			}
		}
	}
}
