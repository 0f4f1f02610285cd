package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"ndops/native/kernel"
	"ndops/native/op"
)

func TestMapWritesEachElementOfARandomProgramOnce(t *testing.T) {
	met := map[string]int{}
	for seed := range uint64(70) {
		rng := rand.New(rand.NewPCG(seed, 1))
		shape := randomShape(rng, pick(rng, 2000, 70_000, 70_000))
		e := newExpression(rng, shape, 1+rng.IntN(4), rng.IntN(7), func() float64 { return 9 * rng.NormFloat64() }, op.Int8, op.Float32, op.Float64)
		var outputs []sample
		var wants [][]float64
		stored := []int{e.last(), rng.IntN(len(e.values))}[:1+rng.IntN(2)]
		for _, v := range stored {
			out := newSample(rng, op.Promote(e.types[v], pick(rng, op.Float32, op.Float64)), shape, false)
			outputs, wants = append(outputs, out), append(wants, e.values[v])
		}
		way := ""
		tasks := check(t, rng, fmt.Sprint("seed ", seed, ": ", e), func(p *Program) error {
			values := e.build(p)
			for i, v := range stored {
				p.Store("z", values[v], outputs[i].Array)
			}
			err := p.Map()
			way = fmt.Sprint("seam ", p.loop.Seam.Dim >= 0, ", packed ", p.blocks.packed())
			return err
		}, outputs, wants...)
		if tasks > 1 {
			met[way]++
		}
	}
	requireEach(t, met, "seam false, packed false", "seam false, packed true", "seam true, packed false", "seam true, packed true")
}

func TestMapInPlaceReadsEachElementBeforeItWrites(t *testing.T) {
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 2))
		shape := randomShape(rng, pick(rng, 500, 40_000))
		e := newExpression(rng, shape, 2, 4, rng.NormFloat64, op.Float32)
		other := newSample(rng, op.Float32, shape, true)
		require.NoError(t, run(pick(rng, kernel.Supported()...), 3, func(p *Program) error {
			values := e.build(p)
			p.Store("z", values[2], e.inputs[0].Array)
			p.Store("z", values[e.last()], other.Array)
			return p.Map()
		}))
		require.True(t, slices.Equal(e.values[2], e.inputs[0].values(shape)) && slices.Equal(e.values[e.last()], other.values(shape)), "seed %d: %v", seed, e)
	}
}

func TestEachConstantIsOneCacheLine(t *testing.T) {
	require.Zero(t, uintptr(unsafe.Pointer(&programs.Get().constants))%kernel.VectorBytes)
}
