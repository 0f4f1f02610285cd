package main

import (
	"math/bits"
	"slices"

	"ndops/native/vec"
	"ndops/native/vec/ir"
)

// exchange puts the lesser of each lane in row i, and the greater in row j.
func exchange(rows []vec.Value, i, j int) {
	a, b := rows[i], rows[j]
	if g := a.Graph(); g.Target.Has(ir.Min, a.Type, a.Type) {
		rows[i], rows[j] = a.Min(b), a.Max(b)
		return
	}
	moved := b.Less(a).Select(a.Xor(b), 0)
	rows[i], rows[j] = a.Xor(moved), b.Xor(moved)
}

// sortRows sorts each lane by Batcher's merge exchange, which suits any number of rows.
func sortRows(rows []vec.Value) {
	top := 1 << (bits.Len(uint(len(rows)-1)) - 1)
	for p := top; p > 0; p /= 2 {
		for q, r, distance := top, 0, p; distance > 0; q, r, distance = q/2, p, q-p {
			for i := range len(rows) - distance {
				if i&p == r {
					exchange(rows, i, i+distance)
				}
			}
		}
	}
}

// sortBitonic sorts each lane of a power of two of rows, in which it rises and then falls, or the like turned round.
func sortBitonic(rows []vec.Value) {
	for distance := len(rows) / 2; distance > 0; distance /= 2 {
		for i := range rows {
			if i&distance == 0 {
				exchange(rows, i, i+distance)
			}
		}
	}
}

// through loads rows, lets a network change them, and stores them.
func (g keyed) through(places []vec.Address, network func([]vec.Value)) {
	var rows []vec.Value
	for _, place := range places {
		rows = append(rows, g.Load(g.key, place))
	}
	network(rows)
	for i, place := range places {
		rows[i].Store(place)
	}
}

func sortGroups(g keyed) {
	keys, wanted, row := g.address("keys"), g.integer("rows"), g.integer("row")
	groups, next := g.integer("groups"), g.integer("next")
	for rows := 4; rows <= networkRows(g.Target); rows += 4 {
		g.If(wanted.Equal(rows), func() {
			lower, upper := keys.Var(), keys.Add(row.Mul(rows/2)).Var()
			places := slices.Concat(vec.Rows(lower.Word, row, rows/2), vec.Rows(upper.Word, row, rows/2))
			g.Times(groups, func() {
				g.through(places, sortRows)
				lower.Advance(next)
				upper.Advance(next)
			})
		})
	}
}

// pass runs a network on rows that lie step bytes apart, until it has been through all rows of each block.
// If it is mirrored, it goes through the upper half of a block backwards.
func (g keyed) pass(keys, step, blocks vec.Word, rows int, mirrored bool, network func([]vec.Value)) {
	half := step.Mul(rows / 2)
	lower, upper, move := keys.Var(), keys.Var(), g.vectorBytes()
	offset := half
	if mirrored {
		offset, move = half.Add(step).Sub(move), -move
	}
	places := slices.Concat(vec.Rows(lower.Word, step, rows/2), vec.Rows(upper.Word, step, rows/2))
	toNextBlock := step.Mul(rows - 1)
	g.Times(blocks, func() {
		upper.Set(lower.Add(offset))
		end := lower.Add(step)
		g.DoWhile(func() vec.Condition {
			g.through(places, network)
			lower.Advance(g.vectorBytes())
			upper.Advance(move)
			return lower.Less(end)
		})
		lower.Advance(toNextBlock)
	})
}

func mirror(g keyed) {
	keys, wanted, step, blocks := g.address("keys"), g.integer("stages"), g.integer("step"), g.integer("blocks")
	for stages := 1; 1<<stages <= networkRows(g.Target); stages++ {
		g.If(wanted.Equal(stages), func() {
			g.pass(keys, step, blocks, 1<<stages, true, func(rows []vec.Value) {
				half := len(rows) / 2
				for i := range half {
					exchange(rows, i, len(rows)-1-i)
				}
				sortBitonic(rows[:half])
				sortBitonic(rows[half:])
			})
		})
	}
}

func halve(g keyed) {
	g.pass(g.address("keys"), g.integer("step"), g.integer("blocks"), networkRows(g.Target), false, sortBitonic)
}

func countNumbers(g keyed) {
	counts, lastRow, n, row := g.address("counts").Var(), g.address("lastRow").Var(), g.integer("n"), g.integer("row")
	strips, next, limit := g.integer("strips"), g.integer("next"), g.Splat(g.key, g.integer("limit"))
	found, all := g.Word(0).Var(), g.Splat(g.key, n)
	g.Times(strips, func() {
		numbers, at, left := all.Var(), lastRow.Var(), n.Var()
		g.Loop(func(exit vec.Exit) {
			above := g.Load(g.key, at.At(0)).Greater(limit)
			exit.If(above.Any().Not())
			numbers.Set(numbers.Sub(above.Indicator(g.key)))
			found.Set(1)
			at.Set(at.Sub(row))
			left.Advance(-1)
			exit.If(left.Equal(0))
		})
		numbers.Store(counts.At(0))
		counts.Advance(g.vectorBytes())
		lastRow.Advance(next)
	})
	g.Return(found)
}
