package arm64

// A layout says where an instruction keeps the size of its lanes, and its immediates.
type layout uint8

const (
	sized      layout = iota // the log2 of the size, from bit 22
	precision                // bit 22 is set for doubles
	widening                 // sized by its sources, which are half as wide
	lengthened               // bit 22 is set if the result is doubles
	shortened                // bit 22 is set if the source is doubles
	leftShift
	rightShift
	longShift // a left shift, sized by its source
	element   // the size and a lane share five bits
	unsized
)

// An opcode is an instruction's bits, but for its registers and what its layout places.
type opcode struct {
	bits uint32
	layout
}

// A name that ends in [] takes one lane of its last source: the first, or the one that an immediate gives.
var vectorOpcodes = map[string]opcode{
	"add": {0x4e208400, sized}, "sub": {0x6e208400, sized}, "mul": {0x4e209c00, sized}, "neg": {0x6e20b800, sized},
	"smax": {0x4e206400, sized}, "smin": {0x4e206c00, sized}, "umax": {0x6e206400, sized}, "umin": {0x6e206c00, sized},
	"cmeq": {0x6e208c00, sized}, "cmgt": {0x4e203400, sized}, "cmge": {0x4e203c00, sized}, "cmhi": {0x6e203400, sized}, "cmhs": {0x6e203c00, sized},
	"sshl": {0x4e204400, sized}, "ushl": {0x6e204400, sized}, "umull": {0x2e20c000, widening},
	"umaxp": {0x6e20a400, sized}, "addv": {0x4e31b800, sized}, "xtn": {0x0e212800, sized}, "rev64": {0x4e200800, sized},
	"zip1": {0x4e003800, sized}, "zip2": {0x4e007800, sized}, "uzp1": {0x4e001800, sized}, "uzp2": {0x4e005800, sized},
	"trn1": {0x4e002800, sized}, "trn2": {0x4e006800, sized},

	"and": {0x4e201c00, unsized}, "bic": {0x4e601c00, unsized}, "orr": {0x4ea01c00, unsized}, "eor": {0x6e201c00, unsized},
	"bsl": {0x6e601c00, unsized}, "bit": {0x6ea01c00, unsized}, "bif": {0x6ee01c00, unsized}, "not": {0x6e205800, unsized},
	"cnt": {0x4e205800, unsized}, "tbl": {0x4e000000, unsized}, "tbx": {0x4e001000, unsized}, "ext": {0x6e000000, unsized},

	"fadd": {0x4e20d400, precision}, "fsub": {0x4ea0d400, precision}, "fmul": {0x6e20dc00, precision}, "fdiv": {0x6e20fc00, precision},
	"fmla": {0x4e20cc00, precision}, "fmls": {0x4ea0cc00, precision}, "fmla[]": {0x4f801000, precision},
	"fsqrt": {0x6ea1f800, precision}, "fneg": {0x6ea0f800, precision},
	"fcmeq": {0x4e20e400, precision}, "fcmge": {0x6e20e400, precision}, "fcmgt": {0x6ea0e400, precision}, "facgt": {0x6ea0ec00, precision},
	"frintn": {0x4e218800, precision}, "frintm": {0x4e219800, precision}, "frintp": {0x4ea18800, precision}, "frintz": {0x4ea19800, precision},
	"scvtf": {0x4e21d800, precision}, "ucvtf": {0x6e21d800, precision}, "fcvtzs": {0x4ea1b800, precision},
	"fcvtl": {0x0e217800, lengthened}, "fcvtn": {0x0e216800, shortened},

	"shl": {0x4f005400, leftShift}, "uqshl": {0x6f007400, leftShift}, "sshr": {0x4f000400, rightShift}, "ushr": {0x6f000400, rightShift},
	"sshll": {0x0f00a400, longShift}, "ushll": {0x2f00a400, longShift},

	"dup": {0x4e000c00, element}, "dup[]": {0x4e000400, element}, "ins": {0x6e000400, element},
	"umov": {0x0e003c00, element}, "smov": {0x4e002c00, element},
}

// wordOpcodes holds the forms whose sources are all registers.
var wordOpcodes = map[string]uint32{
	"add": 0x8b000000, "sub": 0xcb000000, "mul": 0x9b007c00, "and": 0x8a000000, "orr": 0xaa000000, "eor": 0xca000000,
	"lsl": 0x9ac02000, "asr": 0x9ac02800, "rbit": 0xdac00000, "clz": 0xdac01000, "fmov": 0x9e670000,
}

var conditionCodes = map[string]uint32{"EQ": 0, "NE": 1, "GE": 10, "LT": 11, "GT": 12, "LE": 13}
