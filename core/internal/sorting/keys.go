// Package sorting orders keys in memory of the caller's. It knows nothing of arrays: a family reads its
// elements with a driver, encodes them as keys, and hands those to a Sorter, a Crew or a Sieve.
//
// The median of n elements in a run, for example, takes these steps within a task:
//
//	room := sorting.RoomIn(scratch)
//	s, picks := sorting.NewSorter(isa, worker, &room), sorting.NewPicks(&room, median, 1)
//	keys := room.Keys(n, median.KeySize)
//	s.Encode(&median.Code, keys, run)
//	s.Pick(median, keys, &picks, 0, 1)
//	result := s.Results(median, &picks, 1)
package sorting

import (
	"math"
	"math/bits"
	"unsafe"

	"ndops/core/internal/engine"
	"ndops/native/kernel"
	"ndops/native/kernel/order/abi"
	"ndops/native/memory"
	"ndops/native/op"
)

// Keys is a run of keys: signed integers, of Size 4 or 8, that order as the elements which they stand for.
type Keys struct {
	Address   uintptr
	Len, Size int
}

// At is key i.
func (k Keys) At(i int) int64 {
	if k.Size == 4 {
		return int64(*(*int32)(kernel.Pointer(k.Address + uintptr(4*i))))
	}
	return *(*int64)(kernel.Pointer(k.Address + uintptr(8*i)))
}

// Set changes key i.
func (k Keys) Set(i int, key int64) {
	if k.Size == 4 {
		*(*int32)(kernel.Pointer(k.Address + uintptr(4*i))) = int32(key)
		return
	}
	*(*int64)(kernel.Pointer(k.Address + uintptr(8*i))) = key
}

// Slice is the keys from first up to end.
func (k Keys) Slice(first, end int) Keys {
	return Keys{k.Address + uintptr(first*k.Size), end - first, k.Size}
}

// Slab views the keys as consecutive lines of n.
func (k Keys) Slab(n int) engine.Slab {
	return engine.Slab{Address: k.Address, Across: n * k.Size, Along: k.Size}
}

// Words views keys of 8 bytes as a slice.
func (k Keys) Words() []int64 { return run[int64](k.Address, k.Len) }

func (k Keys) copyFrom(from Keys) {
	copy(run[byte](k.Address, k.Len*k.Size), run[byte](from.Address, from.Len*k.Size))
}

func greatestKey(size int) int64 { return math.MaxInt64 >> (64 - 8*size) }

func run[T any](address uintptr, n int) []T { return unsafe.Slice((*T)(kernel.Pointer(address)), n) }

func addressOf[T any](value *T) uintptr { return uintptr(unsafe.Pointer(value)) }

// A Room deals out scratch space in aligned pieces. One that starts at address 0 only measures them.
type Room struct{ Address uintptr }

// RoomIn starts at the beginning of some scratch space.
func RoomIn(scratch []byte) Room { return Room{uintptr(unsafe.Pointer(unsafe.SliceData(scratch)))} }

// Bytes is what a Room that started at 0 has dealt out.
func (r Room) Bytes() int { return int(r.Address) }

// Take returns the address of so many bytes.
func (r *Room) Take(bytes int) uintptr {
	taken := r.Address
	r.Address += uintptr(memory.Align(bytes))
	return taken
}

// Keys takes room for n keys.
func (r *Room) Keys(n, size int) Keys {
	const beyondAnyMemory = 1 << 50 // is refused, where a larger size might overflow first
	return Keys{r.Take(min(n, beyondAnyMemory) * size), n, size}
}

// A Code turns the elements of one dtype into keys. Kernels read it, so it must not be on the stack.
type Code struct {
	abi.Code
	DType   op.DType
	KeySize int
	// Keys above LastNumber stand for NaNs, and NaN is that of the usual one.
	LastNumber, NaN int64
}

var mantissaBits = [op.DTypeCount]int{op.Float16: 10, op.BFloat16: 7, op.Float32: 23, op.Float64: 52}

