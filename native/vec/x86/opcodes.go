package x86

import (
	"strconv"
	"strings"
	"sync"
)

// An opcode says how one vector instruction is encoded.
type opcode struct {
	prefix, table, code byte
	// store is the code of the form whose last operand is memory, or for the instructions of storeForm the only one.
	store byte
	// digit extends the code, in the place of a register.
	digit byte
	flags
}

type flags uint16

const (
	wide      flags = 1 << iota // W is 1
	wideEVEX                    // W is 1 in the EVEX form alone
	onlyEVEX                    // it has no VEX form
	storeForm                   // the destination is the operand that may be memory
	hasDigit
	swapped // of its two sources, it is the second that may be memory
	long    // L is 1, although it has no vector
)

// vectorOpcodes lists each name, its prefix, table and code in hexadecimal, a second code for stores after a comma,
// and its flags. In a name, {a,b} makes one row for each, and {a,b} in another column goes along.
const vectorOpcodes = `
V{ADD,MUL,SUB,MIN,DIV,MAX,SQRT,CMP,SHUF,MOVMSK}PS 00 0f {58,59,5c,5d,5e,5f,51,c2,c6,50}
V{ADD,MUL,SUB,MIN,DIV,MAX,SQRT,CMP,MOVMSK}PD 66 0f {58,59,5c,5d,5e,5f,51,c2,50} w
VF{MADD132,MADD213,MADD231,MSUB132,MSUB213,MSUB231,NMADD132,NMADD213,NMADD231}PS 66 38 {98,a8,b8,9a,aa,ba,9c,ac,bc}
VF{MADD132,MADD213,MADD231,MSUB132,MSUB213,MSUB231,NMADD132,NMADD213,NMADD231}PD 66 38 {98,a8,b8,9a,aa,ba,9c,ac,bc} W
V{SCALEF,GETEXP,GETMANT,RNDSCALE}PS 66 {38,38,3a,3a} {2c,42,26,08} e
V{SCALEF,GETEXP,GETMANT,RNDSCALE}PD 66 {38,38,3a,3a} {2c,42,26,09} eW
V{ROUNDPS,ROUNDPD,BLENDVPS,BLENDVPD,PBLENDVB,PBLENDD,PERM2I128,INSERTI128} 66 3a {08,09,4a,4b,4c,02,46,38}
VMOV{UPS,SS,SD} {00,f3,f2} 0f 10,11 {-,-,w}
VMOVDQU{8,16,32,64} {f2,f2,f3,f3} 0f 6f,7f {e,eW,e,eW}
VMOV{D,Q} 66 0f 6e,7e {-,W}
VPMASKMOVD 66 38 8c,8e
VP{ADDB,ADDW,ADDD,SUBB,SUBW,SUBD,MULLW,MINSW,MINUB,MAXSW,MAXUB} 66 0f {fc,fd,fe,f8,f9,fa,d5,ea,da,ee,de}
VP{ADDQ,SUBQ,MULUDQ,UNPCKLQDQ,UNPCKHQDQ} 66 0f {d4,fb,f4,6c,6d} w
VP{MULLD,MINSB,MINSD,MINUW,MINUD,MAXSB,MAXSD,MAXUW,MAXUD,SHUFB,ERMD} 66 38 {40,38,39,3a,3b,3c,3d,3e,3f,00,36}
VP{MULLQ,MINSQ,MINUQ,MAXSQ,MAXUQ,SRAVQ,SLLVW,SRLVW,SRAVW,ERMW,ERMT2W,ERMI2Q} 66 38 {40,39,3b,3d,3f,46,12,10,11,8d,7d,76} eW
VPERM{T2D,I2D} 66 38 {7e,76} e
VPERMQ 66 38 36 eW
VPERMQ$ 66 3a 00 W
VP{SLLW,SLLD,SRLW,SRLD,SRAW,SRAD,SRLDQ,SLLDQ} 66 0f {71,72,71,72,71,72,73,73} {6,6,2,2,4,4,3,7}
VP{SLLQ,SRLQ,SRAQ} 66 0f {73,73,72} {6w,2w,4eW}
VP{SLLVD,SRLVD,SRAVD,SLLVQ,SRLVQ} 66 38 {47,45,46,47,45} {-,-,-,W,W}
VP{AND,OR,XOR,ANDN,MOVMSKB,SHUFD,INSRW} 66 0f {db,eb,ef,df,d7,70,c4}
VP{AND,OR,XOR,ANDN}D 66 0f {db,eb,ef,df} e
VPCMP{EQB,EQW,EQD,EQQ,GTB,GTW,GTD,GTQ} 66 {0f,0f,0f,38,0f,0f,0f,38} {74,75,76,29,64,65,66,37}
VP{CMPB,CMPUB,CMPD,CMPUD,TERNLOGD} 66 3a {3f,3e,1f,1e,25} e
VPCMP{W,UW,Q,UQ} 66 3a {3f,3e,1f,1e} eW
VPBLENDM{B,W,D,Q} 66 38 {66,66,64,64} {e,eW,e,eW}
VPUNPCK{LBW,LWD,LDQ,HBW,HWD,HDQ} 66 0f {60,61,62,68,69,6a}
VCVT{PS2PD,DQ2PS,DQ2PD,TPS2DQ,PH2PS} {00,00,f3,f3,66} {0f,0f,0f,0f,38} {5a,5b,e6,5b,13}
VCVT{PD2PS,TPD2DQ} 66 0f {5a,e6} w
VCVTUDQ2{PS,PD} {f2,f3} 0f 7a e
VCVT{QQ2PS,QQ2PD,UQQ2PS,UQQ2PD,TPD2QQ} {00,f3,f2,f3,66} 0f {5b,e6,7a,7a,7a} eW
VCVTPS2PH 66 3a 1d s
VPMOVSX{BW,BD,BQ,WD,WQ,DQ} 66 38 {20,21,22,23,24,25}
VPMOVZX{BW,BD,BQ,WD,WQ,DQ} 66 38 {30,31,32,33,34,35}
VPMOV{WB,DB,QB,DW,QW,QD} f3 38 {30,31,32,33,34,35} es
VPBROADCAST{B,W,D,Q} 66 38 {78,79,58,59} {-,-,-,w}
VBROADCASTI{128,32X4,64X4} 66 38 {5a,5a,5b} {-,e,eW}
V{INSERTI32X4,INSERTI64X4,SHUFI64X2} 66 3a {38,3a,43} {e,eW,eW}
VEXTRACTI{128,32X4,64X4} 66 3a {39,39,3b} {s,es,esW}
VPINSR{B,D,Q} 66 3a {20,22,22} {-,-,W}
VPEXTR{B,W,D,Q} 66 3a {14,15,16,16} {s,s,s,sW}
VPCOMPRESS{D,Q} 66 38 8b {es,esW}
VPGATHER{DD,QQ} 66 38 {90,91} {x,xW}
K{AND,ANDN,OR,XOR,NOT}Q 00 0f {41,42,45,47,44} {LW,LW,LW,LW,W}
KORTEST{B,W,D,Q} {66,00,66,00} 0f 98 {-,-,W,W}
KMOVQ 00 0f 90,91 W
KMOV{B,W,D,Q}R {66,00,f2,f2} 0f 92,93 {-,-,-,W}
{BZHIQ,SHLXQ,SARXQ} {00,66,f3} 38 {f5,f7,f7} xW
`

