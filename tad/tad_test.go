package tad_test

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"ndops/tad"
)

func ExampleLayout_Along() {
	axes, _ := tad.NewAxes([]int{1}, 3)
	each, across := tad.Contiguous(3, 2, 2).Along(axes)
	var offsets []int
	for i := range across.Len() {
		offsets = append(offsets, across.Offset(i))
	}
	fmt.Println(each.Shape, each.Strides, offsets)
	// Output: [2] [2] [0 1 4 5 8 9]
}

// check runs a property on the same examples every time.
func check(t *testing.T, property func(*rapid.T)) {
	for seed := range 2000 {
		rapid.Custom(func(t *rapid.T) bool { property(t); return true }).Example(seed)
	}
}

func drawLayout(t *rapid.T, shape []int) tad.Layout {
	return tad.Layout{Shape: shape, Strides: rapid.SliceOfN(rapid.IntRange(-13, 13), len(shape), len(shape)).Draw(t, "strides")}
}

func drawShape(t *rapid.T) []int { return rapid.SliceOfN(rapid.IntRange(1, 4), 0, 4).Draw(t, "shape") }

// offsets lists the elements in C order, by plain recursion.
func offsets(l tad.Layout) (all []int) {
	if len(l.Shape) == 0 {
		return []int{0}
	}
	for i := range l.Shape[0] {
		for _, rest := range offsets(tad.Layout{Shape: l.Shape[1:], Strides: l.Strides[1:]}) {
			all = append(all, i*l.Strides[0]+rest)
		}
	}
	return all
}

func TestOverlapIsNeverMissed(t *testing.T) {
	check(t, func(r *rapid.T) {
		var regions [2]tad.Region
		var covered [2]map[int]bool
		for i := range regions {
			size := 1 << rapid.IntRange(0, 2).Draw(r, "size")
			regions[i] = tad.Region{Layout: drawLayout(r, drawShape(r)), Address: uintptr(rapid.IntRange(1000, 1040).Draw(r, "address")), ElementSize: size}
			covered[i] = map[int]bool{}
			for _, offset := range offsets(regions[i].Layout) {
				for b := range size {
					covered[i][int(regions[i].Address)+offset*size+b] = true
				}
			}
			require.True(t, regions[i].MayRepeat() || len(covered[i]) == regions[i].Len()*size, "%v", regions[i])
		}
		shared := slices.ContainsFunc(slices.Collect(maps.Keys(covered[0])), func(b int) bool { return covered[1][b] })
		require.True(t, tad.MayOverlap(regions[0], regions[1]) || !shared, "%v", regions)
	})
}

func TestCommonDisjointViewsDoNotOverlap(t *testing.T) {
	view := func(address uintptr, shape, strides []int) tad.Region {
		return tad.Region{Layout: tad.Layout{Shape: shape, Strides: strides}, Address: address, ElementSize: 4}
	}
	require.False(t, tad.MayOverlap(view(64, []int{9}, []int{2}), view(68, []int{9}, []int{2})), "even and odd")
	require.False(t, tad.MayOverlap(view(64, []int{9, 3}, []int{8, 1}), view(76, []int{9, 5}, []int{8, 1})), "ranges of columns")
}

func TestBroadcast(t *testing.T) {
	shape, ok := tad.Broadcast([]int{3, 1}, []int{2, 1, 0})
	require.True(t, ok)
	require.Equal(t, []int{2, 3, 0}, shape)
	_, ok = tad.Broadcast([]int{3}, []int{0})
	require.False(t, ok)
}

func TestShapeInfo(t *testing.T) {
	require.Equal(t, []int64{2, 2, 3, 3, 1, 8192, 1, 'c'}, tad.Contiguous(2, 3).ShapeInfo(8192))
	require.Equal(t, []int64{2, 2, 3, 2, 4, 8192, 2, 'f'}, tad.Layout{Shape: []int{2, 3}, Strides: []int{2, 4}}.ShapeInfo(8192))
	require.Equal(t, []int64{1, 0, 1, 8200, 1, 'c'}, tad.Contiguous(0).ShapeInfo(8192))
	for message, info := range map[string][]int64{
		"rank 33":           {33},
		"rank -1":           {-1},
		"needs 6 words":     {1, 5, 1},
		"negative length":   {1, -5, 1, 0, 0, 0},
		"too many elements": {2, 1 << 32, 1 << 32, 0, 0, 0, 0, 0},
		"reach too far":     {1, 3, math.MinInt64, 0, 0, 0},
	} {
		_, _, err := tad.ParseShapeInfo(info)
		require.ErrorContains(t, err, message)
	}
}

func words(data []byte) (all []int64) {
	for ; len(data) > 0; data = data[1:] {
		word, n := binary.Varint(data)
		all, data = append(all, word), data[max(n, 1)-1:]
	}
	return all
}

// FuzzShapeInfo demands that whatever is accepted has sizes that fit, and comes back as it was.
func FuzzShapeInfo(f *testing.F) {
	f.Add([]byte{4, 4, 6, 6, 1, 0, 0, 0})
	f.Fuzz(func(t *testing.T, data []byte) {
		layout, flags, err := tad.ParseShapeInfo(words(data))
		if err != nil {
			return
		}
		elements, span := 1.0, 0.0
		for i, length := range layout.Shape {
			elements, span = elements*float64(length), span+float64(length-1)*math.Abs(float64(layout.Strides[i]))
		}
		require.True(t, elements == 0 || 16*max(elements, span) < math.MaxInt64)
		again, _, err := tad.ParseShapeInfo(layout.ShapeInfo(flags))
		require.NoError(t, err)
		require.Equal(t, layout, again)
	})
}

func FuzzAxes(f *testing.F) {
	f.Add([]byte{0, 1}, uint8(3))
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		rank, valid := int(size)%(tad.MaxRank+1), true
		var dims []int
		var want tad.Axes
		for _, dim := range words(data) {
			dims = append(dims, int(dim))
			if valid = valid && dim >= int64(-rank) && dim < int64(rank) && !want.Has((int(dim)+rank)%rank); valid {
				want |= 1 << ((int(dim) + rank) % rank)
			}
		}
		if slices.Equal(dims, []int{tad.AllDims}) {
			want, valid = math.MaxUint32>>(tad.MaxRank-rank), true
		}
		got, err := tad.NewAxes(dims, rank)
		require.Equal(t, valid, err == nil)
		require.True(t, !valid || got == want)
	})
}
