// Package random fills arrays with random numbers, on all cores and with SIMD kernels.
//
// A stream is a key and a position. Each element of an output, in C order, takes the next position,
// and its value depends on nothing but the key, that position and the distribution. So the number of
// threads, the layout of the output, the split into calls and the processor make no difference.
// docs/random.md defines the stream, which is the same in Go, C and Python.
//
// The numbers are not fit for cryptography.
package random

import (
	"math/rand/v2"
	"sync/atomic"

	"ndops/core"
	"ndops/core/internal/engine"
	"ndops/core/random/internal/draw"
	"ndops/native/pool"
	"ndops/native/status"
)

// A Generator is a place in a stream. It is plain data: a copy draws the same numbers.
//
// Goroutines may share one, and never receive the same positions, since its methods change Position
// atomically. A nil *Generator is the default one, which the operating system seeds.
type Generator struct {
	Key, Position uint64
}

// New starts the stream of a seed.
func New(seed uint64) *Generator { return &Generator{Key: seed} }

var unseeded = Generator{Key: rand.Uint64()}

func (g *Generator) orDefault() *Generator {
	if g == nil {
		return &unseeded
	}
	return g
}

// Advance skips n positions. They wrap around at 2⁶⁴.
func (g *Generator) Advance(n uint64) { g.Reserve(n) }

// Reserve skips n positions, and returns a generator at the first of them.
func (g *Generator) Reserve(n uint64) Generator {
	g = g.orDefault()
	return Generator{g.Key, atomic.AddUint64(&g.Position, n) - n}
}

// Child starts a stream that is independent of g's and of its other children's. It depends on Key and index alone.
func (g *Generator) Child(index uint64) Generator {
	return Generator{Key: draw.ChildKey(g.orDefault().Key, index)}
}

// Fill draws every element of z, and advances by their number. A refused call changes neither z nor g.
func (g *Generator) Fill(d Distribution, z core.Array, o *core.Options) error {
	return draw.Fill(&d.request, g.stream(), engine.View(z), (*pool.Options)(o))
}

// FillAt draws a part of a larger array, and does not advance. The element of z at index i takes the
// position g.Position + Σ i[k]·strides[k]. So with the C-order strides of the whole, and g at the
// part's first element, z receives what Fill would have put there.
func (g *Generator) FillAt(d Distribution, z core.Array, strides []int, o *core.Options) error {
	if len(strides) != len(z.Shape()) {
		return status.Errorf(status.Value, "the output has %d dimensions, but its positions have %d strides", len(z.Shape()), len(strides))
	}
	g = g.orDefault()
	return draw.Fill(&d.request, draw.Stream{Key: g.Key, Position: &g.Position, Placed: true, Strides: strides}, engine.View(z), (*pool.Options)(o))
}

// Linspace fills z with evenly spaced numbers along its first dimension, from start to stop, which
// broadcast to z. It leaves stop out unless endpoint is set. It computes in float64, and rounds down for integers.
func Linspace[A, B Argument](start A, stop B, endpoint bool, z core.Array, o *core.Options) error {
	d := distribution(draw.OpenLine, argument(start), argument(stop))
	if endpoint {
		d.request.Recipe = draw.ClosedLine
	}
	return draw.Line(&d.request, engine.View(z), (*pool.Options)(o))
}
