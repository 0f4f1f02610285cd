package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"ndops/core/internal/tasktest"
	"ndops/native/kernel"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/status"
	"ndops/tad"
)

type jobFunc func(t *Tile)

func (f jobFunc) Do(t *Tile) { f(t) }

// A mixer writes x + 3y + slope·position to z. To short, whose lines have a length of their own, it writes table + position.
type mixer struct {
	Division
	x, y, z, table, short Port
	slope                 float64
	ownMemory             bool
	visits                []atomic.Int32 // for each part of each line
}

func (m *mixer) Do(t *Tile) {
	for lane := range t.Lanes {
		m.visits[(t.Line+lane)*t.lines.Parts+t.Part].Add(1)
	}
	m.mix(t, m.z, m.x, m.y, 3, m.slope, t.First, t.End)
	if t.Part == 0 {
		m.mix(t, m.short, m.table, m.table, 0, 1, 0, t.lines.Len(m.short))
	}
}

func (m *mixer) mix(t *Tile, out, xPort, yPort Port, weight, slope float64, first, end int) {
	for ; first < end; first += m.Piece {
		n := min(m.Piece, end-first)
		x, y, z := t.Read(xPort, first, n), t.Read(yPort, first, n), t.Target(out, first)
		for _, s := range [...]Slab{x, y, z} {
			if m.Form == InRuns && s.Along != 8 || m.Form == InLanes && s.Across != 8 {
				panic(fmt.Sprint(s, " is not of form ", m.Form))
			}
		}
		if m.ownMemory {
			x, _ = Packed(InLanes-m.Form, 8, t.Lanes, n)
			x.Address = uintptr(unsafe.Pointer(&t.Scratch[0]))
			t.ReadInto(xPort, x, first, n)
			z = x
		}
		for lane := range t.Lanes {
			for i := range n {
				*at[float64](z.At(lane, i).Address) = *at[float64](x.At(lane, i).Address) + weight**at[float64](y.At(lane, i).Address) + slope*float64(first+i)
			}
		}
		t.Write(out, z, first, n)
	}
}

func TestLinesReachAJobWholeAndOnce(t *testing.T) {
	met := map[string]int{}
	for seed := range uint64(100) {
		rng := rand.New(rand.NewPCG(seed, 10))
		shape := randomShape(rng, 20_000)
		axes, order := pick(rng, randomAxes(rng, shape), 1<<rng.IntN(len(shape))), pick(rng, Forwards, Backwards, AnyOrder)
		e := newExpression(rng, shape, 2, rng.IntN(3), smallWholes(rng), op.Int8, op.Float32, op.Float64, op.Float64)
		shortShape := alongAxes(shape, axes, func() int { return 1 + rng.IntN(3) })
		if order == AnyOrder && slices.Equal(shortShape, shape) {
			order = Forwards
		}
		table := newSample(rng, pick(rng, op.Int8, op.Float64), alongAxes(shortShape, randomAxes(rng, shape)&^axes, func() int { return 1 }), true).fill(smallWholes(rng))
		z, short := newSample(rng, pick(rng, op.Float32, op.Float64), shape, false), newSample(rng, pick(rng, op.Float32, op.Float64), shortShape, false)
		m := &mixer{ownMemory: rng.IntN(3) == 0, Division: Division{
			Form: pick(rng, InRuns, InLanes), Lanes: pick(rng, 1, tasktest.Length(rng, 300), 64), Piece: tasktest.Length(rng, 3000), MostParts: pick(rng, 1, 7, 100),
		}}
		if order != AnyOrder {
			m.slope = 1
		}
		if rng.IntN(4) == 0 {
			m.PartLength = 50 + tasktest.Length(rng, 2000)
		}

		wants := [][]float64{make([]float64, z.Len()), table.values(shortShape)}
		for output, own := range [][]int{shape, shortShape} {
			for _, indices := range tadsOf(own, axes) {
				if order == Backwards {
					slices.Reverse(indices)
				}
				for position, i := range indices {
					if output == 0 {
						wants[0][i] = e.values[0][i] + 3*e.values[e.last()][i] + m.slope*float64(position)
					} else {
						wants[1][i] += float64(position)
					}
				}
			}
		}
		ways := map[string]bool{}
		check(t, rng, fmt.Sprintf("seed %d: %+v in order %d along %b of %v and %v", seed, m.Division, order, axes, e, table), func(p *Program) error {
			values := e.build(p)
			x, y := p.Cast(values[0], op.Float64), p.Cast(values[e.last()], op.Float64)
			l := p.Lines(axes, order)
			m.x, m.y, m.table = l.Input(x), l.Input(y), l.InputArray("table", table.Array, op.Float64)
			m.z, m.short = l.Output("z", z.Array, op.Float64), l.Output("short", short.Array, op.Float64)
			if err := l.Plan(); err != nil {
				return err
			}
			l.Divide(Division{Form: InLanes, Lanes: 500}) // must leave no trace
			l.Divide(m.Division)
			m.visits = make([]atomic.Int32, l.Count*l.Parts)
			_, bytes := Packed(InLanes-m.Form, 8, l.Lanes, m.Piece)
			err := l.Run(m, bytes)
			for i := range m.visits {
				if err == nil && m.visits[i].Load() != 1 {
					return fmt.Errorf("part %d of line %d had %d visits", i%l.Parts, i/l.Parts, m.visits[i].Load())
				}
			}
			for way, taken := range map[string]bool{
				"joined": l.joined, "shared parts": l.Parts > 1 && m.PartLength == 0, "fixed parts": l.Parts > 1 && m.PartLength > 0,
				"computed": l.evaluatorBytes > 0, "direct": l.ports[m.x].direct && l.ports[m.z].direct, "several strides": l.ports[m.x].rank > 1,
			} {
				ways[way] = ways[way] || taken && l.tasks() > 1
			}
			return err
		}, []sample{z, short}, wants...)
		for way, taken := range ways {
			if taken {
				met[way]++
			}
		}
	}
	requireEach(t, met, "joined", "shared parts", "fixed parts", "computed", "direct", "several strides")
}

