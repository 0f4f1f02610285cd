package fuse_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"ndops/core"
	"ndops/core/fuse"
	"ndops/core/ops"
	"ndops/native/status"
	"ndops/tad"
)

// centre is x − mean(x, axis 0).
func centre() *fuse.Program {
	p := &fuse.Program{Inputs: 1}
	mean := p.Add(fuse.Step{Op: ops.Mean, Args: []fuse.Value{0}, Axes: 1 << 0})
	p.Outputs = []fuse.Value{p.Apply(ops.Subtract, 0, mean)}
	return p
}

func Example() {
	data := []float32{1, 10, 3, 30}
	x, _ := core.Shaped(data, 2, 2)

	p := fuse.Program{Inputs: 1}
	mean := p.Add(fuse.Step{Op: ops.Mean, Args: []fuse.Value{0}, Axes: 1 << 0})
	p.Outputs = []fuse.Value{p.Apply(ops.Square, p.Apply(ops.Subtract, 0, mean))}

	err := p.Run([]core.Array{x}, []core.Array{x}, nil)
	fmt.Println(data, err)
	// Output: [1 100 1 100] <nil>
}

func TestRunAllocatesNothing(t *testing.T) {
	x, _ := core.Shaped(make([]float32, 600), 20, 30)
	p, arrays := centre(), []core.Array{x}
	require.Zero(t, testing.AllocsPerRun(20, func() { require.NoError(t, p.Run(arrays, arrays, nil)) }))
}

func TestBadProgramsAreRefusedBeforeTheyRun(t *testing.T) {
	for message, spoil := range map[string]func(*fuse.Program){
		"no op number":          func(p *fuse.Program) { p.Steps[1].Op = -1 },
		"nor an earlier step":   func(p *fuse.Program) { p.Steps[0].Args[0] = 1 },
		"has 2 inputs, not 1":   func(p *fuse.Program) { p.Steps[1].Args = p.Steps[1].Args[:1] },
		"out of bounds":         func(p *fuse.Program) { p.Steps[0].Axes = 4 },
		"not support dtype":     func(p *fuse.Program) { p.Steps[1].Op = ops.BitwiseOr },
		"cannot be fused":       func(p *fuse.Program) { p.Steps[0].Op = ops.Minmax },
		"cannot give int8":      func(p *fuse.Program) { p.Steps[1].DType = core.Int8 },
		"result has shape (2,)": func(p *fuse.Program) { p.Outputs[0] = 1 },
		"but got 1 and 1":       func(p *fuse.Program) { p.Inputs = 2 },
		"256 steps":             func(p *fuse.Program) { p.Steps = slices.Repeat(p.Steps, 200) },
	} {
		data := []float32{1, 2, 3, 4}
		x, _ := core.Shaped(data, 2, 2)
		p := centre()
		spoil(p)
		require.ErrorContains(t, p.Run([]core.Array{x}, []core.Array{x}, nil), message)
		require.Equal(t, []float32{1, 2, 3, 4}, data)
	}
}

// FuzzProgram reads six bytes as a step. Whatever they say, the call is refused or stays within its output.
func FuzzProgram(f *testing.F) {
	f.Add([]byte{2, 0, 0, 1, 0, 0x80, 4, 1, 4, 0, 0, 0x41, 2, 1, 5, 2, 0, 0x80})
	f.Add([]byte{8, 0, 1, 0, 0, 0x42, 3, 0, 3, 4, 2, 0xc0})
	f.Fuzz(func(t *testing.T, code []byte) {
		matrix, _ := core.Shaped(slices.Repeat([]float32{1, -2, 0.5}, 10), 5, 6)
		scalar, _ := core.Shaped([]int8{2})
		inputs := []core.Array{matrix, core.Vector(make([]uint64, 6)), scalar, core.Vector([]bool{})}
		p := fuse.Program{Inputs: len(inputs)}
		for ; len(code) >= 6; code = code[6:] {
			flags := code[5]
			p.Outputs = []fuse.Value{p.Add(fuse.Step{
				Op:     ops.Op(code[0]%9)*100 + ops.Op(code[1]),
				Args:   []fuse.Value{fuse.Value(code[2] % 16), fuse.Value(code[3] % 16), fuse.Value(code[4] % 16)}[:flags>>6],
				Params: []core.Number{core.Int(int64(code[3])), core.Float(0.5), core.Int(-1)}[:flags>>4&3],
				Axes:   tad.Axes(flags & 7), KeepDims: flags&8 != 0, DType: core.DType(code[4] >> 3),
			})}
		}
		for _, shape := range [][]int{{}, {0}, {5}, {6}, {1, 6}, {5, 1}, {5, 6}} {
			const canary = 77i
			buffer, layout := slices.Repeat([]complex128{canary}, 32), tad.Contiguous(shape...)
			out, _ := core.Strided(buffer, 1, layout)
			err := p.Run(inputs, []core.Array{out}, nil)
			require.NotErrorIs(t, err, status.Internal)
			require.NotErrorIs(t, err, core.ErrFault)
			for i, v := range buffer {
				require.Equal(t, err != nil || i == 0 || i > layout.Len(), v == canary, "element %d after %v", i, err)
			}
		}
	})
}
