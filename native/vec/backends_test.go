package vec_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"ndops/native/host"
	"ndops/native/isa"
	"ndops/native/jit"
	"ndops/native/vec"
	"ndops/native/vec/ir"
)

var (
	programs = flag.Uint64("programs", 40, "random programs for each instruction set")
	emulator = flag.String("emulator", "", "runs the programs that a test builds, as the flag -exec of go test does")
)

func eachTarget(t *testing.T, test func(*testing.T, *vec.Target)) {
	for _, number := range isa.Supported() {
		t.Run(isa.Sets[number].Name, func(t *testing.T) { test(t, isa.Sets[number]) })
	}
}

// compile gives a seed's program, and what a back end makes of it.
func compile[Result any](t *testing.T, seed uint64, target *vec.Target, backEnd func(*ir.Function) (Result, error)) (p *program, result Result) {
	result, err := vec.Compile(func(g *vec.Graph) { p = newProgram(g, seed) }, target, backEnd)
	require.NoError(t, err, "seed %d", seed)
	return p, result
}

// call runs machine code on copies of its input and output that the stack cannot move.
func call(t *testing.T, code ir.Code, input, output []byte) []byte {
	routine, err := jit.Load(code)
	require.NoError(t, err)
	defer routine.Free()
	memory, err := host.Map(len(input) + len(output) + code.ScratchBytes)
	require.NoError(t, err)
	defer host.Unmap(memory)
	copy(memory[copy(memory, input):], output)
	in := uintptr(unsafe.Pointer(&memory[0]))
	routine.Call(in+uintptr(len(input)+len(output)), in, in+uintptr(len(input)), 0)
	return bytes.Clone(memory[len(input):][:len(output)])
}

func requireOutput(t *testing.T, seed uint64, want, got []byte) {
	for at := range want {
		if want[at] != got[at] {
			t.Fatalf("seed %d, from byte %d:\nwant % x\ngot  % x", seed, at, want[at:min(at+32, len(want))], got[at:min(at+32, len(want))])
		}
	}
}

func TestMachineCodeComputesRandomPrograms(t *testing.T) {
	eachTarget(t, func(t *testing.T, target *vec.Target) {
		if target.Encode == nil {
			t.Skip("it has no encoder")
		}
		for seed := range *programs {
			p, code := compile(t, seed, target, target.Encode)
			requireOutput(t, seed, p.want, call(t, code, p.input, bytes.Repeat([]byte{untouched}, len(p.want))))
		}
	})
}

// The written programs join testdata/runner through an overlay, and the Go tool builds and runs them.
func TestWrittenSourceComputesRandomPrograms(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("there is no Go tool")
	}
	eachTarget(t, func(t *testing.T, target *vec.Target) {
		source, assembly, symbols := "", `#include "textflag.h"`+"\n", map[string]bool{}
		var all []*program
		for seed := range *programs / 4 {
			p, written := compile(t, seed, target, target.Write)
			all = append(all, p)
			source += fmt.Sprintf("\nfunc init() { run(k%d, %q, %d) }\nfunc k%[1]d(in, out uintptr)", seed, p.input, len(p.want))
			if target.Arch == "" {
				source += "{\n" + written.Text + "}"
				continue
			}
			if seed == 0 {
				assembly += written.Preamble
			}
			assembly += fmt.Sprintf("TEXT ·k%d%s", seed, written.Text)
			for name, data := range written.Symbols {
				for at := 0; at < len(data) && !symbols[name]; at += 8 {
					assembly += fmt.Sprintf("DATA %s+%d(SB)/8, $%+q\n", name, at, data[at:at+8])
				}
				if !symbols[name] {
					assembly, symbols[name] = assembly+fmt.Sprintf("GLOBL %s(SB), RODATA|NOPTR, $%d\n", name, len(data)), true
				}
			}
		}
		head := "package main\n"
		for _, path := range []string{"math", "math/bits", "unsafe", "ndops/native/kernel/scalar"} {
			if strings.Contains(source, filepath.Base(path)+".") {
				head += fmt.Sprintf("import %q\n", path)
			}
		}
		output := goRun(t, map[string]string{"programs.go": head + source, "programs_" + runtime.GOARCH + ".s": assembly})
		for seed, p := range all {
			requireOutput(t, uint64(seed), p.want, output)
			output = output[len(p.want):]
		}
	})
}

func goRun(t *testing.T, files map[string]string) []byte {
	folder, replaced := t.TempDir(), map[string]string{}
	write := func(name string, text []byte) string {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), text, 0o600))
		return filepath.Join(folder, name)
	}
	for name, text := range files {
		replaced["testdata/runner/"+name] = write(name, []byte(text))
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replaced})
	require.NoError(t, err)
	var messages strings.Builder
	command := exec.Command("go", "run", "-overlay", write("overlay.json", overlay), "-exec", *emulator, "./testdata/runner")
	command.Stderr = &messages
	output, err := command.Output()
	require.NoError(t, err, messages.String())
	return output
}

// crowded sums so many vectors, all of which a loop carries.
func crowded(vectors func(*vec.Graph) int, hot bool) vec.Kernel {
	return func(g *vec.Graph) {
		g = g.Full(vec.U32)
		in, out := g.Param("in", "uintptr"), g.Param("out", "uintptr")
		var sums vec.Vars
		for i := range vectors(g) {
			sums = append(sums, g.Const(vec.U32, i).Var())
		}
		turns := func() {
			g.Times(3, func() {
				for _, sum := range sums {
					sum.Set(sum.Add(g.Broadcast(vec.U32, in.At(0))))
				}
			})
		}
		if hot {
			g.Hot(turns)
		} else {
			turns()
		}
		for i, sum := range sums {
			sum.StoreLanes(0, 1, out.At(4*i))
		}
	}
}

func TestOnlyAHotLoopRefusesToSpill(t *testing.T) {
	eachTarget(t, func(t *testing.T, target *vec.Target) {
		if target.Encode == nil {
			t.Skip("Go allocates its registers")
		}
		sums := func(k vec.Kernel, count int) {
			code, err := vec.Compile(k, target, target.Encode)
			require.NoError(t, err)
			want := make([]byte, 4*2*target.Registers)
			for i := range count {
				want[4*i] = byte(i + 3*5)
			}
			require.Equal(t, want, call(t, code, []byte{5, 0, 0, 0}, make([]byte, len(want))))
		}
		exactly := func(count int) func(*vec.Graph) int { return func(*vec.Graph) int { return count } }
		sums(crowded(exactly(target.Registers-1), true), target.Registers-1)
		sums(crowded(exactly(2*target.Registers), false), 2*target.Registers)
		sums(crowded(func(g *vec.Graph) int { return g.Unroll(2 * target.Registers) }, true), target.Registers/2)
		_, err := vec.Compile(crowded(exactly(target.Registers), true), target, target.Encode)
		require.ErrorIs(t, err, ir.ErrSpills)
	})
}
