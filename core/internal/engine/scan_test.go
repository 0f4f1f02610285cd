package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"ndops/core/ops"
	"ndops/native/kernel"
	"ndops/native/op"
	"ndops/tad"
)

// scanCase draws a shape and axes. Every third has a few TADs that are long enough for a relay.
func scanCase(rng *rand.Rand, seed uint64) ([]int, tad.Axes) {
	n := 2*relayElements + rng.IntN(relayElements)
	switch seed % 12 {
	case 0:
		return []int{2 * n}, 0b1
	case 3:
		return []int{n / 2, 4}, 0b01
	case 6:
		return []int{2, n / 999, 1001}, 0b110
	case 9:
		return []int{n / 30, 37}, 0b01
	}
	shape := randomShape(rng, 60_000)
	return shape, randomAxes(rng, shape)
}

// recurrence is the scan h = x·h + y, whose steps do not commute. Its results are h plus the position.
func recurrence(exact bool) *Op {
	const gain, level = 0, 1
	inner, outer := folds(func(a *kernel.Args, lane, position int, data *[kernel.MaxData]uintptr) {
		x, g, h := *at[float64](data[0]), slot[float64](a.State, gain, lane), slot[float64](a.State, level, lane)
		*g, *h = x**g, x**h+*at[float64](data[1])
		*at[float64](data[2]) = *h + float64(position)
	})
	info := &op.Info{Name: "recurrence", Types: find(ops.Add).Types}
	info.Scanners[op.Float64] = &op.Scanner{
		Slots: []uint8{8, 8}, Inner: inner, Outer: outer, Exact: exact,
		Start: portable(func(a *kernel.Args, i int) {
			*slot[float64](a.State, gain, i), *slot[float64](a.State, level, i) = 1, 0
		}),
		Merge: portable(func(a *kernel.Args, i int) {
			x, g, h := *slot[float64](a.Other, gain, i), slot[float64](a.State, gain, i), slot[float64](a.State, level, i)
			*g, *h = x**g, x**h+*slot[float64](a.Other, level, i)
		}),
	}
	return &Op{Info: info}
}

func TestScansWriteEachElementOnce(t *testing.T) {
	met := map[string]int{}
	for seed := range uint64(36) {
		rng := rand.New(rand.NewPCG(seed, 7))
		shape, axes := scanCase(rng, seed)
		e := newExpression(rng, shape, 1, rng.IntN(2), smallWholes(rng), op.Float32, op.Float64)
		signs := newSample(rng, op.Float64, shape, true).fill(func() float64 { return float64(2*rng.IntN(2) - 1) })
		o, order := [...]*Op{find(ops.Cumsum), recurrence(true), recurrence(false)}[(seed+seed/12)%3], pick(rng, Forwards, Backwards)
		xs, ys, want := signs.values(shape), e.values[e.last()], make([]float64, signs.Len())
		for _, indices := range tadsOf(shape, axes) {
			if order == Backwards {
				slices.Reverse(indices)
			}
			h := 0.0
			for position, i := range indices {
				if o.Name == "cumsum" {
					h += ys[i]
					want[i] = h
				} else {
					h = xs[i]*h + ys[i]
					want[i] = h + float64(position)
				}
			}
		}
		out, ways := newSample(rng, op.Float64, shape, false), map[string]bool{}
		check(t, rng, fmt.Sprint("seed ", seed, ": ", o.Name, " in order ", order, " along ", axes, " of ", e), func(p *Program) error {
			s, inputs := &p.scanner, e.build(p)[e.last():]
			if o.Name != "cumsum" {
				inputs = []Value{p.Load("signs", signs.Array), inputs[0]}
			}
			s.relay.workers = 0
			err := p.Scan(o, inputs, axes, order, out.Array)
			form := map[Form]string{InRuns: "runs", InLanes: "lanes"}[s.form]
			if s.relay.workers > 1 {
				ways["relay of "+form], ways[fmt.Sprint("relay, exact ", s.kernels.Exact)] = true, true
			} else if s.tiles.Tiles > s.tilesPerTask {
				ways["tiles of "+form] = true
			}
			return err
		}, []sample{out}, want)
		for way := range ways {
			met[way]++
		}
	}
	requireEach(t, met, "relay of runs", "relay of lanes", "relay, exact true", "relay, exact false", "tiles of runs", "tiles of lanes")
}

func TestWorkersChangeNoBitOfAScan(t *testing.T) {
	for seed := range uint64(12) {
		rng := rand.New(rand.NewPCG(seed, 8))
		shape, axes := scanCase(rng, seed)
		y := newSample(rng, op.Float64, shape, true).fill(rng.NormFloat64)
		x := newSample(rng, op.Float64, shape, true).fill(func() float64 { return 1 - rng.Float64()/1e5 })
		out, what := newSample(rng, op.Float64, shape, false), fmt.Sprint("seed ", seed, ": along ", axes, " of ", y)
		checkBits(t, rng, "cumsum, "+what, func(p *Program) error {
			return p.Along(find(ops.Cumsum), p.Load("y", y.Array), axes, out.Array)
		}, out)
		checkBits(t, rng, "a recurrence, "+what, func(p *Program) error {
			return p.Scan(recurrence(false), []Value{p.Load("x", x.Array), p.Load("y", y.Array)}, axes, Forwards, out.Array)
		}, out)
	}
}

func TestARelayScansInPlace(t *testing.T) {
	x := newSample(rand.New(rand.NewPCG(1, 9)), op.Float32, []int{9*relayElements + 5}, false).fill(func() float64 { return 1 })
	require.NoError(t, run(kernel.Active(), 3, func(p *Program) error { return p.Along(find(ops.Cumsum), p.Load("x", x.Array), 1, x.Array) }))
	for i, total := range x.values(x.Shape) {
		if total != float64(i+1) {
			t.Fatalf("total %d is %v", i, total)
		}
	}
}
