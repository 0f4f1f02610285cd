package vec

import (
	"fmt"
	"reflect"

	"ndops/native/vec/ir"
)

// CacheLine is the number of bytes that one Prefetch brings.
const CacheLine = 64

// An Address is a word, perhaps a scaled index, and a constant offset. It needs no alignment beyond its element's.
type Address struct{ at ir.Address }

// At is the address so many bytes after w.
func (w Word) At(offset int) Address { return Address{ir.Address{Base: w.node, Offset: offset}} }

// Index is the address w + i·scale, where the scale is 1, 2, 4, 8 or 16.
func (w Word) Index(i any, scale int) Address {
	index := w.in.Word(i).node
	if index.Op == ir.Const {
		return w.At(int(index.Number) * scale)
	}
	if scale == 16 {
		return w.Index(w.in.Word(i).Mul(2), 8)
	}
	return Address{ir.Address{Base: w.node, Index: index, Scale: scale}}
}

// Offset is the address so many bytes after a.
func (a Address) Offset(bytes int) Address {
	a.at.Offset += bytes
	return a
}

// Rows returns the addresses of up to 8 rows that lie stride bytes apart. They need few registers, and if base is a
// variable they move with it.
func Rows(base, stride Word, count int) []Address {
	rows := []Address{base.At(0)}
	for i := 1; i < count; i++ {
		scale := i & -i
		rows = append(rows, base.Index(stride.Mul(i/scale), scale))
	}
	return rows
}

// Load reads a whole vector.
func (g *Graph) Load(t Type, a Address) Value { return g.LoadRepeated(t, g.Lanes, a) }

// Broadcast reads one element into every lane.
func (g *Graph) Broadcast(t Type, a Address) Value { return g.LoadRepeated(t, 1, a) }

// LoadRepeated reads count lanes, a power of two, and repeats them over the vector. Of complex numbers it reads one or all.
func (g *Graph) LoadRepeated(t Type, count int, a Address) Value {
	if t.Kind == Complex && count == 1 {
		return Pair(g.Broadcast(t.Component(), a), g.Broadcast(t.Component(), a.Offset(t.Size()/2)))
	} else if t.Kind == Complex && count == g.Lanes {
		return g.Whole().loadComplex(t, a)
	}
	return g.vector(ir.Node{Op: ir.Load, Type: t, Count: count, At: a.at})
}

// LoadInto is v with count lanes, from the given first on, read from memory. The count is a power of two and divides
// first. Lanes of under 16 bytes in all must go into a vector of at most 16.
func (v Value) LoadInto(first, count int, a Address) Value {
	if count == v.Lanes() {
		return v.Graph().Load(v.Type, a)
	}
	return v.lanewise(ir.Node{Op: ir.LoadInto, Type: v.Type, Number: uint64(first), Count: count, At: a.at})
}

// Gather reads each lane from base + v·size, where v is an I32 or I64 and t is as wide.
func (v Value) Gather(t Type, base Word) Value {
	return v.lanewise(ir.Node{Op: ir.Gather, Type: t, At: base.At(0).at})
}

// Store writes the whole vector.
func (v Value) Store(a Address) { v.StoreLanes(0, v.Lanes(), a) }

// StoreLanes writes count lanes, from the given first on. The count is a power of two and divides first.
// Of complex numbers it writes one or all.
func (v Value) StoreLanes(first, count int, a Address) {
	switch {
	case v.IsComplex() && count == 1:
		v.part(0).StoreLanes(first, 1, a)
		v.part(1).StoreLanes(first, 1, a.Offset(v.Type.Size()/2))
	case v.IsComplex() && count == v.Lanes():
		v.Graph().Whole().storeComplex(v, a)
	default:
		v.lanewise(ir.Node{Op: ir.Store, Number: uint64(first), Count: count, At: a.at})
	}
}

// LoadWhere reads the lanes of the mask v, which are 32 or 64 bits wide, and gives 0 in the others.
// It does not touch their memory.
func (v Value) LoadWhere(t Type, a Address) Value {
	return v.resize(t).lanewise(ir.Node{Op: ir.LoadWhere, Type: t, At: a.at})
}

