package loop

import (
	"math"
	"slices"

	"ndops/native/kernel"
	"ndops/native/vec"
)

// MaxStreams bounds the arrays, numbers and hints of a Chain.
const MaxStreams = 256

// ChainArgs are the arguments of a Chain's kernel, which goes through a block of Rows rows of N elements.
// It returns 0 when it is done, and 1 if it has stopped before a hard argument.
type ChainArgs struct {
	N, Rows int
	// State is where the folds merge their first row. Each later row is LaneStep lanes on.
	State    kernel.State
	LaneStep int
	// Row and Column tell where the kernel has stopped. It has written all that comes before, and nothing else.
	Row, Column int
	// Data is where each stream starts, and Step the bytes between its rows.
	Data, Step [MaxStreams]uintptr
}

// A Pace says how often a value changes.
type Pace uint8

// The paces. A value is computed no more often than it changes.
const (
	PerBlock Pace = iota
	PerRow
	PerElement
)

// A Stream is an entry of ChainArgs.Data. If it moves along a row, its elements lie so many steps apart.
type Stream struct{ Index, Step int }

// A Link is one value of a Chain: what a formula makes of earlier links or, without a formula, a stream's elements.
type Link struct {
	Formula *vec.Formula
	// Args are the links at the formula's Data ports.
	Args []int
	// Stream, Type and Pace describe a link that has no formula.
	Stream Stream
	Type   vec.Type
	Pace   Pace
}

// An Outlet writes a link to a stream.
type Outlet struct {
	Link   int
	Stream Stream
}

// A Hint is a stream of elements of some size that is only prefetched. Far says that they are not needed soon.
type Hint struct {
	Stream, Size int
	Far          bool
}

// A Sink is a fold that takes in links. Its step reads nothing else, and it keeps nothing.
type Sink struct {
	Fold
	Args []int
}

// A Chain is formulas that feed each other, and the stores and folds in which they end. Its values stay in registers.
// A turn reads all its elements before it writes any, so an outlet may be exactly a stream that is read.
type Chain struct {
	Links   []Link
	Outlets []Outlet
	Sinks   []Sink
	Hints   []Hint
	// Width, unless 0, is the N of every call, for rows so short that a loop along them would cost more than their work.
	// Such a chain has no sinks or steps, and stops only at the start of a row.
	Width int
	// MayStop is set by Kernel, if a formula has hard arguments.
	MayStop bool
}

// A chaining is a Chain while its kernel is recorded.
type chaining struct {
	*vec.Graph
	chain   *Chain
	args    vec.Arguments
	links   []link
	outlets []Outlet
	sinks   []*sink
	hints   []Hint
	vectors int  // in a whole turn
	length  int  // in primitives, for each element
	stepped bool // some stream is not contiguous

	pointers    map[int]vec.WordVar // to the row of each stream that moves
	moving      []int               // those streams
	row, column vec.WordVar
}

type link struct {
	Link
	lanes  int   // in which its formula works
	takers []int // the lanes of the formulas and outlets that take it
	// steady has, for each of those, the value of a link that does not change along a row.
	steady map[int]vec.Value
}

// Kernel records the chain's loop.
func (chain *Chain) Kernel(g *vec.Graph) {
	c := &chaining{chain: chain, outlets: chain.Outlets, hints: chain.Hints, pointers: map[int]vec.WordVar{}}
	if !c.prepare(g, chain) {
		return
	}
	c.args, c.row, c.column = vec.ArgumentsOf[ChainArgs](g), g.Word(0).Var(), g.Word(0).Var()
	for _, l := range c.links {
		if l.Formula == nil && l.Pace != PerBlock {
			c.follow(l.Stream.Index)
		}
	}
	for _, o := range c.outlets {
		c.follow(o.Stream.Index)
	}
	for _, h := range c.hints {
		c.follow(h.Stream)
	}
	c.computeSteady(PerBlock)
	alongRow := c.chooseRow()
	c.DoWhile(func() vec.Condition {
		c.computeSteady(PerRow)
		alongRow()
		for _, stream := range c.moving {
			c.pointers[stream].Advance(c.args.Word("Step", stream))
		}
		c.column.Set(0)
		c.row.Advance(1)
		return c.row.Less(c.args.Word("Rows"))
	})
	c.Return(0)
}

func (c *chaining) follow(stream int) {
	c.pointers[stream], c.moving = c.args.Word("Data", stream).Var(), append(c.moving, stream)
}

