package emit

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"regexp"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"

	vecir "ndops/native/vec/ir"
)

// An Asm is one assembly function under construction. Beside avo's typed instructions it takes
// opcodes as text, so that one piece of code can serve several element types.
type Asm struct {
	*build.Context
	pkg    *Package
	labels int
}

// qualified matches a pointer to another package's type, which avo cannot resolve and need not.
var qualified = regexp.MustCompile(`\*\w+\.\w+`)

// Asm adds an assembly function to file_amd64.s, unless an equal one exists, and returns the name
// to call. On other processors the name is a nil variable. parameters reads "(n int, x *float32)".
// Of several bodies it takes the first that fits in the registers.
func (p *Package) Asm(file, name, parameters string, bodies ...func(*Asm)) string {
	text, err := p.compile(name, parameters, bodies[0])
	for i := 1; err != nil && i < len(bodies); i++ {
		text, err = p.compile(name, parameters, bodies[i])
	}
	if err != nil {
		log.Fatalf("%s: %v", name, err)
	}
	if twin, found := p.twins[parameters+text]; found {
		return twin
	}
	p.twins[parameters+text] = name
	p.assemble(file, name, parameters, "amd64", vecir.Source{Text: text, Symbols: symbols})
	return name
}

func (p *Package) compile(name, parameters string, body func(*Asm)) (string, error) {
	a := &Asm{Context: build.NewContext(), pkg: p}
	a.Function("_")
	a.Attributes(attr.NOSPLIT)
	a.SignatureExpr("func" + qualified.ReplaceAllString(parameters, "*byte"))
	body(a)
	compiled, err := a.Result()
	if err == nil {
		err = pass.Compile.Execute(compiled)
	}
	if err != nil {
		return "", err
	}
	printed, err := printer.NewGoAsm(printer.Config{}).Print(compiled)
	check(err)
	_, text, _ := strings.Cut(string(printed), "TEXT ·_")
	if strings.HasSuffix(name, "AVX2") && avx512Register.MatchString(text) {
		return "", errors.New("it needs more than 16 vector registers: keep fewer values alive at once")
	}
	return strings.ReplaceAll(padding.ReplaceAllString(text, " "), "\n\n", "\n"), nil
}

var (
	padding        = regexp.MustCompile(` +`)
	avx512Register = regexp.MustCompile(`\b[XY](1[6-9]|[23]\d)\b|\b[ZK]\d`)
)

func (a *Asm) add(opcode string, operands, inputs, outputs []operand.Op) {
	a.Instruction(&ir.Instruction{Opcode: opcode, Operands: operands, Inputs: inputs, Outputs: outputs})
}

// Op emits an instruction that writes its last operand and reads the others.
func (a *Asm) Op(opcode string, operands ...operand.Op) {
	last := len(operands) - 1
	a.add(opcode, operands, clone(operands[:last]), clone(operands[last:]))
}

// Update emits an instruction that reads all its operands and writes the last.
func (a *Asm) Update(opcode string, operands ...operand.Op) {
	a.add(opcode, operands, clone(operands), clone(operands[len(operands)-1:]))
}

// clone keeps avo's passes, which edit these lists, from editing one through another.
func clone(operands []operand.Op) []operand.Op { return append([]operand.Op(nil), operands...) }

// NewLabel returns a label that is unique in the function.
func (a *Asm) NewLabel(name string) operand.LabelRef {
	a.labels++
	return operand.LabelRef(fmt.Sprint(name, a.labels))
}

// Place puts a label before the next instruction.
func (a *Asm) Place(label operand.LabelRef) { a.Label(string(label)) }

var symbols = map[string]string{}

// Splat returns the address of 32 constant bytes: the word, four times.
func (a *Asm) Splat(word uint64) operand.Mem {
	return a.Data([]byte(strings.Repeat(vecir.U64.Pack(word), 8)))
}

// Data returns the address of constant bytes, whose length is a multiple of 8.
func (a *Asm) Data(data []byte) operand.Mem {
	symbol := fmt.Sprintf("·a%.4x", sha256.Sum256(data))
	symbols[symbol] = string(data) + strings.Repeat("\x00", -len(data)&63)
	return operand.NewDataAddr(operand.Symbol{Name: symbol}, 0)
}
