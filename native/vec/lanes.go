package vec

import (
	"slices"

	"ndops/native/vec/ir"
)

// BlockBytes is the size of a block of a vector. Moving lanes within blocks is quicker than across them.
const BlockBytes = 16

// AnyLane stands in a shuffle for a lane whose value does not matter.
const AnyLane = -1

// Shuffle makes a vector of so many lanes from those of v and w. Lane i takes lane from(i), where w's are numbered
// after v's. For zeros, let w be the constant 0.
func (v Value) Shuffle(w any, lanes int, from func(lane int) int) Value {
	other, pattern := v.Const(w), make([]int, lanes)
	for i := range pattern {
		pattern[i] = from(i)
	}
	if lanes == 1 && v.Lanes() == 1 {
		return []Value{v, other}[max(pattern[0], 0)].Now()
	}
	if slices.Max(pattern) < v.Lanes() {
		other = v
	}
	return v.Graph().WithLanes(lanes).vector(ir.Node{Op: ir.Shuffle, Type: v.Type, Pattern: pattern}, v, other)
}

// Reorder gives each lane i the value of lane from(i).
func (v Value) Reorder(from func(lane int) int) Value { return v.Shuffle(v, v.Lanes(), from) }

// Slice is count lanes of v, from the given first on.
func (v Value) Slice(first, count int) Value {
	return v.Shuffle(v, count, func(lane int) int { return first + lane })
}

// Spread has one lane of v in each of so many lanes.
func (v Value) Spread(lane, lanes int) Value {
	return v.Shuffle(v, lanes, func(int) int { return lane })
}

// Join has the lanes of v, and then those of w.
func (v Value) Join(w Value) Value {
	return v.Shuffle(w, 2*v.Lanes(), func(lane int) int { return lane })
}

// Interleave alternates lanes of v and w within each block. Low has the first half of each block's lanes, and high the second.
func (v Value) Interleave(w Value) (low, high Value) {
	block := min(v.Lanes(), BlockBytes/v.Type.Size())
	from := func(half int) Value {
		return v.Shuffle(w, v.Lanes(), func(i int) int { return i%2*v.Lanes() + i/block*block + half*block/2 + i%block/2 })
	}
	return from(0), from(1)
}

// Across merges the lanes of some vectors into one, by merging the upper half with the lower until one lane is left.
func Across(values []Value, merge func(lower, upper []Value) []Value) []Value {
	for half := values[0].Lanes() / 2; half > 0; half /= 2 {
		var lower, upper []Value
		for _, v := range values {
			lower, upper = append(lower, v.Slice(0, half)), append(upper, v.Slice(half, half))
		}
		values = merge(lower, upper)
	}
	return values
}

// Across merges the lanes of v into one, by a method such as Value.Add.
func (v Value) Across(merge func(Value, any) Value) Value {
	return Across([]Value{v}, func(lower, upper []Value) []Value { return []Value{merge(lower[0], upper[0])} })[0]
}

// View is the bytes of v as lanes of any type, so their number may change.
func (v Value) View(t Type) Value {
	return v.Graph().WithLanes(v.node.Bytes()/t.Size()).vector(ir.Node{Op: ir.As, Type: t}, v)
}

// Permute gives each lane of v the value of the lane that the integer index names there.
// The lanes of both are 32 or 64 bits wide, and fill a vector.
func (v Value) Permute(index Value) Value {
	if v.Lanes() == 1 {
		return v.Now()
	}
	return v.lanewise(ir.Node{Op: ir.Permute, Type: v.Type}, index)
}

// ShuffleBytes gives each byte of v the byte of its own block that index names, or 0 where index is 128 or more.
// Both are U8, and at least a block long.
func (v Value) ShuffleBytes(index Value) Value {
	return v.lanewise(ir.Node{Op: ir.ShuffleBytes, Type: U8}, index)
}

// Compress moves the lanes of a mask to the front of v, in order. The values of the other lanes are unspecified.
// The lanes are 32 or 64 bits wide, and fill a vector.
func (v Value) Compress(mask Value) Value {
	if v.has(ir.Compress) {
		return v.compressOnto(v, mask)
	}
	return v.PermuteFor(mask, func(chosen, _ []int) []int { return chosen })
}

// compressOnto keeps the lanes of rest that the mask's do not fill.
func (v Value) compressOnto(rest, mask Value) Value {
	return v.lanewise(ir.Node{Op: ir.Compress, Type: v.Type}, mask.resize(v.Type), rest)
}

// Separate is like Compress, but the other lanes follow, in an order that depends on the target.
func (v Value) Separate(mask Value) Value {
	if last := v.Lanes() - 1; last >= 8 && v.has(ir.Compress) {
		return v.compressOnto(v.Compress(mask.Not()).Reorder(func(lane int) int { return last - lane }), mask)
	}
	return v.PermuteFor(mask, func(chosen, others []int) []int { return slices.Concat(chosen, others) })
}

// PermuteFor arranges the lanes of v by a mask, through a table with a row for every mask. So it suits up to 8 lanes,
// which are 32 or 64 bits wide and fill a vector. Order lists the lanes to take, given those in the mask and the others.
func (v Value) PermuteFor(mask Value, order func(chosen, others []int) []int) Value {
	if v.Lanes() == 1 {
		return v.Now()
	}
	// Lanes of 32 bits are the quickest to permute, but a row of the table has at most 8 bytes.
	words := v.View(U32)
	if words.Lanes() > 8 {
		words = v.Bits()
	}
	table, each := make([]byte, words.Lanes()<<v.Lanes()), words.Lanes()/v.Lanes()
	for bits := range 1 << v.Lanes() {
		var lanes [2][]int
		for lane := range v.Lanes() {
			lanes[bits>>lane&1] = append(lanes[bits>>lane&1], lane)
		}
		for place, lane := range order(lanes[1], lanes[0]) {
			for word := range each {
				table[bits*words.Lanes()+place*each+word] = byte(lane*each + word)
			}
		}
	}
	g := words.Graph()
	row := g.Load(U8, g.Table(string(table)).Index(mask.LaneBits(), words.Lanes()))
	return words.Permute(row.Convert(words.Type)).View(v.Type)
}

// Splat has the low bits of w in every lane of type t.
func (g *Graph) Splat(t Type, w Word) Value {
	return g.vector(ir.Node{Op: ir.Splat, Type: t.Unsigned(), Args: []*ir.Node{w.node}}).As(t)
}

// FirstWord is the bits of the first lane, as an unsigned number.
func (v Value) FirstWord() Word { return v.in.word(ir.Node{Op: ir.FirstWord}, v.Bits().node) }

// LaneBits has bit i set if the mask v holds in lane i.
func (v Value) LaneBits() Word {
	if v.Type.Bits == 16 {
		v = v.resize(U8)
	}
	return v.in.word(ir.Node{Op: ir.LaneBits}, v.node)
}