// prepare works out paces and lanes, and reports whether the target can compute the chain.
func (c *chaining) prepare(g *vec.Graph, chain *Chain) bool {
	for _, given := range chain.Links {
		l := link{Link: given, lanes: math.MaxInt, steady: map[int]vec.Value{}}
		if l.Formula != nil {
			fit := g.Fit(l.Formula)
			if fit == nil {
				return false
			}
			l.Type, l.lanes = l.Formula.Results[0].Type, fit.Lanes
			for _, arg := range l.Args {
				l.Pace = max(l.Pace, c.links[arg].Pace)
			}
			if l.Pace == PerElement {
				c.length += l.Formula.Length()
			}
		}
		c.links, c.stepped = append(c.links, l), c.stepped || l.Formula == nil && l.Stream.Step != 1
	}
	c.Graph = g.Full(c.fillingType())
	for i := range c.links {
		l := &c.links[i]
		l.lanes = min(l.lanes, c.Lanes)
		for _, arg := range l.Args {
			if from := &c.links[arg]; from.Type == vec.U8 && from.Pace == PerElement { // a mask cannot be regrouped
				l.lanes = min(l.lanes, from.lanes)
			}
		}
		if l.Formula != nil {
			// An argument that the formula ignores may be too wide for its lanes.
			for _, p := range l.Formula.Ports(vec.Data) {
				c.take(l.lanes, l.Args[p.Index])
			}
		}
	}
	for _, o := range c.outlets {
		c.take(c.Lanes, o.Link)
		c.stepped = c.stepped || o.Stream.Step != 1
	}
	c.vectors = c.chooseVectors()
	for _, given := range chain.Sinks {
		s := c.newSink(given, len(chain.Sinks))
		if s == nil {
			return false
		}
		c.sinks = append(c.sinks, s)
		c.take(s.Lanes, s.Args...)
	}
	return true
}

// fillingType is the type that fills a vector: the widest in a stream, or among the values that change along a row.
// But a few values of 64 bits do not halve the lanes of the others. They are computed in two pieces.
func (c *chaining) fillingType() vec.Type {
	bits, wide, all := 8, 0, 0
	for _, o := range c.outlets {
		bits = max(bits, c.links[o.Link].Type.Component().Bits)
	}
	for _, l := range c.links {
		switch {
		case l.Pace != PerElement:
		case l.Formula == nil:
			bits = max(bits, l.Type.Component().Bits)
		default:
			bits, wide, all = max(bits, min(l.Type.Component().Bits, 32)), wide+l.Type.Component().Bits/64, all+1
		}
	}
	if 3*wide > 2*all {
		bits = 64
	}
	return vec.Type{Kind: vec.Uint, Bits: bits}
}

func (c *chaining) take(lanes int, links ...int) {
	for _, i := range links {
		if l := &c.links[i]; !slices.Contains(l.takers, lanes) {
			l.takers = append(l.takers, lanes)
		}
	}
}

// chooseVectors says how many vectors a turn takes. Several hide each other's latency, but cost registers, and time to compile.
func (c *chaining) chooseVectors() int {
	switch {
	case c.stepped || c.length > 5*c.Target.Registers:
		return 1
	case c.length*max(1, len(c.chain.Sinks)) > c.Target.Registers:
		return 2
	}
	return 4
}

// giveUp leaves before a hard argument. A fold cannot be left half done.
func (c *chaining) giveUp() {
	if c.chain.MayStop = true; len(c.sinks) > 0 {
		c.Decline()
	}
	c.row.Store(vec.I64, c.args.At("Row"))
	c.column.Store(vec.I64, c.args.At("Column"))
	c.Return(1)
}

// computeSteady computes the links of a pace that is slower than the elements'. All their lanes are alike.
func (c *chaining) computeSteady(pace Pace) {
	for _, l := range c.links {
		if l.Pace != pace {
			continue
		}
		var value vec.Value
		if l.Formula != nil {
			value = c.WithLanes(l.lanes).Inline(l.Formula, vec.Instance{GiveUp: c.giveUp, Source: func(p vec.Port) vec.Value {
				return c.links[l.Args[p.Index]].steady[l.lanes].As(p.Type)
			}})[0][0]
		}
		for _, lanes := range l.takers {
			switch {
			case l.Formula == nil && pace == PerBlock:
				l.steady[lanes] = c.WithLanes(lanes).Broadcast(l.Type, c.args.Word("Data", l.Stream.Index).At(0))
			case l.Formula == nil:
				l.steady[lanes] = c.WithLanes(lanes).Broadcast(l.Type, c.pointers[l.Stream.Index].At(0))
			case lanes == l.lanes:
				l.steady[lanes] = value
			default:
				l.steady[lanes] = value.Spread(0, lanes)
			}
		}
	}
}
