package arm64

import (
	"fmt"
	"slices"
	"strings"

	"ndops/native/vec/ir"
)

// A function with a frame of up to this size does not check that the stack has room.
const smallFrame = 256

// perLine is how many instructions the macro W takes. That keeps the files short.
const perLine = 16

// write compiles a function to Go's assembly. Only its entry and its return are left to the assembler.
func write(f *ir.Function) (ir.Source, error) {
	p, err := compile(f)
	if err != nil {
		return ir.Source{}, err
	}
	// The frame starts with the return address. Spills follow at the next multiple of a vector.
	e, frame := &encoder{slots: operand{Reg: stack, Number: vectorBytes}}, either(p.SlotBytes == 0, 0, p.SlotBytes+8)
	e.program(p)
	var out strings.Builder
	fmt.Fprintf(&out, "(SB), %s, $%d-%d\n", either(frame <= smallFrame, "NOSPLIT", "0"), frame, 8*(len(f.Params)+either(f.Returns, 1, 0)))
	fmt.Fprintf(&out, "\tMOVD $%s+0(FP), R%d\n", f.Params[0].Name, parameters)
	for line := range slices.Chunk(e.code, perLine) {
		words := make([]string, len(line))
		for i, word := range line {
			words[i] = fmt.Sprintf("%#x", word)
		}
		if len(line) == perLine {
			fmt.Fprintf(&out, "\tW(%s)\n", strings.Join(words, ","))
		} else {
			fmt.Fprintf(&out, "\tWORD $%s\n", strings.Join(words, "; WORD $"))
		}
	}
	if f.Returns { // this shows go vet that the result is set
		fmt.Fprintf(&out, "\tMOVD ret+%d(FP), R1\n\tMOVD R1, ret+%[1]d(FP)\n", 8*len(f.Params))
	}
	return ir.Source{Text: out.String() + "\tRET\n", Preamble: preamble()}, nil
}

func preamble() string {
	names := strings.Split("abcdefghijklmnopqrstuvwxyz"[:perLine], "")
	return fmt.Sprintf("#define W(x%s) WORD $x%s\n", strings.Join(names, ",x"), strings.Join(names, "; WORD $x"))
}