// NewCode gives each bit pattern of a real dtype a key of its own. NaNs come last, even if the order is descending.
func NewCode(t op.DType, descending bool) Code {
	c := Code{DType: t, KeySize: max(4, t.Size())}
	greatest, unit := greatestKey(c.KeySize), c.Unit()
	c.Ceiling, c.LastNumber = greatest, greatest
	switch op.KindOf(t) {
	case op.KindFloat:
		c.Magnitude, c.Shift = greatest&-unit, (1<<mantissaBits[t]-1)*unit
		c.LastNumber = c.Magnitude - 2*c.Shift
		if c.NaN = c.LastNumber + unit<<(mantissaBits[t]-1); descending {
			c.Flip = ^greatest
		}
		return c
	case op.KindBool, op.KindUint:
		c.Flip = ^greatest
	}
	if descending {
		c.Flip ^= -unit
	}
	return c
}

// Unit is the distance between neighbouring keys.
func (c *Code) Unit() int64 { return 1 << (8 * (c.KeySize - c.DType.Size())) }

// HasNaN reports whether the dtype is a float.
func (c *Code) HasNaN() bool { return c.Magnitude != 0 }

// WithTies is the code in which both zeros share a key, and so do all NaNs. It cannot be decoded.
func (c Code) WithTies() Code {
	if c.HasNaN() {
		c.Ceiling, c.Zero, c.MinusZero = c.LastNumber+c.Unit(), -c.Shift, -c.Shift-c.Unit()
	}
	return c
}

func (c *Code) kernelIndex() int { return bits.TrailingZeros(uint(c.DType.Size())) }

// aheadInRun is how far a kernel prefetches along a run.
const aheadInRun = 2048

// Encode makes keys of as many contiguous elements, which may be in the same memory if they are as wide.
func (s *Sorter) Encode(c *Code, keys Keys, elements uintptr) {
	s.EncodeLines(c, keys.Slab(keys.Len), engine.Slab{Address: elements}, 1, keys.Len)
}

// Decode is the reverse of Encode.
func (s *Sorter) Decode(c *Code, keys Keys, elements uintptr) {
	s.DecodeLines(c, keys.Slab(keys.Len), engine.Slab{Address: elements}, 1, keys.Len)
}

// EncodeLines makes keys of n elements of some lines. Each line is a run, on both sides.
func (s *Sorter) EncodeLines(c *Code, keys, elements engine.Slab, lines, n int) {
	s.convertLines(&s.table(c.KeySize).Encode, c, keys, elements, lines, n)
}

// DecodeLines is the reverse of EncodeLines.
func (s *Sorter) DecodeLines(c *Code, keys, elements engine.Slab, lines, n int) {
	s.convertLines(&s.table(c.KeySize).Decode, c, keys, elements, lines, n)
}

type coders = [4]func(*abi.Code, uintptr, uintptr, int, int, int, int, int, int)

func (s *Sorter) convertLines(kernels *coders, c *Code, keys, elements engine.Slab, lines, n int) {
	if keys.Across == n*c.KeySize && elements.Across == n*c.DType.Size() {
		lines, n = 1, lines*n
	}
	vector := s.table(c.KeySize).Lanes * c.KeySize
	kernels[c.kernelIndex()](&c.Code, keys.Address, elements.Address, lines, n, keys.Across, vector, elements.Across, aheadInRun)
}

// CountNaN counts the keys that stand for NaNs.
func (s *Sorter) CountNaN(c *Code, keys Keys) int {
	if !c.HasNaN() {
		return 0
	}
	return s.table(keys.Size).CountAbove(keys.Address, keys.Len, int(c.LastNumber))
}

// Bounds is the least and the greatest of some keys.
func (s *Sorter) Bounds(keys Keys) (least, greatest int64) {
	kernel, up := s.table(keys.Size).Least, 64-8*keys.Size
	return int64(kernel(keys.Address, keys.Len, 0)) << up >> up, ^int64(kernel(keys.Address, keys.Len, -1)) << up >> up
}

// Search writes, for each key, how many of a sorted table's are less or, with orEqual, not greater.
// The keys and the counts have room for whole vectors.
func (s *Sorter) Search(counts, keys, table Keys, orEqual bool) {
	flag := 0
	if orEqual {
		flag = 1
	}
	s.table(keys.Size).Search(counts.Address, keys.Address, keys.Len, table.Address, table.Len, flag)
}
