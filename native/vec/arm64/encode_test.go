package arm64

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"ndops/native/vec/machine"
)

// A listing holds the same instructions for the encoder and for GNU's assembler.
type listing struct {
	encoder
	lines []string
}

func v(r machine.Reg) operand { return operand{Class: machine.Vectors, Reg: r, Bytes: vectorBytes} }
func x(r machine.Reg) operand { return operand{Reg: r, Bytes: 8} }

func (l *listing) add(text, op string, operands ...operand) {
	l.lines, l.formed = append(l.lines, strings.Split(text, "; ")...), operand{}
	l.instruction(&machine.Instruction{Op: op, Operands: operands, Writes: op != "cmp"})
}

// sized adds an instruction for each size. In its text, T is the lanes, H those half as wide, W those twice as wide,
// N the same lanes in half a vector, and E one of them.
func (l *listing) sized(sizes, mnemonics, text string, operands ...operand) {
	for mnemonic := range strings.FieldsSeq(mnemonics) {
		for _, letter := range strings.Split(sizes, "") {
			i := strings.Index(sizeLetters, letter)
			whole, half := []string{"16b", "8h", "4s", "2d", ""}, []string{"", "8b", "4h", "2s", "1d"}
			lanes := strings.NewReplacer("T", whole[i], "W", whole[i+1], "H", half[i], "N", half[i+1], "E", letter)
			l.add(strings.TrimSuffix(mnemonic, "[]")+" "+lanes.Replace(text), mnemonic+"."+letter, operands...)
		}
	}
}

func (l *listing) vectors() {
	const two, three = "v5.T, v30.T", "v5.T, v30.T, v17.T"
	a, b, d := v(30), v(17), v(5)
	l.sized("bhsd", "add sub cmeq cmgt cmge cmhi cmhs sshl ushl zip1 zip2 uzp1 uzp2 trn1 trn2", three, a, b, d)
	l.sized("bhs", "mul smax smin umax umin umaxp", three, a, b, d)
	l.sized("b", "and bic orr eor bsl bit bif", three, a, b, d)
	l.sized("sd", "fadd fsub fmul fdiv fmla fmls fcmeq fcmge fcmgt facgt", three, a, b, d)
	l.sized("sd", "fmla[]", "v5.T, v30.T, v17.E[0]", a, b, d)
	l.sized("b", "tbl tbx", "v5.T, {v30.T}, v17.T", a, b, d)
	l.sized("b", "ext", three+", #11", a, b, number(11), d)
	l.sized("d", "umull", "v5.T, v30.H, v17.H", a, b, d)
	l.sized("bhsd", "neg", two, a, d)
	l.sized("bhs", "rev64", two, a, d)
	l.sized("b", "not cnt", two, a, d)
	l.sized("sd", "fsqrt fneg frintn frintm frintp frintz scvtf ucvtf fcvtzs", two, a, d)
	l.sized("bhs", "addv", "E5, v30.T", a, d)
	l.sized("bhs", "xtn", "v5.N, v30.W", a, d)
	l.sized("hs", "fcvtn", "v5.N, v30.W", a, d)
	l.sized("sd", "fcvtl", "v5.T, v30.H", a, d)
	l.sized("bhsd", "shl uqshl sshr ushr", two+", #3", a, number(3), d)
	l.sized("hsd", "sshll ushll", "v5.T, v30.H, #0", a, number(0), d)
	l.sized("bhsd", "dup[]", "v5.T, v30.E[1]", a, number(1), d)
	l.sized("bhsd", "ins", "v5.E[0], v30.E[1]", a, number(0), number(1), d)
	l.sized("bhs", "dup", "v5.T, w9", x(9), d)
	l.sized("bhs", "umov", "w9, v30.E[3]", a, number(3), x(9))
	l.sized("d", "umov", "x9, v30.E[1]", a, number(1), x(9))
	l.sized("s", "smov", "x9, v30.E[3]", a, number(3), x(9))
	l.sized("bhsd", "ld1r", "{v5.T}, [x9]", at(x(9), 1), d)
	l.sized("bhsd", "ld1 st1", "{v5.E}[1], [x9]", at(x(9), 1), number(1), d)
}

