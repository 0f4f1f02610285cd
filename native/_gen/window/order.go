package main

import (
	"math"

	"ndops/native/catalogue"
	"ndops/native/kernel/window/abi"
	"ndops/native/vec"
	"ndops/native/vec/loop"
)

// The kernels here take time in proportion to the window, but have no branches, and so beat a heap on short ones.

// eachStrip runs body for each vector of lines, with cursors at its first rows. Body calls next for each of Forth rows.
func eachStrip(g *vec.Graph, t vec.Type, body func(s strip)) {
	s := strip{Strips: loop.NewStrips(g.Full(t)), t: t}
	s.While(s.Lane.Less(s.Args.Word("Lanes")), func() {
		if s.part = s.Whole(); s.Lanes > 1 {
			s.part = s.First(s.Args.Word("Lanes").Sub(s.Lane).Min(s.Lanes))
		}
		s.leaving, s.entering, s.out = s.Cursor(t, "Old", 0), s.Cursor(t, "New", 0), s.Cursor(t, "Out")
		body(s)
		s.Lane.Advance(s.Lanes)
	})
}

type strip struct {
	loop.Strips
	t                      vec.Type
	part                   vec.Part
	leaving, entering, out vec.WordVar
}

func (s strip) at(row vec.WordVar) vec.Value { return s.part.Load(s.t, row.At(0)) }

// next writes a result, if it comes from enough numbers, and moves on by a row.
func (s strip) next(count, result vec.Value) {
	s.part.Store(count.Less(s.Scalar(abi.LeastCount, s.t)).Select(math.NaN(), result), s.out.At(0))
	s.leaving.Advance(s.Args.Word("OldStep", 0))
	s.entering.Advance(s.Args.Word("NewStep", 0))
	s.out.Advance(s.Args.Word("OutStep"))
	s.Fetch(s.Lanes * s.t.Size())
}

// counts is 1 for a number and 0 for a NaN.
func counts(x vec.Value) vec.Value { return x.Equal(x).Indicator(x.Type) }

// inFloat64 computes f in float64, for each half of a vector that is too long for that.
func inFloat64(f func(x ...vec.Value) vec.Value, x ...vec.Value) vec.Value {
	lanes := x[0].Lanes()
	part := func(first, count int) vec.Value {
		var widened []vec.Value
		for _, v := range x {
			if count < lanes {
				v = v.Slice(first, count)
			}
			widened = append(widened, v.Convert(vec.F64))
		}
		return f(widened...).Convert(x[0].Type)
	}
	if lanes == 1 || x[0].Type == vec.F64 {
		return part(0, lanes)
	}
	return part(0, lanes/2).Join(part(lanes/2, lanes/2))
}

