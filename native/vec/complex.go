package vec

import (
	"fmt"
	"slices"

	"ndops/native/vec/ir"
)

// A complex Value is two real ones, and no back end sees more than those. It can be added, subtracted, multiplied,
// negated, tested for equality, converted, selected, shuffled, kept in a Var, loaded and stored.
// In memory its parts alternate, so it takes up to two vectors there.

// Pair is the complex number with the given real and imaginary parts, which are floats of one type.
func Pair(re, im Value) Value {
	t := Type{Kind: Complex, Bits: 2 * re.Type.Bits}
	return Value{t, re.in, &ir.Node{Op: ir.Pair, Type: t, Lanes: re.Lanes(), Args: []*ir.Node{re.node, re.Const(im).node}}}
}

// IsComplex reports whether v is a pair.
func (v Value) IsComplex() bool { return v.node.Op == ir.Pair }

// Parts gives the real and imaginary parts of a complex v.
func (v Value) Parts() (re, im Value) { return v.part(0), v.part(1) }

// part is one part of a complex v, or a real v itself.
func (v Value) part(which int) Value {
	if !v.IsComplex() {
		return v
	}
	return Value{v.Type.Component(), v.in, v.node.Args[which]}
}

// EachPart applies f to both parts of a complex v, or to a real v itself.
func (v Value) EachPart(f func(Value) Value) Value {
	if !v.IsComplex() {
		return f(v)
	}
	return Pair(f(v.part(0)), f(v.part(1)))
}

// eachPart records a primitive that treats the two parts alike.
func (g *Graph) eachPart(n ir.Node, args []Value) Value {
	if !slices.Contains([]ir.Op{ir.Add, ir.Sub, ir.Select, ir.Shuffle, ir.Var, ir.Set}, n.Op) {
		panic(fmt.Sprintf("vec: complex numbers have no %s", n.Op))
	}
	n.Type = n.Type.Component()
	record := func(which int) Value {
		var parts []Value
		for _, a := range args {
			parts = append(parts, a.part(which))
		}
		return g.vector(n, parts...)
	}
	return Pair(record(0), record(1))
}

// complexProduct rounds as Go's does on x86-64. It computes in C128.
func (v Value) complexProduct(w Value) Value {
	a, b := v.Convert(C128).Parts()
	c, d := w.Convert(C128).Parts()
	if v.Type == C64 { // whose products are exact, so that fusing them changes nothing
		return Pair(a.MulSub(c, b.Mul(d)), a.MulAdd(d, b.Mul(c))).Convert(C64)
	}
	return Pair(a.Mul(c).Sub(b.Mul(d)), a.Mul(d).Add(b.Mul(c)))
}

func (v Value) complexCompare(op ir.Op, w Value) Value {
	join := map[ir.Op]func(Value, any) Value{ir.Equal: Value.And, ir.NotEqual: Value.Or}[op]
	if join == nil {
		panic("vec: complex numbers have no order")
	}
	return join(v.part(0).compare(op, w.part(0)), v.part(1).compare(op, w.part(1)))
}

func (v Value) toComplex(t Type) Value {
	converted := v.EachPart(func(x Value) Value { return x.Convert(t.Component()) })
	if v.IsComplex() {
		return converted
	}
	return Pair(converted, converted.Const(0))
}

// vectorsOf divides the memory of the part's complex numbers into one or two vectors of real ones.
func (p Part) vectorsOf(t Type) (vectors []Part) {
	g := p.WithLanes(min(2*p.Lanes, p.Target.Lanes(t.Component())))
	for first := 0; first < 2*p.Lanes; first += g.Lanes {
		switch {
		case p.IsWhole():
			vectors = append(vectors, g.Whole())
		case g.Lanes > p.Lanes:
			vectors = append(vectors, g.First(p.count.Mul(2)))
		case first == 0:
			vectors = append(vectors, g.First(p.count.Mul(2).Min(g.Lanes)))
		default:
			vectors = append(vectors, g.First(p.count.Mul(2).Sub(first).Max(0)))
		}
	}
	return vectors
}

// LoadHalves is Load for complex numbers. If they take two vectors in memory, it reads the second at its own address.
func (p Part) LoadHalves(t Type, first, second Address) Value {
	vectors := p.vectorsOf(t)
	low := vectors[0].Load(t.Component(), first)
	high, span := low, p.Lanes
	if len(vectors) == 2 {
		high = vectors[1].Load(t.Component(), second)
	}
	if len(vectors) == 2 && low.node.Bytes() == 2*BlockBytes {
		low, high = low.exchangeBlocks(high)
		span /= 2
	}
	// Each span of the result takes every other lane of the same span of low, and then of high.
	part := func(which int) Value {
		return low.Shuffle(high, p.Lanes, func(lane int) int {
			place := 2*(lane%span) + which
			return place/span*p.Lanes + lane/span*span + place%span
		})
	}
	return Pair(part(0), part(1))
}

func (p Part) loadComplex(t Type, a Address) Value {
	return p.LoadHalves(t, a, a.Offset(p.Lanes*t.Size()/2))
}

func (p Part) storeComplex(v Value, a Address) {
	re, im := v.Parts()
	vectors := p.vectorsOf(v.Type)
	values := make([]Value, len(vectors))
	if len(vectors) == 2 && re.node.Bytes() == 2*BlockBytes {
		low, high := re.Interleave(im)
		values[0], values[1] = low.exchangeBlocks(high)
	} else {
		for i, part := range vectors {
			values[i] = re.Shuffle(im, part.Lanes, func(lane int) int { lane += i * part.Lanes; return lane%2*p.Lanes + lane/2 })
		}
	}
	for i, part := range vectors {
		part.Store(values[i], a.Offset(i*re.node.Bytes()))
	}
}

// exchangeBlocks swaps the second block of v with the first of w, for vectors of two blocks. After it, splitting and
// joining the parts stays within blocks.
func (v Value) exchangeBlocks(w Value) (firsts, seconds Value) {
	half := v.Lanes() / 2
	blocks := func(which int) Value {
		return v.Shuffle(w, v.Lanes(), func(lane int) int { return lane/half*v.Lanes() + which*half + lane%half })
	}
	return blocks(0), blocks(1)
}