func (l *listing) words() {
	for op := range strings.FieldsSeq("add sub mul and orr eor lsl asr") {
		l.add(op+" x3, x20, x9", op, x(20), x(9), x(3))
	}
	for op := range strings.FieldsSeq("add sub lsl asr") {
		l.add(op+" x3, x20, #37", op, x(20), number(37), x(3))
	}
	for condition := range conditionCodes {
		l.add("csel x3, x20, x9, "+condition, "csel"+condition, x(20), x(9), x(3))
	}
	l.add("sub x3, x20, #4095", "add", x(20), number(-4095), x(3))
	l.add("cmp x20, x9", "cmp", x(20), x(9))
	l.add("cmp x20, #0", "cmp", x(20), number(0))
	l.add("cmn x20, #7", "cmp", x(20), number(-7))
	l.add("rbit x3, x20", "rbit", x(20), x(3))
	l.add("clz x3, x20", "clz", x(20), x(3))
	l.add("fmov d3, x20", "fmov", x(20), v(3))
	l.add("mov x3, x20", machine.Move, x(20), x(3))
	l.add("mov v3.16b, v20.16b", machine.Move, v(20), v(3))
	l.add("movi v3.2d, #0", machine.Move, constant("\x00"), v(3))
	l.add("movz x3, #7, lsl 16; movk x3, #9, lsl 48", machine.Move, number(9<<48|7<<16), x(3))
	l.add("movn x3, #199", machine.Move, number(-200), x(3))
}

func (l *listing) addresses() {
	for size, letter := range "bhsdq" {
		place := func(scale, offset int) operand {
			return operand{Kind: machine.Memory, Reg: 9, Index: 20, Scale: scale, Number: offset, Bytes: 1 << size}
		}
		l.add(fmt.Sprintf("ldr %c5, [x9, #4080]", letter), machine.Move, place(0, 4080), v(5))
		l.add(fmt.Sprintf("stur %c5, [x9, #-3]", letter), machine.Move, v(5), place(0, -3))
		l.add(fmt.Sprintf("ldr %c5, [x9, x20]", letter), machine.Move, place(1, 0), v(5))
		l.add(fmt.Sprintf("add x27, x9, x20, lsl 3; str %c5, [x27, #32]", letter), machine.Move, v(5), place(8, 32))
		l.add(fmt.Sprintf("sub x27, x9, #904; sub x27, x27, #1, lsl 12; ldr %c5, [x27]", letter), machine.Move, place(0, -5000), v(5))
		if size < 3 {
			l.add(fmt.Sprintf("ldrs%c x5, [x9, #8]", "bhw"[size]), "ldrs", place(0, 8), x(5))
			l.add(fmt.Sprintf("str%c w5, [x9, #8]", "bh "[size]), "str", x(5), place(0, 8))
		} else if size == 3 {
			l.add("ldr x5, [x9, x20, lsl 3]", machine.Move, place(8, 0), x(5))
			l.add("prfm pldl2keep, [x9, #64]", "prfm", place(0, 64), number(2))
		}
	}
}

func TestEncodingsAreThoseOfBinutils(t *testing.T) {
	const tools = "aarch64-linux-gnu-"
	if _, err := exec.LookPath(tools + "as"); err != nil {
		t.Skip("this needs binutils for aarch64")
	}
	var l listing
	l.vectors()
	l.words()
	l.addresses()
	file := filepath.Join(t.TempDir(), "code")
	require.NoError(t, os.WriteFile(file+".s", []byte(strings.Join(l.lines, "\n")+"\n"), 0o600))
	for _, command := range [][]string{{"as", "-o", file, file + ".s"}, {"objcopy", "-O", "binary", file}} {
		output, err := exec.Command(tools+command[0], command[1:]...).CombinedOutput()
		require.NoError(t, err, string(output))
	}
	want, err := os.ReadFile(file)
	require.NoError(t, err)
	require.Len(t, want, 4*len(l.code))
	for i, word := range l.code {
		require.Equal(t, binary.LittleEndian.Uint32(want[4*i:]), word, l.lines[i])
	}
	for mnemonic := range vectorOpcodes {
		require.Contains(t, "\n"+strings.Join(l.lines, "\n"), "\n"+strings.TrimSuffix(mnemonic, "[]")+" ", "it is not checked")
	}
}