// quantile keeps a table with a row for the count, and then the window's values in order. A NaN stands there as
// an infinity, whose sign is chosen so that the number just below the quantile stays in one row for all lines.
func quantile(t vec.Type) vec.Kernel {
	return func(g *vec.Graph) {
		eachStrip(g, t, func(s strip) {
			row, inf := s.Lanes*t.Size(), s.Const(t, math.Inf(1))
			window, place := s.Args.Word("Window"), s.Args.Word("Place")
			rows := window.Add(abi.SortedRows(0))
			sorted := s.Args.Word("Table").Add(s.Lane.Mul(t.Size()).Mul(rows)).Add(row)
			s.If(s.Args.Word("Prefix").Equal(0), func() {
				s.Const(t, 0).Store(sorted.At(-row))
				i := s.Word(0).Var()
				s.Times(rows.Sub(1), func() {
					to := sorted.Add(i.Mul(row)).At(0)
					s.IfElse(i.Less(place), func() { s.Const(t, math.Inf(-1)).Store(to) }, func() { inf.Store(to) })
					i.Advance(1)
				})
			})

			// position is where the quantile lies among so many sorted numbers.
			position := func(count vec.Value) vec.Value {
				return count.Sub(1).Max(0).Mul(s.Args.Lanes(count.Graph(), vec.F64, "Scalars", abi.Parameter))
			}
			below := func(count vec.Value) vec.Value {
				return inFloat64(func(n ...vec.Value) vec.Value { return position(n[0]).Floor() }, count)
			}
			count := s.Load(t, sorted.At(-row)).Var()
			wasBelow, answer := below(count.Value).Var(), sorted.Add(place.Mul(row))
			s.Times(s.Args.Word("Forth"), func() {
				entering, leaving := s.at(s.entering), s.at(s.leaving)
				count.Set(count.Add(counts(entering).Sub(counts(leaving))))
				isBelow := below(count.Value)
				// Adding 0 makes all zeros alike, so that none outlives its window.
				entering = entering.IsNaN().Select(isBelow.Less(wasBelow).Select(math.Inf(-1), inf), entering.Add(0))
				leaving = leaving.IsNaN().Select(isBelow.Greater(wasBelow).Select(math.Inf(-1), inf), leaving)
				wasBelow.Set(isBelow)
				s.replace(sorted, window, leaving, entering)
				s.next(count.Value, inFloat64(func(x ...vec.Value) vec.Value {
					share := position(x[2]).Sub(position(x[2]).Floor())
					return share.Equal(0).Select(x[0], catalogue.Between(x[0], x[1], share))
				}, s.Load(t, answer.At(0)), s.Load(t, answer.At(row)), count.Value))
			})
			count.Store(sorted.At(-row))
		})
	}
}

// replace takes one value out of the sorted rows, and puts another in. At least one +∞ follows the window's rows.
func (s strip) replace(sorted, window vec.Word, leaving, entering vec.Value) {
	row := s.Lanes * s.t.Size()
	cursor, end := sorted.Var(), sorted.Add(window.Mul(row))
	lower := s.Const(s.t, math.Inf(-1)).Var()
	s.DoWhile(func() vec.Condition {
		previous, present := lower.Value, s.Load(s.t, cursor.At(0))
		for i := range abi.SortedUnroll {
			// The values from the leaving one on move down a row. The entering one is clamped between two of those that stay.
			following := s.Load(s.t, cursor.At((i+1)*row))
			stays := present.Less(leaving).Select(present, following)
			stays.Min(entering).Max(previous).Store(cursor.At(i * row))
			previous, present = stays, following
		}
		lower.Set(previous)
		cursor.Advance(abi.SortedUnroll * row)
		return cursor.LessEqual(end)
	})
}

// rank is the count of the lesser numbers minus that of the greater ones, as a share of all the others.
func rank(t vec.Type) vec.Kernel {
	return func(g *vec.Graph) {
		eachStrip(g, t, func(s strip) {
			// overWindow visits the rows of the present window.
			overWindow := func(visit func(x vec.Value)) {
				cursor := s.leaving.Var()
				s.Times(s.Args.Word("Window"), func() {
					visit(s.at(cursor))
					cursor.Advance(s.Args.Word("OldStep", 0))
				})
			}
			last := s.Args.Word("Window").Sub(1).Mul(s.Args.Word("OldStep", 0))
			newest := func() vec.Value { return s.part.Load(t, s.leaving.Index(last, 1)) }
			count := counts(newest()).Neg().Var()
			overWindow(func(x vec.Value) { count.Set(count.Add(counts(x))) })
			s.Times(s.Args.Word("Forth"), func() {
				own, n := s.at(s.entering), count.Add(counts(newest()))
				count.Set(n.Sub(counts(s.at(s.leaving))))
				balance := s.Const(t.Signed(), 0).Var()
				overWindow(func(x vec.Value) {
					balance.Set(balance.Add(x.Less(own).Indicator(t.Signed()).Sub(x.Greater(own).Indicator(t.Signed()))))
				})
				s.next(n, balance.Convert(t).Div(n.Sub(1).Max(1)).OrNaNOf(own))
			})
		})
	}
}