// StoreWhere writes the lanes of a mask, which are 32 or 64 bits wide, and does not touch the memory of the others.
func (v Value) StoreWhere(mask Value, a Address) {
	v.lanewise(ir.Node{Op: ir.StoreWhere, At: a.at}, mask.resize(v.Type))
}

// LoadWord reads an integer of type t, and extends it to a word.
func (g *Graph) LoadWord(t Type, a Address) Word {
	return g.word(ir.Node{Op: ir.Load, From: t, At: a.at})
}

// Store writes the low bits of w as an integer of type t.
func (w Word) Store(t Type, a Address) { w.in.word(ir.Node{Op: ir.Store, From: t, At: a.at}, w.node) }

// Prefetch asks for a cache line to be brought to the first level. It never faults.
func (g *Graph) Prefetch(a Address) { g.prefetch(1, a) }

// PrefetchFar asks for a line that is not needed soon, and brings it to the second level.
func (g *Graph) PrefetchFar(a Address) { g.prefetch(2, a) }

func (g *Graph) prefetch(level uint64, a Address) {
	if g.Target.Has(ir.Prefetch, U8, U8) {
		g.add(ir.Node{Op: ir.Prefetch, Number: level, At: a.at})
	}
}

// Arguments are the fields of the Go struct that a kernel's parameter points to. Reading one holds no register for
// long, so the kernel must not write a field that it reads by Word or Lanes.
type Arguments struct {
	base   Word
	layout reflect.Type
}

// ArgumentsOf adds a parameter of type *T to the kernel.
func ArgumentsOf[T any](g *Graph) Arguments {
	return Arguments{g.Param("a", fmt.Sprint("*", reflect.TypeFor[T]())), reflect.TypeFor[T]()}
}

func fieldOf(layout reflect.Type, name string, element ...int) (offset int, t reflect.Type) {
	f, found := layout.FieldByName(name)
	if !found {
		panic(fmt.Sprintf("vec: %v has no field %s", layout, name))
	}
	offset, t = int(f.Offset), f.Type
	for _, i := range element {
		t = t.Elem()
		offset += i * int(t.Size())
	}
	return offset, t
}

// OffsetOf is the place of a field in a T.
func OffsetOf[T any](name string) int {
	offset, _ := fieldOf(reflect.TypeFor[T](), name)
	return offset
}

// At is the address of a field, or of an element of one that is an array.
func (a Arguments) At(name string, element ...int) Address {
	offset, _ := fieldOf(a.layout, name, element...)
	return a.base.At(offset)
}

// Word is a field that is an integer, an address or a bool. Of a float it gives the bits.
func (a Arguments) Word(name string, element ...int) Word {
	offset, t := fieldOf(a.layout, name, element...)
	from := Type{Kind: Uint, Bits: 8 * int(t.Size())}
	if reflect.Int <= t.Kind() && t.Kind() <= reflect.Int64 {
		from.Kind = Int
	}
	return a.base.in.word(ir.Node{Op: ir.Field, From: from, At: a.base.At(offset).at})
}

// Lanes has the first bytes of a field, as a t, in every lane of a vector of g.
func (a Arguments) Lanes(g *Graph, t Type, name string, element ...int) Value {
	return g.vector(ir.Node{Op: ir.Field, Type: t, From: t, At: a.At(name, element...).at})
}

// Float has a float64 field, rounded to type t, in every lane of a vector of g.
func (a Arguments) Float(g *Graph, t Type, name string) Value {
	if t == F64 {
		return a.Lanes(g, t, name)
	}
	return a.Lanes(g.WithLanes(1), F64, name).Convert(t).Spread(0, g.Lanes)
}

// Pointer is the address of a field that is room for the kernel's own use.
func (a Arguments) Pointer(name string) Word {
	offset, _ := fieldOf(a.layout, name)
	return a.base.Add(offset)
}

// Now reads a field of 64 bits that the kernel changes.
func (a Arguments) Now(name string) Word {
	return a.base.in.word(ir.Node{Op: ir.Load, From: I64, At: a.At(name).at})
}

// Advance adds to a field of 64 bits, and returns its new value.
func (a Arguments) Advance(name string, by any) Word {
	sum := a.Now(name).Add(by)
	sum.Store(I64, a.At(name))
	return sum
}