var opcodes = sync.OnceValue(func() map[string]opcode {
	all := map[string]opcode{}
	for row := range strings.Lines(strings.TrimSpace(vectorOpcodes)) {
		for i := range strings.Count(strings.Fields(row)[0], ",") + 1 {
			columns := append(strings.Fields(row), "-")
			for k, column := range columns {
				if before, rest, listed := strings.Cut(column, "{"); listed {
					choices, after, _ := strings.Cut(rest, "}")
					columns[k] = before + strings.Split(choices, ",")[i] + after
				}
			}
			all[columns[0]] = parseOpcode(columns[1], columns[2], columns[3], columns[4])
		}
	}
	return all
})

// parseOpcode reads a row. Its flags are the letters of "Wwes.xL", in the order of their constants, and a digit.
func parseOpcode(prefix, table, codes, letters string) opcode {
	hex := func(digits string) byte {
		value, _ := strconv.ParseUint(digits, 16, 8)
		return byte(value)
	}
	code, store, _ := strings.Cut(codes, ",")
	o := opcode{
		prefix: map[string]byte{"66": 1, "f3": 2, "f2": 3}[prefix],
		table:  map[string]byte{"0f": 1, "38": 2, "3a": 3}[table],
		code:   hex(code), store: hex(store),
	}
	for _, letter := range strings.Trim(letters, "-") {
		if '0' <= letter && letter <= '7' {
			o.digit, letter = byte(letter-'0'), '.'
		}
		o.flags |= 1 << strings.IndexRune("Wwes.xL", letter)
	}
	return o
}
