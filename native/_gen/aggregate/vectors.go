package main

import (
	"fmt"

	"ndops/native/vec"
)

// A kernel works on rows of one type.
type kernel struct {
	*vec.Graph
	element vec.Type
}

func (k kernel) pointer(name string) vec.Word { return k.Param(name, fmt.Sprint("*", k.element)) }

// A span is the columns that one turn of a loop takes.
type span struct {
	vec.Part
	element vec.Type
	done    vec.WordVar
}

func (s span) in(row vec.Word) vec.Address     { return row.Index(s.done, s.element.Size()) }
func (s span) load(row vec.Word) vec.Value     { return s.Load(s.element, s.in(row)) }
func (s span) store(v vec.Value, row vec.Word) { s.Store(v, s.in(row)) }

// fit narrows a vector that has the same value in every lane.
func (s span) fit(v vec.Value) vec.Value { return v.Slice(0, s.Lanes) }

// columns runs body over rows of n elements. Where masked stores are dear, a body that writes ends on half a vector
// and then single elements.
func (k kernel) columns(n vec.Word, writes bool, body func(span)) {
	done := k.Word(0).Var()
	by := func(lanes int) {
		k.While(done.Less(n.And(-lanes)), func() {
			body(span{k.WithLanes(lanes).Whole(), k.element, done})
			done.Advance(lanes)
		})
	}
	switch by(k.Lanes); {
	case k.Lanes == 1:
	case writes && !k.Target.CheapParts:
		if k.Lanes > 2 {
			by(k.Lanes / 2)
		}
		by(1)
	default:
		k.If(done.Less(n), func() { body(span{k.First(n.Sub(done)), k.element, done}) })
	}
}

// row is the address of the table's row whose number is at a place.
func (k kernel) row(table, stride vec.Word, number vec.Address) vec.Word {
	return k.LoadWord(vec.I64, number).Mul(stride).Add(table)
}

// dot sums in float64, in four vectors so that additions do not wait for each other.
func (k kernel) dot() {
	n, x, y, g := k.Param("n", "int"), k.pointer("x"), k.pointer("y"), k.Full(vec.F64)
	sums, done, size := g.Filled(4, vec.F64, 0), g.Word(0).Var(), k.element.Size()
	g.OverBy(len(sums), n, func(part vec.Part, i int) {
		load := func(row vec.Word) vec.Value {
			return part.Load(k.element, row.Index(done, size).Offset(i*g.Lanes*size)).Convert(vec.F64)
		}
		sum := sums[i]
		if !part.IsWhole() {
			sum = sums[1]
		}
		sum.Set(sum.AddProduct(load(x), load(y)))
	}, func(elements int) { done.Advance(elements) })
	g.Return(sums[0].Add(sums[1]).Add(sums[2].Add(sums[3])).Across(vec.Value.Add).FirstWord())
}

// addScaled is y += alpha·x.
func (k kernel) addScaled(n vec.Word, alpha vec.Value, x, y vec.Word) {
	k.columns(n, true, func(s span) { s.store(s.load(y).AddProduct(s.fit(alpha), s.load(x)), y) })
}

func (k kernel) axpy() {
	k.addScaled(k.Param("n", "int"), k.Splat(k.element, k.Param("alpha", "uint64")), k.pointer("x"), k.pointer("y"))
}

// axpyRows adds alpha·v to each of at least one row, or alpha times each row to v.
func (k kernel) axpyRows(toRows bool) {
	n, alpha, v := k.Param("n", "int"), k.Splat(k.element, k.Param("alpha", "uint64")), k.pointer("v")
	table, stride, rows := k.pointer("table"), k.Param("stride", "int"), k.Param("rows", "*int").Var()
	k.Times(k.Param("count", "int"), func() {
		if row := k.row(table, stride, rows.At(0)); toRows {
			k.addScaled(n, alpha, v, row)
		} else {
			k.addScaled(n, alpha, row, v)
		}
		rows.Advance(8)
	})
}

func (k kernel) prefetch() {
	bytes, row := k.Param("bytes", "int"), k.pointer("row")
	if k.Lanes == 1 {
		return
	}
	done := k.Word(0).Var()
	k.While(done.Less(bytes), func() {
		k.Prefetch(row.Index(done, 1))
		done.Advance(vec.CacheLine)
	})
	k.Prefetch(row.Index(bytes, 1).Offset(-1))
}