func vector(data []float64) Array {
	return Array{unsafe.Pointer(&data[0]), op.Float64, tad.Contiguous(len(data))}
}

// onLines runs a job from one vector to another. Port 0 is the input, and port 1 the output.
func onLines(p *Program, x, z Array, inPlace bool, scratchBytes int, job jobFunc) error {
	loaded := p.Load("x", x)
	l := p.Lines(1, Forwards)
	l.Input(loaded)
	if l.Output("z", z, op.Float64); inPlace {
		l.AllowInPlace()
	}
	if err := l.Plan(); err != nil {
		return err
	}
	l.Divide(Division{Piece: min(l.Length, 1000)})
	return l.Run(job, scratchBytes)
}

func TestLinesCopyAnInputThatIsTheOutputUnlessTheJobAllowsIt(t *testing.T) {
	for _, inPlace := range []bool{false, true} {
		data := []float64{1, 2, 3}
		require.NoError(t, run(kernel.Active(), 1, func(p *Program) error {
			return onLines(p, vector(data), vector(data), inPlace, 0, func(tile *Tile) {
				x := tile.Read(0, 0, 3)
				require.Equal(t, inPlace, x == tile.Target(1, 0))
				require.Equal(t, []float64{1, 2, 3}, slice[float64](x.Address, 3))
			})
		}))
	}
}

func TestEmptyLinesHaveResults(t *testing.T) {
	z := make([]float64, 3)
	require.NoError(t, run(kernel.Active(), 2, func(p *Program) error {
		out := Array{unsafe.Pointer(&z[0]), op.Float64, tad.Contiguous(1, 3)}
		return onLines(p, Array{nil, op.Float64, tad.Contiguous(0, 3)}, out, false, 0, func(t *Tile) {
			*at[float64](t.Target(1, 0).Address) = float64(7 + t.End)
			t.Write(1, t.Target(1, 0), 0, 1)
		})
	}))
	require.Equal(t, []float64{7, 7, 7}, z)
}

func TestLinesRefuseBadShapesAndTooMuchScratchBeforeTheJobRuns(t *testing.T) {
	data, never := make([]float64, 6), func(*Tile) { t.Error("the job ran") }
	matrix := func(shape ...int) Array { return Array{unsafe.Pointer(&data[0]), op.Float64, tad.Contiguous(shape...)} }
	err := run(kernel.Active(), 1, func(p *Program) error { return onLines(p, matrix(2, 3), matrix(3, 2), false, 0, never) })
	require.ErrorContains(t, err, "z has shape (3, 2), which differs from (2, 3) other than along the axes")
	err = run(kernel.Active(), 1, func(p *Program) error { return onLines(p, matrix(6), matrix(6), false, 1<<62, never) })
	require.ErrorIs(t, err, status.Memory)
}

func TestALongLineStopsOnRequest(t *testing.T) {
	interrupted := func() (err error) {
		call := pool.Begin("test", &pool.Options{Poll: func() bool { return true }})
		defer call.End(&err)
		p := New(call)
		defer p.Release()
		endless := vector([]float64{1})
		endless.Shape[0], endless.Strides[0] = 1<<50, 0
		return onLines(p, endless, vector([]float64{0}), false, 0, func(t *Tile) {
			for first := t.First; first < t.End && !t.Worker.Stopped(); first += 1000 {
				t.Read(0, first, 1000)
			}
		})
	}
	require.ErrorIs(t, interrupted(), status.Interrupted)
}
