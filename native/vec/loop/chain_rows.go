package loop

import (
	"math"
	"math/bits"

	"ndops/native/vec"
)

// chooseRow gives the function that records the work of one row.
func (c *chaining) chooseRow() func() {
	if width := c.chain.Width; width != 0 && (width <= c.vectors*c.Lanes || width*c.length <= 2*c.Target.Registers*c.Lanes) {
		parts := c.wholes(width / c.Lanes)
		if width%c.Lanes != 0 {
			parts = append(parts, c.first(c.Word(width%c.Lanes)))
		}
		return func() {
			c.prefetch(width)
			c.newTurn(parts...).run()
		}
	}
	if c.Target.CheapParts && c.length > 4*c.Target.Registers && len(c.sinks) == 0 && !c.stepped {
		return c.inParts
	}
	return c.alongRow
}

// inParts takes every vector as a part. A long chain does not notice, and is compiled sooner without a loop for the rest.
func (c *chaining) inParts() {
	n, width := c.args.Word("N"), c.vectors*c.Lanes
	c.DoWhile(func() vec.Condition {
		var parts []part
		for v := range c.vectors {
			parts = append(parts, c.first(n.Sub(c.column).Sub(v*c.Lanes).Max(0).Min(c.Lanes)))
		}
		c.prefetch(width)
		c.newTurn(parts...).run()
		c.column.Advance(width)
		return c.column.Less(n)
	})
}

func (c *chaining) prefetch(elements int) {
	for _, h := range c.hints {
		for offset := 0; offset < elements*h.Size; offset += vec.CacheLine {
			if at := c.pointers[h.Stream].Index(c.column, h.Size).Offset(offset); h.Far {
				c.PrefetchFar(at)
			} else {
				c.Prefetch(at)
			}
		}
	}
}

// alongRow takes single, partial vectors up to a stop, then whole turns, and then single vectors again to the end.
func (c *chaining) alongRow() {
	n, width := c.args.Word("N"), c.vectors*c.Lanes
	stop, lastTurn := c.head().Var(), n.Sub(width)
	for _, s := range c.sinks {
		s.total = s.fresh()
	}
	c.Loop(func(exit vec.Exit) {
		c.While(c.column.Less(stop), func() {
			count := c.Word(1) // steps allow no other part
			if !c.stepped {
				count = stop.Sub(c.column).Min(c.Lanes)
			}
			c.newTurn(c.first(count)).run()
			c.column.Advance(count)
		})
		exit.If(c.column.GreaterEqual(n))
		c.While(c.column.LessEqual(lastTurn), func() { c.wholeTurns(lastTurn) })
		stop.Set(n)
	})
	for _, s := range c.sinks {
		s.deliver(c.args.Word("State"), c.row.Mul(c.args.Word("LaneStep")))
	}
}

// head is how many elements come before the first whole turn. In a long row it aligns the stores, since vectors that
// straddle two cache lines cost double. A fold has none, so that its bits do not depend on an address.
func (c *chaining) head() vec.Word {
	const longRow = 16 // vectors
	if len(c.sinks) > 0 || len(c.outlets) == 0 || c.stepped {
		return c.Word(0)
	}
	size := c.links[c.outlets[0].Link].Type.Size()
	bytes := c.pointers[c.outlets[0].Stream.Index].Neg().And(c.Lanes*size - 1)
	return c.args.Word("N").Less(longRow*c.Lanes).Select(0, bytes.Shr(bits.TrailingZeros(uint(size))))
}

// wholeTurns goes on while the column is at most last, or until a sink's accumulators should start afresh.
func (c *chaining) wholeTurns(last vec.Word) {
	width, turns := c.vectors*c.Lanes, math.MaxInt
	for _, s := range c.sinks {
		turns = min(turns, s.begin(width))
	}
	if turns != math.MaxInt {
		last = last.Min(c.column.Add((turns - 1) * width))
	}
	c.DoWhile(func() vec.Condition {
		c.prefetch(width)
		c.newTurn(c.wholes(c.vectors)...).run()
		c.column.Advance(width)
		return c.column.LessEqual(last)
	})
	for _, s := range c.sinks {
		s.end()
	}
}
