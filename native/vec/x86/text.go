package x86

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"ndops/native/vec/ir"
	"ndops/native/vec/machine"
)

// A function with a frame of up to this size does not check that the stack has room.
const smallFrame = 256

// write compiles a function to Go's assembly.
func write(f *ir.Function) (ir.Source, error) {
	p, err := compile(f)
	if err != nil {
		return ir.Source{}, err
	}
	t := text{f, map[string]string{}, map[int]int{}}
	var out strings.Builder
	fmt.Fprintf(&out, "(SB), %s, $%d-%d", either(p.SlotBytes <= smallFrame, "NOSPLIT", "0"), p.SlotBytes, 8*(len(f.Params)+either(f.Returns, 1, 0)))
	// A line holds as many instructions as fit, up to a label or a jump. That keeps the files short.
	const lineWidth = 160
	column, first := lineWidth, ""
	for _, in := range p.Code {
		if in.Flow == machine.Place {
			fmt.Fprintf(&out, "\n%s:", t.label(in.Label))
			column = lineWidth
			continue
		}
		words := t.instruction(in)
		// go vet checks a parameter against the first instruction of its line.
		if column += len(words) + 2; column > lineWidth || strings.Contains(words, "(FP)") && in.Op != first {
			out.WriteString("\n\t" + words)
			column, first = len(words), in.Op
		} else {
			out.WriteString("; " + words)
		}
		if in.Flow != machine.Next {
			column = lineWidth
		}
	}
	return ir.Source{Text: out.String() + "\n", Symbols: t.symbols}, nil
}

type text struct {
	function *ir.Function
	symbols  map[string]string
	labels   map[int]int
}

// label numbers the labels as they appear.
func (t text) label(label int) string {
	if t.labels[label] == 0 {
		t.labels[label] = len(t.labels) + 1
	}
	return fmt.Sprint("l", t.labels[label])
}

func (t text) instruction(in *instruction) string {
	var operands []string
	for _, o := range in.Operands {
		operands = append(operands, t.operand(o))
	}
	if in.Flow == machine.Branch || in.Flow == machine.Jump {
		operands = append(operands, t.label(in.Label))
	}
	return strings.TrimSpace(broadcasting(in) + " " + strings.Join(operands, ", "))
}

// broadcasting names the form of an instruction that reads only one element of a repeated constant, if it has one.
// Go's linker aligns data to 32 bytes, so a whole vector of 64 may lie across two cache lines.
func broadcasting(in *instruction) string {
	at := slices.IndexFunc(in.Operands, func(o operand) bool { return o.Kind == machine.Constant && o.Bytes == widestVector })
	if at < 0 {
		return in.Op
	}
	word, repeats := repeatedWord(in.Operands[at])
	stem, last := in.Op[:len(in.Op)-1], in.Op[len(in.Op)-1]
	ofFloats := strings.HasPrefix(stem, "VF") || slices.Contains([]string{"VADDP", "VSUBP", "VMULP", "VMINP", "VMAXP"}, stem)
	ofBits := slices.Contains([]string{"VPAND", "VPOR", "VPXOR"}, stem)
	ofIntegers := (ofBits || slices.Contains([]string{"VPADD", "VPSUB", "VPMULUD", "VPBLENDM"}, stem)) && (last == 'D' || last == 'Q')
	switch {
	case !repeats || !ofFloats && !ofIntegers:
	case last == 'Q' || ofFloats && last == 'D' || word[:4] == word[4:]:
		return in.Op + ".BCST"
	case ofBits && len(in.Operands) == 3: // without a mask, any width will do
		return stem + "Q.BCST"
	}
	return in.Op
}

func registerName(class machine.Class, r machine.Reg, bytes int) string {
	switch {
	case class == machine.Masks:
		return fmt.Sprint("K", r)
	case class == machine.Vectors:
		return fmt.Sprint(either(bytes <= 16, "X", either(bytes == 32, "Y", "Z")), r)
	case r >= r8:
		return fmt.Sprint("R", r)
	}
	return []string{"AX", "CX", "DX", "BX", "SP", "BP", "SI", "DI"}[r]
}

func (t text) operand(o operand) string {
	switch o.Kind {
	case machine.Register:
		return registerName(o.Class, o.Reg, o.Bytes)
	case machine.Immediate:
		return fmt.Sprint("$", o.Number)
	case machine.Slot:
		return fmt.Sprint(o.Number, "(SP)")
	case machine.Constant:
		name := fmt.Sprintf("·d%.5x", sha256.Sum256([]byte(o.Data)))
		if word, repeats := repeatedWord(o); repeats {
			name = fmt.Sprintf("·c%x", binary.LittleEndian.Uint64([]byte(word)))
		}
		t.symbols[name] = padded(o.Data)
		return name + "(SB)"
	case machine.Parameter:
		if o.Number == len(t.function.Params) {
			return fmt.Sprintf("ret+%d(FP)", 8*o.Number)
		}
		return fmt.Sprintf("%s+%d(FP)", t.function.Params[o.Number].Name, 8*o.Number)
	}
	address := either(o.Number != 0, fmt.Sprint(o.Number), "") + "(" + registerName(machine.Words, o.Reg, 8) + ")"
	if o.Scale != 0 {
		address += fmt.Sprintf("(%s*%d)", registerName(o.Class, o.Index, o.Bytes), o.Scale)
	}
	return address
}

// padded is a constant with zeros after it, up to a multiple of the widest vector.
func padded(data string) string { return data + strings.Repeat("\x00", -len(data)&(widestVector-1)) }
