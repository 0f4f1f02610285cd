package emit

import (
	"encoding/binary"
	"errors"
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"

	"ndops/native/isa"
	"ndops/native/vec"
	"ndops/native/vec/ir"
)

// Kernel compiles a kernel whose parameter is a kernel.Args, and returns the Go expression of its kernel.Kernel.
// The functions go in the package's files of the given name.
func (p *Package) Kernel(file, name string, k vec.Kernel) string {
	return "kernel.Kernel" + p.Entries(file, name, k)
}

// Entries compiles a kernel for every instruction set. It returns the braces of a table that kernel.ISA indexes.
func (p *Package) Entries(file, name string, k vec.Kernel) string {
	var functions []string
	for _, target := range isa.Sets {
		functions = append(functions, p.Function(file, name, target, k))
	}
	return "{" + strings.Join(functions, ", ") + "}"
}

// Function compiles a kernel for one instruction set, and returns the name of its Go function. If the kernel declines
// the set it is the fallback's function, and if it declines them all it is "nil".
func (p *Package) Function(file, name string, target *vec.Target, k vec.Kernel) string {
	if target == nil {
		return "nil"
	}
	var signature string
	source, err := vec.Compile(k, target, func(f *ir.Function) (ir.Source, error) {
		signature = signatureOf(f)
		return target.Write(f)
	})
	if errors.Is(err, vec.ErrDeclined) {
		return p.Function(file, name, target.Fallback, k)
	} else if err != nil {
		log.Fatalf("%s for %s: %v", name, target.Name, err)
	}
	// Signed and unsigned kernels often coincide.
	name, text := name+target.Suffix, target.Arch+signature+source.Text
	if twin, found := p.twins[text]; found {
		return twin
	}
	if p.twins[text] = name; target.Arch == "" {
		// Addresses are integers, as they are in assembly, so Go's checks of pointers would refuse them.
		p.Printf(file, "\n//go:nocheckptr\nfunc %s%s {\n%s}\n", name, signature, source.Text)
	} else {
		p.assemble(file, name, signature, target.Arch, source)
	}
	return name
}

func signatureOf(f *ir.Function) string {
	var params []string
	for _, param := range f.Params {
		params = append(params, param.Name+" "+param.Type)
	}
	signature := "(" + strings.Join(params, ", ") + ")"
	if f.Returns {
		return signature + " int"
	}
	return signature
}

// assemble adds an assembly function. On other processors its name is a nil variable, so that one table serves all.
func (p *Package) assemble(file, name, signature, arch string, source ir.Source) {
	text := buffer(p.assembly, file+"_"+arch)
	if text.Len() == 0 {
		text.WriteString(source.Preamble)
	}
	fmt.Fprintf(text, "\nTEXT ·%s%s", name, source.Text)
	p.Printf("stubs_"+arch, "//go:noescape\nfunc %s%s\n", name, signature)
	p.Printf(absentPrefix+arch+absentSuffix, "var %s func%s = nil\n", name, signature) // spelled out, so that tables need no start-up code
	if p.constants[arch] == nil {
		p.constants[arch] = map[string]string{}
	}
	maps.Copy(p.constants[arch], source.Symbols)
}

// The file of the nil variables for an architecture is named between these.
const absentPrefix, absentSuffix = "stubs_", "_absent"

// constantsText defines constants, whose lengths are multiples of 64. One that repeats a word takes a line.
func constantsText(symbols map[string]string) string {
	var text strings.Builder
	text.WriteString("\n#define EIGHT(s, at, a, b, c, d, e, f, g, h)")
	for i, word := range "abcdefgh" {
		fmt.Fprintf(&text, " DATA s+(at+%d)(SB)/8, $%c;", 8*i, word)
	}
	text.WriteString("\n#define REPEATED(s, w) EIGHT(s, 0, w, w, w, w, w, w, w, w) GLOBL s(SB), RODATA|NOPTR, $64\n\n")
	for _, symbol := range slices.Sorted(maps.Keys(symbols)) {
		var words []string
		for word := range slices.Chunk([]byte(symbols[symbol]), 8) {
			words = append(words, fmt.Sprintf("%#x", binary.LittleEndian.Uint64(word)))
		}
		if len(words) == 8 && slices.Min(words) == slices.Max(words) {
			fmt.Fprintf(&text, "REPEATED(%s, %s)\n", symbol, words[0])
			continue
		}
		for i := 0; i < len(words); i += 8 {
			fmt.Fprintf(&text, "EIGHT(%s, %d, %s)\n", symbol, 8*i, strings.Join(words[i:i+8], ", "))
		}
		fmt.Fprintf(&text, "GLOBL %s(SB), RODATA|NOPTR, $%d\n", symbol, 8*len(words))
	}
	return text.String()
}
